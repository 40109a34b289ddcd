/* What lies behind the installed interface's handles. */
#pragma once

#include "api/record.h"
#include "base/guest.h"
#include "event/filter.h"
#include "render/plugin/tep.h"

/* One file, shared by the handles of its buffers. */
struct tc_api_file {
	size_t references;
	int own_fd;
	int flags;
	struct tc_log log;
	struct tc_stream *stream;
	struct tc_trace *trace;
	struct tc_plugins plugins;
	bool has_plugins;
	struct tc_tep *teps[TC_MOST_BOOTS]; /* by the trace's index; made when first asked for */
	struct tc_guests guests;
};

struct tc_api_follower {
	struct tep_event *event; /* NULL: it follows losses */
	int (*callback)(struct tracecmd_input *, struct tep_event *, struct tep_record *, int,
			void *);
	void *data;
};

struct tracecmd_cpu_map {
	struct tracecmd_input *guest;
	int cpu, host_pid;
	void *private_data;
};

/* Shared by a host and the guests that were mapped to it. */
struct tc_api_vcpus {
	size_t references;
	TC_ARRAY(struct tracecmd_cpu_map) maps;
};

struct tc_api_cpu {
	struct tc_cpu_cursor cursor;
	bool kept_last; /* a stack trace passes the filter with the event before it */
};

struct tracecmd_input {
	struct tc_api_file *file;
	const struct tc_trace_buffer *buffer;
	uint64_t time_offset;
	void *private_data;
	struct tc_filter *filter;
	const struct tc_format *stack_format;
	TC_ARRAY(struct tc_api_follower) followers;
	struct tc_api_vcpus *vcpus;
	struct tc_api_cpu cpus[];
};

/* Logs the error and sets errno. */
void tc_api_report(const struct tc_api_file *file, const struct tc_error *err);

int tc_api_read_guests(struct tc_api_file *file, struct tc_error *err);
void tc_api_leave_vcpus(struct tracecmd_input *handle);
