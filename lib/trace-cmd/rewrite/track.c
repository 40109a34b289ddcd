#include "rewrite/track.h"

#include <inttypes.h>

#include "stream/seek.h"

static uint64_t corrected(const struct tc_track *track, uint64_t time)
{
	return track->input->clock ? tc_clock_correct(track->input->clock, track->cpu, time) : time;
}

static void note_page_damage(struct tc_track *track)
{
	const bool is_plain = track->run.stored_at == track->run.offset;
	const uint64_t within = (track->next_page - 1) * track->layout.page_size + track->walk.at;
	struct tc_error err;

	tc_error_set(&err, EBADMSG, "%s: damaged at offset %" PRIu64 ": CPU %u: %s",
		     track->input->path, track->run.stored_at + (is_plain ? within : 0), track->cpu,
		     track->walk.damage);
	tc_note_damage(&track->input->damage, &err);
}

static const char *next_page(struct tc_track *track)
{
	struct tc_error err;

	while (track->next_page >= track->run.count) {
		const int result = tc_pages_next(track->pages, &track->run, &err);

		track->next_page = 0;
		if (result < 0)
			tc_note_damage(&track->input->damage, &err);
		if (!result || (result < 0 && err.code == ENOMEM))
			return NULL;
	}
	return track->run.bytes.data + track->next_page++ * track->layout.page_size;
}

void tc_track_leave_page(struct tc_track *track)
{
	const char *page;

	track->lost = 0;
	track->has_event = false;
	while (!track->has_event && (page = next_page(track))) {
		const int64_t before = track->lost;

		tc_page_walk_start(&track->walk, &track->layout, page);
		track->follows_empty_mark = before;
		if (before < 0 || track->walk.lost < 0 ||
		    __builtin_add_overflow(before, track->walk.lost, &track->lost))
			track->lost = TC_PAGE_LOST_UNKNOWN;
		track->has_event = tc_page_next(&track->walk, &track->record);
		if (track->walk.damage)
			note_page_damage(track);
	}
	track->starts_page = true;
	track->time = corrected(track, track->record.time);
}

void tc_track_advance(struct tc_track *track)
{
	if (tc_page_next(&track->walk, &track->record)) {
		track->starts_page = false;
		track->lost = 0;
		track->time = corrected(track, track->record.time);
		return;
	}
	if (track->walk.damage)
		note_page_damage(track);
	tc_track_leave_page(track);
}

bool tc_track_whole_page(const struct tc_track *track, struct tc_whole_page *page)
{
	struct tc_page_record record = track->record;
	struct tc_page_walk walk = track->walk;
	uint32_t events = 1;

	if (!track->starts_page || track->follows_empty_mark)
		return false;
	while (tc_page_next(&walk, &record))
		events++;
	*page = (struct tc_whole_page){ walk.page, events, corrected(track, record.time) };
	return !walk.damage;
}

int tc_track_open(struct tc_track *track, struct tc_track_input *input, size_t buffer, uint32_t cpu,
		  uint64_t from, struct tc_error *err)
{
	const struct tc_metadata *meta = tc_reader_metadata(input->reader);

	track->input = input;
	track->cpu = cpu;
	track->layout =
		(struct tc_page_layout){ tc_reader_buffer(input->reader, buffer)->page_size,
					 tc_metadata_kernel_long_size(meta), meta->big_endian };
	track->pages = tc_pages_open(input->reader, buffer, cpu, err);
	if (!track->pages)
		return -1;
	if (from)
		tc_seek_time(track->pages, &track->layout, input->clock, cpu, from, &track->run);
	tc_track_leave_page(track);
	while (track->has_event && track->time < from)
		tc_track_advance(track);
	return 0;
}

void tc_track_close(struct tc_track *track)
{
	tc_pages_free(TC_TAKE(track->pages));
	tc_buf_free(&track->run.bytes);
}
