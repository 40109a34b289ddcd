/* One kind of latency in a trace: its distribution, its worst cases, and the same for groups. */
#pragma once

#include "analysis/distribution.h"
#include "analysis/durations.h"
#include "analysis/latency_kinds.h"

enum tc_latency_grouping {
	TC_BY_DEFAULT, /* the key, or the task for a kind whose key says little */
	TC_BY_TASK,
	TC_BY_COMM,
	TC_BY_CPU,
	TC_BY_KEY,
};

enum tc_latency_order {
	TC_ORDER_MAX,
	TC_ORDER_TOTAL,
	TC_ORDER_MEAN,
	TC_ORDER_COUNT,
	TC_ORDER_SELF,
};

struct tc_latency_options {
	enum tc_latency_kind kind;
	struct tc_span_ends ends;
	enum tc_latency_grouping by;
	enum tc_latency_order order;
	uint64_t least;	 /* shorter ones are passed over */
	const char *key; /* a shell pattern that the key must match, or NULL */
	/* If it is set, it gets each sample with its `name`, and nothing is added up. */
	void (*list)(void *context, const struct tc_latency_sample *sample);
	void *context;
	bool is_live; /* its events are surely being traced */
};

struct tc_latency_group {
	struct tc_who task; /* by task or name; else of its first sample, as are the next two */
	uint32_t cpu;
	const char *key;
	uint64_t self;
	uint64_t weight; /* by the chosen order */
	struct tc_distribution times;
};

struct tc_machine_latency {
	struct tc_machine *machine;
	struct tc_durations durations;
	struct tc_distribution times;
	struct tc_map groups;
	TC_ARRAY(struct tc_latency_group *) ranked; /* the groups, the heaviest first */
};

struct tc_latency {
	struct tc_latency_options options;
	struct tc_latency_probe probe;
	struct tc_machine_latency *machines;
	size_t machine_count;
};

/* Has the zeroed LATENCY, which must stay in place, observe MODEL. Free it after a failure too. */
int tc_latency_start(struct tc_latency *latency, struct tc_model *model,
		     const struct tc_latency_options *options, struct tc_error *err);
/* Once the model has finished. Fails, with what to record, if the trace has no such latency. */
int tc_latency_finish(struct tc_latency *latency, struct tc_error *err);
void tc_latency_free(struct tc_latency *latency);

static inline bool tc_latency_has_self_time(enum tc_latency_kind kind)
{
	return kind == TC_LATENCY_FUNCTION || kind == TC_LATENCY_IRQ || kind == TC_LATENCY_SOFTIRQ;
}
