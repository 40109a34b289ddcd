/* What the files of the perf.data importer share. */
#pragma once

#include "import/perf/names.h"

/* The kinds of event that we make from perf's records. */
enum tc_perf_made {
	TC_PERF_MADE_SAMPLE,
	TC_PERF_MADE_CALL_CHAIN,
	TC_PERF_MADE_FAULT,
	TC_PERF_MADE_MAPPING,
	TC_PERF_MADE_KINDS,
};

struct tc_perf_importing {
	struct tc_import *import;
	struct tc_perf_file file;
	struct tc_perf_order order;
	struct tc_perf_names names;
	const struct tc_format *formats[TC_PERF_MADE_KINDS];

	/* From the first pass. */
	bool has_samples; /* of anything but tracepoints */
	bool has_chains;
	/* In a pid namespace, tracepoints have the kernel's pids and all else the namespace's. */
	struct tc_map kernel_pids;
	struct tc_map user_chains; /* those that came later, by their cookie */
	uint64_t records[TC_PERF_FIRST_TOOL_RECORD];

	struct tc_map counts; /* the latest value of each counter in a group */
	struct tc_buf frames;
	uint64_t lost, lost_by_counters;
	uint64_t without_cpu, without_format;
};

static inline int32_t tc_perf_kernel_pid(const struct tc_perf_importing *importing, int32_t pid)
{
	const int32_t *known = tc_map_get(&importing->kernel_pids, (uint32_t)pid);

	return known ? *known : pid;
}

static inline struct tc_import_place tc_perf_place_of(const struct tc_perf_sample *sample)
{
	return (struct tc_import_place){ 0, (uint32_t)TC_MAX(sample->cpu, 0), sample->time };
}

/* samples.c */
void tc_perf_add_sample(struct tc_perf_importing *importing, const struct tc_perf_sample *sample);
void tc_perf_add_mapping(struct tc_perf_importing *importing, const struct tc_perf_sample *sample,
			 const struct tc_perf_mapping *mapping);

/* passed_over.c: notes all that the file holds and the trace does not. */
void tc_perf_note_passed_over(struct tc_perf_importing *importing);
