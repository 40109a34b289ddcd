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

bool tc_copies_judge(struct tc_copies *copies, const struct tc_event *event);

/* Ask once for each event that matters, in order. EVENT has a format. */
static inline bool tc_is_copy(struct tc_copies *copies, const struct tc_event *event)
{
	return TC_UNLIKELY(copies->possible) && tc_copies_judge(copies, event);
}
