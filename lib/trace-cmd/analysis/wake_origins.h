/* Which timer, block request or work item a wake-up comes from, and who asked for that. */
#pragma once

#include "analysis/timeline.h"
#include "model/known_pairs.h"

struct tc_origin {
	enum tc_via via;
	const char *name;
	struct tc_who asker; /* armed the timer, issued the request or queued the work; or nobody */
	uint64_t asked_at;
	uint64_t due;		/* of a timer, if that is known */
	uint64_t time;		/* of the event that told of it */
	bool wakes_its_sleeper; /* a timer that sleeps are made with */
	bool due_is_bound;	/* it was not due before `due`, but may have been later */
};

/* One for each machine. */
struct tc_wake_origins {
	uint8_t *marks;		   /* by the format's index */
	struct tc_origin *serving; /* by CPU and context */
	struct tc_origin pending;  /* of the pair that this event has ended */
	struct tc_map names;
	bool has_timer_exits, has_wakings, has_timers, has_requests, has_sleep_stacks;
};

int tc_wake_origins_start(struct tc_wake_origins *origins, struct tc_machine *machine, int slot,
			  struct tc_error *err);
void tc_wake_origins_free(struct tc_wake_origins *origins);

void tc_wake_origins_pair(struct tc_wake_origins *origins, const struct tc_pair *pair);

/* Whether this event bears on origins, so that it must be given to tc_wake_origins_see. */
static inline bool tc_wake_origins_want(const struct tc_wake_origins *origins,
					const struct tc_scene *scene)
{
	return origins->marks[scene->kind - scene->machine->kinds];
}

/* WORK is the work item that the scene's task is in. */
void tc_wake_origins_see(struct tc_wake_origins *origins, const struct tc_scene *scene,
			 struct tc_origin *work);
/* Of the wake-up in SCENE. */
struct tc_origin tc_wake_origin(struct tc_wake_origins *origins, const struct tc_scene *scene,
				const struct tc_task *woken, const struct tc_origin *work);
