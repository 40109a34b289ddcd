#include "render/wakeups.h"

#include <inttypes.h>

#include "base/text.h"

#define FIRST_ORDINARY_PRIORITY 100

static void on_wait(void *context, const struct tc_wait *wait)
{
	struct tc_wakeups *wakeups = context;

	if (!wait->woken || !wait->is.whole || wait->wake->kind < TC_WOKEN_BY_WAKEUP)
		return;
	wakeups->ending = true;
	wakeups->latency = tc_interval_length(&wait->is);
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct tc_wakeups *wakeups = context;
	const struct tc_field *priority = scene->kind->fields[3];

	wakeups->ended = wakeups->ending;
	wakeups->ending = false;
	wakeups->is_real_time = wakeups->ended && priority &&
				(int64_t)tc_scene_number(scene, priority) < FIRST_ORDINARY_PRIORITY;
}

int tc_wakeups_observe(struct tc_wakeups *wakeups, struct tc_model *model, struct tc_error *err)
{
	const struct tc_observer observer = { wakeups, .event = on_event, .wait = on_wait };

	return tc_model_observe(model, &observer, err) < 0 ? -1 : 0;
}

bool tc_wakeups_concern(const struct tc_format *format)
{
	return format && tc_kind_of(format).role == TC_ROLE_SWITCH;
}

static void add_latency(struct tc_buf *out, const char *label, uint64_t latency)
{
	tc_buf_printf(out, "%s: %" PRIu64 ".%03" PRIu64 " usecs", label, latency / TC_NS_PER_US,
		      latency % TC_NS_PER_US);
}

void tc_wakeups_show(struct tc_wakeups *wakeups, uint64_t time, struct tc_buf *out)
{
	if (!wakeups->ended)
		return;
	add_latency(out, " Latency", wakeups->latency);
	tc_tally_add(&wakeups->all, wakeups->latency, time);
	if (wakeups->is_real_time)
		tc_tally_add(&wakeups->real_time, wakeups->latency, time);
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
