/* Traces with the events that the system-call view reads. */
#pragma once

#include "support/trace_builder.h"
#include "syscalls/view.h"

/* RAW_SYSTEM is the system of sys_enter and sys_exit. MACHINE may be NULL. */
struct trace_builder *syscall_trace_new(struct trace_shape shape, const char *raw_system,
					const char *machine);

/* Appends the view of the file that FD holds. False if it cannot be opened. */
bool syscall_view_of(int fd, const struct tc_view_options *options, struct tc_buf *out);
