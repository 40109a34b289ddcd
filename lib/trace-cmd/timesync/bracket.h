/*
 * The offset to a peer's clock, from exchanges with it. The peer reads its clock between our
 * sending and our receiving, so each exchange bounds the offset on both sides, whatever the delays
 * were.
 */
#pragma once

#include "base/common.h"

/* The zero value has seen no exchange. */
struct tc_bracket {
	unsigned exchanges;
	int64_t least, most;
	uint64_t first_sent, last_received;
};

static inline void tc_bracket_add(struct tc_bracket *bracket, uint64_t sent, uint64_t peer_time,
				  uint64_t received)
{
	const int64_t least = (int64_t)(peer_time - received), most = (int64_t)(peer_time - sent);

	if (!bracket->exchanges++)
		*bracket = (struct tc_bracket){ 1, least, most, sent };
	bracket->least = TC_MAX(bracket->least, least);
	bracket->most = TC_MIN(bracket->most, most);
	bracket->last_received = received;
}

/* Whether the bounds have crossed by more than SLACK, as when the machine was paused between. */
static inline bool tc_bracket_has_step(const struct tc_bracket *bracket, uint64_t slack)
{
	return bracket->least > bracket->most &&
	       (uint64_t)bracket->least - (uint64_t)bracket->most > slack;
}

static inline uint64_t tc_bracket_time(const struct tc_bracket *bracket)
{
	return bracket->first_sent + (bracket->last_received - bracket->first_sent) / 2;
}

/* How far the offset may be from the truth. The bounds cross if a clock has stepped. */
static inline uint64_t tc_bracket_error(const struct tc_bracket *bracket)
{
	return ((uint64_t)TC_MAX(bracket->least, bracket->most) -
		(uint64_t)TC_MIN(bracket->least, bracket->most)) /
	       2;
}

static inline int64_t tc_bracket_offset(const struct tc_bracket *bracket)
{
	return (int64_t)((uint64_t)TC_MIN(bracket->least, bracket->most) +
			 tc_bracket_error(bracket));
}
