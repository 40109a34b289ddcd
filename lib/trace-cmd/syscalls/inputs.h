/* The kinds of event that the view learns from, and where their fields lie. */
#pragma once

#include "event/catalog.h"

/* The group of our own probes starts so; the recorder's pid follows. */
#define TC_PROBE_GROUP "trace_cmd_"

/* How many items of an array the probes fetch. */
#define TC_MOST_ARGV 32
#define TC_MOST_POLLED 16
#define TC_POLLFD_SIZE ((size_t)8)

enum tc_view_input_kind {
	TC_INPUT_NONE,
	TC_INPUT_ENTER,
	TC_INPUT_EXIT,
	/*
	 * Those of one call, such as syscalls:sys_enter_read. An entry's arguments follow its
	 * number.
	 */
	TC_INPUT_ENTER_ONE,
	TC_INPUT_EXIT_ONE,
	TC_INPUT_NEW_TASK,
	TC_INPUT_RENAME,
	TC_INPUT_EXEC,
	TC_INPUT_TASK_EXIT,
	TC_INPUT_RUNTIME,
	TC_INPUT_SIGNAL,
	TC_INPUT_VFS_GETNAME,
	/* Our probes. */
	TC_INPUT_PATH,
	TC_INPUT_STRING,
	TC_INPUT_SOCKET_ADDRESS,
	TC_INPUT_NEW_FD,
	TC_INPUT_EXEC_32_BIT,
	TC_INPUT_EXIT_STATUS,
	TC_INPUT_FAULT_SIGNAL,
	TC_INPUT_WAIT_STATUS,
	TC_INPUT_MOVED,
	TC_INPUT_PIECE,
	TC_INPUT_UNREAD,
	TC_INPUT_ARGV,
	TC_INPUT_NEW_ARGV,
	TC_INPUT_POLL,
	TC_INPUT_POLLED,
	TC_INPUT_STAT,
	TC_INPUT_TIME,
	TC_INPUT_NEW_TIME,
	TC_INPUT_PEER,
	/* Our notes. */
	TC_INPUT_SELECTION,
	TC_INPUT_SURVEY,
	TC_INPUT_TASK,
	TC_INPUT_LOOKUP,
	TC_INPUT_DESCRIPTOR,
	TC_INPUT_FAULT,
	TC_INPUT_CALL_CHAIN,
	TC_INPUT_KINDS,
};

#define TC_INPUT_FIELDS 11

struct tc_view_input {
	enum tc_view_input_kind kind;
	const struct tc_field *fields[TC_INPUT_FIELDS]; /* in the order of inputs.c's table */
};

/* An event that lacks one of the fields is of no kind. */
struct tc_view_input tc_view_input_of(const struct tc_format *format);

/* FIELDS are `size` and `bytes`. The bytes run on through the fields after that. */
static inline struct tc_bytes tc_fetched_bytes(const struct tc_field *const *fields,
					       const uint8_t *data, uint32_t size)
{
	const uint32_t offset = TC_MIN(fields[1]->offset, size);

	return (struct tc_bytes){ data + offset,
				  (uint32_t)TC_MIN(tc_field_number(fields[0], data, size),
						   size - offset) };
}

/* One of the strings whose fields follow each other from FIRST on. */
static inline struct tc_bytes tc_fetched_string(const struct tc_field *first, size_t index,
						const uint8_t *data, uint32_t size)
{
	struct tc_field item = *first;

	item.offset += (uint32_t)(index * sizeof(uint32_t));
	return tc_field_bytes(&item, data, size);
}
