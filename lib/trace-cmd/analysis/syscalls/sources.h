/* The kinds of event that the view learns from, and where their fields lie. */
#pragma once

#include "event/catalog.h"

/* The group of our own probes starts so; the recorder's pid follows. */
#define TC_PROBE_GROUP "trace_cmd_"

enum tc_source_kind {
	TC_SOURCE_NONE,
	TC_SOURCE_ENTER,
	TC_SOURCE_EXIT,
	/*
	 * Those of one call, such as syscalls:sys_enter_read. An entry's arguments follow its
	 * number.
	 */
	TC_SOURCE_ENTER_ONE,
	TC_SOURCE_EXIT_ONE,
	TC_SOURCE_NEW_TASK,
	TC_SOURCE_RENAME,
	TC_SOURCE_EXEC,
	TC_SOURCE_TASK_EXIT,
	TC_SOURCE_RUNTIME,
	TC_SOURCE_VFS_GETNAME,
	/* Our probes. */
	TC_SOURCE_PATH,
	TC_SOURCE_STRING,
	TC_SOURCE_SOCKET_ADDRESS,
	TC_SOURCE_NEW_FD,
	TC_SOURCE_EXEC_32_BIT,
	/* Our notes. */
	TC_SOURCE_SELECTION,
	TC_SOURCE_SURVEY,
	TC_SOURCE_TASK,
	TC_SOURCE_DESCRIPTOR,
	TC_SOURCE_FAULT,
	TC_SOURCE_KINDS,
};

#define TC_SOURCE_FIELDS 11

struct tc_source {
	enum tc_source_kind kind;
	const struct tc_field *fields[TC_SOURCE_FIELDS]; /* in the order of sources.c's table */
};

/* An event that lacks one of the fields is of no kind. */
struct tc_source tc_source_of(const struct tc_format *format);
