#include "syscalls/inputs.h"

#include <fnmatch.h>

#include "synthetic/notes.h"

#define PROBES TC_PROBE_GROUP "*"

static const struct pattern {
	enum tc_view_input_kind kind;
	const char *system, *name;
	const char *fields[TC_INPUT_FIELDS];
} patterns[] = {
	/* Before Linux 2.6.37 the raw events were in the system "syscalls". */
	{ TC_INPUT_ENTER, "*syscalls", "sys_enter", { "id", "args" } },
	{ TC_INPUT_EXIT, "*syscalls", "sys_exit", { "id", "ret" } },
	{ TC_INPUT_ENTER_ONE, "syscalls", "sys_enter_*", { "__syscall_nr" } },
	{ TC_INPUT_ENTER_ONE, "syscalls", "sys_enter_*", { "nr" } },
	{ TC_INPUT_EXIT_ONE, "syscalls", "sys_exit_*", { "__syscall_nr", "ret" } },
	{ TC_INPUT_EXIT_ONE, "syscalls", "sys_exit_*", { "nr", "ret" } },
	{ TC_INPUT_NEW_TASK, "task", "task_newtask", { "pid", "clone_flags" } },
	{ TC_INPUT_RENAME, "task", "task_rename", { "newcomm", "pid" } },
	{ TC_INPUT_RENAME, "task", "task_rename", { "newcomm", "common_pid" } },
	{ TC_INPUT_EXEC, "sched", "sched_process_exec", { "filename" } },
	{ TC_INPUT_TASK_EXIT, "sched", "sched_process_exit" },
	{ TC_INPUT_RUNTIME, "sched", "sched_stat_runtime", { "pid", "runtime" } },
	{ TC_INPUT_SIGNAL, "signal", "signal_deliver", { "sig", "code", "sa_handler" } },
	{ TC_INPUT_VFS_GETNAME, "*", "vfs_getname*", { "pathname" } },
	{ TC_INPUT_PATH, PROBES, "path*", { "result", "address", "path" } },
	{ TC_INPUT_STRING, PROBES, "string", { "address", "text" } },
	{ TC_INPUT_SOCKET_ADDRESS,
	  PROBES,
	  "socket_address",
	  { "length", "path", "w0", "w1", "w2", "check" } },
	/* As release 1.0.0 stored it. */
	{ TC_INPUT_SOCKET_ADDRESS,
	  PROBES,
	  "socket_address",
	  { "length", "path", "w0", "w1", "w2" } },
	{ TC_INPUT_NEW_FD, PROBES, "new_fd", { "fd" } },
	{ TC_INPUT_EXEC_32_BIT, PROBES, "exec_32_bit" },
	{ TC_INPUT_EXIT_STATUS, PROBES, "exit", { "status" } },
	{ TC_INPUT_FAULT_SIGNAL, PROBES, "fault_signal", { "signal", "address" } },
	{ TC_INPUT_WAIT_STATUS, PROBES, "wait_status", { "address", "result", "size", "bytes" } },
	{ TC_INPUT_MOVED, PROBES, "moved_*", { "address", "result", "size", "bytes" } },
	{ TC_INPUT_PIECE, PROBES, "piece_*", { "address", "result", "size", "bytes", "length" } },
	{ TC_INPUT_UNREAD, PROBES, "unread" },
	{ TC_INPUT_ARGV, PROBES, "argv", { "address", "limit", "size", "bytes", "text0" } },
	{ TC_INPUT_NEW_ARGV, PROBES, "new_argv", { "count", "limit", "size", "bytes" } },
	{ TC_INPUT_POLL, PROBES, "poll", { "address", "check", "size", "bytes", "count" } },
	{ TC_INPUT_POLLED, PROBES, "polled", { "address", "result", "size", "bytes", "count" } },
	{ TC_INPUT_STAT, PROBES, "stat*", { "address", "mode", "length" } },
	{ TC_INPUT_TIME, PROBES, "time", { "address", "seconds", "nanoseconds", "check" } },
	{ TC_INPUT_NEW_TIME, PROBES, "new_time", { "address", "seconds", "nanoseconds" } },
	{ TC_INPUT_PEER, PROBES, "peer", { "length", "path", "w0", "w1", "w2", "address" } },
	{ TC_INPUT_SELECTION, TC_NOTES_SYSTEM, "selection", { "calls", "cpus" } },
	{ TC_INPUT_SURVEY, TC_NOTES_SYSTEM, "survey", { "done", "inherit" } },
	{ TC_INPUT_TASK, TC_NOTES_SYSTEM, "task", { "files_of", "folder_of", "bits", "role" } },
	{ TC_INPUT_LOOKUP, TC_NOTES_SYSTEM, "lookup", { "fd" } },
	{ TC_INPUT_DESCRIPTOR, TC_NOTES_SYSTEM, "descriptor", { "fd", "path", "close_on_exec" } },
	{ TC_INPUT_FAULT,
	  TC_NOTES_SYSTEM,
	  "fault",
	  { "major", "kernel", "ip", "code", "code_offset", "address", "kind", "object", "offset",
	    "data", "data_offset" } },
	{ TC_INPUT_CALL_CHAIN, TC_NOTES_SYSTEM, "call_chain", { "event_id" } },
};

static bool fits(const struct pattern *pattern, const struct tc_format *format,
		 struct tc_view_input *input)
{
	if (fnmatch(pattern->name, format->name, 0) || fnmatch(pattern->system, format->system, 0))
		return false;
	*input = (struct tc_view_input){ .kind = pattern->kind };
	for (size_t i = 0; i < TC_INPUT_FIELDS && pattern->fields[i]; i++)
		if (!(input->fields[i] = tc_format_field(format, pattern->fields[i])))
			return false;
	return true;
}

struct tc_view_input tc_view_input_of(const struct tc_format *format)
{
	struct tc_view_input input;

	for (size_t i = 0; i < TC_COUNT(patterns); i++)
		if (fits(&patterns[i], format, &input))
			return input;
	return (struct tc_view_input){ TC_INPUT_NONE };
}
