/* Reads perf's records of mappings, forks and, if asked, page faults, from a ring for each CPU. */
#pragma once

#include <sys/types.h>

#include "kernel/tracefs.h"
#include "proc/maps.h"

struct tc_sampler_options {
	const char *purpose; /* for messages: "cannot ..." */
	bool major, minor;   /* page faults */
	pid_t command;	     /* sampled from its exec on; 0: every task is */
	bool inherit;	     /* the command's descendants are too */
	/* Not NULL: mremap is followed too, which puts every system call on the slow path. */
	const struct tc_tracefs *tracefs;
	uint32_t cpus;
	uint64_t ring_kb; /* for each CPU; it is rounded up to a power of two */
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
};

struct tc_sample {
	enum tc_sample_kind kind;
	uint64_t time; /* of CLOCK_MONOTONIC */
	uint32_t cpu;
	pid_t pid, tid;
	union {
		struct {
			uint64_t ip, address;
			bool major, kernel;
		} fault;
		struct tc_proc_mapping mapping;
		pid_t parent; /* the process that forked */
		int64_t lost; /* -1 if it is not known how many */
	};
};

struct tc_sampler;

struct tc_sampler *tc_sampler_open(const struct tc_sampler_options *options, struct tc_error *err);
void tc_sampler_close(struct tc_sampler *sampler);

/* Readable when a ring is filling up. */
int tc_sampler_fd(const struct tc_sampler *sampler);

/* Hands over, in order of time, all that came before this call. LAST: sampling ends first. */
int tc_sampler_drain(struct tc_sampler *sampler, bool last,
		     void (*take)(void *context, const struct tc_sample *sample), void *context,
		     struct tc_error *err);
