#include "trace/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/io.h"
#include "base/text.h"

/* The facts that are wanted stand at the start, even of an epoll descriptor's long fdinfo. */
#define MOST_TEXT 4096

struct path {
	char text[96];
};

#define PATH_FROM_ARGUMENTS(format)                                                                \
	({                                                                                         \
		struct path path_ = { "/proc/" };                                                  \
		const size_t start_ = strlen(path_.text);                                          \
		va_list arguments_;                                                                \
		va_start(arguments_, format);                                                      \
		vsnprintf(path_.text + start_, sizeof(path_.text) - start_, format, arguments_);   \
		va_end(arguments_);                                                                \
		path_;                                                                             \
	})

void pids_free(struct pids *pids)
{
	free(pids->items);
	*pids = (struct pids){ 0 };
}

int pids_add(struct pids *pids, pid_t pid, struct tc_error *err)
{
	pid_t *place = TC_PUSH(pids);

	if (!place)
		return tc_fail_memory(err);
	*place = pid;
	return 0;
}

bool pids_contain(const struct pids *pids, pid_t pid)
{
	for (size_t i = 0; i < pids->count; i++)
		if (pids->items[i] == pid)
			return true;
	return false;
}

int proc_list(struct pids *numbers, struct tc_error *err, const char *format, ...)
{
	const struct path path = PATH_FROM_ARGUMENTS(format);
	DIR *folder = opendir(path.text);
	const struct dirent *entry;
	uint64_t number;
	int result = 0;

	if (!folder)
		return 0;
	while (!result && (entry = readdir(folder)))
		if (tc_parse_unsigned(entry->d_name, 10, &number))
			result = pids_add(numbers, (pid_t)number, err);
	closedir(folder);
	return result;
}

const char *proc_text(struct tc_buf *out, const char *format, ...)
{
	const struct path path = PATH_FROM_ARGUMENTS(format);
	TC_AUTO_CLOSE int fd = open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t size = 0;

	out->size = 0;
	if (fd >= 0 && tc_buf_reserve(out, MOST_TEXT))
		size = read(fd, out->data, MOST_TEXT);
	out->size = (size_t)TC_MAX(size, 0);
	return tc_buf_text(out);
}

const char *proc_link(struct tc_buf *out, const char *format, ...)
{
	const struct path path = PATH_FROM_ARGUMENTS(format);
	ssize_t size = 0;

	out->size = 0;
	if (tc_buf_reserve(out, PATH_MAX))
		size = readlink(path.text, out->data, PATH_MAX);
	out->size = (size_t)TC_MAX(size, 0);
	return tc_buf_text(out);
}

long proc_value(const char *text, const char *label, int base)
{
	char start[32];
	const char *line;

	snprintf(start, sizeof(start), "\n%s:", label);
	line = strstr(text, start);
	return line ? strtol(line + strlen(start), NULL, base) : -1;
}

pid_t proc_process_of(pid_t task)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	return (pid_t)proc_value(proc_text(&text, "%d/status", task), "Tgid", 10);
}
