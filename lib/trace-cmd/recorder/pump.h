/* Moves one CPU's pages from the kernel to a sink: by splice where both ends allow it. */
#pragma once

#include "base/sink.h"
#include "ring/page.h"

struct tc_pump {
	int source;
	int pipe[2]; /* closed when pages are read instead */
	size_t pipe_size;
	bool sink_splices;
	struct tc_sink *sink;
	struct tc_page_layout layout;
	uint8_t *page;
	_Atomic uint64_t *bytes; /* counts what the sink has taken */
};

/* PATH is a trace_pipe_raw. SINK and BYTES are lent. Close the pump after a failure too. */
int tc_pump_open(struct tc_pump *pump, const char *path, const struct tc_page_layout *layout,
		 bool splice, struct tc_sink *sink, _Atomic uint64_t *bytes, struct tc_error *err);
void tc_pump_close(struct tc_pump *pump);

enum tc_pump_result {
	TC_PUMP_FAILED = -1,
	TC_PUMP_EMPTY,
	TC_PUMP_CAUGHT_UP,
	TC_PUMP_MORE,
};

/* Moves up to a pipeful of full pages. It never waits for the kernel, only for the sink. */
enum tc_pump_result tc_pump_move(struct tc_pump *pump, struct tc_error *err);

/*
 * Moves everything, partly filled pages included. Since the kernel may still be writing, it gives
 * up after about BYTES in all or PARTIAL_PAGES of those.
 */
int tc_pump_flush(struct tc_pump *pump, uint64_t bytes, uint64_t partial_pages,
		  struct tc_error *err);
