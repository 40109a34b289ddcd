/*
 * Builds a trace from loose parts: a head or a copy of tracefs, and one file of raw pages per CPU.
 */
#pragma once

#include "base/metadata.h"
#include "container/format.h"

/*
 * These fill the empty META. FOLDER is laid out like tracefs; NULL is this machine's. KALLSYMS may
 * be NULL for this machine's.
 */
int tc_restore_read_folder(const char *folder, const char *kallsyms, struct tc_metadata *meta,
			   struct tc_error *err);
int tc_restore_read_head(const char *path, struct tc_metadata *meta, struct tc_file_format *format,
			 struct tc_error *err);

int tc_restore_write_head(struct tc_metadata *meta, const char *path, const struct tc_log *log,
			  struct tc_error *err);

/* If every name ends in cpuN, N is that file's CPU; otherwise they count from 0. */
int tc_restore(struct tc_metadata *meta, struct tc_file_format format, char *const *files,
	       size_t count, const char *path, const struct tc_log *log, struct tc_error *err);
