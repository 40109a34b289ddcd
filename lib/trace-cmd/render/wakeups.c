#include "render/wakeups.h"

#include <inttypes.h>

#include "base/text.h"

#define FIRST_ORDINARY_PRIORITY 100

struct wait {
	uint64_t since;
};

void tc_wakeups_free(struct tc_wakeups *wakeups)
{
	tc_map_free(&wakeups->waiting, free);
}

void tc_wakeups_note_loss(struct tc_wakeups *wakeups)
{
	tc_map_free(&wakeups->waiting, free);
}

bool tc_wakeups_concern(const struct tc_format *format)
{
	return format && strcmp(format->system, "sched") == 0 &&
	       (strcmp(format->name, "sched_switch") == 0 ||
		strcmp(format->name, "sched_wakeup") == 0 ||
		strcmp(format->name, "sched_wakeup_new") == 0);
}

static int64_t field_or(const struct tc_event *event, const char *name, int64_t otherwise)
{
	const struct tc_field *field = tc_format_field(event->format, name);

	return field ? (int64_t)tc_field_number(field, event->data, event->size) : otherwise;
}

static void add_latency(struct tc_buf *out, const char *label, uint64_t latency)
{
	tc_buf_printf(out, "%s: %" PRIu64 ".%03" PRIu64 " usecs", label, latency / TC_NS_PER_US,
		      latency % TC_NS_PER_US);
}

static void note_switch(struct tc_wakeups *wakeups, const struct tc_stream *stream,
			const struct tc_event *event, uint64_t time, struct tc_buf *out)
{
	TC_AUTO_FREE struct wait *wait =
		tc_map_remove(&wakeups->waiting, (uint32_t)field_or(event, "next_pid", 0));

	/* A task that was woken while it still ran has not been waiting. */
	free(tc_map_remove(&wakeups->waiting, (uint32_t)field_or(event, "prev_pid", 0)));
	/* It may have run meanwhile on a CPU whose mark of a loss is still to come. */
	if (!wait || time < wait->since || tc_stream_loss_ahead(stream, event->buffer))
		return;
	add_latency(out, " Latency", time - wait->since);
	tc_tally_add(&wakeups->all, time - wait->since, time);
	if (field_or(event, "next_prio", FIRST_ORDINARY_PRIORITY) < FIRST_ORDINARY_PRIORITY)
		tc_tally_add(&wakeups->real_time, time - wait->since, time);
}

void tc_wakeups_note(struct tc_wakeups *wakeups, const struct tc_stream *stream,
		     const struct tc_event *event, uint64_t time, struct tc_buf *out)
{
	const int64_t pid = field_or(event, "pid", -1);
	struct wait *wait;

	if (pid < 0) {
		note_switch(wakeups, stream, event, time, out);
	} else if (field_or(event, "success", 1)) {
		wait = tc_map_obtain(&wakeups->waiting, (uint32_t)pid, sizeof(*wait));
		if (wait)
			wait->since = time;
		out->failed |= !wait;
	}
}

static void add_extreme(struct tc_buf *out, const char *label, uint64_t latency, uint64_t time)
{
	add_latency(out, label, latency);
	tc_buf_printf(out, " at timestamp: %s\n", tc_seconds(time).text);
}

static void summarize(const struct tc_tally *statistics, const char *heading, struct tc_buf *out)
{
	if (!statistics->count)
		return;
	tc_buf_add_text(out, heading);
	add_latency(out, "\nAverage wakeup latency", statistics->total / statistics->count);
	add_extreme(out, "\nMaximum Latency", statistics->max, statistics->max_at);
	add_extreme(out, "Minimum Latency", statistics->min, statistics->min_at);
	tc_buf_add_char(out, '\n');
}

void tc_wakeups_summarize(const struct tc_wakeups *wakeups, struct tc_buf *out)
{
	summarize(&wakeups->all, "", out);
	summarize(&wakeups->real_time, "RT task timings:\n", out);
}
