#include "proc/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/map.h"
#include "base/text.h"

/* The facts that are wanted stand at the start, even of an epoll descriptor's long fdinfo. */
#define MOST_TEXT 4096
#define MOST_FILE TC_GIB
/* In /proc/PID/stat, counted from 1. */
#define STATE_FIELD 3
#define STACK_FIELD 28

#define PATH_FROM_ARGUMENTS(format)                                                                \
	({                                                                                         \
		struct tc_proc_path path_ = { "/proc/" };                                          \
		const size_t start_ = strlen(path_.text);                                          \
		va_list arguments_;                                                                \
		va_start(arguments_, format);                                                      \
		vsnprintf(path_.text + start_, sizeof(path_.text) - start_, format, arguments_);   \
		va_end(arguments_);                                                                \
		path_;                                                                             \
	})

void tc_pids_free(struct tc_pids *pids)
{
	free(pids->items);
	*pids = (struct tc_pids){ 0 };
}

int tc_pids_add(struct tc_pids *pids, pid_t pid, struct tc_error *err)
{
	pid_t *place = TC_PUSH(pids);

	if (!place)
		return tc_fail_memory(err);
	*place = pid;
	return 0;
}

int tc_pids_parse(struct tc_pids *pids, const char *text, struct tc_error *err)
{
	char *end;

	for (long pid; (pid = strtol(text, &end, 10)), end > text; text = end)
		if (pid > 0 && tc_pids_add(pids, (pid_t)pid, err))
			return -1;
	return 0;
}

int tc_pids_add_all(struct tc_pids *pids, const struct tc_pids *more, struct tc_error *err)
{
	for (size_t i = 0; i < more->count; i++)
		if (tc_pids_add(pids, more->items[i], err))
			return -1;
	return 0;
}

int tc_pids_subtract(struct tc_pids *pids, const struct tc_pids *others, struct tc_error *err)
{
	struct tc_map set = { 0 };
	bool whole = true;
	size_t kept = 0;

	for (size_t i = 0; i < others->count && pids->count; i++)
		whole &= tc_map_put(&set, (uint32_t)others->items[i], pids);
	for (size_t i = 0; i < pids->count; i++)
		if (!tc_map_get(&set, (uint32_t)pids->items[i]))
			pids->items[kept++] = pids->items[i];
	pids->count = kept;
	tc_map_free(&set, NULL);
	return whole ? 0 : tc_fail_memory(err);
}

bool tc_pids_contain(const struct tc_pids *pids, pid_t pid)
{
	for (size_t i = 0; i < pids->count; i++)
		if (pids->items[i] == pid)
			return true;
	return false;
}

struct tc_proc_path tc_proc_path(const char *format, ...)
{
	return PATH_FROM_ARGUMENTS(format);
}

int tc_proc_list(struct tc_pids *numbers, struct tc_error *err, const char *format, ...)
{
	const struct tc_proc_path path = PATH_FROM_ARGUMENTS(format);
	DIR *folder = opendir(path.text);
	const struct dirent *entry;
	uint64_t number;
	int result = 0;

	if (!folder)
		return 0;
	while (!result && (entry = readdir(folder)))
		if (tc_parse_unsigned(entry->d_name, 10, &number))
			result = tc_pids_add(numbers, (pid_t)number, err);
	closedir(folder);
	return result;
}

int tc_proc_read(struct tc_buf *out, struct tc_error *err, const char *format, ...)
{
	const struct tc_proc_path path = PATH_FROM_ARGUMENTS(format);

	return tc_read_file(AT_FDCWD, path.text, MOST_FILE, out, err);
}

const char *tc_proc_text(struct tc_buf *out, const char *format, ...)
{
	const struct tc_proc_path path = PATH_FROM_ARGUMENTS(format);
	TC_AUTO_CLOSE int fd = open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t size = 0;

	out->size = 0;
	if (fd >= 0 && tc_buf_reserve(out, MOST_TEXT))
		size = read(fd, out->data, MOST_TEXT);
	out->size = (size_t)TC_MAX(size, 0);
	return tc_buf_text(out);
}

const char *tc_proc_link(struct tc_buf *out, const char *format, ...)
{
	const struct tc_proc_path path = PATH_FROM_ARGUMENTS(format);
	ssize_t size = 0;

	out->size = 0;
	if (tc_buf_reserve(out, PATH_MAX))
		size = readlink(path.text, out->data, PATH_MAX);
	out->size = (size_t)TC_MAX(size, 0);
	return tc_buf_text(out);
}

long tc_proc_value(const char *text, const char *label, int base)
{
	char start[32];
	const char *line;

	snprintf(start, sizeof(start), "\n%s:", label);
	line = strstr(text, start);
	return line ? strtol(line + strlen(start), NULL, base) : -1;
}

const char *tc_proc_path_in_root(struct tc_buf *out, pid_t pid, const char *path)
{
	tc_buf_printf(out, "/proc/%d/root%s", pid, path);
	return tc_buf_text(out);
}

bool tc_proc_has_open(pid_t pid, const char *target)
{
	TC_AUTO_PIDS struct tc_pids fds = { 0 };
	TC_AUTO_BUF struct tc_buf link = { 0 };
	struct tc_error ignored;

	tc_proc_list(&fds, &ignored, "%d/fd", pid);
	for (size_t i = 0; i < fds.count; i++)
		if (tc_starts_with(tc_proc_link(&link, "%d/fd/%d", pid, fds.items[i]), target))
			return true;
	return false;
}

pid_t tc_proc_process_of(pid_t task)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	return (pid_t)tc_proc_value(tc_proc_text(&text, "%d/status", task), "Tgid", 10);
}

/* A listing can pass over a thread while another ends, so there are two. */
int tc_proc_threads_of(pid_t pid, struct tc_pids *threads, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids first = { 0 }, again = { 0 };

	if (tc_proc_list(&first, err, "%d/task", pid) ||
	    (first.count > 1 && tc_proc_list(&again, err, "%d/task", pid)) ||
	    tc_pids_subtract(&again, &first, err) || tc_pids_add_all(threads, &first, err))
		return -1;
	return tc_pids_add_all(threads, &again, err);
}

int tc_proc_threads(const struct tc_pids *processes, struct tc_pids *threads, struct tc_error *err)
{
	for (size_t i = 0; i < processes->count; i++)
		if (tc_proc_threads_of(processes->items[i], threads, err))
			return -1;
	return 0;
}

int tc_proc_families(const struct tc_pids *tasks, struct tc_pids *processes, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids all = { 0 }, parents = { 0 };
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const size_t first = processes->count;

	for (size_t i = 0; i < tasks->count; i++) {
		const pid_t process = tc_proc_process_of(tasks->items[i]);

		if (process > 0 && tc_pids_add(processes, process, err))
			return -1;
	}
	if (tc_proc_list(&all, err, "."))
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		const long parent =
			tc_proc_value(tc_proc_text(&text, "%d/status", all.items[i]), "PPid", 10);

		if (tc_pids_add(&parents, all.items[i] == getpid() ? -1 : (pid_t)parent, err))
			return -1;
	}
	/* The list grows as it is walked, and each process is taken once. */
	for (size_t next = first; next < processes->count; next++) {
		for (size_t i = 0; i < parents.count; i++) {
			if (parents.items[i] != processes->items[next])
				continue;
			parents.items[i] = -1;
			if (tc_pids_add(processes, all.items[i], err))
				return -1;
		}
	}
	return 0;
}

uid_t tc_proc_user_of(pid_t pid)
{
	struct stat status;

	return stat(tc_proc_path("%d", pid).text, &status) ? (uid_t)-1 : status.st_uid;
}

/* /proc adds a worker's latest queue to its name, as in "kworker/0:1-events". */
static void drop_workqueue(char *name)
{
	if (fnmatch("kworker/?(u)+([0-9]):*", name, FNM_EXTMATCH) == 0)
		name[strcspn(name, "-+")] = '\0';
}

/* By way of task/, since a process's own stat adds up all its threads. */
bool tc_proc_task(pid_t tid, struct tc_proc_task *task)
{
	TC_AUTO_BUF struct tc_buf stat = { 0 };
	const char *name = strchr(tc_proc_text(&stat, "%d/task/%d/stat", tid, tid), '(');
	const char *field = name ? strrchr(name, ')') : NULL;
	uint64_t stack;

	if (!field || !field[1])
		return false;
	*task = (struct tc_proc_task){ .ended = field[2] == 'Z' || field[2] == 'X' };
	snprintf(task->name, sizeof(task->name), "%.*s", (int)(field - name - 1), name + 1);
	for (int i = STATE_FIELD; i <= STACK_FIELD && field; i++)
		field = strchr(field + 1, ' ');
	/* The first thread's stack lies at the top of the address space. */
	stack = field ? strtoull(field, NULL, 10) : 0;
	if (stack)
		task->bits = stack >> 32 ? 64 : 32;
	else
		drop_workqueue(task->name);
	return true;
}
