/* Any sequence of well-formed events, in any order, through the system-call view. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "support/syscall_trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_event(struct trace_builder *trace, struct trace_when when, struct tc_cursor *input)
{
	const unsigned kind = tc_cursor_u8(input) % 10;
	const int a = (int16_t)tc_cursor_u16(input), b = tc_sign_extend(tc_cursor_u8(input), 1);
	const int c = (int16_t)tc_cursor_u16(input), d = tc_sign_extend(tc_cursor_u8(input), 1);
	char first[48], second[96];

#define EVENT(name, one, value, two, ...)                                                          \
	(snprintf(first, sizeof(first), one, value),                                               \
	 snprintf(second, sizeof(second), two, __VA_ARGS__),                                       \
	 trace_event(trace, when, name, first, second))
	if (kind < 2)
		EVENT("sys_enter", "id=%d", a, "args=%d,%d,%d,%d", b, c, d, d);
	else if (kind < 4)
		EVENT("sys_exit", "id=%d", a, "ret=%d", b);
	else if (kind == 4)
		EVENT("task_newtask", "pid=%d", b & 3, "clone_flags=%d", c);
	else if (kind == 5)
		EVENT("sched_process_exec", "old_pid=%d", b & 3, "filename=/%d", c);
	else if (kind == 6)
		EVENT("sched_process_exit", "pid=%d", b, "common_flags=%d", 0);
	else if (kind == 7)
		EVENT("vfs_getname", "common_flags=%d", 0, "pathname=%c%c", b | 1, d | 1);
	else if (kind == 8)
		EVENT("sys_enter_unlink", "__syscall_nr=%d", a, "pathname=%d", b);
	else
		trace_lose(trace, when.cpu, 1 + (b & 7));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const machines[] = { "x86_64", "aarch64", "i686", NULL };
	struct tc_cursor input = tc_cursor(data, size, false);
	const uint8_t choices = tc_cursor_u8(&input);
	const struct tc_view_options options = {
		.summary = choices & 4,
		.only_failures = choices & 8,
		.max_lines = choices & 16 ? 3 : 0,
	};
	struct trace_builder *trace =
		syscall_trace_new((struct trace_shape){ 0 }, "raw_syscalls", machines[choices & 3]);
	TC_AUTO_CLOSE int fd = memfd_create("trace", 0);
	TC_AUTO_BUF struct tc_buf out = { 0 };

	for (uint64_t time = 1; tc_cursor_left(&input); time++) {
		const uint8_t who = tc_cursor_u8(&input);

		add_event(trace, (struct trace_when){ who >> 7, time, who & 3 }, &input);
	}
	trace_write_fd(trace, fd, (struct tc_file_format){ .version = 6 });
	if (!syscall_view_of(fd, &options, &out))
		abort();
	trace_free(trace);
	return 0;
}
