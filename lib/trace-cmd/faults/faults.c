#include "faults/faults.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/errno_names.h"
#include "base/io.h"
#include "faults/space.h"

/* The kernel's name, in perf records, for memory that has no other. */
#define ANONYMOUS "//anon"

struct process {
	struct tc_space space;
	struct tc_map moving; /* by thread, the mapping that its mremap started from */
	long threads;
	bool leader_gone;
	uint64_t losses; /* how many there had been when its mappings were last known */
};

struct tc_faults {
	struct tc_notes *notes;
	enum tc_faults_reach reach;
	bool out_of_memory;
	uint64_t losses;
	struct tc_map processes;
	struct tc_objects objects;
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

struct tc_faults *tc_faults_new(struct tc_notes *notes, enum tc_faults_reach reach,
				struct tc_error *err)
{
	struct tc_faults *faults = tc_allocate(sizeof(*faults), err);

	if (faults)
		*faults = (struct tc_faults){ .notes = notes, .reach = reach };
	return faults;
}

void tc_faults_free(struct tc_faults *faults)
{
	if (!faults)
		return;
	tc_map_free(&faults->processes, free_process);
	tc_objects_free(&faults->objects);
	free(faults);
}

int tc_faults_check(const struct tc_faults *faults, struct tc_error *err)
{
	return faults->out_of_memory ? tc_fail_memory(err) : 0;
}

/* Lends a process that has no mappings yet. */
static struct process *start_process(struct tc_faults *faults, pid_t pid, long threads)
{
	struct process *process =
		tc_map_obtain(&faults->processes, (uint32_t)pid, sizeof(*process));

	faults->out_of_memory |= !process;
	if (process) {
		forget_mappings(process);
		*process = (struct process){ .threads = threads, .losses = faults->losses };
	}
	return process;
}

void tc_faults_expect(struct tc_faults *faults, pid_t pid)
{
	start_process(faults, pid, 1);
}

static void add_mapping(struct tc_faults *faults, struct process *process,
			const struct tc_sample *sample)
{
	const __typeof__(sample->mapping) *given = &sample->mapping;
	const struct tc_mapping mapping = {
		.start = given->start,
		.end = given->start + given->size,
		/* Memory without a file has no offsets, and goes by its addresses. */
		.offset = given->inode ? given->offset : given->start,
		.executable = given->executable,
		.object = tc_objects_obtain(&faults->objects, given->path, given->inode),
	};

	if (!mapping.object || !tc_space_map(&process->space, &mapping)) {
		faults->out_of_memory = true;
		return;
	}
	mapping.object->has_code |= mapping.executable;
	tc_notes_add(faults->notes, &(struct tc_note){ TC_NOTE_MAPPING,
						       sample->cpu,
						       sample->time,
						       sample->tid,
						       { { mapping.start },
							 { given->size },
							 { mapping.offset },
							 { mapping.executable },
							 { .text = given->path } } });
}

/* A line of /proc/PID/maps: START-END PERMISSIONS OFFSET DEVICE INODE PATH. */
static bool parse_mapping(char *line, struct tc_sample *sample)
{
	char *words[5], *end;

	for (size_t i = 0; i < TC_COUNT(words); i++)
		if (!(words[i] = strsep(&line, " ")))
			return false;
	sample->mapping.start = strtoull(words[0], &end, 16);
	sample->mapping.size = strtoull(end + (*end == '-'), NULL, 16) - sample->mapping.start;
	sample->mapping.executable = strchr(words[1], 'x');
	sample->mapping.offset = strtoull(words[2], NULL, 16);
	sample->mapping.inode = strtoull(words[4], NULL, 10);
	line = line ? line + strspn(line, " ") : NULL;
	sample->mapping.path = line && *line ? line : ANONYMOUS;
	return true;
}

/*
 * Replaces the mappings with those that /proc shows. SAMPLE says for whom, and when to note them.
 */
static void read_mappings(struct tc_faults *faults, struct process *process,
			  struct tc_sample sample)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;
	char path[64], *rest, *line;

	forget_mappings(process);
	process->losses = faults->losses;
	snprintf(path, sizeof(path), "/proc/%d/maps", sample.pid);
	if (tc_read_file(AT_FDCWD, path, 256 * TC_MIB, &text, &ignored) || !text.size)
		return;
	tc_buf_text(&text);
	for (rest = text.data; (line = strsep(&rest, "\n"));)
		if (parse_mapping(line, &sample))
			add_mapping(faults, process, &sample);
}

void tc_faults_follow(struct tc_faults *faults, pid_t pid, unsigned threads)
{
	struct process *process;

	if (!tc_map_get(&faults->processes, (uint32_t)pid) &&
	    (process = start_process(faults, pid, threads)))
		read_mappings(faults, process,
			      (struct tc_sample){ .time = tc_monotonic_ns(), 0, pid, pid });
}

static uint64_t offset_in(const struct tc_mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

static struct tc_place symbol_at(struct tc_faults *faults, const struct tc_mapping *mapping,
				 pid_t pid, uint64_t address)
{
	if (!mapping)
		return (struct tc_place){ 0 };
	return tc_object_symbol(&faults->objects, mapping->object, pid,
				offset_in(mapping, address));
}

static void add_fault(struct tc_faults *faults, const struct process *process,
		      const struct tc_sample *sample)
{
	const uint64_t ip = sample->fault.ip, address = sample->fault.address;
	const struct tc_mapping *touched = tc_space_find(&process->space, address);
	const struct tc_place code =
		symbol_at(faults, tc_space_find(&process->space, ip), sample->pid, ip);
	const struct tc_place data = symbol_at(faults, touched, sample->pid, address);
	const struct tc_note note = {
		TC_NOTE_FAULT,
		sample->cpu,
		sample->time,
		sample->tid,
		{
			{ sample->fault.major },
			{ sample->fault.kernel },
			{ ip },
			{ .text = code.name },
			{ code.offset },
			{ address },
			{ !touched		? '?'
			  : touched->executable ? 'x'
						: 'd' },
			{ .text = touched ? touched->object->path : NULL },
			{ touched ? offset_in(touched, address) : 0 },
			{ .text = data.name },
			{ data.offset },
		},
	};

	tc_notes_add(faults->notes, &note);
}

/* The source is looked up now: by the exit, another thread may have mapped something there. */
static void begin_remap(struct tc_faults *faults, struct process *process,
			const struct tc_sample *sample)
{
	const uint64_t start = sample->mapping.start;
	const struct tc_mapping *source = tc_space_find(&process->space, start);
	struct tc_mapping *moved;

	free(tc_map_remove(&process->moving, (uint32_t)sample->tid));
	if (!source)
		return;
	moved = tc_map_obtain(&process->moving, (uint32_t)sample->tid, sizeof(*moved));
	faults->out_of_memory |= !moved;
	if (moved)
		*moved = (struct tc_mapping){ start, start + sample->mapping.size,
					      offset_in(source, start), source->executable,
					      source->object };
}

static void end_remap(struct tc_faults *faults, struct process *process, struct tc_sample sample)
{
	TC_AUTO_FREE struct tc_mapping *moved =
		tc_map_remove(&process->moving, (uint32_t)sample.tid);

	if (!moved || tc_error_of_result((int64_t)sample.mapping.start))
		return;
	sample.mapping.size = moved->end - moved->start;
	sample.mapping.offset = moved->offset;
	sample.mapping.inode = moved->object->inode;
	sample.mapping.executable = moved->executable;
	sample.mapping.path = moved->object->path;
	add_mapping(faults, process, &sample);
}

static void add_child(struct tc_faults *faults, const struct tc_sample *sample)
{
	struct process *parent = tc_map_get(&faults->processes, (uint32_t)sample->parent), *child;

	if (parent && sample->pid == sample->parent) {
		parent->threads++;
	} else if (parent && faults->reach != TC_FAULTS_OF_FOLLOWED &&
		   (child = start_process(faults, sample->pid, 1))) {
		faults->out_of_memory |= !tc_space_copy(&child->space, &parent->space);
		child->losses = parent->losses;
	}
}

/* Among the lost records may be the fork that made the process, or a change of its mappings. */
static void take_fault(struct tc_faults *faults, struct process *process,
		       const struct tc_sample *sample)
{
	const bool adopted = !process && faults->reach == TC_FAULTS_OF_ALL_SAMPLED;

	if (adopted)
		process = start_process(faults, sample->pid, 1);
	if (!process)
		return;
	if (adopted || process->losses != faults->losses)
		read_mappings(faults, process, *sample);
	add_fault(faults, process, sample);
}

void tc_faults_take(void *context, const struct tc_sample *sample)
{
	struct tc_faults *faults = context;
	struct process *process = tc_map_get(&faults->processes, (uint32_t)sample->pid);

	if (sample->kind == TC_SAMPLE_LOSS) {
		faults->losses++;
		tc_notes_lose(faults->notes, sample->cpu, sample->time, sample->lost);
	} else if (sample->kind == TC_SAMPLE_FORK) {
		add_child(faults, sample);
	} else if (sample->kind == TC_SAMPLE_FAULT) {
		take_fault(faults, process, sample);
	} else if (!process) {
		return;
	} else if (sample->kind == TC_SAMPLE_MAPPING) {
		add_mapping(faults, process, sample);
	} else if (sample->kind == TC_SAMPLE_REMAPPING) {
		begin_remap(faults, process, sample);
	} else if (sample->kind == TC_SAMPLE_REMAPPED) {
		end_remap(faults, process, *sample);
	} else if (sample->kind == TC_SAMPLE_EXEC) {
		start_process(faults, sample->pid, 1);
	} else {
		process->leader_gone |= sample->tid == sample->pid;
		if (--process->threads <= 0 && process->leader_gone)
			free_process(tc_map_remove(&faults->processes, (uint32_t)sample->pid));
	}
}
