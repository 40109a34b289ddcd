/*
 * The state of one compilation, and what its parts ask of each other. The program owns all memory,
 * so a fault can leave the recursive descent at once, by a jump.
 */
#pragma once

#include <setjmp.h>

#include "render/format/enums.h"
#include "render/format/lexer.h"
#include "render/format/tree.h"

/* Real formats stay below a quarter of each limit. */
#define MOST_FORMAT_SIZE (256 * TC_KIB)
#define MOST_DEPTH 256
#define MOST_HEIGHT 512
#define MOST_PRINTS 1024

struct local {
	const char *name;
	struct type type;
	const struct node *table; /* the elements of an array */
};

struct compiler {
	struct tc_catalog *catalog;
	const struct tc_format *format;
	struct tc_program *program;
	const char *source;
	const char *arguments; /* what follows its format string */
	struct lexer lexer;
	struct tc_error *err;
	jmp_buf failure;
	unsigned int depth, print_count;
	struct local locals[MOST_LOCALS];
	uint32_t local_count;
	struct field_list *mentions; /* the fields in the argument being read */
	struct enums enums;
	bool has_enums;
	unsigned int enum_uses, symbol_searches;
};

/* compiler.c: faults, memory and tokens. */
_Noreturn void tc_fmt_fail(struct compiler *c, const char *format, ...) TC_PRINTF(2, 3);
void *tc_fmt_allocate(struct compiler *c, size_t size);
void tc_fmt_free_memory(struct tc_program *program);
/* Gives ITEMS, or a larger copy, with room for one more than COUNT. */
void *tc_fmt_grow(struct compiler *c, void *items, size_t count, size_t item_size);
/* Ends the string that was appended to the constants from START on. */
struct text tc_fmt_end_text(struct compiler *c, size_t start);
void tc_fmt_note_gap(struct compiler *c, const char *missing);
void tc_fmt_count_print(struct compiler *c);
void tc_fmt_descend(struct compiler *c);

void tc_fmt_expect(struct compiler *c, const char *text);
const char *tc_fmt_expect_name(struct compiler *c);
/* Passes over the bracket that comes next and all up to its partner. */
void tc_fmt_skip_brackets(struct compiler *c);

static inline bool comes_next(const struct compiler *c, const char *text)
{
	return token_is(&c->lexer.token, text);
}

static inline bool take(struct compiler *c, const char *text)
{
	if (!comes_next(c, text))
		return false;
	tc_fmt_advance(&c->lexer);
	return true;
}

/* types.c */
static inline struct type integer_type(uint32_t size, bool is_signed)
{
	return (struct type){ .kind = TYPE_INTEGER, .size = size, .is_signed = is_signed };
}

static inline struct type int_type(void)
{
	return integer_type(4, true);
}

static inline struct type unsigned_long_type(const struct compiler *c)
{
	return integer_type(c->format->long_size, false);
}

static inline struct type void_type(void)
{
	return (struct type){ .kind = TYPE_OPAQUE, .size = 1, .name = "void" };
}

struct type tc_fmt_pointer_to(struct compiler *c, struct type target, bool is_view);
struct type tc_fmt_array_of(struct compiler *c, struct type element, uint32_t size);
struct type tc_fmt_field_type(struct compiler *c, const struct tc_field *field);
/* Whether a declaration comes next, or, just inside a parenthesis, a cast's type. */
bool tc_fmt_type_comes_next(struct compiler *c);
/* Reads "const unsigned long", and then any stars. */
struct type tc_fmt_read_base_type(struct compiler *c);
struct type tc_fmt_read_stars(struct compiler *c, struct type type);
struct type tc_fmt_read_type(struct compiler *c);

static inline struct type text_type(struct compiler *c)
{
	return tc_fmt_pointer_to(c, integer_type(1, false), true);
}

/*
 * operators.c: typed nodes by C's rules, folded where their value is known. Operands are used up.
 */
struct node *tc_fmt_node(struct compiler *c, enum operation op, struct type type,
			 struct node *const *operands, size_t count);
struct node *tc_fmt_constant(struct compiler *c, struct type type, uint64_t value);
struct node *tc_fmt_unknown(struct compiler *c, const char *missing);
struct node *tc_fmt_cast(struct compiler *c, struct type type, struct node *operand);
struct node *tc_fmt_binary(struct compiler *c, enum operation op, struct node *left,
			   struct node *right);
struct node *tc_fmt_choice(struct compiler *c, struct node *condition, struct node *yes,
			   struct node *no);
/* FIRST may be NULL. */
struct node *tc_fmt_sequence(struct compiler *c, struct node *first, struct node *second);

static inline struct node *int_constant(struct compiler *c, int value)
{
	return tc_fmt_constant(c, int_type(), (uint64_t)value);
}

/* access.c: fields, and what pointers lead to. */
const struct tc_field *tc_fmt_read_field_name(struct compiler *c);
struct node *tc_fmt_field_value(struct compiler *c, const struct tc_field *field);
struct node *tc_fmt_field_contents(struct compiler *c, const struct tc_field *field,
				   struct type type);
struct node *tc_fmt_dereference(struct compiler *c, struct node *pointer);
struct node *tc_fmt_subscript(struct compiler *c, struct node *array, struct node *index);
struct node *tc_fmt_address_of(struct compiler *c, struct node *operand);
struct node *tc_fmt_member(struct compiler *c, struct node *whole, const char *name);

/* expressions.c */
struct node *tc_fmt_read_expression(struct compiler *c);
/* An expression without a comma at its top. */
struct node *tc_fmt_read_argument(struct compiler *c);

/* identifiers.c: the names that the kernel left in a format. */
struct node *tc_fmt_identifier(struct compiler *c, const char *name);
/* For `&NAME`. */
struct node *tc_fmt_symbol_address(struct compiler *c, const char *name);
/* One that the recorder saved for the whole kernel; false if it did not. */
bool tc_fmt_kernel_constant(const struct compiler *c, const char *name, int64_t *value);

/* literals.c: a number, a character, or strings that stand side by side. */
struct node *tc_fmt_read_literal(struct compiler *c);

/* statements.c */
struct node *tc_fmt_read_block(struct compiler *c);
const struct local *tc_fmt_find_local(const struct compiler *c, const struct token *name);
struct node *tc_fmt_local_value(struct compiler *c, const struct local *local);
/* Brings a local into scope, and gives the node that sets it. */
struct node *tc_fmt_declare(struct compiler *c, const char *name, struct node *value);
struct node *tc_fmt_assign(struct compiler *c, const struct node *target, struct node *value);

/* calls.c: reads from after the opening parenthesis to after the closing one. */
struct node *tc_fmt_read_call(struct compiler *c, const char *name);

/* inlines.c */
struct inline_function {
	const char *name;
	const char *body;  /* in terms of its one argument, x */
	bool uses_scratch; /* `p`, the kernel's scratch space, comes before that argument */
};

const struct inline_function *tc_fmt_find_inline(const char *name);

/* tables.c: the arguments of __print_flags or __print_symbolic. */
struct node *tc_fmt_read_names(struct compiler *c, enum operation op, struct type value_type);

/* pieces.c: splits FORMAT, and reads an argument, with its comma, for each conversion. */
struct piece *tc_fmt_read_pieces(struct compiler *c, struct text format);
