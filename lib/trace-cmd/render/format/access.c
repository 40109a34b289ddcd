#include "render/format/compiler.h"

static void mention(struct compiler *c, const struct tc_field *field)
{
	struct field_list **end = &c->mentions;

	while (*end && (*end)->field != field)
		end = &(*end)->next;
	if (!*end) {
		*end = tc_fmt_allocate(c, sizeof(**end));
		(*end)->field = field;
	}
}

const struct tc_field *tc_fmt_read_field_name(struct compiler *c)
{
	const char *name = tc_fmt_expect_name(c);
	const struct tc_field *field = tc_format_field(c->format, name);

	/* The kernel's own name for the common fields is "ent". */
	if (!field && strcmp(name, "ent") == 0 && take(c, ".")) {
		const char *member = tc_fmt_expect_name(c);
		char *common = tc_fmt_allocate(c, sizeof("common_") + strlen(member));

		stpcpy(stpcpy(common, "common_"), member);
		field = tc_format_field(c->format, name = common);
	}
	if (!field)
		tc_fmt_fail(c, "the event has no field %.64s", name);
	mention(c, field);
	return field;
}

/* The window ends with the number where it can, so that it never reaches past a whole record. */
static struct node *number_at(struct compiler *c, struct type type, uint32_t offset)
{
	const uint32_t end = offset + type.size, window = end < 8 ? 0 : end - 8;
	struct node *node = tc_fmt_node(c, OP_BITS, type, NULL, 0);

	node->bits = (struct extract){
		.window = window,
		.left = (uint8_t)(8 * (c->format->big_endian ? offset - window : window + 8 - end)),
		.right = (uint8_t)(64 - 8 * type.size),
		.mask = type.is_signed ? UINT64_MAX : UINT64_MAX >> (64 - 8 * type.size),
	};
	c->program->whole_size = TC_MAX(c->program->whole_size, window + 8);
	return node;
}

struct node *tc_fmt_field_contents(struct compiler *c, const struct tc_field *field,
				   struct type type)
{
	struct node *node = tc_fmt_node(c, OP_CONTENTS, type, NULL, 0);

	node->field = field;
	return node;
}

struct node *tc_fmt_field_value(struct compiler *c, const struct tc_field *field)
{
	const struct type type = tc_fmt_field_type(c, field);
	struct node *node;

	if (field->kind == TC_FIELD_ARRAY)
		return tc_fmt_field_contents(c, field, type);
	if (field->kind != TC_FIELD_NUMBER)
		return number_at(c, integer_type(4, false), field->offset);
	node = number_at(c, type, field->offset);
	node->field = field;
	return node;
}

/* Finds where SIZE bytes at POINTER lie in every record, if that is one place inside one field. */
static bool find_fixed_place(const struct node *pointer, uint32_t size, uint32_t *offset)
{
	const struct tc_field *field;
	uint64_t step = 0;

	if (pointer->op == OP_ADD && pointer->operands[1]->op == OP_CONSTANT) {
		step = pointer->operands[1]->value;
		pointer = pointer->operands[0];
	}
	if (pointer->op != OP_CONTENTS)
		return false;
	field = pointer->field;
	*offset = field->offset + (uint32_t)step;
	return (field->kind == TC_FIELD_ARRAY || field->kind == TC_FIELD_NUMBER) &&
	       step < field->size && step + size <= field->size;
}

struct node *tc_fmt_dereference(struct compiler *c, struct node *pointer)
{
	struct type target;
	struct node *node;
	uint32_t offset;

	if (!is_pointer(pointer->type) && !pointer->missing)
		tc_fmt_fail(c, "a number is used as a pointer");
	if (!is_pointer(pointer->type))
		return tc_fmt_unknown(c, pointer->missing);
	target = *pointer->type.target;
	if (!pointer->type.is_view || target.kind == TYPE_OPAQUE || target.is_view) {
		node = tc_fmt_unknown(c, pointer->type.is_view && target.name ? target.name
									      : "kernel memory");
		node->type = target;
		node->operands[0] = pointer;
		return node;
	}
	if (find_fixed_place(pointer, target.size, &offset))
		node = number_at(c, target, offset);
	else
		node = tc_fmt_node(c, OP_LOAD, target, &pointer, 1);
	node->operands[0] = pointer;
	return node;
}

struct node *tc_fmt_subscript(struct compiler *c, struct node *array, struct node *index)
{
	const struct node *table = array->op == OP_LOCAL ? c->locals[array->slot].table : NULL;
	struct node *node;

	if (!table)
		return tc_fmt_dereference(c, tc_fmt_binary(c, OP_ADD, array, index));
	node = tc_fmt_node(c, OP_ELEMENT, table->type, &index, 1);
	node->elements = table->elements;
	return node;
}

/* What tc_fmt_dereference gives remembers its pointer as its operand. */
struct node *tc_fmt_address_of(struct compiler *c, struct node *operand)
{
	const enum operation op = operand->op;

	if (operand->field)
		return tc_fmt_field_contents(c, operand->field,
					     tc_fmt_pointer_to(c, operand->type, true));
	if ((op == OP_BITS || op == OP_LOAD || op == OP_UNKNOWN) && operand->operands[0])
		return operand->operands[0];
	return tc_fmt_unknown(c, operand->missing ? operand->missing : "a variable's address");
}

/*
 * Formats name the members of a few structures that every kernel lays out alike, but for one thing:
 * a page role's access grew from 3 bits to 4, which shows in the format's table of its names.
 */
static struct node *page_role_member(struct compiler *c, struct node *role, const char *name)
{
	static const struct token table_name = { TOKEN_NAME, "access_str", 10 };
	const struct local *names = tc_fmt_find_local(c, &table_name);
	const struct {
		const char *name;
		int bits;
	} members[] = {
		{ "level", 4 },
		{ "has_4_byte_gpte", 1 },
		{ "quadrant", 2 },
		{ "direct", 1 },
		{ "access", names && names->table && names->table->elements.count > 8 ? 4 : 3 },
		{ "invalid", 1 },
		{ "efer_nx", 1 },
		{ "cr0_wp", 1 },
		{ "smep_andnot_wp", 1 },
		{ "smap_andnot_wp", 1 },
		{ "ad_disabled", 1 },
	};
	int shift = 0;

	role->type = integer_type(4, false);
	if (strcmp(name, "word") == 0)
		return role;
	for (size_t i = 0; i < TC_COUNT(members); shift += members[i++].bits)
		if (strcmp(name, members[i].name) == 0)
			return tc_fmt_binary(
				c, OP_AND,
				tc_fmt_binary(c, OP_SHIFT_RIGHT, role, int_constant(c, shift)),
				int_constant(c, (1 << members[i].bits) - 1));
	return NULL;
}

static struct node *rectangle_member(struct compiler *c, struct node *pointer, const char *name)
{
	static const char *const members[] = { "x1", "y1", "x2", "y2" };

	pointer = tc_fmt_cast(c, tc_fmt_pointer_to(c, int_type(), false), pointer);
	for (size_t i = 0; i < TC_COUNT(members); i++)
		if (strcmp(name, members[i]) == 0)
			return tc_fmt_subscript(c, pointer, int_constant(c, (int)i));
	return NULL;
}

struct node *tc_fmt_member(struct compiler *c, struct node *whole, const char *name)
{
	const char *type = whole->field ? whole->field->type : whole->type.name;
	struct node *member = NULL;

	if (type && whole->op == OP_LOCAL && strcmp(type, "kvm_mmu_page_role") == 0)
		member = page_role_member(c, whole, name);
	else if (type && whole->op == OP_UNKNOWN && whole->operands[0] &&
		 strcmp(type, "drm_rect") == 0)
		member = rectangle_member(c, whole->operands[0], name);
	if (member)
		return member;
	return tc_fmt_unknown(c, whole->missing ? whole->missing : type ? type : name);
}
