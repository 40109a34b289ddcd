/* The host's side of clock synchronisation over the control port. Its zero value is "off". */
#pragma once

#include "remote/channel.h"
#include "timesync/now.h"
#include "timesync/shift.h"

struct tc_host_clock {
	struct tc_now now;
	/* One series for all of the guest's CPUs, so that errors cannot reorder its own events. */
	struct tc_shift_series samples;
};

/*
 * WANTED is a public clock, or NULL for the one that this host traces with. It fails if the guest's
 * clock cannot be moved to it.
 */
int tc_host_clock_open(struct tc_host_clock *clock, const char *wanted, const char *guest_clock,
		       struct tc_error *err);
void tc_host_clock_close(struct tc_host_clock *clock);

/* Answers a probe, keeps a sample, and passes over any other message. */
int tc_host_clock_take(struct tc_host_clock *clock, struct tc_channel *channel,
		       struct tc_message *message, uint32_t cpus, const struct tc_log *log,
		       struct tc_error *err);
/* Puts the samples, if there are any, in the guest's metadata. */
int tc_host_clock_store(const struct tc_host_clock *clock, struct tc_metadata *meta,
			struct tc_error *err);
void tc_host_clock_describe(const struct tc_host_clock *clock, const struct tc_log *log);
