#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/mman.h>

#include "ring/builder.h"
#include "stream/state.h"
#include "support/trace_builder.h"

#define EVENTS 6000

static struct tc_error err;

static struct tc_stream *open_stream(struct trace_builder *trace, const char *compression)
{
	TC_AUTO_CLOSE int fd = memfd_create("trace", 0);
	struct tc_stream *stream = tc_stream_new(NULL, &err);
	struct tc_file_format format = { 0 };
	char path[32];

	assert_int_equal(tc_file_format_choose(&format, 7, compression, &err), 0);
	trace_write_fd(trace, fd, format);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_non_null(tc_stream_add_file(stream, path, NULL, &err));
	return stream;
}

static uint64_t number(const struct tc_event *event, const char *field)
{
	return tc_field_number(tc_format_field(event->format, field), event->data, event->size);
}

/*
 * Times never go back, and repeat often; ties go to the lowest CPU, so the order is that of `pid`.
 */
static struct trace_builder *random_trace(unsigned seed, uint32_t cpus, uint64_t times[EVENTS])
{
	struct trace_builder *trace =
		trace_new((struct trace_shape){ .cpus = cpus, .big_endian = seed % 2 });
	struct trace_when when = { .time = 1000 };

	for (int i = 0; i < EVENTS; i++) {
		const uint32_t cpu = (uint32_t)rand_r(&seed) % cpus;
		char value[32];

		if (cpu < when.cpu || rand_r(&seed) % 2)
			when.time +=
				1 +
				(rand_r(&seed) % 100 ? 50 : UINT64_C(1) << (rand_r(&seed) % 40));
		when.cpu = cpu;
		times[i] = when.time;
		snprintf(value, sizeof(value), "pid=%d", i);
		trace_event(trace, when, i % 10 ? "sched_waking" : "sched_wakeup", value);
	}
	return trace;
}

static void any_range_of_any_kinds_comes_in_order(void **state TC_UNUSED)
{
	static const uint32_t cpu_counts[] = { 1, 2, 3, 7, 100 };
	static uint64_t times[EVENTS];
	static struct tc_sieve sieve;

	for (unsigned seed = 0; seed < 20; seed++) {
		struct trace_builder *trace = random_trace(seed, cpu_counts[seed % 5], times);
		struct tc_stream *stream = open_stream(trace, seed % 4 < 2 ? "none" : "zstd");
		const struct tc_trace *file = tc_stream_trace(stream, 0);
		const uint64_t from = seed < 5 ? 0 : times[seed * 251],
			       to = times[EVENTS - 1 - seed];
		const bool skips = seed % 3 == 0;

		tc_stream_set_range(stream, from, to);
		tc_stream_set_readers(stream, seed % 3);
		sieve.rules[tc_catalog_find(file->catalog, NULL, "sched_waking")->id] =
			TC_SIFT_DROP;
		if (skips)
			tc_stream_sift(stream, file, &sieve);
		for (int i = 0; i < EVENTS; i++) {
			const struct tc_event *event;

			if (times[i] < from || times[i] > to || (skips && i % 10))
				continue;
			event = tc_stream_next(stream);
			assert_non_null(event);
			assert_int_equal(number(event, "pid"), i);
			assert_int_equal(event->time, times[i]);
		}
		assert_null(tc_stream_next(stream));
		assert_null(tc_stream_next(stream));
		assert_int_equal(tc_stream_check(stream, &err), 0);
		tc_stream_free(stream);
		trace_free(trace);
	}
}

/* Times are near each other, far apart, or going back. */
static uint64_t wild_time(unsigned *seed, uint64_t last)
{
	const uint64_t step = (uint64_t)(rand_r(seed) % 3)
			      << (rand_r(seed) % 2 ? 0 : rand_r(seed) % 64);

	return tc_tournament_time(rand_r(seed) % 4 ? last + step : last - step);
}

static void the_earliest_lane_wins_at_any_distance(void **state TC_UNUSED)
{
	for (unsigned seed = 1, count = 1; count < 40; count++) {
		TC_AUTO(tc_tournament_free) struct tc_tournament tournament = { 0 };
		uint64_t times[40];

		for (size_t lane = 0; lane < count; lane++)
			times[lane] = wild_time(&seed, 1000);
		assert_int_equal(tc_tournament_start(&tournament, times, count, &err), 0);
		for (size_t left = count; left;) {
			size_t earliest = 0;

			for (size_t lane = 0; lane < count; lane++)
				earliest = times[lane] < times[earliest] ? lane : earliest;
			assert_int_equal(tournament.winner.lane, earliest);
			assert_int_equal(tournament.winner.time, times[earliest]);
			times[earliest] = rand_r(&seed) % 100 ? wild_time(&seed, times[earliest])
							      : TC_TOURNAMENT_ENDED;
			left -= times[earliest] == TC_TOURNAMENT_ENDED;
			tc_tournament_replay(&tournament, times[earliest]);
		}
		assert_int_equal(tournament.winner.time, TC_TOURNAMENT_ENDED);
	}
}

struct walked {
	size_t losses, calls;
	size_t windows; /* calls after which the merge in bulk had room for a longer window */
};

/* Frees TRACE. */
static struct walked walk_both_ways(struct trace_builder *trace, unsigned round, size_t at_once)
{
	static struct tc_brief events[TC_BULK_EVENTS];
	struct tc_stream *one = open_stream(trace, "none");
	struct tc_stream *many = open_stream(trace, round % 2 ? "none" : "zstd");
	struct walked walked = { 0 };
	uint64_t length = 0;

	tc_stream_set_readers(many, round % 3);
	for (size_t count; (count = tc_stream_next_many(many, events, at_once)); walked.calls++) {
		assert_in_range(count, 1, at_once);
		walked.windows += walked.calls && many->window_length > length;
		length = many->window_length;
		for (size_t i = 0; i < count; i++) {
			const struct tc_event *wanted = tc_stream_next(one);
			struct tc_event expanded, *got = &expanded;

			tc_brief_expand(&events[i], tc_stream_places(many), got);
			assert_true(got->time == wanted->time && got->cpu == wanted->cpu);
			assert_int_equal(got->lost, wanted->lost);
			assert_int_equal(tc_stream_loss_ahead(many, got->buffer),
					 tc_stream_loss_ahead(one, wanted->buffer));
			if (wanted->data)
				assert_memory_equal(got->data, wanted->data, wanted->size);
			walked.losses += !got->data;
		}
	}
	assert_null(tc_stream_next(one));
	tc_stream_free(one);
	tc_stream_free(many);
	trace_free(trace);
	return walked;
}

static void many_at_once_are_as_one_by_one(void **state TC_UNUSED)
{
	for (unsigned round = 0, seed = 1; round < 8; round++) {
		struct trace_builder *trace = trace_new((struct trace_shape){ .cpus = 1 + round });
		struct walked walked;

		for (uint64_t time = 1; time < 20000; time++) {
			const uint32_t cpu = (uint32_t)rand_r(&seed) % (1 + round);

			if (time % 1000 == 0)
				trace_lose(trace, cpu, 3);
			trace_event(trace, ((struct trace_when){ cpu, time / 2, (int)time }),
				    "sched_waking", "pid=1");
		}
		walked = walk_both_ways(trace, round, 50);
		assert_int_equal(walked.losses, 19);
		assert_in_range(walked.calls, 400, 1000);
	}
}

/* Times tie, go back, stand still for longer than a window, and leap further than a key reaches. */
static void the_merge_in_bulk_keeps_the_order(void **state TC_UNUSED)
{
	static const uint32_t cpu_counts[] = { 1, 2, 3, 5, 8, 31, 32, 33 };

	for (unsigned round = 0, seed = 1; round < TC_COUNT(cpu_counts); round++) {
		const uint32_t cpus = cpu_counts[round];
		struct trace_builder *trace = trace_new((struct trace_shape){ .cpus = cpus });
		uint64_t time = 1000000;
		struct walked walked;

		for (int i = 1; i < 30000; i++) {
			const uint32_t cpu = (uint32_t)rand_r(&seed) % cpus;
			const uint64_t back =
				rand_r(&seed) % 200 ? 0 : (uint64_t)rand_r(&seed) % 99;

			if (i % 7000 == 0)
				time += UINT64_C(1) << 50;
			else if (i % 7000 < 5500)
				time += (uint64_t)rand_r(&seed) % 3;
			if (i == 29000 && cpus <= 8)
				trace_lose(trace, cpu, 3);
			trace_event(trace, ((struct trace_when){ cpu, time - back, i }),
				    "sched_waking", "pid=1");
		}
		walked = walk_both_ways(trace, round, TC_BULK_EVENTS);
		assert_int_equal(walked.losses, cpus <= 8);
		assert_int_equal(walked.windows > 0, cpus <= 32);
	}
}

static void peeking_crosses_batches(void **state TC_UNUSED)
{
	struct trace_builder *trace = trace_new((struct trace_shape){ .cpus = 2 });
	struct tc_stream *stream;
	struct tc_extent extent;
	size_t pairs = 0;

	trace_numbers(trace, 40000);
	stream = open_stream(trace, "zstd");
	for (const struct tc_event *event; (event = tc_stream_next(stream)); pairs++) {
		const struct tc_event *next = tc_stream_peek(stream);

		tc_stream_drop_peeked(stream);
		assert_int_equal(number(next, "seq"), number(event, "seq") + 2);
	}
	assert_int_equal(pairs, 20000);
	extent = tc_stream_extent(tc_stream_buffer(stream, 0), 1);
	assert_int_equal(extent.first_time, TC_NS_PER_SECOND + 1000);
	assert_int_equal(extent.last_time, TC_NS_PER_SECOND + 39999 * UINT64_C(1000));
	tc_stream_free(stream);
	trace_free(trace);
}

static void a_gap_is_known_from_its_start(void **state TC_UNUSED)
{
	struct trace_builder *trace = trace_new((struct trace_shape){ .cpus = 2 });
	const struct tc_event *event;
	struct tc_stream *stream;

	trace_numbers(trace, 4);
	trace_lose(trace, 0, 17);
	trace_numbers(trace, 1);
	stream = open_stream(trace, "none");
	for (int i = 0; i < 4; i++) {
		event = tc_stream_next(stream);
		assert_int_equal(tc_stream_loss_ahead(stream, event->buffer), i >= 2);
	}
	event = tc_stream_next(stream);
	assert_null(event->data);
	assert_int_equal(event->lost, 17);
	assert_int_equal(event->buffer->trace->marked_lost, 17);
	assert_false(tc_stream_loss_ahead(stream, event->buffer));
	tc_stream_free(stream);
	trace_free(trace);
}

static void clocks_are_corrected_in_order(void **state TC_UNUSED)
{
	/* Two samples: at 1000 the host is 500 ahead, at 2000 it is 700 ahead. */
	static const uint64_t samples[] = { 1000, 2000, 500, 700, 1, 1 };
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { 0 };
	TC_AUTO_BUF struct tc_buf shift = { 0 };
	const uint32_t tsc[4] = { htole32(3), htole32(1) };
	struct tc_clock *clock;

	tc_buf_add_integer(&shift, 99, 8, false);
	tc_buf_add_integer(&shift, 1, 4, false);
	tc_buf_add_integer(&shift, 1, 4, false);
	tc_buf_add_integer(&shift, 2, 4, false);
	for (size_t i = 0; i < TC_COUNT(samples); i++)
		tc_buf_add_integer(&shift, samples[i], 8, false);
	tc_metadata_add_option(&meta, TC_OPTION_TIME_SHIFT, shift.data, shift.size, &err);
	tc_metadata_add_option(&meta, TC_OPTION_TSC2NSEC, tsc, sizeof(tsc), &err);
	tc_metadata_add_text_option(&meta, TC_OPTION_DATE, "0x2", &err);

	clock = tc_clock_new(&meta, &(struct tc_trace_options){ .offset = -1 }, NULL, &err);
	assert_int_equal(tc_clock_correct(clock, 0, 1500), (1500 + 600) * 3 / 2 + 1999);
	assert_int_equal(tc_clock_correct(clock, 0, 3000), (3000 + 900) * 3 / 2 + 1999);
	assert_int_equal(tc_clock_correct(clock, 1, UINT64_C(1) << 63), (UINT64_C(3) << 62) + 1999);
	assert_true(tc_clock_gives_nanoseconds(clock, "x86-tsc"));
	tc_clock_free(clock);

	clock = tc_clock_new(&meta, &(struct tc_trace_options){ .raw_times = true }, NULL, &err);
	assert_int_equal(tc_clock_correct(clock, 0, 1500), 1500);
	assert_false(tc_clock_gives_nanoseconds(clock, "x86-tsc"));
	tc_clock_free(clock);
}

static void pages_of_the_kernel_are_walked(void **state TC_UNUSED)
{
	const struct tc_page_layout layout = { 256, 4, false };
	/* A discarded event, an absolute stamp, an event, and a length that runs off the page. */
	const uint32_t words[] = { 100, 0,	    44, 29 | 5 << 5, 8, 0,   31 | 7 << 5,
				   1,	2 | 3 << 5, 11, 22,	     0, 400, 0 };
	uint8_t page[256] = { 0 };
	struct tc_page_record record;
	struct tc_page_walk walk;

	for (size_t i = 0; i < TC_COUNT(words); i++)
		tc_store(page + 4 * i, 4, false, words[i]);
	tc_page_walk_start(&walk, &layout, page);
	assert_true(tc_page_next(&walk, &record));
	assert_int_equal(record.time, (1 << 27) + 7 + 3);
	assert_int_equal(record.size, 8);
	assert_int_equal(record.data[4], 22);
	assert_false(tc_page_next(&walk, &record));
	assert_string_equal(walk.damage, "a record runs past the end of its page");
	assert_int_equal(walk.at, 44);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_range_of_any_kinds_comes_in_order),
		cmocka_unit_test(peeking_crosses_batches),
		cmocka_unit_test(the_earliest_lane_wins_at_any_distance),
		cmocka_unit_test(many_at_once_are_as_one_by_one),
		cmocka_unit_test(the_merge_in_bulk_keeps_the_order),
		cmocka_unit_test(a_gap_is_known_from_its_start),
		cmocka_unit_test(clocks_are_corrected_in_order),
		cmocka_unit_test(pages_of_the_kernel_are_walked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
