#include "support/syscall_trace.h"

#include <stdio.h>

struct trace_builder *syscall_trace_new(struct trace_shape shape, const char *raw_system,
					const char *machine)
{
	const char *const kinds[][3] = {
		{ raw_system, "sys_enter", "long id; unsigned long args[6]" },
		{ raw_system, "sys_exit", "long id; long ret" },
		{ "syscalls", "sys_enter_unlink",
		  "int __syscall_nr; unsigned long pathname; __data_loc char[] __pathname_val" },
		{ "syscalls", "sys_exit_unlink", "int __syscall_nr; long ret" },
		{ "task", "task_newtask", "int pid; char comm[16]; unsigned long clone_flags" },
		{ "sched", "sched_process_exec",
		  "__data_loc char[] filename; int pid; int old_pid" },
		{ "sched", "sched_process_exit", "int pid" },
		{ "probe", "vfs_getname", "__data_loc char[] pathname" },
		{ "trace_cmd_1", "path0",
		  "unsigned long result; unsigned long address; __data_loc char[] path" },
		{ "trace_cmd_1", "exec_32_bit", "unsigned long ip" },
	};
	struct trace_builder *trace = trace_new(shape);
	struct tc_error err;
	char uname[64];

	for (size_t i = 0; i < TC_COUNT(kinds); i++)
		trace_define(trace, kinds[i][0], kinds[i][1], kinds[i][2], "\"\"");
	trace_task(trace, 10, "app");
	if (machine) {
		snprintf(uname, sizeof(uname), "Linux box 6.1.0 %s", machine);
		tc_metadata_add_text_option(trace_metadata(trace), TC_OPTION_UNAME, uname, &err);
	}
	return trace;
}

bool syscall_view_of(int fd, const struct tc_view_options *options, struct tc_buf *out)
{
	struct tc_view_totals totals;
	struct tc_view *view = NULL;
	struct tc_stream *stream;
	struct tc_trace *trace;
	struct tc_error err;
	bool opened;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	stream = tc_stream_new(NULL, &err);
	trace = tc_stream_add_file(stream, path, NULL, &err);
	if (trace)
		view = tc_view_new(stream, options, out, NULL, &err);
	if (view)
		tc_view_read(view, SIZE_MAX);
	opened = view && tc_view_end(view, &totals, &err) == 0;
	tc_view_free(view);
	tc_stream_free(stream);
	return opened;
}
