/* Knows of every task why it is a target, and keeps the roster by the news that it is told. */
#pragma once

#include "proc/roster.h"
#include "targets/targets.h"

enum tc_task_news_kind {
	TC_NEWS_BIRTH, /* `other` made it, with `clone_flags` */
	TC_NEWS_EXEC,  /* its id was `other` before, and it now has so many `bits` */
	TC_NEWS_NAME,  /* it has this `name` now */
	TC_NEWS_EXIT,
	TC_NEWS_CGROUP, /* it was moved, and with a leader its threads were too */
	TC_NEWS_USER,
};

struct tc_task_news {
	enum tc_task_news_kind kind;
	uint64_t time;
	pid_t tid, other;
	uint64_t clone_flags;
	bool is_inside; /* the cgroup that it was moved or born into, or the user, is a target */
	uint8_t bits;
	char name[16];
};

/* A task joins or leaves, other than as the child of a member. */
struct tc_crossing {
	uint64_t time;
	pid_t pid, tid;
	bool joins;
	uint8_t bits;
	char name[16];
};

/* Set the first three members, and leave the rest zero. */
struct tc_census {
	const struct tc_targets *targets;
	struct tc_roster *roster;
	bool lists_crossings;

	struct tc_map tasks;
	TC_ARRAY(struct tc_crossing) crossings; /* the caller empties it */
};

void tc_census_free(struct tc_census *census);
/* Starts anew from what /proc says. */
int tc_census_survey(struct tc_census *census, uint64_t time, struct tc_error *err);
/* News must come in order of time. */
int tc_census_take(struct tc_census *census, const struct tc_task_news *news, struct tc_error *err);
