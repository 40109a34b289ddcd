/* The time from a task's wakeup until it runs: `report -w`. */
#pragma once

#include "base/tally.h"
#include "model/model.h"

/* The zero value is a fresh one. */
struct tc_wakeups {
	struct tc_tally all, real_time;
	/* The wait that the latest event ended, if any. */
	bool ending, ended, is_real_time;
	uint64_t latency;
};

/* WAKEUPS must stay in place. */
int tc_wakeups_observe(struct tc_wakeups *wakeups, struct tc_model *model, struct tc_error *err);

/* Whether the line of such an event can show a latency. */
bool tc_wakeups_concern(const struct tc_format *format);
/* If the event that the model saw last ended a wait: counts it at TIME, and appends its length. */
void tc_wakeups_show(struct tc_wakeups *wakeups, uint64_t time, struct tc_buf *out);
void tc_wakeups_summarize(const struct tc_wakeups *wakeups, struct tc_buf *out);
