/* Describes how a file is laid out and what its metadata says, as the dump command prints it. */
#pragma once

#include "base/buf.h"

enum tc_dump_part {
	TC_DUMP_SUMMARY = 1 << 0,
	TC_DUMP_HEAD_PAGE = 1 << 1,
	TC_DUMP_HEAD_EVENT = 1 << 2,
	TC_DUMP_FTRACE_FORMATS = 1 << 3,
	TC_DUMP_SYSTEMS = 1 << 4,
	TC_DUMP_EVENT_FORMATS = 1 << 5,
	TC_DUMP_KALLSYMS = 1 << 6,
	TC_DUMP_PRINTK = 1 << 7,
	TC_DUMP_CMDLINES = 1 << 8,
	TC_DUMP_OPTIONS = 1 << 9,
	TC_DUMP_BUFFERS = 1 << 10,
	TC_DUMP_CLOCK = 1 << 11,
	TC_DUMP_STRINGS = 1 << 12,
	TC_DUMP_SECTIONS = 1 << 13,
	TC_DUMP_MODULES = 1 << 14,
	TC_DUMP_ALL = (1 << 15) - 1,
};

/*
 * Appends the text, which may hold any bytes of the file FD. Of a damaged file, as much as it can.
 * PATH is for the heading and for messages.
 */
int tc_dump(int fd, const char *path, unsigned parts, struct tc_buf *out, struct tc_error *err);
