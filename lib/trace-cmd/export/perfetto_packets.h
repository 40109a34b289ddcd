/* The packets of a Perfetto trace, as perfetto_trace.proto defines them. */
#pragma once

#include "event/task_states.h"
#include "table/tables.h"

enum tc_track_event {
	TC_SLICE_BEGIN = 1,
	TC_SLICE_END,
	TC_INSTANT,
	TC_COUNTER,
};

/* Above every pid that Linux gives out, and easy to take off by eye. */
#define TC_PERFETTO_PID_STEP 10000000

/*
 * One input file. All go in as one machine, each with CPUs and pids after those of the one before:
 * Perfetto 47 numbers each machine's sets of arguments from 1, in one table, and so mixes them up.
 */
struct tc_perfetto {
	struct tc_buf *out;
	uint32_t index, first_cpu;
	const char *state_letters; /* see perfetto_states.h */
	uint64_t *last_id;	   /* of tracks and names, over all files */
	struct tc_map names;	   /* from a caller's key to the id */
	struct tc_buf scratch;
};

void tc_perfetto_free(struct tc_perfetto *perfetto);

/* UNAME is the trace's "Linux HOST RELEASE MACHINE", or "". Only the first file's is written. */
void tc_perfetto_start(struct tc_perfetto *perfetto, const char *uname);

/* These give the track's id. TRACK is 0 for a new one; TGID and PARENT may be 0. */
uint64_t tc_perfetto_thread(struct tc_perfetto *perfetto, uint64_t track, int32_t pid, int32_t tgid,
			    struct tc_bytes name);
uint64_t tc_perfetto_track(struct tc_perfetto *perfetto, uint64_t parent, struct tc_bytes name,
			   bool is_counter);

/* A name that recurs is written once, and then goes by the id that this gives. KEY is not 0. */
uint64_t tc_perfetto_known_name(const struct tc_perfetto *perfetto, uint64_t key);
uint64_t tc_perfetto_add_name(struct tc_perfetto *perfetto, uint64_t key, struct tc_bytes name);

struct tc_track_entry {
	enum tc_track_event type;
	uint64_t track, time;
	uint64_t name_id;	     /* or 0, and then: */
	struct tc_bytes name;	     /* may be empty */
	const struct tc_row *fields; /* or NULL */
	int64_t value;		     /* of a counter */
};

void tc_perfetto_event(struct tc_perfetto *perfetto, const struct tc_track_entry *entry);

/* A kind of event that Perfetto itself understands, and builds its CPU and thread views from. */
struct tc_native_event {
	uint32_t number; /* 0 if it is not one */
	const struct tc_field *fields[7];
	char kinds[7]; /* of each field: see tc_perfetto_native_of */
	struct tc_task_states states;
};

struct tc_native_event tc_perfetto_native_of(const struct tc_format *format);
void tc_perfetto_native(struct tc_perfetto *perfetto, const struct tc_native_event *native,
			const struct tc_row *row);
/* Whatever bears PID after this is another thread. */
void tc_perfetto_end_thread(struct tc_perfetto *perfetto, uint32_t cpu, uint64_t time, int32_t pid);
void tc_perfetto_loss(struct tc_perfetto *perfetto, uint32_t cpu);
