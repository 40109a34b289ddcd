/* Gives a call in flight the text of its arguments, as the kernel copies them. */
#include <stdio.h>

#include "base/text.h"
#include "syscalls/arguments.h"
#include "syscalls/state.h"

/* The kernel copies two paths in either order, so each is known by its address. */
static void give_text(const struct tc_sighting *seen, enum tc_argument_kind kind, uint64_t address,
		      struct tc_bytes text)
{
	struct tc_call *call = tc_current_call(seen);

	for (size_t i = 0; call && i < call->count; i++)
		if (call->signature->arguments[i].kind == kind && call->values[i] == address)
			tc_label_replace(&call->labels[i],
					 tc_label_new((const char *)text.data, text.size));
}

/* Gives the call's only path this text, unless it has one. */
static void give_only_path(const struct tc_sighting *seen, struct tc_bytes text)
{
	struct tc_call *call = tc_current_call(seen);
	const int index = call ? tc_call_find(call, TC_ARGUMENT_PATH) : -1;

	if (index < 0 || call->labels[index])
		return;
	for (size_t i = (size_t)index + 1; i < call->count; i++)
		if (call->signature->arguments[i].kind == TC_ARGUMENT_PATH)
			return;
	call->labels[index] = tc_label_new((const char *)text.data, text.size);
}

void tc_on_path(const struct tc_sighting *seen)
{
	const int code = tc_error_of_result(
		tc_sign_extend(tc_seen_number(seen, 0), seen->view->catalog->long_size));

	/* An empty path is refused with ENOENT, and then older kernels do not tell its address. */
	if (code == ENOENT)
		give_only_path(seen, (struct tc_bytes){ (const void *)"", 0 });
	else if (!code)
		give_text(seen, TC_ARGUMENT_PATH, tc_seen_number(seen, 1), tc_seen_text(seen, 2));
}

/* What a probe could not read is empty or, on some kernels, this word. */
static bool was_read(struct tc_bytes text)
{
	static const char fault[] = "(fault)";

	return text.size && (text.size != strlen(fault) || memcmp(text.data, fault, text.size));
}

bool tc_probe_has_read(struct tc_bytes string)
{
	return string.size &&
	       (!string.data[0] || was_read((struct tc_bytes){ string.data, string.size - 1 }));
}

void tc_on_string(const struct tc_sighting *seen)
{
	if (was_read(tc_seen_text(seen, 1)))
		give_text(seen, TC_ARGUMENT_TEXT, tc_seen_number(seen, 0), tc_seen_text(seen, 1));
}

void tc_offer_path(const struct tc_sighting *seen, struct tc_bytes text)
{
	if (was_read(text))
		give_only_path(seen, text);
}

void tc_on_vfs_getname(const struct tc_sighting *seen)
{
	tc_offer_path(seen, tc_seen_text(seen, 0));
}

void tc_take_entry_paths(const struct tc_sighting *seen)
{
	const struct tc_event *event = seen->event;

	for (size_t i = 0; i < event->format->fields.count; i++) {
		const struct tc_field *copy = &event->format->fields.items[i], *pointer;
		struct tc_bytes text;
		char name[64];

		/* The copy of `filename` is named __filename_val. */
		if (!copy->is_string || !tc_starts_with(copy->name, "__") || strlen(copy->name) < 7)
			continue;
		snprintf(name, sizeof(name), "%.*s", (int)strlen(copy->name) - 6, copy->name + 2);
		pointer = tc_format_field(event->format, name);
		text = tc_field_string(copy, event->data, event->size);
		if (pointer && was_read(text)) {
			const uint64_t address = tc_field_number(pointer, event->data, event->size);

			give_text(seen, TC_ARGUMENT_PATH, address, text);
			give_text(seen, TC_ARGUMENT_TEXT, address, text);
		}
	}
}

static struct tc_label *socket_address_of(const struct tc_sighting *seen)
{
	const bool big_endian = seen->view->catalog->big_endian;
	uint8_t bytes[TC_SOCKET_ADDRESS_BYTES];

	for (size_t word = 0; word < sizeof(bytes) / 8; word++)
		tc_store(bytes + 8 * word, 8, big_endian, tc_seen_number(seen, 2 + word));
	return tc_socket_address_label(bytes, (int)tc_seen_number(seen, 0), tc_seen_text(seen, 1),
				       big_endian);
}

void tc_on_socket_address(const struct tc_sighting *seen)
{
	const struct tc_field *check = seen->format->input.fields[5];
	struct tc_call *call = tc_current_call(seen);
	const int index = call ? tc_call_find(call, TC_ARGUMENT_SOCKET_ADDRESS) : -1;

	/* The family's low byte is a string if the page was there. Older files lack that check. */
	if (index >= 0 && tc_seen_number(seen, 2) &&
	    (!check || was_read(tc_field_string(check, seen->event->data, seen->event->size))))
		tc_label_replace(&call->labels[index], socket_address_of(seen));
}

void tc_on_peer(const struct tc_sighting *seen)
{
	const int index = tc_seen_argument(seen, TC_ARGUMENT_PEER, tc_seen_number(seen, 5));

	if (index >= 0)
		tc_call_give(tc_current_call(seen), index, socket_address_of(seen));
}

/* Newer kernels look at the first byte of such a path, and copy it only if it is not empty. */
void tc_infer_empty_path(const struct tc_view *view, struct tc_call *call)
{
	const bool is_stat = call->id == TC_CALL_newfstatat || call->id == TC_CALL_fstatat64;

	if ((is_stat || call->id == TC_CALL_statx) && view->has[TC_INPUT_PATH] &&
	    (call->values[is_stat ? 3 : 2] & TC_AT_EMPTY_PATH) && call->values[1] &&
	    !call->labels[1])
		call->labels[1] = tc_label_new("", 0);
}

bool tc_call_awaits_text(const struct tc_view *view, const struct tc_call *call)
{
	const bool paths = view->has[TC_INPUT_PATH] || view->has[TC_INPUT_VFS_GETNAME];

	for (size_t i = 0; i < call->count; i++) {
		const enum tc_argument_kind kind = call->signature->arguments[i].kind;

		if (call->values[i] && !call->labels[i] &&
		    ((kind == TC_ARGUMENT_PATH && paths) ||
		     (kind == TC_ARGUMENT_SOCKET_ADDRESS && view->has[TC_INPUT_SOCKET_ADDRESS]) ||
		     (kind == TC_ARGUMENT_NEW_PAIR && view->has[TC_INPUT_NEW_FD])))
			return true;
		if (TC_UNLIKELY(kind >= TC_ARGUMENT_DEPENDS) &&
		    tc_call_awaits_content(view, call, i))
			return true;
	}
	return false;
}
