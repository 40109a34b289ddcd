/*
 * Builds traces whose every event is known. A mistake in a test aborts it, with a message.
 *
 * These kinds of event exist from the start, with the kernel's fields:
 *   ftrace: function, funcgraph_entry, funcgraph_exit, kernel_stack, print, bputs
 *   sched:  sched_switch, sched_waking, sched_wakeup
 *   test:   number, which prints "cpu=%u seq=%llu"
 */
#pragma once

#include "base/metadata.h"
#include "container/format.h"

/* The zero value is little endian, with 8-byte longs, 4096-byte pages and 2 CPUs. */
struct trace_shape {
	bool big_endian;
	uint8_t long_size;
	uint32_t page_size;
	uint32_t cpus;
};

struct trace_builder;

struct trace_builder *trace_new(struct trace_shape shape);
void trace_free(struct trace_builder *trace);

/* Lent, for adding options and parts. */
struct tc_metadata *trace_metadata(struct trace_builder *trace);
void trace_task(struct trace_builder *trace, int pid, const char *name);
void trace_symbol(struct trace_builder *trace, uint64_t address, const char *name);
void trace_printk_format(struct trace_builder *trace, uint64_t address, const char *text);

/*
 * Adds a kind of event. FIELDS is like "int x; char comm[16]; __data_loc char[] path; char buf[]",
 * and is laid out as a compiler would. PRINT is what follows "print fmt: ".
 */
void trace_define(struct trace_builder *trace, const char *system, const char *name,
		  const char *fields, const char *print);

/* What follows goes to this buffer, which is added if new. "" is the top one. CLOCK may be NULL. */
void trace_buffer(struct trace_builder *trace, const char *name, const char *clock);

struct trace_when {
	uint32_t cpu;
	uint64_t time; /* in nanoseconds, and not going back on one CPU */
	int pid;
};

/*
 * VALUES is a list of "field=value", ended by NULL; other fields are 0. An array of numbers takes
 * "1,2,3". The common fields can be set too.
 */
void trace_event_list(struct trace_builder *trace, struct trace_when when, const char *name,
		      const char *const *values);
#define trace_event(trace, when, name, ...)                                                        \
	trace_event_list(trace, when, name, (const char *const[]){ __VA_ARGS__, NULL })

/* A record of any content, common fields included. */
void trace_record(struct trace_builder *trace, uint32_t cpu, uint64_t time, const void *data,
		  uint32_t size);

/*
 * COUNT `number` events of pid 1, on each CPU in turn and a microsecond apart, from 1 s on. `seq`
 * counts from 0 over the whole trace, so a later call goes on where this one ended.
 */
void trace_numbers(struct trace_builder *trace, uint64_t count);

/* Marks a loss before that CPU's next event. -1 is one without a count. */
void trace_lose(struct trace_builder *trace, uint32_t cpu, int64_t count);

/* Appends to the buffer's latency text, which replaces its pages. */
void trace_text(struct trace_builder *trace, const char *text);

size_t trace_buffer_count(const struct trace_builder *trace);
const struct tc_buffer_info *trace_buffers(const struct trace_builder *trace);
/* Ends that CPU's current page, and lends all of its pages. */
const struct tc_buf *trace_pages(struct trace_builder *trace, size_t buffer, uint32_t cpu);

void trace_write(struct trace_builder *trace, const char *path, struct tc_file_format format);
void trace_write_fd(struct trace_builder *trace, int fd, struct tc_file_format format);
