/* The addresses in a kernel_stack or user_stack event. */
#pragma once

#include "stream/stream.h"

#define TC_MOST_FRAMES 256

/*
 * CALLER is the event's field of that name. Fills FRAMES, innermost first, and gives their count.
 */
static inline size_t tc_stack_frames(const struct tc_event *event, const struct tc_field *caller,
				     uint64_t frames[TC_MOST_FRAMES])
{
	const uint32_t step = event->format->long_size;
	size_t count = 0;

	/* The format declares a few frames; the record holds as many as there are. */
	for (uint32_t at = caller->offset; at + step <= event->size && count < TC_MOST_FRAMES;
	     at += step) {
		const uint64_t address = tc_load(event->data + at, step, caller->big_endian);

		if (!address || tc_sign_extend(address, step) == -1)
			break;
		frames[count++] = address;
	}
	return count;
}
