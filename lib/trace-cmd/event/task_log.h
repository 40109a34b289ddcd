/*
 * The task log: the tasks that were alive when a recording began, and each birth and rename since.
 * It names every task, and its process, whichever events were recorded. It is stored in an option
 * and not as events, so it adds no line to any reader's report.
 */
#pragma once

#include "base/map.h"
#include "base/metadata.h"

#define TC_TASK_NAME_SIZE 16

enum tc_task_change_kind {
	TC_TASK_ALIVE,	 /* /proc showed it. Its time is 0 if it was there from the start. */
	TC_TASK_BORN,	 /* by fork or clone; whoever had this pid before is gone */
	TC_TASK_RENAMED, /* by exec, prctl or a write to /proc */
	TC_TASK_GAP,	 /* of no task: changes are missing from here to the next TC_TASK_ALIVE */
};

struct tc_task_change {
	uint64_t time; /* as in the ring buffer's pages, before any offset or scaling */
	int32_t pid;
	int32_t tgid; /* 0 if unknown */
	enum tc_task_change_kind kind;
	uint8_t bits; /* of the program of a TC_TASK_ALIVE: 32, 64, or 0 if unknown */
	char name[TC_TASK_NAME_SIZE];
};

/* The zero value is an empty log. */
struct tc_task_log {
	char clock[32]; /* the times hold for the buffers that have this clock */
	TC_ARRAY(struct tc_task_change) changes; /* in order of time */
	struct tc_map tgids;			 /* by pid, after the last change */
};

/*
 * Appends the changes that META holds, if any. A damaged record ends them and fails with EBADMSG.
 * A live trace's metadata holds only the newest changes, so it is read again and again into one
 * log; the caller may empty `changes` in between.
 */
int tc_task_log_read(struct tc_task_log *log, const struct tc_metadata *meta, struct tc_error *err);
void tc_task_log_free(struct tc_task_log *log);

/* As stored. A recorder does not follow processes: it leaves that to the reader. */
enum tc_task_record_kind {
	TC_TASK_RECORD_ALIVE,	    /* `relative` is its process */
	TC_TASK_RECORD_NEW_PROCESS, /* `relative` is the thread that made it */
	TC_TASK_RECORD_NEW_THREAD,  /* the same */
	TC_TASK_RECORD_RENAME,
	TC_TASK_RECORD_GAP,
};

struct tc_task_record {
	uint64_t time;
	int32_t pid, relative;
	enum tc_task_record_kind kind;
	uint8_t bits;
	char name[TC_TASK_NAME_SIZE];
};

/* Records may be stored in any order; those of one time keep theirs. */
void tc_task_record_encode(const struct tc_task_record *record, bool big_endian,
			   struct tc_buf *out);
