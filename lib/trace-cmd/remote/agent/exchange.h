/* The agent protocol's comparisons of clocks, ptp and kvm, for the host and for the guest. */
#pragma once

#include "remote/channel.h"
#include "timesync/kvm.h"
#include "timesync/now.h"
#include "wire/agent.h"

struct tc_exchange {
	struct tc_channel channel;
	enum tc_sync_method method;
	struct tc_now now;
	const struct tc_vcpus *vcpus; /* at the host, for kvm */
	uint32_t series;
	/* At the host, for ptp: the longest wait for a first answer, and when that came. */
	uint64_t longest_wait_ns, answered_at;
};

/* At the host. The zeroed sample's time is 0 if the guest could not take one. */
int tc_exchange_measure(struct tc_exchange *exchange, uint32_t cpu, struct tc_shift_sample *sample,
			struct tc_error *err);
int tc_exchange_stop(struct tc_exchange *exchange, struct tc_error *err);

/* At the guest: takes part in each measurement until the host says stop. It moves between CPUs. */
int tc_exchange_answer(struct tc_exchange *exchange, struct tc_error *err);
