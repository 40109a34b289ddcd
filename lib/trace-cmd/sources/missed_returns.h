/* Warns of returns that a recorded kprobe missed for lack of room, which no page marks. */
#pragma once

#include "session/source.h"

struct tc_source *tc_missed_returns_source_new(struct tc_error *err);
