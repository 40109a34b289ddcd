#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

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

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(merges_pages_that_arrive_unevenly) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
