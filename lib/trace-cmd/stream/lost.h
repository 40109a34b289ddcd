/* How many events a trace lost in all, and whether a part of it is missing. */
#pragma once

#include "base/losses.h"
#include "stream/stream.h"

struct tc_lost {
	uint64_t total;
	bool more;		  /* further events were lost that nobody counted */
	uint64_t uncounted_marks; /* each stands for at least one of those */
	struct tc_losses by_cpu;  /* empty if the total is the sum of marks */
};

/*
 * After the walk: fills the zeroed LOST from the recorder's count or, without one, from the marks
 * that the walk met.
 */
int tc_trace_lost(const struct tc_trace *trace, struct tc_lost *lost, struct tc_error *err);
void tc_lost_free(struct tc_lost *lost);

/* From any thread: some of its pages could not be read. */
void tc_trace_note_damage(struct tc_trace *trace);
/* After the walk: whether the recording was cut short or the file is damaged. WHY gets the cause.
 */
bool tc_trace_is_partial(const struct tc_trace *trace, struct tc_error *why);
