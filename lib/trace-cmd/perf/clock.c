#include "perf/clock.h"

#include <string.h>

#include "base/io.h"
#include "kernel/tsc.h"

#define TRIES 8

int tc_perf_clock_choose(struct tc_perf_clock *clock, const char *name, struct tc_error *err)
{
	static const struct {
		const char *name;
		struct tc_perf_clock clock;
	} known[] = {
		{ "mono", { CLOCK_MONOTONIC } },
		{ "mono_raw", { CLOCK_MONOTONIC_RAW } },
		{ "boot", { CLOCK_MONOTONIC, .shifted = CLOCK_BOOTTIME } },
		{ "tai", { CLOCK_MONOTONIC, .shifted = CLOCK_TAI } },
		{ "perf", { TC_PERF_CLOCK } },
		{ "global", { TC_PERF_CLOCK } },
		{ "x86-tsc", { CLOCK_MONOTONIC_RAW, true } },
	};

	for (size_t i = 0; i < TC_COUNT(known); i++) {
		if (strcmp(name, known[i].name) != 0)
			continue;
		*clock = known[i].clock;
		tc_perf_clock_compare(clock);
		return 0;
	}
	tc_error_set(err, EINVAL, "samples and user stacks cannot be timed by the clock %s", name);
	return tc_hint(err, "Leave out -C, or choose mono, mono_raw, boot, tai, perf, global or "
			    "x86-tsc.");
}

static uint64_t read_trace_clock(const struct tc_perf_clock *clock)
{
	return clock->in_ticks ? tc_tsc_read() : tc_clock_ns(clock->shifted);
}

/* The later reading is kept, since a stack must never come out ahead of its event. */
void tc_perf_clock_compare(struct tc_perf_clock *clock)
{
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; (clock->in_ticks || clock->shifted) && i < TRIES; i++) {
		const uint64_t before = read_trace_clock(clock), now = tc_clock_ns(clock->id);
		const uint64_t after = read_trace_clock(clock);

		if (after - before >= shortest)
			continue;
		shortest = after - before;
		clock->last_ticks = after;
		clock->last_ns = now;
	}
	if (!clock->first_ns) {
		clock->first_ns = clock->last_ns;
		clock->first_ticks = clock->last_ticks;
	} else if (clock->last_ns > clock->first_ns) {
		clock->ticks_per_ns = (double)(clock->last_ticks - clock->first_ticks) /
				      (double)(clock->last_ns - clock->first_ns);
	}
}

uint64_t tc_perf_clock_convert(const struct tc_perf_clock *clock, uint64_t time)
{
	const double since = (double)(int64_t)(time - clock->last_ns);

	if (clock->in_ticks)
		return clock->last_ticks + (uint64_t)(int64_t)(since * clock->ticks_per_ns);
	return time - clock->last_ns + clock->last_ticks;
}
