/*
 * An event that several instances record happened only once. The kernel writes it to each in turn,
 * so a copy is the next event of its kind on its CPU, from another buffer, with the same values.
 */
#pragma once

#include "stream/stream.h"

struct tc_copies {
	bool possible;
	struct tc_map originals;
};

struct tc_copies tc_copies_of(const struct tc_stream *stream);
void tc_copies_free(struct tc_copies *copies);

/* Ask once for each event, in order, if copies are `possible`. EVENT has a format. */
bool tc_copies_judge(struct tc_copies *copies, const struct tc_event *event);
