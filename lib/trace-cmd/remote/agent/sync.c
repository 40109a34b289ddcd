#include "remote/agent/sync.h"

#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/io.h"
#include "container/head.h"

#define USUAL_INTERVAL_MS 1000
#define REST_PER_ROUND 20
#define LATE_ANSWER_NS (50 * TC_NS_PER_MS)

/* The CPUs from ASKED on get the best sample of those before. */
static int measure_round(struct tc_exchange *exchange, const struct tc_sync_plan *plan,
			 uint32_t asked, struct tc_shift_series *series, struct tc_error *err)
{
	const uint32_t cpus = plan->guest_cpus;
	TC_AUTO_FREE struct tc_shift_sample *samples = tc_allocate(cpus * sizeof(*samples), err);

	if (!samples)
		return -1;
	exchange->longest_wait_ns = LATE_ANSWER_NS;
	exchange->answered_at = 0;
	for (uint32_t cpu = 0; cpu < asked; cpu++)
		if (tc_exchange_measure(exchange, cpu, &samples[cpu], err))
			return -1;
	tc_shift_unify(samples, cpus);
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		const uint64_t resumed_at =
			exchange->answered_at
				? exchange->answered_at - (uint64_t)samples[cpu].offset
				: 0;

		if (samples[cpu].time &&
		    tc_series_add(&series[cpu], samples[cpu], resumed_at, cpus, err))
			return -1;
	}
	return 0;
}

static bool share_one_offset(const struct tc_shift_series *series, uint32_t cpus)
{
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		if (!series[cpu].count || series[cpu].items->offset != series->items->offset)
			return false;
	return true;
}

static int first_interval_ms(const struct tc_sync_plan *plan)
{
	if (plan->interval_ms == TC_SYNC_AS_NEEDED)
		return plan->method == TC_SYNC_PTP ? USUAL_INTERVAL_MS : TC_FOREVER;
	return plan->interval_ms > 0 ? (int)TC_MIN(plan->interval_ms, INT_MAX) : TC_FOREVER;
}

/* The rounds between the first and the last. A guest that does not answer may only be paused. */
static int follow(const struct tc_helper *self, struct tc_exchange *exchange,
		  const struct tc_sync_plan *plan, struct tc_shift_series *series,
		  struct tc_error *err)
{
	const bool spares = plan->interval_ms == TC_SYNC_AS_NEEDED;
	const uint32_t asked =
		spares && share_one_offset(series, plan->guest_cpus) ? 1 : plan->guest_cpus;
	int interval_ms = first_interval_ms(plan);

	exchange->channel.link.timeouts.timeout_ms = TC_FOREVER;
	while (!tc_is_readable(self->fd, interval_ms)) {
		const uint64_t start = tc_monotonic_ns();
		uint64_t took;

		if (measure_round(exchange, plan, asked, series, err))
			return -1;
		took = tc_monotonic_ns() - start -
		       (exchange->answered_at ? exchange->longest_wait_ns : 0);
		if (spares)
			interval_ms = (int)TC_MAX(
				USUAL_INTERVAL_MS,
				TC_MIN(REST_PER_ROUND * took / TC_NS_PER_MS, TC_TIMEOUT_MS));
	}
	exchange->channel.link.timeouts.timeout_ms = plan->timeouts.timeout_ms;
	return 0;
}

static void encode_shift(const struct tc_shift *shift, struct tc_buf *options)
{
	TC_AUTO(tc_metadata_free)
	struct tc_metadata meta = { .big_endian = TC_HOST_BIG_ENDIAN,
				    .cpus = (uint32_t)shift->series_count };
	struct tc_error ignored;

	options->size = 0;
	if (tc_shift_store(shift, &meta, &ignored) == 0)
		tc_options_encode(&meta, options, &ignored);
}

void tc_sync_copy_shift(const struct tc_metadata *from, struct tc_metadata *to)
{
	struct tc_error ignored;

	for (size_t i = 0; i < from->options.count; i++) {
		const struct tc_option *option = &from->options.items[i];

		tc_metadata_remove_options(to, option->id);
		tc_metadata_add_option(to, option->id, option->payload.data, option->payload.size,
				       &ignored);
	}
}

/* Fails with the helper's failure, after taking the options that it has sent. */
static int hear_shift(const struct tc_helper *sync, const struct tc_timeouts *timeouts,
		      struct tc_metadata *options, struct tc_error *err)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata heard = { .big_endian = TC_HOST_BIG_ENDIAN };
	TC_AUTO_BUF struct tc_buf bytes = { 0 };
	const int failed = tc_helper_hear(sync, timeouts, &bytes, err);

	if (bytes.size && tc_options_decode(bytes.data, bytes.size, &heard, err))
		return -1;
	if (options)
		tc_sync_copy_shift(&heard, options);
	return failed;
}

static int measure(const struct tc_helper *self, struct tc_exchange *exchange,
		   const struct tc_sync_plan *plan, struct tc_buf *option, struct tc_error *err)
{
	struct tc_shift_series *series = tc_allocate(plan->guest_cpus * sizeof(*series), err);
	struct tc_shift shift = { plan->host_trace_id, plan->method == TC_SYNC_PTP, series,
				  plan->guest_cpus };
	bool failed;

	if (!series || measure_round(exchange, plan, plan->guest_cpus, series, err))
		return -1;
	encode_shift(&shift, option);
	tc_helper_report(self, NULL, option);
	failed = follow(self, exchange, plan, series, err) ||
		 measure_round(exchange, plan, plan->guest_cpus, series, err);
	tc_shift_describe(&shift, plan->clock, &(struct tc_tick_rate){ 0 }, plan->log);
	/* Without the last round, only KVM's offsets are known to have held. */
	if (!failed || plan->method == TC_SYNC_KVM)
		shift.clock = plan->clock;
	encode_shift(&shift, option);
	return failed ? -1 : tc_exchange_stop(exchange, err);
}

static _Noreturn void run(const struct tc_helper *self, int connection,
			  const struct tc_sync_plan *plan)
{
	struct tc_exchange exchange = { .method = plan->method, .vcpus = plan->vcpus };
	struct tc_buf option = { 0 };
	struct tc_error err;
	bool failed;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	tc_channel_init(&exchange.channel, connection, TC_PROTOCOL_3,
			(struct tc_timeouts){ plan->timeouts.timeout_ms, self->hurry_fd });
	failed = tc_now_open(&exchange.now, plan->instance, plan->clock, &err) ||
		 (plan->guest_cpus ? measure(self, &exchange, plan, &option, &err)
				   : tc_exchange_answer(&exchange, &err));
	if (failed)
		tc_error_prefix(&err, "synchronising the clocks by %s", tc_sync_name(plan->method));
	tc_helper_report(self, failed ? &err : NULL, &option);
	_exit(EXIT_SUCCESS);
}

int tc_sync_start(struct tc_helper *sync, int connection, const struct tc_sync_plan *plan,
		  struct tc_error *err)
{
	/* The helper keeps the time limit itself, for each step. */
	const struct tc_timeouts until_stopped = { TC_FOREVER, plan->timeouts.stop_fd };
	const int forked = connection < 0 ? -1 : tc_helper_fork(sync, err);

	if (forked > 0)
		run(sync, connection, plan);
	tc_close(&connection);
	if (forked == 0 &&
	    (!plan->guest_cpus || hear_shift(sync, &until_stopped, plan->first, err) == 0))
		return 0;
	tc_helper_reap(sync, true);
	return -1;
}

int tc_sync_finish(struct tc_helper *sync, const struct tc_timeouts *timeouts,
		   struct tc_metadata *options, struct tc_error *err)
{
	int failed;

	if (!sync->pid)
		return 0;
	tc_helper_ask_to_end(sync);
	failed = hear_shift(sync, timeouts, options, err);
	tc_helper_reap(sync, true);
	return failed;
}
