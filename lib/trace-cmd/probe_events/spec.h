/* The syntax of probes and line ranges, which is that of `perf probe`. */
#pragma once

#include <string.h>

#include "base/array.h"

#define TC_PROBE_MAX_SPEC 4096
#define TC_PROBE_MAX_NAME 63 /* of an event or a group: the kernel's limit */

/* What is probed. With none of them it is the running kernel. */
struct tc_probe_subject {
	const char *vmlinux;
	const char *module; /* a name, or the path of a file */
	const char *program;
};

static inline bool tc_probe_module_is_file(const char *module)
{
	return module && strpbrk(module, "/.");
}

static inline bool tc_probe_subject_is_file(const struct tc_probe_subject *subject)
{
	return subject->vmlinux || subject->program || tc_probe_module_is_file(subject->module);
}

/* Absent parts are NULL or 0. */
struct tc_probe_point {
	const char *text; /* all of it, as typed */
	const char *function;
	const char *file;
	const char *pattern; /* lazy */
	const char *provider, *marker;
	uint64_t offset; /* from the function; an address if there is none */
	int line;	 /* from the function's first; absolute if there is none */
	bool returns;
};

struct tc_probe_argument {
	const char *text; /* all of it, as typed */
	const char *name; /* or NULL */
	const char *expression;
	const char *type; /* or NULL */
	bool user;	  /* the pointers that it follows are user-space ones */
};

struct tc_probe_spec {
	struct tc_probe_subject subject;
	const char *group, *event; /* or NULL */
	struct tc_probe_point point;
	int last_line; /* of a line range; INT_MAX if it is open */
	TC_ARRAY(struct tc_probe_argument) arguments;
	struct tc_strings texts; /* holds the strings above */
};

#define TC_AUTO_SPEC TC_AUTO(tc_probe_spec_free)

/* [-k|-m|-x SUBJECT] [[GROUP:]EVENT=]POINT [ARGUMENT...] */
int tc_probe_spec_parse(struct tc_probe_spec *spec, const char *text, struct tc_error *err);
/* FUNCTION[@FILE][:RANGE] or FILE[:RANGE], where RANGE is N, N-M or N+COUNT. */
int tc_probe_range_parse(struct tc_probe_spec *spec, const char *text, struct tc_error *err);
void tc_probe_spec_free(struct tc_probe_spec *spec);

/* Fails unless the kernel takes NAME for WHAT: an "event" or a "group". */
int tc_probe_check_name(const char *name, const char *what, struct tc_error *err);
