/* The names of types, with the sizes that they have in the traced kernel. */
#include <stdio.h>

#include "base/text.h"
#include "event/constants.h"
#include "render/format/compiler.h"

#define LONG 0

static const struct {
	const char *name;
	uint8_t size;
	bool is_signed;
} typedefs[] = {
	{ "size_t", LONG },
	{ "ssize_t", LONG, true },
	{ "uintptr_t", LONG },
	{ "ptrdiff_t", LONG, true },
	{ "ulong", LONG },
	{ "pgoff_t", LONG },
	{ "uint", 4 },
	{ "ushort", 2 },
	{ "pid_t", 4, true },
	{ "uid_t", 4 },
	{ "gid_t", 4 },
	{ "dev_t", 4 },
	{ "gfp_t", 4 },
	{ "fmode_t", 4 },
	{ "umode_t", 2 },
	{ "blk_opf_t", 4 },
	{ "vm_fault_t", 4 },
	{ "loff_t", 8, true },
	{ "ktime_t", 8, true },
	{ "sector_t", 8 },
	{ "__kernel_rwf_t", 4, true },
};

static const char *const qualifiers[] = { "const",   "volatile", "static",	  "register",
					  "__force", "__user",	 "__maybe_unused" };
static const char *const integer_words[] = { "unsigned", "signed", "char", "short", "int", "long" };
static const char *const other_words[] = { "void", "bool",   "_Bool",	   "struct",  "union",
					   "enum", "typeof", "__typeof__", "__typeof" };

#define IS_ONE_OF(token, words) is_one_of(token, words, TC_COUNT(words))

static bool is_one_of(const struct token *token, const char *const *words, size_t count)
{
	while (count)
		if (token_is(token, words[--count]))
			return true;
	return false;
}

static const struct type *keep(struct compiler *c, struct type type)
{
	return memcpy(tc_fmt_allocate(c, sizeof(type)), &type, sizeof(type));
}

struct type tc_fmt_pointer_to(struct compiler *c, struct type target, bool is_view)
{
	return (struct type){ .kind = TYPE_POINTER,
			      .size = c->format->long_size,
			      .is_view = is_view,
			      .target = keep(c, target) };
}

struct type tc_fmt_array_of(struct compiler *c, struct type element, uint32_t size)
{
	return (struct type){
		.kind = TYPE_ARRAY, .size = size, .is_view = true, .target = keep(c, element)
	};
}

static struct type opaque_type(const char *name)
{
	return (struct type){ .kind = TYPE_OPAQUE, .name = name };
}

struct type tc_fmt_field_type(struct compiler *c, const struct tc_field *field)
{
	struct type element = integer_type(field->element_size, field->is_signed);

	if (field->is_pointer) {
		const bool counts_bytes =
			strstr(field->type, "char") || strstr(field->type, "void");

		element = tc_fmt_pointer_to(
			c, counts_bytes ? void_type() : opaque_type(field->type), false);
		element.size = field->element_size;
	}
	return field->kind == TC_FIELD_ARRAY ? tc_fmt_array_of(c, element, field->size) : element;
}

/* The families u8, __s16, __be32, uint64_t and so on. */
static bool find_sized_name(const struct token *token, struct type *type)
{
	static const char *const stems[] = { "u",    "s",    "__u", "__s",  "__le",
					     "__be", "uint", "int", "u_int" };
	static const char *const widths[] = { "8", "16", "32", "64" };
	struct token stem = { .text = token->text, .size = strcspn(token->text, "8136 )*,;") };
	struct token width;

	if (stem.size >= token->size || !IS_ONE_OF(&stem, stems))
		return false;
	width = (struct token){ .text = stem.text + stem.size, .size = token->size - stem.size };
	if (width.size > 2 && tc_starts_with(width.text + width.size - 2, "_t"))
		width.size -= 2;
	for (size_t i = 0; i < TC_COUNT(widths); i++) {
		if (token_is(&width, widths[i])) {
			*type = integer_type(1U << i, stem.text[stem.size - 1] == 's' ||
							      token_is(&stem, "int"));
			return true;
		}
	}
	return false;
}

/* A field's declaration tells the size of any typedef that it uses. */
static bool find_typedef(const struct compiler *c, const struct token *token, struct type *type)
{
	if (find_sized_name(token, type))
		return true;
	for (size_t i = 0; i < TC_COUNT(typedefs); i++) {
		if (token_is(token, typedefs[i].name)) {
			*type = integer_type(typedefs[i].size ? typedefs[i].size
							      : c->format->long_size,
					     typedefs[i].is_signed);
			return true;
		}
	}
	for (size_t i = 0; i < c->format->fields.count; i++) {
		const struct tc_field *field = &c->format->fields.items[i];

		if (field->kind == TC_FIELD_NUMBER && token_is(token, field->type)) {
			*type = integer_type(field->size, field->is_signed);
			return true;
		}
	}
	return false;
}

/* A name that we do not know is a type if nothing else could stand where it does. */
static bool is_placed_as_type(struct lexer ahead)
{
	const struct token name = ahead.token;
	bool has_stars = false;

	for (tc_fmt_advance(&ahead); token_is(&ahead.token, "*"); tc_fmt_advance(&ahead))
		has_stars = true;
	if (!token_is(&ahead.token, ")"))
		return !has_stars && ahead.token.kind == TOKEN_NAME;
	if (has_stars || (name.size > 2 && tc_starts_with(name.text + name.size - 2, "_t")))
		return true;
	tc_fmt_advance(&ahead);
	return ahead.token.kind == TOKEN_NAME || ahead.token.kind == TOKEN_NUMBER ||
	       token_is(&ahead.token, "(") || token_is(&ahead.token, "~");
}

bool tc_fmt_type_comes_next(struct compiler *c)
{
	const struct token *token = &c->lexer.token;
	struct type type;

	if (token->kind != TOKEN_NAME || token_is(token, "REC") || token_is(token, "sizeof") ||
	    tc_fmt_find_local(c, token))
		return false;
	return IS_ONE_OF(token, integer_words) || IS_ONE_OF(token, qualifiers) ||
	       IS_ONE_OF(token, other_words) || find_typedef(c, token, &type) ||
	       is_placed_as_type(c->lexer);
}

static void skip_qualifiers(struct compiler *c)
{
	for (;;) {
		if (take(c, "__attribute__"))
			tc_fmt_skip_brackets(c);
		else if (IS_ONE_OF(&c->lexer.token, qualifiers))
			tc_fmt_advance(&c->lexer);
		else
			return;
	}
}

/* Since 6.2 the kernel's char is unsigned everywhere; before, the event's fields may tell. */
static bool char_is_signed(const struct tc_format *format)
{
	for (size_t i = 0; i < format->fields.count; i++)
		if (format->fields.items[i].is_string ||
		    strcmp(format->fields.items[i].type, "char") == 0)
			return format->fields.items[i].is_signed;
	return false;
}

static struct type read_integer_words(struct compiler *c)
{
	bool is_unsigned = false, is_signed = false;
	uint32_t size = 4, longs = 0;

	for (; IS_ONE_OF(&c->lexer.token, integer_words); skip_qualifiers(c)) {
		is_unsigned |= comes_next(c, "unsigned");
		is_signed |= comes_next(c, "signed");
		if (comes_next(c, "long"))
			size = longs++ ? 8 : c->format->long_size;
		else if (comes_next(c, "short"))
			size = 2;
		else if (comes_next(c, "char"))
			size = 1;
		tc_fmt_advance(&c->lexer);
	}
	return integer_type(size,
			    is_signed || (!is_unsigned && (size > 1 || char_is_signed(c->format))));
}

static struct type structure_type(const struct compiler *c, const char *tag)
{
	struct type type = opaque_type(tag);
	char name[128];
	int64_t size;

	snprintf(name, sizeof(name), TC_SIZE_OF "%s", tag);
	if (tc_fmt_kernel_constant(c, name, &size) && size == (uint16_t)size)
		type.size = (uint32_t)size;
	return type;
}

/* A structure defined on the spot is one of the kernel's compile-time checks, and is empty. */
static struct type read_structure(struct compiler *c)
{
	if (!comes_next(c, "{"))
		return structure_type(c, tc_fmt_expect_name(c));
	tc_fmt_skip_brackets(c);
	return opaque_type(NULL);
}

static struct type read_typeof(struct compiler *c)
{
	struct type type;

	tc_fmt_descend(c);
	tc_fmt_expect(c, "(");
	type = tc_fmt_type_comes_next(c) ? tc_fmt_read_type(c) : tc_fmt_read_expression(c)->type;
	tc_fmt_expect(c, ")");
	c->depth--;
	return type;
}

struct type tc_fmt_read_base_type(struct compiler *c)
{
	struct type type;

	skip_qualifiers(c);
	if (IS_ONE_OF(&c->lexer.token, integer_words))
		return read_integer_words(c);
	if (take(c, "void"))
		return void_type();
	if (take(c, "bool") || take(c, "_Bool"))
		return (struct type){ .kind = TYPE_BOOL, .size = 1 };
	if (take(c, "struct") || take(c, "union"))
		return read_structure(c);
	if (take(c, "typeof") || take(c, "__typeof__") || take(c, "__typeof"))
		return read_typeof(c);
	if (take(c, "enum")) {
		tc_fmt_expect_name(c);
		return integer_type(4, false);
	}
	if (!find_typedef(c, &c->lexer.token, &type))
		return opaque_type(tc_fmt_expect_name(c));
	tc_fmt_advance(&c->lexer);
	return type;
}

struct type tc_fmt_read_stars(struct compiler *c, struct type type)
{
	for (skip_qualifiers(c); take(c, "*"); skip_qualifiers(c))
		type = tc_fmt_pointer_to(c, type, false);
	return type;
}

struct type tc_fmt_read_type(struct compiler *c)
{
	return tc_fmt_read_stars(c, tc_fmt_read_base_type(c));
}
