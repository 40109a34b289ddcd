/*
 * Gives each event the name that its task had then. saved_cmdlines has only the last name of each
 * pid, so names follow the recorder's task log, and the events that tell them: switches, births,
 * renames and execs.
 */
#pragma once

#include "event/task_log.h"
#include "stream/stream.h"

enum tc_naming_role {
	TC_NAMES_NOTHING,
	TC_NAMES_SWITCH,
	TC_NAMES_WAKEUP, /* only names a task that has no name */
	TC_NAMES_NOTE,	 /* what /proc said */
	TC_NAMES_BIRTH,
	TC_NAMES_RENAME,
	TC_NAMES_EXEC,
};

/* One for each trace. It keeps the `tasks` of the trace's catalog current. */
struct tc_naming {
	uint8_t *kinds; /* by the format's index: 0, or 1 + its place in `tellers` */
	TC_ARRAY(struct tc_name_teller) tellers;
	uint64_t due; /* from this time on, a change waits to be applied */
	/* Offsets in sched_switch, which tells most names. `size` bytes hold all four fields. */
	struct tc_quick_switch {
		const struct tc_format *format; /* NULL if its layout is unusual */
		uint32_t size, prev_pid, prev_comm, next_pid, next_comm;
	} quick;
	struct tc_tasks *tasks; /* the catalog's */

	struct tc_trace *trace;
	bool tells_renames;
	struct tc_task_log log;
	size_t applied; /* of its changes */
	/* A rename takes effect after its own event. */
	int32_t renamed_pid;
	const struct tc_comm *new_name;
	struct tc_map cursors; /* for looking ahead, by buffer and CPU */
};

struct tc_naming *tc_naming_new(struct tc_trace *trace, struct tc_error *err);
void tc_naming_free(struct tc_naming *naming);
/* Forgets all that events have told. */
void tc_naming_rewind(struct tc_naming *naming);

/* Takes the changes that a live trace's metadata has newly been given. */
int tc_naming_read_log(struct tc_naming *naming, struct tc_error *err);
/* Applies the changes that are due by TIME. */
void tc_naming_catch_up(struct tc_naming *naming, uint64_t time);

enum tc_naming_role tc_naming_role(const struct tc_naming *naming, const struct tc_format *format);

void tc_naming_learn(struct tc_naming *naming, const struct tc_event *event);

/* Call it for each item of the walk, in order. */
static inline void tc_naming_see(const struct tc_event *event)
{
	struct tc_naming *naming = event->buffer->trace->naming;

	if (TC_UNLIKELY(event->time >= naming->due) ||
	    (event->format && naming->kinds[event->format->index]))
		tc_naming_learn(naming, event);
}

const struct tc_comm *tc_naming_look_ahead(const struct tc_event *event, int32_t pid);

/* Lends the name of the task of EVENT, which was seen last and is no loss. NULL if it has none. */
static inline const struct tc_comm *tc_event_comm(const struct tc_event *event)
{
	const struct tc_catalog *catalog = event->buffer->trace->catalog;
	const int32_t pid = tc_common_pid(event->data, catalog->big_endian);
	const struct tc_task_name *entry = tc_tasks_entry(&catalog->tasks, pid);

	return TC_LIKELY(entry && entry->sure) ? entry->now : tc_naming_look_ahead(event, pid);
}
