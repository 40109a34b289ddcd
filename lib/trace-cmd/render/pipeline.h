/* Renders a whole selection to a descriptor, on several threads and in order. */
#pragma once

#include "render/renderer.h"
#include "stream/selection.h"

#define TC_PIPELINE_MOST_THREADS 64

struct tc_pipeline_options {
	int fd;
	unsigned int threads; /* the caller's among them; 0: as many as help, of the CPUs allowed */
	/* Called now and then, by one thread at a time. It may be NULL. */
	void (*progress)(void *context, double fraction);
	void *context;
};

/* The text is the same for any number of threads. A closed pipe fails with the code EPIPE. */
int tc_pipeline_run(struct tc_renderer *renderer, struct tc_selection *selection,
		    const struct tc_pipeline_options *options, struct tc_error *err);
