/* The time from a task's wakeup until it runs: `report -w`. */
#pragma once

#include "base/tally.h"
#include "stream/stream.h"

/* The zero value is a fresh one. */
struct tc_wakeups {
	struct tc_map waiting; /* by pid */
	struct tc_tally all, real_time;
};

void tc_wakeups_free(struct tc_wakeups *wakeups);
/* Ends every wait uncounted, since its switch may be among the lost events. */
void tc_wakeups_note_loss(struct tc_wakeups *wakeups);

/* Whether events of this kind matter to it. */
bool tc_wakeups_concern(const struct tc_format *format);
/* Takes in such an event at TIME and, if it ends a wait, appends the wait's length. */
void tc_wakeups_note(struct tc_wakeups *wakeups, const struct tc_stream *stream,
		     const struct tc_event *event, uint64_t time, struct tc_buf *out);
void tc_wakeups_summarize(const struct tc_wakeups *wakeups, struct tc_buf *out);
