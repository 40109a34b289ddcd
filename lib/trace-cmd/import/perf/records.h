/* The kernel's records in a perf.data: what each says, and all of them in order of time. */
#pragma once

#include "import/perf/file.h"

struct tc_perf_sample {
	struct tc_perf_record record;
	struct tc_perf_event *event; /* NULL if its id is not known */
	uint64_t time;		     /* 0 for what perf made up from /proc as it began */
	int32_t cpu;		     /* -1 if it is not known */
	int32_t pid, tid;

	/* Only of PERF_RECORD_SAMPLE. */
	uint64_t ip, address, period;
	struct tc_cursor counts; /* each has a value and then an id */
	size_t count_size;
	struct tc_cursor chain, raw;
};

/*
 * perf writes one CPU's ring after another, so the file is a series of runs that are each in order.
 * They are merged, which takes memory for each run and not for each record.
 */
struct tc_perf_order {
	const struct tc_perf_file *file;
	TC_ARRAY(struct tc_perf_run) runs;
	uint64_t malformed;
};

/* Goes through the file once, and shows each of the kernel's records to STUDY. */
int tc_perf_order_start(struct tc_perf_order *order, const struct tc_perf_file *file,
			void (*study)(void *context, const struct tc_perf_sample *sample),
			void *context, struct tc_error *err);
/* False at the end. */
bool tc_perf_order_next(struct tc_perf_order *order, struct tc_perf_sample *sample);
void tc_perf_order_free(struct tc_perf_order *order);
