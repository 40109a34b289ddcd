#include <setjmp.h>
#include <stdarg.h>

#include "remote/host_clock.h"
#include "remote/liveness.h"
#include "wire/extension.h"

#include <cmocka.h>

#define SECOND TC_NS_PER_SECOND
#define OFFSET (1000 * SECOND)

static const struct tc_terms measuring = { .features = TC_FEATURE_PING | TC_FEATURE_CLOCK_SYNC,
					   .clock = "local" };

/* Answers each ping at once, and gives their number. */
static unsigned ping_until(struct tc_liveness *liveness, uint64_t end)
{
	unsigned count = 0;

	for (uint64_t now; (now = tc_liveness_ping_time(liveness)) <= end; count++) {
		assert_true(tc_liveness_silence_time(liveness) > now);
		tc_liveness_pinged(liveness, now);
		tc_liveness_answered(liveness, now);
		liveness->heard_at = now;
	}
	return count;
}

static void a_quiet_guest_gets_few_pings_until_a_page_comes(void **state TC_UNUSED)
{
	struct tc_liveness liveness = tc_liveness_start(&measuring, 0);

	assert_int_equal(ping_until(&liveness, 3 * SECOND), 3);
	assert_int_equal(ping_until(&liveness, 73 * SECOND), 10);
	assert_true(liveness.is_quiet);
	liveness.stirred_at = 75 * SECOND;
	assert_true(tc_liveness_ping_time(&liveness) <= 75 * SECOND);
	tc_liveness_pinged(&liveness, 75 * SECOND);
	assert_true(liveness.was_quiet && !liveness.is_quiet);
}

static void a_guest_that_hangs_is_found_in_time(void **state TC_UNUSED)
{
	for (uint64_t hang = 0; hang < 30 * SECOND; hang += SECOND / 2) {
		struct tc_liveness liveness = tc_liveness_start(&measuring, 0);

		ping_until(&liveness, hang);
		tc_liveness_pinged(&liveness, tc_liveness_ping_time(&liveness));
		assert_in_range(tc_liveness_silence_time(&liveness), hang + 4 * SECOND,
				hang + 11 * SECOND);
	}
}

static void a_clock_of_unknown_rate_is_watched_all_the_time(void **state TC_UNUSED)
{
	const struct tc_terms ticks = { .features = measuring.features, .clock = "x86-tsc" };
	struct tc_liveness liveness = tc_liveness_start(&ticks, 0);

	assert_int_equal(ping_until(&liveness, 60 * SECOND), 60);
	assert_false(liveness.is_quiet);
}

static void take_sample(struct tc_host_clock *clock, uint64_t time, uint64_t offset)
{
	TC_AUTO_BUF struct tc_buf kind = { 0 }, sample = { 0 };
	struct tc_message message = { .type = TC_MESSAGE_EXTENSION };
	struct tc_error err;

	tc_add_be32(&kind, TC_EXTENSION_CLOCK_SAMPLE);
	tc_add_be64(&sample, time);
	tc_add_be64(&sample, offset);
	tc_add_be64(&sample, 10);
	message.fixed = tc_cursor(kind.data, kind.size, true);
	message.rest = tc_cursor(sample.data, sample.size, true);
	assert_int_equal(tc_host_clock_take(clock, NULL, &message, &err), 0);
}

static bool answer(struct tc_host_clock *clock, uint64_t guest_s, uint64_t host_s, bool ends_quiet)
{
	return tc_host_clock_note_answer(
		clock, &(struct tc_metadata){ 0 },
		&(struct tc_clock_answer){ guest_s * SECOND, host_s * SECOND, 0, ends_quiet });
}

static void a_pause_between_two_pings_is_a_step_before_the_next_events(void **state TC_UNUSED)
{
	const struct tc_wire_setup setup = { .cpus = 1, .terms = measuring };
	const struct tc_host_facts facts = { .clock = "mono" };
	struct tc_host_clock clock;
	struct tc_error err;

	assert_int_equal(tc_host_clock_open(&clock, NULL, &facts, &setup, NULL, &err), 0);
	take_sample(&clock, SECOND, OFFSET);
	assert_false(answer(&clock, 3, 3, false));
	assert_false(answer(&clock, 10, 10, true));
	assert_true(answer(&clock, 12, 17, true));
	take_sample(&clock, 12 * SECOND, OFFSET + 5 * SECOND);
	assert_int_equal(clock.series->count, 4);
	assert_int_equal(clock.series->items[1].offset, OFFSET);
	assert_int_equal(clock.series->items[2].time, 10 * SECOND);
	assert_int_equal(clock.series->items[2].offset, OFFSET + 5 * SECOND);
	/* A leap forward. */
	assert_true(answer(&clock, 22, 24, true));
	tc_host_clock_close(&clock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_quiet_guest_gets_few_pings_until_a_page_comes),
		cmocka_unit_test(a_guest_that_hangs_is_found_in_time),
		cmocka_unit_test(a_clock_of_unknown_rate_is_watched_all_the_time),
		cmocka_unit_test(a_pause_between_two_pings_is_a_step_before_the_next_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
