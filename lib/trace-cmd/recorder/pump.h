/* Moves one CPU's pages from the kernel to a sink: by splice where both ends allow it. */
#pragma once

#include "base/sink.h"
#include "recorder/own_events.h"
#include "recorder/sifter.h"
#include "recorder/trimmer.h"

/* What a pump has done. Another process may read it. */
struct tc_pump_counts {
	_Atomic uint64_t bytes;	    /* that the sink holds */
	_Atomic uint64_t own_calls; /* events that were removed */
};

/* The caller fills in the first group. */
struct tc_pump {
	struct tc_sink *sink;
	struct tc_page_layout layout;
	size_t pipe_size; /* the most to move at once */
	struct tc_pump_counts *counts;
	const struct tc_own_calls *own_calls; /* removed from the pages that are not spliced */
	struct tc_sifter *sifter;	      /* or NULL */
	const struct tc_trimmer *trimmer;     /* or NULL */

	int source;
	int pipe[2]; /* closed when pages are read instead */
	bool sink_splices;
	uint8_t *page;
	struct tc_sifted_cpu sifted;
	uint64_t taken;	 /* the bytes of all pages taken from the kernel */
	uint64_t sealed; /* so many of the sink's bytes may be in a file, and must not change */
	bool no_buffer;	 /* the latest read found that the CPU has never been online */
};

/* PATH is a trace_pipe_raw. Close the pump after a failure too. */
int tc_pump_open(struct tc_pump *pump, const char *path, bool splice, struct tc_error *err);
void tc_pump_close(struct tc_pump *pump);

enum tc_pump_result {
	TC_PUMP_FAILED = -1,
	TC_PUMP_EMPTY,
	TC_PUMP_CAUGHT_UP,
	TC_PUMP_MORE,
};

/* Moves up to a pipeful of full pages. It never waits for the kernel, only for the sink. */
enum tc_pump_result tc_pump_move(struct tc_pump *pump, struct tc_error *err);
/* Moves one page, however little it holds. It waits for an event if `source` is set to block. */
enum tc_pump_result tc_pump_read(struct tc_pump *pump, struct tc_error *err);

/*
 * Moves everything, partly filled pages included. Since the kernel may still be writing, it gives
 * up after about BYTES in all or PARTIAL_PAGES of those.
 */
int tc_pump_flush(struct tc_pump *pump, uint64_t bytes, uint64_t partial_pages,
		  struct tc_error *err);
