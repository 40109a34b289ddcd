#include "support/import_fuzzing.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/io.h"
#include "stream/stream.h"

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "%s\n", what);
		abort();
	}
}

static void check_trace(int fd, uint64_t events)
{
	struct tc_error err = { 0 };
	struct tc_stream *stream = tc_stream_new(NULL, &err);
	struct tc_reader *reader = tc_reader_open_fd(fd, "imported", &err);
	uint64_t time = 0;

	require(reader && tc_stream_add_reader(stream, reader, "imported", NULL, &err),
		err.message);
	for (const struct tc_event *event; (event = tc_stream_next(stream)); time = event->time) {
		require(event->time >= time, "time goes back");
		events -= event->data != NULL;
	}
	require(!tc_stream_check(stream, &err), err.message);
	require(!events, "the trace has not the events that were added");
	tc_stream_free(stream);
}

void fuzz_importer(int (*importer)(struct tc_import *import, int fd, struct tc_error *err),
		   const uint8_t *data, size_t size)
{
	TC_AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);
	TC_AUTO(tc_scratch_close)
	struct tc_scratch trace = { memfd_create("trace", MFD_CLOEXEC), .folder = "memory" };
	TC_AUTO(tc_import_free) struct tc_import import = { 0 };
	struct tc_error err = { 0 };

	require(!tc_write_all(fd, data, size), "cannot write the input");
	if (importer(&import, fd, &err) || tc_import_finish(&import, &trace, &err))
		require(*err.message, "it was refused without a message");
	else
		check_trace(trace.fd, import.events);
}
