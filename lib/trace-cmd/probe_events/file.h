/* Probe files, which trace-cmd-probes(5) describes. */
#pragma once

#include "probe_events/batch.h"

#define TC_PROBE_FILE_SUFFIX ".probes"

/*
 * Each fills the empty BATCH, with every request resolved, or fails. PATH, which may be "-" for the
 * standard input, must outlive it. With no TARGETS only the syntax is checked.
 */
int tc_probe_file_read(struct tc_probe_batch *batch, struct tc_probe_targets *targets,
		       const char *path, struct tc_error *err);
int tc_probe_file_parse(struct tc_probe_batch *batch, struct tc_probe_targets *targets,
			const char *path, const char *text, size_t size, struct tc_error *err);

/* Appends PATH or, if it is a folder, the probe files in it, by name. */
int tc_probe_file_list(const char *path, struct tc_strings *files, struct tc_error *err);
bool tc_probe_is_file_name(const char *name);

/* Appends the batch's definitions, each run of them under the build id that it holds for. */
int tc_probe_file_write(const struct tc_probe_batch *batch, struct tc_buf *out,
			const struct tc_log *log, struct tc_error *err);
