/* The source that lets a session keep up with a busy machine. It records nothing. */
#pragma once

#include "session/source.h"

/*
 * Where that is permitted, the recorders, which only move pages, get the lowest real-time priority,
 * and this thread the highest other one. The command keeps its own.
 */
struct tc_source *tc_priority_source_new(struct tc_error *err);
