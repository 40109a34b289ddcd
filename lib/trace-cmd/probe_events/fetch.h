/* From a C expression at a site to the kernel's way of fetching its value. */
#pragma once

#include "probe_events/target.h"

/* The code of an error that means: the variable is in scope, but its value cannot be had here. */
#define TC_PROBE_UNAVAILABLE ENODATA
/* What an event holds at a place that lacks a value which its other places have. */
#define TC_FETCH_GONE "0xdeade12d"
#define TC_FETCH_GONE_TEXT "(optimised-out)"

/* A site, with what can be named there. */
struct tc_probe_scope {
	struct tc_probe_target *target;
	const struct tc_site *site;
	const struct tc_log *log;
	bool returns;
	bool described; /* by DWARF or BTF */
	struct tc_variables variables;
	struct tc_type result;
};

struct tc_fetch {
	char name[TC_PROBE_MAX_NAME + 1]; /* "" leaves it to the kernel */
	char type[32];			  /* "" leaves it to the kernel */
	char *source;
	unsigned signed_width; /* of a signed bit field, else 0: see event/bit_fields.h */
	char sign_type[32];    /* fetches its sign bit from `source` */
};

#define TC_AUTO_SCOPE TC_AUTO(tc_probe_scope_free)

/* The caller sets the first four members. */
int tc_probe_scope_load(struct tc_probe_scope *scope, struct tc_error *err);
void tc_probe_scope_free(struct tc_probe_scope *scope);

/* Whether the expression has to be looked up, rather than being in the kernel's own syntax. */
bool tc_fetch_needs_types(const char *expression);

/* The caller frees fetch->source. An unknown variable fails with ENOENT. */
int tc_fetch_make(struct tc_probe_scope *scope, const struct tc_probe_argument *argument,
		  struct tc_fetch *fetch, struct tc_error *err);
bool tc_fetch_is_possible(struct tc_probe_scope *scope, const char *expression);
