/*
 * Opens whatever people send as a trace: a trace.dat, the kernel's text or a perf.data, packed or
 * not, from a file or a pipe. What is not a trace.dat becomes one, in a file that has no name, so
 * nothing that reads it knows where it came from. See trace-cmd-inputs(7).
 */
#pragma once

#include "base/damage.h"
#include "container/reader.h"

struct tc_import_options {
	const struct tc_log *log; /* hears what was passed over, or had to be assumed */
	/* The traced kernel's symbols, for a perf.data. If NULL or empty, they are looked for. */
	const struct tc_buf *kallsyms;
};

/* PATH "-" is standard input. Damage that was passed over is kept for tc_reader_check. */
struct tc_reader *tc_import_open(const char *path, const struct tc_import_options *options,
				 struct tc_error *err);

/* The same as a descriptor of the trace.dat, or -1. DAMAGE, which starts zeroed, gets what was met.
 */
int tc_import_file(const char *path, const struct tc_import_options *options,
		   struct tc_first_damage *damage, struct tc_error *err);

/* Whether PATH is a regular file that looks like a trace, but is no plain trace.dat. */
bool tc_is_foreign_trace(const char *path);
/* Whether it is a folder that is read as one trace. */
bool tc_is_trace_folder(const char *path);

/* A path by which the file behind PATH can be examined: "/dev/stdin" for "-". */
const char *tc_input_path(const char *path);
