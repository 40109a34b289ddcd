/* Packing partly filled pages, and removing the recorders' own system calls. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <sys/mman.h>

#include "base/io.h"
#include "recorder/append.h"
#include "recorder/own_events.h"
#include "ring/builder.h"

#define PAGE 512
#define MOST_PAGES 400
#define CALL 7
#define RECORDER 1234

struct event {
	uint64_t time;
	int64_t lost; /* before it */
	uint32_t size;
	uint8_t data[128];
};

struct events {
	size_t count;
	struct event items[MOST_PAGES * PAGE / 12];
};

static struct tc_error err;
static struct events wanted, got;
static uint8_t pages[MOST_PAGES * PAGE];

/* Most pages hold a few events; some are full, some mark a loss, and some gaps are long. */
static void make_pages(const struct tc_page_layout *layout, unsigned seed)
{
	uint64_t time = 1;

	for (uint8_t *page = pages; page < pages + sizeof(pages); page += PAGE) {
		struct tc_page_builder builder;

		tc_page_builder_start(&builder, layout, page, rand_r(&seed) % 20 ? 0 : 5);
		for (int left = rand_r(&seed) % 10 ? 1 + rand_r(&seed) % 2 : PAGE; left; left--) {
			uint8_t data[128];

			memset(data, rand_r(&seed), sizeof(data));
			tc_store(data, 2, layout->big_endian, CALL + (uint64_t)(rand_r(&seed) % 2));
			tc_store(data + 4, 4, layout->big_endian,
				 RECORDER + (uint64_t)(builder.lost ? 1 : rand_r(&seed) % 2));
			time += (uint64_t)rand_r(&seed) >> rand_r(&seed) % 32;
			if (!tc_page_builder_add(&builder, time, data,
						 rand_r(&seed) % 10
							 ? 8 + 4 * (uint32_t)(rand_r(&seed) % 6)
							 : 128))
				break;
		}
		tc_page_builder_end(&builder);
	}
}

static void list_events(const struct tc_page_layout *layout, size_t size, struct events *list)
{
	struct tc_page_record record;
	struct tc_page_walk walk;

	memset(list, 0, sizeof(*list));
	for (size_t at = 0; at < size; at += PAGE) {
		tc_page_walk_start(&walk, layout, pages + at);
		list->items[list->count].lost = walk.lost;
		while (tc_page_next(&walk, &record)) {
			struct event *event = &list->items[list->count++];

			event->time = record.time;
			event->size = record.size;
			memcpy(event->data, record.data, record.size);
		}
		assert_null(walk.damage);
	}
}

static int next_file(TC_UNUSED struct tc_sink *sink, struct tc_error *error)
{
	return tc_fail(error, ENOSPC, "the test has one file");
}

static size_t append_in_steps(const struct tc_page_layout *layout, size_t step, bool may_amend)
{
	struct tc_sink sink = { memfd_create("pages", 0), NULL, sizeof(pages), next_file };
	size_t size = 0;

	for (size_t at = 0; at < sizeof(pages); at += step)
		size += (size_t)tc_sink_append(&sink, layout, pages + at, step, may_amend, &err);
	assert_int_equal(tc_pread_all(sink.fd, pages, sizeof(pages), 0), size);
	close(sink.fd);
	return size;
}

static void packing_keeps_every_event_time_and_loss(TC_UNUSED void **state)
{
	for (unsigned seed = 0; seed < 24; seed++) {
		const struct tc_page_layout layout = { PAGE, seed & 1 ? 4 : 8, seed & 2 };
		size_t size;

		make_pages(&layout, seed);
		list_events(&layout, sizeof(pages), &wanted);
		assert_int_equal(append_in_steps(&layout, PAGE, false), sizeof(pages));
		size = append_in_steps(&layout, seed & 4 ? PAGE : 20 * PAGE, true);
		assert_in_range(size, PAGE, sizeof(pages) / 2);
		list_events(&layout, size, &got);
		assert_memory_equal(&got, &wanted, sizeof(got));
	}
}

static void only_the_recorders_calls_are_removed(TC_UNUSED void **state)
{
	static struct tc_own_calls calls = { RECORDER, RECORDER };

	calls.formats[CALL / 8] = 1 << CALL % 8;
	calls.pids[RECORDER / 8] = 1 << RECORDER % 8;
	for (unsigned seed = 0; seed < 8; seed++) {
		const struct tc_page_layout layout = { PAGE, seed & 1 ? 4 : 8, seed & 2 };
		size_t size = sizeof(pages), kept = 0;
		uint64_t removed;

		make_pages(&layout, seed);
		list_events(&layout, size, &wanted);
		removed = tc_own_calls_remove(&calls, &layout, pages, &size);
		assert_in_range(size, PAGE, sizeof(pages) - PAGE);
		list_events(&layout, size, &got);
		for (const struct event *event = wanted.items; event < wanted.items + wanted.count;
		     event++)
			if (tc_load(event->data, 2, layout.big_endian) != CALL ||
			    tc_load32(event->data + 4, layout.big_endian) != RECORDER)
				assert_memory_equal(&got.items[kept++], event, sizeof(*event));
		assert_int_equal(got.count, kept);
		assert_int_equal(removed, wanted.count - kept);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(packing_keeps_every_event_time_and_loss),
		cmocka_unit_test(only_the_recorders_calls_are_removed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
