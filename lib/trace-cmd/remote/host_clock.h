/* The host's side of moving a guest's times to its own clock. The zero value is "off". */
#pragma once

#include "remote/channel.h"
#include "remote/host_helper.h"
#include "timesync/shift.h"
#include "wire/setup.h"

/* A guest's answer to a ping. */
struct tc_clock_answer {
	uint64_t time;	   /* on its trace clock */
	uint64_t heard_at; /* on our monotonic one */
	uint64_t delay;	   /* 0 unless it was so late that the guest may have been paused */
	bool ends_quiet;   /* since the answer before, no page came until just now */
};

struct tc_host_clock {
	const struct tc_helper *helper;
	struct tc_host_facts facts;
	const struct tc_log *log;
	struct tc_now public; /* open if this process can read the clock itself */
	uint32_t cpus;
	bool by_kvm; /* the offsets are KVM's own; otherwise the guest measures them */
	/* One for each CPU. A measured one serves all, so that errors cannot reorder their events.
	 */
	struct tc_shift_series *series;
	size_t series_count;
	uint64_t host_trace_id;
	struct tc_clock_answer last_answer;
	/* Of the longest pause that answers have shown since the last sample: the guest's time. */
	uint64_t resumed_at, longest_pause;
	bool round_is_spoiled, has_warned;
};

/* Of the features that a guest with these terms offers for its clock, those that can be had. */
uint32_t tc_host_clock_features(const struct tc_host_facts *facts, const struct tc_terms *guest);

/* SETUP has the agreed terms. HELPER and LOG are lent; a public clock can do without a helper. */
int tc_host_clock_open(struct tc_host_clock *clock, const struct tc_helper *helper,
		       const struct tc_host_facts *facts, const struct tc_wire_setup *setup,
		       const struct tc_log *log, struct tc_error *err);
void tc_host_clock_close(struct tc_host_clock *clock);

/* Answers a probe, keeps a sample, and passes over any other message. */
int tc_host_clock_take(struct tc_host_clock *clock, struct tc_channel *channel,
		       struct tc_message *message, struct tc_error *err);
/* Tells whether the guest's clock may have stepped, so that it should measure the offset. */
bool tc_host_clock_note_answer(struct tc_host_clock *clock, const struct tc_metadata *meta,
			       const struct tc_clock_answer *answer);
/*
 * Takes KVM's offsets, and links the guest's META to the host's recordings. Call it only when the
 * guest has just spoken: a silent one may have been reset, which gives it new offsets.
 */
int tc_host_clock_follow(struct tc_host_clock *clock, const struct tc_metadata *meta,
			 struct tc_error *err);

/*
 * Puts the samples, if there are any, in the guest's metadata. IS_CURRENT: no later event will be
 * read with them, so that their bound holds.
 */
int tc_host_clock_store(const struct tc_host_clock *clock, struct tc_metadata *meta,
			bool is_current, struct tc_error *err);
void tc_host_clock_describe(const struct tc_host_clock *clock, const struct tc_metadata *meta);
