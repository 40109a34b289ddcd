#include "record/live.h"

#include <inttypes.h>
#include <sched.h>

#include "record/outcome.h"
#include "sources/record.h"

struct reading {
	const struct live_consumer *consumer;
	const struct tc_plan *plan;
	struct tc_tracefs fs;
};

static int begin(void *context, struct tc_live *live, struct tc_error *err)
{
	struct reading *reading = context;
	const struct sched_param priority = { .sched_priority = reading->plan->readers.priority };

	if (priority.sched_priority &&
	    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority))
		return tc_fail_errno(err, "cannot take real-time priority %d",
				     priority.sched_priority);
	if (tc_tracefs_open(&reading->fs, err))
		return -1;
	return reading->consumer->begin(reading->consumer->context, live, err);
}

static bool has_unknown_task(const struct tc_catalog *catalog, const struct tc_event *event)
{
	return event->data &&
	       !tc_tasks_find(&catalog->tasks, tc_common_pid(event->data, catalog->big_endian));
}

/* Without them a task shows as <...>, which is no reason to stop. */
static void learn_names(const struct reading *reading, struct tc_catalog *catalog)
{
	TC_AUTO_BUF struct tc_buf names = { 0 };
	struct tc_error ignored;

	if (!tc_tracefs_read(&reading->fs, TC_TOP, "saved_cmdlines", &names, &ignored))
		tc_tasks_load(&catalog->tasks, tc_buf_text(&names), &ignored);
}

static int read_round(void *context, struct tc_live *live, struct tc_error *err)
{
	const struct reading *reading = context;
	const struct live_consumer *consumer = reading->consumer;
	struct tc_stream *stream = tc_live_stream(live);
	struct tc_catalog *catalog = tc_stream_trace(stream, 0)->catalog;
	bool names_are_fresh = false;
	int result = 0;

	for (const struct tc_event *event; !result && (event = tc_stream_next(stream));) {
		if (!names_are_fresh && has_unknown_task(catalog, event)) {
			learn_names(reading, catalog);
			names_are_fresh = true;
		}
		result = consumer->take(consumer->context, event, err);
	}
	if (!result && consumer->pause)
		result = consumer->pause(consumer->context, err);
	return result && err->code == EPIPE ? 1 : result;
}

static int end(void *context, TC_UNUSED const struct tc_ending *ending, struct tc_error *err)
{
	const struct live_consumer *consumer = ((const struct reading *)context)->consumer;

	return consumer->end && consumer->end(consumer->context, err) && err->code != EPIPE ? -1
											    : 0;
}

static void announce_start(void *context)
{
	const struct tc_plan *plan = ((const struct reading *)context)->plan;

	if (!plan->command && !plan->quiet)
		fputs("Hit Ctrl^C to stop recording\n", stderr);
}

int live_run(struct cli *cli, const struct tc_plan *plan, const struct live_consumer *consumer)
{
	struct reading reading = { .consumer = consumer, .plan = plan };
	const struct tc_live_reader reader = {
		.begin = begin,
		.read = read_round,
		.end = end,
		.context = &reading,
		.interval_us = plan->readers.sleep_us,
	};
	const struct tc_session_options options = { .started = announce_start,
						    .context = &reading };
	struct tc_destination *destination;
	struct tc_session_result result;
	int status;

	if (recording_check_traces(cli, plan) ||
	    !(destination = tc_live_destination(&reader, &cli->log, &cli->err)))
		return -1;
	status = tc_record(plan, destination, &options, &cli->log, &result, &cli->err);
	if (result.finished && result.summary.lost)
		tc_warn(&cli->log, "%" PRIu64 " events were lost: try a larger buffer, with -b",
			result.summary.lost);
	consumer->release(consumer->context);
	destination->ops->free(destination);
	tc_tracefs_close(&reading.fs);
	return status;
}
