#include "session/maps.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/io.h"

#define MAPS_LIMIT (64 * TC_MIB)
#define FIELDS_BEFORE_NAME 5

void tc_maps_free(struct tc_maps *maps)
{
	tc_map_free(&maps->texts, free);
	free(maps->watched.items);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE NAME" becomes "START END NAME", if it has a name. */
static bool add_mapping(struct tc_buf *out, const char *line)
{
	const int start_size = (int)strcspn(line, "-");
	const char *end = line + start_size + 1, *name = line;

	for (int field = 0; field < FIELDS_BEFORE_NAME; field++) {
		name += strcspn(name, " ");
		name += strspn(name, " ");
	}
	if (!*name || !line[start_size])
		return false;
	tc_buf_printf(out, "%.*s %.*s %s\n", start_size, line, (int)strcspn(end, " "), end, name);
	return true;
}

void tc_maps_read(struct tc_maps *maps, pid_t pid)
{
	TC_AUTO_BUF struct tc_buf raw = { 0 }, mappings = { 0 };
	char path[64], program[PATH_MAX] = "", *rest, *text, *old;
	struct tc_error ignored;
	unsigned count = 0;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	if (tc_read_file(AT_FDCWD, path, MAPS_LIMIT, &raw, &ignored) || !raw.size)
		return;
	raw.data[raw.size] = '\0';
	for (char *line = strtok_r(raw.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		count += add_mapping(&mappings, line);
	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (readlink(path, program, sizeof(program) - 1) < 0 ||
	    asprintf(&text, "%x %x %s\n%s", pid, count, program, tc_buf_text(&mappings)) < 0)
		return;
	old = tc_map_get(&maps->texts, (uint64_t)pid);
	free(tc_map_put(&maps->texts, (uint64_t)pid, text) ? old : text);
}

/* The C library's wrapper takes its numbers as pointers. */
static long control(int request, pid_t pid, long data)
{
	return syscall(SYS_ptrace, request, pid, 0L, data);
}

static void remember(struct tc_maps *maps, pid_t pid)
{
	pid_t *slot = TC_PUSH(&maps->watched);

	if (slot)
		*slot = pid;
}

int tc_maps_watch(struct tc_maps *maps, const struct tc_command *command, bool children,
		  struct tc_error *err)
{
	const long forks = children ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0;

	if (control(PTRACE_SEIZE, command->pid, PTRACE_O_TRACEEXIT | forks)) {
		tc_error_set_errno(err, "--proc-map cannot attach to %s", command->name);
		return tc_hint(err, "It needs ptrace, and a command that nothing else traces.");
	}
	remember(maps, command->pid);
	return 0;
}

static void resume(struct tc_maps *maps, pid_t pid, int status, bool detach)
{
	const int event = status >> 16, number = WSTOPSIG(status);
	unsigned long child;

	if (event == PTRACE_EVENT_EXIT || detach)
		tc_maps_read(maps, pid);
	if ((event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK) &&
	    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &child) == 0)
		remember(maps, (pid_t)child);
	if (detach)
		control(PTRACE_DETACH, pid, event ? 0 : number);
	else if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
		control(PTRACE_LISTEN, pid, 0); /* stopped by job control */
	else
		control(PTRACE_CONT, pid, event ? 0 : number);
}

/* True while the task is still watched. */
static bool attend_task(struct tc_maps *maps, struct tc_command *command, pid_t pid, bool detach)
{
	int status = 0;
	pid_t changed;

	while ((changed = waitpid(pid, &status, __WALL | WNOHANG)) > 0 && WIFSTOPPED(status)) {
		resume(maps, pid, status, detach);
		if (detach)
			return false;
	}
	if (changed > 0 && pid == command->pid)
		tc_command_set_ended(command, status);
	return changed == 0;
}

static void attend_all(struct tc_maps *maps, struct tc_command *command, bool detach)
{
	for (size_t i = 0; i < maps->watched.count;) {
		if (attend_task(maps, command, maps->watched.items[i], detach))
			i++;
		else
			maps->watched.items[i] = maps->watched.items[--maps->watched.count];
	}
}

void tc_maps_attend(struct tc_maps *maps, struct tc_command *command)
{
	attend_all(maps, command, false);
}

void tc_maps_release(struct tc_maps *maps, struct tc_command *command)
{
	/* A task that is too deep in the kernel to stop is let go when this process exits. */
	const uint64_t deadline = tc_monotonic_ns() + TC_NS_PER_SECOND;

	while (maps->watched.count && tc_monotonic_ns() < deadline) {
		for (size_t i = 0; i < maps->watched.count; i++)
			control(PTRACE_INTERRUPT, maps->watched.items[i], 0);
		usleep(1000);
		attend_all(maps, command, true);
	}
}

int tc_maps_store(const struct tc_maps *maps, struct tc_metadata *meta, struct tc_error *err)
{
	for (size_t i = 0; i < maps->texts.capacity; i++) {
		const char *text = maps->texts.slots[i].value;

		if (text && tc_metadata_add_text_option(meta, TC_OPTION_PROCMAPS, text, err))
			return -1;
	}
	return 0;
}
