/* The general way through a format string: right for every conversion and any record. */
#include "render/format/run.h"
#include "render/number.h"

static void print_string(struct run *run, const struct node *node)
{
	struct tc_bytes bytes;
	uint64_t address;

	while (node->op == OP_CHOICE)
		node = node->operands[tc_fmt_evaluate(run, node->operands[0]) ? 1 : 2];
	if (makes_text(node)) {
		tc_fmt_run_helper(run, node);
		return;
	}
	address = tc_fmt_evaluate(run, node);
	bytes = node->op == OP_BITS ? (struct tc_bytes){ 0 } : tc_fmt_resolve(run, address);
	if (bytes.data)
		tc_buf_add(run->out, bytes.data, strnlen((const char *)bytes.data, bytes.size));
	else if (node->type.is_view && address >> 2 * VIEW_BITS == SPACE_RECORD)
		run->unknown = true;
	else
		tc_fmt_add_kernel_string(run->out, &run->kernel, address);
}

static void print_pointer(struct run *run, const struct conversion *how, const struct node *node)
{
	const struct traced_kernel *kernel = &run->kernel;
	const uint64_t address = tc_fmt_evaluate(run, node);

	if (tc_fmt_pointer_use(how) != POINTER_BYTES)
		tc_fmt_add_pointer(run->out, kernel, how, address);
	else if (!tc_fmt_add_pointee(run->out, kernel, how, tc_fmt_resolve(run, address)))
		run->unknown = true;
}

static void print_clue(struct run *run, const struct tc_field *field)
{
	const uint64_t number = tc_field_number(field, run->data, run->size);
	const struct tc_bytes text = tc_field_string(field, run->data, run->size);
	struct tc_bytes bytes = tc_field_bytes(field, run->data, run->size);

	tc_buf_add_text(run->out, field->name);
	tc_buf_add_char(run->out, '=');
	if (field->is_string) {
		tc_buf_add(run->out, text.data, text.size);
	} else if (field->kind != TC_FIELD_NUMBER) {
		bytes.size = TC_MIN(bytes.size, MOST_WIDTH);
		tc_fmt_add_hex_bytes(run->out, bytes, '\0');
	} else if (field->is_pointer) {
		tc_buf_add_text(run->out, "0x");
		tc_add_hex(run->out, number);
	} else if (field->is_signed) {
		tc_add_signed(run->out, (int64_t)number);
	} else {
		tc_add_unsigned(run->out, number);
	}
}

/* "?", then what the record holds of the value's ingredients: "?(opcode=40,len=10)". */
static void print_unknown(struct run *run, const struct field_list *clues)
{
	char before = '(';

	tc_buf_add_char(run->out, '?');
	for (; clues && !text_is_too_long(run); clues = clues->next) {
		if (clues->field->offset + clues->field->size > run->size)
			continue;
		tc_buf_add_char(run->out, before);
		print_clue(run, clues->field);
		before = ',';
	}
	if (before == ',')
		tc_buf_add_char(run->out, ')');
}

void tc_fmt_print_conversion(struct run *run, const struct piece *piece)
{
	struct conversion how = piece->how;
	struct tc_buf *out = run->out;
	const size_t start = out->size;

	run->unknown = false;
	if (piece->width)
		tc_fmt_set_width(&how, (int32_t)tc_fmt_evaluate(run, piece->width));
	if (piece->precision)
		tc_fmt_set_precision(&how, (int32_t)tc_fmt_evaluate(run, piece->precision));

	if (how.letter == 's') {
		print_string(run, piece->value);
		tc_fmt_fit_text(out, start, &how);
	} else if (how.letter == 'c') {
		const char c = (char)tc_fmt_evaluate(run, piece->value);

		/* A NUL ends a string in the scratch space, and has no place in a report. */
		tc_buf_add(out, &c, c || run->in_scratch);
		tc_fmt_fit_text(out, start, &how);
	} else if (how.letter == 'p') {
		print_pointer(run, &how, piece->value);
	} else {
		tc_fmt_add_integer(out, &how, tc_fmt_evaluate(run, piece->value));
	}
	if (run->unknown) {
		out->size = start;
		print_unknown(run, piece->clues);
	}
}

void tc_fmt_print(struct run *run, const struct piece *pieces)
{
	for (const struct piece *piece = pieces; piece; piece = piece->next) {
		tc_buf_add(run->out, run->program->constants.data + piece->literal.offset,
			   piece->literal.size);
		if (piece->value && !text_is_too_long(run))
			tc_fmt_print_conversion(run, piece);
	}
}
