/* What the files of this folder share. */
#pragma once

#include <dwarf.h>

#include "base/map.h"
#include "debuginfo/dwarf.h"
#include "debuginfo/libraries.h"

/* Scopes and namespaces that nest deeper than this are left out. */
#define TC_MAX_SCOPE_DEPTH 256

struct tc_unit_entry {
	uint64_t offset; /* of its header in .debug_info */
	Dwarf_CU *cu;
};

struct tc_dwarf {
	const struct tc_elf *debug, *code;
	Dwarf *handle;
	Dwfl *relocator; /* owns `handle`, if the file is a kernel module */
	Dwarf_CFI *unwind_table;
	TC_ARRAY(struct tc_unit_entry) index; /* of the units met so far */
	uint64_t released;		  /* the pages of .debug_info before this were given back */
	struct tc_map units;		  /* struct tc_unit, by the address of its DIE */
	struct tc_strings absent_globals; /* each cost a search of the whole file */
};

/* A function, an inlined copy or a block. */
struct tc_scope {
	struct tc_unit *unit;
	Dwarf_Die die;
	int tag;
	unsigned depth;
	const struct tc_scope *parent;
	const struct tc_scope *frame; /* the nearest that is not a block: perhaps itself */
	uint64_t entry;
};

struct tc_scope_range {
	uint64_t start, end;
	const struct tc_scope *scope;
};

/* A compilation unit, with every scope that has code. */
struct tc_unit {
	struct tc_dwarf *dwarf;
	Dwarf_Die die;
	TC_ARRAY(struct tc_scope *) scopes;
	TC_ARRAY(struct tc_scope_range)
	ranges;			    /* those of a function and its scopes stand together */
	TC_ARRAY(size_t) functions; /* where in `ranges` each function starts */
};

#define TC_EACH_CHILD(each, parent)                                                                \
	for (int more_ = tc_dw.child(parent, each); more_ == 0; more_ = tc_dw.siblingof(each, each))

/* dies.c. All but tc_die_is_declaration also look at the DIE that a copy was made from. */
bool tc_die_number(Dwarf_Die *die, unsigned attribute, uint64_t *value);
int tc_die_line(Dwarf_Die *die, unsigned attribute);
const char *tc_die_text(Dwarf_Die *die, unsigned attribute);
const char *tc_die_file(Dwarf_Die *die, unsigned attribute);
const char *tc_die_linkage_name(Dwarf_Die *die);
bool tc_die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
bool tc_die_is_declaration(Dwarf_Die *die);
/* The DIE at the end of the chain of copies. */
Dwarf_Die tc_die_origin(Dwarf_Die *die);

/* units.c */
bool tc_dwarf_unit_die(struct tc_dwarf *dwarf, size_t index, Dwarf_Die *die);
bool tc_dwarf_unit_holding(struct tc_dwarf *dwarf, uint64_t offset, Dwarf_Die *die, uint64_t *end);
bool tc_dwarf_unit_at(struct tc_dwarf *dwarf, uint64_t address, Dwarf_Die *die);
const Elf_Data *tc_dwarf_section(const struct tc_dwarf *dwarf, const char *name);
void tc_dwarf_release(const struct tc_dwarf *dwarf, const void *bytes, size_t size);

/* search.c: each visits the units that may mention NAME, until VISIT returns other than 0. */
typedef int tc_unit_visitor(Dwarf_Die *unit, void *context, struct tc_error *err);
int tc_dwarf_search_name(struct tc_dwarf *dwarf, const char *name, tc_unit_visitor *visit,
			 void *context, struct tc_error *err);
int tc_dwarf_search_file(struct tc_dwarf *dwarf, const char *name, tc_unit_visitor *visit,
			 void *context, struct tc_error *err);
/* Finds a definition at the top of any unit. Returns 1, or 0 if there is none, or -1. */
int tc_dwarf_find_definition(struct tc_dwarf *dwarf, int tag, const char *name, Dwarf_Die *found,
			     struct tc_error *err);

/* scopes.c */
struct tc_unit *tc_unit_load(struct tc_dwarf *dwarf, Dwarf_Die *die, struct tc_error *err);
void tc_unit_free(void *unit);
/* The ranges of the stand-alone function that holds ADDRESS, and of its scopes. */
size_t tc_unit_ranges_at(const struct tc_unit *unit, uint64_t address,
			 const struct tc_scope_range **ranges);
struct tc_frame tc_scope_frame(const struct tc_scope *scope);
const struct tc_scope *tc_scope_function(const struct tc_scope *scope);
/* Each appends, but passes over what is empty. */
int tc_scope_ranges(const struct tc_scope *scope, struct tc_address_ranges *ranges,
		    struct tc_error *err);
int tc_address_ranges_add(struct tc_address_ranges *ranges, uint64_t start, uint64_t end,
			  struct tc_error *err);

/* lines.c */
void tc_site_find_line(struct tc_site *site);
/* Where the prologue of a stand-alone function ends. */
uint64_t tc_frame_body(const struct tc_frame *frame);

/* types.c: the type that DIE has. */
struct tc_type tc_die_type(struct tc_dwarf *dwarf, Dwarf_Die *die);
