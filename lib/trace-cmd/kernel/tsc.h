/* The time stamp counter of x86, which is the trace clock x86-tsc. */
#pragma once

#include "base/error.h"

/* nanoseconds = ticks * multiplier >> shift. A multiplier of 0 stands for no conversion. */
struct tc_tick_rate {
	uint32_t multiplier, shift; /* the shift is at most 32 */
};

uint64_t tc_ticks_to_ns(uint64_t ticks, const struct tc_tick_rate *rate);
uint64_t tc_ns_to_ticks(uint64_t ns, const struct tc_tick_rate *rate);
/* The closest rate at which a tick takes so long. Its multiplier is 0 if there is none. */
struct tc_tick_rate tc_tick_rate_of(double ns_per_tick);

/* 0 on other processors. */
uint64_t tc_tsc_read(void);
bool tc_is_kvm_guest(void);
/* Whether the kernel has found that all CPUs' counters agree. */
bool tc_tsc_is_trusted(void);

/*
 * The kernel's own rate, which it has only if it makes its clocks from the TSC. ZERO gets the time
 * of the trace clocks perf and global at tick 0.
 */
int tc_tsc_kernel_rate(struct tc_tick_rate *rate, uint64_t *zero, struct tc_error *err);
/* The rate against CLOCK_MONOTONIC_RAW, good to about one in a million. It takes 100 ms. */
struct tc_tick_rate tc_tsc_measure_rate(void);
