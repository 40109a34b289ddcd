/* Pairs each entry to a system call with its exit. */
#include <stdio.h>

#include "model/trackers.h"

/* The kernel forgets the number of a call that was skipped, or that ends a signal handler. */
#define NO_NUMBER (-1)

/* It is an int, which some architectures widen without its sign. */
static inline int32_t number_of(const struct tc_scene *scene)
{
	return (int32_t)tc_scene_field(scene, 0) | scene->kind->syscall_number;
}

static int32_t make_up_number(const struct tc_catalog *catalog, const struct tc_format *format)
{
	const struct tc_format *entry;
	char name[128];

	/* The call's name follows "sys_enter" or "sys_exit". */
	snprintf(name, sizeof(name), "sys_enter%s", strchr(format->name + strlen("sys_"), '_'));
	entry = tc_catalog_find(catalog, format->system, name);
	return TC_MADE_UP_SYSCALLS + (entry ? entry : format)->id;
}

void tc_number_named_calls(struct tc_machine *machine)
{
	const struct tc_catalog *catalog = machine->trace->catalog;
	const bool has_raw = tc_catalog_find(catalog, NULL, "sys_enter");

	for (struct tc_kind *kind = machine->kinds; kind < machine->kinds + catalog->format_count;
	     kind++) {
		if (kind->fields[0] || (kind->role != TC_ROLE_NAMED_SYSCALL_ENTRY &&
					kind->role != TC_ROLE_NAMED_SYSCALL_EXIT))
			continue;
		/* They could not be told from the raw events' calls, which are the same ones. */
		if (has_raw)
			kind->role = TC_ROLE_NONE;
		else
			kind->syscall_number = make_up_number(catalog, kind->format);
	}
}

/* True for the named event after the raw one, or the other way round. */
static inline bool is_repeat(struct tc_scene *scene, struct tc_syscall_state *call, bool open)
{
	if (TC_LIKELY(call->open != open || call->reporter == scene->kind->role) ||
	    !call->reporter || call->repeated || call->number != number_of(scene))
		return false;
	return scene->is_repeat = call->repeated = true;
}

void tc_syscall_cut(struct tc_task *task, bool at_end)
{
	struct tc_syscall_state *call = &task->syscall;
	const struct tc_machine *machine = task->machine;
	const bool lasts = at_end && task->state != TC_STATE_DEAD && machine->has_syscall_exits &&
			   tc_all_seen_since(task, &call->entered);
	struct tc_syscall syscall = { .number = call->number, .has_entry = true };

	if (!call->open)
		return;
	tc_set_interval(&syscall.is, task->machine, task, &call->entered,
			lasts ? machine->now : call->entered.time, call->entered.cpu, false,
			call->entered.passes_filters);
	TC_TELL(machine->model, syscall, &syscall);
	*call = (struct tc_syscall_state){ 0 };
}

static inline void begin(struct tc_syscall_state *call, const struct tc_scene *scene)
{
	tc_mark_now(&call->entered, scene);
	call->number = number_of(scene);
	call->open = true;
	call->reporter = (uint8_t)scene->kind->role;
	call->repeated = call->has_execed = false;
}

void tc_track_syscall_entry(struct tc_scene *scene)
{
	struct tc_syscall_state *call = &scene->task->syscall;

	if (TC_UNLIKELY(call->open)) {
		if (is_repeat(scene, call, true))
			return;
		tc_syscall_cut(scene->task, false);
	}
	begin(call, scene);
}

void tc_track_syscall_exit(struct tc_scene *scene)
{
	struct tc_task *task = scene->task;
	struct tc_syscall_state *call = &task->syscall;
	const int32_t number = number_of(scene);
	struct tc_syscall syscall;

	if (is_repeat(scene, call, false))
		return;
	scene->machine->has_syscall_exits = true;
	/* An exec returns under the number that execve has in the new program's table. */
	syscall.has_entry = call->open && tc_all_seen_since(task, &call->entered) &&
			    (number == call->number || number == NO_NUMBER || call->has_execed);
	if (TC_UNLIKELY(!syscall.has_entry)) {
		tc_syscall_cut(task, false);
		begin(call, scene);
		call->open = false;
	}
	syscall.number = call->number;
	syscall.exit_number = number;
	syscall.exit = scene->event;
	tc_set_interval_until(&syscall.is, scene, &call->entered, syscall.has_entry);
	TC_TELL(scene->machine->model, syscall, &syscall);
	call->number = number;
	call->open = call->repeated = false;
	call->reporter = (uint8_t)scene->kind->role;
}

const char *tc_machine_syscall(struct tc_machine *machine, int32_t number)
{
	const char *name = tc_syscall_name(machine->abi, number);
	const struct tc_format *named =
		TC_UNLIKELY(number >= TC_MADE_UP_SYSCALLS)
			? tc_catalog_by_id(machine->trace->catalog,
					   (uint16_t)(number - TC_MADE_UP_SYSCALLS))
			: NULL;
	char text[32];

	if (named && machine->kinds[named->index].syscall_number == number)
		return strchr(named->name + strlen("sys_"), '_') + 1;
	if (TC_LIKELY(name) || (name = tc_map_get(&machine->syscall_names, (uint32_t)number)))
		return name;
	snprintf(text, sizeof(text), "syscall %d", number);
	return tc_name_for_key(&machine->model->names, &machine->syscall_names, (uint32_t)number,
			       text, strlen(text));
}
