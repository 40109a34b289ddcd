/* A recording from start to end: set up the kernel, run, drain, undo, finish. */
#pragma once

#include "session/source.h"
#include "session/tripwire.h"

/* Snapshots that may hold a long latency. The zero value makes none. */
struct tc_catch_plan {
	/* Where the kernel cannot measure it, every part of the trace gets into a snapshot. */
	struct tc_tripwire_plan tripwire;
	uint64_t bytes_per_cpu; /* that the destination keeps */
	/*
	 * Keeps or removes the file, and returns the threshold from now on. MEASURED is the longest
	 * that the kernel has told of since the last call, or 0.
	 */
	uint64_t (*examine)(void *context, const char *path, uint64_t measured);
	void *context;
};

/* Files made while the recording goes on. These need a destination that has `checkpoint`. */
struct tc_flight_plan {
	uint64_t rotate_bytes;
	uint64_t rotate_ns;
	const char *snapshot_event; /* as for -e */
	const char *snapshot_filter;
	struct tc_catch_plan catching;
};

/* The zero value is a plain recording. Every hook may be NULL. */
struct tc_session_options {
	struct tc_flight_plan flight;
	struct tc_sources *sources; /* lent; may be NULL */

	/* Nothing is changed yet. This may define events, and add them to the plan. */
	int (*opened)(void *context, struct tc_setup *setup, struct tc_error *err);
	/*
	 * All is set up and tracing is about to be switched on. COMMAND is the pid of the plan's
	 * command, which has not run yet, or 0. Changes go through tc_setup_journal(SETUP).
	 */
	int (*prepared)(void *context, struct tc_setup *setup, pid_t command, struct tc_error *err);
	/* Tracing is on, and the command runs. */
	void (*started)(void *context);
	/* A rotation or a snapshot has made a file. */
	void (*saved)(void *context, const struct tc_recording_result *summary);
	void *context;
};

struct tc_session_result {
	bool finished; /* the destination has the recording, even if cut short: see `summary` */
	struct tc_recording_result summary;
	int stop_signal;    /* the one that ended the recording, or 0 */
	int command_status; /* as from waitpid; -1 if there was no command or it has not ended */
};

/*
 * Records until the command ends, the tasks of -P end, the destination says so or a signal comes.
 * A recording that was cut short fails, but is still finished. OPTIONS may be NULL. The caller
 * frees DESTINATION. The signals of session/signals.h stay blocked afterwards.
 */
int tc_session_run(const struct tc_plan *plan, struct tc_destination *destination,
		   const struct tc_session_options *options, const struct tc_log *log,
		   struct tc_session_result *result, struct tc_error *err);
