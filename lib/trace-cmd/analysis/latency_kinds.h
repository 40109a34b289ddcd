/* The kinds of latency, and an observer that hands on each measurement of the chosen ones. */
#pragma once

#include "model/known_pairs.h"

enum tc_latency_kind {
	TC_LATENCY_WAKEUP,
	TC_LATENCY_RUNQUEUE,
	TC_LATENCY_IRQ,
	TC_LATENCY_SOFTIRQ,
	TC_LATENCY_SOFTIRQ_WAIT,
	TC_LATENCY_WORK,
	TC_LATENCY_WORK_WAIT,
	TC_LATENCY_SYSCALL,
	TC_LATENCY_FUNCTION,
	TC_LATENCY_BLOCK,
	TC_LATENCY_LOCK,
	TC_LATENCY_KVM,
	TC_LATENCY_TIMERLAT,
	TC_LATENCY_OSNOISE,
	TC_LATENCY_SPAN,
	TC_LATENCY_KINDS,
};

struct tc_latency_info {
	const char *name;
	const char *meaning;
	const char *key;       /* what its key is, as a column's heading; NULL if it has none */
	const char *recording; /* the options of `record` that give its events */
};

const struct tc_latency_info *tc_latency_info(enum tc_latency_kind kind);
/* Takes the name or a usual synonym, in any letter case. */
int tc_latency_kind_named(const char *name, enum tc_latency_kind *kind, struct tc_error *err);

/* One whole, selected interval. */
struct tc_latency_sample {
	enum tc_latency_kind kind;
	const struct tc_interval *is;
	struct tc_who task; /* that it is put down to: for a block request or a raise, the one that
			       began it */
	uint64_t duration;
	uint64_t self;	  /* of a function or an interrupt: without what ran inside it */
	const char *name; /* of its key, if that is at hand: see tc_latency_key */
	uint64_t number, detail;
};

struct tc_latency_probe {
	/* The caller sets these. */
	uint32_t kinds;		  /* a bit for each */
	struct tc_span_ends ends; /* for TC_LATENCY_SPAN */
	bool wants_stacks;
	void (*take)(void *context, const struct tc_latency_sample *sample);
	void *context;

	struct tc_model *model;
	bool has_any; /* a whole one of those kinds was seen, selected or not */
	struct tc_map key_names;
	struct tc_buf text;
};

/* PROBE must stay in place. Free it after a failure too. */
int tc_latency_probe_start(struct tc_latency_probe *probe, struct tc_model *model,
			   struct tc_error *err);
void tc_latency_probe_free(struct tc_latency_probe *probe);

/* Lends the name of the sample's key, or "". Equal names have equal addresses. */
const char *tc_latency_key(struct tc_latency_probe *probe, const struct tc_latency_sample *sample);
