/* Where each task's time went: pairs of events are timed, and every other event is counted. */
#pragma once

#include "stream/stream.h"

struct tc_profile;

struct tc_profile_options {
	const struct tc_strings
		*hooks;		/* -H, in addition to those stored with the trace; may be NULL */
	bool interrupts_by_cpu; /* -G */
	bool by_comm;
	/* If the events come from files: it tells of gaps, and of instances that share events. */
	const struct tc_stream *stream;
};

/* CATALOG must outlive it. */
struct tc_profile *tc_profile_new(struct tc_catalog *catalog,
				  const struct tc_profile_options *options, struct tc_error *err);
void tc_profile_free(struct tc_profile *profile);

/* Takes events and losses in time order, and passes over those of other catalogs. */
void tc_profile_add(struct tc_profile *profile, const struct tc_event *events, size_t count);
/* Appends the text, once. */
int tc_profile_print(struct tc_profile *profile, struct tc_buf *out, struct tc_error *err);
