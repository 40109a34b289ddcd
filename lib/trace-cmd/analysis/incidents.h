/* What `record --catch` looks for, and the worst cases of it in a series of snapshots. */
#pragma once

#include "analysis/latency_kinds.h"
#include "session/plan.h"
#include "session/tripwire.h"

struct tc_catch {
	enum tc_latency_kind kind;
	const char *subject; /* a pattern for a task's name, a call or a function; may be NULL */
	struct tc_span_ends ends;
	struct tc_tripwire_plan tripwire;
	char *words; /* holds those texts */
	char syscall_filter[24];
};

/* Fills the zeroed WANTED from KIND[:WHAT]>DURATION. Free it after a failure too. */
int tc_catch_parse(struct tc_catch *wanted, const char *text, struct tc_error *err);
void tc_catch_free(struct tc_catch *wanted);
/* Adds what is needed to find and explain it. WANTED must outlive the plan's use. */
int tc_catch_add_events(const struct tc_catch *wanted, struct tc_instance_plan *instance,
			struct tc_error *err);

struct tc_caught {
	int32_t pid;
	uint64_t start, end;
	char *path;
	bool is_new; /* the latest search found it */
};

struct tc_incidents {
	/* The caller sets these. */
	const struct tc_catch *wanted;
	size_t most;

	TC_ARRAY(struct tc_caught) worst; /* the worst first */
	uint64_t longest;		  /* in the latest file, whether or not it is new */
};

/*
 * Ranks the cases in the file PATH among those kept. Cases that overlap in time are one incident.
 * Each file that is left without an incident is removed, PATH too.
 */
int tc_incidents_search(struct tc_incidents *incidents, const char *path, struct tc_error *err);
/* What a case must exceed to be kept now. */
uint64_t tc_incidents_threshold(const struct tc_incidents *incidents);
void tc_incidents_free(struct tc_incidents *incidents);
