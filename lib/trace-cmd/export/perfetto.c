/* Which events become slices, counters and instants in Perfetto, and on which tracks. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/copies.h"
#include "analysis/frames.h"
#include "analysis/names.h"
#include "analysis/roles.h"
#include "base/flush.h"
#include "base/text.h"
#include "event/syscall_names.h"
#include "export/export.h"
#include "export/perfetto_packets.h"
#include "export/quote.h"

enum role {
	ROLE_INSTANT,
	ROLE_NATIVE,
	ROLE_CALL,
	ROLE_RETURN,
	ROLE_ENTER,
	ROLE_EXIT,
	ROLE_MARKER,
	ROLE_LOSS
};

struct kind {
	struct tc_kind is;
	struct tc_native_event native;
};

/* Each of these nests on a track of its own, below its thread's. */
enum lane {
	LANE_FUNCTIONS,
	LANE_SYSCALLS,
	LANE_MARKERS,
	LANE_COUNT
};

struct thread {
	uint64_t track, lanes[LANE_COUNT];
	uint32_t open[LANE_COUNT];
	uint8_t depths[TC_MOST_FRAMES]; /* of the open functions, as the kernel gave them */
	struct tc_row entry; /* of a system call that has not returned; else without a table */
	struct tc_buf entry_data;
	uint64_t syscall;
	uint32_t cpu;
};

struct machine {
	struct tc_perfetto perfetto;
	enum tc_abi abi;
	struct tc_map threads, counters;
	struct tc_names counter_names;
	uint64_t loss_track;
};

struct timeline {
	struct tc_copies copies;
	struct tc_tables tables;
	struct tc_buf out;
	uint64_t last_id;
	struct tc_map kinds; /* by table index */
	struct machine *machines;
	size_t machine_count;
};

static struct kind classify(const struct tc_tables *tables, const struct tc_format *format)
{
	static const struct tc_role_rule rules[] = {
		{ "funcgraph_entry", ROLE_CALL, "func", "depth" },
		{ "funcgraph_exit", ROLE_RETURN, "func", "depth" },
		{ "sys_enter", ROLE_ENTER, "id", "id" },
		{ "sys_exit", ROLE_EXIT, "id", "id" },
		{ "sys_enter_*", ROLE_ENTER, "__syscall_nr", "__syscall_nr" },
		{ "sys_exit_*", ROLE_EXIT, "__syscall_nr", "__syscall_nr" },
		{ "print", ROLE_MARKER, "buf", "ip" },
	};
	struct kind kind = { tc_kind_of(format, rules, TC_COUNT(rules)),
			     tc_perfetto_native_of(format) };

	if (format == &tables->lost || kind.native.number)
		kind.is.role = kind.native.number ? ROLE_NATIVE : ROLE_LOSS;
	return kind;
}

static uint64_t number(const struct tc_row *row, const struct tc_field *field)
{
	return tc_field_number(field, row->data, row->size);
}

static struct thread *thread_of(struct machine *machine, const struct tc_row *row)
{
	/* Every CPU has an idle task of its own, and all have pid 0. */
	const uint64_t key = row->pid ? (uint32_t)row->pid : (uint64_t)row->cpu << 32;
	struct thread *thread = tc_map_obtain(&machine->threads, key, sizeof(*thread));
	char idle[32];

	if (thread && !thread->track && row->pid) {
		thread->track = tc_perfetto_thread(&machine->perfetto, row->pid, tc_row_task(row));
	} else if (thread && !thread->track) {
		snprintf(idle, sizeof(idle), "CPU %u idle", row->cpu);
		thread->track =
			tc_perfetto_track(&machine->perfetto, 0, tc_text_bytes(idle), false);
	}
	return thread;
}

static void begin_slice(struct machine *machine, struct thread *thread, enum lane lane,
			struct tc_track_entry entry)
{
	static const char *const names[LANE_COUNT] = { "functions", "system calls", "markers" };

	if (!thread->lanes[lane])
		thread->lanes[lane] = tc_perfetto_track(&machine->perfetto, thread->track,
							tc_text_bytes(names[lane]), false);
	thread->open[lane]++;
	entry.type = TC_SLICE_BEGIN;
	entry.track = thread->lanes[lane];
	tc_perfetto_event(&machine->perfetto, &entry);
}

/* An end whose start is not in the trace is left out. */
static void end_slice(struct machine *machine, struct thread *thread, enum lane lane, uint64_t time,
		      const struct tc_row *fields)
{
	if (!thread->open[lane])
		return;
	thread->open[lane]--;
	tc_perfetto_event(&machine->perfetto,
			  &(struct tc_track_entry){ TC_SLICE_END, thread->lanes[lane], time,
						    .fields = fields });
}

static uint64_t name_id(struct machine *machine, const char *name)
{
	const uint64_t id = tc_perfetto_known_name(&machine->perfetto, (uintptr_t)name);

	return id ? id
		  : tc_perfetto_add_name(&machine->perfetto, (uintptr_t)name, tc_text_bytes(name));
}

static uint64_t function_id(struct machine *machine, struct tc_catalog *catalog, uint64_t address)
{
	/* Other names go by the addresses of our own memory, which never have this bit. */
	const uint64_t key = address | UINT64_C(1) << 63,
		       id = tc_perfetto_known_name(&machine->perfetto, key);
	struct tc_symbol symbol;
	char hex[24];

	if (id)
		return id;
	if (!tc_symbols_find(tc_catalog_symbols(catalog), address, &symbol)) {
		symbol.name = hex;
		symbol.name_size = (uint32_t)snprintf(hex, sizeof(hex), "0x%" PRIx64, address);
	}
	return tc_perfetto_add_name(
		&machine->perfetto, key,
		(struct tc_bytes){ (const uint8_t *)symbol.name, symbol.name_size });
}

static void add_function(struct machine *machine, struct thread *thread, const struct tc_kind *kind,
			 const struct tc_row *row)
{
	const uint64_t depth = number(row, kind->second);

	if (depth >= TC_MOST_FRAMES)
		return;
	while (thread->open[LANE_FUNCTIONS] &&
	       thread->depths[thread->open[LANE_FUNCTIONS] - 1] >= depth)
		end_slice(machine, thread, LANE_FUNCTIONS, row->time, NULL);
	if (kind->role == ROLE_RETURN)
		return;
	thread->depths[thread->open[LANE_FUNCTIONS]] = (uint8_t)depth;
	begin_slice(machine, thread, LANE_FUNCTIONS,
		    (struct tc_track_entry){ .time = row->time,
					     .name_id = function_id(machine, row->table->catalog,
								    number(row, kind->first)) });
}

static void add_instant(struct machine *machine, uint64_t track, const struct tc_row *row)
{
	tc_perfetto_event(&machine->perfetto,
			  &(struct tc_track_entry){ TC_INSTANT, track, row->time,
						    name_id(machine, row->table->name),
						    .fields = row });
}

/* Without its exit, which may not be recorded at all, nothing says how long a call took. */
static void give_up_syscall(struct machine *machine, struct thread *thread)
{
	if (thread->entry.table)
		add_instant(machine, thread->track, &thread->entry);
	thread->entry.table = NULL;
}

static void add_syscall_slice(struct machine *machine, struct thread *thread,
			      const struct tc_row *exit)
{
	const struct tc_row *entry = &thread->entry;
	const char *name = entry->table->format->name + strlen("sys_enter");

	name = *name ? name + 1 : tc_syscall_name(machine->abi, (int64_t)thread->syscall);
	begin_slice(machine, thread, LANE_SYSCALLS,
		    (struct tc_track_entry){
			    .time = entry->time,
			    .name_id = name_id(machine, name ? name : entry->table->name),
			    .fields = entry });
	end_slice(machine, thread, LANE_SYSCALLS, exit->time, exit);
	thread->entry.table = NULL;
}

/* With both raw and named events recorded, the first of each pair makes the slice. */
static bool add_syscall(struct machine *machine, struct thread *thread, const struct tc_kind *kind,
			const struct tc_row *row)
{
	const uint64_t call = number(row, kind->first);
	const bool within =
		thread->entry.table && thread->entry.table != row->table && thread->syscall == call;

	if (within == (kind->role == ROLE_ENTER)) {
		add_instant(machine, thread->track, row);
	} else if (within) {
		add_syscall_slice(machine, thread, row);
	} else {
		give_up_syscall(machine, thread);
		thread->entry_data.size = 0;
		tc_buf_add(&thread->entry_data, row->data, row->size);
		thread->entry = *row;
		thread->entry.data = (const uint8_t *)thread->entry_data.data;
		thread->syscall = call;
	}
	return !thread->entry_data.failed;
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
static void add_marker(struct machine *machine, struct thread *thread, const struct tc_kind *kind,
		       const struct tc_row *row)
{
	struct tc_bytes text = tc_field_string(kind->first, row->data, row->size), rest = { 0 };
	uint8_t type = 0;

	text.size -= text.size && text.data[text.size - 1] == '\n';
	if (text.size == 1 || (text.size > 1 && text.data[1] == '|'))
		type = text.data[0];
	if (type && text.size > 2 && (rest.data = memchr(text.data + 2, '|', text.size - 2)))
		rest.size = (uint32_t)(text.data + text.size - ++rest.data);

	if (type == 'B' && rest.data)
		begin_slice(machine, thread, LANE_MARKERS,
			    (struct tc_track_entry){ .time = row->time, .name = rest });
	else if (type == 'E' && thread->open[LANE_MARKERS])
		end_slice(machine, thread, LANE_MARKERS, row->time, NULL);
	else if (type != 'C' || !rest.data || !add_counter(machine, rest, row->time))
		tc_perfetto_event(&machine->perfetto,
				  &(struct tc_track_entry){ TC_INSTANT, thread->track, row->time,
							    .name = text });
}

/* The ends of slices that were open on that CPU may be among the lost events. */
static void add_loss(struct machine *machine, const struct tc_row *row)
{
	if (!machine->loss_track)
		machine->loss_track = tc_perfetto_track(&machine->perfetto, 0,
							tc_text_bytes("Lost events"), false);
	tc_perfetto_loss(&machine->perfetto, row->cpu);
	add_instant(machine, machine->loss_track, row);
	for (size_t i = 0; i < machine->threads.capacity; i++) {
		struct thread *thread = machine->threads.slots[i].value;

		if (!thread || thread->cpu != row->cpu)
			continue;
		give_up_syscall(machine, thread);
		while (thread->open[LANE_FUNCTIONS])
			end_slice(machine, thread, LANE_FUNCTIONS, row->time, NULL);
	}
}

static bool add_row(struct timeline *timeline, const struct tc_row *row)
{
	const struct tc_event *event = timeline->tables.event;
	struct machine *machine = &timeline->machines[row->buffer->trace->index];
	struct kind *kind = tc_map_obtain(&timeline->kinds, row->table->index, sizeof(*kind));
	struct thread *thread;

	if (!kind)
		return false;
	if (row->table->rows == 1)
		*kind = classify(&timeline->tables, row->table->format);
	if (event->format && tc_is_copy(&timeline->copies, event))
		return true;
	if (kind->is.role == ROLE_NATIVE) {
		tc_perfetto_native(&machine->perfetto, &kind->native, row);
		return true;
	}
	if (kind->is.role == ROLE_LOSS) {
		add_loss(machine, row);
		return true;
	}
	thread = thread_of(machine, row);
	if (!thread)
		return false;
	thread->cpu = row->cpu;
	if (kind->is.role == ROLE_ENTER || kind->is.role == ROLE_EXIT)
		return add_syscall(machine, thread, &kind->is, row);
	if (kind->is.role == ROLE_CALL || kind->is.role == ROLE_RETURN)
		add_function(machine, thread, &kind->is, row);
	else if (kind->is.role == ROLE_MARKER)
		add_marker(machine, thread, &kind->is, row);
	else
		add_instant(machine, thread->track, row);
	return true;
}

static void end_machine(struct machine *machine)
{
	for (size_t i = 0; i < machine->threads.capacity; i++)
		if (machine->threads.slots[i].value)
			give_up_syscall(machine, machine->threads.slots[i].value);
}

static void free_thread(void *thread)
{
	tc_buf_free(&((struct thread *)thread)->entry_data);
	free(thread);
}

static void free_timeline(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->machine_count; i++) {
		tc_perfetto_free(&timeline->machines[i].perfetto);
		tc_map_free(&timeline->machines[i].threads, free_thread);
		tc_map_free(&timeline->machines[i].counters, free);
		tc_names_free(&timeline->machines[i].counter_names);
	}
	free(timeline->machines);
	tc_map_free(&timeline->kinds, free);
	tc_buf_free(&timeline->out);
	tc_tables_free(&timeline->tables);
	tc_copies_free(&timeline->copies);
}

int tc_export_perfetto(struct tc_selection *selection, const struct tc_export_options *options,
		       struct tc_error *err)
{
	const struct tc_stream *stream = tc_selection_stream(selection);
	TC_AUTO(free_timeline) struct timeline timeline = { tc_copies_of(stream) };
	struct tc_row row;

	timeline.machines =
		tc_allocate(tc_stream_trace_count(stream) * sizeof(*timeline.machines), err);
	if (!timeline.machines || tc_tables_start(&timeline.tables, selection, err))
		return -1;
	for (uint32_t i = 0; i < tc_stream_trace_count(stream); i++) {
		const struct tc_metadata *meta = tc_stream_trace(stream, i)->meta;
		const struct tc_buf *uname = tc_metadata_option(meta, TC_OPTION_UNAME);
		struct machine *machine = &timeline.machines[timeline.machine_count++];

		machine->perfetto = (struct tc_perfetto){ &timeline.out, i, &timeline.last_id };
		machine->abi = tc_abi_of_trace(meta);
		tc_perfetto_start(&machine->perfetto, uname ? tc_buf_text(uname) : "");
	}
	while (tc_tables_next(&timeline.tables, &row)) {
		if (!add_row(&timeline, &row))
			return tc_fail_memory(err);
		if (tc_flush_if_full(options->fd, &timeline.out, err))
			return -1;
	}
	for (size_t i = 0; i < timeline.machine_count; i++)
		end_machine(&timeline.machines[i]);
	if (tc_flush(options->fd, &timeline.out, err))
		return -1;
	return tc_tables_finish(&timeline.tables, options->schema, err);
}
