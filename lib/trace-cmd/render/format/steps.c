/*
 * The quick way through a format: a flat list of steps, each a literal and one common conversion.
 * The record's size is checked once, and room is reserved once for all text that has a bound.
 */
#include "render/format/run.h"
#include "render/number.h"
#include "render/program.h"

#define SHORT_STRING 16

enum step_kind {
	STEP_LITERAL,
	STEP_SIGNED,
	STEP_UNSIGNED,
	STEP_PADDED,
	STEP_HEX,
	STEP_PREFIXED_HEX,
	STEP_CHARACTER,
	STEP_SHORT_STRING, /* a task's name, mostly */
	STEP_NAME,	   /* constant strings and tables of them, chosen by simple conditions */
	STEP_UNKNOWN,	   /* never known, and with no clues to show */

	/* The text of these has no bound. */
	STEP_FIELD_STRING,
	STEP_KERNEL_STRING,
	STEP_SYMBOL,
	STEP_GENERAL,
};

struct step {
	char literal[COPY_SIZE];
	uint8_t literal_size;
	uint8_t kind;
	uint8_t width;
	char fill;
	uint32_t offset;
	char zero[8]; /* how STEP_PREFIXED_HEX writes 0, in `width` characters */
	struct extract bits;
	const struct node *node; /* a number's, where `bits` cannot give it */
	const struct piece *piece;
};

/* The room that STEP_NAME needs for NODE; 0 if it cannot print it. */
static size_t name_room(const struct node *node)
{
	size_t first, second;

	if (node->op == OP_STRING)
		return node->text.size + COPY_SIZE;
	if (node->op != OP_CHOICE && node->op != OP_FLAGS && node->op != OP_SYMBOLIC)
		return 0;
	if (!node->operands[0]->is_simple)
		return 0;
	if (node->op != OP_CHOICE)
		return tc_fmt_names_room(node);
	first = name_room(node->operands[1]);
	second = name_room(node->operands[2]);
	return first && second ? TC_MAX(first, second) : 0;
}

static enum step_kind plan_string(struct tc_program *program, struct step *step)
{
	const struct node *value = step->piece->value;
	const size_t room = name_room(value);

	if (!conversion_is_bare(&step->piece->how))
		return STEP_GENERAL;
	program->room += room;
	if (room)
		return STEP_NAME;
	if (value->op == OP_BITS) {
		step->bits = value->bits;
		return STEP_KERNEL_STRING;
	}
	if (value->op != OP_CONTENTS)
		return STEP_GENERAL;
	step->offset = value->field->offset;
	program->whole_size = TC_MAX(program->whole_size, step->offset + value->field->size);
	return value->field->kind == TC_FIELD_ARRAY && value->field->size == SHORT_STRING
		       ? STEP_SHORT_STRING
		       : STEP_FIELD_STRING;
}

static enum step_kind plan_prefixed_hex(struct step *step, const char *zero)
{
	step->width = (uint8_t)(stpcpy(step->zero, zero) - step->zero);
	return STEP_PREFIXED_HEX;
}

static enum step_kind plan_pointer(const struct tc_program *program, struct step *step)
{
	const struct conversion *how = &step->piece->how;
	const enum pointer_use use = tc_fmt_pointer_use(how);

	if (!conversion_is_bare(how) || how->alternate ||
	    (use != POINTER_ADDRESS && use != POINTER_SYMBOL))
		return STEP_GENERAL;
	if (use == POINTER_SYMBOL)
		return STEP_SYMBOL;
	if (program->kernel.upstream_style)
		return plan_prefixed_hex(step, "(nil)");
	step->width = 2 * program->kernel.long_size;
	return STEP_HEX;
}

static enum step_kind plan_integer(struct step *step)
{
	const struct conversion *how = &step->piece->how;
	const bool has_width = how->width != NOT_GIVEN, has_precision = how->precision != NOT_GIVEN;
	const int32_t width = TC_MAX(TC_MAX(how->width, how->precision), 0);

	if (how->left || width > 16 || (has_width && has_precision && how->width > how->precision))
		return STEP_GENERAL;
	step->width = (uint8_t)width;
	step->fill = how->zero || has_precision ? '0' : ' ';
	if (how->letter == 'x' && how->alternate && !width)
		return plan_prefixed_hex(step, how->bare_zero ? "0" : "0x0");
	if (how->letter == 'x' && !how->alternate && (!width || step->fill == '0'))
		return STEP_HEX;
	if (how->letter == 'c' && !width)
		return STEP_CHARACTER;
	if (how->letter != 'u' && (!conversion_is_signed(how) || how->plus || how->space))
		return STEP_GENERAL;
	if (width)
		return STEP_PADDED;
	return how->letter == 'u' ? STEP_UNSIGNED : STEP_SIGNED;
}

static enum step_kind plan_conversion(struct tc_program *program, struct step *step)
{
	const struct piece *piece = step->piece;

	if (!piece->value)
		return STEP_LITERAL;
	if (piece->value->op == OP_UNKNOWN && !piece->clues)
		return STEP_UNKNOWN;
	if (piece->how.letter == 's')
		return plan_string(program, step);
	if (!piece->value->is_simple || piece->width || piece->precision)
		return STEP_GENERAL;
	if (piece->value->op == OP_BITS)
		step->bits = piece->value->bits;
	else
		step->node = piece->value;
	return piece->how.letter == 'p' ? plan_pointer(program, step) : plan_integer(step);
}

int tc_fmt_plan_steps(struct tc_program *program, struct tc_error *err)
{
	for (const struct piece *piece = program->pieces; piece; piece = piece->next) {
		struct text left = piece->literal;
		struct step *step;

		do {
			step = TC_PUSH(&program->steps);
			if (!step)
				return tc_fail_memory(err);
			step->literal_size = (uint8_t)TC_MIN(left.size, COPY_SIZE);
			memcpy(step->literal, program->constants.data + left.offset, COPY_SIZE);
			left.offset += step->literal_size;
			left.size -= step->literal_size;
			program->room += COPY_SIZE + TC_NUMBER_ROOM + SHORT_STRING;
		} while (left.size);
		step->piece = piece;
		step->kind = (uint8_t)plan_conversion(program, step);
	}
	return 0;
}

static inline uint64_t simple_value(struct run *run, const struct node *node)
{
	if (TC_LIKELY(node->op == OP_BITS))
		return extract_bits(&node->bits, run->data, run->kernel.big_endian);
	return tc_fmt_evaluate(run, node);
}

static inline char *put_name(struct run *run, const struct node *node, char *at)
{
	const char *constants = run->program->constants.data;

	while (node->op == OP_CHOICE)
		node = node->operands[simple_value(run, node->operands[0]) ? 1 : 2];
	if (node->op == OP_STRING)
		return put_text(at, constants, node->text);
	return tc_fmt_put_names(at, constants, node, simple_value(run, node->operands[0]));
}

/* How many of the eight bytes at TEXT come before the first NUL. */
static inline unsigned int size_in_word(const uint8_t *text)
{
	const uint64_t ones = UINT64_C(0x0101010101010101), word = tc_load64(text, false);
	const uint64_t nuls = (word - ones) & ~word & ones << 7;

	return nuls ? (unsigned int)__builtin_ctzll(nuls) / 8 : 8;
}

static inline char *put_short_string(char *at, const uint8_t *text)
{
	const unsigned int first = size_in_word(text), second = size_in_word(text + 8);

	memcpy(at, text, SHORT_STRING);
	return at + first + (first == 8 ? second : 0);
}

/* Gives the new end of the text, with the program's room after it, or NULL. */
static char *run_unbounded(struct run *run, const struct step *step, uint64_t value, char *at)
{
	const struct piece *piece = step->piece;
	struct tc_buf *out = run->out;

	tc_buf_commit(out, at);
	if (TC_UNLIKELY(text_is_too_long(run)))
		return NULL;
	if (step->kind == STEP_FIELD_STRING) {
		const struct tc_bytes text =
			tc_field_string(piece->value->field, run->data, run->size);

		tc_buf_add(out, text.data, text.size);
	} else if (step->kind == STEP_KERNEL_STRING) {
		tc_fmt_add_kernel_string(out, &run->kernel, value);
	} else if (step->kind == STEP_SYMBOL) {
		tc_fmt_add_symbol(out, &run->kernel, piece->how.extension, value);
	} else if (step->kind == STEP_GENERAL) {
		tc_fmt_print_conversion(run, piece);
	} else {
		tc_fmt_add_integer(out, &piece->how, value);
	}
	return tc_buf_reserve(out, run->program->room);
}

static inline char *run_step(struct run *run, const struct step *step, const uint8_t *data,
			     bool big_endian, char *at)
{
	const uint64_t value = TC_UNLIKELY(step->node)
				       ? tc_fmt_evaluate(run, step->node)
				       : extract_bits(&step->bits, data, big_endian);

	memcpy(at, step->literal, COPY_SIZE);
	at += step->literal_size;
	switch ((enum step_kind)step->kind) {
	case STEP_LITERAL:
		return at;
	case STEP_SIGNED:
		return tc_put_signed(at, (int64_t)value);
	case STEP_UNSIGNED:
		return tc_put_unsigned(at, value);
	case STEP_PADDED:
		if ((int64_t)value < 0)
			break;
		return tc_put_unsigned_padded(at, value, step->width, step->fill);
	case STEP_HEX:
		return tc_put_hex_padded(at, value, step->width);
	case STEP_PREFIXED_HEX:
		if (value)
			return tc_put_hex(mempcpy(at, "0x", 2), value);
		memcpy(at, step->zero, sizeof(step->zero));
		return at + step->width;
	case STEP_CHARACTER:
		*at = (char)value;
		return at + (value != 0);
	case STEP_SHORT_STRING:
		return put_short_string(at, data + step->offset);
	case STEP_UNKNOWN:
		*at = '?';
		return at + 1;
	case STEP_NAME:
		return put_name(run, step->piece->value, at);
	default:
		break;
	}
	return run_unbounded(run, step, value, at);
}

void tc_program_run_at(const struct tc_program *program, const uint8_t *data, uint32_t size,
		       uint64_t time, struct tc_buf *out)
{
	const struct step *step = program->steps.items, *end = step + program->steps.count;
	const bool big_endian = program->kernel.big_endian;
	struct run run;
	char *at;

	start_run(&run, program, data, size, out);
	run.kernel.time = time;
	if (TC_UNLIKELY(size < program->whole_size)) {
		tc_fmt_print(&run, program->pieces);
		return;
	}
	for (at = tc_buf_reserve(out, program->room); at && step < end; step++)
		at = run_step(&run, step, data, big_endian, at);
	if (at)
		tc_buf_commit(out, at);
}
