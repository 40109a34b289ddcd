#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "model/model.h"
#include "stream/live.h"
#include "support/trace_builder.h"

#define EVENTS 3000
#define CPUS 3
#define PAGE 256

/*
 * Each CPU's pages arrive at a pace of their own, and no event overtakes one that is still to come.
 */
static void merges_pages_that_arrive_unevenly(TC_UNUSED void **state)
{
	struct trace_builder *trace =
		trace_new((struct trace_shape){ .page_size = PAGE, .cpus = CPUS });
	size_t given[CPUS] = { 0 }, rounds = 0;
	const struct tc_event *event;
	struct tc_live *live;
	struct tc_error err;
	uint64_t seen = 0;
	unsigned seed = 1;

	trace_numbers(trace, EVENTS);
	live = tc_live_new(trace_metadata(trace), trace_buffers(trace), 1, NULL, &err);
	assert_non_null(live);
	for (bool last = false; !last; rounds += seen > 0) {
		last = true;
		for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
			const struct tc_buf *pages = trace_pages(trace, 0, cpu);

			for (int n = rand_r(&seed) % 4; n && given[cpu] < pages->size;
			     n--, given[cpu] += PAGE)
				assert_int_equal(tc_live_add_page(live, 0, cpu,
								  pages->data + given[cpu], &err),
						 0);
			if (given[cpu] < pages->size) {
				tc_live_more_waits(live, 0, cpu);
				last = false;
			}
		}
		assert_int_equal(tc_live_end_round(live, last, &err), 0);
		while ((event = tc_stream_next(tc_live_stream(live))))
			assert_int_equal(tc_field_number(tc_format_field(event->format, "seq"),
							 event->data, event->size),
					 seen++);
	}
	assert_int_equal(seen, EVENTS);
	assert_true(rounds > 20);
	tc_live_free(live);
	trace_free(trace);
}

/* Hands over each CPU's pages from GIVEN on. */
static void run_round(struct tc_live *live, struct trace_builder *trace, size_t given[2], bool last)
{
	struct tc_error err;

	for (uint32_t cpu = 0; cpu < 2; cpu++)
		for (const struct tc_buf *pages = trace_pages(trace, 0, cpu);
		     given[cpu] < pages->size; given[cpu] += PAGE)
			assert_int_equal(
				tc_live_add_page(live, 0, cpu, pages->data + given[cpu], &err), 0);
	assert_int_equal(tc_live_end_round(live, last, &err), 0);
}

static void note_gap(void *context, const struct tc_scene *scene)
{
	tc_buf_add_char(context, !scene->event->data ? 'L' : scene->machine->in_gap ? '?' : '.');
}

/* CPU 1's last event before the loss is long gone when the loss arrives. */
static void opens_a_gap_before_the_first_event_of_a_round(TC_UNUSED void **state)
{
	struct trace_builder *trace = trace_new((struct trace_shape){ .page_size = PAGE });
	TC_AUTO_BUF struct tc_buf seen = { 0 };
	const struct tc_observer observer = { &seen, note_gap };
	size_t given[2] = { 0 };
	struct tc_model *model;
	struct tc_live *live;
	struct tc_error err;

	trace_numbers(trace, 2);
	live = tc_live_new(trace_metadata(trace), trace_buffers(trace), 1, NULL, &err);
	assert_non_null(model = tc_model_new(tc_live_stream(live), NULL, &err));
	assert_true(tc_model_observe(model, &observer, &err) >= 0);
	for (int round = 0; round < 3; round++) {
		if (round == 2) {
			trace_lose(trace, 1, 5);
			trace_numbers(trace, 3);
		}
		run_round(live, trace, given, round == 2);
		while (tc_model_next(model))
			;
	}
	assert_string_equal(tc_buf_text(&seen), "..?L..");
	tc_model_free(model);
	tc_live_free(live);
	trace_free(trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merges_pages_that_arrive_unevenly),
		cmocka_unit_test(opens_a_gap_before_the_first_event_of_a_round),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
