/* Damage is an error of code EBADMSG. A reader that can go on without the part keeps the first. */
#pragma once

#include "base/error.h"

struct tc_first_damage {
	bool met;
	struct tc_error error;
};

static inline void tc_note_damage(struct tc_first_damage *damage, const struct tc_error *err)
{
	if (!damage->met)
		*damage = (struct tc_first_damage){ true, *err };
}

/* RESULT, or 0 if it failed only because of damage, which is noted. */
static inline int tc_pass_damage(struct tc_first_damage *damage, int result,
				 const struct tc_error *err)
{
	if (result >= 0 || err->code != EBADMSG)
		return result;
	tc_note_damage(damage, err);
	return 0;
}

/* Fails with the damage, if any was met. */
static inline int tc_check_damage(const struct tc_first_damage *damage, struct tc_error *err)
{
	if (!damage->met)
		return 0;
	*err = damage->error;
	return -1;
}
