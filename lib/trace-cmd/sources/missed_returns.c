#include "sources/missed_returns.h"

#include <inttypes.h>

#include "base/text.h"
#include "kernel/events.h"
#include "probe_events/install.h"

struct missed_returns {
	struct tc_source base;
	struct tc_strings at_start; /* the lines of kprobe_profile */
};

/* A kernel without kprobes gives no lines. */
static void read_profile(const struct tc_tracefs *fs, struct tc_strings *lines)
{
	struct tc_error absent;

	tc_tracefs_get_lines(fs, TC_TOP, "kprobe_profile", lines, &absent);
}

/* Each place of an event has a line with its name, its hits and its misses. */
static uint64_t misses_of(const struct tc_strings *profile, const char *name)
{
	uint64_t sum = 0, misses;

	for (size_t i = 0; i < profile->count; i++) {
		const char *line = profile->items[i] + strspn(profile->items[i], " ");

		if (tc_starts_with(line, name) && line[strlen(name)] == ' ' &&
		    tc_parse_unsigned(strrchr(line, ' ') + 1, 10, &misses))
			sum += misses;
	}
	return sum;
}

static bool is_recorded(const struct tc_sources *session, const struct tc_probe_event *event)
{
	TC_AUTO_BUF struct tc_buf name = { 0 };
	struct tc_error ignored;
	uint64_t enabled;

	tc_buf_printf(&name, "%s/%s", event->group, event->name);
	for (size_t i = 0; i < tc_setup_buffer_count(session->setup); i++)
		if (!tc_tracefs_get_number(session->fs, tc_setup_buffer(session->setup, i)->name,
					   tc_event_file(tc_buf_text(&name), "enable").name,
					   &enabled, &ignored) &&
		    enabled)
			return true;
	return false;
}

static int start(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	read_profile(base->session->fs, &((struct missed_returns *)base)->at_start);
	return 0;
}

static int stop(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	const struct tc_strings *at_start = &((struct missed_returns *)base)->at_start;
	TC_AUTO(tc_strings_free) struct tc_strings now = { 0 };
	TC_AUTO_PROBE_EVENTS struct tc_probe_events events = { 0 };
	struct tc_error ignored;

	if (!at_start->count || tc_probe_list(base->session->fs, &events, &ignored))
		return 0;
	read_profile(base->session->fs, &now);
	for (size_t i = 0; i < events.count; i++) {
		const struct tc_probe_event *event = &events.items[i];
		const uint64_t before = misses_of(at_start, event->name);
		const uint64_t after = misses_of(&now, event->name);

		if (event->kind[0] == 'r' && !event->in_program && after > before &&
		    is_recorded(base->session, event))
			tc_warn(base->session->log,
				"%s:%s lacks up to %" PRIu64
				" returns: more calls were in progress "
				"than it has room for. Define it as r4096:%s/%s to give it the "
				"most",
				event->group, event->name, after - before, event->group,
				event->name);
	}
	return 0;
}

static void free_source(struct tc_source *base)
{
	tc_strings_free(&((struct missed_returns *)base)->at_start);
	free(base);
}

struct tc_source *tc_missed_returns_source_new(struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = { [TC_SOURCE_START] = start, [TC_SOURCE_STOP] = stop },
		.free = free_source,
	};
	struct missed_returns *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	self->base.ops = &ops;
	return &self->base;
}
