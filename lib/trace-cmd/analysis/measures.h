/* What `diff` measures in one run, each thing under a name that another run can share. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/latency_kinds.h"

/* A run is cut into so many equal slices of time. How they differ shows its noise. */
#define TC_SLICES 32

/* The topics before these are the kinds of latency. */
enum tc_topic {
	TC_TOPIC_TASK_TIME = TC_LATENCY_KINDS,
	TC_TOPIC_SELF_TIME,    /* by the function_graph tracer */
	TC_TOPIC_SAMPLED_TIME, /* by function, of a counter that is a clock */
	TC_TOPIC_SAMPLED_COUNT,
	TC_TOPIC_EVENT,
	TC_TOPICS,
};

struct tc_measured {
	const char *name;
	uint64_t count;
	double sum, squares; /* of the amounts; a task's time has no squares */
	struct tc_slice {
		double count, sum;
	} slices[TC_SLICES];

	struct tc_distribution *distribution; /* of a latency; else NULL */
	double self_sum;		      /* likewise, without what ran inside it */
	struct tc_map callees; /* of self time: by the address of a name, the time in it (double) */
};

/* It takes about a kilobyte for each name. */
struct tc_measures {
	struct tc_model *model;
	struct tc_machine *machine;
	struct tc_latency_probe probe;
	uint64_t start, length;		 /* of the chosen span, in nanoseconds */
	uint32_t lossy_slices;		 /* a bit for each that a gap touches */
	const char *counter;		 /* of the CPU samples, or NULL */
	struct tc_map topics[TC_TOPICS]; /* struct tc_measured, by the address of its name */

	struct tc_map kept_names;
	uint64_t latest_time;
	bool was_in_gap;
};

/*
 * Has the zeroed MEASURES, which must stay in place, observe MODEL. They are whole once the model
 * has finished. Free them after a failure too.
 */
int tc_measures_start(struct tc_measures *measures, struct tc_model *model, struct tc_error *err);
void tc_measures_free(struct tc_measures *measures);

/* NAME may be another run's. Lends the result, or NULL. */
const struct tc_measured *tc_measures_find(const struct tc_measures *measures, enum tc_topic topic,
					   const char *name);

const char *tc_topic_name(enum tc_topic topic);

static inline bool tc_topic_is_latency(enum tc_topic topic)
{
	return topic < TC_TOPIC_TASK_TIME;
}

static inline bool tc_topic_is_time(enum tc_topic topic)
{
	return topic < TC_TOPIC_SAMPLED_COUNT;
}
