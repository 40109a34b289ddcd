/*
 * The address spaces of running processes, kept up to date from perf's records. /proc is read for
 * a process that was there before them, and again after records were lost.
 */
#pragma once

#include "perf/sampler.h"
#include "symbols/space.h"

enum tc_process_reach {
	TC_REACH_FOLLOWED,    /* only the processes that were named */
	TC_REACH_DESCENDANTS, /* and their descendants */
	TC_REACH_ALL_SAMPLED, /* and any that a sample is of, as perf samples no others */
};

/* Set the first five members, which may be zero, and leave the rest zero. */
struct tc_address_spaces {
	enum tc_process_reach reach;
	/* CAUSE tells when and in which thread the mapping was learned. */
	void (*mapped)(void *context, const struct tc_sample *cause,
		       const struct tc_mapping *mapping);
	/* The process has ended, or tc_address_spaces_list was called. */
	void (*listed)(void *context, pid_t pid, const struct tc_space *space);
	void *context;
	bool opens_code; /* files are opened as soon as they are mapped for execution */

	bool is_silent; /* `mapped` is not called meanwhile */
	struct tc_map processes;
	struct tc_objects objects;
	uint64_t losses;
	uint64_t gap_end; /* the time of day until which records may have been lost */
	bool out_of_memory;
};

void tc_address_spaces_free(struct tc_address_spaces *spaces);

/* Follows a running process, from the mappings that it has now. */
void tc_address_spaces_follow(struct tc_address_spaces *spaces, pid_t pid);
/* Follows a process that is about to exec. */
void tc_address_spaces_expect(struct tc_address_spaces *spaces, pid_t pid);

/* Takes each of perf's records, in order of time. */
void tc_address_spaces_take(struct tc_address_spaces *spaces, const struct tc_sample *sample);
/* Lends the address space that SAMPLE was taken in; NULL if its process is not followed. */
struct tc_space *tc_address_space_of(struct tc_address_spaces *spaces,
				     const struct tc_sample *sample);
/* Calls `listed` for each process that still runs. */
void tc_address_spaces_list(struct tc_address_spaces *spaces);
