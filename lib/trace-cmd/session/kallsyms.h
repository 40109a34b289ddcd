/*
 * The running kernel's symbols. Reading and compressing all of them is most of the cost of a short
 * recording, so one that holds no code address but that of trace_marker stores only that name.
 */
#pragma once

#include "base/kallsyms.h"
#include "container/spool.h"
#include "kernel/tracefs.h"

/* Appends the whole table. If the kernel hides it, that is a warning and no error. */
int tc_kallsyms_read(const struct tc_tracefs *fs, const struct tc_log *log, struct tc_buf *out,
		     struct tc_error *err);

/* The same for /proc/modules. A kernel without modules has none. */
int tc_kallsyms_read_modules(const struct tc_tracefs *fs, const struct tc_log *log,
			     struct tc_buf *out, struct tc_error *err);
/* It changes no setting, so the addresses may be hidden. */
int tc_kallsyms_list_modules(struct tc_modules *modules, struct tc_error *err);

/*
 * Appends the lines that name the function behind trace_marker; nothing if they are not to be had.
 */
void tc_kallsyms_read_marker(struct tc_buf *out);

/* Whether events of this FORMAT, which is its text, are shown with the names of functions. */
bool tc_kallsyms_wanted_by(const char *system, const char *format);

/* True for a table that tc_kallsyms_read_marker gave. */
bool tc_kallsyms_is_partial(const struct tc_buf *table);

/* False only if the spool is small, and no record in it needs more than the lines of MARKER. */
bool tc_kallsyms_needed(struct tc_spool *spool, struct tc_metadata *meta,
			const struct tc_buffer_info *buffers, size_t buffer_count,
			const struct tc_buf *marker);
/*
 * Replaces OUT with the lines of META's table that samples, stacks, faults and markers need. False
 * if the spool is large, or other records need symbols too.
 */
bool tc_kallsyms_select(struct tc_spool *spool, struct tc_metadata *meta,
			const struct tc_buffer_info *buffers, size_t buffer_count,
			struct tc_buf *out);
