/*
 * Probes that are added together or not at all. Each is a request with one or more choices, of
 * which the first that works is taken. All are resolved before the kernel is touched.
 */
#pragma once

#include "probe_events/resolve.h"

struct tc_probe_choice {
	char *text;
	int line; /* in its file, or 0 */
	struct tc_probe_events events;
	struct tc_error *problem;   /* why it cannot be used; or NULL */
	struct tc_strings warnings; /* held back until it is known to be the one */
};

struct tc_probe_request {
	TC_ARRAY(struct tc_probe_choice) choices;
	size_t held;	      /* the choice that was taken */
	bool already_present; /* in the kernel, just as it was asked for */
};

struct tc_probe_batch {
	const char *path; /* of its file, or NULL; lent */
	TC_ARRAY(struct tc_probe_request) requests;
};

#define TC_AUTO_BATCH TC_AUTO(tc_probe_batch_free)

void tc_probe_batch_free(struct tc_probe_batch *batch);

/* Lends a new choice: of a new request, or with ALTERNATIVE of the last one. NULL on failure. */
struct tc_probe_choice *tc_probe_batch_add_choice(struct tc_probe_batch *batch, bool alternative,
						  const char *text, int line, struct tc_error *err);
/* Adds a request with one choice, or fails. */
int tc_probe_batch_add(struct tc_probe_batch *batch, struct tc_probe_targets *targets,
		       const char *spec, struct tc_error *err);

/* Resolves SPEC, or rejects CHOICE. */
int tc_probe_choice_try(struct tc_probe_choice *choice, struct tc_probe_targets *targets,
			const struct tc_probe_spec *spec, struct tc_error *err);
/* Says what was held back about the choices that were taken, and why others were not. */
void tc_probe_batch_log(const struct tc_probe_batch *batch, const struct tc_log *log);

/* Keeps PROBLEM as the reason why CHOICE cannot be used. */
int tc_probe_choice_reject(struct tc_probe_choice *choice, const struct tc_error *problem,
			   struct tc_error *err);
/* Sets `held` to the first choice that is not rejected, or fails with the reason for each. */
int tc_probe_request_choose(const struct tc_probe_batch *batch, struct tc_probe_request *request,
			    struct tc_error *err);

static inline struct tc_probe_events *
tc_probe_request_events(const struct tc_probe_request *request)
{
	return &request->choices.items[request->held].events;
}
