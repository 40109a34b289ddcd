/* What DWARF knows of functions, lines and variables. Addresses are those of the ELF file. */
#pragma once

#include "debuginfo-features.h"
#include "debuginfo/elf.h"
#include "debuginfo/sites.h"
#include "debuginfo/variable.h"

/* Without libdw there is never a struct tc_dwarf, so nothing calls the functions that take one. */
#if TC_HAVE_LIBDW
#define TC_DWARF_API
#else
#define TC_DWARF_API __attribute__((weak))
#endif

struct tc_dwarf;

/* DEBUG holds the DWARF of CODE, and may be the same file. Both must outlive the result. */
TC_DWARF_API struct tc_dwarf *tc_dwarf_open(const struct tc_elf *debug, const struct tc_elf *code,
					    struct tc_error *err);
TC_DWARF_API void tc_dwarf_close(struct tc_dwarf *dwarf);

/* The site at ADDRESS, in its innermost frame or in the stand-alone function around that. */
TC_DWARF_API int tc_dwarf_site_at(struct tc_dwarf *dwarf, uint64_t address, bool innermost,
				  struct tc_site *site, struct tc_error *err);

/*
 * Appends the entry of each copy of the functions that NAME, as typed, matches. NEAR, if not 0, is
 * an address in the only unit to look at. The search ends once there are over LIMIT sites.
 */
TC_DWARF_API int tc_dwarf_find_function(struct tc_dwarf *dwarf, const char *name, uint64_t near,
					size_t limit, struct tc_sites *entries,
					struct tc_error *err);

/* Whether the function is written in its unit's own file, and no other unit can have a copy. */
TC_DWARF_API bool tc_dwarf_stays_in_unit(const struct tc_frame *frame);

/*
 * Each appends the sites of the lines FIRST to LAST, by line: so many that a pass through a line
 * meets one. The first keeps to the copies of a function whose ENTRIES are given.
 */
TC_DWARF_API int tc_dwarf_function_lines(const struct tc_sites *entries, int first, int last,
					 struct tc_sites *sites, struct tc_error *err);
TC_DWARF_API int tc_dwarf_file_lines(struct tc_dwarf *dwarf, const char *file, int first, int last,
				     size_t limit, struct tc_sites *sites, struct tc_error *err);

/* Moves SITE, the entry of a function, to where unoptimised code has stored its parameters. */
TC_DWARF_API void tc_dwarf_skip_prologue(struct tc_site *site);
TC_DWARF_API struct tc_type tc_dwarf_result_type(const struct tc_frame *frame);

/* Appends those in scope, but for hidden ones: parameters first, with GLOBALS the unit's last. */
TC_DWARF_API int tc_dwarf_variables(const struct tc_site *site, bool globals,
				    struct tc_variables *variables, struct tc_error *err);
/* Looks in every unit. Returns 1, or 0 if there is none, or -1. */
TC_DWARF_API int tc_dwarf_find_global(struct tc_dwarf *dwarf, const char *name,
				      struct tc_variable *variable, struct tc_error *err);

/*
 * Where the variable is; if in pieces, the one with SIZE bytes from *OFFSET, which is made
 * relative.
 */
TC_DWARF_API struct tc_location tc_dwarf_locate(struct tc_dwarf *dwarf, const struct tc_site *site,
						const struct tc_variable *variable,
						uint64_t *offset, uint64_t size);
/* Appends the stretches of code in which the variable has a location. */
TC_DWARF_API int tc_dwarf_variable_ranges(const struct tc_site *site,
					  const struct tc_variable *variable,
					  struct tc_address_ranges *ranges, struct tc_error *err);
