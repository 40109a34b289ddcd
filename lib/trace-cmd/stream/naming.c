#include "stream/naming.h"

#include "stream/cursor.h"

/* A task that keeps its CPU for more events than this is taken to keep its name too. */
#define MOST_LOOKED_AHEAD 16384

struct named_pid {
	const struct tc_field *pid, *name;
};

/* A kind of event that tells names: one as it was before the event, one as it is after. */
struct tc_name_teller {
	enum tc_naming_role role;
	struct named_pid before, after;
};

static const struct rule {
	const char *event;
	enum tc_naming_role role;
	const char *before[2], *after[2];
} rules[] = {
	{ "sched_switch",
	  TC_NAMES_SWITCH,
	  { "prev_pid", "prev_comm" },
	  { "next_pid", "next_comm" } },
	{ "sched_wakeup", TC_NAMES_WAKEUP, { 0 }, { "pid", "comm" } },
	{ "sched_wakeup_new", TC_NAMES_WAKEUP, { 0 }, { "pid", "comm" } },
	{ "task", TC_NAMES_NOTE, { 0 }, { "common_pid", "comm" } },
	{ "task_newtask", TC_NAMES_BIRTH, { 0 }, { "pid", "comm" } },
	{ "sched_process_fork",
	  TC_NAMES_BIRTH,
	  { "parent_pid", "parent_comm" },
	  { "child_pid", "child_comm" } },
	{ "task_rename", TC_NAMES_RENAME, { "pid", "oldcomm" }, { "pid", "newcomm" } },
	/* Some kernels from 6.14 on leave the pid out. */
	{ "task_rename",
	  TC_NAMES_RENAME,
	  { "common_pid", "oldcomm" },
	  { "common_pid", "newcomm" } },
	{ "sched_process_exec", TC_NAMES_EXEC, { 0 }, { "common_pid", "filename" } },
};

static bool find_fields(const struct tc_format *format, const char *const names[2],
			struct named_pid *fields)
{
	if (!names[0])
		return true;
	fields->pid = tc_format_field(format, names[0]);
	fields->name = tc_format_field(format, names[1]);
	return fields->pid && fields->name && fields->name->is_string;
}

static uint32_t quick_size_of(struct named_pid fields)
{
	if (!fields.pid || fields.pid->kind != TC_FIELD_NUMBER ||
	    fields.pid->size != sizeof(int32_t) || fields.pid->big_endian ||
	    fields.name->kind != TC_FIELD_ARRAY || fields.name->size != TC_COMM_SIZE)
		return UINT32_MAX;
	return TC_MAX(fields.pid->offset + fields.pid->size, fields.name->offset + TC_COMM_SIZE);
}

static void study_switch(struct tc_naming *naming, const struct tc_format *format,
			 const struct tc_name_teller *teller)
{
	const uint32_t size = TC_MAX(quick_size_of(teller->before), quick_size_of(teller->after));

	if (size != UINT32_MAX)
		naming->quick = (struct tc_quick_switch){ format,
							  size,
							  teller->before.pid->offset,
							  teller->before.name->offset,
							  teller->after.pid->offset,
							  teller->after.name->offset };
}

static bool study(struct tc_naming *naming, const struct tc_format *format)
{
	for (const struct rule *rule = rules; rule < rules + TC_COUNT(rules); rule++) {
		struct tc_name_teller teller = { rule->role }, *slot;

		if (strcmp(format->name, rule->event) != 0 || naming->tellers.count == UINT8_MAX ||
		    !find_fields(format, rule->before, &teller.before) ||
		    !find_fields(format, rule->after, &teller.after))
			continue;
		if (!(slot = TC_PUSH(&naming->tellers)))
			return false;
		if (rule->role == TC_NAMES_SWITCH)
			study_switch(naming, format, &teller);
		*slot = teller;
		naming->kinds[format->index] = (uint8_t)naming->tellers.count;
		naming->tells_renames |= rule->role >= TC_NAMES_RENAME;
		break;
	}
	return true;
}

struct tc_naming *tc_naming_new(struct tc_trace *trace, struct tc_error *err)
{
	const struct tc_catalog *catalog = trace->catalog;
	struct tc_naming *naming = calloc(1, sizeof(*naming));
	bool made = naming && (naming->kinds = calloc(catalog->format_count + 1, 1));

	for (size_t i = 0; made && i < catalog->format_count; i++)
		made = study(naming, &catalog->formats[i]);
	if (made) {
		naming->trace = trace;
		naming->tasks = &trace->catalog->tasks;
		if (tc_naming_read_log(naming, err))
			tc_warn(catalog->log, "%s: %s", trace->path, err->message);
		return naming;
	}
	tc_naming_free(naming);
	tc_fail_memory(err);
	return NULL;
}

void tc_naming_free(struct tc_naming *naming)
{
	if (!naming)
		return;
	tc_cursors_free(&naming->cursors);
	tc_task_log_free(&naming->log);
	free(naming->tellers.items);
	free(naming->kinds);
	free(naming);
}

void tc_naming_rewind(struct tc_naming *naming)
{
	tc_tasks_rewind(naming->tasks);
	naming->new_name = NULL;
	naming->applied = 0;
	naming->due = 0;
}

static const struct tc_name_teller *teller_of(const struct tc_naming *naming,
					      const struct tc_format *format)
{
	const uint8_t kind = format ? naming->kinds[format->index] : 0;

	return kind ? &naming->tellers.items[kind - 1] : NULL;
}

enum tc_naming_role tc_naming_role(const struct tc_naming *naming, const struct tc_format *format)
{
	const struct tc_name_teller *teller = teller_of(naming, format);

	return teller ? teller->role : TC_NAMES_NOTHING;
}

static inline int32_t pid_in(struct named_pid fields, const struct tc_event *event)
{
	return (int32_t)tc_field_number(fields.pid, event->data, event->size);
}

static inline struct tc_bytes name_in(struct named_pid fields, const struct tc_event *event)
{
	return tc_field_bytes(fields.name, event->data, event->size);
}

/*
 * LASTING says that the name holds for the task's events that follow. If not, an exec that has no
 * event may come between. That is not looked for if the name is the task's last one anyway or,
 * where the last is not known, if its execs are known to have events.
 */
static inline __attribute__((always_inline)) struct tc_task_name *
tell(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name, bool lasting)
{
	struct tc_task_name *entry = pid ? tc_tasks_entry(tasks, pid) : NULL;
	bool sure;

	if (pid && TC_UNLIKELY(!entry || !entry->now || !tc_comm_is(entry->now, name)))
		entry = tc_tasks_rename(tasks, pid, name);
	if (!entry)
		return NULL;
	sure = lasting || entry->logged ||
	       (entry->saved ? entry->now == entry->saved : entry->tells_execs);
	/* A store to a hashed address holds up later loads, so a needless one is skipped. */
	if (TC_UNLIKELY(!sure || !entry->sure)) {
		entry->sure = sure;
		tasks->changes += !sure;
	}
	return entry;
}

static void tell_start(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name, bool lasting,
		       bool tells_execs)
{
	struct tc_task_name *entry = tell(tasks, pid, name, lasting);

	if (entry)
		entry->tells_execs = tells_execs;
}

static struct tc_bytes bytes_of(const struct tc_comm *comm)
{
	return (struct tc_bytes){ (const uint8_t *)comm->name, comm->name_size };
}

int tc_naming_read_log(struct tc_naming *naming, struct tc_error *err)
{
	if (naming->applied == naming->log.changes.count)
		naming->applied = naming->log.changes.count = 0;
	naming->due = 0;
	return tc_task_log_read(&naming->log, naming->trace->meta, err);
}

static void apply(struct tc_tasks *tasks, const struct tc_task_change *change)
{
	struct tc_task_name *entry;

	for (size_t i = 0; change->kind == TC_TASK_GAP && i < tasks->by_pid.capacity; i++)
		if ((entry = tasks->by_pid.slots[i].value) && entry->logged)
			entry->logged = entry->sure = false;
	tasks->changes++;
	entry = change->kind == TC_TASK_GAP
			? NULL
			: tc_tasks_rename(tasks, change->pid,
					  (struct tc_bytes){ (const uint8_t *)change->name,
							     sizeof(change->name) });
	if (!entry)
		return;
	entry->logged = entry->sure = true;
	entry->bits = change->bits;
	entry->births += change->kind == TC_TASK_BORN;
	if (change->tgid || change->kind == TC_TASK_BORN)
		entry->tgid = change->tgid;
}

void tc_naming_catch_up(struct tc_naming *naming, uint64_t time)
{
	struct tc_tasks *tasks = naming->tasks;

	if (naming->new_name)
		tell(tasks, naming->renamed_pid, bytes_of(TC_TAKE(naming->new_name)), true);
	for (; naming->applied < naming->log.changes.count; naming->applied++) {
		const struct tc_task_change *change = &naming->log.changes.items[naming->applied];

		naming->due =
			change->time ? tc_clock_correct(naming->trace->clock, 0, change->time) : 0;
		if (naming->due > time)
			return;
		apply(tasks, change);
	}
	naming->due = UINT64_MAX;
}

/* The kernel names a task after the last part of the path, but not if that is a descriptor's. */
static struct tc_bytes name_of_program(struct tc_bytes path)
{
	static const char descriptors[] = "/dev/fd/";
	const uint32_t size = (uint32_t)strnlen((const char *)path.data, path.size);
	const uint8_t *slash = memrchr(path.data, '/', size), *name = slash ? slash + 1 : path.data;

	if (size >= strlen(descriptors) && memcmp(path.data, descriptors, strlen(descriptors)) == 0)
		return (struct tc_bytes){ 0 };
	return (struct tc_bytes){ name,
				  TC_MIN((uint32_t)(path.data + size - name), TC_COMM_SIZE - 1) };
}

static __attribute__((noinline)) void learn(struct tc_naming *naming, const struct tc_event *event)
{
	const struct tc_name_teller *teller = teller_of(naming, event->format);
	struct tc_tasks *tasks = naming->tasks;
	struct tc_bytes name;
	int32_t pid;

	if (TC_UNLIKELY(event->time >= naming->due))
		tc_naming_catch_up(naming, event->time);
	if (!teller)
		return;
	if (teller->before.pid)
		tell(tasks, pid_in(teller->before, event), name_in(teller->before, event), true);
	pid = pid_in(teller->after, event);
	name = name_in(teller->after, event);
	if (teller->role == TC_NAMES_SWITCH) {
		tell(tasks, pid, name, false);
	} else if (teller->role == TC_NAMES_WAKEUP) {
		tc_tasks_learn(tasks, pid, name);
	} else if (teller->role == TC_NAMES_NOTE) {
		if (name.size)
			tell(tasks, pid, name, true);
	} else if (teller->role == TC_NAMES_BIRTH) {
		const struct tc_task_name *parent = tc_tasks_entry(
			tasks, tc_common_pid(event->data, naming->trace->catalog->big_endian));

		/* A child seldom keeps the name that it is born with. */
		if (naming->tells_renames)
			tell_start(tasks, pid, name, false, parent && parent->tells_execs);
	} else if (teller->role == TC_NAMES_EXEC) {
		tell_start(tasks, pid, name_of_program(name), true, true);
	} else {
		naming->renamed_pid = pid;
		naming->new_name = tc_tasks_intern(tasks, name);
		naming->due = 0;
	}
}

void tc_naming_learn(struct tc_naming *naming, const struct tc_event *event)
{
	const struct tc_quick_switch *quick = &naming->quick;
	const uint8_t *data = event->data;

	if (!quick->format || event->format != quick->format || event->size < quick->size ||
	    event->time >= naming->due) {
		learn(naming, event);
		return;
	}
	tell(naming->tasks, (int32_t)tc_load32(data + quick->prev_pid, false),
	     (struct tc_bytes){ data + quick->prev_comm, TC_COMM_SIZE }, true);
	tell(naming->tasks, (int32_t)tc_load32(data + quick->next_pid, false),
	     (struct tc_bytes){ data + quick->next_comm, TC_COMM_SIZE }, false);
}

/* Finds the next event of this run on the CPU that tells what the task was called until then. */
static struct tc_bytes name_ahead(struct tc_naming *naming, const struct tc_event *event,
				  int32_t pid)
{
	const bool big_endian = naming->trace->catalog->big_endian;
	struct tc_cpu_cursor *cursor = tc_cursor_at(&naming->cursors, event);
	struct tc_event ahead;

	for (size_t i = 0;
	     cursor && i < MOST_LOOKED_AHEAD && tc_cpu_cursor_take(cursor, event->time, &ahead);
	     i++) {
		const struct tc_name_teller *teller = teller_of(naming, ahead.format);

		if (tc_common_pid(ahead.data, big_endian) != pid) {
			if (ahead.time > event->time)
				break;
		} else if (teller && teller->role == TC_NAMES_EXEC) {
			break;
		} else if (teller && teller->before.pid && pid_in(teller->before, &ahead) == pid) {
			return name_in(teller->before, &ahead);
		}
	}
	return (struct tc_bytes){ 0 };
}

const struct tc_comm *tc_naming_look_ahead(const struct tc_event *event, int32_t pid)
{
	struct tc_trace *trace = event->buffer->trace;
	struct tc_tasks *tasks = &trace->catalog->tasks;
	struct tc_task_name *entry;

	if (trace->reader && trace->naming->tellers.count && pid > 0) {
		tc_tasks_rename(tasks, pid, name_ahead(trace->naming, event, pid));
		entry = tc_map_obtain(&tasks->by_pid, (uint32_t)pid, sizeof(*entry));
	} else {
		entry = tc_tasks_entry(tasks, pid);
	}
	if (!entry)
		return NULL;
	entry->sure = true;
	return entry->now;
}
