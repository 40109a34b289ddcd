#include "session/apply.h"

#include <inttypes.h>
#include <stdio.h>

#include "recorder/own_events.h"
#include "session/apply_parts.h"
#include "session/persistent.h"

#define LONGEST_PURPOSE 200

struct tc_setup {
	const struct tc_tracefs *fs;
	const struct tc_plan *plan;
	const struct tc_log *log;
	struct tc_journal *journal;
	TC_ARRAY(struct tc_target) targets;
};

static int for_each_target(const struct tc_setup *setup,
			   int (*step)(struct tc_target *target, struct tc_error *err),
			   struct tc_error *err)
{
	for (size_t i = 0; i < setup->targets.count; i++)
		if (step(&setup->targets.items[i], err))
			return -1;
	return 0;
}

static int open_journal(struct tc_setup *setup, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf purpose = { 0 };

	tc_buf_add_text(&purpose, "trace-cmd");
	for (char **word = setup->plan->arguments; word && *word; word++)
		tc_buf_printf(&purpose, " %s", *word);
	purpose.size = TC_MIN(purpose.size, LONGEST_PURPOSE);
	setup->journal = tc_journal_open(setup->fs, tc_buf_text(&purpose), setup->log, err);
	return setup->journal ? 0 : -1;
}

static int add_targets(struct tc_setup *setup, struct tc_error *err)
{
	const struct tc_plan *plan = setup->plan;

	for (size_t i = 0; i < plan->instances.count; i++) {
		const struct tc_instance_plan *instance = &plan->instances.items[i];
		struct tc_target *target;

		if (!tc_plan_uses(plan, instance))
			continue;
		target = TC_PUSH(&setup->targets);
		if (!target)
			return tc_fail_memory(err);
		*target = (struct tc_target){
			.buffer = { .plan = instance, .name = instance->name },
			.plan = plan,
			.fs = setup->fs,
			.journal = setup->journal,
			.log = setup->log,
		};
		if (tc_persistent_check(setup->fs, instance->name, err))
			return -1;
		/* `set` is how a running recording is adjusted. */
		if (plan->kind != TC_PLAN_SET &&
		    tc_journal_claim(setup->journal, instance->name, err))
			return -1;
	}
	return 0;
}

static int create_and_check(struct tc_target *target, struct tc_error *err)
{
	const char *name = target->buffer.name;
	const int created = *name ? tc_journal_create_instance(target->journal, name, err) : 0;

	target->created = created > 0;
	if (created < 0 || tc_target_check(target, err))
		return -1;
	/* Resizing a buffer that is off would cost an RCU grace period. */
	return created ? tc_target_set_size(target, err) : 0;
}

static int turn_off(struct tc_target *target, struct tc_error *err)
{
	if (target->plan->kind == TC_PLAN_SET || (target->plan->keep_existing && !target->created))
		return 0;
	return tc_target_set(target, "tracing_on", "0", err);
}

static int set_shared_settings(const struct tc_setup *setup, struct tc_error *err)
{
	const struct tc_plan *plan = setup->plan;
	bool uses_ftrace = plan->disable_ftrace;
	char size[24];

	for (size_t i = 0; i < setup->targets.count; i++)
		uses_ftrace |= tc_target_traces_functions(&setup->targets.items[i]);
	if (uses_ftrace && tc_tracefs_has(setup->fs, TC_SYSCTL, "ftrace_enabled") &&
	    tc_journal_set_shared(setup->journal, TC_SYSCTL, "ftrace_enabled",
				  plan->disable_ftrace ? "0" : "1", err))
		return -1;
	snprintf(size, sizeof(size), "%" PRIu64, plan->cmdlines_size);
	if (plan->cmdlines_size &&
	    tc_journal_set_shared(setup->journal, TC_TOP, "saved_cmdlines_size", size, err))
		return tc_context(err, "--cmdlines-size");
	return setup->targets.count ? tc_target_set_graph_functions(setup->targets.items, err) : 0;
}

/* Those that held one of our buffers have been undone by now. The others still trace. */
static void mention_dead_recordings(const struct tc_setup *setup)
{
	TC_AUTO(tc_strings_free) struct tc_strings owners = { 0 };
	struct tc_error ignored;

	tc_journal_leftovers(setup->fs, &owners, &ignored);
	for (size_t i = 0; i < owners.count; i++)
		tc_warn(setup->log,
			"%s left tracing settings changed: 'trace-cmd recover' puts them back",
			owners.items[i]);
}

/* Probes are made before instances, since undoing must remove the instances that use them first. */
int tc_setup_arrange(struct tc_setup *setup, struct tc_error *err)
{
	if (for_each_target(setup, tc_target_select_events, err) ||
	    for_each_target(setup, create_and_check, err) ||
	    for_each_target(setup, turn_off, err) || set_shared_settings(setup, err) ||
	    for_each_target(setup, tc_target_arm_events, err) ||
	    for_each_target(setup, tc_target_clear_old_settings, err) ||
	    for_each_target(setup, tc_target_configure, err))
		return -1;
	mention_dead_recordings(setup);
	return for_each_target(setup, tc_target_renew_buffer, err);
}

struct tc_setup *tc_setup_open(const struct tc_tracefs *fs, const struct tc_plan *plan,
			       const struct tc_log *log, struct tc_error *err)
{
	struct tc_setup *setup = tc_allocate(sizeof(*setup), err);

	if (!setup)
		return NULL;
	*setup = (struct tc_setup){ .fs = fs, .plan = plan, .log = log };
	if (open_journal(setup, err) == 0 && add_targets(setup, err) == 0)
		return setup;
	tc_setup_abandon(setup);
	return NULL;
}

struct tc_setup *tc_setup_prepare(const struct tc_tracefs *fs, const struct tc_plan *plan,
				  const struct tc_log *log, struct tc_error *err)
{
	struct tc_setup *setup = tc_setup_open(fs, plan, log, err);

	if (!setup || tc_setup_arrange(setup, err) == 0)
		return setup;
	tc_setup_abandon(setup);
	return NULL;
}

int tc_setup_enable(struct tc_setup *setup, struct tc_error *err)
{
	if (for_each_target(setup, tc_target_enable_events, err))
		return -1;
	/* Last, because a function tracer slows all that follows. */
	if (for_each_target(setup, tc_target_enable_tracer, err))
		return -1;
	for (size_t i = 0; i < setup->targets.count; i++)
		tc_persistent_arm(setup->fs, setup->targets.items[i].buffer.name, setup->log);
	return 0;
}

size_t tc_setup_buffer_count(const struct tc_setup *setup)
{
	return setup->targets.count;
}

const struct tc_setup_buffer *tc_setup_buffer(const struct tc_setup *setup, size_t index)
{
	return &setup->targets.items[index].buffer;
}

const struct tc_strings *tc_setup_matches(const struct tc_setup *setup, size_t buffer, size_t event)
{
	return &setup->targets.items[buffer].selections.items[event].events;
}

struct tc_journal *tc_setup_journal(const struct tc_setup *setup)
{
	return setup->journal;
}

/* These pids mean nothing once the recording is over, so they go even if the rest is kept. */
static int hide_in(const struct tc_target *target, const char *file, const char *pids,
		   struct tc_error *err)
{
	if (!tc_tracefs_has(target->fs, target->buffer.name, file)) {
		tc_warn(target->log,
			"the trace will show its own recorders: hiding them needs %s, "
			"of Linux 5.7",
			file);
		return 0;
	}
	return tc_journal_append_briefly(target->journal, target->buffer.name, file, pids, err);
}

static int hide_from(const struct tc_target *target, const char *pids, struct tc_error *err)
{
	const struct tc_instance_plan *plan = target->buffer.plan;

	/* A list of the tasks to trace leaves them out already. */
	if (plan->pids.count ? !plan->children : target->plan->follow_command)
		return 0;
	if (target->buffer.events.count && hide_in(target, "set_event_notrace_pid", pids, err))
		return -1;
	if (strcmp(target->buffer.tracer, "nop") == 0)
		return 0;
	return hide_in(target, "set_ftrace_notrace_pid", pids, err);
}

static bool option_is_on(const struct tc_target *target, const char *file)
{
	struct tc_error ignored;
	uint64_t value;

	return !tc_tracefs_get_number(target->fs, target->buffer.name, file, &value, &ignored) &&
	       value;
}

/* What a tracer, a trigger or a stack trace adds cannot be taken out afterwards. */
static bool needs_pid_filter(const struct tc_target *target)
{
	const struct tc_strings *events = &target->buffer.events;

	for (size_t i = 0; i < events->count; i++)
		if (!tc_system_spares_pid_filter(events->items[i], strcspn(events->items[i], "/")))
			return true;
	for (size_t i = 0; i < target->selections.count; i++)
		if (target->selections.items[i].plan->triggers.count)
			return true;
	return strcmp(target->buffer.tracer, "nop") != 0 ||
	       option_is_on(target, "options/stacktrace") ||
	       option_is_on(target, "options/userstacktrace");
}

bool tc_setup_needs_pid_filter(const struct tc_setup *setup)
{
	for (size_t i = 0; i < setup->targets.count; i++)
		if (needs_pid_filter(&setup->targets.items[i]))
			return true;
	return false;
}

int tc_setup_hide(struct tc_setup *setup, const pid_t *pids, size_t count, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf list = { 0 };

	if (setup->plan->readers.visible || !count)
		return 0;
	for (size_t i = 0; i < count; i++)
		tc_buf_printf(&list, "%s%d", i ? " " : "", pids[i]);
	for (size_t i = 0; i < setup->targets.count; i++)
		if (hide_from(&setup->targets.items[i], tc_buf_text(&list), err))
			return -1;
	return tc_buf_check(&list, err);
}

int tc_setup_follow(struct tc_setup *setup, pid_t command, struct tc_error *err)
{
	for (size_t i = 0; setup->plan->follow_command && i < setup->targets.count; i++)
		if (tc_target_set_pids(&setup->targets.items[i], command, err))
			return -1;
	return 0;
}

static int save_tracing_on(struct tc_target *target, struct tc_error *err)
{
	return tc_journal_save(target->journal, target->buffer.name, "tracing_on", err);
}

/*
 * An instance's latency tracer measures from when it is chosen, even while the buffer is off. Such
 * a maximum has no text, and would hide every smaller one that has.
 */
static int forget_early_maximum(struct tc_target *target, struct tc_error *err)
{
	if (!*target->buffer.name || !tc_is_latency_tracer(target->tracer))
		return 0;
	return tc_tracefs_write(target->fs, target->buffer.name, "tracing_max_latency", "0", err);
}

int tc_setup_tracing(struct tc_setup *setup, bool on, struct tc_error *err)
{
	int result = 0;

	/* Noted here, so that undoing starts by turning it off. */
	if (on && for_each_target(setup, save_tracing_on, err))
		return -1;
	for (size_t i = 0; i < setup->targets.count; i++)
		if (tc_tracefs_write(setup->fs, setup->targets.items[i].buffer.name, "tracing_on",
				     on ? "1" : "0", err))
			result = -1;
	return on && !result ? for_each_target(setup, forget_early_maximum, err) : result;
}

static void free_target(struct tc_target *target)
{
	for (size_t i = 0; i < target->selections.count; i++)
		tc_strings_free(&target->selections.items[i].events);
	free(target->selections.items);
	tc_strings_free(&target->wanted);
	tc_strings_free(&target->excluded);
	tc_strings_free(&target->buffer.events);
	free(target->buffer.clock);
	free(target->buffer.tracer);
}

static void free_setup(struct tc_setup *setup)
{
	for (size_t i = 0; i < setup->targets.count; i++)
		free_target(&setup->targets.items[i]);
	free(setup->targets.items);
	free(setup);
}

int tc_setup_finish(struct tc_setup *setup, struct tc_error *err)
{
	int result = 0;

	if (!setup)
		return 0;
	if (setup->plan->keep || setup->plan->kind != TC_PLAN_RECORD)
		tc_journal_keep(setup->journal);
	else
		result = tc_journal_undo(setup->journal, err);
	free_setup(setup);
	return result;
}

void tc_setup_abandon(struct tc_setup *setup)
{
	struct tc_error err;

	if (!setup)
		return;
	if (tc_journal_undo(setup->journal, &err))
		tc_log(setup->log, TC_LOG_ERROR, "%s. %s", err.message, err.hint);
	free_setup(setup);
}
