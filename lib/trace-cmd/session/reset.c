#include "session/reset.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "kernel/events.h"
#include "kernel/journal.h"
#include "kernel/setting.h"

struct default_value {
	const char *file, *value;
};

/* Which files exist depends on the kernel's configuration, and on whether this is an instance. */
static int set_defaults(const struct tc_tracefs *fs, const char *instance,
			const struct default_value *defaults, size_t count, struct tc_error *err)
{
	for (size_t i = 0; i < count; i++)
		if (tc_tracefs_set(fs, instance, defaults[i].file, defaults[i].value, err) &&
		    err->code != ENOENT)
			return -1;
	return 0;
}

/* Removes ITEMS, last first, by writing each after a '!'. Returns how many would not go. */
static size_t remove_each(const struct tc_tracefs *fs, const char *instance, const char *file,
			  const struct tc_strings *items, struct tc_error *err)
{
	size_t left = 0;

	for (size_t i = items->count; i--;) {
		TC_AUTO_BUF struct tc_buf line = { 0 };

		tc_buf_printf(&line, "!%s", items->items[i]);
		left += tc_tracefs_append(fs, instance, file, tc_buf_text(&line), err) != 0;
	}
	return left;
}

/* A histogram whose variables another reads can only go after that one, hence the rounds. */
static int remove_triggers(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings events = { 0 };
	size_t left = SIZE_MAX, before;
	struct tc_error absent;

	if (tc_events_armed(fs, instance, &events, err) ||
	    tc_strings_add(&events, "ftrace/print", err))
		return -1;
	do {
		before = left;
		left = 0;
		for (size_t i = 0; i < events.count; i++) {
			TC_AUTO(tc_strings_free) struct tc_strings triggers = { 0 };

			tc_setting_triggers(fs, instance, events.items[i], &triggers, &absent);
			left += remove_each(fs, instance,
					    tc_event_file(events.items[i], "trigger").name,
					    &triggers, err);
		}
	} while (left && left < before);
	return left ? -1 : 0;
}

static int remove_function_commands(const struct tc_tracefs *fs, const char *instance,
				    struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings commands = { 0 };

	if (tc_setting_function_commands(fs, instance, &commands, err))
		return err->code == ENOENT ? 0 : -1;
	return remove_each(fs, instance, "set_ftrace_filter", &commands, err) ? -1 : 0;
}

/* Also true of a filter that was refused, and is on show with its error. */
static bool shows_filter(const struct tc_tracefs *fs, const char *instance, const char *file)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *text = tc_tracefs_get(fs, instance, file, &ignored);

	return text && *text != '#' && strcmp(text, "none") != 0;
}

/* OWNERS are systems or events. */
static int remove_filters_of(const struct tc_tracefs *fs, const char *instance,
			     const struct tc_strings *owners, struct tc_error *err)
{
	for (size_t i = 0; i < owners->count; i++) {
		const struct tc_event_file file = tc_event_file(owners->items[i], "filter");

		if (shows_filter(fs, instance, file.name) &&
		    tc_tracefs_write(fs, instance, file.name, "0", err))
			return -1;
	}
	return 0;
}

static int remove_filters(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings systems = { 0 }, events = { 0 };

	if (tc_tracefs_list(fs, instance, "events", true, &systems, err) ||
	    remove_filters_of(fs, instance, &systems, err) || tc_events_all(fs, &events, err))
		return -1;
	return remove_filters_of(fs, instance, &events, err);
}

int tc_reset_tracing(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	static const struct default_value defaults[] = {
		{ "tracing_on", "0" },	     { "options/func_stack_trace", "0" },
		{ "current_tracer", "nop" }, { "events/enable", "0" },
		{ "set_ftrace_pid", "" },
	};

	if (set_defaults(fs, instance, defaults, TC_COUNT(defaults), err) ||
	    remove_filters(fs, instance, err))
		return -1;
	return tc_tracefs_write(fs, instance, "trace", "", err);
}

static int reset_instance(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf mask = { 0 };
	const int masked = tc_setting_cpu_mask(fs, "-1", &mask, err);
	const struct default_value defaults[] = {
		{ "error_log", "" },
		{ "set_ftrace_filter", "" },
		{ "set_ftrace_notrace", "" },
		{ "set_graph_function", "" },
		{ "set_graph_notrace", "" },
		{ "set_event_pid", "" },
		{ "set_event_notrace_pid", "" },
		{ "set_ftrace_notrace_pid", "" },
		{ "tracing_max_latency", "0" },
		{ "trace_clock", "local" },
		{ "tracing_cpumask", tc_buf_text(&mask) },
		{ "tracing_on", "1" },
	};

	/* Triggers go first, as they can turn events and tracing back on. */
	if (masked || remove_triggers(fs, instance, err) ||
	    remove_function_commands(fs, instance, err) || tc_reset_tracing(fs, instance, err))
		return -1;
	return set_defaults(fs, instance, defaults, TC_COUNT(defaults), err);
}

/* LINE is such as "p:group/name symbol", "r16:group/name symbol" or "p:group/name /path:0x10". */
static unsigned dynamic_kind(const char *line)
{
	const bool on_file = tc_starts_with(line + strcspn(line, " "), " /");

	switch (*line) {
	case 'p':
		return on_file ? TC_DYNAMIC_UPROBE : TC_DYNAMIC_KPROBE;
	case 'r':
		return on_file ? TC_DYNAMIC_URETPROBE : TC_DYNAMIC_KRETPROBE;
	case 'e':
		return TC_DYNAMIC_EPROBE;
	case 's':
		return TC_DYNAMIC_SYNTHETIC;
	default:
		return 0;
	}
}

/* Event probes go first: each holds on to another event, which may be dynamic too. */
static int remove_dynamic_events(const struct tc_tracefs *fs, unsigned spared,
				 const struct tc_log *log, struct tc_error *err)
{
	static const unsigned rounds[] = { TC_DYNAMIC_EPROBE, TC_DYNAMIC_ALL & ~TC_DYNAMIC_EPROBE };
	TC_AUTO(tc_strings_free) struct tc_strings lines = { 0 };

	if (tc_tracefs_get_lines(fs, TC_TOP, "dynamic_events", &lines, err))
		return err->code == ENOENT ? 0 : -1;
	for (size_t round = 0; round < TC_COUNT(rounds); round++) {
		for (size_t i = lines.count; i--;) {
			const char *name = strchr(lines.items[i], ':');
			TC_AUTO_BUF struct tc_buf removal = { 0 };

			if (!name || !(dynamic_kind(lines.items[i]) & rounds[round] & ~spared))
				continue;
			tc_buf_printf(&removal, "-%.*s", (int)strcspn(name, " \t"), name);
			if (!tc_tracefs_append(fs, TC_TOP, "dynamic_events", tc_buf_text(&removal),
					       err) ||
			    err->code == ENOENT)
				continue;
			if (err->code != EBUSY)
				return -1;
			tc_warn(log, "the event %s stays, as it is in use",
				tc_buf_text(&removal) + 2);
		}
	}
	return 0;
}

void tc_reset_plan_free(struct tc_reset_plan *plan)
{
	tc_buffer_choice_free(&plan->choice);
	free(plan->changes.items);
}

static int reset_buffer(const struct tc_tracefs *fs, const struct tc_reset_plan *plan,
			const char *name, struct tc_error *err)
{
	char size[24] = "";

	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct tc_buffer_change *change = &plan->changes.items[i];

		if (change->instance ? strcmp(change->instance, name) != 0 : !*name)
			continue;
		if (!change->size_kb)
			return tc_tracefs_remove_instance(fs, name, err);
		snprintf(size, sizeof(size), "%" PRIu64, change->size_kb);
	}
	if (reset_instance(fs, name, err))
		return -1;
	return *size ? tc_tracefs_set(fs, name, "buffer_size_kb", size, err) : 0;
}

int tc_reset(const struct tc_tracefs *fs, const struct tc_reset_plan *plan,
	     const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings buffers = { 0 };

	if (tc_buffers_choose(fs, &plan->choice, &buffers, err))
		return -1;
	/* Left for later, a killed recording's journal would undo what is set up after this. */
	if (tc_journal_recover(fs, log, err) < 0)
		tc_warn(log, "%s", err->message);
	if (tc_buffers_check_free(fs, &buffers, err))
		return -1;
	for (size_t i = 0; i < buffers.count; i++)
		if (tc_tracefs_has(fs, buffers.items[i], "") &&
		    reset_buffer(fs, plan, buffers.items[i], err))
			return -1;
	/* Dynamic events belong to no instance, so resetting one leaves them to the others. */
	if (!tc_strings_contain(&buffers, TC_TOP))
		return 0;
	return remove_dynamic_events(fs, plan->spared, log, err);
}
