/* Gives a call in flight its buffers and structures as text, from the events of content_probes.c.
 */
#include <inttypes.h>

#include "syscalls/signals.h"
#include "syscalls/state.h"

/* No page is smaller, so a check of one byte holds for all up to the next multiple. */
#define LEAST_PAGE 4096
#define MESSAGE_TRUNCATED 0x20
#define FILE_TYPE 0170000U
#define CHARACTER_DEVICE 020000
#define BLOCK_DEVICE 060000

int tc_seen_argument(const struct tc_sighting *seen, enum tc_argument_kind kind, uint64_t address)
{
	const struct tc_call *call = tc_current_call(seen);

	for (size_t i = 0; call && i < call->count; i++) {
		const struct tc_argument *argument = tc_call_argument(call, i);

		if (argument && argument->kind == kind && call->values[i] == address && address)
			return (int)i;
	}
	return -1;
}

void tc_call_give(struct tc_call *call, int index, struct tc_label *label)
{
	call->fetched |= 1U << index;
	call->unshown |= label ? 1U << index : 0;
	if (label)
		tc_label_replace(&call->labels[index], label);
}

static void give(const struct tc_sighting *seen, int index, const struct tc_buf *text)
{
	tc_call_give(tc_current_call(seen), index, text->size ? tc_label_of_escaped(text) : NULL);
}

static struct tc_bytes bytes_of(const struct tc_sighting *seen, size_t field)
{
	return tc_fetched_bytes(seen->format->input.fields + field, seen->event->data,
				seen->event->size);
}

static uint64_t rest_of_page(uint64_t address)
{
	return LEAST_PAGE - address % LEAST_PAGE;
}

/*
 * How many bytes at ADDRESS were readable, for an event whose only string is CHECK. An empty string
 * looks like one that was not read, but the kernel has made room for its NUL.
 */
static uint64_t checked_size(const struct tc_sighting *seen, size_t check, uint64_t address)
{
	const struct tc_event *event = seen->event;
	const struct tc_bytes string =
		tc_field_bytes(seen->format->input.fields[check], event->data, event->size);
	const uint32_t fixed = event->format->fixed_size;

	if (string.size ? tc_probe_has_read(string)
			: fixed % sizeof(uint64_t) == 0 && event->size > fixed)
		return rest_of_page(address);
	return 0;
}

static size_t string_limit(const struct tc_sighting *seen, uint64_t recorded)
{
	const struct tc_view_options *options = seen->view->options;

	return options->limits_strings ? TC_MIN(options->string_size, recorded) : recorded;
}

/* Appends the first of SIZE bytes, of which the first LIMIT at most are at hand. */
static void add_string(struct tc_buf *out, const uint8_t *data, uint64_t size, size_t limit)
{
	tc_buf_add_char(out, '"');
	tc_add_escaped(out, (const char *)data, TC_MIN(size, limit));
	tc_buf_add_text(out, size > limit ? "\"..." : "\"");
}

/* With MSG_TRUNC a stream's bytes are counted, but not copied. */
static bool has_copied(const struct tc_call *call)
{
	for (size_t i = 0; i < call->count; i++)
		if (call->signature->arguments[i].constants == &tc_message_constants &&
		    call->values[i] & MESSAGE_TRUNCATED)
			return false;
	return !call->data_unread;
}

void tc_on_unread(const struct tc_sighting *seen)
{
	seen->thread->entry.call.data_unread = true;
}

void tc_on_wait_status(const struct tc_sighting *seen)
{
	const int index = tc_seen_argument(seen, TC_ARGUMENT_WAIT_STATUS, tc_seen_number(seen, 0));
	const struct tc_bytes bytes = bytes_of(seen, 2);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (index < 0 || (int64_t)tc_seen_number(seen, 1) <= 0 || bytes.size < sizeof(int32_t))
		return;
	tc_buf_add_char(&text, '[');
	tc_add_wait_status(&text, tc_load32(bytes.data, seen->view->catalog->big_endian));
	tc_buf_add_char(&text, ']');
	give(seen, index, &text);
}

void tc_on_moved(const struct tc_sighting *seen)
{
	const int index = tc_seen_argument(seen, TC_ARGUMENT_DATA, tc_seen_number(seen, 0));
	const int64_t result = (int64_t)tc_seen_number(seen, 1);
	const struct tc_bytes bytes = bytes_of(seen, 2);
	const size_t limit = string_limit(seen, bytes.size);
	const struct tc_call *call = tc_current_call(seen);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (index < 0 || result <= 0 || !limit || !has_copied(call))
		return;
	add_string(&text, bytes.data, TC_MIN((uint64_t)result, call->values[index + 1]), limit);
	give(seen, index, &text);
}

void tc_on_piece(const struct tc_sighting *seen)
{
	const int index = tc_seen_argument(seen, TC_ARGUMENT_PIECES, tc_seen_number(seen, 0));
	const int64_t result = (int64_t)tc_seen_number(seen, 1);
	const uint64_t length = tc_seen_number(seen, 4);
	const struct tc_bytes bytes = bytes_of(seen, 2);
	const size_t limit = string_limit(seen, bytes.size);
	const struct tc_call *call = tc_current_call(seen);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (index < 0 || result <= 0 || !limit || tc_abi_is_32_bit(call->abi) || !has_copied(call))
		return;
	tc_buf_add_char(&text, '[');
	add_string(&text, bytes.data, TC_MIN((uint64_t)result, length), limit);
	tc_buf_add_text(&text, (uint64_t)result > length ? ", ...]" : "]");
	give(seen, index, &text);
}

static void give_time(const struct tc_sighting *seen, enum tc_argument_kind kind, bool is_known)
{
	const int index = tc_seen_argument(seen, kind, tc_seen_number(seen, 0));
	const int64_t nanoseconds = (int64_t)tc_seen_number(seen, 2);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (index < 0)
		return;
	/* For a 32-bit task, the upper half of the nanoseconds is padding. */
	if (is_known)
		tc_buf_printf(&text, "{tv_sec: %" PRId64 ", tv_nsec: %" PRId64 "}",
			      (int64_t)tc_seen_number(seen, 1),
			      tc_abi_is_32_bit(seen->thread->abi) ? (int32_t)nanoseconds
								  : nanoseconds);
	give(seen, index, &text);
}

void tc_on_time(const struct tc_sighting *seen)
{
	give_time(seen, TC_ARGUMENT_TIME,
		  checked_size(seen, 3, tc_seen_number(seen, 0)) >= 2 * sizeof(int64_t));
}

void tc_on_new_time(const struct tc_sighting *seen)
{
	give_time(seen, TC_ARGUMENT_NEW_TIME, true);
}

void tc_on_stat(const struct tc_sighting *seen)
{
	const int index = tc_seen_argument(seen, TC_ARGUMENT_STAT, tc_seen_number(seen, 0));
	const uint32_t mode = (uint32_t)tc_seen_number(seen, 1), type = mode & FILE_TYPE;
	const char *name = tc_constant_name(&tc_file_type_constants, type);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (index < 0)
		return;
	tc_buf_printf(&text, "{mode: %s%s0%03o", name ? name : "", name ? "|" : "",
		      name ? mode & ~FILE_TYPE : mode);
	if (type != CHARACTER_DEVICE && type != BLOCK_DEVICE)
		tc_buf_printf(&text, ", size: %" PRId64, (int64_t)tc_seen_number(seen, 2));
	tc_buf_add_char(&text, '}');
	give(seen, index, &text);
}

static void add_pollfd(struct tc_buf *out, const uint8_t *item, bool answered, bool big_endian)
{
	const uint16_t answer = tc_load16(item + 6, big_endian);

	tc_buf_printf(out, "{fd: %d, events: ", (int32_t)tc_load32(item, big_endian));
	if (!tc_add_constant(out, &tc_poll_constants, tc_load16(item + 4, big_endian)))
		tc_buf_add_char(out, '0');
	if (answered && answer) {
		tc_buf_add_text(out, ", revents: ");
		tc_add_constant(out, &tc_poll_constants, answer);
	}
	tc_buf_add_char(out, '}');
}

/* READABLE is how many of the event's bytes can be trusted. */
static void give_polled(const struct tc_sighting *seen, uint64_t readable, bool answered)
{
	const int index = tc_seen_argument(seen, TC_ARGUMENT_POLLED, tc_seen_number(seen, 0));
	const struct tc_bytes bytes = bytes_of(seen, 2);
	TC_AUTO_BUF struct tc_buf text = { 0 };
	size_t count, known;

	if (index < 0)
		return;
	count = (uint32_t)tc_current_call(seen)->values[index + 1];
	known = TC_MIN(count, TC_MIN(readable, bytes.size) / TC_POLLFD_SIZE);
	for (size_t i = 0; i < known; i++) {
		tc_buf_add_text(&text, i ? ", " : "[");
		add_pollfd(&text, bytes.data + i * TC_POLLFD_SIZE, answered,
			   seen->view->catalog->big_endian);
	}
	if (known)
		tc_buf_add_text(&text, known < count ? ", ...]" : "]");
	give(seen, index, &text);
}

void tc_on_poll(const struct tc_sighting *seen)
{
	give_polled(seen, checked_size(seen, 1, tc_seen_number(seen, 0)), false);
}

void tc_on_polled(const struct tc_sighting *seen)
{
	if ((int64_t)tc_seen_number(seen, 1) > 0)
		give_polled(seen, UINT64_MAX, true);
}

static struct tc_bytes string_at(const struct tc_sighting *seen, size_t field, size_t index)
{
	return tc_fetched_string(seen->format->input.fields[field], index, seen->event->data,
				 seen->event->size);
}

/* A string that takes up room shows that its pointer was read, and so the page of that pointer. */
static bool has_followed_any(const struct tc_sighting *seen, size_t first, size_t end)
{
	return first < end && string_at(seen, 4, end).data > string_at(seen, 4, first).data;
}

/* How many of an argument list's FETCHED pointers can be trusted. They lie in two pages at most. */
static size_t known_pointers(const struct tc_sighting *seen, uint64_t address, size_t fetched)
{
	const size_t in_first = TC_MIN(rest_of_page(address) / sizeof(uint64_t), fetched);
	const size_t last = TC_MOST_ARGV - 1;

	if (!has_followed_any(seen, 0, TC_MIN(in_first, last)))
		return 0;
	return has_followed_any(seen, in_first, last) ? fetched : in_first;
}

void tc_on_argv(const struct tc_sighting *seen)
{
	const uint64_t address = tc_seen_number(seen, 0);
	const int index = tc_seen_argument(seen, TC_ARGUMENT_ARGV, address);
	const struct tc_bytes pointers = bytes_of(seen, 2);
	const size_t known = known_pointers(seen, address, pointers.size / sizeof(uint64_t));
	const size_t limit = string_limit(seen, tc_seen_number(seen, 1));
	TC_AUTO_BUF struct tc_buf text = { 0 };
	bool whole = true, ended = false;
	size_t count = 0;

	if (index < 0)
		return;
	tc_buf_add_char(&text, '[');
	for (; count < known; count++) {
		const struct tc_bytes string = string_at(seen, 4, count);

		ended = !tc_load(pointers.data + count * sizeof(uint64_t), sizeof(uint64_t), false);
		if (ended || count == TC_MOST_ARGV)
			break;
		tc_buf_add_text(&text, count ? ", " : "");
		whole &= tc_probe_has_read(string);
		if (tc_probe_has_read(string))
			add_string(&text, string.data, string.size - 1, limit);
		else
			tc_buf_add_char(&text, '?');
	}
	tc_buf_add_text(&text, ended ? "]" : ", ...]");
	if (!known || !limit)
		text.size = 0;
	give(seen, index, &text);
	if (!whole || count == known)
		tc_current_call(seen)->fetched &= ~(1U << index);
}

static bool is_text_of(const struct tc_label *label, const uint8_t *text, size_t size)
{
	struct tc_label *other = tc_label_new((const char *)text, size);
	const bool same = !other || strcmp(other->text, label->text) == 0;

	tc_label_release(other);
	return same;
}

void tc_on_new_argv(const struct tc_sighting *seen)
{
	const struct tc_call *call = tc_current_call(seen);
	const int index = call ? tc_call_find(call, TC_ARGUMENT_ARGV) : -1;
	const size_t limit = string_limit(seen, tc_seen_number(seen, 1));
	const uint64_t count = tc_seen_number(seen, 0);
	struct tc_bytes rest = bytes_of(seen, 2);
	TC_AUTO_BUF struct tc_buf text = { 0 };
	size_t shown = 0;

	if (index < 0 || call->fetched >> index & 1 || !call->labels[0] || !limit)
		return;
	for (; shown < TC_MIN(count, TC_MOST_ARGV) && rest.size; shown++) {
		const uint32_t size = (uint32_t)strnlen((const char *)rest.data, rest.size);
		const bool cut = size == rest.size;

		/* The kernel puts a script's path after its interpreter, and one option at most. */
		if ((shown == 1 || shown == 2) && is_text_of(call->labels[0], rest.data, size))
			return;
		tc_buf_add_text(&text, shown ? ", " : "[");
		add_string(&text, rest.data, size + cut, TC_MIN(limit, size));
		rest = (struct tc_bytes){ rest.data + size + !cut, rest.size - size - !cut };
	}
	if (shown)
		tc_buf_add_text(&text, shown < count ? ", ...]" : "]");
	give(seen, index, &text);
}

bool tc_call_awaits_content(const struct tc_view *view, const struct tc_call *call, size_t index)
{
	const struct tc_argument *argument = tc_call_argument(call, index);

	if (!argument || !call->values[index] || call->fetched >> index & 1 ||
	    tc_abi_is_32_bit(call->abi))
		return false;
	return (argument->kind == TC_ARGUMENT_ARGV && view->has[TC_INPUT_ARGV]) ||
	       (argument->kind == TC_ARGUMENT_TIME && view->has[TC_INPUT_TIME]) ||
	       (argument->kind == TC_ARGUMENT_POLLED && view->has[TC_INPUT_POLL]);
}

void tc_call_forget_uncopied(struct tc_call *call, int code)
{
	/* An interrupted sleep fails, and still tells the time that is left. */
	for (size_t i = 0; i < call->count; i++) {
		const enum tc_argument_kind kind = call->signature->arguments[i].kind;

		if (kind > TC_ARGUMENT_NEW_TIME ||
		    (kind == TC_ARGUMENT_NEW_TIME && code == EFAULT)) {
			tc_label_replace(&call->labels[i], NULL);
			call->unshown &= ~(1U << i);
		}
	}
}
