/* The kernel's helpers that make text. A length is cut to what the record holds. */
#include "render/format/run.h"
#include "render/number.h"

#define MOST_BYTES UINT16_MAX
#define MOST_FRAMES 255

static uint64_t operand(struct run *run, const struct node *node, size_t index)
{
	return tc_fmt_evaluate(run, node->operands[index]);
}

static struct tc_bytes bytes_at(struct run *run, uint64_t view, int64_t wanted)
{
	struct tc_bytes bytes = tc_fmt_resolve(run, view);

	run->unknown |= !bytes.data && wanted > 0;
	wanted = TC_MIN(TC_MAX(wanted, 0), MOST_BYTES);
	bytes.size = TC_MIN(bytes.size, (uint32_t)wanted);
	return bytes;
}

static void add_names(struct run *run, const struct node *node)
{
	const uint64_t value = operand(run, node, 0);
	char *at = tc_buf_reserve(run->out, tc_fmt_names_room(node));

	if (at)
		tc_buf_commit(run->out,
			      tc_fmt_put_names(at, run->program->constants.data, node, value));
}

static void add_array(struct run *run, const struct node *node)
{
	const uint64_t view = operand(run, node, 0);
	const int32_t count = (int32_t)operand(run, node, 1);
	const uint32_t size = (uint32_t)operand(run, node, 2);
	struct tc_bytes bytes;

	if (size != 1 && size != 2 && size != 4 && size != 8) {
		run->unknown = true;
		return;
	}
	bytes = bytes_at(run, view, (int64_t)count * size);
	tc_buf_add_char(run->out, '{');
	for (uint32_t at = 0; at + size <= bytes.size; at += size) {
		tc_buf_add_text(run->out, at ? ",0x" : "0x");
		tc_add_hex(run->out, tc_load(bytes.data + at, size, run->kernel.big_endian));
	}
	tc_buf_add_char(run->out, '}');
}

struct dump {
	uint32_t row_size, group_size;
	bool with_text, big_endian;
};

static void add_dump_row(struct tc_buf *out, const struct dump *dump, struct tc_bytes row)
{
	const uint32_t group = row.size % dump->group_size ? 1 : dump->group_size;
	const size_t text_column = out->size + dump->row_size * 2 + dump->row_size / group + 1;

	for (uint32_t at = 0; at < row.size; at += group) {
		tc_buf_add_text(out, at ? " " : "");
		tc_add_hex_padded(out, tc_load(row.data + at, group, dump->big_endian), 2 * group);
	}
	if (dump->with_text) {
		tc_buf_fill(out, ' ', text_column - out->size);
		for (const uint8_t *c = row.data; c < row.data + row.size; c++)
			tc_buf_add_char(out, *c >= ' ' && *c <= '~' ? (char)*c : '.');
	}
	tc_buf_add_char(out, '\n');
}

/* The operands are: prefix, kind of prefix, row size, group size, bytes, length, with text. */
static void add_hex_dump(struct run *run, const struct node *node)
{
	const struct tc_bytes prefix = bytes_at(run, operand(run, node, 0), MOST_WIDTH);
	const uint64_t prefix_kind = operand(run, node, 1), row = operand(run, node, 2);
	const uint64_t group = operand(run, node, 3), view = operand(run, node, 4);
	const struct tc_bytes bytes = bytes_at(run, view, (int32_t)operand(run, node, 5));
	const struct dump dump = {
		.row_size = row == 32 ? 32 : 16,
		.group_size = group == 2 || group == 4 || group == 8 ? (uint32_t)group : 1,
		.with_text = operand(run, node, 6),
		.big_endian = run->kernel.big_endian,
	};

	tc_buf_add_char(run->out, '\n');
	for (uint32_t at = 0; at < bytes.size && !run->unknown && !text_is_too_long(run);
	     at += dump.row_size) {
		tc_buf_add(run->out, prefix.data, strnlen((const char *)prefix.data, prefix.size));
		/* The offset also stands in for the record's address, which no file holds. */
		if (prefix_kind) {
			tc_add_hex_padded(run->out, at, 8);
			tc_buf_add_text(run->out, ": ");
		}
		add_dump_row(run->out, &dump,
			     (struct tc_bytes){ bytes.data + at,
						TC_MIN(dump.row_size, bytes.size - at) });
	}
}

static void add_stack(struct run *run, struct tc_bytes bytes)
{
	const struct traced_kernel *kernel = &run->kernel;

	tc_buf_add_text(run->out, "STACK:\n");
	for (uint32_t at = 0; at + kernel->long_size <= bytes.size; at += kernel->long_size) {
		const uint64_t address =
			tc_load(bytes.data + at, kernel->long_size, kernel->big_endian);

		if (!address || text_is_too_long(run))
			break;
		/* A stack that passed through a histogram's variable starts with its length. */
		if (!at && address <= MOST_FRAMES)
			continue;
		tc_buf_add_text(run->out, "=> ");
		tc_fmt_add_symbol(run->out, kernel, "S", address);
		tc_buf_add_char(run->out, '\n');
	}
}

/* For the helpers whose first operand leads to bytes. */
static void add_from_bytes(struct run *run, const struct node *node, uint64_t view)
{
	const struct traced_kernel *kernel = &run->kernel;
	const bool counted = node->op == OP_HEX || node->op == OP_HEX_STRING;
	const struct tc_bytes bytes =
		bytes_at(run, view, counted ? (int32_t)operand(run, node, 1) : MOST_BYTES);

	if (counted)
		tc_fmt_add_hex_bytes(run->out, bytes, node->op == OP_HEX ? ' ' : '\0');
	else if (node->op == OP_BITMASK)
		tc_fmt_add_bitmap(run->out, kernel, bytes.data,
				  8 * (bytes.size - bytes.size % kernel->long_size));
	else if (node->op == OP_STACK)
		add_stack(run, bytes);
	else if (node->op == OP_SCSI_COMMAND)
		tc_fmt_add_scsi_command(run->out, bytes);
	else
		tc_fmt_add_bprint(run->out, kernel, operand(run, node, 1), bytes);
}

void tc_fmt_run_helper(struct run *run, const struct node *node)
{
	if (node->op == OP_FLAGS || node->op == OP_SYMBOLIC)
		add_names(run, node);
	else if (node->op == OP_ARRAY)
		add_array(run, node);
	else if (node->op == OP_HEX_DUMP)
		add_hex_dump(run, node);
	else
		add_from_bytes(run, node, operand(run, node, 0));
}
