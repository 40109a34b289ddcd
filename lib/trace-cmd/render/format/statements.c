/*
 * The insides of statement expressions: locals, `if`, and `do ... while (0)`. There are no loops.
 */
#include "render/format/compiler.h"

static struct node *read_statement(struct compiler *c);

const struct local *tc_fmt_find_local(const struct compiler *c, const struct token *name)
{
	for (uint32_t i = c->local_count; i--;)
		if (token_is(name, c->locals[i].name))
			return &c->locals[i];
	return NULL;
}

struct node *tc_fmt_local_value(struct compiler *c, const struct local *local)
{
	struct node *node = tc_fmt_node(c, OP_LOCAL, local->type, NULL, 0);

	node->slot = (uint32_t)(local - c->locals);
	return node;
}

static struct node *store(struct compiler *c, uint32_t slot, struct node *value)
{
	struct node *node = tc_fmt_node(c, OP_STORE, value->type, &value, 1);

	node->slot = slot;
	return node;
}

struct node *tc_fmt_declare(struct compiler *c, const char *name, struct node *value)
{
	if (c->local_count == MOST_LOCALS)
		tc_fmt_fail(c, "there are more than %d local variables", MOST_LOCALS);
	c->locals[c->local_count] = (struct local){ .name = name, .type = value->type };
	return store(c, c->local_count++, value);
}

struct node *tc_fmt_assign(struct compiler *c, const struct node *target, struct node *value)
{
	if (target->op == OP_UNKNOWN)
		return tc_fmt_unknown(c, target->missing);
	if (target->op != OP_LOCAL || target->slot >= c->local_count)
		tc_fmt_fail(c, "only a local variable can be assigned to");
	value = tc_fmt_cast(c, target->type, value);
	c->locals[target->slot].type.is_view |= value->type.is_view && is_pointer(target->type);
	return store(c, target->slot, value);
}

/* Reads `{ A, B }`. The elements must be constants, so the table is made here, once. */
static struct node *read_table(struct compiler *c, struct type element)
{
	struct node *table = tc_fmt_node(c, OP_ELEMENT, element, NULL, 0);

	tc_fmt_expect(c, "{");
	while (!comes_next(c, "}")) {
		const struct node *item = tc_fmt_cast(c, element, tc_fmt_read_argument(c));

		if (item->op != OP_CONSTANT && item->op != OP_STRING)
			tc_fmt_fail(c, "the elements of a local array must be constants");
		table->elements.items = tc_fmt_grow(c, table->elements.items, table->elements.count,
						    sizeof(uint64_t));
		table->elements.items[table->elements.count++] =
			item->op == OP_CONSTANT ? item->value : item->view;
		table->type.is_view |= item->op == OP_STRING;
		if (!take(c, ","))
			break;
	}
	tc_fmt_expect(c, "}");
	return table;
}

/* Reads from after the '['. An array without elements is a buffer for some kernel function. */
static struct node *read_array(struct compiler *c, const char *name, struct type element)
{
	struct node *table = NULL, *node;
	struct local *local;

	if (!comes_next(c, "]"))
		tc_fmt_read_argument(c);
	tc_fmt_expect(c, "]");
	if (take(c, "=")) {
		if (!comes_next(c, "{"))
			return tc_fmt_declare(c, name, tc_fmt_read_literal(c));
		table = read_table(c, element);
	}
	node = tc_fmt_declare(c, name, int_constant(c, 0));
	local = &c->locals[c->local_count - 1];
	local->table = table;
	local->type = tc_fmt_array_of(c, element, table ? table->elements.count * element.size : 0);
	return node;
}

static struct node *read_declarator(struct compiler *c, struct type base)
{
	const struct type type = tc_fmt_read_stars(c, base);
	const char *name = tc_fmt_expect_name(c);
	struct node *node;

	if (take(c, "["))
		return read_array(c, name, type);
	if (take(c, "="))
		return tc_fmt_declare(c, name, tc_fmt_cast(c, type, tc_fmt_read_argument(c)));
	node = tc_fmt_declare(c, name, int_constant(c, 0));
	c->locals[c->local_count - 1].type = type;
	return node;
}

static struct node *read_declaration(struct compiler *c)
{
	/*
	 * A cast to an opaque type changes nothing, so `auto` and its kin need no more than that.
	 */
	const struct type base = tc_fmt_read_base_type(c);
	struct node *node = NULL;

	do
		node = tc_fmt_sequence(c, node, read_declarator(c, base));
	while (take(c, ","));
	tc_fmt_expect(c, ";");
	return node;
}

static struct node *read_condition(struct compiler *c)
{
	struct node *condition;

	tc_fmt_expect(c, "(");
	condition = tc_fmt_read_expression(c);
	tc_fmt_expect(c, ")");
	return condition;
}

/* What a branch declares is set only if the branch is taken, so it must not be seen outside. */
static struct node *read_branch(struct compiler *c)
{
	const uint32_t scope = c->local_count;
	struct node *node = read_statement(c);

	c->local_count = scope;
	return tc_fmt_sequence(c, node, int_constant(c, 0));
}

static struct node *read_if(struct compiler *c)
{
	struct node *condition = read_condition(c), *yes = read_branch(c);
	struct node *no = take(c, "else") ? read_branch(c) : int_constant(c, 0);

	/* The kernel's compile-time checks leave nothing to do on either side. */
	if (yes->op == OP_CONSTANT && no->op == OP_CONSTANT && condition->missing)
		return yes;
	return tc_fmt_choice(c, condition, yes, no);
}

static struct node *read_do_once(struct compiler *c)
{
	struct node *body = read_branch(c);
	const struct node *condition;

	tc_fmt_expect(c, "while");
	condition = read_condition(c);
	if (condition->op != OP_CONSTANT || condition->value)
		tc_fmt_fail(c, "loops are not supported");
	tc_fmt_expect(c, ";");
	return body;
}

static struct node *read_any_statement(struct compiler *c)
{
	struct node *node;

	if (comes_next(c, "{"))
		return tc_fmt_read_block(c);
	if (take(c, "if"))
		return read_if(c);
	if (take(c, "do"))
		return read_do_once(c);
	if (comes_next(c, "for") || comes_next(c, "while") || comes_next(c, "switch"))
		tc_fmt_fail(c, "loops and switches are not supported");
	if (comes_next(c, "extern") || comes_next(c, "__attribute__") ||
	    comes_next(c, "_Static_assert"))
		while (!comes_next(c, ";"))
			tc_fmt_skip_brackets(c);
	if (take(c, ";"))
		return int_constant(c, 0);
	if (tc_fmt_type_comes_next(c))
		return read_declaration(c);
	node = tc_fmt_read_expression(c);
	tc_fmt_expect(c, ";");
	return node;
}

static struct node *read_statement(struct compiler *c)
{
	struct node *node;

	tc_fmt_descend(c);
	node = read_any_statement(c);
	c->depth--;
	return node;
}

struct node *tc_fmt_read_block(struct compiler *c)
{
	const uint32_t scope = c->local_count;
	struct node *node = int_constant(c, 0);

	tc_fmt_expect(c, "{");
	while (!take(c, "}"))
		node = tc_fmt_sequence(c, node, read_statement(c));
	c->local_count = scope;
	return node;
}
