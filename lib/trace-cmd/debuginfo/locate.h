/* Finding debug files and sources, on this machine or through the servers of DEBUGINFOD_URLS. */
#pragma once

#include "debuginfo/elf.h"

struct tc_debug_search {
	const char *root; /* stands in for "/"; may be NULL */
	bool local_only;  /* ask no server */
	const struct tc_log *log;
};

/*
 * Each gives the caller an open file that has DWARF and the right build id, or NULL. MODULE is NULL
 * for the running kernel itself.
 */
struct tc_elf *tc_find_debug_file(const struct tc_elf *elf, const struct tc_debug_search *search);
struct tc_elf *tc_find_kernel_debug_file(const char *module, const struct tc_debug_search *search);

/* That of the running kernel or of a loaded module; "" if it cannot be read. */
struct tc_build_id tc_running_build_id(const char *module);

/*
 * Gives the caller the path of a readable copy of FILE, which was compiled in BUILD_FOLDER, or
 * NULL. Under SOURCE_FOLDER, ever shorter tails of its path are tried. Either folder may be NULL.
 */
char *tc_find_source(const char *file, const char *build_folder, const char *source_folder,
		     const struct tc_build_id *id, const struct tc_debug_search *search);
