/*
 * Saves a model's state, and restores it. Both are one walk over the state: structures go as they
 * lie in memory, and whatever their pointers lead to follows them.
 */
#include "base/cursor.h"
#include "base/hash.h"
#include "base/padding.h"
#include "model/trackers.h"

struct transfer {
	struct tc_machine *machine;
	struct tc_buf *out; /* NULL when restoring */
	struct tc_cursor in;
	bool keeps_pairs;
};

static void move_bytes(struct transfer *transfer, void *bytes, size_t size)
{
	const void *saved = transfer->out ? NULL : tc_cursor_bytes(&transfer->in, size);

	if (transfer->out)
		tc_buf_add(transfer->out, bytes, size);
	else if (saved && size)
		memcpy(bytes, saved, size);
}

#define MOVE(transfer, value)                                                                      \
	(TC_CLEAR_PADDING(&(value)), move_bytes(transfer, &(value), sizeof(value)))

#define CLEAR_EACH(items, count)                                                                   \
	for (size_t i_ = 0; i_ < (count); i_++)                                                    \
	TC_CLEAR_PADDING(&(items)[i_])

/* Gives the text that was saved. Here as below, a pointer read back only says if one follows. */
static const char *move_text(struct transfer *transfer, const char *text)
{
	if (!transfer->out)
		return tc_cursor_string(&transfer->in);
	tc_buf_add_string(transfer->out, text);
	return text;
}

static void move_name(struct transfer *transfer, const char **name)
{
	const char *text = *name ? move_text(transfer, *name) : NULL;

	if (!transfer->out)
		*name = text ? tc_name(&transfer->machine->model->names, text, strlen(text)) : NULL;
}

static void move_comm(struct transfer *transfer, const struct tc_comm **comm)
{
	const char *text = *comm ? move_text(transfer, transfer->out ? (*comm)->name : NULL) : NULL;

	if (!transfer->out)
		*comm = text ? tc_tasks_intern(&transfer->machine->trace->catalog->tasks,
					       (struct tc_bytes){ (const uint8_t *)text,
								  (uint32_t)strlen(text) })
			     : NULL;
}

static void move_mark(struct transfer *transfer, struct tc_mark *mark)
{
	struct tc_tree *stacks = &transfer->machine->model->stacks;
	struct tc_node *node = &stacks->root;
	uint64_t frames[TC_MOST_FRAMES];
	uint16_t count = 0;

	if (!mark->stack)
		return;
	for (const struct tc_node *frame = mark->stack; transfer->out && frame->parent;
	     frame = frame->parent)
		frames[count++] = frame->key;
	MOVE(transfer, count);
	move_bytes(transfer, frames, count * sizeof(*frames));
	if (transfer->out)
		return;
	while (count)
		node = tc_tree_child(stacks, node, frames[--count]);
	mark->stack = node;
}

/* The array's own members have been moved already. */
static void move_items(struct transfer *transfer, void *items_address, size_t *count,
		       size_t *capacity, size_t item_size)
{
	void **items = items_address;

	if (!transfer->out) {
		*items = *count ? calloc(*count, item_size) : NULL;
		transfer->machine->model->failed |= *count && !*items;
		if (!*items)
			tc_cursor_bytes(&transfer->in, *count * item_size);
		*capacity = *count = *items ? *count : 0;
	}
	move_bytes(transfer, *items, *count * item_size);
}

#define MOVE_ITEMS(transfer, array)                                                                \
	do {                                                                                       \
		CLEAR_EACH((array)->items, (transfer)->out ? (array)->count : 0);                  \
		move_items(transfer, &(array)->items, &(array)->count, &(array)->capacity,         \
			   sizeof(*(array)->items));                                               \
	} while (0)

static void move_pairs(struct transfer *transfer, struct tc_open_pairs *pairs)
{
	MOVE_ITEMS(transfer, pairs);
	for (size_t i = 0; i < pairs->count; i++) {
		move_mark(transfer, &pairs->items[i].began);
		move_comm(transfer, &pairs->items[i].starter.comm);
	}
	if (!transfer->keeps_pairs)
		pairs->count = 0;
}

static void move_vcpu(struct transfer *transfer, struct tc_task *task)
{
	struct tc_vcpu *vcpu;

	if (!transfer->out) {
		task->vcpu = NULL;
		if (!tc_vcpu_add(task))
			return;
	}
	vcpu = task->vcpu;
	MOVE(transfer, *vcpu);
	move_name(transfer, &vcpu->reason);
	MOVE_ITEMS(transfer, &vcpu->pieces);
	for (size_t i = 0; i < vcpu->pieces.count; i++)
		move_comm(transfer, &vcpu->pieces.items[i].by.comm);
}

static void move_task(struct transfer *transfer, struct tc_task *task)
{
	struct tc_task_name *const name = task->name;
	const struct tc_comm *const saved = name->saved;

	MOVE(transfer, *task);
	MOVE(transfer, *name);
	if (!transfer->out) {
		task->machine = transfer->machine;
		task->name = name;
		name->saved = saved;
		memset(task->notes, 0, sizeof(task->notes));
	}
	move_comm(transfer, &name->now);
	move_comm(transfer, &name->dead.comm);
	move_mark(transfer, &task->since);
	move_mark(transfer, &task->wake.at);
	move_name(transfer, &task->wake.waker.interrupt);
	move_comm(transfer, &task->wake.waker.task.comm);
	move_mark(transfer, &task->syscall.entered);
	MOVE_ITEMS(transfer, &task->frames);
	for (size_t i = 0; i < task->frames.count; i++) {
		struct tc_open_call *frame = &task->frames.items[i];

		move_mark(transfer, &frame->entered);
		move_name(transfer, &frame->inferred);
		if (!transfer->out)
			memset(frame->notes, 0, sizeof(frame->notes));
	}
	move_pairs(transfer, &task->pairs);
	if (task->vcpu)
		move_vcpu(transfer, task);
}

/* Gives the task that the saved one was, made anew if MAKE. */
static struct tc_task *move_identity(struct transfer *transfer, struct tc_task *task, bool make)
{
	int32_t pid = transfer->out ? task->pid : 0;
	uint32_t cpu = transfer->out ? task->cpu : 0;

	MOVE(transfer, pid);
	MOVE(transfer, cpu);
	if (transfer->out)
		return task;
	return make ? tc_task_add(transfer->machine, pid, cpu)
		    : tc_machine_task(transfer->machine, pid, cpu);
}

static void move_tasks(struct transfer *transfer)
{
	struct tc_map *tasks = &transfer->machine->tasks;
	size_t count = tasks->count, slot = 0;

	MOVE(transfer, count);
	if (!transfer->out && count <= transfer->in.size / sizeof(struct tc_task))
		transfer->machine->model->failed |= !tc_map_reserve(tasks, count);
	while (count-- && !transfer->machine->model->failed) {
		struct tc_task *task = NULL;

		while (transfer->out && !(task = tasks->slots[slot++].value))
			;
		if ((task = move_identity(transfer, task, true)))
			move_task(transfer, task);
	}
}

static void move_cpu(struct transfer *transfer, struct tc_cpu *cpu)
{
	const struct tc_catalog *catalog = transfer->machine->trace->catalog;

	CLEAR_EACH(cpu->latest, TC_CONTEXTS);
	CLEAR_EACH(cpu->interrupts, TC_LEVELS);
	move_bytes(transfer, cpu, sizeof(*cpu));
	if (cpu->current)
		cpu->current = move_identity(transfer, cpu->current, false);
	if (cpu->running)
		cpu->running = move_identity(transfer, cpu->running, false);
	for (struct tc_latest *latest = cpu->latest; latest < cpu->latest + TC_CONTEXTS; latest++) {
		uint32_t format = transfer->out && latest->format ? latest->format->index : 0;

		MOVE(transfer, format);
		if (transfer->out)
			continue;
		latest->format = latest->format ? &catalog->formats[format] : NULL;
		memset(latest->notes, 0, sizeof(latest->notes));
	}
	for (size_t level = 0; level < TC_LEVELS; level++) {
		move_name(transfer, &cpu->interrupts[level].name);
		move_mark(transfer, &cpu->interrupts[level].entered);
	}
	move_pairs(transfer, &cpu->pairs);
}

static void move_rules(struct transfer *transfer)
{
	const struct tc_machine *machine = transfer->machine;
	uint64_t own = 0, saved;

	for (size_t i = 0; i < machine->pair_rules.count; i++) {
		const uint64_t ids[] = { machine->pair_rules.items[i].start->id,
					 machine->pair_rules.items[i].end->id };

		own = tc_hash_numbers(own, ids, TC_COUNT(ids));
	}
	saved = own;
	MOVE(transfer, saved);
	transfer->keeps_pairs = saved == own;
}

static void move_shared_pairs(struct transfer *transfer)
{
	struct tc_machine *machine = transfer->machine;
	bool has_any = machine->shared_pairs;

	MOVE(transfer, has_any);
	for (size_t i = 0; has_any && i < TC_PAIR_BUCKETS && !machine->model->failed; i++) {
		struct tc_open_pairs dropped = { 0 }, *pairs = transfer->keeps_pairs
								       ? &machine->shared_pairs[i]
								       : &dropped;

		MOVE(transfer, pairs->count);
		move_pairs(transfer, pairs);
		free(dropped.items);
	}
}

static void move_machine(struct transfer *transfer)
{
	struct tc_machine *machine = transfer->machine;

	move_rules(transfer);
	MOVE(transfer, machine->started);
	MOVE(transfer, machine->start);
	MOVE(transfer, machine->now);
	MOVE(transfer, machine->in_gap);
	MOVE(transfer, machine->epoch);
	MOVE(transfer, machine->has_switches);
	MOVE(transfer, machine->has_syscall_exits);
	MOVE(transfer, machine->has_handler_exits);
	MOVE(transfer, machine->lacks_switches);
	MOVE(transfer, machine->lacks_cpus);
	MOVE(transfer, machine->death_count);
	for (size_t i = 0; i < TC_MIN(machine->death_count, TC_REMEMBERED_DEATHS); i++)
		MOVE(transfer, machine->deaths[i]);
	move_tasks(transfer);
	for (uint32_t cpu = 0; cpu < machine->cpu_count && !machine->model->failed; cpu++)
		move_cpu(transfer, &machine->cpus[cpu]);
	move_shared_pairs(transfer);
}

int tc_model_save(const struct tc_model *model, uint64_t time, struct tc_buf *out,
		  struct tc_error *err)
{
	struct transfer transfer = { .out = out };
	uint64_t last_task_id = model->last_task_id;

	MOVE(&transfer, time);
	for (size_t i = 0; i < model->machine_count; i++) {
		transfer.machine = &model->machines[i];
		tc_naming_catch_up(transfer.machine->trace->naming, time - 1);
		move_machine(&transfer);
	}
	MOVE(&transfer, last_task_id);
	return tc_buf_check(out, err);
}

int tc_model_restore(struct tc_model *model, const struct tc_buf *saved, struct tc_error *err)
{
	struct transfer transfer = { .in = tc_cursor(saved->data, saved->size, false) };
	uint64_t time = 0;

	MOVE(&transfer, time);
	tc_stream_seek(model->stream, time);
	model->walking = true;
	for (size_t i = 0; i < model->machine_count && !model->failed; i++) {
		transfer.machine = &model->machines[i];
		tc_naming_catch_up(transfer.machine->trace->naming, time - 1);
		move_machine(&transfer);
	}
	MOVE(&transfer, model->last_task_id);
	return model->failed ? tc_fail_memory(err) : 0;
}
