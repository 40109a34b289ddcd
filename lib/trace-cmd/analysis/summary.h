/* What is in a trace, and what stands out. Times are in the trace's unit, usually nanoseconds. */
#pragma once

#include "analysis/durations.h"
#include "analysis/latency_kinds.h"

#define TC_BUSIEST_KEPT 10

struct tc_summary_cpu {
	uint64_t events, busy, unknown;
	uint64_t lost, uncounted_losses; /* by the marks in its pages */
};

/* A task under one of its names. */
struct tc_summary_task {
	struct tc_who who;
	uint64_t events, run_time;
};

struct tc_summary_reason {
	const char *name;
	uint64_t exits;
	struct tc_tally handling; /* in the kernel and the monitor */
	uint64_t halted, stolen;
};

struct tc_summary_vcpu {
	struct tc_who thread;
	uint64_t times[TC_VCPU_STATES];
	uint64_t preemptions;
};

/* The time that one task has taken from vCPUs. */
struct tc_summary_thief {
	struct tc_who who;
	struct tc_tally stolen;
};

/* A kind of latency, and its worst case. */
struct tc_summary_latency {
	struct tc_tally all;
	struct tc_who task;
	const char *key;
};

struct tc_machine_summary {
	const struct tc_machine *machine;
	uint64_t events, first_time, last_time;
	uint64_t span;	   /* the part of the trace that was chosen, which the CPUs' times are of */
	uint64_t *by_kind; /* by format index; the last counts those with no format */
	struct tc_summary_cpu *cpus;
	/* The first is the busiest. An unused place has no events and no time. */
	struct tc_summary_task by_run_time[TC_BUSIEST_KEPT], by_events[TC_BUSIEST_KEPT];
	struct tc_durations wakeups, interrupts;
	struct tc_durations exits; /* with their steal, but not their time halted */
	struct tc_summary_latency
		others[TC_LATENCY_KINDS]; /* those that have no table of their own */
	struct tc_map reasons, vcpus, thieves;
};

struct tc_summary {
	struct tc_model *model;
	int slot;
	struct tc_latency_probe probe;
	struct tc_machine_summary *machines;
	size_t machine_count;
};

/*
 * Has the zeroed SUMMARY, which must stay in place, observe MODEL. It is whole once the model has
 * finished. Free it after a failure too.
 */
int tc_summary_start(struct tc_summary *summary, struct tc_model *model, struct tc_error *err);
void tc_summary_free(struct tc_summary *summary);
