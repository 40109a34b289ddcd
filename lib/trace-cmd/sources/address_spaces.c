#include "sources/address_spaces.h"

#include <time.h>

#include "base/errno_names.h"
#include "base/io.h"
#include "proc/proc.h"

struct process {
	struct tc_space space;
	struct tc_map moving; /* by thread, the mapping that its mremap started from */
	long threads;
	bool leader_gone;
	bool in_exec;	 /* and nothing is mapped yet */
	uint64_t losses; /* how many there had been when its mappings were last known */
	bool is_stale;	 /* its mappings are not, for another reason */
	/* What /proc showed between two times of day, which the records have yet to reach. */
	struct tc_space found;
	uint64_t found_from, found_at;
};

static void forget_mappings(struct process *process)
{
	tc_space_free(&process->space);
	tc_map_free(&process->moving, free);
}

static void forget_found(struct process *process)
{
	tc_space_free(&process->found);
	process->found_from = process->found_at = 0;
}

static void free_process(void *process)
{
	forget_mappings(process);
	forget_found(process);
	free(process);
}

void tc_address_spaces_free(struct tc_address_spaces *spaces)
{
	tc_map_free(&spaces->processes, free_process);
	tc_objects_free(&spaces->objects);
}

/* Lends a process of one thread that has no mappings yet. */
static struct process *start_process(struct tc_address_spaces *spaces, pid_t pid)
{
	struct process *process =
		tc_map_obtain(&spaces->processes, (uint32_t)pid, sizeof(*process));

	spaces->out_of_memory |= !process;
	if (process) {
		forget_mappings(process);
		forget_found(process);
		*process = (struct process){ .threads = 1, .losses = spaces->losses };
	}
	return process;
}

void tc_address_spaces_expect(struct tc_address_spaces *spaces, pid_t pid)
{
	start_process(spaces, pid);
}

/* CHECKS: a file that was written over since it was opened becomes a new object. */
static struct tc_object *object_of(struct tc_address_spaces *spaces,
				   const struct tc_proc_mapping *given, bool checks)
{
	const char *path = *given->path ? given->path : TC_ANONYMOUS;
	struct tc_object *object = tc_objects_obtain(&spaces->objects, path, given->inode);

	if (object && checks)
		tc_object_check(object, UINT64_MAX);
	return object && object->is_stale ? tc_objects_obtain(&spaces->objects, path, given->inode)
					  : object;
}

/* Lends it until SPACE changes; NULL when memory runs out. */
static const struct tc_mapping *map_into(struct tc_address_spaces *spaces, struct tc_space *space,
					 const struct tc_proc_mapping *given, bool checks)
{
	const struct tc_mapping mapping = {
		.start = given->start,
		.end = given->start + given->size,
		/* Memory without a file has no offsets, and goes by its addresses. */
		.offset = given->inode ? given->offset : given->start,
		.executable = given->executable,
		.object = object_of(spaces, given, checks),
	};

	if (!mapping.object || !tc_space_map(space, &mapping)) {
		spaces->out_of_memory = true;
		return NULL;
	}
	mapping.object->has_code |= mapping.executable;
	return tc_space_find(space, mapping.start);
}

static void announce(const struct tc_address_spaces *spaces, const struct tc_sample *cause,
		     const struct tc_mapping *mapping)
{
	if (spaces->mapped && !spaces->is_silent)
		spaces->mapped(spaces->context, cause, mapping);
}

static void add_mapping(struct tc_address_spaces *spaces, struct process *process,
			const struct tc_sample *cause, const struct tc_proc_mapping *given)
{
	const bool opens = spaces->opens_code && cause->kind == TC_SAMPLE_MAPPING && given->inode &&
			   given->executable;
	const struct tc_mapping *mapping = map_into(spaces, &process->space, given, opens);

	process->in_exec = false;
	if (!mapping)
		return;
	/* By the time that it is needed, the file or its mount namespace may be gone. */
	if (opens) {
		tc_object_open(&spaces->objects, mapping->object, cause->pid, process->space.parent,
			       mapping->start, mapping->end);
		tc_object_check(mapping->object, cause->time_of_day);
	}
	/* An exec maps the program before any other file. */
	if (!process->space.program && given->inode)
		process->space.program = mapping->object;
	announce(spaces, cause, mapping);
}

struct reading {
	struct tc_address_spaces *spaces;
	struct tc_space *space;
};

static void take_from_proc(void *context, const struct tc_proc_mapping *mapping)
{
	const struct reading *reading = context;

	map_into(reading->spaces, reading->space, mapping, false);
}

static void read_process(struct tc_address_spaces *spaces, struct process *process, pid_t pid)
{
	TC_AUTO_BUF struct tc_buf program = { 0 };

	forget_found(process);
	process->found_from = tc_clock_ns(CLOCK_REALTIME);
	if (*tc_proc_link(&program, "%d/exe", pid))
		process->found.program =
			tc_objects_obtain(&spaces->objects, tc_buf_text(&program), 0);
	tc_proc_mappings(pid, take_from_proc, &(struct reading){ spaces, &process->found });
	process->found_at = tc_clock_ns(CLOCK_REALTIME);
}

/* What the records have told meanwhile is no older. */
static void adopt_found(struct tc_address_spaces *spaces, struct process *process,
			const struct tc_sample *cause)
{
	struct tc_space *found = &process->found, *space = &process->space;

	for (size_t i = 0; i < found->mappings.count; i++)
		announce(spaces, cause, &found->mappings.items[i]);
	for (size_t i = 0; i < space->mappings.count; i++)
		spaces->out_of_memory |= !tc_space_map(found, &space->mappings.items[i]);
	spaces->out_of_memory |= !tc_space_copy(space, found);
	forget_found(process);
}

/*
 * Among lost records may be any change of the mappings. /proc has them as they are now, which says
 * nothing of a sample that was taken before.
 */
static void catch_up(struct tc_address_spaces *spaces, struct process *process, pid_t pid,
		     const struct tc_sample *sample)
{
	if (process->is_stale || process->losses != spaces->losses) {
		forget_mappings(process);
		if (process->found_from <= spaces->gap_end)
			read_process(spaces, process, pid);
	}
	process->losses = spaces->losses;
	process->is_stale = sample->time_of_day < spaces->gap_end;
	if (process->found_at && sample->time_of_day >= process->found_at)
		adopt_found(spaces, process, sample);
}

void tc_address_spaces_follow(struct tc_address_spaces *spaces, pid_t pid)
{
	TC_AUTO_BUF struct tc_buf status = { 0 };
	struct process *process;

	if (tc_map_get(&spaces->processes, (uint32_t)pid) ||
	    !(process = start_process(spaces, pid)))
		return;
	process->threads = tc_proc_value(tc_proc_text(&status, "%d/status", pid), "Threads", 10);
	read_process(spaces, process, pid);
}

/* The old mapping is looked up now: by the exit, another thread may have mapped over it. */
static void begin_remap(struct tc_address_spaces *spaces, struct process *process,
			const struct tc_sample *sample)
{
	const uint64_t start = sample->mapping.start;
	const struct tc_mapping *old = tc_space_find(&process->space, start);
	struct tc_proc_mapping *moved;

	moved = tc_map_obtain(&process->moving, (uint32_t)sample->tid, sizeof(*moved));
	spaces->out_of_memory |= !moved;
	if (moved && !old)
		*moved = (struct tc_proc_mapping){ .size = sample->mapping.size };
	else if (moved)
		*moved = (struct tc_proc_mapping){ .size = sample->mapping.size,
						   .offset = tc_mapping_offset(old, start),
						   .inode = old->object->inode,
						   .executable = old->executable,
						   .path = old->object->path };
}

static void end_remap(struct tc_address_spaces *spaces, struct process *process,
		      const struct tc_sample *sample)
{
	TC_AUTO_FREE struct tc_proc_mapping *moved =
		tc_map_remove(&process->moving, (uint32_t)sample->tid);

	if (!moved || tc_error_of_result((int64_t)sample->mapping.start))
		return;
	moved->start = sample->mapping.start;
	/* No record tells of munmap, so what was once there is still listed. */
	if (moved->path)
		add_mapping(spaces, process, sample, moved);
	else if (!tc_space_unmap(&process->space, moved->start, moved->start + moved->size))
		spaces->out_of_memory = true;
}

static void add_child(struct tc_address_spaces *spaces, const struct tc_sample *sample)
{
	struct process *parent = tc_map_get(&spaces->processes, (uint32_t)sample->parent), *child;

	if (sample->pid == sample->parent) {
		if (parent)
			parent->threads++;
		return;
	}
	/* The end of the pid's last owner may have been lost. */
	if ((child = tc_map_get(&spaces->processes, (uint32_t)sample->pid)))
		child->is_stale = true;
	if (!parent || spaces->reach == TC_REACH_FOLLOWED ||
	    !(child = start_process(spaces, sample->pid)))
		return;
	catch_up(spaces, parent, sample->parent, sample);
	spaces->out_of_memory |= !tc_space_copy(&child->space, &parent->space);
	child->space.parent = sample->parent;
	child->is_stale = parent->is_stale || parent->found_at;
}

struct tc_space *tc_address_space_of(struct tc_address_spaces *spaces,
				     const struct tc_sample *sample)
{
	struct process *process = tc_map_get(&spaces->processes, (uint32_t)sample->pid);

	/* Its fork was lost. */
	if (!process && spaces->reach == TC_REACH_ALL_SAMPLED &&
	    (process = start_process(spaces, sample->pid)))
		process->is_stale = true;
	if (process)
		catch_up(spaces, process, sample->pid, sample);
	return process ? &process->space : NULL;
}

static void list_process(struct tc_address_spaces *spaces, pid_t pid)
{
	const struct tc_sample now = {
		.time = tc_monotonic_ns(), 0, pid, pid, .time_of_day = UINT64_MAX
	};

	if (spaces->listed)
		spaces->listed(spaces->context, pid, tc_address_space_of(spaces, &now));
}

void tc_address_spaces_list(struct tc_address_spaces *spaces)
{
	for (size_t i = 0; i < spaces->processes.capacity; i++)
		if (spaces->processes.slots[i].value)
			list_process(spaces, (pid_t)spaces->processes.slots[i].key);
}

static void end_thread(struct tc_address_spaces *spaces, struct process *process,
		       const struct tc_sample *sample)
{
	/* To perf, the exec of a setuid program is the task's end. */
	if (process->in_exec) {
		process->in_exec = false;
		return;
	}
	process->leader_gone |= sample->tid == sample->pid;
	if (--process->threads > 0 || !process->leader_gone)
		return;
	list_process(spaces, sample->pid);
	free_process(tc_map_remove(&spaces->processes, (uint32_t)sample->pid));
}

static void start_program(struct tc_address_spaces *spaces, struct process *process,
			  const struct tc_sample *sample)
{
	const pid_t parent = process ? process->space.parent : 0;

	if ((!process && (spaces->reach != TC_REACH_ALL_SAMPLED || spaces->is_silent)) ||
	    !(process = start_process(spaces, sample->pid)))
		return;
	process->space.parent = parent;
	process->in_exec = true;
	process->is_stale = sample->time_of_day < spaces->gap_end;
}

static void take_loss(struct tc_address_spaces *spaces, const struct tc_sample *sample)
{
	const uint64_t length = sample->kind == TC_SAMPLE_GAP ? sample->gap_ns : 0;

	if (sample->spares_mappings)
		return;
	spaces->losses++;
	if (sample->time_of_day != UINT64_MAX)
		spaces->gap_end = TC_MAX(spaces->gap_end, sample->time_of_day + length);
}

void tc_address_spaces_take(struct tc_address_spaces *spaces, const struct tc_sample *sample)
{
	struct process *process = tc_map_get(&spaces->processes, (uint32_t)sample->pid);

	if (process && (sample->kind == TC_SAMPLE_MAPPING || sample->kind == TC_SAMPLE_REMAPPING ||
			sample->kind == TC_SAMPLE_REMAPPED))
		catch_up(spaces, process, sample->pid, sample);
	if (sample->kind == TC_SAMPLE_LOSS || sample->kind == TC_SAMPLE_GAP)
		take_loss(spaces, sample);
	else if (sample->kind == TC_SAMPLE_FORK)
		add_child(spaces, sample);
	else if (sample->kind == TC_SAMPLE_EXEC)
		start_program(spaces, process, sample);
	else if (!process)
		return;
	else if (sample->kind == TC_SAMPLE_MAPPING)
		add_mapping(spaces, process, sample, &sample->mapping);
	else if (sample->kind == TC_SAMPLE_REMAPPING)
		begin_remap(spaces, process, sample);
	else if (sample->kind == TC_SAMPLE_REMAPPED)
		end_remap(spaces, process, sample);
	else if (sample->kind == TC_SAMPLE_EXIT)
		end_thread(spaces, process, sample);
}
