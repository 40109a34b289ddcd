#include "rewrite/lane.h"

#include "ring/builder.h"
#include "stream/tournament.h"

static bool takes(const struct tc_share *share, uint64_t events, uint64_t time)
{
	return events <= share->events && time <= share->last_time;
}

static void count_mark(struct tc_split_lane *lane)
{
	if (lane->track.lost == TC_PAGE_LOST_UNKNOWN)
		lane->uncounted = true;
	else
		lane->marked += (uint64_t)lane->track.lost;
}

/* Builds a page from the share's events on the track's current page. */
static void rebuild_page(struct tc_split_lane *lane, void *page)
{
	struct tc_track *track = &lane->track;
	struct tc_page_builder builder;

	tc_page_builder_start(&builder, &track->layout, page, track->lost);
	track->lost = 0;
	while (track->has_event && !(builder.events && track->starts_page) &&
	       takes(&lane->share, 1, track->time)) {
		if (tc_page_builder_add(&builder, track->record.time, track->record.data,
					track->record.size))
			lane->share.events--;
		else if (builder.events)
			break;
		tc_track_advance(track);
		if (!builder.events)
			break;
	}
	if (!builder.events)
		tc_store(page, 8, track->layout.big_endian, track->record.time);
	tc_page_builder_end(&builder);
}

int tc_split_lane_copy(struct tc_split_lane *lane, struct tc_writer *writer, struct tc_error *err)
{
	struct tc_track *track = &lane->track;
	const size_t page_size = track->layout.page_size;
	TC_AUTO_BUF struct tc_buf pages = { 0 };

	lane->uncounted = false;
	/* A mark after the last event gets a page of its own. */
	while (track->has_event ? lane->share.pages && takes(&lane->share, 1, track->time)
				: track->lost) {
		char *page = tc_buf_reserve(&pages, page_size);
		struct tc_whole_page whole;

		if (!page)
			return tc_fail_memory(err);
		count_mark(lane);
		if (track->has_event && tc_track_whole_page(track, &whole) &&
		    takes(&lane->share, whole.events, whole.last_time)) {
			memcpy(page, whole.bytes, page_size);
			lane->share.events -= whole.events;
			tc_track_leave_page(track);
		} else {
			rebuild_page(lane, page);
		}
		lane->share.pages--;
		pages.size += page_size;
		if (pages.size < 256 * TC_KIB)
			continue;
		if (tc_writer_add_pages(writer, lane->buffer, track->cpu, pages.data, pages.size,
					err))
			return -1;
		pages.size = 0;
	}
	return tc_writer_add_pages(writer, lane->buffer, track->cpu, pages.data, pages.size, err);
}

static uint64_t scout_time(const struct tc_split_lane *lane)
{
	return lane->scout.has_event ? tc_tournament_time(lane->scout.time) : TC_TOURNAMENT_ENDED;
}

int tc_split_lanes_deal(struct tc_split_lane *lanes, size_t count, uint64_t events, uint64_t last,
			struct tc_error *err)
{
	TC_AUTO_FREE uint64_t *times = tc_allocate((count + 1) * sizeof(*times), err);
	TC_AUTO(tc_tournament_free) struct tc_tournament tournament = { 0 };

	if (!times)
		return -1;
	for (size_t i = 0; i < count; i++) {
		lanes[i].share.events = 0;
		times[i] = scout_time(&lanes[i]);
	}
	if (tc_tournament_start(&tournament, times, count, err))
		return -1;
	for (; events && tournament.winner.time != TC_TOURNAMENT_ENDED; events--) {
		struct tc_split_lane *lane = &lanes[tournament.winner.lane];

		if (lane->scout.time > last)
			break;
		lane->share.events++;
		tc_track_advance(&lane->scout);
		tc_tournament_replay(&tournament, scout_time(lane));
	}
	return 0;
}
