/* The one way from a spool to a whole file, for recorders, servers and recovery alike. */
#pragma once

#include "base/ending.h"
#include "container/spool.h"

/*
 * Writes the file and removes the spool from disk; the caller still frees it. After a failure no
 * page has been lost. The CPUs of one buffer stand together in ENDING.
 */
int tc_finish(struct tc_spool *spool, const struct tc_ending *ending, const struct tc_log *log,
	      struct tc_recording_result *summary, struct tc_error *err);

/*
 * These two write what has arrived so far to PATH, as a file that stands alone, while the recorders
 * go on. tc_rotate takes those pages out of the spool; tc_snapshot leaves them. In their ENDING
 * only `events_lost` and `stats` count. Every ending's counts run from the start of the recording:
 * what earlier files took is subtracted here. One call at a time on a spool, from any process.
 */
int tc_rotate(struct tc_spool *spool, const char *path, const struct tc_ending *ending,
	      const struct tc_log *log, struct tc_recording_result *summary, struct tc_error *err);
int tc_snapshot(struct tc_spool *spool, const char *path, const struct tc_ending *ending,
		const struct tc_log *log, struct tc_recording_result *summary,
		struct tc_error *err);

/* Appends the closing line, without a newline: "12 events, 0 lost, 1.4 MiB in trace.dat". */
void tc_recording_result_describe(const struct tc_recording_result *summary, struct tc_buf *out);
