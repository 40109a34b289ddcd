/* One end of the agent protocol's clock connection, run beside the recording in a helper. */
#pragma once

#include "remote/agent/exchange.h"
#include "remote/agent/helper.h"
#include "timesync/shift.h"

/* As an interval: often enough to follow drift and pauses, and too seldom to be a burden. */
#define TC_SYNC_AS_NEEDED INT64_MAX

struct tc_sync_plan {
	enum tc_sync_method method;
	const char *instance, *clock; /* this machine's buffer, and the name of its clock */
	struct tc_timeouts timeouts;
	/* The rest is for the host, which measures. A guest leaves it zero. */
	uint32_t guest_cpus;
	const struct tc_vcpus *vcpus;
	int64_t interval_ms;
	uint64_t host_trace_id;
	const struct tc_log *log;
	struct tc_metadata *first; /* not NULL: gets the TIME_SHIFT of the first round */
};

/* Takes CONNECTION. At the host it returns after the first round. */
int tc_sync_start(struct tc_helper *sync, int connection, const struct tc_sync_plan *plan,
		  struct tc_error *err);
/* Puts the options of a round in place of those that TO has. */
void tc_sync_copy_shift(const struct tc_metadata *from, struct tc_metadata *to);
/* Waits for the last round. The host puts its result in OPTIONS, even after a failure. */
int tc_sync_finish(struct tc_helper *sync, const struct tc_timeouts *timeouts,
		   struct tc_metadata *options, struct tc_error *err);
