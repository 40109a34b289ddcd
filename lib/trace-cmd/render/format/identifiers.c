/* A name that the kernel left in a format is an enumerator, a symbol or one of its variables. */
#include <ctype.h>

#include "event/constants.h"
#include "event/needs.h"
#include "render/format/compiler.h"

/* Each goes through the whole table. Real formats make two or three. */
#define MOST_SYMBOL_SEARCHES 16

bool tc_fmt_kernel_constant(const struct compiler *c, const char *name, int64_t *value)
{
	return !c->catalog->earlier_boot &&
	       tc_constants_find(c->catalog->meta, TC_WHOLE_KERNEL, name, value);
}

static bool find_enumerator(struct compiler *c, const char *name, int64_t *value)
{
	if (!tc_may_be_enumerator(name, strlen(name)))
		return false;
	if (tc_constants_find(c->catalog->meta, c->format->system, name, value))
		return true;
	if (!c->has_enums)
		tc_fmt_load_enums(&c->enums, tc_catalog_btf(c->catalog), c->arguments);
	c->has_enums = true;
	if (!tc_fmt_find_enum(&c->enums, name, value))
		return false;
	c->enum_uses++;
	return true;
}

static bool find_symbol(struct compiler *c, const char *name, struct tc_symbol *symbol)
{
	return c->symbol_searches++ < MOST_SYMBOL_SEARCHES &&
	       tc_symbols_named(tc_catalog_symbols(c->catalog), name, symbol);
}

static struct node *address_of(struct compiler *c, const struct tc_symbol *symbol,
			       struct type target)
{
	return tc_fmt_constant(c, tc_fmt_pointer_to(c, target, false), symbol->address);
}

/* Its type is not known, so there is no arithmetic on it. */
struct node *tc_fmt_symbol_address(struct compiler *c, const char *name)
{
	struct tc_symbol symbol;

	if (!find_symbol(c, name, &symbol))
		return tc_fmt_unknown(c, name);
	return address_of(c, &symbol, (struct type){ .kind = TYPE_OPAQUE, .name = name });
}

/* The linker marks the ends of sections with symbols, which C declares as arrays of bytes. */
static bool marks_section(const char *name)
{
	static const char *const marks[] = { "_sdata",	    "_edata",	      "_end",
					     "__bss_start", "__start_rodata", "__end_rodata" };

	for (size_t i = 0; i < TC_COUNT(marks); i++)
		if (strcmp(name, marks[i]) == 0)
			return true;
	return false;
}

struct node *tc_fmt_identifier(struct compiler *c, const char *name)
{
	struct tc_symbol symbol;
	int64_t value;

	if (strcmp(name, "true") == 0 || strcmp(name, "false") == 0)
		return int_constant(c, name[0] == 't');
	if (strcmp(name, "NULL") == 0)
		return tc_fmt_constant(c, tc_fmt_pointer_to(c, void_type(), false), 0);
	if (tc_fmt_kernel_constant(c, name, &value))
		return tc_fmt_constant(c, integer_type(c->format->long_size, true),
				       (uint64_t)value);
	if (find_enumerator(c, name, &value)) {
		if (value == (int32_t)value)
			return int_constant(c, (int)value);
		return tc_fmt_constant(c, integer_type(value == (uint32_t)value ? 4 : 8, false),
				       (uint64_t)value);
	}
	/* A variable's name stands for its value, which no table of symbols has. */
	if (!isupper((unsigned char)*name) && find_symbol(c, name, &symbol) &&
	    (symbol.is_code || marks_section(name)))
		return address_of(c, &symbol, void_type());
	return tc_fmt_unknown(c, name);
}
