#include "render/format/compiler.h"

static struct node *read_value(struct compiler *c)
{
	if (!take(c, ","))
		tc_fmt_fail(c, "a conversion has no argument");
	return tc_fmt_read_argument(c);
}

/* The "string" of a trace_printk is really its format, and the field `buf` has the arguments. */
static struct node *as_string(struct compiler *c, struct node *value)
{
	const struct tc_field *packed = tc_format_field(c->format, "buf");
	const struct type type = text_type(c);

	if (!packed || !value->field || strcmp(value->field->name, "fmt") != 0 ||
	    strcmp(c->format->name, "bprint") != 0)
		return value;
	return tc_fmt_node(c, OP_BPRINT, type,
			   (struct node *[]){ tc_fmt_field_contents(c, packed, type), value }, 2);
}

static struct node *as_pointer(struct compiler *c, const struct conversion *how, struct node *value)
{
	const enum pointer_use use = tc_fmt_pointer_use(how);

	if (use == POINTER_SYMBOL)
		c->program->kernel.symbols = tc_catalog_symbols(c->catalog);
	if (use == POINTER_OBJECT || (use == POINTER_BYTES && !value->type.is_view))
		return tc_fmt_unknown(c, value->missing ? value->missing : "kernel memory");
	return use == POINTER_BYTES ? value : tc_fmt_cast(c, unsigned_long_type(c), value);
}

static bool may_lead_into_kernel(const struct node *node)
{
	if (node->op == OP_CHOICE)
		return may_lead_into_kernel(node->operands[1]) ||
		       may_lead_into_kernel(node->operands[2]);
	return node->op == OP_BPRINT || node->op == OP_SEQUENCE || !node->type.is_view;
}

static void read_conversion_arguments(struct compiler *c, struct piece *piece)
{
	struct traced_kernel *kernel = &c->program->kernel;
	struct conversion *how = &piece->how;
	struct node *value = NULL;

	if (how->star_width)
		piece->width = read_value(c);
	if (how->star_precision)
		piece->precision = read_value(c);
	/*
	 * Synthetic events long declared their strings as "%.*s", with no length among the values.
	 */
	if (how->letter == 's' && piece->precision && is_pointer(piece->precision->type)) {
		value = TC_TAKE(piece->precision);
		how->star_precision = false;
	} else {
		value = read_value(c);
	}

	if (how->letter == 's')
		piece->value = as_string(c, value);
	else if (how->letter == 'p')
		piece->value = as_pointer(c, how, value);
	else
		piece->value =
			tc_fmt_cast(c, integer_type(how->size, conversion_is_signed(how)), value);

	if (how->letter == 's' && may_lead_into_kernel(piece->value))
		kernel->strings =
			tc_printk_entries(tc_catalog_printk(c->catalog), &kernel->string_count);
	if (piece->value->op == OP_BPRINT || piece->value->op == OP_STACK)
		kernel->symbols = tc_catalog_symbols(c->catalog);
	tc_fmt_note_gap(c, piece->value->missing);
}

static bool gives_field(const struct node *node, const struct tc_field *field)
{
	if (node->op == OP_CHOICE)
		return gives_field(node->operands[1], field) ||
		       gives_field(node->operands[2], field);
	return node->op == OP_CONVERT ? gives_field(node->operands[0], field)
				      : node->field == field;
}

static bool is_printed(const struct piece *pieces, const struct tc_field *field)
{
	for (; pieces; pieces = pieces->next)
		if (pieces->value && !pieces->value->missing && pieces->how.letter != 'p' &&
		    (pieces->how.letter == 's') == field->is_string &&
		    gives_field(pieces->value, field))
			return true;
	return false;
}

/* Where a value is never known, there is no need to repeat a field that the text shows anyway. */
static void drop_printed_clues(struct piece *pieces)
{
	for (struct piece *piece = pieces; piece; piece = piece->next) {
		if (!piece->value || !piece->value->missing)
			continue;
		for (struct field_list **clue = &piece->clues; *clue;) {
			if (is_printed(pieces, (*clue)->field))
				*clue = (*clue)->next;
			else
				clue = &(*clue)->next;
		}
	}
}

/* Fills PIECE from the constants at offset AT, and gives the offset that follows it. */
static uint32_t read_piece(struct compiler *c, struct piece *piece, uint32_t at)
{
	const char *start = c->program->constants.data + at, *percent = strchrnul(start, '%'), *end;

	piece->literal = (struct text){ at, (uint32_t)(percent - start) };
	if (!*percent)
		return at + piece->literal.size;
	end = tc_fmt_read_conversion(percent + 1, c->format->long_size, &piece->how);
	if (!end)
		tc_fmt_fail(c, "the conversion at character %u of the string is not the kernel's",
			    at + piece->literal.size + 1);
	at += (uint32_t)(end - start);
	piece->how.bare_zero = c->program->kernel.upstream_style;
	tc_fmt_count_print(c);
	if (piece->how.letter == '%') {
		piece->literal.size++;
		return at;
	}
	c->mentions = NULL;
	read_conversion_arguments(c, piece);
	piece->clues = c->mentions;
	return at;
}

struct piece *tc_fmt_read_pieces(struct compiler *c, struct text format)
{
	struct field_list *outer_mentions = c->mentions;
	struct piece *pieces = NULL, **end = &pieces;
	uint32_t at = format.offset;

	do {
		*end = tc_fmt_allocate(c, sizeof(**end));
		at = read_piece(c, *end, at);
		end = &(*end)->next;
	} while (at < format.offset + format.size);
	c->mentions = outer_mentions;
	drop_printed_clues(pieces);
	return pieces;
}
