#include <setjmp.h>
#include <stdarg.h>

#include "base/guest.h"
#include "stream/clock.h"
#include "timesync/shift.h"

#include <cmocka.h>

#define SECOND INT64_C(1000000000)
#define OFFSET (100 * SECOND)
#define PAUSE (5 * SECOND)
#define RESUMED_AT (10 * SECOND + 12345)
#define ANSWERED_AT (RESUMED_AT + SECOND / 20)
#define ERROR 20000

static struct tc_error err;

/* A sample a second, each off by its whole error, with a pause after the tenth. */
static void record(struct tc_metadata *meta, int seconds, uint64_t resumed_at)
{
	struct tc_shift_series series = { 0 };

	for (int64_t second = 1; second <= seconds; second++) {
		const struct tc_shift_sample sample = {
			.time = (uint64_t)(second * SECOND),
			.offset =
				OFFSET + (second > 10 ? PAUSE : 0) + (second % 2 ? ERROR : -ERROR),
			.scaling = 1,
			.error = ERROR,
		};

		assert_int_equal(
			tc_series_add(&series, sample, second == 11 ? resumed_at : 0, 1, &err), 0);
	}
	assert_int_equal(
		tc_shift_store(&(struct tc_shift){ 1, true, &series, 1, "local" }, meta, &err), 0);
	free(series.items);
}

/* Returns the stored bound, which must hold until half a second after the last sample. */
static uint64_t check_bound(int seconds, uint64_t resumed_at)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { .cpus = 1 };
	struct tc_shift_bound bound;
	struct tc_clock *clock;

	record(&meta, seconds, resumed_at);
	assert_true(tc_shift_bound_read(&meta, &bound));
	clock = tc_clock_new(&meta, &(struct tc_trace_options){ 0 }, NULL, &err);
	for (int64_t time = SECOND; time < seconds * SECOND + SECOND / 2; time += SECOND / 100) {
		const int64_t truth = time + OFFSET + (time >= RESUMED_AT ? PAUSE : 0);
		const int64_t shown = (int64_t)tc_clock_correct(clock, 0, (uint64_t)time);

		/* Past the last sample the drift is itself an estimate. */
		assert_in_range(llabs(shown - truth), 0,
				bound.error + (time > seconds * SECOND ? ERROR : 0) + ERROR / 100);
		if (resumed_at && (time < RESUMED_AT || time >= (int64_t)resumed_at))
			assert_in_range(llabs(shown - truth), 0, 5 * ERROR);
	}
	tc_clock_free(clock);
	return bound.error;
}

static void a_pause_is_a_step_and_counts_in_the_bound(void **state TC_UNUSED)
{
	assert_in_range(check_bound(30, ANSWERED_AT), PAUSE, PAUSE + SECOND / 100);
}

static void events_after_the_last_sample_do_not_follow_the_step(void **state TC_UNUSED)
{
	assert_in_range(check_bound(11, ANSWERED_AT), PAUSE, PAUSE + SECOND / 100);
}

static void a_pause_of_unknown_place_widens_the_bound(void **state TC_UNUSED)
{
	assert_in_range(check_bound(30, 0), PAUSE, PAUSE + SECOND / 100);
}

static struct tc_clock *clock_of(const struct tc_shift_sample samples[static 2],
				 uint64_t resumed_at, struct tc_shift_bound *bound)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { .cpus = 1 };
	struct tc_shift_series series = { 0 };

	assert_int_equal(tc_series_add(&series, samples[0], 0, 1, &err), 0);
	assert_int_equal(tc_series_add(&series, samples[1], resumed_at, 1, &err), 0);
	assert_int_equal(
		tc_shift_store(&(struct tc_shift){ 1, true, &series, 1, "local" }, &meta, &err), 0);
	free(series.items);
	assert_true(tc_shift_bound_read(&meta, bound));
	return tc_clock_new(&meta, &(struct tc_trace_options){ 0 }, NULL, &err);
}

/* The host's clock went from 10 s to 30 s. Did the guest's leap, or run fast? Nothing tells. */
static void a_guest_clock_that_gains_stays_in_order_between_its_samples(void **state TC_UNUSED)
{
	const struct tc_shift_sample samples[] = { { 100 * SECOND, -90 * SECOND, 1 },
						   { 400 * SECOND, -370 * SECOND, 1 } };

	for (uint64_t resumed_at = 0; resumed_at < 400 * SECOND; resumed_at += 150 * SECOND) {
		struct tc_shift_bound bound;
		struct tc_clock *clock = clock_of(samples, resumed_at, &bound);
		uint64_t previous = 10 * SECOND;

		for (uint64_t time = samples[0].time; time <= samples[1].time; time += SECOND) {
			assert_in_range(tc_clock_correct(clock, 0, time), previous, 30 * SECOND);
			previous = tc_clock_correct(clock, 0, time);
		}
		assert_true(bound.error >= 20 * SECOND);
		tc_clock_free(clock);
	}
}

static void a_time_from_before_the_hosts_boot_does_not_wrap(void **state TC_UNUSED)
{
	const struct tc_shift_sample samples[] = { { 100 * SECOND, -90 * SECOND, 1 },
						   { 101 * SECOND, -90 * SECOND, 1 } };
	struct tc_shift_bound bound;
	struct tc_clock *clock = clock_of(samples, 0, &bound);

	assert_int_equal(tc_clock_correct(clock, 0, 91 * SECOND), SECOND);
	assert_int_equal(tc_clock_correct(clock, 0, 89 * SECOND), 0);
	tc_clock_free(clock);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pause_is_a_step_and_counts_in_the_bound),
		cmocka_unit_test(events_after_the_last_sample_do_not_follow_the_step),
		cmocka_unit_test(a_pause_of_unknown_place_widens_the_bound),
		cmocka_unit_test(a_guest_clock_that_gains_stays_in_order_between_its_samples),
		cmocka_unit_test(a_time_from_before_the_hosts_boot_does_not_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
