/* Acting on the kernel's buffers as a whole. Nothing here erases one that a recording is using. */
#pragma once

#include "kernel/tracefs.h"

/* As -B, -a and -t give it. The zero value is the top buffer. */
struct tc_buffer_choice {
	struct tc_strings named;
	bool all_instances;
	bool top;
};

void tc_buffer_choice_free(struct tc_buffer_choice *choice);
/* Appends the chosen buffers, the top one first. All must exist. */
int tc_buffers_choose(const struct tc_tracefs *fs, const struct tc_buffer_choice *choice,
		      struct tc_strings *buffers, struct tc_error *err);

/* tc_journal_check_free, for each. */
int tc_buffers_check_free(const struct tc_tracefs *fs, const struct tc_strings *buffers,
			  struct tc_error *err);
int tc_buffers_stop(const struct tc_tracefs *fs, const struct tc_strings *buffers,
		    struct tc_error *err);
int tc_buffers_restart(const struct tc_tracefs *fs, const struct tc_strings *buffers,
		       struct tc_error *err);
int tc_buffers_clear(const struct tc_tracefs *fs, const struct tc_strings *buffers,
		     struct tc_error *err);

/* The numbers are those that the kernel's `snapshot` file takes. */
enum tc_snapshot_action {
	TC_SNAPSHOT_FREE,
	TC_SNAPSHOT_TAKE,
	TC_SNAPSHOT_EMPTY,
};

/* FILE is `snapshot`, of the buffer or of one of its CPUs. */
int tc_buffer_snapshot(const struct tc_tracefs *fs, const char *instance, const char *file,
		       enum tc_snapshot_action action, struct tc_error *err);
