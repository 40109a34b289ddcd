/* One end of the agent protocol's clock connection, run beside the recording in a helper. */
#pragma once

#include "remote/agent/exchange.h"
#include "remote/agent/helper.h"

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
};

/* Takes CONNECTION. At the host it returns after the first round. */
int tc_sync_start(struct tc_helper *sync, int connection, const struct tc_sync_plan *plan,
		  struct tc_error *err);
/* Waits for the last round. The host adds TIME_SHIFT to OPTIONS, even after a failure. */
int tc_sync_finish(struct tc_helper *sync, const struct tc_timeouts *timeouts,
		   struct tc_metadata *options, struct tc_error *err);
