#include "sources/stack_events.h"

#include <inttypes.h>

#include "base/text.h"
#include "kernel/events.h"

void tc_stack_events_free(struct tc_stack_events *found)
{
	for (size_t i = 0; i < found->count; i++)
		tc_buf_free(&found->filters[i]);
}

const struct tc_event_plan *tc_stack_events_plan(const struct tc_stack_events *found, uint16_t id)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->events[i].id == id)
			return found->plans[i];
	return NULL;
}

/* The event's own filter, as the kernel took it; and we must not feed on our own events. */
static void make_filter(struct tc_buf *filter, const struct tc_sources *session,
			const char *instance, const char *event, const struct tc_event_plan *plan)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *own = tc_tracefs_get(session->fs, instance,
						tc_event_file(event, "filter").name, &ignored);
	const char *narrower = plan->stack_filter ? plan->stack_filter : own;

	tc_buf_printf(filter, "common_pid!=%d", getpid());
	if (narrower && *narrower && !tc_starts_with(narrower, "none") && !strchr(narrower, '\n'))
		tc_buf_printf(filter, "&&(%s)", narrower);
}

static int add(struct tc_stack_events *found, const struct tc_sources *session,
	       const char *instance, const char *event, const struct tc_event_plan *plan,
	       struct tc_error *err)
{
	struct tc_buf *filter = &found->filters[found->count];
	uint64_t id;

	if (tc_tracefs_get_number(session->fs, TC_TOP, tc_event_file(event, "id").name, &id, err))
		return -1;
	if (tc_stack_events_plan(found, (uint16_t)id))
		return 0;
	if (found->count == TC_MOST_STACK_EVENTS) {
		tc_error_set(err, E2BIG, "at most %d events can have user stacks",
			     TC_MOST_STACK_EVENTS);
		return tc_hint(err, "Choose them with -e EVENT/max-stack=N/.");
	}
	make_filter(filter, session, instance, event, plan);
	found->plans[found->count] = plan;
	found->events[found->count++] =
		(struct tc_sampled_event){ (uint16_t)id, event, tc_buf_text(filter) };
	return tc_buf_check(filter, err);
}

int tc_stack_events_find(struct tc_stack_events *found, const struct tc_sources *session,
			 struct tc_error *err)
{
	for (size_t b = 0; b < tc_setup_buffer_count(session->setup); b++) {
		const struct tc_setup_buffer *buffer = tc_setup_buffer(session->setup, b);

		for (size_t i = 0; i < buffer->plan->events.count; i++) {
			const struct tc_event_plan *plan = &buffer->plan->events.items[i];
			const struct tc_strings *names = tc_setup_matches(session->setup, b, i);

			for (size_t k = 0; plan->stack_depth && k < names->count; k++)
				if (tc_strings_search(&buffer->events, names->items[k]) &&
				    add(found, session, buffer->name, names->items[k], plan, err))
					return -1;
		}
	}
	return 0;
}
