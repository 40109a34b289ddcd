#include "analysis/wake_origins.h"

#include <inttypes.h>
#include <stdio.h>

enum mark {
	UNMARKED,
	BOUNDARY, /* whatever its context was serving is over */
	SWITCH,
	TIMER_ENTRY,
	TIMER_EXIT,
	COMPLETION,
	WORK_START,
	WORK_END,
};

static enum mark mark_of(const struct tc_format *format, enum tc_role role)
{
	static const struct {
		const char *event;
		enum mark mark;
	} marks[] = {
		{ "hrtimer_expire_entry", TIMER_ENTRY }, { "timer_expire_entry", TIMER_ENTRY },
		{ "hrtimer_expire_exit", TIMER_EXIT },	 { "timer_expire_exit", TIMER_EXIT },
		{ "block_rq_complete", COMPLETION },	 { "workqueue_execute_start", WORK_START },
		{ "workqueue_execute_end", WORK_END },
	};

	for (size_t i = 0; i < TC_COUNT(marks); i++)
		if (strcmp(marks[i].event, format->name) == 0)
			return marks[i].mark;
	if (role >= TC_ROLE_HANDLER_ENTRY && role <= TC_ROLE_VECTOR_EXIT)
		return BOUNDARY;
	return role == TC_ROLE_SWITCH ? SWITCH : UNMARKED;
}

int tc_wake_origins_start(struct tc_wake_origins *origins, struct tc_machine *machine, int slot,
			  struct tc_error *err)
{
	static const enum tc_known_pair pairs[] = { TC_PAIR_HRTIMER, TC_PAIR_TIMER, TC_PAIR_BLOCK,
						    TC_PAIR_WORK_WAIT, TC_PAIR_LOCK };
	const struct tc_catalog *catalog = machine->trace->catalog;

	origins->marks = calloc(catalog->format_count + 1, 1);
	origins->serving =
		calloc((machine->cpu_count + 1) * (size_t)TC_CONTEXTS, sizeof(*origins->serving));
	if (!origins->marks || !origins->serving)
		return tc_fail_memory(err);
	for (size_t i = 0; i < catalog->format_count; i++)
		origins->marks[i] = (uint8_t)mark_of(&catalog->formats[i], machine->kinds[i].role);
	for (size_t i = 0; i < TC_COUNT(pairs); i++)
		if (tc_machine_follow(machine, pairs[i], slot, err))
			return -1;
	return 0;
}

void tc_wake_origins_free(struct tc_wake_origins *origins)
{
	free(origins->marks);
	free(origins->serving);
	tc_map_free(&origins->names, NULL);
}

static uint64_t number_in(const struct tc_event *event, const char *name)
{
	const struct tc_field *field = tc_format_field(event->format, name);

	return field ? tc_field_number(field, event->data, event->size) : 0;
}

void tc_wake_origins_pair(struct tc_wake_origins *origins, const struct tc_pair *pair)
{
	const struct tc_open_pair *open = pair->open;

	if (pair->rule->kind == TC_PAIR_LOCK)
		return;
	origins->pending = (struct tc_origin){ .asked_at = open->began.time, .time = pair->is.end };
	if (!open->in_interrupt && open->starter.pid)
		origins->pending.asker = open->starter;
	if (pair->rule->kind == TC_PAIR_HRTIMER && pair->end->buffer->in_nanoseconds) {
		/* Both are by the timer's own clock, so only their difference can be used. */
		const int64_t lateness = (int64_t)(number_in(pair->end, "now") - open->value);

		origins->pending.due = pair->is.end - TC_MIN((uint64_t)TC_MAX(lateness, 0),
							     tc_interval_length(&pair->is));
	}
}

/* With what the pair that this event ended has told, if it ended one. */
static struct tc_origin begin(struct tc_wake_origins *origins, const struct tc_scene *scene,
			      enum tc_via via, const char *name)
{
	struct tc_origin origin = origins->pending.time == scene->machine->now
					  ? origins->pending
					  : (struct tc_origin){ 0 };

	origins->pending.time = 0;
	origin.via = via;
	origin.name = name;
	origin.time = scene->machine->now;
	return origin;
}

static const char *function_in(const struct tc_scene *scene)
{
	const char *name = tc_machine_function(scene->machine, number_in(scene->event, "function"));

	return name ? name : "?";
}

static const char *device_in(struct tc_wake_origins *origins, const struct tc_scene *scene)
{
	const uint64_t device = number_in(scene->event, "dev");
	const char *name = tc_map_get(&origins->names, device);
	char text[48];

	if (name)
		return name;
	snprintf(text, sizeof(text), "%" PRIu64 ",%" PRIu64, device >> 20, device & 0xfffff);
	return tc_name_for_key(tc_model_names(scene->machine->model), &origins->names, device, text,
			       strlen(text));
}

static struct tc_origin *serving_in(const struct tc_wake_origins *origins,
				    const struct tc_scene *scene)
{
	return &origins->serving[(size_t)scene->cpu->number * TC_CONTEXTS +
				 (size_t)(scene->latest - scene->cpu->latest)];
}

void tc_wake_origins_see(struct tc_wake_origins *origins, const struct tc_scene *scene,
			 struct tc_origin *work)
{
	const enum mark mark = origins->marks[scene->kind - scene->machine->kinds];
	struct tc_origin *serving = serving_in(origins, scene);

	switch (mark) {
	case SWITCH:
		for (size_t i = 0; i < TC_CONTEXTS; i++)
			origins->serving[(size_t)scene->cpu->number * TC_CONTEXTS + i].via =
				TC_VIA_NOTHING;
		/* A worker that goes idle has finished, whether or not that is traced. */
		if (scene->task->state == TC_STATE_SLEEPING)
			work->via = TC_VIA_NOTHING;
		break;
	case TIMER_ENTRY:
		*serving = begin(origins, scene, TC_VIA_TIMER, function_in(scene));
		serving->wakes_its_sleeper = strcmp(serving->name, "hrtimer_wakeup") == 0 ||
					     strcmp(serving->name, "process_timeout") == 0;
		origins->has_timers = true;
		break;
	case COMPLETION:
		*serving = begin(origins, scene, TC_VIA_BLOCK, device_in(origins, scene));
		origins->has_requests = true;
		break;
	case WORK_START:
		*work = begin(origins, scene, TC_VIA_WORK, function_in(scene));
		break;
	case WORK_END:
		work->via = TC_VIA_NOTHING;
		break;
	default:
		origins->has_timer_exits |= mark == TIMER_EXIT;
		serving->via = TC_VIA_NOTHING;
	}
}

struct tc_origin tc_wake_origin(struct tc_wake_origins *origins, const struct tc_scene *scene,
				const struct tc_task *woken, const struct tc_origin *work)
{
	struct tc_origin *serving = serving_in(origins, scene), origin = *serving;
	const bool is_own = origin.asker.id == woken->id;

	origins->has_wakings |= scene->kind->role == TC_ROLE_WAKING;
	/* Where its end is not traced, a handler counts only for the wake-ups that it must cause.
	 */
	if (origin.via == TC_VIA_TIMER && (origins->has_timer_exits || origin.wakes_its_sleeper)) {
		origin.via = origin.wakes_its_sleeper || is_own ? TC_VIA_OWN_TIMER : TC_VIA_TIMER;
		serving->via = origin.wakes_its_sleeper ? TC_VIA_NOTHING : serving->via;
	} else if (origin.via != TC_VIA_BLOCK || (woken->state != TC_STATE_BLOCKED && !is_own)) {
		origin = scene->latest == scene->cpu->latest && work->via ? *work
									  : (struct tc_origin){ 0 };
	}
	origin.time = scene->machine->now;
	return origin;
}
