/* A stack belongs to the event before it, and so to whatever that event began. */
#include "base/text.h"
#include "model/trackers.h"

static size_t read_frames(const struct tc_scene *scene, uint64_t frames[TC_MOST_FRAMES])
{
	const struct tc_event *event = scene->event;
	const struct tc_field *caller = scene->kind->fields[0];
	const uint32_t step = caller->element_size == 8 ? 8 : event->format->long_size;
	size_t count = 0;

	/* The format declares a few frames; the record holds as many as there are. */
	for (uint32_t at = caller->offset; at + step <= event->size && count < TC_MOST_FRAMES;
	     at += step) {
		const uint64_t address = tc_load(event->data + at, step, caller->big_endian);

		if (!address || tc_sign_extend(address, step) == -1)
			break;
		frames[count++] = address;
	}
	return count;
}

static struct tc_mark *mark_of(const struct tc_scene *scene, enum tc_role role)
{
	struct tc_task *task = scene->task;

	switch (role) {
	case TC_ROLE_SWITCH:
		return task->state == TC_STATE_RUNNING ? NULL : &task->since;
	case TC_ROLE_WAKING:
	case TC_ROLE_WAKEUP:
	case TC_ROLE_WAKEUP_NEW:
		task = tc_machine_task(scene->machine, scene->latest->subject, scene->cpu->number);
		return task ? &task->wake.at : NULL;
	case TC_ROLE_HANDLER_ENTRY:
	case TC_ROLE_SOFT_ENTRY:
	case TC_ROLE_VECTOR_ENTRY:
		return &scene->cpu->interrupts[tc_level_of(scene->cpu, role)].entered;
	case TC_ROLE_CALL:
		return task->frames.count ? &task->frames.items[task->frames.count - 1].entered
					  : NULL;
	case TC_ROLE_SYSCALL_ENTRY:
	case TC_ROLE_NAMED_SYSCALL_ENTRY:
		return &task->syscall.entered;
	default:
		return NULL;
	}
}

bool tc_stack_fits_event(const struct tc_scene *scene)
{
	const uint64_t id = tc_scene_number(scene, scene->kind->fields[1]);

	return !id || (scene->latest->format && scene->latest->format->id == id);
}

void tc_track_stack(struct tc_scene *scene)
{
	struct tc_model *model = scene->machine->model;
	const struct tc_format *owner = scene->latest->format;
	struct tc_node *node = &model->stacks.root;
	const struct tc_kind *kind;
	struct tc_mark *mark;

	scene->frames = model->frames;
	scene->frame_count = read_frames(scene, model->frames);
	for (size_t i = scene->frame_count; i--;)
		node = tc_tree_child(&model->stacks, node, model->frames[i]);
	scene->stack = scene->frame_count ? node : NULL;
	if (!owner || scene->is_copy || !tc_stack_fits_event(scene))
		return;
	kind = &scene->machine->kinds[owner->index];
	scene->task->is_followed |=
		kind->role == TC_ROLE_SWITCH && scene->event->buffer->is_synthetic;
	if ((mark = mark_of(scene, kind->role)))
		tc_mark_take_stack(mark, scene);
	tc_pairs_take_stack(scene, kind);
}

const struct tc_node *tc_stack_without_tracer(struct tc_machine *machine,
					      const struct tc_node *stack)
{
	static const char *const prefixes[] = {
		"trace_event_",		"__traceiter_",	   "perf_trace_",
		"perf_syscall_",	"event_triggers_", "stacktrace_",
		"__ftrace_trace_stack", "ftrace_",	   "function_stack_trace_call",
		"trace_buffer_unlock"
	};
	const struct tc_node *first = stack;

	for (; stack && stack->parent; stack = stack->parent) {
		const char *name = tc_machine_function(machine, stack->key);
		bool is_tracer = false;

		for (size_t i = 0; name && i < TC_COUNT(prefixes); i++)
			is_tracer |= tc_starts_with(name, prefixes[i]);
		if (!is_tracer)
			return stack;
	}
	return first;
}

const char *tc_stack_syscall(struct tc_machine *machine, const struct tc_node *stack)
{
	static const char *const prefixes[] = { "__x64_sys_",	"__ia32_sys_",	"__arm64_sys_",
						"__s390x_sys_", "__riscv_sys_", "__do_sys_",
						"__se_sys_",	"sys_" };
	struct tc_node *innermost = (struct tc_node *)(uintptr_t)stack;

	if (!stack || innermost->order)
		return stack ? stack->note : NULL;
	innermost->order = 1;
	for (; stack->parent; stack = stack->parent) {
		const char *name = tc_machine_function(machine, stack->key);

		for (size_t i = 0; name && i < TC_COUNT(prefixes); i++)
			if (tc_starts_with(name, prefixes[i]) &&
			    tc_call_named(name + strlen(prefixes[i])))
				return innermost->note = tc_call_name(
					       tc_call_named(name + strlen(prefixes[i])));
	}
	return NULL;
}
