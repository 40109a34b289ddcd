#include "render/format/compiler.h"
#include "render/format/run.h"

static bool is_constant(const struct node *node)
{
	return node->op == OP_CONSTANT;
}

static bool is_simple(const struct node *node)
{
	switch (node->op) {
	case OP_DIVIDE:
	case OP_REMAINDER:
		return is_constant(node->operands[1]) && node->operands[1]->value;
	case OP_UNKNOWN:
	case OP_CONTENTS:
	case OP_LOAD:
	case OP_ELEMENT:
	case OP_STRLEN:
	case OP_PRINTF:
		return false;
	default:
		return !makes_text(node);
	}
}

struct node *tc_fmt_node(struct compiler *c, enum operation op, struct type type,
			 struct node *const *operands, size_t count)
{
	struct node *node = tc_fmt_allocate(c, sizeof(*node));

	node->op = op;
	node->type = type;
	for (size_t i = 0; i < count; i++)
		node->operands[i] = operands[i];
	node->is_simple = is_simple(node);
	for (size_t i = 0; i < count; i++) {
		node->is_simple &= operands[i]->is_simple;
		node->height = (uint16_t)TC_MAX(node->height, operands[i]->height + 1);
		if (!node->missing)
			node->missing = operands[i]->missing;
	}
	if (node->height > MOST_HEIGHT)
		tc_fmt_fail(c, "an expression is more than %d operators deep", MOST_HEIGHT);
	return node;
}

struct node *tc_fmt_constant(struct compiler *c, struct type type, uint64_t value)
{
	struct node *node = tc_fmt_node(c, OP_CONSTANT, type, NULL, 0);

	node->value = wrap(value, &type);
	return node;
}

struct node *tc_fmt_unknown(struct compiler *c, const char *missing)
{
	struct node *node = tc_fmt_node(
		c, OP_UNKNOWN, (struct type){ .kind = TYPE_OPAQUE, .name = missing }, NULL, 0);

	node->missing = missing;
	return node;
}

/* To keep the low bytes of (S & mask) with their sign, do so to both S and the mask. */
static void narrow_bits(struct extract *bits, const struct type *type)
{
	const unsigned int unused = 64 - 8 * type->size;

	bits->mask = wrap(bits->mask, type);
	if (type->is_signed && bits->right < unused) {
		bits->left = (uint8_t)(bits->left + unused - bits->right);
		bits->right = (uint8_t)unused;
	}
}

struct node *tc_fmt_cast(struct compiler *c, struct type type, struct node *operand)
{
	const bool keeps_value = type.kind == TYPE_OPAQUE || type.kind == TYPE_ARRAY;

	/* All that a cast to an unknown typedef can be trusted to do is keep the value. */
	if (keeps_value)
		return operand;
	type.is_view = type.kind == TYPE_POINTER && operand->type.is_view;
	if (operand->type.is_view && !type.is_view && type.kind != TYPE_BOOL)
		return tc_fmt_unknown(c, "the record's address");
	if (is_constant(operand))
		operand->value = wrap(operand->value, &type);
	else if (operand->op == OP_BITS && type.kind != TYPE_BOOL)
		narrow_bits(&operand->bits, &type);
	else if (!type.is_view && operand->op != OP_UNKNOWN &&
		 (type.kind != operand->type.kind || type.size != operand->type.size ||
		  type.is_signed != operand->type.is_signed))
		return tc_fmt_node(c, OP_CONVERT, type, &operand, 1);
	operand->type = type;
	return operand;
}

static struct type promoted(const struct compiler *c, struct type type)
{
	if (type.kind == TYPE_OPAQUE || is_pointer(type))
		return unsigned_long_type(c);
	return type.size < 4 ? int_type() : type;
}

static struct type common_type(const struct compiler *c, struct type left, struct type right)
{
	left = promoted(c, left);
	right = promoted(c, right);
	if (left.size != right.size)
		return left.size > right.size ? left : right;
	return integer_type(left.size, left.is_signed && right.is_signed);
}

/* A mask or a right shift of bits in the record is still bits in the record. */
static struct node *merge_into_bits(enum operation op, struct node *node, uint64_t constant)
{
	struct extract *bits = &node->bits;

	if (op == OP_AND) {
		bits->mask &= constant;
	} else if (op == OP_SHIFT_RIGHT && constant < 8 * node->type.size) {
		bits->mask = node->type.is_signed ? (uint64_t)((int64_t)bits->mask >> constant)
						  : bits->mask >> constant;
		bits->right = (uint8_t)TC_MIN(bits->right + constant, 63);
	} else {
		return NULL;
	}
	node->field = NULL;
	return node;
}

static struct node *combine(struct compiler *c, enum operation op, struct type type,
			    struct node *left, struct node *right)
{
	struct node *node = NULL;

	if (is_constant(left) && is_constant(right)) {
		const struct node sum = { .op = op, .type = type, .operands = { left, right } };

		if (tc_fmt_calculate(&sum, left->value, right->value, &left->value)) {
			left->type = type;
			return left;
		}
	}
	if (left->op == OP_BITS && is_constant(right))
		node = merge_into_bits(op, left, right->value);
	return node ? node : tc_fmt_node(c, op, type, (struct node *[]){ left, right }, 2);
}

static struct node *move_pointer(struct compiler *c, enum operation op, struct node *pointer,
				 struct node *count)
{
	const struct type target = *pointer->type.target, wide = integer_type(8, true);

	if (!target.size)
		return tc_fmt_unknown(c, pointer->missing ? pointer->missing : target.name);
	count = combine(c, OP_MULTIPLY, wide, tc_fmt_cast(c, wide, count),
			tc_fmt_constant(c, wide, target.size));
	return combine(c, op, tc_fmt_pointer_to(c, target, pointer->type.is_view), pointer, count);
}

struct node *tc_fmt_binary(struct compiler *c, enum operation op, struct node *left,
			   struct node *right)
{
	const bool compares = op >= OP_EQUAL, shifts = op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
	struct type type;

	if (op == OP_ADD && is_pointer(right->type) && !is_pointer(left->type))
		return move_pointer(c, op, right, left);
	if ((op == OP_ADD || op == OP_SUBTRACT) && is_pointer(left->type)) {
		if (!is_pointer(right->type))
			return move_pointer(c, op, left, right);
		if (left->type.target->size != 1)
			return tc_fmt_unknown(c,
					      left->missing ? left->missing : "a pointer's step");
	}
	if (compares && (left->type.is_view || right->type.is_view))
		return tc_fmt_node(c, op, int_type(), (struct node *[]){ left, right }, 2);

	type = shifts ? promoted(c, left->type) : common_type(c, left->type, right->type);
	return combine(c, op, compares ? int_type() : type, tc_fmt_cast(c, type, left),
		       shifts ? right : tc_fmt_cast(c, type, right));
}

static struct type pointer_choice_type(struct compiler *c, const struct node *yes,
				       const struct node *no)
{
	const bool yes_is_null = is_constant(yes) && !yes->value;
	const struct node *model =
		!is_pointer(yes->type) || (yes_is_null && is_pointer(no->type)) ? no : yes;

	return tc_fmt_pointer_to(c, *model->type.target, yes->type.is_view || no->type.is_view);
}

struct node *tc_fmt_choice(struct compiler *c, struct node *condition, struct node *yes,
			   struct node *no)
{
	struct type type;

	if (is_pointer(yes->type) || is_pointer(no->type)) {
		type = pointer_choice_type(c, yes, no);
	} else {
		type = common_type(c, yes->type, no->type);
		yes = tc_fmt_cast(c, type, yes);
		no = tc_fmt_cast(c, type, no);
	}
	if (is_constant(condition))
		return tc_fmt_cast(c, type, condition->value ? yes : no);
	return tc_fmt_node(c, OP_CHOICE, type, (struct node *[]){ condition, yes, no }, 3);
}

struct node *tc_fmt_sequence(struct compiler *c, struct node *first, struct node *second)
{
	if (!first || is_constant(first) || first->op == OP_UNKNOWN)
		return second;
	return tc_fmt_node(c, OP_SEQUENCE, second->type, (struct node *[]){ first, second }, 2);
}
