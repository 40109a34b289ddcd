/* Events, with their filters and triggers. */
#include <stdio.h>

#include "base/text.h"
#include "kernel/events.h"
#include "kernel/setting.h"
#include "probe_events/recording.h"
#include "session/apply_parts.h"

static int add_all(struct tc_strings *to, const struct tc_strings *from, struct tc_error *err)
{
	for (size_t i = 0; i < from->count; i++)
		if (tc_strings_add(to, from->items[i], err))
			return -1;
	return 0;
}

static int find_events(const struct tc_target *target, struct tc_matched_events *selection,
		       struct tc_error *err)
{
	const struct tc_event_plan *plan = selection->plan;
	TC_AUTO_FREE char *patterns = strdup(plan->pattern);

	if (!patterns)
		return tc_fail_memory(err);
	if (plan->probe)
		return tc_probe_add_for_recording(target->journal, plan->pattern,
						  &selection->events, target->log, err);
	for (char *rest = patterns, *pattern; (pattern = strsep(&rest, TC_LIST_SEPARATORS));) {
		if (!*pattern || tc_events_match(target->fs, pattern, &selection->events, err) == 0)
			continue;
		if (err->code != ENOENT || !(plan->optional || target->plan->ignore_missing))
			return -1;
		tc_log(target->log, TC_LOG_INFO, "%s", err->message);
	}
	tc_strings_sort_unique(&selection->events);
	return 0;
}

int tc_target_select_events(struct tc_target *target, struct tc_error *err)
{
	const struct tc_instance_plan *instance = target->buffer.plan;
	TC_AUTO(tc_strings_free) struct tc_strings included = { 0 };

	for (size_t i = 0; i < instance->events.count; i++) {
		struct tc_matched_events *selection = TC_PUSH(&target->selections);

		if (!selection)
			return tc_fail_memory(err);
		selection->plan = &instance->events.items[i];
		if (find_events(target, selection, err) ||
		    add_all(selection->plan->exclude ? &target->excluded : &included,
			    &selection->events, err))
			return -1;
	}
	tc_strings_sort_unique(&target->excluded);
	tc_strings_sort_unique(&included);
	for (size_t i = 0; i < included.count; i++)
		if (!tc_strings_search(&target->excluded, included.items[i]) &&
		    !tc_starts_with(included.items[i], "ftrace/") &&
		    tc_strings_add(&target->wanted, included.items[i], err))
			return -1;
	return 0;
}

static int set_event_file(const struct tc_target *target, const char *event, const char *file,
			  const char *text, struct tc_error *err)
{
	return tc_target_set(target, tc_event_file(event, file).name, text, err);
}

static int disable_unwanted(const struct tc_target *target, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings enabled = { 0 };

	if (tc_events_enabled(target->fs, target->buffer.name, &enabled, err))
		return -1;
	for (size_t i = 0; i < enabled.count; i++) {
		const char *event = enabled.items[i];
		const bool unwanted = tc_target_starts_clean(target)
					      ? !tc_strings_search(&target->wanted, event)
					      : tc_strings_search(&target->excluded, event);

		if (unwanted && set_event_file(target, event, "enable", "0", err))
			return -1;
	}
	return 0;
}

static int clear_filters(const struct tc_target *target, const struct tc_strings *events,
			 struct tc_error *err)
{
	for (size_t i = 0; i < events->count; i++)
		if (set_event_file(target, events->items[i], "filter", "0", err) &&
		    err->code != ENOENT)
			return -1;
	return 0;
}

static int clear_old_filters(const struct tc_target *target, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings all = { 0 };

	if (!tc_target_starts_clean(target) || target->created)
		return 0;
	if (target->plan->kind == TC_PLAN_RECORD)
		return clear_filters(target, &target->wanted, err);
	return tc_events_all(target->fs, &all, err) ? -1 : clear_filters(target, &all, err);
}

/* The events from FIRST on that share its system, as a view into EVENTS. */
static struct tc_strings system_run(const struct tc_strings *events, size_t first)
{
	const size_t length = strcspn(events->items[first], "/") + 1;
	struct tc_strings run = { .items = events->items + first };

	while (first + run.count < events->count &&
	       strncmp(run.items[0], run.items[run.count], length) == 0)
		run.count++;
	return run;
}

/*
 * Taking a filter away costs an RCU grace period, but only one for a whole system. That way is
 * closed if the system has a filter, since writing it back would reach every event. 1 if it is
 * open.
 */
static int can_filter_as_one(const struct tc_target *target, const char *system,
			     const struct tc_strings *run, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings members = { 0 };
	TC_AUTO_FREE char *old = NULL;

	if (run->count == 1)
		return 0;
	if (tc_tracefs_list(target->fs, TC_TOP, tc_event_file(system, "").name, true, &members,
			    err))
		return -1;
	old = tc_setting_get(target->fs, target->buffer.name, tc_event_file(system, "filter").name,
			     err);
	return old ? members.count == run->count && strcmp(old, "0") == 0 : -1;
}

/* Returns how many of the events took the filter, or -1. With 0, ERR holds the last refusal. */
static int filter_run(const struct tc_target *target, const struct tc_strings *run,
		      const char *filter, struct tc_error *err)
{
	TC_AUTO_FREE char *system = strndup(run->items[0], strcspn(run->items[0], "/"));
	const int as_one =
		system ? can_filter_as_one(target, system, run, err) : tc_fail_memory(err);
	struct tc_error ignored;
	int taken = 0;

	if (as_one < 0 || (as_one && clear_filters(target, run, err)))
		return -1;
	if (as_one && tc_journal_write(target->journal, target->buffer.name,
				       tc_event_file(system, "filter").name, filter, "0", err))
		return err->code == EINVAL ? 0 : -1;
	for (size_t i = 0; i < run->count; i++) {
		const struct tc_event_file file = tc_event_file(run->items[i], "filter");
		TC_AUTO_FREE char *now = NULL;

		if (as_one) {
			now = tc_setting_get(target->fs, target->buffer.name, file.name, err);
			taken += now && strcmp(now, "0") != 0;
		} else if (tc_target_set(target, file.name, filter, err) == 0) {
			taken++;
		} else if (err->code == EINVAL) {
			tc_tracefs_write(target->fs, target->buffer.name, file.name, "0", &ignored);
		} else {
			return -1;
		}
	}
	return taken;
}

static void join_filters(const struct tc_strings *filters, struct tc_buf *out)
{
	for (size_t i = 0; i < filters->count; i++)
		tc_buf_printf(out, "%s(%s)", i ? "&&" : "", filters->items[i]);
}

/* As in the kernel, a filter on several events passes over those that lack its fields. */
static int set_filter(const struct tc_target *target, const struct tc_matched_events *selection,
		      struct tc_error *err)
{
	const struct tc_strings *events = &selection->events;
	const char *pattern = selection->plan->pattern;
	TC_AUTO_BUF struct tc_buf filter = { 0 };
	size_t taken = 0;

	if (!selection->plan->filters.count || !events->count)
		return 0;
	join_filters(&selection->plan->filters, &filter);
	tc_error_set(err, EINVAL, "no event has the fields of '%s'", tc_buf_text(&filter));
	for (size_t first = 0; first < events->count;) {
		const struct tc_strings run = system_run(events, first);
		const int count = filter_run(target, &run, tc_buf_text(&filter), err);

		if (count < 0)
			return -1;
		taken += (size_t)count;
		first += run.count;
	}
	if (!taken) {
		tc_error_prefix(err, "bad filter for %s", pattern);
		return tc_hint(err, "'trace-cmd list -F -e %s' shows the fields.", pattern);
	}
	if (taken < events->count)
		tc_warn(target->log,
			"%zu of the %zu events of '%s' lack a field of the filter, and "
			"are not filtered",
			events->count - taken, events->count, pattern);
	return 0;
}

/* The `enable` file that "enable_event:SYSTEM:EVENT" or its opposite acts on, if it exists. */
static bool find_switched_event(const struct tc_target *target, const char *trigger,
				struct tc_event_file *file)
{
	char verb[8], system[128], name[128], event[256];

	if (sscanf(trigger, "%7[a-z]_event:%127[^:/ ]:%127[^:/ ]", verb, system, name) != 3)
		return false;
	snprintf(event, sizeof(event), "%s/%s", system, name);
	*file = tc_event_file(event, "enable");
	return tc_tracefs_has(target->fs, target->buffer.name, file->name);
}

int tc_target_save_effects(const struct tc_target *target, const char *trigger,
			   struct tc_error *err)
{
	const char *instance = target->buffer.name;
	struct tc_event_file file;

	if (tc_starts_with(trigger, "traceon") || tc_starts_with(trigger, "traceoff"))
		return tc_journal_save(target->journal, instance, "tracing_on", err);
	if (find_switched_event(target, trigger, &file))
		return tc_journal_save(target->journal, instance, file.name, err);
	/* A histogram that reads timestamps changes the clock. */
	if (strstr(trigger, "common_timestamp"))
		return tc_journal_save(target->journal, instance, "trace_clock", err);
	return 0;
}

static int change_trigger(const struct tc_target *target, const char *event, const char *trigger,
			  bool add, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf removal = { 0 };

	if (*trigger == '!') {
		trigger++;
		add = !add;
	}
	if (add && tc_target_save_effects(target, trigger, err))
		return -1;
	tc_buf_printf(&removal, "!%s", trigger);
	return tc_journal_append(
		target->journal, target->buffer.name, tc_event_file(event, "trigger").name,
		add ? trigger : tc_buf_text(&removal), add ? tc_buf_text(&removal) : trigger, err);
}

/* An event has one trigger of each command, but any number of histograms. */
static bool clashes(const char *old, const struct tc_strings *triggers)
{
	const size_t length = strcspn(old, ": ");

	for (size_t i = 0; i < triggers->count && !tc_starts_with(old, "hist:"); i++)
		if (strcspn(triggers->items[i], ": ") == length &&
		    strncmp(triggers->items[i], old, length) == 0)
			return true;
	return false;
}

/*
 * Such a trigger acts on a histogram that is there already, and taking it back would remove that.
 */
static bool steers_a_histogram(const struct tc_strings *triggers)
{
	static const char *const verbs[] = { "pause", "cont", "continue", "clear" };

	for (size_t i = 0; i < triggers->count; i++) {
		const char *part = triggers->items[i];

		for (; tc_starts_with(triggers->items[i], "hist:") && (part = strchr(part, ':'));) {
			const size_t length = strcspn(++part, ": ");

			for (size_t v = 0; v < TC_COUNT(verbs); v++)
				if (length == strlen(verbs[v]) && tc_starts_with(part, verbs[v]))
					return true;
		}
	}
	return false;
}

static int spare_histograms(const char *event, const struct tc_strings *old,
			    const struct tc_strings *coming, struct tc_error *err)
{
	for (size_t i = 0; i < old->count; i++) {
		if (!tc_starts_with(old->items[i], "hist:") || !steers_a_histogram(coming))
			continue;
		tc_error_set(err, EBUSY,
			     "%s has a histogram, which a recording cannot pause, continue or "
			     "clear and then put back",
			     event);
		return tc_hint(err, "Write to the event's trigger file, or record with -B NAME.");
	}
	return 0;
}

/* A recording spares what it can: a histogram that is removed loses its counts. */
static int remove_old_triggers(const struct tc_target *target, const char *event,
			       const struct tc_strings *coming, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings old = { 0 };

	if (tc_setting_triggers(target->fs, target->buffer.name, event, &old, err) ||
	    (target->plan->kind == TC_PLAN_RECORD && spare_histograms(event, &old, coming, err)))
		return -1;
	for (size_t i = 0; i < old.count; i++)
		if ((target->plan->kind != TC_PLAN_RECORD || clashes(old.items[i], coming)) &&
		    change_trigger(target, event, old.items[i], false, err))
			return -1;
	return 0;
}

static int add_triggers(const struct tc_target *target, const char *event,
			const struct tc_strings *triggers, struct tc_error *err)
{
	for (size_t i = 0; i < triggers->count; i++) {
		if (change_trigger(target, event, triggers->items[i], true, err) == 0 ||
		    err->code == EEXIST)
			continue;
		tc_error_prefix(err, "bad trigger for %s", event);
		if (err->code != EINVAL)
			return -1;
		return tc_hint(err,
			       "The form is COMMAND[:COUNT] [if FILTER]; 'trace-cmd list -R -e "
			       "%s' shows the commands.",
			       strchr(event, '/') + 1);
	}
	return 0;
}

/* Calls ACT for each event that is given triggers. */
static int for_triggers(const struct tc_target *target,
			int (*act)(const struct tc_target *target, const char *event,
				   const struct tc_strings *triggers, struct tc_error *err),
			struct tc_error *err)
{
	for (size_t s = 0; s < target->selections.count; s++) {
		const struct tc_matched_events *selection = &target->selections.items[s];
		const struct tc_strings *triggers = &selection->plan->triggers;

		for (size_t i = 0; triggers->count && i < selection->events.count; i++)
			if (act(target, selection->events.items[i], triggers, err))
				return -1;
	}
	return 0;
}

int tc_target_arm_events(struct tc_target *target, struct tc_error *err)
{
	struct tc_strings *events = &target->buffer.events;

	if (disable_unwanted(target, err) || clear_old_filters(target, err))
		return -1;
	for (size_t i = 0; i < target->selections.count; i++)
		if (set_filter(target, &target->selections.items[i], err))
			return -1;
	if (for_triggers(target, remove_old_triggers, err) ||
	    for_triggers(target, add_triggers, err) ||
	    tc_events_armed(target->fs, target->buffer.name, events, err) ||
	    add_all(events, &target->wanted, err))
		return -1;
	tc_strings_sort_unique(events);
	return 0;
}

static bool named_alone(const struct tc_target *target, const char *event)
{
	for (size_t i = 0; i < target->selections.count; i++) {
		const struct tc_strings *events = &target->selections.items[i].events;

		if (events->count == 1 && strcmp(events->items[0], event) == 0)
			return true;
	}
	return false;
}

int tc_target_enable_events(struct tc_target *target, struct tc_error *err)
{
	for (size_t i = 0; i < target->wanted.count; i++) {
		const char *event = target->wanted.items[i];

		if (set_event_file(target, event, "enable", "1", err) == 0)
			continue;
		/* One stubborn event must not spoil a whole system, or "all". */
		if (named_alone(target, event) || err->code == EACCES || err->code == ENOSPC)
			return tc_context(err, "cannot enable %s", event);
		tc_warn(target->log, "%s is left out: %s", event, err->message);
	}
	return 0;
}
