/* CPU samples, and the stacks of trace events, with the frames of programs named. */
#pragma once

#include "sources/stack_notes.h"

/* It does what the session's plan asks. Add it after any source that chooses tasks. */
struct tc_source *tc_stack_source_new(struct tc_error *err);

/* Lends the writer, which other sources may use from TC_SOURCE_START on. */
struct tc_stack_notes *tc_stack_source_notes(struct tc_source *source);
