/* Task names by pid: those saved with the trace, and those that its events reveal. */
#pragma once

#include "base/map.h"
#include "event/format.h"

/* Stays in place and unchanged for as long as its table, so it can be handed to other threads. */
struct tc_task {
	int32_t pid;
	uint32_t name_size;
	char name[]; /* NUL-terminated */
};

/* The zero value is an empty table. One thread uses it at a time. */
struct tc_tasks {
	struct tc_map by_pid;
};

/* Adds the lines of saved_cmdlines, and "<idle>" for pid 0. */
int tc_tasks_load(struct tc_tasks *tasks, const char *cmdlines, struct tc_error *err);
void tc_tasks_free(struct tc_tasks *tasks);

static inline const struct tc_task *tc_tasks_find(const struct tc_tasks *tasks, int32_t pid)
{
	return tc_map_get(&tasks->by_pid, (uint32_t)pid);
}

/* Lends the name, or "<...>". */
const char *tc_tasks_name(const struct tc_tasks *tasks, int32_t pid);

/* Names a pid that has no name yet; a known one is never replaced. */
void tc_tasks_learn(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name);

/* Where one kind of event holds pids with their names. */
struct tc_task_fields {
	size_t count; /* 0 for most kinds */
	struct {
		const struct tc_field *pid, *name;
	} pairs[2];
};

struct tc_task_fields tc_task_fields_of(const struct tc_format *format);
void tc_tasks_learn_from(struct tc_tasks *tasks, const struct tc_task_fields *fields,
			 const uint8_t *data, uint32_t size);
