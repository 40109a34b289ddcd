/* One buffer of notes, on its way to a destination. */
#pragma once

#include "faults/notes.h"
#include "session/destination.h"
#include "stream/live.h"

struct notebook {
	struct tc_notes *notes;
	struct tc_destination *destination;
	struct tc_live *live; /* if the destination is a live one, which takes pages directly */
	size_t index;	      /* among the destination's buffers */
	const struct tc_buffer_info *buffer;
	struct tc_sink *sinks; /* by CPU, opened when first needed */
};

/* Fill in `destination`, `index` and `buffer` first. The notebook must stay in place. */
int notebook_open(struct notebook *notebook, const struct tc_metadata *meta, struct tc_error *err);
/* These three take one that was never opened too. */
int notebook_flush(struct notebook *notebook, struct tc_error *err);
void notebook_close_sinks(struct notebook *notebook);
void notebook_free(struct notebook *notebook);
