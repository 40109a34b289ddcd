#include "event/tasks.h"

#define LONGEST_KERNEL_NAME 15
/* This only bounds what a file can make us keep. */
#define LONGEST_NAME 255

static bool add_task(struct tc_tasks *tasks, int32_t pid, const void *name, size_t size)
{
	struct tc_task *task;

	if (tc_tasks_find(tasks, pid))
		return true;
	size = TC_MIN(size, LONGEST_NAME);
	task = tc_map_obtain(&tasks->by_pid, (uint32_t)pid, sizeof(*task) + size + 1);
	if (!task)
		return false;
	task->pid = pid;
	task->name_size = (uint32_t)size;
	memcpy(task->name, name, size);
	return true;
}

/* The length of "PID " at the start of LINE, or 0. */
static size_t pid_prefix(const char *line)
{
	const size_t digits = strspn(line, "0123456789");

	return digits && digits <= 9 && line[digits] == ' ' ? digits + 1 : 0;
}

/* The kernel does not escape a newline in a name, so lines without a pid continue it. */
static const char *name_end(const char *name)
{
	const char *end = strchrnul(name, '\n');

	while (end[0] && end[1] && end[1] != '\n' && !pid_prefix(end + 1) &&
	       strchrnul(end + 1, '\n') - name <= LONGEST_KERNEL_NAME)
		end = strchrnul(end + 1, '\n');
	return end;
}

int tc_tasks_load(struct tc_tasks *tasks, const char *cmdlines, struct tc_error *err)
{
	static const char idle[] = "<idle>", unknown[] = "<...>";

	if (!add_task(tasks, 0, idle, strlen(idle)))
		return tc_fail_memory(err);
	for (const char *line = cmdlines, *end; *line; line = end + (*end != '\0')) {
		const char *name = line + pid_prefix(line);
		size_t size;

		end = name_end(name);
		size = (size_t)(end - name);
		if (name == line)
			continue;
		/* The kernel has forgotten this name; an event may still tell it. */
		if (size == strlen(unknown) && memcmp(name, unknown, size) == 0)
			continue;
		if (!add_task(tasks, (int32_t)strtol(line, NULL, 10), name, size))
			return tc_fail_memory(err);
	}
	return 0;
}

void tc_tasks_free(struct tc_tasks *tasks)
{
	tc_map_free(&tasks->by_pid, free);
}

const char *tc_tasks_name(const struct tc_tasks *tasks, int32_t pid)
{
	const struct tc_task *task = tc_tasks_find(tasks, pid);

	return task ? task->name : "<...>";
}

void tc_tasks_learn(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name)
{
	/* Without memory the task stays "<...>", which is true enough. */
	if (name.size)
		add_task(tasks, pid, name.data, name.size);
}

struct tc_task_fields tc_task_fields_of(const struct tc_format *format)
{
	/* Not sched_process_fork: a child seldom keeps the name that it is born with. */
	static const struct {
		const char *event, *pid, *name;
	} known[] = {
		{ "sched_switch", "prev_pid", "prev_comm" },
		{ "sched_switch", "next_pid", "next_comm" },
		{ "sched_wakeup", "pid", "comm" },
		{ "sched_wakeup_new", "pid", "comm" },
	};
	struct tc_task_fields fields = { 0 };

	for (size_t i = 0; i < TC_COUNT(known); i++) {
		const struct tc_field *pid, *name;

		if (strcmp(format->name, known[i].event) != 0)
			continue;
		pid = tc_format_field(format, known[i].pid);
		name = tc_format_field(format, known[i].name);
		if (pid && name && name->is_string) {
			fields.pairs[fields.count].pid = pid;
			fields.pairs[fields.count++].name = name;
		}
	}
	return fields;
}

void tc_tasks_learn_from(struct tc_tasks *tasks, const struct tc_task_fields *fields,
			 const uint8_t *data, uint32_t size)
{
	for (size_t i = 0; i < fields->count; i++) {
		const int32_t pid = (int32_t)tc_field_number(fields->pairs[i].pid, data, size);

		if (!tc_tasks_find(tasks, pid))
			tc_tasks_learn(tasks, pid,
				       tc_field_string(fields->pairs[i].name, data, size));
	}
}
