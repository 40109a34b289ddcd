/* Reads perf's records of mappings, forks, page faults and stacks, from the rings of each CPU. */
#pragma once

#include <sys/types.h>

#include "event/format.h"
#include "kernel/tracefs.h"
#include "perf/clock.h"
#include "proc/maps.h"

/* A trace event whose stacks are wanted. */
struct tc_sampled_event {
	uint16_t id;
	const char *name;
	const char *filter; /* or NULL */
};

struct tc_sampler_options {
	const char *purpose; /* for messages: "cannot ..." */
	bool major, minor;   /* page faults */
	pid_t command;	     /* sampled from its exec on; 0: every task is */
	bool inherit;	     /* the command's descendants are too */
	const int *cgroup;   /* not NULL: only the tasks in this open folder, and below it */
	/* Not NULL: mremap is followed too, which puts every system call on the slow path. */
	const struct tc_tracefs *tracefs;
	uint32_t cpus;
	uint64_t ring_kb; /* for each CPU; it is rounded up to a power of two */

	/* Each sample and fault comes with its stack. The rest of the members need this. */
	bool stacks;
	uint32_t stack_bytes; /* to copy of a program's; 0: the kernel follows frame pointers */
	clockid_t clock;      /* CLOCK_MONOTONIC if 0, or TC_PERF_CLOCK */
	uint32_t hz;	      /* of CPU samples; 0: none */
	const struct tc_sampled_event *events;
	size_t event_count;
	bool without_ours; /* the samples of this process are dropped */
};

enum tc_sample_kind {
	TC_SAMPLE_FAULT,
	TC_SAMPLE_MAPPING,
	TC_SAMPLE_REMAPPING, /* the entry to mremap: the old `start` and the new `size` */
	TC_SAMPLE_REMAPPED,  /* its exit: the new `start`, or an error */
	TC_SAMPLE_FORK,
	TC_SAMPLE_EXEC,
	TC_SAMPLE_EXIT,
	TC_SAMPLE_LOSS,
	TC_SAMPLE_GAP, /* mappings go untold from now on; TC_SAMPLE_LOSS comes only after that */
	TC_SAMPLE_CPU,
	TC_SAMPLE_EVENT,
};

/* It is lent for the call that gives it. */
struct tc_sampled_stack {
	struct tc_bytes kernel, user; /* addresses of 64 bits, the innermost first */
	const uint8_t *registers;     /* see perf/registers.h; NULL if there are none */
	bool is_32_bit;
	struct tc_bytes memory; /* from the stack pointer up */
};

struct tc_sample {
	enum tc_sample_kind kind;
	uint64_t time; /* of the chosen clock */
	uint32_t cpu;
	pid_t pid, tid;
	union {
		struct {
			uint64_t ip, address;
			bool major, kernel;
			uint64_t period;
			struct tc_bytes event;
		} fault; /* also for a CPU sample and an event */
		struct tc_proc_mapping mapping;
		pid_t parent; /* the process that forked */
		int64_t lost; /* -1 if it is not known how many */
		uint64_t gap_ns;
	};
	bool spares_mappings; /* of a loss: only samples were lost */
	struct tc_sampled_stack stack;
	uint64_t time_of_day; /* `time` in nanoseconds since 1970; UINT64_MAX if that is unknown */
};

/* The field NAME of a sample's EVENT, or 0. */
uint64_t tc_sampled_number(const struct tc_format *format, const char *name, struct tc_bytes event);

struct tc_sampler;

struct tc_sampler *tc_sampler_open(const struct tc_sampler_options *options, struct tc_error *err);
void tc_sampler_close(struct tc_sampler *sampler);

/*
 * Adds the CPU samples and the events of OPTIONS, which are those that it was opened with, for one
 * THREAD, or with 0 for every task. They begin with the exec of `command`, or at tc_sampler_start.
 */
int tc_sampler_add_stacks(struct tc_sampler *sampler, const struct tc_sampler_options *options,
			  pid_t thread, struct tc_error *err);
void tc_sampler_start(struct tc_sampler *sampler);
/* False for one that was offline, and has not been renewed. */
bool tc_sampler_has_cpu(const struct tc_sampler *sampler, uint32_t cpu);
/*
 * For a CPU that has come online; OPTIONS have no `command`. Gives 1 if it got new rings, and then
 * needs the two calls above again; 0 if it needs nothing; or -1.
 */
int tc_sampler_renew_cpu(struct tc_sampler *sampler, const struct tc_sampler_options *options,
			 uint32_t cpu, struct tc_error *err);

/* What CPU samples count: "cycles" or, without such a counter, "cpu-clock". */
const char *tc_sampler_counter(const struct tc_sampler *sampler);

/* Readable when a ring is filling up. */
int tc_sampler_fd(const struct tc_sampler *sampler);

/* Hands over, in order of time, all that came before this call. LAST: sampling ends first. */
int tc_sampler_drain(struct tc_sampler *sampler, bool last,
		     void (*take)(void *context, const struct tc_sample *sample), void *context,
		     struct tc_error *err);
/* The time up to which the latest drain has handed over everything. */
uint64_t tc_sampler_horizon(const struct tc_sampler *sampler);
