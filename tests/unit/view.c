/* The viewer's index, on simulated machines: seeking changes nothing, and coarseness hides no peak.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "support/machine_simulator.h"
#include "view/index.h"

#define SEEDS 6
#define WINDOWS 40

struct opened {
	int fd;
	struct tc_stream *stream;
	struct tc_index index;
};

/* Frees TRACE. */
static void open_unread(struct opened *opened, struct trace_builder *trace, uint64_t chunk_events)
{
	struct tc_error err;
	char path[32];

	*opened = (struct opened){ memfd_create("trace", MFD_CLOEXEC), tc_stream_new(NULL, &err) };
	trace_write_fd(trace, opened->fd, (struct tc_file_format){ .version = 7 });
	trace_free(trace);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", opened->fd);
	assert_non_null(tc_stream_add_file(opened->stream, path, NULL, &err));
	tc_stream_set_readers(opened->stream, chunk_events % 2);
	assert_int_equal(tc_index_open(&opened->index, opened->stream, &(struct tc_buf){ 0 },
				       chunk_events, &err),
			 0);
}

static void open_trace(struct opened *opened, struct trace_builder *trace, uint64_t chunk_events)
{
	struct tc_error err;

	open_unread(opened, trace, chunk_events);
	/* A request in between makes the pass take up again from a saved state. */
	for (unsigned i = 0; !opened->index.is_whole; i++) {
		TC_AUTO(tc_tile_free) struct tc_tile tile = { 0 };

		assert_int_equal(tc_index_advance(&opened->index, &err), 0);
		if (i % 5 == 4)
			assert_int_equal(tc_index_window(&opened->index,
							 &(struct tc_window){ 0, UINT64_MAX },
							 &tile, &err),
					 0);
	}
}

static void open_index(struct opened *opened, const struct simulation *truth, uint64_t chunk_events)
{
	open_trace(opened,
		   simulation_trace(truth, (struct simulated_loss){ 1, SIMULATED_START + 3000,
								    SIMULATED_START + 3400 }),
		   chunk_events);
}

static void close_index(struct opened *opened)
{
	tc_index_close(&opened->index);
	tc_stream_free(opened->stream);
	close(opened->fd);
}

static void any_window_equals_that_of_one_pass(TC_UNUSED void **state)
{
	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		struct simulation *truth = simulate(seed);
		struct opened whole, cut;
		size_t slices = 0;

		open_index(&whole, truth, 1000000);
		open_index(&cut, truth, 20 + seed);
		assert_true(tc_index_chunks(&whole.index) == 1 && tc_index_chunks(&cut.index) > 50);
		for (unsigned i = 0, random = seed; i < WINDOWS; i++) {
			const uint64_t from =
				SIMULATED_START + (uint64_t)rand_r(&random) % SIMULATED_TICKS;
			const struct tc_window window = { from,
							  from + (uint64_t)rand_r(&random) % 900 };
			TC_AUTO(tc_tile_free) struct tc_tile wanted = { 0 }, got = { 0 };
			struct tc_error err;

			assert_int_equal(tc_index_window(&whole.index, &window, &wanted, &err), 0);
			assert_int_equal(tc_index_window(&cut.index, &window, &got, &err), 0);
			assert_int_equal(got.slices, wanted.slices);
			slices += got.slices;
			for (const struct tc_map_slot *slot = wanted.lanes.slots;
			     slot && slot < wanted.lanes.slots + wanted.lanes.capacity; slot++) {
				const struct tc_view_lane *lane = slot->value,
							  *other = lane ? tc_map_get(&got.lanes,
										     slot->key)
									: NULL;

				if (!lane)
					continue;
				assert_non_null(other);
				assert_int_equal(other->slices.count, lane->slices.count);
				assert_memory_equal(other->slices.items, lane->slices.items,
						    lane->slices.count *
							    sizeof(struct tc_view_slice));
			}
		}
		assert_true(slices > 5000);
		close_index(&whole);
		close_index(&cut);
		simulation_free(truth);
	}
}

static struct tc_view_slice sum_of(const struct tc_view_lane *lane)
{
	struct tc_view_slice sum = { 0 };

	for (size_t i = 0; i < lane->slices.count; i++) {
		sum.peak = TC_MAX(sum.peak, lane->slices.items[i].peak);
		sum.busy += lane->slices.items[i].busy;
		sum.count += lane->slices.items[i].count;
	}
	return sum;
}

static void assert_same_sums(const struct tc_tile *coarse, const struct tc_tile *exact)
{
	assert_true(coarse->slices < exact->slices);
	for (size_t i = 0; i < exact->lanes.capacity; i++) {
		struct tc_view_slice wanted, got;

		if (!exact->lanes.slots[i].value)
			continue;
		wanted = sum_of(exact->lanes.slots[i].value);
		got = sum_of(tc_map_get(&coarse->lanes, exact->lanes.slots[i].key));
		assert_memory_equal(&got, &wanted, sizeof(got));
	}
}

static void a_coarse_window_keeps_sums_and_peaks(TC_UNUSED void **state)
{
	struct simulation *truth = simulate(1);
	TC_AUTO(tc_tile_free) struct tc_tile exact = { 0 };
	struct tc_error err;
	struct opened cut;

	open_index(&cut, truth, 20);
	assert_int_equal(
		tc_index_window(&cut.index, &(struct tc_window){ 0, UINT64_MAX }, &exact, &err), 0);
	for (uint64_t pixel = 8; pixel < 5000; pixel *= 5) {
		TC_AUTO(tc_tile_free) struct tc_tile coarse = { 0 };

		assert_int_equal(tc_index_window(&cut.index,
						 &(struct tc_window){ 0, UINT64_MAX, pixel },
						 &coarse, &err),
				 0);
		assert_same_sums(&coarse, &exact);
	}
	close_index(&cut);
	simulation_free(truth);
}

static void so_does_the_one_tile_of_a_shared_pass(TC_UNUSED void **state)
{
	struct simulation *truth = simulate(1);
	TC_AUTO(tc_tile_free) struct tc_tile exact = { 0 }, coarse = { 0 };
	struct opened shared;
	struct tc_model *model;
	struct tc_error err;

	open_unread(&shared, simulation_trace(truth, (struct simulated_loss){ 0 }), 20);
	/* The cells are a share of the trace's length. */
	shared.index.extent.last_time += 16 * TC_OVERVIEW_PIXELS;
	model = tc_model_new(shared.stream, NULL, &err);
	assert_int_equal(tc_index_share_pass(&shared.index, model, &err), 0);
	assert_int_equal(
		tc_index_window(&shared.index, &(struct tc_window){ 0, UINT64_MAX }, &exact, &err),
		0);
	assert_int_equal(tc_index_window(&shared.index, &(struct tc_window){ 0, UINT64_MAX, 1 },
					 &coarse, &err),
			 0);
	assert_same_sums(&coarse, &exact);
	tc_model_free(model);
	close_index(&shared);
	simulation_free(truth);
}

static void a_counter_holds_its_value_far_from_where_it_was_set(TC_UNUSED void **state)
{
	struct trace_builder *trace = trace_new((struct trace_shape){ 0 });
	struct tc_error err;
	struct opened cut;

	for (uint64_t time = 1000; time < 3000; time++)
		trace_event(trace, ((struct trace_when){ 0, time, 7 }), "print",
			    time == 1010   ? "buf=C|7|queue|4"
			    : time == 2000 ? "buf=C|7|queue|9"
					   : "buf=other");
	open_trace(&cut, trace, 20);
	assert_int_equal(cut.index.legend.counters.count, 1);
	for (uint64_t time = 1015; time < 3000; time += 70) {
		const uint64_t key = cut.index.legend.counters.items[0].key;
		TC_AUTO(tc_tile_free) struct tc_tile tile = { 0 };
		const struct tc_view_lane *lane;

		assert_int_equal(
			tc_index_window(&cut.index,
					&(struct tc_window){ time, time, time % 4, &key, 1 }, &tile,
					&err),
			0);
		assert_int_equal(tile.slices, 1);
		lane = tc_map_get(&tile.lanes, key);
		assert_int_equal((uint32_t)lane->slices.items[0].peak, time < 2000 ? 4 : 9);
	}
	close_index(&cut);
}

static void thinning_spares_the_lanes_of_cpus(TC_UNUSED void **state)
{
	TC_AUTO(tc_tile_free) struct tc_tile tile = { 0 };
	const uint64_t cpu = tc_view_key(TC_VIEW_CPU, 0, 0, 0);

	for (uint64_t id = 0; id < 100; id++) {
		struct tc_view_lane *lane =
			tc_tile_lane(&tile, id ? tc_view_key(TC_VIEW_STATES, 0, 0, id) : cpu);

		for (uint64_t time = 0; time < 5000; time += 10)
			tc_tile_add(&tile, lane,
				    &(struct tc_view_slice){ time, time + 5, 5, 5, .count = 1 });
	}
	tc_tile_thin(&tile, 4000);
	assert_true(tile.slices <= 4000);
	assert_int_equal(tc_tile_lane(&tile, cpu)->slices.count, 500);
	assert_int_equal(sum_of(tc_tile_lane(&tile, tc_view_key(TC_VIEW_STATES, 0, 0, 1))).busy,
			 2500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_window_equals_that_of_one_pass),
		cmocka_unit_test(a_coarse_window_keeps_sums_and_peaks),
		cmocka_unit_test(so_does_the_one_tile_of_a_shared_pass),
		cmocka_unit_test(a_counter_holds_its_value_far_from_where_it_was_set),
		cmocka_unit_test(thinning_spares_the_lanes_of_cpus),
	};

	/* An index then lies in memory, and not in the cache of whoever runs this. */
	unsetenv("XDG_CACHE_HOME");
	unsetenv("HOME");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
