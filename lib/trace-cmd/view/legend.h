/* What the viewer knows of a trace beside its lanes: names, tasks, CPUs and what stands out. */
#pragma once

#include "analysis/latency_kinds.h"
#include "base/cursor.h"

/* Markers can hold any number of texts; those past this many are only in the event list. */
#define TC_VIEW_MOST_LABELS 200000
#define TC_VIEW_MOST_COUNTERS 1024
/* Of more tasks than this, the page lists those that ran longest. */
#define TC_VIEW_MOST_TASKS 20000
#define TC_VIEW_WORST 5
/* Time stolen from a vCPU follows the kinds of latency. */
#define TC_VIEW_STEAL TC_LATENCY_KINDS

struct tc_view_task {
	int32_t pid, tgid;
	uint32_t machine, name;
	uint64_t run_time;
	uint64_t first, last; /* the times that its lanes reach */
	uint32_t kinds;	      /* a bit for each enum tc_view_kind that it has a lane of */
	uint32_t depth;	      /* of its calls */
};

struct tc_view_cpu {
	uint32_t machine, number;
	uint32_t kinds;
	uint32_t interrupt_levels; /* a bit for each */
	uint64_t events, busy, lost;
};

struct tc_view_counter {
	uint64_t key;
	uint64_t since, value; /* its latest, as a slice's peak */
};

struct tc_view_counters {
	struct tc_view_counter *items;
	size_t count, capacity;
};

struct tc_view_incident {
	uint64_t start, duration;
	uint32_t cpu, task, key;
};

struct tc_view_ranking {
	uint64_t count, total;
	struct tc_view_incident worst[TC_VIEW_WORST];
};

/* The zero value is an empty one. Label 0 is the empty text. */
struct tc_legend {
	struct tc_strings labels;
	struct tc_map labels_by_hash;
	TC_ARRAY(struct tc_view_task) tasks; /* by id */
	TC_ARRAY(struct tc_view_cpu) cpus;   /* machine by machine */
	struct tc_view_counters counters;
	TC_ARRAY(struct tc_view_ranking) rankings; /* by machine, and then by kind */
	struct tc_error damage;			   /* its message is empty if there is none */
	bool failed;
};

/* Makes room for the model's CPUs. */
int tc_legend_start(struct tc_legend *legend, const struct tc_model *model, struct tc_error *err);
void tc_legend_free(struct tc_legend *legend);

/* The number of TEXT, which is added if it is new. */
uint32_t tc_legend_label(struct tc_legend *legend, const char *text);

static inline const char *tc_legend_text(const struct tc_legend *legend, uint32_t label)
{
	return label && label <= legend->labels.count ? legend->labels.items[label - 1] : "";
}

/* Lends its entry, or NULL when memory runs out. */
struct tc_view_task *tc_legend_add_task(struct tc_legend *legend, uint64_t id);
/* Lends the place of an incident that is worse than the last of the worst. */
struct tc_view_incident *tc_ranking_add(struct tc_view_ranking *ranking, uint64_t start,
					uint64_t duration);

void tc_legend_encode(const struct tc_legend *legend, struct tc_buf *out);
bool tc_legend_decode(struct tc_legend *legend, struct tc_cursor *in);

/* A TC_ARRAY of plain data, as it lies in memory. */
#define TC_ARRAY_ENCODE(out, array)                                                                \
	(tc_buf_add_integer(out, (array)->count, 8, false),                                        \
	 tc_buf_add(out, (array)->items, (array)->count * sizeof(*(array)->items)))
#define TC_ARRAY_DECODE(in, array)                                                                 \
	tc_array_decode(in, &(array)->items, &(array)->count, &(array)->capacity,                  \
			sizeof(*(array)->items))

bool tc_array_decode(struct tc_cursor *in, void *items_address, size_t *count, size_t *capacity,
		     size_t item_size);
