#include "event/tasks.h"

#include "base/hash.h"

/* This only bounds what a file can make us keep. */
#define LONGEST_NAME 255

const struct tc_comm *tc_tasks_intern(struct tc_tasks *tasks, struct tc_bytes name)
{
	uint64_t hash;
	struct tc_comm *comm;

	name.size = (uint32_t)strnlen((const char *)name.data, TC_MIN(name.size, LONGEST_NAME));
	for (hash = tc_hash(0, name.data, name.size); (comm = tc_map_get(&tasks->by_text, hash));
	     hash++)
		if (tc_comm_is(comm, name))
			return comm;
	comm = tc_map_obtain(&tasks->by_text, hash, sizeof(*comm) + name.size + TC_COMM_SIZE);
	if (comm) {
		memset(comm->masks, 0xff, TC_MIN(name.size + 1, sizeof(comm->masks)));
		comm->name_size = name.size;
		memcpy(comm->name, name.data, name.size);
	}
	return comm;
}

/* Without memory the task keeps its old name, or stays "<...>". */
static struct tc_task_name *set_name(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name)
{
	const struct tc_comm *comm = tc_tasks_intern(tasks, name);
	struct tc_task_name *entry =
		comm ? tc_map_obtain(&tasks->by_pid, (uint32_t)pid, sizeof(*entry)) : NULL;

	if (entry) {
		tasks->changes += entry->now != comm;
		entry->now = comm;
	}
	return entry;
}

struct tc_task_name *tc_tasks_rename(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name)
{
	/* Each CPU's idle task has a name of its own, but all have pid 0. */
	return pid > 0 && name.size && *name.data ? set_name(tasks, pid, name) : NULL;
}

void tc_tasks_learn(struct tc_tasks *tasks, int32_t pid, struct tc_bytes name)
{
	if (!tc_tasks_find(tasks, pid))
		tc_tasks_rename(tasks, pid, name);
}

static bool add_task(struct tc_tasks *tasks, int32_t pid, const char *name, size_t size)
{
	const struct tc_bytes text = { (const uint8_t *)name,
				       (uint32_t)TC_MIN(size, LONGEST_NAME) };
	struct tc_task_name *entry;

	if (tc_tasks_find(tasks, pid))
		return true;
	entry = set_name(tasks, pid, text);
	if (entry) {
		entry->saved = entry->now;
		entry->sure = !pid;
	}
	return entry != NULL;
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
	       strchrnul(end + 1, '\n') - name < TC_COMM_SIZE)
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
	tc_map_free(&tasks->by_text, free);
}

void tc_tasks_forget(struct tc_tasks *tasks, int32_t pid)
{
	struct tc_task_name *entry = pid ? tc_tasks_entry(tasks, pid) : NULL;

	if (entry && entry->saved)
		*entry = (struct tc_task_name){ entry->saved, entry->saved };
	else if (entry)
		free(tc_map_remove(&tasks->by_pid, (uint32_t)pid));
	tasks->changes++;
}

void tc_tasks_rewind(struct tc_tasks *tasks)
{
	for (size_t i = 0; i < tasks->by_pid.capacity; i++) {
		struct tc_task_name *entry = tasks->by_pid.slots[i].value;

		if (entry && tasks->by_pid.slots[i].key)
			*entry = (struct tc_task_name){ entry->saved, entry->saved };
	}
	tasks->changes++;
}
