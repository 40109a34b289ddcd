#include "analysis/syscalls/sources.h"

#include <fnmatch.h>

#include "faults/notes.h"

#define PROBES TC_PROBE_GROUP "*"

static const struct pattern {
	enum tc_source_kind kind;
	const char *system, *name;
	const char *fields[TC_SOURCE_FIELDS];
} patterns[] = {
	/* Before Linux 2.6.37 the raw events were in the system "syscalls". */
	{ TC_SOURCE_ENTER, "*syscalls", "sys_enter", { "id", "args" } },
	{ TC_SOURCE_EXIT, "*syscalls", "sys_exit", { "id", "ret" } },
	{ TC_SOURCE_ENTER_ONE, "syscalls", "sys_enter_*", { "__syscall_nr" } },
	{ TC_SOURCE_ENTER_ONE, "syscalls", "sys_enter_*", { "nr" } },
	{ TC_SOURCE_EXIT_ONE, "syscalls", "sys_exit_*", { "__syscall_nr", "ret" } },
	{ TC_SOURCE_EXIT_ONE, "syscalls", "sys_exit_*", { "nr", "ret" } },
	{ TC_SOURCE_NEW_TASK, "task", "task_newtask", { "pid", "comm", "clone_flags" } },
	{ TC_SOURCE_RENAME, "task", "task_rename", { "newcomm", "pid" } },
	{ TC_SOURCE_RENAME, "task", "task_rename", { "newcomm", "common_pid" } },
	{ TC_SOURCE_EXEC, "sched", "sched_process_exec", { "filename", "old_pid" } },
	{ TC_SOURCE_TASK_EXIT, "sched", "sched_process_exit" },
	{ TC_SOURCE_RUNTIME, "sched", "sched_stat_runtime", { "pid", "runtime" } },
	{ TC_SOURCE_VFS_GETNAME, "*", "vfs_getname*", { "pathname" } },
	{ TC_SOURCE_PATH, PROBES, "path*", { "result", "address", "path" } },
	{ TC_SOURCE_STRING, PROBES, "string", { "address", "text" } },
	{ TC_SOURCE_SOCKET_ADDRESS,
	  PROBES,
	  "socket_address",
	  { "length", "path", "w0", "w1", "w2" } },
	{ TC_SOURCE_NEW_FD, PROBES, "new_fd", { "fd" } },
	{ TC_SOURCE_EXEC_32_BIT, PROBES, "exec_32_bit" },
	{ TC_SOURCE_SELECTION, TC_NOTES_SYSTEM, "selection", { "calls", "cpus" } },
	{ TC_SOURCE_SURVEY, TC_NOTES_SYSTEM, "survey", { "done", "inherit" } },
	{ TC_SOURCE_TASK,
	  TC_NOTES_SYSTEM,
	  "task",
	  { "files_of", "folder_of", "comm", "bits", "role" } },
	{ TC_SOURCE_DESCRIPTOR, TC_NOTES_SYSTEM, "descriptor", { "fd", "path", "close_on_exec" } },
	{ TC_SOURCE_FAULT,
	  TC_NOTES_SYSTEM,
	  "fault",
	  { "major", "kernel", "ip", "code", "code_offset", "address", "kind", "object", "offset",
	    "data", "data_offset" } },
};

static bool fits(const struct pattern *pattern, const struct tc_format *format,
		 struct tc_source *source)
{
	if (fnmatch(pattern->name, format->name, 0) || fnmatch(pattern->system, format->system, 0))
		return false;
	*source = (struct tc_source){ .kind = pattern->kind };
	for (size_t i = 0; i < TC_SOURCE_FIELDS && pattern->fields[i]; i++)
		if (!(source->fields[i] = tc_format_field(format, pattern->fields[i])))
			return false;
	return true;
}

struct tc_source tc_source_of(const struct tc_format *format)
{
	struct tc_source source;

	for (size_t i = 0; i < TC_COUNT(patterns); i++)
		if (fits(&patterns[i], format, &source))
			return source;
	return (struct tc_source){ TC_SOURCE_NONE };
}
