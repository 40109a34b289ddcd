#include "rewrite/lane.h"

#include "ring/builder.h"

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

static bool is_sooner(const struct tc_split_lane *a, const struct tc_split_lane *b)
{
	return a->scout.time < b->scout.time || (a->scout.time == b->scout.time && a < b);
}

static void sift_down(struct tc_split_lane **heap, size_t count, size_t at)
{
	struct tc_split_lane *sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && is_sooner(heap[child + 1], heap[child]);
		if (!is_sooner(heap[child], sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

int tc_split_lanes_deal(struct tc_split_lane *lanes, size_t count, uint64_t events, uint64_t last,
			struct tc_error *err)
{
	TC_AUTO_FREE struct tc_split_lane **heap = tc_allocate((count + 1) * sizeof(*heap), err);
	size_t waiting = 0;

	if (!heap)
		return -1;
	for (size_t i = 0; i < count; i++) {
		lanes[i].share.events = 0;
		if (lanes[i].scout.has_event)
			heap[waiting++] = &lanes[i];
	}
	for (size_t i = waiting / 2; i--;)
		sift_down(heap, waiting, i);
	for (; events && waiting && heap[0]->scout.time <= last; events--) {
		heap[0]->share.events++;
		tc_track_advance(&heap[0]->scout);
		if (!heap[0]->scout.has_event)
			heap[0] = heap[--waiting];
		sift_down(heap, waiting, 0);
	}
	return 0;
}
