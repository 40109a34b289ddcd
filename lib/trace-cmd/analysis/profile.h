/* Where each task's time went: what the model times is summed, and every other event is counted. */
#pragma once

#include "model/model.h"

struct tc_profile;

struct tc_profile_options {
	const struct tc_strings *hooks; /* -H, beside those stored with the trace; may be NULL */
	bool interrupts_by_cpu;		/* -G */
	bool by_comm;
};

/* Observes MODEL, which must outlive it. */
struct tc_profile *tc_profile_new(struct tc_model *model, const struct tc_profile_options *options,
				  struct tc_error *err);
void tc_profile_free(struct tc_profile *profile);

/* Appends the text, once, after the model has finished. */
int tc_profile_print(struct tc_profile *profile, struct tc_buf *out, struct tc_error *err);
