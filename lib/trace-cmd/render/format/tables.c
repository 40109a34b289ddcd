#include "render/format/compiler.h"
#include "render/format/run.h"

struct entry {
	struct name name;
	bool is_from_btf;
};

struct entries {
	struct entry *items;
	uint32_t count;
	bool has_ended;	  /* by an entry without a name */
	bool has_unknown; /* entries that were left out */
};

static void read_entry(struct compiler *c, struct entries *entries, struct type value_type)
{
	const unsigned int enum_uses = c->enum_uses;
	const struct node *value, *name;

	tc_fmt_expect(c, "{");
	if (take(c, "}")) {
		entries->has_ended = true;
		return;
	}
	value = tc_fmt_cast(c, value_type, tc_fmt_read_argument(c));
	tc_fmt_expect(c, ",");
	name = tc_fmt_read_argument(c);
	take(c, ",");
	tc_fmt_expect(c, "}");

	entries->has_ended |= name->op == OP_CONSTANT && !name->value;
	if (entries->has_ended)
		return;
	if (value->missing || name->missing) {
		tc_fmt_note_gap(c, value->missing ? value->missing : name->missing);
		entries->has_unknown = true;
		return;
	}
	if (value->op != OP_CONSTANT || name->op != OP_STRING)
		tc_fmt_fail(c, "a table's entry must be a constant and a string");
	entries->items = tc_fmt_grow(c, entries->items, entries->count, sizeof(struct entry));
	entries->items[entries->count++] =
		(struct entry){ { value->value, name->text }, c->enum_uses != enum_uses };
}

/*
 * If BTF lacks some of a table's names, they belong to a module, and those that it has may be
 * namesakes with other values. A number is better than a wrong name.
 */
static void keep_trusted(struct compiler *c, const struct entries *entries, struct names *names)
{
	names->items = tc_fmt_allocate(c, entries->count * sizeof(*names->items));
	for (uint32_t i = 0; i < entries->count; i++)
		if (!entries->has_unknown || !entries->items[i].is_from_btf)
			names->items[names->count++] = entries->items[i].name;
}

struct node *tc_fmt_read_names(struct compiler *c, enum operation op, struct type value_type)
{
	struct node *value = tc_fmt_cast(c, value_type, tc_fmt_read_argument(c));
	struct node *node = tc_fmt_node(c, op, text_type(c), &value, 1);
	struct entries entries = { 0 };

	if (op == OP_FLAGS) {
		const struct node *separator;

		tc_fmt_expect(c, ",");
		separator = tc_fmt_read_argument(c);
		if (separator->op == OP_STRING)
			node->names.separator = separator->text;
		else if (separator->op != OP_CONSTANT || separator->value)
			tc_fmt_fail(c, "the separator of flags must be a string");
	}
	while (take(c, ",") && !comes_next(c, ")"))
		read_entry(c, &entries, value_type);
	keep_trusted(c, &entries, &node->names);
	node->names.sieves =
		tc_fmt_allocate(c, (node->names.count + 63) / 64 * sizeof(struct sieve));
	tc_fmt_fill_sieves(node);
	if (tc_fmt_names_room(node) > TC_MOST_TEXT)
		tc_fmt_fail(c, "a table's names are too long");
	return node;
}
