/* The name that each pid has at the present point of a walk. stream/naming.h keeps it current. */
#pragma once

#include "base/map.h"
#include "event/format.h"

/* The size of the kernel's field for a task's name, with its NUL. */
#define TC_COMM_SIZE 16

/* One copy of each name. It stays as long as its table, so it can be handed to other threads. */
struct tc_comm {
	uint64_t masks[2]; /* which of the first TC_COMM_SIZE bytes hold the name and its NUL */
	uint32_t name_size;
	char name[]; /* NUL-terminated, with room for at least TC_COMM_SIZE bytes */
};

struct tc_task_name {
	const struct tc_comm *now;
	const struct tc_comm *saved; /* the last that the pid had, by saved_cmdlines; or NULL */
	int32_t tgid;		     /* 0 if it is not known */
	uint32_t births;	     /* how often the task log has given the pid to a new task */
	uint8_t bits;		     /* of its program, 32 or 64, if the task log tells; else 0 */
	bool logged;		     /* the recorder noted each of its renames */
	bool sure;		     /* `now` holds until an event tells another name */
	bool tells_execs;	     /* an exec of it or of an ancestor had an event */
	/* The model's last dead task of this pid, as it was when it died. */
	struct {
		uint64_t id;
		const struct tc_comm *comm;
		int32_t tgid;
	} dead;
};

/* The zero value is an empty table. One thread uses it at a time. */
struct tc_tasks {
	struct tc_map by_pid, by_text;
	uint64_t changes; /* lets a user keep what it looked up */
};

/* Adds the lines of saved_cmdlines for pids that have no name yet, and "<idle>" for pid 0. */
int tc_tasks_load(struct tc_tasks *tasks, const char *cmdlines, struct tc_error *err);
void tc_tasks_free(struct tc_tasks *tasks);

static inline struct tc_task_name *tc_tasks_entry(const struct tc_tasks *tasks, int32_t pid)
{
	return tc_map_get(&tasks->by_pid, (uint32_t)pid);
}

static inline const struct tc_comm *tc_tasks_find(const struct tc_tasks *tasks, int32_t pid)
{
	const struct tc_task_name *entry = tc_tasks_entry(tasks, pid);

	return entry ? entry->now : NULL;
}

/* COMM may be NULL, which gives "<...>". */
static inline const char *tc_comm_text(const struct tc_comm *comm)
{
	return comm ? comm->name : "<...>";
}

static inline const char *tc_tasks_name(const struct tc_tasks *tasks, int32_t pid)
{
	return tc_comm_text(tc_tasks_find(tasks, pid));
}

/* Lends the one copy of NAME, which ends at its first NUL. NULL when memory runs out. */
const struct tc_comm *tc_tasks_intern(struct tc_tasks *tasks, struct tc_bytes name);

/* Gives PID this name from now on. An empty name changes nothing. May lend NULL. */
struct tc_task_name *tc_tasks_rename(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name);
/* Names a pid that has no name yet. */
void tc_tasks_learn(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name);
/* For a task that has ended: drops all but its saved name. */
void tc_tasks_forget(struct tc_tasks *tasks, int32_t pid);
/* The same for every pid, before a walk starts again. */
void tc_tasks_rewind(struct tc_tasks *tasks);

/* Whether FIELD, which may hold old bytes after its NUL, is this name. */
static inline bool tc_comm_is(const struct tc_comm *comm, struct tc_bytes field)
{
	uint64_t ours[2], theirs[2];

	if (TC_UNLIKELY(field.size != TC_COMM_SIZE || comm->name_size >= TC_COMM_SIZE))
		return strnlen((const char *)field.data, field.size) == comm->name_size &&
		       memcmp(field.data, comm->name, comm->name_size) == 0;
	memcpy(ours, comm->name, sizeof(ours));
	memcpy(theirs, field.data, sizeof(theirs));
	return !(((ours[0] ^ theirs[0]) & comm->masks[0]) |
		 ((ours[1] ^ theirs[1]) & comm->masks[1]));
}
