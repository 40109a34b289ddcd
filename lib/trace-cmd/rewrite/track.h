/*
 * A walk over one CPU's events that knows their pages, so that whole pages can be copied as such.
 */
#pragma once

#include "rewrite/new_file.h"
#include "ring/page.h"
#include "stream/clock.h"

/* What the tracks of one file share. */
struct tc_track_input {
	struct tc_reader *reader;
	const char *path;
	const struct tc_clock *clock;  /* NULL: times stay as stored, and none is sought */
	struct tc_first_damage damage; /* tracks pass over it */
};

struct tc_track {
	struct tc_track_input *input;
	uint32_t cpu;
	struct tc_page_layout layout;

	/* The next event. */
	bool has_event;
	struct tc_page_record record;
	uint64_t time; /* with the clock's corrections */
	bool starts_page;
	bool follows_empty_mark; /* its page's own mark does not tell all of `lost` */
	int64_t lost; /* just before it, or before the end: 0, a count or TC_PAGE_LOST_UNKNOWN */

	struct tc_pages *pages;
	struct tc_page_run run;
	size_t next_page; /* in the run */
	struct tc_page_walk walk;
};

/* Fills the zeroed TRACK, which then stands at its first event from time FROM on. */
int tc_track_open(struct tc_track *track, struct tc_track_input *input, size_t buffer, uint32_t cpu,
		  uint64_t from, struct tc_error *err);
void tc_track_close(struct tc_track *track);

void tc_track_advance(struct tc_track *track);

/* The page of an event that starts one. */
struct tc_whole_page {
	const void *bytes;
	uint32_t events;
	uint64_t last_time;
};

/* False if the track is not at the start of a page that can be copied as it is. */
bool tc_track_whole_page(const struct tc_track *track, struct tc_whole_page *page);
/* Moves on to the first event of a later page. */
void tc_track_leave_page(struct tc_track *track);
