/*
 * Kernel stacks, a frame to a line. Their print fmt shows eight frames, whatever the record holds.
 */
#include "support/print.h"
#include "symbols/stand_ins.h"

enum {
	OPTION_OFFSET
};
enum {
	CALLER,
	SIZE
};

static void print_stack(const struct tc_binding *binding, const struct tc_record *record,
			struct tc_buf *out)
{
	const struct tc_format *format = binding->format;
	const uint32_t word = format->long_size;
	const uint64_t end_mark = UINT64_MAX >> (64 - 8 * word);
	const size_t most = out->size + TC_MOST_TEXT;
	uint64_t left = number(binding, record, SIZE);

	/* Old kernels give no count, and end the frames with a mark. */
	if (!left)
		left = UINT64_MAX;
	tc_buf_add_text(out, "<stack trace >");
	for (uint64_t at = binding->fields[CALLER]->offset; left && at + word <= record->size;
	     at += word, left--) {
		const uint64_t address = tc_load(record->data + at, word, format->big_endian);
		uint64_t offset;

		if (address == end_mark || out->size > most)
			break;
		tc_buf_add_text(out, "\n=> ");
		if (add_symbol(out, binding, record, address, &offset)) {
			if (has_option(binding, OPTION_OFFSET)) {
				add_hex(out, "+0x", offset);
				tc_buf_add_char(out, ' ');
			}
			if (tc_is_stand_in(address))
				continue;
			add_hex(out, " (", address);
			tc_buf_add_char(out, ')');
		} else {
			tc_add_hex(out, address);
		}
	}
}

static const struct tc_handler handlers[] = {
	{ "ftrace", "kernel_stack", { "caller", "?size" }, print_stack },
	{ 0 },
};

TC_PLUGIN = {
	.version = TC_PLUGIN_VERSION,
	.name = "stack",
	.alias = "ftrace",
	.core = true,
	.options = { [OPTION_OFFSET] = { "offset", "Show offsets in stacks too" } },
	.handlers = handlers,
};
