/* The text of /proc/kallsyms and of /proc/modules, a line at a time. */
#pragma once

#include "base/array.h"
#include "base/buf.h"

/* Its texts are lent by the table, and are not NUL-terminated. */
struct tc_kallsyms_line {
	uint64_t address; /* 0 if the kernel hides it */
	char type;	  /* as nm(1) shows it */
	const char *name, *module;
	size_t name_size, module_size; /* module_size is 0 in the kernel proper */
};

struct tc_kallsyms_walk {
	const char *at, *end;
};

static inline struct tc_kallsyms_walk tc_kallsyms_walk(const struct tc_buf *table)
{
	const char *text = table->data ? table->data : "";

	return (struct tc_kallsyms_walk){ text, text + table->size };
}

/* False at the end. Lines that make no sense are passed over. */
bool tc_kallsyms_next(struct tc_kallsyms_walk *walk, struct tc_kallsyms_line *line);
/* Appends LINE as the kernel writes it. */
void tc_kallsyms_add_line(struct tc_buf *table, const struct tc_kallsyms_line *line);
/* The address of the kernel proper's symbol NAME, or 0. */
uint64_t tc_kallsyms_address(const struct tc_buf *table, const char *name);

static inline bool tc_kallsyms_is_code(char type)
{
	return (type | 0x20) == 't' || (type | 0x20) == 'w';
}

static inline bool tc_kallsyms_is_named(const struct tc_kallsyms_line *line, const char *name)
{
	return strlen(name) == line->name_size && memcmp(name, line->name, line->name_size) == 0;
}

/* MODULE is "" for the kernel proper. */
static inline bool tc_kallsyms_is_of(const struct tc_kallsyms_line *line, const char *module)
{
	return strlen(module) == line->module_size &&
	       memcmp(module, line->module, line->module_size) == 0;
}

/* A list of modules ends here, whatever its text holds. */
#define TC_MOST_MODULES 4096

struct tc_module {
	char name[64];
	uint64_t address; /* of its code; 0 if the kernel hides it */
	uint64_t size;	  /* of its code and data together */
	bool is_unloading;
};

/* The zero value is an empty list. */
struct tc_modules {
	struct tc_module *items;
	size_t count, capacity;
};

/* Appends the modules of TEXT, which is laid out as /proc/modules. */
int tc_modules_parse(struct tc_modules *modules, const char *text, struct tc_error *err);
int tc_modules_add(struct tc_modules *modules, const struct tc_module *module,
		   struct tc_error *err);
/* Lends the first of that name, or NULL. */
const struct tc_module *tc_modules_find(const struct tc_modules *modules, const char *name);
void tc_modules_free(struct tc_modules *modules);
