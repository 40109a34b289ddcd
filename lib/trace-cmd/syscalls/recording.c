#include "syscalls/recording.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "sources/fault_source.h"
#include "sources/priority_source.h"
#include "sources/proc_source.h"
#include "sources/roster_source.h"
#include "sources/stack_source.h"
#include "syscalls/probes.h"

/* The default for each CPU, and less where that would add up to more than the second figure. */
#define BUFFER_KB 4096
#define ALL_BUFFERS_KB (512 * TC_KIB)
#define LEAST_BUFFER_KB 1024

static int add_event(struct tc_instance_plan *instance, const char *name, const char *filter,
		     struct tc_error *err)
{
	struct tc_event_plan *event = tc_plan_add_event(instance, name, err);

	if (!event)
		return -1;
	return *filter ? tc_strings_add(&event->filters, filter, err) : 0;
}

static int add_calls(struct tc_instance_plan *instance, enum tc_abi native,
		     const struct tc_syscall_request *request, const struct tc_tracefs *fs,
		     struct tc_error *err)
{
	static const char *const pairs[][3] = {
		{ "events/raw_syscalls/sys_enter", "raw_syscalls:sys_enter",
		  "raw_syscalls:sys_exit" },
		{ "events/syscalls/sys_enter", "syscalls:sys_enter", "syscalls:sys_exit" },
	};
	TC_AUTO_BUF struct tc_buf filter = { 0 };

	tc_call_selection_filter(&request->view.selection, native, &filter);
	if (tc_buf_check(&filter, err))
		return -1;
	for (size_t i = 0; i < TC_COUNT(pairs); i++) {
		if (!tc_tracefs_has(fs, TC_TOP, pairs[i][0]))
			continue;
		if (add_event(instance, pairs[i][1], tc_buf_text(&filter), err))
			return -1;
		return add_event(instance, pairs[i][2], tc_buf_text(&filter), err);
	}
	tc_error_set(
		err, ENOENT,
		"this kernel cannot trace system calls: it has neither raw_syscalls:sys_enter nor "
		"syscalls:sys_enter");
	return tc_hint(err,
		       "It needs CONFIG_HAVE_SYSCALL_TRACEPOINTS. Page faults and other events "
		       "work with --no-syscalls.");
}

static uint16_t depth_or_default(const struct tc_syscall_request *request, uint16_t depth)
{
	return depth ? depth : request->stacks.depth;
}

/* ENTRY is the event of every call's entry. */
static int add_call_stacks(struct tc_syscall_recording *made, struct tc_event_plan *entry,
			   const struct tc_syscall_request *request, enum tc_abi native,
			   struct tc_error *err)
{
	const struct tc_call_selection *selection = &request->view.selection;
	const enum tc_abi abis[] = { native, tc_abi_of_32_bit_tasks(native) };
	struct tc_call_selection with_stacks = { .names_calls = true };
	TC_AUTO_BUF struct tc_buf filter = { 0 };

	for (size_t i = 0; i < TC_COUNT(abis); i++) {
		for (int number = 0; number <= TC_SYSCALL_LIMIT; number++) {
			const enum tc_call_id id = tc_call_of_number(abis[i], number);
			const uint16_t depth =
				depth_or_default(request, selection->call_depths[id]);

			if (!depth || !tc_call_is_selected(selection, id))
				continue;
			made->call_depths[i][number] = depth;
			with_stacks.calls[id] = true;
			entry->stack_depth = TC_MAX(entry->stack_depth, depth);
		}
	}
	if (!entry->stack_depth)
		return 0;
	tc_call_selection_filter(&with_stacks, native, &filter);
	if (tc_strings_add(&made->plan.texts, tc_buf_text(&filter), err))
		return -1;
	entry->stack_filter = made->plan.texts.items[made->plan.texts.count - 1];
	entry->call_depths = made->call_depths;
	return 0;
}

static int add_selected_events(struct tc_instance_plan *instance,
			       const struct tc_syscall_request *request, struct tc_error *err)
{
	const struct tc_strings *names = &request->view.selection.events;

	for (size_t i = 0; i < names->count; i++) {
		struct tc_event_plan *event = tc_plan_add_event(instance, names->items[i], err);

		if (!event)
			return -1;
		event->stack_depth =
			depth_or_default(request, request->view.selection.event_depths.items[i]);
		for (size_t k = 0; k < request->filters.count; k++) {
			const struct tc_event_list_filter *filter = &request->filters.items[k];

			if (i >= filter->first && i < filter->past &&
			    tc_strings_add(&event->filters, filter->text, err))
				return -1;
		}
	}
	return request->view.runtime ? add_event(instance, "sched:sched_stat_runtime", "", err) : 0;
}

static bool is_filtered(const struct tc_syscall_request *request, const char *system,
			const char *name)
{
	const struct tc_strings *patterns = &request->view.selection.events;

	for (size_t k = 0; k < request->filters.count; k++)
		for (size_t i = request->filters.items[k].first; i < request->filters.items[k].past;
		     i++)
			if (tc_event_pattern_matches(patterns->items[i], system, name))
				return true;
	return false;
}

static int add_task_events(struct tc_instance_plan *instance,
			   const struct tc_syscall_request *request, const struct tc_log *log,
			   struct tc_error *err)
{
#define EVENT(system, name)                                                                        \
	{                                                                                          \
		system ":" name, system, name                                                      \
	}
	static const char *const names[][3] = { EVENT("task", "task_newtask"),
						EVENT("task", "task_rename"),
						EVENT("sched", "sched_process_exec"),
						EVENT("sched", "sched_process_exit") };
#undef EVENT

	for (size_t i = 0; i < TC_COUNT(names); i++) {
		struct tc_event_plan *event = tc_plan_add_event(instance, names[i][0], err);

		if (!event)
			return -1;
		event->optional = true;
		if (!request->view.no_calls && is_filtered(request, names[i][1], names[i][2]))
			tc_warn(log,
				"tasks are followed by %s: where --filter drops it, "
				"their names and descriptors may be out of date",
				names[i][0]);
	}
	return 0;
}

static int add_optional_event(struct tc_instance_plan *instance, const char *name,
			      struct tc_error *err)
{
	if (add_event(instance, name, "", err))
		return -1;
	instance->events.items[instance->events.count - 1].optional = true;
	return 0;
}

/* Buffers and arguments may be secret, so a file has them only on request. */
static size_t string_size_of(const struct tc_syscall_request *request)
{
	if (request->view.no_lines)
		return 0;
	if (request->view.limits_strings)
		return request->view.string_size;
	return request->is_live ? TC_DEFAULT_STRING_SIZE : 0;
}

/* The session ends with these. Their other threads are added by the proc source. */
static int add_pids(struct tc_instance_plan *instance, const struct tc_pids *pids,
		    struct tc_error *err)
{
	for (size_t i = 0; i < pids->count; i++) {
		pid_t *place = TC_PUSH(&instance->pids);

		if (!place)
			return tc_fail_memory(err);
		*place = pids->items[i];
	}
	return 0;
}

static int check_cpus(const struct tc_call_selection *selection, int cpus, struct tc_error *err)
{
	for (int cpu = 0; cpu < cpus; cpu++)
		if (tc_cpu_is_selected(selection, (uint32_t)cpu))
			return 0;
	return tc_fail(err, EINVAL, "-C names no CPU of this machine, which has 0-%d", cpus - 1);
}

static int make_plan(struct tc_syscall_recording *made, const struct tc_syscall_request *request,
		     enum tc_abi native, const struct tc_tracefs *fs, const struct tc_log *log,
		     struct tc_error *err)
{
	const struct tc_targets *targets = &request->targets;
	const int cpus = tc_tracefs_cpus(fs, err);
	struct tc_plan *plan = &made->plan;
	struct tc_instance_plan *instance;
	size_t first_call_event;

	snprintf(made->instance, sizeof(made->instance), "trace-%d", getpid());
	if (cpus < 0 || check_cpus(&request->view.selection, cpus, err) ||
	    tc_plan_init(plan, TC_PLAN_RECORD, err) || tc_plan_select(plan, made->instance, err))
		return -1;
	plan->arguments = request->arguments;
	plan->command = request->command;
	plan->follow_command = tc_targets_are_command(targets);
	instance = tc_plan_current(plan);
	instance->clock = "mono"; /* which perf events can use too */
	instance->children = !targets->everyone && !targets->no_inherit;
	instance->only_new_children = true;
	instance->buffer_kb = request->buffer_kb;
	if (!instance->buffer_kb)
		instance->buffer_kb =
			TC_MAX(TC_MIN(BUFFER_KB, ALL_BUFFERS_KB / (uint64_t)TC_MAX(cpus, 1)),
			       LEAST_BUFFER_KB);
	if (!tc_targets_change(targets) && (add_pids(instance, &targets->processes, err) ||
					    add_pids(instance, &targets->threads, err)))
		return -1;
	if (add_task_events(instance, request, log, err) ||
	    (!request->view.no_calls &&
	     add_optional_event(instance, "signal:signal_deliver", err)) ||
	    add_selected_events(instance, request, err))
		return -1;
	first_call_event = instance->events.count;
	if (!request->view.no_calls &&
	    (add_calls(instance, native, request, fs, err) ||
	     add_call_stacks(made, &instance->events.items[first_call_event], request, native,
			     err)))
		return -1;
	plan->stacks = request->stacks;
	plan->stacks.wanted = request->stacks.depth > 0;
	for (size_t i = 0; i < instance->events.count; i++)
		plan->stacks.wanted |= instance->events.items[i].stack_depth > 0;
	return 0;
}

static int add_sources(struct tc_syscall_recording *made, struct tc_syscall_request *request,
		       enum tc_abi native, struct tc_error *err)
{
	const struct tc_view_options *view = &request->view;
	const struct tc_fault_source_options faults = {
		.targets = &request->targets,
		.major = view->faults & TC_MAJOR_FAULTS,
		.minor = view->faults & TC_MINOR_FAULTS,
		.ring_kb = request->buffer_kb,
	};
	struct tc_proc_source_options proc = {
		.targets = &request->targets,
		.call_lists = &request->call_lists,
		.cpu_lists = &request->cpu_lists,
		.with_paths = !view->no_calls,
		.rescan = !view->no_calls && !view->no_lines,
		.delay_ns = request->delay_ns,
	};
	struct tc_sources *sources = &made->sources;
	struct tc_source *stacks = NULL;

	if (tc_sources_add(sources, tc_priority_source_new(err), err) ||
	    (tc_targets_change(&request->targets) &&
	     tc_sources_add(sources, tc_roster_source_new(&request->targets, true, err), err)))
		return -1;
	if (!view->no_calls && (!view->no_lines || view->statistics) &&
	    tc_sources_add(sources,
			   tc_probe_source_new(&made->plan, native, &view->selection,
					       string_size_of(request), err),
			   err))
		return -1;
	if (view->faults &&
	    tc_sources_add(sources, proc.faults = tc_fault_source_new(&faults, err), err))
		return -1;
	if (tc_sources_add(sources, tc_proc_source_new(&proc, err), err) ||
	    (made->plan.stacks.wanted &&
	     tc_sources_add(sources, stacks = tc_stack_source_new(err), err)))
		return -1;
	if (stacks && proc.faults && request->stacks.depth)
		tc_fault_source_add_stacks(proc.faults, tc_stack_source_notes(stacks));
	return 0;
}

int tc_syscall_recording_plan(struct tc_syscall_recording *recording,
			      struct tc_syscall_request *request, const struct tc_log *log,
			      struct tc_error *err)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct utsname machine = { 0 };
	enum tc_abi native;

	uname(&machine);
	native = tc_abi_of_machine(machine.machine);
	if (tc_targets_check(&request->targets, err) ||
	    tc_pids_add(&request->targets.left_out, getpid(), err) || tc_tracefs_open(&fs, err) ||
	    tc_tracefs_check_pids(&fs, err) || make_plan(recording, request, native, &fs, log, err))
		return -1;
	return add_sources(recording, request, native, err);
}

void tc_syscall_recording_free(struct tc_syscall_recording *recording)
{
	tc_sources_free(&recording->sources);
	tc_plan_free(&recording->plan);
}

void tc_syscall_request_free(struct tc_syscall_request *request)
{
	tc_targets_free(&request->targets);
	tc_call_selection_free(&request->view.selection);
	tc_strings_free(&request->call_lists);
	tc_strings_free(&request->cpu_lists);
	free(request->filters.items);
}
