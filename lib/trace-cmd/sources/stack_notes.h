/* Turns the stacks in perf's records into call_chain events, and keeps their frames' names. */
#pragma once

#include "perf/sampler.h"
#include "session/source.h"
#include "symbols/frames.h"
#include "synthetic/notes.h"

/* The zero value is one that is not open. All the sources of a session share one. */
struct tc_stack_notes {
	struct tc_sources *session;
	struct tc_format sample, chain;
	struct tc_frame_namer namer;
	struct tc_frame_name leaf;
	struct tc_buf record;
	uint32_t names_stored;
	uint64_t save_after;
	uint64_t user_stacks, truncated;
};

/* For TC_SOURCE_DESCRIBE, after a synthetic buffer was opened. */
int tc_stack_notes_open(struct tc_stack_notes *stacks, struct tc_sources *session,
			struct tc_error *err);
void tc_stack_notes_free(struct tc_stack_notes *stacks);

/* One stack, and where it goes. */
struct tc_stack_note {
	struct tc_notes *notes;
	const struct tc_sample *sample;
	uint64_t time; /* on the trace's clock */
	struct tc_objects *objects;
	struct tc_space *space;
	uint16_t event; /* the id of the one that it belongs to; 0 for the note before it */
	uint8_t flags;	/* that event's */
	uint32_t depth;
	bool user_only;
};

/* COUNTER names what the sample's period counts. Its chain is added too. */
void tc_stack_notes_add_sample(struct tc_stack_notes *stacks, const struct tc_stack_note *note,
			       const char *counter);
void tc_stack_notes_add_chain(struct tc_stack_notes *stacks, const struct tc_stack_note *note);

/* Puts new names into the metadata: now if URGENT, else if they have waited long enough. */
int tc_stack_notes_save(struct tc_stack_notes *stacks, bool urgent, struct tc_error *err);
