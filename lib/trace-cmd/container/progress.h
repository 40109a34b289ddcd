/*
 * How much of a spool has gone into files. It is stored before any segment is removed, so that
 * after a kill every page is in exactly one place: a finished file, the draft, or a segment.
 */
#pragma once

#include "container/spool_folder.h"

enum tc_stage {
	TC_STAGE_IDLE,	  /* no file is under way */
	TC_STAGE_WRITING, /* the draft is good up to the writer's checkpoint */
	TC_STAGE_WHOLE,	  /* the draft lacks only its name; if it is gone, it has got it */
};

enum tc_run_flag {
	TC_RUN_ENDED = 1,     /* the three counts from the traced machine are known */
	TC_RUN_UNCOUNTED = 2, /* a page marks a loss without a count */
	TC_RUN_GAP = 4,	      /* pages were torn or missing */
	TC_RUN_TRIMMED = 8,   /* the bound on its size dropped older pages */
	TC_RUN_ERASED = 16,   /* someone emptied the kernel's buffer */
};

/* Only uint64_t, so that it is stored as an array. */
struct tc_run_progress {
	/* What earlier files took: up to this position, so many events, so many losses. */
	uint64_t taken, events_taken, lost_taken;
	/* The file under way. */
	uint64_t released, at, end; /* positions */
	uint64_t events, marked_lost;
	uint64_t bytes_sent, events_read, events_lost;
	uint64_t flags;
};

struct tc_progress {
	enum tc_stage stage;
	bool is_last; /* the recording has ended, and this file takes all that is left */
	bool cut_short;
	char path[PATH_MAX];
	uint64_t size; /* once whole */
	struct tc_buf writer_state;
	struct tc_run_progress *runs;
};

/* Fills the empty PROGRESS. Free it after a failure too. */
int tc_progress_load(struct tc_spool *spool, struct tc_progress *progress, struct tc_error *err);
int tc_progress_save(struct tc_spool *spool, const struct tc_progress *progress, bool durable,
		     struct tc_error *err);
void tc_progress_free(struct tc_progress *progress);
