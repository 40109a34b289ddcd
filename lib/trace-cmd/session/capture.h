/* The part that recording and extracting share: from the kernel's buffers to a destination. */
#pragma once

#include "recorder/recorder.h"
#include "session/affinity.h"
#include "session/collect.h"
#include "session/destination.h"
#include "session/erasure.h"
#include "session/plan.h"
#include "session/signals.h"
#include "session/source.h"

struct tc_cpu_counts {
	uint64_t read, lost;
};

struct tc_capture {
	const struct tc_tracefs *fs;
	const struct tc_log *log;
	struct tc_destination *destination;
	struct tc_signals signals;
	struct tc_affinity affinity;
	struct tc_erasures erasures;
	struct tc_sources *extra_sources; /* or NULL. Their buffers follow the kernel's. */

	TC_ARRAY(struct tc_buffer_info) buffers;
	/* One for each buffer. A latency tracer's has no CPUs, since its text is what is kept. */
	TC_ARRAY(struct tc_recorder_source) sources;
	struct tc_strings names; /* owns the strings of those two */
	struct tc_collection collection;

	struct tc_recorders *recorders;
	/* One of each for every recorder. */
	struct tc_cpu_counts *at_start;
	struct tc_cpu_ending *endings;
	struct tc_strings statistics;

	bool destination_to_drain, destination_done, destination_gone;
	bool cut_short;
	struct tc_error cause; /* the first reason for that */
};

/* The three pointers are lent. Close it after a failure too. */
int tc_capture_open(struct tc_capture *capture, const struct tc_tracefs *fs,
		    struct tc_destination *destination, const struct tc_log *log,
		    struct tc_error *err);
void tc_capture_close(struct tc_capture *capture);

int tc_capture_add_buffer(struct tc_capture *capture, const char *name, const char *clock,
			  bool as_text, struct tc_error *err);
/* Gathers the metadata, with the plan's options about time. */
int tc_capture_describe(struct tc_capture *capture, const struct tc_plan *plan,
			struct tc_error *err);
/* Begins at the destination, and returns once every recorder has opened its sink. */
int tc_capture_start(struct tc_capture *capture, const struct tc_recorder_options *options,
		     struct tc_error *err);

/* Marks the recording as incomplete, unless it is already. */
void tc_capture_cut_short(struct tc_capture *capture, const struct tc_error *cause);

/* What a wait has met. News of the recorders and the destination goes into the capture itself. */
struct tc_capture_news {
	int stop_signal;
	bool from_terminal; /* so the whole job has had that signal */
	bool user_signal;
	bool extra_ready;
};

/* Waits once, for up to TIMEOUT_MS (-1: for ever), and adds to NEWS. EXTRA_FD may be -1. */
void tc_capture_wait(struct tc_capture *capture, int extra_fd, int timeout_ms,
		     struct tc_capture_news *news);

/* Ends the recorders once they have emptied the kernel's buffers, or have got stuck. */
void tc_capture_drain(struct tc_capture *capture, bool no_timeout);
/* Lends the state of the recording now, until the next call. A failure here only cuts it short. */
struct tc_ending tc_capture_ending(struct tc_capture *capture);
/* Hands the destination the text of each latency tracer. */
void tc_capture_texts(struct tc_capture *capture, const char *file);
/* Sets *FINISHED if the destination has the recording. Fails also if that was cut short. */
int tc_capture_finish(struct tc_capture *capture, struct tc_ending *ending,
		      struct tc_recording_result *summary, bool *finished, struct tc_error *err);
