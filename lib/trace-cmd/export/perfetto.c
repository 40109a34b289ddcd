/* Which events and intervals become slices, counters and instants in Perfetto, on which tracks. */
#include <inttypes.h>
#include <stdio.h>

#include "base/flush.h"
#include "base/text.h"
#include "event/syscall_names.h"
#include "export/export.h"
#include "export/perfetto_packets.h"
#include "export/perfetto_states.h"
#include "export/quote.h"
#include "export/schema.h"
#include "export/sheet.h"
#include "model/model.h"
#include "stream/lost.h"

/* A failed write ends the walk after so many events. */
#define EVENTS_PER_CHECK 65536

/* What is worked out once for each table. */
struct kind {
	struct tc_native_event native;
	const struct tc_field *marker; /* its text, if it is one */
};

/* Each of these nests on a track of its own, below its thread's. */
enum nest {
	NEST_FUNCTIONS,
	NEST_SYSCALLS,
	NEST_MARKERS,
	NESTS
};

struct thread {
	uint64_t track, nests[NESTS];
	const struct tc_comm *comm; /* as last written */
	uint32_t open_markers;
	/* A system call's entry, held until its end is known. It has no table if there is none. */
	struct tc_row entry;
	struct tc_buf entry_data;
	int32_t entry_number;
};

struct machine {
	struct tc_perfetto perfetto;
	enum tc_abi abi;
	struct tc_map counters;
	struct tc_names counter_names;
	struct tc_map vcpu_tracks; /* by the task's id */
	uint64_t loss_track;
	uint64_t last_time; /* of its events */
};

struct timeline {
	struct tc_model *model;
	int slot;
	struct tc_tables tables;
	struct tc_buf out;
	uint64_t last_id;
	struct tc_map kinds; /* by table index */
	struct machine *machines;
	size_t machine_count;
	bool has_ended;
	int fd;
	int result; /* of writing to it */
	struct tc_error *err;
};

static struct machine *machine_of(const struct timeline *timeline, const struct tc_machine *machine)
{
	return &timeline->machines[machine->index];
}

static struct thread *thread_of(struct timeline *timeline, struct tc_task *task,
				const struct tc_row *row)
{
	struct tc_perfetto *perfetto = &machine_of(timeline, task->machine)->perfetto;
	struct thread *thread = task->notes[timeline->slot];
	char idle[32];

	if (!thread && !(thread = task->notes[timeline->slot] = calloc(1, sizeof(*thread))))
		return NULL;
	if (task->pid && (!thread->track || thread->comm != row->task)) {
		thread->comm = row->task;
		thread->track = tc_perfetto_thread(perfetto, thread->track, task->pid,
						   task->name->tgid, tc_row_task(row));
	} else if (!thread->track) {
		snprintf(idle, sizeof(idle), "CPU %u idle", perfetto->first_cpu + row->cpu);
		thread->track = tc_perfetto_track(perfetto, 0, tc_text_bytes(idle), false);
	}
	return thread;
}

static void begin_slice(struct machine *machine, struct thread *thread, enum nest nest,
			struct tc_track_entry entry)
{
	static const char *const names[NESTS] = { "functions", "system calls", "markers" };

	if (!thread->nests[nest])
		thread->nests[nest] = tc_perfetto_track(&machine->perfetto, thread->track,
							tc_text_bytes(names[nest]), false);
	entry.type = TC_SLICE_BEGIN;
	entry.track = thread->nests[nest];
	tc_perfetto_event(&machine->perfetto, &entry);
}

static void end_slice(struct machine *machine, const struct thread *thread, enum nest nest,
		      uint64_t time, const struct tc_row *fields)
{
	tc_perfetto_event(&machine->perfetto,
			  &(struct tc_track_entry){ TC_SLICE_END, thread->nests[nest], time,
						    .fields = fields });
}

static uint64_t name_id(struct machine *machine, const char *name)
{
	const uint64_t id = tc_perfetto_known_name(&machine->perfetto, (uintptr_t)name);

	return id ? id
		  : tc_perfetto_add_name(&machine->perfetto, (uintptr_t)name, tc_text_bytes(name));
}

static uint64_t function_id(struct machine *machine, struct tc_machine *modelled, uint64_t address)
{
	/* Names go by their addresses in our own memory, which never have this bit. */
	const uint64_t key = address | UINT64_C(1) << 63;
	const char *name = tc_machine_function(modelled, address);
	const uint64_t id =
		name ? name_id(machine, name) : tc_perfetto_known_name(&machine->perfetto, key);
	char hex[24];

	if (name || id)
		return id;
	snprintf(hex, sizeof(hex), "0x%" PRIx64, address);
	return tc_perfetto_add_name(&machine->perfetto, key, tc_text_bytes(hex));
}

static void begin_call(const struct timeline *timeline, struct thread *thread,
		       const struct tc_scene *scene)
{
	struct machine *machine = machine_of(timeline, scene->machine);
	const struct tc_task *task = scene->task;
	struct tc_open_call *frame =
		task->frames.count ? &task->frames.items[task->frames.count - 1] : NULL;

	if (!frame || frame->notes[timeline->slot] || frame->entered.time != scene->machine->now)
		return;
	frame->notes[timeline->slot] = thread;
	begin_slice(machine, thread, NEST_FUNCTIONS,
		    (struct tc_track_entry){
			    .time = frame->entered.time,
			    .name_id = function_id(machine, scene->machine, frame->function) });
}

static void on_call(void *context, const struct tc_function_call *call)
{
	const struct timeline *timeline = context;
	const struct thread *thread = call->frame->notes[timeline->slot];

	if (thread)
		end_slice(machine_of(timeline, call->is.machine), thread, NEST_FUNCTIONS,
			  call->is.end, NULL);
}

static void add_instant(struct machine *machine, uint64_t track, const struct tc_row *row)
{
	tc_perfetto_event(&machine->perfetto,
			  &(struct tc_track_entry){ TC_INSTANT, track, row->time,
						    name_id(machine, row->table->format->name),
						    .fields = row });
}

/* Without its exit, which may not be recorded at all, nothing says how long a call took. */
static void give_up_syscall(struct machine *machine, struct thread *thread)
{
	if (thread && thread->entry.table)
		add_instant(machine, thread->track, &thread->entry);
	if (thread)
		thread->entry.table = NULL;
}

static void on_syscall(void *context, const struct tc_syscall *syscall)
{
	const struct timeline *timeline = context;

	if (!syscall->is.whole)
		give_up_syscall(machine_of(timeline, syscall->is.machine),
				syscall->is.task->notes[timeline->slot]);
}

static bool hold_entry(struct thread *thread, const struct tc_row *row, int32_t number)
{
	thread->entry_number = number;
	thread->entry_data.size = 0;
	tc_buf_add(&thread->entry_data, row->data, row->size);
	thread->entry = *row;
	thread->entry.data = (const uint8_t *)thread->entry_data.data;
	thread->entry.table = thread->entry_data.failed ? NULL : row->table;
	return thread->entry.table;
}

static void add_syscall_slice(struct machine *machine, struct thread *thread,
			      const struct tc_row *exit)
{
	const struct tc_row *entry = &thread->entry;
	const struct tc_format *format = entry->table->format;
	const char *name = format->name + strlen("sys_enter");

	name = *name ? name + 1 : tc_syscall_name(machine->abi, thread->entry_number);
	begin_slice(
		machine, thread, NEST_SYSCALLS,
		(struct tc_track_entry){ .time = entry->time,
					 .name_id = name_id(machine, name ? name : format->name),
					 .fields = entry });
	end_slice(machine, thread, NEST_SYSCALLS, exit->time, exit);
	thread->entry.table = NULL;
}

/* TEXT is "NAME|VALUE". */
static bool add_counter(struct machine *machine, struct tc_bytes text, uint64_t time)
{
	const uint8_t *bar = memrchr(text.data, '|', text.size);
	const struct tc_bytes name = { text.data, bar ? (uint32_t)(bar - text.data) : 0 };
	char digits[24] = "";
	uint64_t *track;
	int64_t value;

	if (!bar || text.size - name.size > sizeof(digits))
		return false;
	memcpy(digits, bar + 1, text.size - name.size - 1);
	if (!tc_parse_signed(digits, 10, &value) ||
	    !(track = tc_map_obtain(&machine->counters,
				    (uintptr_t)tc_name(&machine->counter_names,
						       (const char *)name.data, name.size),
				    sizeof(*track))))
		return false;
	if (!*track)
		*track = tc_perfetto_track(&machine->perfetto, 0, name, true);
	tc_perfetto_event(&machine->perfetto,
			  &(struct tc_track_entry){ TC_COUNTER, *track, time, .value = value });
	return true;
}

/* By Android's convention, "B|PID|NAME" and "E" make a slice, and "C|PID|NAME|VALUE" a counter. */
static void add_marker(struct machine *machine, struct thread *thread, const struct tc_field *field,
		       const struct tc_row *row)
{
	struct tc_bytes text = tc_field_string(field, row->data, row->size), rest = { 0 };
	uint8_t type = 0;

	text.size -= text.size && text.data[text.size - 1] == '\n';
	if (text.size == 1 || (text.size > 1 && text.data[1] == '|'))
		type = text.data[0];
	if (type && text.size > 2 && (rest.data = memchr(text.data + 2, '|', text.size - 2)))
		rest.size = (uint32_t)(text.data + text.size - ++rest.data);

	if (type == 'B' && rest.data) {
		thread->open_markers++;
		begin_slice(machine, thread, NEST_MARKERS,
			    (struct tc_track_entry){ .time = row->time, .name = rest });
	} else if (type == 'E' && thread->open_markers) {
		thread->open_markers--;
		end_slice(machine, thread, NEST_MARKERS, row->time, NULL);
	} else if (type != 'C' || !rest.data || !add_counter(machine, rest, row->time)) {
		tc_perfetto_event(&machine->perfetto,
				  &(struct tc_track_entry){ TC_INSTANT, thread->track, row->time,
							    .name = text });
	}
}

static struct tc_words vcpu_words(const struct tc_vcpu_interval *interval)
{
	static const char *const states[] = {
		[TC_VCPU_GUEST] = "guest",     [TC_VCPU_EXIT] = "exit",
		[TC_VCPU_MONITOR] = "monitor", [TC_VCPU_POLLING] = "polling",
		[TC_VCPU_HALTED] = "halted",   [TC_VCPU_STOLEN] = "stolen",
	};
	const bool handles = interval->reason && interval->state <= TC_VCPU_MONITOR;
	struct tc_words words;

	snprintf(words.text, sizeof(words.text), "%s%s%s", states[interval->state],
		 handles	   ? " "
		 : interval->by.id ? " by "
				   : "",
		 handles	   ? interval->reason
		 : interval->by.id ? tc_task_words(interval->by).text
				   : "");
	return words;
}

static void on_vcpu(void *context, const struct tc_vcpu_interval *interval)
{
	const struct timeline *timeline = context;
	const struct tc_interval *is = &interval->is;
	struct machine *machine = machine_of(timeline, is->machine);
	struct tc_words words;
	uint64_t *track;

	if (interval->state == TC_VCPU_UNKNOWN || is->to == is->from)
		return;
	if (!(track = tc_map_obtain(&machine->vcpu_tracks, is->task->id, sizeof(*track)))) {
		tc_model_fail(timeline->model);
		return;
	}
	if (!*track) {
		snprintf(words.text, sizeof(words.text), "vCPU %s",
			 tc_task_words(tc_who_of(is->task)).text);
		*track = tc_perfetto_track(&machine->perfetto, 0, tc_text_bytes(words.text), false);
	}
	words = vcpu_words(interval);
	tc_perfetto_event(&machine->perfetto,
			  &(struct tc_track_entry){
				  TC_SLICE_BEGIN, *track, is->from,
				  name_id(machine, tc_name(tc_model_names(timeline->model),
							   words.text, strlen(words.text))) });
	tc_perfetto_event(&machine->perfetto,
			  &(struct tc_track_entry){ TC_SLICE_END, *track, is->to });
}

static void add_loss(struct machine *machine, const struct tc_row *row)
{
	if (!machine->loss_track)
		machine->loss_track = tc_perfetto_track(&machine->perfetto, 0,
							tc_text_bytes("Lost events"), false);
	tc_perfetto_loss(&machine->perfetto, row->cpu);
	add_instant(machine, machine->loss_track, row);
}

static const struct kind *kind_of(struct timeline *timeline, const struct tc_table *table)
{
	struct kind *kind = tc_map_get(&timeline->kinds, table->index);

	if (TC_UNLIKELY(!kind) &&
	    (kind = tc_map_add_zeroed(&timeline->kinds, table->index, sizeof(*kind))))
		*kind = (struct kind){ tc_perfetto_native_of(table->format),
				       strcmp(table->format->name, "print") == 0
					       ? tc_format_field(table->format, "buf")
					       : NULL };
	return kind;
}

static bool is_syscall_exit(const struct tc_scene *scene)
{
	return !scene->is_repeat && (scene->kind->role == TC_ROLE_SYSCALL_EXIT ||
				     scene->kind->role == TC_ROLE_NAMED_SYSCALL_EXIT);
}

static bool add_event(struct timeline *timeline, const struct tc_scene *scene)
{
	struct machine *machine = machine_of(timeline, scene->machine);
	const enum tc_role role = scene->is_repeat ? TC_ROLE_NONE : scene->kind->role;
	const struct kind *kind;
	struct thread *thread;
	struct tc_row row;

	if (!tc_tables_row(&timeline->tables, scene->event, &row) ||
	    !(kind = kind_of(timeline, row.table)))
		return false;
	machine->last_time = row.time;
	if (scene->is_copy)
		return true;
	if (!scene->task) {
		add_loss(machine, &row);
		return true;
	}
	if (kind->native.number) {
		tc_perfetto_native(&machine->perfetto, &kind->native, &row);
		return true;
	}
	if (!(thread = thread_of(timeline, scene->task, &row)))
		return false;
	if (role == TC_ROLE_SYSCALL_ENTRY || role == TC_ROLE_NAMED_SYSCALL_ENTRY)
		return hold_entry(thread, &row, scene->task->syscall.number);
	if (is_syscall_exit(scene) && thread->entry.table)
		add_syscall_slice(machine, thread, &row);
	else if (role == TC_ROLE_CALL)
		begin_call(timeline, thread, scene);
	else if (kind->marker)
		add_marker(machine, thread, kind->marker, &row);
	else if (role != TC_ROLE_RETURN)
		add_instant(machine, thread->track, &row);
	return true;
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct timeline *timeline = context;

	if (scene->selected && !add_event(timeline, scene))
		tc_model_fail(timeline->model);
	else if (!scene->selected && !scene->is_copy && is_syscall_exit(scene))
		give_up_syscall(machine_of(timeline, scene->machine),
				scene->task->notes[timeline->slot]);
	if (TC_UNLIKELY(timeline->result))
		timeline->out.size = 0;
	else
		timeline->result = tc_flush_if_full(timeline->fd, &timeline->out, timeline->err);
}

static void on_task_gone(void *context, struct tc_task *task)
{
	const struct timeline *timeline = context;
	struct machine *machine = machine_of(timeline, task->machine);
	TC_AUTO_FREE struct thread *thread = task->notes[timeline->slot];

	if (thread)
		tc_buf_free(&thread->entry_data);
	if (task->state == TC_STATE_DEAD && machine->last_time && !timeline->has_ended)
		tc_perfetto_end_thread(&machine->perfetto, task->cpu, machine->last_time,
				       task->pid);
}

static void free_timeline(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->machine_count; i++) {
		tc_perfetto_free(&timeline->machines[i].perfetto);
		tc_map_free(&timeline->machines[i].counters, free);
		tc_map_free(&timeline->machines[i].vcpu_tracks, free);
		tc_names_free(&timeline->machines[i].counter_names);
	}
	free(timeline->machines);
	tc_map_free(&timeline->kinds, free);
	tc_buf_free(&timeline->out);
	tc_tables_free(&timeline->tables);
	tc_model_free(timeline->model);
}

static const char *uname_of(const struct tc_trace *trace)
{
	const struct tc_buf *uname = tc_metadata_option(trace->meta, TC_OPTION_UNAME);

	return uname ? tc_buf_text(uname) : "";
}

static int start_machines(struct timeline *timeline, const struct tc_stream *stream,
			  struct tc_error *err)
{
	const char *letters = tc_perfetto_state_letters(uname_of(tc_stream_trace(stream, 0)));
	const size_t count = tc_stream_trace_count(stream), most = INT32_MAX / TC_PERFETTO_PID_STEP;
	uint32_t first_cpu = 0;

	if (count > most)
		return tc_fail(err, E2BIG, "a Perfetto trace can hold at most %zu files", most);
	timeline->machines = tc_allocate(count * sizeof(*timeline->machines), err);
	if (!timeline->machines)
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		const struct tc_trace *trace = tc_stream_trace(stream, i);
		struct machine *machine = &timeline->machines[timeline->machine_count++];

		machine->perfetto = (struct tc_perfetto){ &timeline->out, i, first_cpu, letters,
							  &timeline->last_id };
		machine->abi = tc_abi_of_trace(trace->meta);
		tc_perfetto_start(&machine->perfetto, uname_of(trace));
		first_cpu += trace->meta->cpus;
	}
	return 0;
}

/* An instant at a file's last event, on a track that has its name. */
static void add_remark(struct machine *machine, const struct tc_buf *text)
{
	const struct tc_bytes name = tc_text_bytes(tc_buf_text(text));
	const uint64_t track = tc_perfetto_track(&machine->perfetto, 0, name, false);

	tc_perfetto_event(
		&machine->perfetto,
		&(struct tc_track_entry){ TC_INSTANT, track, machine->last_time, .name = name });
}

static void describe_file(struct timeline *timeline, const struct tc_trace *trace)
{
	struct machine *machine = &timeline->machines[trace->index];
	TC_AUTO_BUF struct tc_buf place = { 0 }, cut = { 0 };
	struct tc_error why;

	if (trace->index && machine->last_time) {
		tc_buf_printf(&place, "%s: CPUs from %u, pids from %zu", basename(trace->path),
			      machine->perfetto.first_cpu, trace->index * TC_PERFETTO_PID_STEP);
		add_remark(machine, &place);
	}
	if (tc_trace_is_partial(trace, &why)) {
		tc_buf_printf(&cut, "%s is cut short", basename(trace->path));
		add_remark(machine, &cut);
	}
}

int tc_export_perfetto(struct tc_selection *selection, const struct tc_export_options *options,
		       struct tc_error *err)
{
	struct tc_stream *stream = tc_selection_stream(selection);
	TC_AUTO(free_timeline)
	struct timeline timeline = { tc_model_new(stream, selection, err), .fd = options->fd,
				     .err = err };
	const struct tc_observer observer = { &timeline,       .event = on_event,
					      .call = on_call, .syscall = on_syscall,
					      .vcpu = on_vcpu, .task_gone = on_task_gone };
	struct tc_error ignored;
	uint64_t next;

	if (!timeline.model ||
	    (timeline.slot = tc_model_observe(timeline.model, &observer, err)) < 0 ||
	    tc_tables_start(&timeline.tables, selection, err) ||
	    start_machines(&timeline, stream, err))
		return -1;
	while (!timeline.result &&
	       tc_model_read_part(timeline.model, EVENTS_PER_CHECK, UINT64_MAX, &next))
		;
	timeline.has_ended = true;
	/* This also frees the threads. */
	if (tc_model_finish(timeline.model, timeline.result ? &ignored : err) || timeline.result)
		return -1;
	for (size_t i = 0; i < timeline.machine_count; i++)
		describe_file(&timeline, tc_stream_trace(stream, i));
	if (tc_flush(options->fd, &timeline.out, err))
		return -1;
	return tc_schema_finish(&timeline.tables, options->schema, err);
}
