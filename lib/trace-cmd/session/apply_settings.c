/* Tracers, function lists, options, pids, and the buffer itself. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "kernel/functions.h"
#include "kernel/setting.h"
#include "session/apply_parts.h"

/* The kernel's own default, for each CPU. */
#define USUAL_BUFFER_KB 1408

static bool has(const struct tc_target *target, const char *file)
{
	return tc_tracefs_has(target->fs, target->buffer.name, file);
}

static int set_if_present(const struct tc_target *target, const char *file, const char *text,
			  struct tc_error *err)
{
	return has(target, file) ? tc_target_set(target, file, text, err) : 0;
}

/* Sets an error for a word that is not among CHOICES. LISTING is the flag that lists them. */
static int unknown(const struct tc_target *target, const char *what, const char *word,
		   const struct tc_strings *choices, const char *listing, struct tc_error *err)
{
	struct tc_suggestion suggestion = { .typed = word };

	for (size_t i = 0; i < choices->count; i++)
		tc_suggestion_offer(&suggestion, choices->items[i]);
	if (*target->buffer.name)
		tc_error_set(err, EINVAL, "the instance %s has no %s '%s'", target->buffer.name,
			     what, word);
	else
		tc_error_set(err, EINVAL, "this kernel has no %s '%s'", what, word);
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	return tc_hint(err, "'trace-cmd list %s' shows those of the top buffer.", listing);
}

static int check_tracer(struct tc_target *target, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings tracers = { 0 };
	const struct tc_instance_plan *plan = target->buffer.plan;

	if (!plan->tracer)
		return 0;
	if (tc_tracefs_get_words(target->fs, plan->name, "available_tracers", &tracers, err))
		return -1;
	if (tc_strings_contain(&tracers, plan->tracer))
		target->tracer = plan->tracer;
	else if (!plan->tracer_optional)
		return unknown(target, "tracer", plan->tracer, &tracers, "-t", err);
	return 0;
}

/* The first clock given also serves the instances that name none. */
static const char *wanted_clock(const struct tc_target *target)
{
	const char *clock = target->buffer.plan->clock;

	for (size_t i = 0; !clock && i < target->plan->instances.count; i++)
		clock = target->plan->instances.items[i].clock;
	/* perf cannot follow the usual clock, "local". */
	return !clock && (target->plan->stacks.wanted || target->plan->cgroups.count) ? "mono"
										      : clock;
}

static int check_clock(const struct tc_target *target, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings clocks = { 0 };
	const char *clock = wanted_clock(target);

	if (!clock)
		return 0;
	if (tc_setting_clocks(target->fs, target->buffer.name, &clocks, err))
		return -1;
	return tc_strings_contain(&clocks, clock)
		       ? 0
		       : unknown(target, "clock", clock, &clocks, "-C", err);
}

static int check_pids(const struct tc_target *target, struct tc_error *err)
{
	const struct tc_instance_plan *plan = target->buffer.plan;

	for (size_t i = 0; i < plan->pids.count; i++) {
		const pid_t pid = plan->pids.items[i];

		if (!pid || kill(pid, 0) == 0 || errno != ESRCH)
			continue;
		if (target->plan->kind == TC_PLAN_RECORD)
			return tc_fail(err, ESRCH, "-P: no task has the pid %d", pid);
		tc_warn(target->log, "-P: no task has the pid %d", pid);
	}
	return 0;
}

static bool differs(const struct tc_target *target, const char *file, const char *wanted)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *now =
		wanted ? tc_setting_get(target->fs, target->buffer.name, file, &ignored) : NULL;

	return wanted && (!now || strcmp(now, wanted) != 0);
}

static bool any_erases(const struct tc_strings *triggers)
{
	for (size_t i = 0; i < triggers->count; i++)
		if (tc_trigger_erases(triggers->items[i]))
			return true;
	return false;
}

/* Whether the kernel would drop events that the buffer holds. */
static bool plan_erases(const struct tc_target *target)
{
	const struct tc_instance_plan *plan = target->buffer.plan;
	uint64_t size_kb = UINT64_MAX;
	struct tc_error ignored;

	for (size_t i = 0; i < plan->events.count; i++)
		if (any_erases(&plan->events.items[i].triggers))
			return true;
	if (plan->buffer_kb)
		tc_tracefs_get_number(target->fs, plan->name, "buffer_size_kb", &size_kb, &ignored);
	return (plan->buffer_kb && plan->buffer_kb < size_kb) || plan->subbuffer_kb ||
	       any_erases(&plan->functions) || differs(target, "current_tracer", plan->tracer) ||
	       differs(target, "trace_clock", wanted_clock(target));
}

int tc_target_check(struct tc_target *target, struct tc_error *err)
{
	if (target->buffer.plan->subbuffer_kb && !has(target, "buffer_subbuf_size_kb"))
		return tc_fail(err, ENOTSUP, "--subbuf-size needs Linux 6.8 or later");
	/* Every other kind of plan has claimed the buffer. */
	if (target->plan->kind == TC_PLAN_SET && plan_erases(target) &&
	    tc_journal_check_free(target->fs, target->buffer.name, err))
		return -1;
	return check_tracer(target, err) || check_clock(target, err) || check_pids(target, err) ? -1
												: 0;
}

/* No file tells whether an option is shared, and finding out would mean changing it. */
static bool has_graph_options_per_buffer(void)
{
	struct utsname system;

	return uname(&system) == 0 && strverscmp(system.release, "6.19") >= 0;
}

/* The function_graph tracer long kept one set of options for all buffers. */
static bool is_shared_option(const char *name)
{
	if (has_graph_options_per_buffer())
		return false;
	return tc_starts_with(name, "funcgraph-") || strcmp(name, "sleep-time") == 0 ||
	       strcmp(name, "graph-time") == 0;
}

/* A stack trace after every function in the kernel brings the machine to a halt. */
static int check_function_stacks(const struct tc_target *target, struct tc_error *err)
{
	TC_AUTO_FREE char *functions =
		tc_setting_get(target->fs, target->buffer.name, "set_ftrace_filter", err);

	if (!functions)
		return -1;
	if (*functions)
		return 0;
	tc_error_set(err, EINVAL, "a stack trace after every function would stall the machine");
	return tc_hint(err, "Choose the functions with -l.");
}

static int set_option(const struct tc_target *target, const char *word, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };
	TC_AUTO_BUF struct tc_buf file = { 0 };
	const char *name = word, *value = "1";

	if (tc_tracefs_list(target->fs, target->buffer.name, "options", false, &names, err))
		return -1;
	if (!tc_strings_contain(&names, word) && tc_starts_with(word, "no") &&
	    tc_strings_contain(&names, word + 2)) {
		name = word + 2;
		value = "0";
	}
	if (!tc_strings_contain(&names, name))
		return unknown(target, "trace option", word, &names, "-o", err);
	if (strcmp(word, "func_stack_trace") == 0 && check_function_stacks(target, err))
		return -1;
	tc_buf_printf(&file, "options/%s", name);
	if (is_shared_option(name))
		return tc_journal_set_shared(target->journal, target->buffer.name,
					     tc_buf_text(&file), value, err);
	return tc_target_set(target, tc_buf_text(&file), value, err);
}

static int set_options(const struct tc_target *target, struct tc_error *err)
{
	const struct tc_strings *options = &target->buffer.plan->options;

	if (tc_target_traces_functions(target) &&
	    set_if_present(target, "options/function-trace", "1", err))
		return -1;
	for (size_t i = 0; i < options->count; i++)
		if (set_option(target, options->items[i], err))
			return -1;
	return 0;
}

static int add_function_command(const struct tc_target *target, const char *command,
				struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf removal = { 0 };

	if (tc_target_save_effects(target, strchr(command, ':') + 1, err))
		return -1;
	tc_buf_printf(&removal, "!%s", command);
	return tc_journal_append(target->journal, target->buffer.name, "set_ftrace_filter", command,
				 tc_buf_text(&removal), err);
}

/* The graph lists serve all buffers. */
static int put_function_list(const struct tc_target *target, const char *file,
			     const struct tc_buf *items, struct tc_error *err)
{
	if (tc_starts_with(file, "set_graph_"))
		return tc_journal_set_shared(target->journal, TC_TOP, file, tc_buf_text(items),
					     err);
	return tc_target_set(target, file, tc_buf_text(items), err);
}

/*
 * Scripts name the functions of many kernels at once, so one that is unknown only gets a warning.
 * But with no -l left every function would be traced, and -g is strict, as upstream's is.
 */
static int settle_unknown(const struct tc_target *target, const char *file,
			  const struct tc_buf *items, const struct tc_strings *unknown,
			  struct tc_error *err)
{
	const bool fatal = strcmp(file, "set_graph_function") == 0 ||
			   (!items->size && !strstr(file, "notrace"));

	for (size_t i = 0; i < unknown->count; i++) {
		tc_no_such_function(target->fs, unknown->items[i], err);
		if (fatal)
			return -1;
		tc_warn(target->log, "%s. %s", err->message, err->hint);
	}
	return 0;
}

/* A list for which the plan has no pattern stays as it is. */
static int set_function_list(const struct tc_target *target, const char *file,
			     const struct tc_strings *patterns, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings unknown = { 0 };
	TC_AUTO_BUF struct tc_buf items = { 0 };

	if (patterns->count && !tc_tracefs_has(target->fs, TC_TOP, file))
		return tc_fail(err, ENOTSUP, "this kernel cannot select functions: it has no %s",
			       file);
	for (size_t i = 0; i < patterns->count; i++) {
		const char *pattern = patterns->items[i];

		if (tc_is_function_command(pattern)
			    ? add_function_command(target, pattern, err)
			    : tc_function_list_add(target->fs, file, pattern, &items, &unknown,
						   err))
			return -1;
	}
	/* Reading the names of all functions is slow, so the kernel is tried first. */
	if (items.size && put_function_list(target, file, &items, err) &&
	    (err->code != EINVAL || tc_function_list_sift(target->fs, &items, &unknown, err) ||
	     put_function_list(target, file, &items, err)))
		return -1;
	return settle_unknown(target, file, &items, &unknown, err);
}

/* Upstream leaves such a list in force, and scripts fill it by hand before they record. */
static void warn_of_old_functions(const struct tc_target *target)
{
	if (target->tracer && tc_starts_with(target->tracer, "function") &&
	    tc_target_starts_clean(target) && !target->buffer.plan->functions.count &&
	    has(target, "set_ftrace_filter") && differs(target, "set_ftrace_filter", ""))
		tc_warn(target->log, "functions are limited to those already in set_ftrace_filter; "
				     "'trace-cmd reset' empties it");
}

static int set_functions(const struct tc_target *target, struct tc_error *err)
{
	const struct tc_instance_plan *plan = target->buffer.plan;
	const bool graph = target->tracer && strcmp(target->tracer, "function_graph") == 0;

	warn_of_old_functions(target);
	if (set_function_list(target, "set_ftrace_filter", &plan->functions, err) ||
	    set_function_list(target, graph ? "set_graph_notrace" : "set_ftrace_notrace",
			      &plan->notrace_functions, err))
		return -1;
	if (!plan->max_graph_depth || (plan->tracer_optional && !graph))
		return 0;
	return tc_journal_set_shared(target->journal, TC_TOP, "max_graph_depth",
				     plan->max_graph_depth, err);
}

int tc_target_set_graph_functions(const struct tc_target *target, struct tc_error *err)
{
	return set_function_list(target, "set_graph_function", &target->plan->graph_functions, err);
}

static int set_cpu_mask(const struct tc_target *target, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf mask = { 0 };

	if (!target->buffer.plan->cpu_mask)
		return 0;
	if (tc_setting_cpu_mask(target->fs, target->buffer.plan->cpu_mask, &mask, err))
		return tc_context(err, "-M");
	return tc_target_set(target, "tracing_cpumask", tc_buf_text(&mask), err);
}

/* The size reads "X" when the CPUs' sizes differ. Each must then be put back by itself. */
static int save_size(const struct tc_target *target, struct tc_error *err)
{
	const char *name = target->buffer.name;
	TC_AUTO_FREE char *size = tc_setting_get(target->fs, name, "buffer_size_kb", err);
	const int cpus = size ? tc_tracefs_cpus(target->fs, err) : -1;

	if (cpus < 0)
		return -1;
	if (strcmp(size, "X") != 0)
		return tc_journal_save(target->journal, name, "buffer_size_kb", err);
	for (int cpu = 0; cpu < cpus; cpu++) {
		char file[64];

		snprintf(file, sizeof(file), "per_cpu/cpu%d/buffer_size_kb", cpu);
		if (has(target, file) && tc_journal_save(target->journal, name, file, err))
			return -1;
	}
	return 0;
}

/*
 * Two pages are the least that the kernel allows, and lose events under any load. A buffer is left
 * so to save memory, or by an older kernel when another program resized an instance.
 */
static bool is_shrunk(const struct tc_target *target)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *size =
		tc_setting_get(target->fs, target->buffer.name, "buffer_size_kb", &ignored);
	const long kb = size ? strtol(size, NULL, 10) : 0;

	return target->plan->kind != TC_PLAN_SET && kb > 0 && kb <= 2 * getpagesize() / 1024;
}

int tc_target_set_size(const struct tc_target *target, struct tc_error *err)
{
	const struct tc_instance_plan *plan = target->buffer.plan;
	const uint64_t kb =
		!plan->buffer_kb && is_shrunk(target) ? USUAL_BUFFER_KB : plan->buffer_kb;
	char size[24];

	/* A new sub-buffer size rounds the total, which is thus put back after it. */
	if ((kb || plan->subbuffer_kb) && save_size(target, err))
		return -1;
	snprintf(size, sizeof(size), "%" PRIu64, kb);
	if (!kb || tc_tracefs_set(target->fs, plan->name, "buffer_size_kb", size, err) == 0)
		return 0;
	if (err->code == ENOMEM)
		return tc_hint(err, "-b counts KiB for each CPU; ask for less.");
	return -1;
}

/* Enabling an event gives a buffer its full size. Markers and triggers alone do not. */
static int expand_buffer(const struct tc_target *target, struct tc_error *err)
{
	const char *name = target->buffer.name;
	TC_AUTO_FREE char *shown = NULL;
	TC_AUTO_FREE char *size = NULL;

	if (target->wanted.count || target->plan->kind == TC_PLAN_SET)
		return 0;
	shown = tc_tracefs_get(target->fs, name, "buffer_size_kb", err);
	size = shown ? tc_setting_get(target->fs, name, "buffer_size_kb", err) : NULL;
	if (!size)
		return -1;
	return strcmp(shown, size) == 0
		       ? 0
		       : tc_tracefs_write(target->fs, name, "buffer_size_kb", size, err);
}

static int write_pids(const struct tc_target *target, const char *file, const char *option,
		      const char *pids, struct tc_error *err)
{
	const bool children =
		target->buffer.plan->children ||
		(target->plan->follow_command && target->plan->instances.items->children);

	if (children && tc_target_set(target, option, "1", err))
		return -1;
	return tc_target_set(target, file, pids, err);
}

int tc_target_set_pids(const struct tc_target *target, pid_t command, struct tc_error *err)
{
	const struct tc_instance_plan *plan = target->buffer.plan;
	TC_AUTO_BUF struct tc_buf pids = { 0 };

	for (size_t i = 0; i < plan->pids.count; i++)
		tc_buf_printf(&pids, "%s%d", pids.size ? "\n" : "", plan->pids.items[i]);
	if (command)
		tc_buf_printf(&pids, "%s%d", pids.size ? "\n" : "", command);
	if (!pids.size)
		return tc_buf_check(&pids, err);
	/* The user may have given the host's ids, but we cannot know the command's. */
	if (tc_tracefs_check_pids(target->fs, err)) {
		if (command)
			return -1;
		tc_warn(target->log, "%s", err->message);
	}
	if (tc_target_needs_tracer_settings(target) && has(target, "set_ftrace_pid") &&
	    write_pids(target, "set_ftrace_pid", "options/function-fork", tc_buf_text(&pids), err))
		return -1;
	return write_pids(target, "set_event_pid", "options/event-fork", tc_buf_text(&pids), err);
}

static void warn_of_old_pids(const struct tc_target *target)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *pids =
		tc_setting_get(target->fs, target->buffer.name, "set_event_pid", &ignored);

	if (pids && *pids && !target->buffer.plan->pids.count && !target->plan->follow_command)
		tc_warn(target->log, "events are limited to the tasks already in set_event_pid; "
				     "'trace-cmd reset' empties it");
}

/* A list that has outlived its tasks would keep the trace empty. */
static int drop_empty_pid_list(const struct tc_target *target, const char *file,
			       struct tc_error *err)
{
	const char *name = target->buffer.name;
	TC_AUTO_FREE char *pids = tc_tracefs_get(target->fs, name, file, err);

	if (!pids)
		return err->code == ENOENT ? 0 : -1;
	return *pids ? 0 : tc_tracefs_write(target->fs, name, file, "", err);
}

int tc_target_clear_old_settings(struct tc_target *target, struct tc_error *err)
{
	if (!tc_target_starts_clean(target))
		return 0;
	warn_of_old_pids(target);
	if (drop_empty_pid_list(target, "set_event_pid", err) ||
	    drop_empty_pid_list(target, "set_ftrace_pid", err))
		return -1;
	if (!tc_target_needs_tracer_settings(target))
		return 0;
	if (set_if_present(target, "options/func_stack_trace", "0", err))
		return -1;
	return set_if_present(target, "set_ftrace_pid", "", err);
}

int tc_target_configure(struct tc_target *target, struct tc_error *err)
{
	if (set_functions(target, err) || set_options(target, err) || set_cpu_mask(target, err) ||
	    tc_target_set_pids(target, 0, err))
		return -1;
	return target->created ? 0 : tc_target_set_size(target, err);
}

static bool counts_nothing(const char *stats)
{
	return tc_starts_with(stats, "entries: 0\noverrun: 0\ncommit overrun: 0\n") &&
	       strstr(stats, "dropped events: 0\nread events: 0");
}

/* Emptying costs an RCU grace period, which is far more than looking. */
static int empty_buffer(const struct tc_target *target, struct tc_error *err)
{
	const int cpus = tc_tracefs_cpus(target->fs, err);

	for (int cpu = 0; cpu < cpus; cpu++) {
		TC_AUTO_BUF struct tc_buf stats = { 0 };

		if (!tc_tracefs_has_cpu(target->fs, (uint32_t)cpu))
			continue;
		if (tc_tracefs_read_stats(target->fs, target->buffer.name, (uint32_t)cpu, &stats,
					  err) ||
		    !counts_nothing(tc_buf_text(&stats)))
			return tc_tracefs_write(target->fs, target->buffer.name, "trace", "", err);
	}
	return cpus < 0 ? -1 : 0;
}

static int set_subbuffer_size(const struct tc_target *target, struct tc_error *err)
{
	const uint64_t kb = target->buffer.plan->subbuffer_kb;
	char size[24];

	snprintf(size, sizeof(size), "%" PRIu64, kb);
	if (!kb || tc_target_set(target, "buffer_subbuf_size_kb", size, err) == 0)
		return 0;
	if (err->code == EINVAL)
		return tc_hint(err, "--subbuf-size counts KiB, up to 128 memory pages.");
	return -1;
}

static int describe_buffer(struct tc_target *target, struct tc_error *err)
{
	struct tc_setup_buffer *buffer = &target->buffer;
	const int page_size = tc_tracefs_page_size(target->fs, buffer->name, err);

	if (page_size < 0)
		return -1;
	buffer->page_size = (uint32_t)page_size;
	buffer->clock = tc_tracefs_clock(target->fs, buffer->name, err);
	if (!buffer->clock)
		return -1;
	if (!target->tracer) {
		buffer->tracer = tc_tracefs_get(target->fs, buffer->name, "current_tracer", err);
		return buffer->tracer ? 0 : -1;
	}
	buffer->tracer = strdup(target->tracer);
	return buffer->tracer ? 0 : tc_fail_memory(err);
}

int tc_target_renew_buffer(struct tc_target *target, struct tc_error *err)
{
	const bool clean = tc_target_starts_clean(target);
	const char *clock = wanted_clock(target);

	if ((clean && tc_target_set(target, "current_tracer", "nop", err)) ||
	    set_subbuffer_size(target, err) ||
	    (clock && tc_target_set(target, "trace_clock", clock, err)) ||
	    (clean && empty_buffer(target, err)))
		return -1;
	return expand_buffer(target, err) ? -1 : describe_buffer(target, err);
}

int tc_target_enable_tracer(struct tc_target *target, struct tc_error *err)
{
	const char *name = target->buffer.name;

	if (!target->tracer)
		return 0;
	if (tc_is_latency_tracer(target->tracer) &&
	    (tc_journal_save(target->journal, name, "tracing_max_latency", err) ||
	     tc_tracefs_set(target->fs, name, "tracing_max_latency", "0", err)))
		return -1;
	if (tc_target_set(target, "current_tracer", target->tracer, err))
		return tc_context(err, "cannot turn on the tracer");
	return 0;
}
