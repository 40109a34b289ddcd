#include "base/losses.h"

#include <stdio.h>

#include "base/text.h"

#define ENTRY_VERSION 1
#define FLAG_MORE 1
#define MAX_ENTRIES 262144
/* Version, flags, CPU and two counts; the buffer's name follows. */
#define ENTRY_SIZE (1 + 1 + 4 + 8 + 8)

size_t tc_loss_size(const char *buffer)
{
	return ENTRY_SIZE + strlen(buffer) + 1;
}

void tc_loss_encode(const struct tc_loss *loss, bool big_endian, struct tc_buf *payload)
{
	tc_buf_add_char(payload, ENTRY_VERSION);
	tc_buf_add_char(payload, loss->more ? FLAG_MORE : 0);
	tc_buf_add_integer(payload, loss->cpu, 4, big_endian);
	tc_buf_add_integer(payload, loss->in_kernel, 8, big_endian);
	tc_buf_add_integer(payload, loss->on_the_way, 8, big_endian);
	tc_buf_add_string(payload, loss->buffer);
}

static int add_loss(struct tc_losses *losses, struct tc_loss loss, struct tc_error *err)
{
	struct tc_strings *names = &losses->names;
	struct tc_loss *added;

	if (loss.cpu >= TC_MAX_CPUS || !(loss.in_kernel || loss.on_the_way || loss.more))
		return 0;
	if ((!names->count || strcmp(names->items[names->count - 1], loss.buffer) != 0) &&
	    tc_strings_add(names, loss.buffer, err))
		return -1;
	added = TC_PUSH(losses);
	if (!added)
		return tc_fail_memory(err);
	*added = loss;
	added->buffer = names->items[names->count - 1];
	return 0;
}

bool tc_loss_decode(struct tc_cursor *payload, struct tc_loss *loss)
{
	if (tc_cursor_u8(payload) != ENTRY_VERSION)
		return false;
	loss->more = tc_cursor_u8(payload) & FLAG_MORE;
	loss->cpu = tc_cursor_u32(payload);
	loss->in_kernel = tc_cursor_u64(payload);
	loss->on_the_way = tc_cursor_u64(payload);
	loss->buffer = tc_cursor_string(payload);
	return !payload->overrun;
}

static int read_own_option(const struct tc_buf *payload, bool big_endian, struct tc_losses *losses,
			   struct tc_error *err)
{
	struct tc_cursor cursor = tc_cursor(payload->data, payload->size, big_endian);

	for (struct tc_loss loss; losses->count < MAX_ENTRIES && tc_loss_decode(&cursor, &loss);)
		if (add_loss(losses, loss, err))
			return -1;
	return 0;
}

bool tc_statistics_heading(const struct tc_buf *payload, char *name, size_t size)
{
	static const char label[] = "\nBuffer: ";
	const char *text = tc_buf_text(payload);

	if (!tc_starts_with(text, label))
		return false;
	text += strlen(label);
	snprintf(name, size, "%.*s", (int)TC_MIN(strcspn(text, "\n"), size), text);
	return true;
}

uint64_t tc_statistic(const char *text, const char *label)
{
	const char *line = strstr(text, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

uint64_t tc_statistics_lost(const char *text)
{
	return tc_statistic(text, "\noverrun:") + tc_statistic(text, "\ncommit overrun:") +
	       tc_statistic(text, "\ndropped events:");
}

static int read_statistics(const struct tc_metadata *meta, struct tc_losses *losses,
			   struct tc_error *err)
{
	char buffer[256] = "";

	for (size_t i = 0; i < meta->options.count; i++) {
		const struct tc_option *option = &meta->options.items[i];
		struct tc_loss loss = { buffer };
		const char *text;

		if (option->id != TC_OPTION_CPUSTAT ||
		    tc_statistics_heading(&option->payload, buffer, sizeof(buffer)))
			continue;
		text = tc_buf_text(&option->payload);
		loss.cpu = (uint32_t)tc_statistic(text, "CPU: ");
		loss.in_kernel = tc_statistics_lost(text);
		if (add_loss(losses, loss, err))
			return -1;
	}
	return 0;
}

int tc_losses_read(const struct tc_metadata *meta, struct tc_losses *losses, struct tc_error *err)
{
	const struct tc_buf *own = tc_metadata_option(meta, TC_OPTION_LOSSES);

	losses->exact = own;
	return own ? read_own_option(own, meta->big_endian, losses, err)
		   : read_statistics(meta, losses, err);
}

void tc_losses_free(struct tc_losses *losses)
{
	free(losses->items);
	tc_strings_free(&losses->names);
	*losses = (struct tc_losses){ 0 };
}
