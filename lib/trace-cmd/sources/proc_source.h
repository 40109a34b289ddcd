/*
 * The source that finds the targets of `trace`, tells the kernel of them, and notes what /proc
 * says of their threads and descriptors. The session has one instance, whose clock is `mono`.
 */
#pragma once

#include "session/source.h"
#include "targets/targets.h"

/* The pointers are lent. */
struct tc_proc_source_options {
	struct tc_targets *targets;
	const struct tc_strings *call_lists, *cpu_lists; /* -e and -C as typed, for the replay */
	bool with_paths;				 /* of descriptors and working folders */
	bool rescan;					 /* the paths are read again and again */
	uint64_t delay_ns;
	struct tc_source *faults; /* a fault source that is to follow the targets, or NULL */
};

struct tc_source *tc_proc_source_new(const struct tc_proc_source_options *options,
				     struct tc_error *err);
