/* The value of an expression. There are no loops and no shared nodes, so each is visited once. */
#include "render/format/run.h"

static uint64_t unknown(struct run *run)
{
	run->unknown = true;
	return 0;
}

struct tc_bytes tc_fmt_resolve(const struct run *run, uint64_t view)
{
	const uint32_t offset = view & VIEW_MASK;
	struct tc_bytes space;

	switch (view >> 2 * VIEW_BITS) {
	case SPACE_RECORD:
		space = (struct tc_bytes){ run->data, run->size };
		break;
	case SPACE_CONSTANTS:
		space = (struct tc_bytes){ (const uint8_t *)run->program->constants.data,
					   (uint32_t)run->program->constants.size };
		break;
	case SPACE_SCRATCH:
		space = (struct tc_bytes){ run->scratch, run->scratch_size };
		break;
	default:
		return (struct tc_bytes){ 0 };
	}
	space.size = TC_MIN(space.size, view >> VIEW_BITS & VIEW_MASK);
	if (offset > space.size)
		return (struct tc_bytes){ 0 };
	return (struct tc_bytes){ space.data + offset, space.size - offset };
}

static uint64_t divide(uint64_t left, uint64_t right, bool is_signed)
{
	if (!is_signed)
		return left / right;
	return right == UINT64_MAX ? -left : (uint64_t)((int64_t)left / (int64_t)right);
}

static uint64_t apply(enum operation op, const struct type *type, uint64_t left, uint64_t right)
{
	/* A shift too far wraps around, as it does on the common processors. */
	const uint64_t shift = right & (type->size == 4 ? 31 : 63);
	const uint64_t bias = type->is_signed ? UINT64_C(1) << 63 : 0;

	switch (op) {
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
		return divide(left, right, type->is_signed);
	case OP_REMAINDER:
		return left - divide(left, right, type->is_signed) * right;
	case OP_AND:
		return left & right;
	case OP_OR:
		return left | right;
	case OP_XOR:
		return left ^ right;
	case OP_SHIFT_LEFT:
		return left << shift;
	case OP_SHIFT_RIGHT:
		return type->is_signed ? (uint64_t)((int64_t)left >> shift) : left >> shift;
	case OP_EQUAL:
		return left == right;
	case OP_UNEQUAL:
		return left != right;
	case OP_LESS:
		return (left ^ bias) < (right ^ bias);
	default:
		return (left ^ bias) <= (right ^ bias);
	}
}

bool tc_fmt_calculate(const struct node *node, uint64_t left, uint64_t right, uint64_t *result)
{
	if (!right && (node->op == OP_DIVIDE || node->op == OP_REMAINDER))
		return false;
	*result = wrap(apply(node->op, &node->operands[0]->type, left, right), &node->type);
	return true;
}

static uint64_t view_of_field(struct run *run, const struct tc_field *field)
{
	const struct tc_bytes bytes = tc_field_bytes(field, run->data, run->size);

	if (field->offset + (field->kind == TC_FIELD_ARRAY ? 0 : field->size) > run->size)
		return unknown(run);
	return make_view(SPACE_RECORD, (uint64_t)(bytes.data - run->data), bytes.size);
}

/* Text that an expression goes on to use moves from the output to the scratch space. */
static uint64_t capture(struct run *run, const struct node *node)
{
	struct tc_buf *out = run->out;
	const size_t start = out->size;
	const bool was_in_scratch = run->in_scratch, was_unknown = run->unknown;
	uint32_t offset, size;

	run->in_scratch = true;
	if (node->op == OP_PRINTF) {
		tc_fmt_print(run, node->pieces);
		run->unknown = was_unknown;
	} else {
		tc_fmt_run_helper(run, node);
		tc_buf_add_char(out, '\0');
	}
	run->in_scratch = was_in_scratch;

	offset = run->scratch_size;
	size = (uint32_t)TC_MIN(out->size - start, SCRATCH_SIZE - offset);
	if (size)
		memcpy(run->scratch + offset, out->data + start, size);
	run->scratch_size += size;
	out->size = start;
	return make_view(SPACE_SCRATCH, offset, size);
}

/* For the nodes that begin by finding their first operand. */
static uint64_t go_on_from(struct run *run, const struct node *node, uint64_t first)
{
	struct tc_bytes bytes;
	uint64_t result;

	switch (node->op) {
	case OP_LOAD:
		bytes = tc_fmt_resolve(run, first);
		if (bytes.size < node->type.size)
			return unknown(run);
		return wrap(tc_load(bytes.data, node->type.size, run->kernel.big_endian),
			    &node->type);
	case OP_STORE:
		return run->locals[node->slot] = first;
	case OP_ELEMENT:
		return first < node->elements.count ? node->elements.items[first] : unknown(run);
	case OP_CONVERT:
		return wrap(first, &node->type);
	case OP_SWAP_BYTES:
		return __builtin_bswap64(first) >> (64 - 8 * node->type.size);
	case OP_STRLEN:
		bytes = tc_fmt_resolve(run, first);
		return bytes.data ? strnlen((const char *)bytes.data, bytes.size) : unknown(run);
	case OP_CHOICE:
		return tc_fmt_evaluate(run, node->operands[first ? 1 : 2]);
	case OP_SEQUENCE:
		return tc_fmt_evaluate(run, node->operands[1]);
	default:
		if (!tc_fmt_calculate(node, first, tc_fmt_evaluate(run, node->operands[1]),
				      &result))
			return unknown(run);
		return result;
	}
}

uint64_t tc_fmt_evaluate(struct run *run, const struct node *node)
{
	switch (node->op) {
	case OP_CONSTANT:
		return node->value;
	case OP_STRING:
		return node->view;
	case OP_UNKNOWN:
		return unknown(run);
	case OP_BITS:
		if (node->bits.window + sizeof(uint64_t) > run->size)
			return unknown(run);
		return extract_bits(&node->bits, run->data, run->kernel.big_endian);
	case OP_CONTENTS:
		return view_of_field(run, node->field);
	case OP_LENGTH:
		return tc_fmt_resolve(run, view_of_field(run, node->operands[0]->field)).size;
	case OP_LOCAL:
		return run->locals[node->slot];
	case OP_SCRATCH_END:
		return make_view(SPACE_SCRATCH, run->scratch_size,
				 SCRATCH_SIZE - run->scratch_size);
	case OP_PRINTF:
		return capture(run, node);
	default:
		if (makes_text(node))
			return capture(run, node);
		return go_on_from(run, node, tc_fmt_evaluate(run, node->operands[0]));
	}
}
