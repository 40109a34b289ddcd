/* A buffer of notes that a source adds to its session. */
#pragma once

#include "session/source.h"
#include "synthetic/notes.h"

/* The zero value is one that is not open. */
struct tc_synthetic_buffer {
	struct tc_notes *notes; /* for tc_notes_add and tc_notes_flush; the owner frees it */
	struct tc_sources *session;
	size_t index; /* among the session's buffers */
};

/* For TC_SOURCE_DESCRIBE. BUFFER must then stay in place. NAME is lent. */
int tc_synthetic_buffer_open(struct tc_synthetic_buffer *buffer, struct tc_sources *session,
			     const char *name, struct tc_error *err);
