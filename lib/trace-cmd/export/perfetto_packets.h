/* The packets of a Perfetto trace, as perfetto_trace.proto defines them. */
#pragma once

#include "export/tables.h"

enum tc_track_event {
	TC_SLICE_BEGIN = 1,
	TC_SLICE_END,
	TC_INSTANT,
	TC_COUNTER,
};

/* One input file: Perfetto keeps each machine's CPUs and threads apart. */
struct tc_perfetto {
	struct tc_buf *out;
	uint32_t machine;
	uint64_t *last_id;   /* of tracks and names, over all machines */
	struct tc_map names; /* from a caller's key to the id */
	struct tc_buf scratch;
};

void tc_perfetto_free(struct tc_perfetto *perfetto);

/* UNAME is the trace's "Linux HOST RELEASE MACHINE", or "". */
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
};

struct tc_native_event tc_perfetto_native_of(const struct tc_format *format);
void tc_perfetto_native(struct tc_perfetto *perfetto, const struct tc_native_event *native,
			const struct tc_row *row);
void tc_perfetto_loss(struct tc_perfetto *perfetto, uint32_t cpu);
