#include "rewrite/split_cpu.h"

#include "ring/builder.h"
#include "stream/tournament.h"

static bool takes(const struct tc_share *share, uint64_t events, uint64_t time)
{
	return events <= share->events && time <= share->last_time;
}

static void count_mark(struct tc_split_cpu *cpu)
{
	if (cpu->track.lost == TC_PAGE_LOST_UNKNOWN)
		cpu->uncounted = true;
	else
		cpu->marked += (uint64_t)cpu->track.lost;
}

/* Builds a page from the share's events on the track's current page. */
static void rebuild_page(struct tc_split_cpu *cpu, void *page)
{
	struct tc_track *track = &cpu->track;
	struct tc_page_builder builder;

	tc_page_builder_start(&builder, &track->layout, page, track->lost);
	track->lost = 0;
	while (track->has_event && !(builder.events && track->starts_page) &&
	       takes(&cpu->share, 1, track->time)) {
		if (tc_page_builder_add(&builder, track->record.time, track->record.data,
					track->record.size))
			cpu->share.events--;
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

int tc_split_cpu_copy(struct tc_split_cpu *cpu, struct tc_writer *writer, struct tc_error *err)
{
	struct tc_track *track = &cpu->track;
	const size_t page_size = track->layout.page_size;
	TC_AUTO_BUF struct tc_buf pages = { 0 };

	cpu->uncounted = false;
	/* A mark after the last event gets a page of its own. */
	while (track->has_event ? cpu->share.pages && takes(&cpu->share, 1, track->time)
				: track->lost) {
		char *page = tc_buf_reserve(&pages, page_size);
		struct tc_whole_page whole;

		if (!page)
			return tc_fail_memory(err);
		count_mark(cpu);
		if (track->has_event && tc_track_whole_page(track, &whole) &&
		    takes(&cpu->share, whole.events, whole.last_time)) {
			memcpy(page, whole.bytes, page_size);
			cpu->share.events -= whole.events;
			tc_track_leave_page(track);
		} else {
			rebuild_page(cpu, page);
		}
		cpu->share.pages--;
		pages.size += page_size;
		if (pages.size < 256 * TC_KIB)
			continue;
		if (tc_writer_add_pages(writer, cpu->buffer, track->cpu, pages.data, pages.size,
					err))
			return -1;
		pages.size = 0;
	}
	return tc_writer_add_pages(writer, cpu->buffer, track->cpu, pages.data, pages.size, err);
}

static uint64_t scout_time(const struct tc_split_cpu *cpu)
{
	return cpu->scout.has_event ? tc_tournament_time(cpu->scout.time) : TC_TOURNAMENT_ENDED;
}

int tc_split_cpus_deal(struct tc_split_cpu *cpus, size_t count, uint64_t events, uint64_t last,
		       struct tc_error *err)
{
	TC_AUTO_FREE uint64_t *times = tc_allocate((count + 1) * sizeof(*times), err);
	TC_AUTO(tc_tournament_free) struct tc_tournament tournament = { 0 };

	if (!times)
		return -1;
	for (size_t i = 0; i < count; i++) {
		cpus[i].share.events = 0;
		times[i] = scout_time(&cpus[i]);
	}
	if (tc_tournament_start(&tournament, times, count, err))
		return -1;
	for (; events && tournament.winner.time != TC_TOURNAMENT_ENDED; events--) {
		struct tc_split_cpu *cpu = &cpus[tournament.winner.lane];

		if (cpu->scout.time > last)
			break;
		cpu->share.events++;
		tc_track_advance(&cpu->scout);
		tc_tournament_replay(&tournament, scout_time(cpu));
	}
	return 0;
}
