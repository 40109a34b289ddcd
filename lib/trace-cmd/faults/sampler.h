/* The kernel's perf software events for page faults, with one ring for each CPU. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct tc_sampler_options {
	bool major, minor;
	pid_t command; /* sampled from its exec on; 0: every task is */
	bool inherit;  /* the command's descendants are too */
	/* The format files of mremap's entry and exit events. NULL: it is not followed. */
	const char *remap_formats[2];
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
		struct {
			uint64_t start, size, offset, inode;
			bool executable;
			const char *path;
		} mapping;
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
