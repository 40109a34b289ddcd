#include "query/model_tables.h"

#include <inttypes.h>

#include "base/hash.h"
#include "model/known_pairs.h"
#include "stream/lost.h"

/* clang-format off */
#define BIGINT(name) { name, 8, true }
#define INTEGER(name) { name, 4, true }
#define BOOLEAN(name) { name, 1, .is_boolean = true }
#define TEXT(name) { name }
#define TASK_COLUMNS BIGINT("task_id"), INTEGER("pid"), TEXT("task"), INTEGER("trace")
#define INTERVAL_COLUMNS BIGINT("start_time"), BIGINT("end_time"), BIGINT("duration"), \
	BOOLEAN("whole"), INTEGER("cpu"), TASK_COLUMNS
#define DURATION_COLUMN 2

static const struct tc_model_table_info infos[TC_MODEL_TABLES] = {
	[TC_TABLE_TASKS] = { "tasks", "one lifetime of a pid",
		{ TASK_COLUMNS, INTEGER("tgid"), BIGINT("parent_id"), BIGINT("start_time"),
		  BIGINT("end_time") } },
	[TC_TABLE_TASK_STATES] = { "task_states", "a task's time in one state",
		{ INTERVAL_COLUMNS, TEXT("state"), BOOLEAN("woken"), BIGINT("waker_id"),
		  TEXT("waker"), TEXT("stack") } },
	[TC_TABLE_CPU_RUNS] = { "cpu_runs", "a CPU's time with one task",
		{ INTERVAL_COLUMNS } },
	[TC_TABLE_INTERRUPTS] = { "interrupts", "a hard or soft interrupt",
		{ INTERVAL_COLUMNS, TEXT("kind"), TEXT("name"), BIGINT("number"),
		  BIGINT("self_time") } },
	[TC_TABLE_SYSCALLS] = { "syscalls", "a system call",
		{ INTERVAL_COLUMNS, TEXT("name"), INTEGER("number"), BIGINT("result") } },
	[TC_TABLE_FUNCTION_CALLS] = { "function_calls", "a call that function_graph traced",
		{ INTERVAL_COLUMNS, TEXT("name"), INTEGER("depth"), BIGINT("self_time") } },
	[TC_TABLE_BLOCK_REQUESTS] = { "block_requests", "a block request, from issue to completion",
		{ INTERVAL_COLUMNS, TEXT("device"), TEXT("rwbs"), BIGINT("sector"), BIGINT("bytes"),
		  INTEGER("error") } },
	[TC_TABLE_VCPU_STATES] = { "vcpu_states", "a vCPU's time in one state",
		{ INTERVAL_COLUMNS, TEXT("state"), TEXT("reason"), BIGINT("stolen_by_id"),
		  TEXT("stolen_by") } },
	[TC_TABLE_STACKS] = { "stacks", "a kernel stack",
		{ BIGINT("time"), INTEGER("cpu"), TASK_COLUMNS, TEXT("event"), BIGINT("event_time"),
		  TEXT("stack") } },
	[TC_TABLE_TRACES] = { "traces", "an input",
		{ INTEGER("trace"), TEXT("path"), TEXT("hostname"), TEXT("unit"),
		  BIGINT("start_time"), BIGINT("end_time"), BIGINT("lost"), BOOLEAN("lost_more"),
		  BOOLEAN("cut_short") } },
};
/* clang-format on */

#define SECTOR_BYTES 512

struct filler {
	struct tc_model *model;
	struct tc_extract *const *extracts;
	int slot;
	struct tc_map stack_texts;
	struct tc_buf text;
};

/* The cells of a row, in the order of its table's columns. */
struct row {
	struct cell {
		uint64_t number; /* or the size of the text */
		const char *text;
		bool known;
	} cells[TC_MOST_MODEL_COLUMNS];
	size_t count;
};

/* A task's note. */
struct life {
	uint64_t start, end;
	bool has_start, has_end;
};

const struct tc_model_table_info *tc_model_table_info(enum tc_model_table table)
{
	return &infos[table];
}

static inline void put_if(struct row *row, bool known, uint64_t number)
{
	row->cells[row->count++] = (struct cell){ number, NULL, known };
}

static inline void put(struct row *row, uint64_t number)
{
	put_if(row, true, number);
}

static inline void put_text(struct row *row, const char *text)
{
	row->cells[row->count++] = (struct cell){ SIZE_MAX, text, text != NULL };
}

static inline void put_bytes(struct row *row, struct tc_bytes text)
{
	row->cells[row->count++] =
		(struct cell){ text.size, (const char *)text.data, text.size > 0 };
}

static inline const char *name_of(struct tc_who who)
{
	return who.id && who.comm ? who.comm->name : NULL;
}

static inline void put_task(struct row *row, const struct tc_machine *machine, struct tc_who who)
{
	put_if(row, who.id, who.id);
	put_if(row, who.id, (uint64_t)who.pid);
	put_text(row, name_of(who));
	put(row, machine->index);
}

static void write_row(struct tc_extract *extract, const struct row *row)
{
	for (size_t i = 0; i < extract->columns.count; i++) {
		struct tc_extract_column *column = &extract->columns.items[i];
		const struct cell *cell = &row->cells[column->index];

		if (!cell->known)
			tc_extract_null(extract, column);
		else if (!cell->text)
			tc_extract_number(column, cell->number);
		else if (cell->number == SIZE_MAX)
			tc_extract_text(extract, column, tc_text_bytes(cell->text));
		else
			tc_extract_text(extract, column,
					(struct tc_bytes){ (const uint8_t *)cell->text,
							   (uint32_t)cell->number });
	}
	tc_extract_end_row(extract);
}

/* False if it is not selected. One that reaches out of the chosen span is given uncut. */
static inline bool start_row_of(struct row *row, const struct tc_interval *is, struct tc_who who)
{
	if (!is->selected && is->from == is->to)
		return false;
	row->count = 0;
	put(row, is->start);
	put(row, is->end);
	put(row, tc_interval_length(is));
	put(row, is->whole);
	put(row, is->cpu);
	put_task(row, is->machine, who);
	return true;
}

static inline bool start_row(struct row *row, const struct tc_interval *is)
{
	return start_row_of(row, is, is->task ? tc_who_of(is->task) : (struct tc_who){ 0 });
}

static const char *keep_text(struct filler *filler)
{
	return tc_name(tc_model_names(filler->model), tc_buf_text(&filler->text),
		       filler->text.size);
}

static void add_function(struct tc_buf *out, struct tc_machine *machine, uint64_t address)
{
	const char *name = tc_machine_function(machine, address);

	if (name)
		tc_buf_add_text(out, name);
	else
		tc_buf_printf(out, "0x%" PRIx64, address);
}

/* The frames, innermost first and separated by semicolons. */
static const char *stack_text(struct filler *filler, struct tc_machine *machine,
			      const struct tc_node *stack)
{
	const uintptr_t node = (uintptr_t)stack;
	const uint64_t key = tc_hash(machine->index, &node, sizeof(node));
	const char *text;

	if (!stack)
		return NULL;
	if ((text = tc_map_get(&filler->stack_texts, key)))
		return text;
	filler->text.size = 0;
	for (stack = tc_stack_without_tracer(machine, stack); stack->parent;
	     stack = stack->parent) {
		add_function(&filler->text, machine, stack->key);
		tc_buf_add_text(&filler->text, stack->parent->parent ? ";" : "");
	}
	return tc_name_for_key(tc_model_names(filler->model), &filler->stack_texts, key,
			       tc_buf_text(&filler->text), filler->text.size);
}

static void on_run(void *context, const struct tc_interval *run)
{
	const struct filler *filler = context;
	struct row row;

	if (!start_row(&row, run))
		return;
	if (filler->extracts[TC_TABLE_CPU_RUNS])
		write_row(filler->extracts[TC_TABLE_CPU_RUNS], &row);
	if (!filler->extracts[TC_TABLE_TASK_STATES] || !run->task || !run->task->pid)
		return;
	put_text(&row, "running");
	put(&row, false);
	while (row.count < TC_MOST_MODEL_COLUMNS)
		put_text(&row, NULL);
	write_row(filler->extracts[TC_TABLE_TASK_STATES], &row);
}

static void on_wait(void *context, const struct tc_wait *wait)
{
	static const char *const states[TC_STATE_DEAD + 1] = { [TC_STATE_RUNNABLE] = "runnable",
							       [TC_STATE_SLEEPING] = "sleeping",
							       [TC_STATE_BLOCKED] = "blocked" };
	const struct tc_waker waker = wait->wake ? wait->wake->waker : (struct tc_waker){ 0 };
	struct filler *filler = context;
	struct row row;

	if (!wait->is.task->pid || !start_row(&row, &wait->is))
		return;
	put_text(&row, states[wait->state]);
	put(&row, wait->woken);
	put_if(&row, !waker.interrupt && waker.task.id, waker.task.id);
	put_text(&row, waker.interrupt ? waker.interrupt : name_of(waker.task));
	put_text(&row, stack_text(filler, wait->is.machine, wait->left ? wait->left->stack : NULL));
	write_row(filler->extracts[TC_TABLE_TASK_STATES], &row);
}

static void on_interrupt(void *context, const struct tc_interrupt *interrupt)
{
	const uint64_t length = tc_interval_length(&interrupt->is);
	const struct filler *filler = context;
	struct row row;

	if (!start_row(&row, &interrupt->is))
		return;
	put_text(&row, interrupt->level == TC_LEVEL_SOFT ? "soft" : "hard");
	put_text(&row, interrupt->open->name);
	put(&row, interrupt->open->number);
	put(&row, length - TC_MIN(length, interrupt->open->nested_time));
	write_row(filler->extracts[TC_TABLE_INTERRUPTS], &row);
}

/* EVENT may be NULL. */
static void put_field(struct row *row, const struct tc_event *event, const char *name,
		      uint64_t unit)
{
	const struct tc_field *field = event ? tc_format_field(event->format, name) : NULL;

	put_if(row, field, field ? tc_field_number(field, event->data, event->size) * unit : 0);
}

static void on_syscall(void *context, const struct tc_syscall *syscall)
{
	const struct filler *filler = context;
	struct row row;

	if (!start_row(&row, &syscall->is))
		return;
	put_text(&row, tc_machine_syscall(syscall->is.machine, syscall->number));
	put_if(&row, syscall->number < TC_MADE_UP_SYSCALLS, (uint64_t)syscall->number);
	put_field(&row, syscall->exit, "ret", 1);
	write_row(filler->extracts[TC_TABLE_SYSCALLS], &row);
}

static void on_call(void *context, const struct tc_function_call *call)
{
	struct filler *filler = context;
	const char *name;
	struct row row;

	if (!start_row(&row, &call->is))
		return;
	row.cells[DURATION_COLUMN].number = call->duration;
	if (!(name = tc_machine_function(call->is.machine, call->frame->function))) {
		filler->text.size = 0;
		add_function(&filler->text, call->is.machine, call->frame->function);
		name = keep_text(filler);
	}
	put_text(&row, name);
	put(&row, call->frame->depth);
	put(&row, call->self_time);
	write_row(filler->extracts[TC_TABLE_FUNCTION_CALLS], &row);
}

/* The task that a completion interrupts has nothing to do with it, so a row has the issuer. */
static void on_block_request(void *context, const struct tc_pair *pair)
{
	const struct tc_field *rwbs = tc_format_field(pair->end->format, "rwbs");
	const struct tc_open_pair *open = pair->open;
	struct filler *filler = context;
	struct tc_interval is = pair->is;
	struct row row;

	is.to = is.from;
	is.selected = pair->passes_but_for_task &&
		      tc_criteria_want_task(tc_model_criteria(filler->model), open->starter.pid,
					    open->starter.comm);
	if (!start_row_of(&row, &is, open->starter))
		return;
	filler->text.size = 0;
	tc_buf_printf(&filler->text, "%" PRIu64 ",%" PRIu64, open->value >> 20,
		      open->value & 0xfffff);
	put_text(&row, tc_buf_text(&filler->text));
	put_bytes(&row, rwbs ? tc_field_string(rwbs, pair->end->data, pair->end->size)
			     : (struct tc_bytes){ 0 });
	put_field(&row, pair->end, "sector", 1);
	put_field(&row, pair->end, "nr_sector", SECTOR_BYTES);
	put_field(&row, pair->end, "error", 1);
	write_row(filler->extracts[TC_TABLE_BLOCK_REQUESTS], &row);
}

static void on_vcpu(void *context, const struct tc_vcpu_interval *interval)
{
	static const char *const states[TC_VCPU_STATES] = {
		[TC_VCPU_GUEST] = "guest",     [TC_VCPU_EXIT] = "exit",
		[TC_VCPU_MONITOR] = "monitor", [TC_VCPU_POLLING] = "polling",
		[TC_VCPU_HALTED] = "halted",   [TC_VCPU_STOLEN] = "stolen",
	};
	const struct filler *filler = context;
	struct row row;

	if (!start_row(&row, &interval->is))
		return;
	put_text(&row, states[interval->state]);
	put_text(&row, interval->reason);
	put_if(&row, interval->by.id, interval->by.id);
	put_text(&row, name_of(interval->by));
	write_row(filler->extracts[TC_TABLE_VCPU_STATES], &row);
}

static void add_stack(struct filler *filler, const struct tc_scene *scene)
{
	const struct tc_format *owner = tc_stack_fits_event(scene) ? scene->latest->format : NULL;
	struct row row = { 0 };

	put(&row, scene->event->time);
	put(&row, scene->event->cpu);
	put_task(&row, scene->machine, tc_who_of(scene->task));
	put_text(&row, owner ? owner->name : NULL);
	put_if(&row, owner, scene->latest->time);
	put_text(&row, stack_text(filler, scene->machine, scene->stack));
	write_row(filler->extracts[TC_TABLE_STACKS], &row);
}

static struct life *life_of(const struct filler *filler, struct tc_task *task)
{
	void **note = &task->notes[filler->slot];

	if (!*note && !(*note = calloc(1, sizeof(struct life))))
		tc_model_fail(filler->model);
	return *note;
}

static void note_life(const struct filler *filler, const struct tc_scene *scene)
{
	struct tc_task *task = scene->task;
	struct life *life;

	if (scene->kind->role == TC_ROLE_EXIT && (life = life_of(filler, task))) {
		life->end = scene->event->time;
		life->has_end = true;
	} else if (scene->kind->role == TC_ROLE_BIRTH) {
		task = tc_machine_task(scene->machine,
				       (int32_t)tc_scene_number(scene, scene->kind->fields[0]), 0);
		if (task && task->parent_id && (life = life_of(filler, task)) && !life->has_start)
			*life = (struct life){ scene->event->time, .has_start = true };
	}
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct filler *filler = context;

	if (!scene->task || scene->is_copy)
		return;
	if (filler->extracts[TC_TABLE_TASKS])
		note_life(filler, scene);
	if (filler->extracts[TC_TABLE_STACKS] && scene->kind->role == TC_ROLE_STACK &&
	    scene->selected)
		add_stack(filler, scene);
}

static void on_task_gone(void *context, struct tc_task *task)
{
	const struct filler *filler = context;
	TC_AUTO_FREE struct life *noted = TC_TAKE(task->notes[filler->slot]);
	const struct life life = noted ? *noted : (struct life){ 0 };
	struct row row = { 0 };

	if (!tc_criteria_want_task(tc_model_criteria(filler->model), task->pid, task->name->now))
		return;
	put_task(&row, task->machine, tc_who_of(task));
	put_if(&row, task->name->tgid, (uint64_t)task->name->tgid);
	put_if(&row, task->parent_id, task->parent_id);
	put_if(&row, life.has_start, life.start);
	put_if(&row, life.has_end, life.end);
	write_row(filler->extracts[TC_TABLE_TASKS], &row);
}

/* The option holds the system's name, the host's, the release and the architecture. */
struct tc_bytes tc_trace_host(const struct tc_trace *trace)
{
	const struct tc_buf *uname = tc_metadata_option(trace->meta, TC_OPTION_UNAME);
	const char *space = uname ? strchr(tc_buf_text(uname), ' ') : NULL;
	const char *host = space ? space + 1 : "";

	return (struct tc_bytes){ (const uint8_t *)host, (uint32_t)strcspn(host, " ") };
}

static int add_trace(const struct filler *filler, const struct tc_machine *machine,
		     struct tc_error *err)
{
	TC_AUTO(tc_lost_free) struct tc_lost lost = { 0 };
	const struct tc_trace *trace = machine->trace;
	struct row row = { 0 };
	struct tc_error why;

	if (tc_trace_lost(trace, &lost, err))
		return -1;
	put(&row, trace->index);
	put_text(&row, trace->path);
	put_bytes(&row, tc_trace_host(trace));
	put_text(&row, machine->in_nanoseconds ? "ns" : "ticks");
	put_if(&row, machine->started, machine->start);
	put_if(&row, machine->started, machine->now);
	put(&row, lost.total);
	put(&row, lost.more);
	put(&row, tc_trace_is_partial(trace, &why));
	write_row(filler->extracts[TC_TABLE_TRACES], &row);
	return 0;
}

static int observe(struct filler *filler, struct tc_error *err)
{
	struct tc_extract *const *wanted = filler->extracts;
	const bool stacks = wanted[TC_TABLE_STACKS] || wanted[TC_TABLE_TASK_STATES];
	const struct tc_observer observer = {
		filler,
		.event = wanted[TC_TABLE_TASKS] || wanted[TC_TABLE_STACKS] ? on_event : NULL,
		.run = wanted[TC_TABLE_CPU_RUNS] || wanted[TC_TABLE_TASK_STATES] ? on_run : NULL,
		.wait = wanted[TC_TABLE_TASK_STATES] ? on_wait : NULL,
		.interrupt = wanted[TC_TABLE_INTERRUPTS] ? on_interrupt : NULL,
		.call = wanted[TC_TABLE_FUNCTION_CALLS] ? on_call : NULL,
		.syscall = wanted[TC_TABLE_SYSCALLS] ? on_syscall : NULL,
		.vcpu = wanted[TC_TABLE_VCPU_STATES] ? on_vcpu : NULL,
		.pair = wanted[TC_TABLE_BLOCK_REQUESTS] ? on_block_request : NULL,
		.task_gone = wanted[TC_TABLE_TASKS] ? on_task_gone : NULL,
		/* The scheduler finds tasks, so with it each has the same id in every pass. */
		.subjects = TC_SUBJECT_SCHEDULER | (stacks ? TC_SUBJECT_STACKS : 0) |
			    (wanted[TC_TABLE_TASK_STATES] ? TC_SUBJECT_INTERRUPTS : 0),
	};

	if ((filler->slot = tc_model_observe(filler->model, &observer, err)) < 0)
		return -1;
	for (size_t i = 0; observer.pair && i < tc_model_machine_count(filler->model); i++)
		if (tc_machine_follow(tc_model_machine(filler->model, i), TC_PAIR_BLOCK,
				      filler->slot, err))
			return -1;
	return 0;
}

static void free_filler(struct filler *filler)
{
	tc_model_free(filler->model);
	tc_map_free(&filler->stack_texts, NULL);
	tc_buf_free(&filler->text);
}

int tc_model_tables_fill(struct tc_selection *selection,
			 struct tc_extract *const extracts[TC_MODEL_TABLES], struct tc_error *err)
{
	TC_AUTO(free_filler)
	struct filler filler = { tc_model_new(tc_selection_stream(selection), selection, err),
				 extracts };

	if (!filler.model || observe(&filler, err) || tc_model_run(filler.model, err))
		return -1;
	for (size_t i = 0; extracts[TC_TABLE_TRACES] && i < tc_model_machine_count(filler.model);
	     i++)
		if (add_trace(&filler, tc_model_machine(filler.model, i), err))
			return -1;
	return tc_buf_check(&filler.text, err);
}
