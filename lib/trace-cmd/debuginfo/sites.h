/* Places in the code, and lists of them. */
#pragma once

#include "base/array.h"

struct tc_scope;

/* One copy of a function's code: stand-alone, or inlined into another. */
struct tc_frame {
	const char *name;
	const char *linkage_name; /* the mangled name, or else `name` */
	const char *file;	  /* "" if unknown */
	int line;
	const char *build_folder; /* or NULL */
	uint64_t entry;
	bool inlined;
	bool split; /* a part that the compiler cut out of the function: no call starts here */
	const struct tc_scope *scope;
};

/* A place in the code, seen from one of the frames that hold it. */
struct tc_site {
	uint64_t address;
	struct tc_frame frame; /* zeroed if DWARF knows nothing of the place */
	const char *file;
	int line;
	/* Not 0: the line has no instruction of its own, but starts with this one. */
	int shared_with;
	bool repeats; /* on some paths, a pass that begins here meets another site too */
};

struct tc_sites {
	struct tc_site *items;
	size_t count, capacity;
};

static inline void tc_sites_free(struct tc_sites *sites)
{
	free(sites->items);
}

#define TC_AUTO_SITES TC_AUTO(tc_sites_free)

int tc_sites_add(struct tc_sites *sites, const struct tc_site *site, struct tc_error *err);
/* Keeps the sites for which KEEP is true. */
void tc_sites_filter(struct tc_sites *sites, bool (*keep)(const struct tc_site *, const void *),
		     const void *context);
/* Sorts by address, and keeps one site for each. */
void tc_sites_unify(struct tc_sites *sites);
