/* The flight recorder: decides when a running recording yields a file, and has it made. */
#pragma once

#include "session/capture.h"
#include "session/session.h"

struct tc_flight {
	const struct tc_session_options *options;
	/*
	 * A small buffer of our own holds the chosen event, since the recorded pages pass unseen.
	 */
	struct tc_plan watch_plan;
	struct tc_setup *watch_setup;
	char watch_name[48];
	int watch_fd; /* readable once that event has fired, or -1 */

	uint64_t rotated_at, rotated_bytes;
	uint64_t snapshot_at;
	bool snapshot_wanted;

	struct tc_tripwire tripwire; /* if it is open, `watch_fd` is its instance's */
	uint64_t tended_at;
	uint64_t measured;	  /* the longest that it has told of, for the next snapshot */
	uint64_t *examined_bytes; /* by recorder, where there is no tripwire */
};

/* OPTIONS is lent. Close it after a failure too. */
int tc_flight_open(struct tc_flight *flight, const struct tc_capture *capture,
		   const struct tc_session_options *options, struct tc_error *err);
int tc_flight_close(struct tc_flight *flight, struct tc_error *err);

/* Call it just before tracing is switched on. */
int tc_flight_start(struct tc_flight *flight, const struct tc_capture *capture,
		    struct tc_error *err);
/* What to wait for next: a descriptor or -1, and milliseconds or -1. */
int tc_flight_fd(const struct tc_flight *flight);
int tc_flight_timeout(const struct tc_flight *flight);
/* Takes its own share of NEWS, and makes any file that is due. That may add to NEWS. */
void tc_flight_attend(struct tc_flight *flight, struct tc_capture *capture,
		      struct tc_capture_news *news);
/* Before tracing stops: has what is new examined. */
void tc_flight_end(struct tc_flight *flight, struct tc_capture *capture,
		   struct tc_capture_news *news);
