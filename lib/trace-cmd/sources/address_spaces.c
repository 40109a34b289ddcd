#include "sources/address_spaces.h"

#include "base/errno_names.h"
#include "base/io.h"
#include "proc/proc.h"

struct process {
	struct tc_space space;
	struct tc_map moving; /* by thread, the mapping that its mremap started from */
	long threads;
	bool leader_gone;
	uint64_t losses; /* how many there had been when its mappings were last known */
};

static void forget_mappings(struct process *process)
{
	tc_space_free(&process->space);
	tc_map_free(&process->moving, free);
}

static void free_process(void *process)
{
	forget_mappings(process);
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

static void add_mapping(struct tc_address_spaces *spaces, struct process *process,
			const struct tc_sample *cause, const struct tc_proc_mapping *given)
{
	const bool opens = spaces->opens_code && cause->kind == TC_SAMPLE_MAPPING && given->inode &&
			   given->executable;
	const struct tc_mapping mapping = {
		.start = given->start,
		.end = given->start + given->size,
		/* Memory without a file has no offsets, and goes by its addresses. */
		.offset = given->inode ? given->offset : given->start,
		.executable = given->executable,
		.object = object_of(spaces, given, opens),
	};

	if (!mapping.object || !tc_space_map(&process->space, &mapping)) {
		spaces->out_of_memory = true;
		return;
	}
	mapping.object->has_code |= mapping.executable;
	/* By the time that it is needed, the file or its mount namespace may be gone. */
	if (opens) {
		tc_object_open(&spaces->objects, mapping.object, cause->pid, process->space.parent,
			       mapping.start, mapping.end);
		tc_object_check(mapping.object, cause->time_of_day);
	}
	/* An exec maps the program before any other file. */
	if (!process->space.program && given->inode)
		process->space.program = mapping.object;
	if (spaces->mapped)
		spaces->mapped(spaces->context, cause, &mapping);
}

struct reading {
	struct tc_address_spaces *spaces;
	struct process *process;
	const struct tc_sample *cause;
};

static void take_from_proc(void *context, const struct tc_proc_mapping *mapping)
{
	const struct reading *reading = context;

	add_mapping(reading->spaces, reading->process, reading->cause, mapping);
}

/* Replaces what is known of the process with what /proc shows. */
static void read_process(struct tc_address_spaces *spaces, struct process *process,
			 const struct tc_sample *cause)
{
	TC_AUTO_BUF struct tc_buf program = { 0 };

	forget_mappings(process);
	process->losses = spaces->losses;
	if (*tc_proc_link(&program, "%d/exe", cause->pid))
		process->space.program =
			tc_objects_obtain(&spaces->objects, tc_buf_text(&program), 0);
	tc_proc_mappings(cause->pid, take_from_proc, &(struct reading){ spaces, process, cause });
}

void tc_address_spaces_follow(struct tc_address_spaces *spaces, pid_t pid)
{
	TC_AUTO_BUF struct tc_buf status = { 0 };
	struct process *process;

	if (tc_map_get(&spaces->processes, (uint32_t)pid) ||
	    !(process = start_process(spaces, pid)))
		return;
	process->threads = tc_proc_value(tc_proc_text(&status, "%d/status", pid), "Threads", 10);
	read_process(spaces, process,
		     &(struct tc_sample){ .time = tc_monotonic_ns(), 0, pid, pid });
}

/* The old mapping is looked up now: by the exit, another thread may have mapped over it. */
static void begin_remap(struct tc_address_spaces *spaces, struct process *process,
			const struct tc_sample *sample)
{
	const uint64_t start = sample->mapping.start;
	const struct tc_mapping *old = tc_space_find(&process->space, start);
	struct tc_proc_mapping *moved;

	free(tc_map_remove(&process->moving, (uint32_t)sample->tid));
	if (!old)
		return;
	moved = tc_map_obtain(&process->moving, (uint32_t)sample->tid, sizeof(*moved));
	spaces->out_of_memory |= !moved;
	if (moved)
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
	add_mapping(spaces, process, sample, moved);
}

static void add_child(struct tc_address_spaces *spaces, const struct tc_sample *sample)
{
	struct process *parent = tc_map_get(&spaces->processes, (uint32_t)sample->parent), *child;

	if (parent && sample->pid == sample->parent) {
		parent->threads++;
	} else if (parent && spaces->reach != TC_REACH_FOLLOWED &&
		   (child = start_process(spaces, sample->pid))) {
		spaces->out_of_memory |= !tc_space_copy(&child->space, &parent->space);
		child->space.parent = sample->parent;
		child->losses = parent->losses;
	}
}

/* Among lost records may be the fork that made the process, or a change of its mappings. */
struct tc_space *tc_address_space_of(struct tc_address_spaces *spaces,
				     const struct tc_sample *sample)
{
	struct process *process = tc_map_get(&spaces->processes, (uint32_t)sample->pid);
	const bool is_new = !process && spaces->reach == TC_REACH_ALL_SAMPLED;

	if (is_new)
		process = start_process(spaces, sample->pid);
	if (process && (is_new || process->losses != spaces->losses))
		read_process(spaces, process, sample);
	return process ? &process->space : NULL;
}

static void list_process(struct tc_address_spaces *spaces, pid_t pid)
{
	const struct tc_sample now = { .time = tc_monotonic_ns(), 0, pid, pid };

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
	process->leader_gone |= sample->tid == sample->pid;
	if (--process->threads > 0 || !process->leader_gone)
		return;
	list_process(spaces, sample->pid);
	free_process(tc_map_remove(&spaces->processes, (uint32_t)sample->pid));
}

static void start_program(struct tc_address_spaces *spaces, struct process *process, pid_t pid)
{
	const pid_t parent = process->space.parent;

	start_process(spaces, pid);
	process->space.parent = parent;
}

void tc_address_spaces_take(struct tc_address_spaces *spaces, const struct tc_sample *sample)
{
	struct process *process = tc_map_get(&spaces->processes, (uint32_t)sample->pid);

	if (sample->kind == TC_SAMPLE_LOSS)
		spaces->losses++;
	else if (sample->kind == TC_SAMPLE_FORK)
		add_child(spaces, sample);
	else if (!process)
		return;
	else if (sample->kind == TC_SAMPLE_MAPPING)
		add_mapping(spaces, process, sample, &sample->mapping);
	else if (sample->kind == TC_SAMPLE_REMAPPING)
		begin_remap(spaces, process, sample);
	else if (sample->kind == TC_SAMPLE_REMAPPED)
		end_remap(spaces, process, sample);
	else if (sample->kind == TC_SAMPLE_EXEC)
		start_program(spaces, process, sample->pid);
	else if (sample->kind == TC_SAMPLE_EXIT)
		end_thread(spaces, process, sample);
}
