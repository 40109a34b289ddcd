/* Lifetimes: a task is born, may change its name and even its pid, and dies. */
#include <sched.h>

#include "base/text.h"
#include "model/trackers.h"

bool tc_is_housekeeping(const struct tc_comm *comm)
{
	static const char *const prefixes[] = {
		"kworker/",   "ksoftirqd/", "migration/", "rcu_",	  "rcuc/",
		"rcub/",      "rcuo",	    "cpuhp/",	  "kthreadd",	  "kcompactd",
		"khugepaged", "khungtaskd", "kswapd",	  "ksmd",	  "kauditd",
		"oom_reaper", "watchdog",   "irq_work/",  "idle_inject/", "trace-cmd",
	};

	for (size_t i = 0; comm && i < TC_COUNT(prefixes); i++)
		if (tc_starts_with(comm->name, prefixes[i]))
			return true;
	return false;
}

void tc_task_free(void *pointer)
{
	struct tc_task *task = pointer;

	if (task->vcpu)
		free(task->vcpu->pieces.items);
	free(task->vcpu);
	free(task->frames.items);
	free(task->pairs.items);
	free(task);
}

static void end_activities(struct tc_task *task, bool at_end)
{
	if (at_end && task->machine->model->stopped)
		tc_calls_outlast_span(task);
	tc_calls_cut(task);
	tc_syscall_cut(task, at_end);
	if (task->vcpu)
		tc_vcpu_finish(task);
}

static void say_farewell(struct tc_task *task, bool at_end)
{
	struct tc_machine *machine = task->machine;
	struct tc_task_name own = *task->name;

	/* By now its pid may have the name of the next task. */
	if (own.dead.id == task->id && own.dead.comm) {
		own.now = own.dead.comm;
		own.tgid = own.dead.tgid;
		task->name = &own;
	}
	end_activities(task, at_end);
	tc_scheduler_cut(task);
	for (uint32_t cpu = 0; cpu < machine->cpu_count; cpu++)
		if (machine->cpus[cpu].current == task)
			machine->cpus[cpu].current = NULL;
	TC_TELL(machine->model, task_gone, task);
	tc_task_free(task);
}

static void remove_task(struct tc_task *task)
{
	tc_map_remove(&task->machine->tasks, tc_task_key(task->pid, task->cpu));
	say_farewell(task, false);
}

static bool give_pid(struct tc_task *task, int32_t pid)
{
	struct tc_machine *machine = task->machine;
	struct tc_task_name *name = tc_map_obtain(&machine->trace->catalog->tasks.by_pid,
						  (uint32_t)pid, sizeof(*task->name));

	if (!name || !tc_map_put(&machine->tasks, tc_task_key(pid, task->cpu), task)) {
		machine->model->failed = true;
		return false;
	}
	task->pid = pid;
	task->name = name;
	task->births = name->births;
	return true;
}

struct tc_task *tc_task_add(struct tc_machine *machine, int32_t pid, uint32_t cpu)
{
	struct tc_task *old = tc_machine_task(machine, pid, cpu), *task;
	const bool follows_another = old;

	if (old)
		remove_task(old);
	task = calloc(1, sizeof(*task));
	machine->model->failed |= !task;
	if (!task)
		return NULL;
	task->machine = machine;
	task->id = ++machine->model->last_task_id;
	task->cpu = cpu;
	task->has_past = follows_another;
	task->since.time = follows_another ? machine->now : machine->start;
	if (give_pid(task, pid))
		return task;
	free(task);
	return NULL;
}

struct tc_task *tc_machine_obtain_task(struct tc_machine *machine, int32_t pid)
{
	struct tc_task *task = tc_machine_task(machine, pid, 0);

	return task ? task : tc_task_add(machine, pid, 0);
}

void tc_task_die(struct tc_task *task)
{
	struct tc_machine *machine = task->machine;
	struct tc_death *slot = &machine->deaths[machine->death_count % TC_REMEMBERED_DEATHS];
	struct tc_task *oldest = slot->id ? tc_machine_task(machine, slot->pid, 0) : NULL;

	if (task->state == TC_STATE_DEAD || !task->pid)
		return;
	task->state = TC_STATE_DEAD;
	task->name->dead.id = task->id;
	task->name->dead.comm = task->name->now;
	task->name->dead.tgid = task->name->tgid;
	if (oldest && oldest->id == slot->id && oldest != task) {
		const bool owns_name = !tc_task_is_succeeded(oldest);

		remove_task(oldest);
		if (owns_name)
			tc_tasks_forget(&machine->trace->catalog->tasks, slot->pid);
	}
	*slot = (struct tc_death){ task->id, task->pid };
	machine->death_count++;
}

void tc_track_birth(struct tc_scene *scene)
{
	struct tc_machine *machine = scene->machine;
	const int32_t pid = (int32_t)tc_scene_field(scene, 0);
	struct tc_task *child = tc_machine_task(machine, pid, 0);

	if (pid <= 0 || child == scene->task)
		return;
	/* task_newtask and sched_process_fork both tell of it. */
	if (!child || child->parent_id != scene->task->id || child->state != TC_STATE_UNKNOWN ||
	    child->has_acted)
		child = tc_task_add(machine, pid, scene->cpu->number);
	else if (!scene->kind->fields[1])
		return;
	if (!child)
		return;
	child->parent_id = scene->task->id;
	child->has_past = true;
	tc_mark_now(&child->since, scene);
	if (scene->kind->fields[1] && !(tc_scene_field(scene, 1) & CLONE_THREAD))
		child->name->tgid = pid;
	else if (!child->name->logged)
		child->name->tgid = scene->kind->fields[1] ? scene->task->name->tgid : 0;
}

/* A thread other than the leader that calls exec goes on under the leader's pid. */
void tc_track_exec(struct tc_scene *scene)
{
	struct tc_machine *machine = scene->machine;
	const int32_t pid = scene->task->pid, old_pid = (int32_t)tc_scene_field(scene, 0);
	struct tc_task *thread = old_pid > 0 ? tc_machine_task(machine, old_pid, 0) : NULL;

	scene->task->name->tgid = pid;
	(thread ? thread : scene->task)->syscall.has_execed = true;
	if (!thread || !pid || thread == scene->task || thread->state == TC_STATE_DEAD)
		return;
	remove_task(scene->task);
	tc_map_remove(&machine->tasks, (uint32_t)old_pid);
	/* The table has just lost two entries, and the pid has a name, so this cannot fail. */
	give_pid(thread, pid);
	tc_tasks_forget(&machine->trace->catalog->tasks, old_pid);
	if (machine->schedules)
		tc_scheduler_witness(machine, scene->cpu, thread, false);
	tc_set_current(scene->cpu, scene->task = thread);
}

void tc_track_exit(struct tc_scene *scene)
{
	struct tc_task *task = scene->task;

	task->exiting = true;
	/* With switches, its last one is its end. */
	if (!scene->machine->has_switches && !scene->machine->schedules)
		tc_task_die(task);
}

static int compare_ids(const void *a, const void *b)
{
	const struct tc_task *const *left = a, *const *right = b;

	return (*left)->id < (*right)->id ? -1 : 1;
}

void tc_tasks_finish(struct tc_machine *machine)
{
	TC_AUTO_FREE struct tc_task **tasks = calloc(machine->tasks.count + 1, sizeof(void *));
	size_t count = 0;

	machine->model->failed |= !tasks;
	for (size_t i = 0; tasks && i < machine->tasks.capacity; i++)
		if (machine->tasks.slots[i].value)
			tasks[count++] = machine->tasks.slots[i].value;
	if (!tasks)
		return;
	/* The order of a hash table would differ after a restore. */
	qsort(tasks, count, sizeof(void *), compare_ids);
	for (size_t i = 0; i < count; i++)
		end_activities(tasks[i], true);
	tc_scheduler_finish(machine);
	for (size_t i = 0; i < count; i++)
		say_farewell(tasks[i], true);
	tc_map_free(&machine->tasks, NULL);
}
