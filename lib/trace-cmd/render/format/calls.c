/*
 * Calls: the tracer's helpers, the compiler's built-ins, and a few of the kernel's small functions.
 */
#include "base/text.h"
#include "render/format/compiler.h"

struct function {
	const char *name;
	struct node *(*read)(struct compiler *c, const struct function *function);
	enum operation op;
	uint32_t count;	   /* of arguments, or of bytes in the one argument */
	bool uses_scratch; /* an argument before those: `p`, the kernel's scratch space */
};

static struct node *read_contents(struct compiler *c)
{
	return tc_fmt_field_contents(c, tc_fmt_read_field_name(c), text_type(c));
}

static struct node *length_of(struct compiler *c, struct node *contents)
{
	return tc_fmt_node(c, OP_LENGTH, integer_type(4, false), &contents, 1);
}

static struct node *read_getter(struct compiler *c, const struct function *function)
{
	struct node *contents = read_contents(c);

	if (function->op == OP_CONTENTS)
		return contents;
	if (function->op == OP_LENGTH)
		return length_of(c, contents);
	return tc_fmt_node(c, function->op, text_type(c), &contents, 1);
}

static struct node *read_dynamic_array(struct compiler *c, const struct function *function)
{
	struct node *contents = read_contents(c), *size, *count;

	tc_fmt_expect(c, ",");
	size = tc_fmt_read_argument(c);
	if (size->op != OP_CONSTANT)
		tc_fmt_fail(c, "the size of an element must be a constant");
	count = tc_fmt_binary(c, OP_DIVIDE, length_of(c, contents),
			      tc_fmt_constant(c, size->type, size->value));
	return tc_fmt_node(c, function->op, text_type(c),
			   (struct node *[]){ contents, count, size }, 3);
}

static struct node *read_table(struct compiler *c, const struct function *function)
{
	return tc_fmt_read_names(c, function->op,
				 function->count ? integer_type(function->count, false)
						 : unsigned_long_type(c));
}

static void read_arguments(struct compiler *c, struct node **arguments, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i)
			tc_fmt_expect(c, ",");
		arguments[i] = tc_fmt_read_argument(c);
	}
}

static struct node *read_operands(struct compiler *c, const struct function *function)
{
	struct node *arguments[MOST_OPERANDS];

	read_arguments(c, arguments, function->count);
	return tc_fmt_node(c, function->op,
			   function->op == OP_STRLEN ? unsigned_long_type(c) : text_type(c),
			   arguments, function->count);
}

static struct node *read_scratch_call(struct compiler *c, const struct function *function)
{
	struct node *node = tc_fmt_node(c, function->op, text_type(c), NULL, 0);
	const struct node *format;

	if (function->op == OP_SCRATCH_END)
		return node;
	format = tc_fmt_read_argument(c);
	if (format->op != OP_STRING)
		tc_fmt_fail(c, "the format of %s must be a string", function->name);
	node->pieces = tc_fmt_read_pieces(c, format->text);
	for (const struct piece *piece = node->pieces; piece; piece = piece->next) {
		const struct node *const parts[] = { piece->width, piece->precision, piece->value };

		for (size_t i = 0; i < TC_COUNT(parts); i++)
			if (parts[i] && parts[i]->height >= node->height)
				node->height = (uint16_t)(parts[i]->height + 1);
	}
	return node;
}

static struct node *swap_bytes(struct compiler *c, struct node *value, uint32_t size)
{
	const struct type type = integer_type(size, false);

	value = tc_fmt_cast(c, type, value);
	if (value->op == OP_CONSTANT)
		return tc_fmt_constant(c, type, __builtin_bswap64(value->value) >> (64 - 8 * size));
	return tc_fmt_node(c, OP_SWAP_BYTES, type, &value, 1);
}

static struct node *read_swap(struct compiler *c, const struct function *function)
{
	return swap_bytes(c, tc_fmt_read_argument(c), function->count);
}

static struct node *read_network_order(struct compiler *c, const struct function *function)
{
	if (c->format->big_endian)
		return tc_fmt_cast(c, integer_type(function->count, false),
				   tc_fmt_read_argument(c));
	return read_swap(c, function);
}

static struct node *read_ordered_load(struct compiler *c, const struct function *function)
{
	const struct type pointer =
		tc_fmt_pointer_to(c, integer_type(function->count, false), false);
	struct node *value =
		tc_fmt_dereference(c, tc_fmt_cast(c, pointer, tc_fmt_read_argument(c)));

	if (tc_starts_with(function->name, "__be") == c->format->big_endian)
		return value;
	return swap_bytes(c, value, function->count);
}

static struct node *read_expect(struct compiler *c, const struct function *function TC_UNUSED)
{
	struct node *arguments[2];

	read_arguments(c, arguments, TC_COUNT(arguments));
	return tc_fmt_cast(c, integer_type(c->format->long_size, true), arguments[0]);
}

static struct node *read_constant_p(struct compiler *c, const struct function *function TC_UNUSED)
{
	return int_constant(c, tc_fmt_read_argument(c)->op == OP_CONSTANT);
}

static struct node *read_choose(struct compiler *c, const struct function *function TC_UNUSED)
{
	struct node *arguments[3];

	read_arguments(c, arguments, TC_COUNT(arguments));
	if (arguments[0]->op == OP_CONSTANT)
		return arguments[arguments[0]->value ? 1 : 2];
	return tc_fmt_choice(c, arguments[0], arguments[1], arguments[2]);
}

static struct node *read_same_type(struct compiler *c, const struct function *function TC_UNUSED)
{
	const struct type first = tc_fmt_read_type(c);
	struct type second;

	tc_fmt_expect(c, ",");
	second = tc_fmt_read_type(c);
	return int_constant(c, first.kind == second.kind && first.size == second.size &&
				       first.is_signed == second.is_signed);
}

/* The name tells whether it is signed, and `count` is the size of the divisor. */
static struct node *read_division(struct compiler *c, const struct function *function)
{
	const bool is_signed = strstr(function->name, "_s64") || strstr(function->name, "_long");
	const uint32_t size = function->count ? function->count : c->format->long_size;
	struct node *arguments[2];

	read_arguments(c, arguments, TC_COUNT(arguments));
	return tc_fmt_binary(c, OP_DIVIDE, tc_fmt_cast(c, integer_type(8, is_signed), arguments[0]),
			     tc_fmt_cast(c, integer_type(size, is_signed), arguments[1]));
}

static struct node *read_inline(struct compiler *c, const struct inline_function *function)
{
	struct node *argument = tc_fmt_declare(c, "x", tc_fmt_read_argument(c)), *body;
	const struct lexer caller = c->lexer;

	c->lexer = tc_fmt_lexer(function->body);
	body = tc_fmt_read_expression(c);
	c->lexer = caller;
	c->local_count--;
	return tc_fmt_sequence(c, argument, body);
}

static const struct function functions[] = {
	{ "__get_str", read_getter, OP_CONTENTS },
	{ "__get_dynamic_array", read_getter, OP_CONTENTS },
	{ "__get_sockaddr", read_getter, OP_CONTENTS },
	{ "__get_dynamic_array_len", read_getter, OP_LENGTH },
	{ "__get_bitmask", read_getter, OP_BITMASK },
	{ "__get_cpumask", read_getter, OP_BITMASK },
	{ "__get_stacktrace", read_getter, OP_STACK },
	{ "__get_rel_str", read_getter, OP_CONTENTS },
	{ "__get_rel_dynamic_array", read_getter, OP_CONTENTS },
	{ "__get_rel_sockaddr", read_getter, OP_CONTENTS },
	{ "__get_rel_dynamic_array_len", read_getter, OP_LENGTH },
	{ "__get_rel_bitmask", read_getter, OP_BITMASK },
	{ "__get_rel_cpumask", read_getter, OP_BITMASK },
	{ "__print_flags", read_table, OP_FLAGS },
	{ "__print_flags_u64", read_table, OP_FLAGS, 8 },
	{ "__print_symbolic", read_table, OP_SYMBOLIC },
	{ "__print_symbolic_u64", read_table, OP_SYMBOLIC, 8 },
	{ "__print_hex", read_operands, OP_HEX, 2 },
	{ "__print_hex_str", read_operands, OP_HEX_STRING, 2 },
	{ "__print_array", read_operands, OP_ARRAY, 3 },
	{ "__print_dynamic_array", read_dynamic_array, OP_ARRAY },
	{ "__print_hex_dump", read_operands, OP_HEX_DUMP, 7 },
	{ "trace_seq_buffer_ptr", read_scratch_call, OP_SCRATCH_END, .uses_scratch = true },
	{ "trace_seq_printf", read_scratch_call, OP_PRINTF, .uses_scratch = true },

	{ "__builtin_expect", read_expect },
	{ "__builtin_constant_p", read_constant_p },
	{ "__builtin_choose_expr", read_choose },
	{ "__builtin_types_compatible_p", read_same_type },
	{ "__builtin_bswap16", read_swap, .count = 2 },
	{ "__builtin_bswap32", read_swap, .count = 4 },
	{ "__builtin_bswap64", read_swap, .count = 8 },
	{ "__fswab16", read_swap, .count = 2 },
	{ "__fswab32", read_swap, .count = 4 },
	{ "__fswab64", read_swap, .count = 8 },
	{ "ntohs", read_network_order, .count = 2 },
	{ "ntohl", read_network_order, .count = 4 },
	{ "__le16_to_cpup", read_ordered_load, .count = 2 },
	{ "__le32_to_cpup", read_ordered_load, .count = 4 },
	{ "__be16_to_cpup", read_ordered_load, .count = 2 },
	{ "__be32_to_cpup", read_ordered_load, .count = 4 },
	{ "strlen", read_operands, OP_STRLEN, 1 },
	{ "div_s64", read_division, .count = 4 },
	{ "div_u64", read_division, .count = 4 },
	{ "div64_s64", read_division, .count = 8 },
	{ "div64_u64", read_division, .count = 8 },
	{ "div64_long", read_division },
	{ "div64_ul", read_division },

	{ "scsi_trace_parse_cdb", read_operands, OP_SCSI_COMMAND, 2, .uses_scratch = true },
};

/* The arguments are read for the fields that they mention. */
static struct node *read_unknown_call(struct compiler *c, const char *name)
{
	char *missing = tc_fmt_allocate(c, strlen(name) + sizeof("()"));

	stpcpy(stpcpy(missing, name), "()");
	if (!comes_next(c, ")")) {
		do
			tc_fmt_read_argument(c);
		while (take(c, ","));
	}
	return tc_fmt_unknown(c, missing);
}

static void skip_scratch_argument(struct compiler *c, bool is_there)
{
	if (is_there) {
		tc_fmt_expect_name(c);
		take(c, ",");
	}
}

static struct node *read_arguments_of(struct compiler *c, const char *name)
{
	const struct inline_function *restated = tc_fmt_find_inline(name);

	if (restated) {
		skip_scratch_argument(c, restated->uses_scratch);
		return read_inline(c, restated);
	}
	for (size_t i = 0; i < TC_COUNT(functions); i++) {
		if (strcmp(name, functions[i].name) == 0) {
			skip_scratch_argument(c, functions[i].uses_scratch);
			return functions[i].read(c, &functions[i]);
		}
	}
	/* A helper's arguments need not be C, and the plain fields say more than a guess would. */
	if (tc_starts_with(name, "__print_") ||
	    (tc_starts_with(name, "__get_") && strcmp(name, "__get_buf") != 0))
		tc_fmt_fail(c, "the helper %.64s is not known", name);
	return read_unknown_call(c, name);
}

struct node *tc_fmt_read_call(struct compiler *c, const char *name)
{
	struct node *node;

	tc_fmt_count_print(c);
	node = read_arguments_of(c, name);
	tc_fmt_expect(c, ")");
	return node;
}
