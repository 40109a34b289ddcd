#include "export/perfetto_packets.h"

#include "export/perfetto_states.h"
#include "export/protobuf.h"

enum {
	TRACE_PACKET = 1
};
enum {
	PACKET_FTRACE_EVENTS = 1,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_SYSTEM_INFO = 45,
	PACKET_TRACK_DESCRIPTOR = 60,
};
enum {
	SEQUENCE_CLEARED = 1,
	SEQUENCE_NEEDS_STATE = 2
};
enum {
	SYSTEM_UTSNAME = 1,
	SYSTEM_MACHINE_NAME = 17,
	UTSNAME_SYSNAME = 1,
	UTSNAME_RELEASE = 3,
	UTSNAME_MACHINE = 4
};
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_THREAD = 4,
	TRACK_PARENT = 5,
	TRACK_COUNTER = 8
};
enum {
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5
};
enum {
	INTERNED_EVENT_NAME = 2,
	INTERNED_FIELD_NAME = 3,
	INTERNED_ID = 1,
	INTERNED_TEXT = 2
};
enum {
	EVENT_FIELD = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_ID = 10,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	EVENT_COUNTER_VALUE = 30,
};
enum {
	FIELD_NAME_ID = 1,
	FIELD_UNSIGNED = 3,
	FIELD_SIGNED = 4,
	FIELD_STRING = 6,
	FIELD_ELEMENT = 12
};
enum {
	BUNDLE_CPU = 1,
	BUNDLE_EVENT = 2,
	BUNDLE_LOST = 3,
	FTRACE_TIMESTAMP = 1,
	FTRACE_PID = 2
};

/* A packet and the one message in it. */
struct packet {
	size_t outer, inner;
};

static size_t begin_packet(struct tc_perfetto *perfetto)
{
	const size_t start = tc_pb_begin(perfetto->out, TRACE_PACKET);

	tc_pb_number(perfetto->out, PACKET_SEQUENCE_ID, perfetto->index + 1);
	return start;
}

static struct packet begin_message(struct tc_perfetto *perfetto, uint32_t field)
{
	const size_t outer = begin_packet(perfetto);

	return (struct packet){ outer, tc_pb_begin(perfetto->out, field) };
}

static inline void end_message(struct tc_perfetto *perfetto, struct packet packet)
{
	tc_pb_end(perfetto->out, packet.inner);
	tc_pb_end(perfetto->out, packet.outer);
}

void tc_perfetto_free(struct tc_perfetto *perfetto)
{
	tc_map_free(&perfetto->names, free);
	tc_buf_free(&perfetto->scratch);
}

void tc_perfetto_start(struct tc_perfetto *perfetto, const char *uname)
{
	/* Perfetto reads task states by the kernel's release. The host's name goes apart. */
	static const uint32_t words[] = { UTSNAME_SYSNAME, 0, UTSNAME_RELEASE, UTSNAME_MACHINE };
	struct tc_buf *out = perfetto->out;
	size_t start = begin_packet(perfetto);
	struct tc_bytes host = { 0 };
	struct packet packet;

	tc_pb_number(out, PACKET_SEQUENCE_FLAGS, SEQUENCE_CLEARED);
	tc_pb_end(out, start);
	if (perfetto->index)
		return;

	packet = begin_message(perfetto, PACKET_SYSTEM_INFO);
	start = tc_pb_begin(out, SYSTEM_UTSNAME);
	for (size_t i = 0; i < TC_COUNT(words) && *uname; i++) {
		const struct tc_bytes word = { (const uint8_t *)uname,
					       (uint32_t)strcspn(uname, " ") };

		if (words[i])
			tc_pb_string(out, words[i], word);
		else
			host = word;
		uname += word.size + (uname[word.size] != '\0');
	}
	tc_pb_end(out, start);
	if (host.size)
		tc_pb_string(out, SYSTEM_MACHINE_NAME, host);
	end_message(perfetto, packet);
}

/* Every CPU's idle task is 0 to Perfetto. */
static uint64_t shifted_pid(const struct tc_perfetto *perfetto, int64_t pid)
{
	return (uint64_t)pid + (pid > 0 ? (uint64_t)perfetto->index * TC_PERFETTO_PID_STEP : 0);
}

uint64_t tc_perfetto_thread(struct tc_perfetto *perfetto, uint64_t track, int32_t pid, int32_t tgid,
			    struct tc_bytes name)
{
	const struct packet packet = begin_message(perfetto, PACKET_TRACK_DESCRIPTOR);
	struct tc_buf *out = perfetto->out;
	size_t thread;

	track = track ? track : ++*perfetto->last_id;
	tc_pb_number(out, TRACK_UUID, track);
	thread = tc_pb_begin(out, TRACK_THREAD);
	/* Perfetto wants a process, so a thread whose own is not known stands for one. */
	tc_pb_number(out, THREAD_PID, shifted_pid(perfetto, tgid ? tgid : pid));
	tc_pb_number(out, THREAD_TID, shifted_pid(perfetto, pid));
	tc_pb_string(out, THREAD_NAME, name);
	tc_pb_end(out, thread);
	end_message(perfetto, packet);
	return track;
}

uint64_t tc_perfetto_track(struct tc_perfetto *perfetto, uint64_t parent, struct tc_bytes name,
			   bool is_counter)
{
	const struct packet packet = begin_message(perfetto, PACKET_TRACK_DESCRIPTOR);
	struct tc_buf *out = perfetto->out;

	tc_pb_number(out, TRACK_UUID, ++*perfetto->last_id);
	tc_pb_string(out, TRACK_NAME, name);
	if (parent)
		tc_pb_number(out, TRACK_PARENT, parent);
	if (is_counter)
		tc_pb_begin(out, TRACK_COUNTER);
	end_message(perfetto, packet);
	return *perfetto->last_id;
}

uint64_t tc_perfetto_known_name(const struct tc_perfetto *perfetto, uint64_t key)
{
	const uint64_t *id = tc_map_get(&perfetto->names, key);

	return id ? *id : 0;
}

static uint64_t intern(struct tc_perfetto *perfetto, uint32_t table, uint64_t key,
		       struct tc_bytes name)
{
	const struct packet packet = begin_message(perfetto, PACKET_INTERNED_DATA);
	const size_t start = tc_pb_begin(perfetto->out, table);
	uint64_t *id = key ? tc_map_obtain(&perfetto->names, key, sizeof(*id)) : NULL;

	tc_pb_number(perfetto->out, INTERNED_ID, ++*perfetto->last_id);
	tc_pb_string(perfetto->out, INTERNED_TEXT, name);
	tc_pb_end(perfetto->out, start);
	end_message(perfetto, packet);
	if (id)
		*id = *perfetto->last_id;
	return *perfetto->last_id;
}

uint64_t tc_perfetto_add_name(struct tc_perfetto *perfetto, uint64_t key, struct tc_bytes name)
{
	return intern(perfetto, INTERNED_EVENT_NAME, key, name);
}

/* A table's columns have ids in a row; this gives the first. */
static uint64_t column_names(struct tc_perfetto *perfetto, const struct tc_table *table)
{
	const uint64_t key = (uintptr_t)&table->columns,
		       known = tc_perfetto_known_name(perfetto, key);

	if (known)
		return known;
	for (size_t i = 0; i < table->columns.count; i++)
		intern(perfetto, INTERNED_FIELD_NAME, i ? 0 : key,
		       tc_text_bytes(table->columns.items[i].name));
	return *perfetto->last_id + 1 - table->columns.count;
}

static inline uint32_t number_kind(const struct tc_field *field)
{
	return field->is_signed ? FIELD_SIGNED : FIELD_UNSIGNED;
}

static void add_text_or_list(struct tc_perfetto *perfetto, const struct tc_row *row,
			     const struct tc_column *column, uint64_t name_id)
{
	const struct tc_field *field = &column->field;
	struct tc_buf *out = perfetto->out;
	const size_t start = tc_pb_begin(out, EVENT_FIELD);
	struct tc_bytes bytes = { 0 };

	tc_pb_number(out, FIELD_NAME_ID, name_id);
	if (column->kind == TC_COLUMN_LIST)
		bytes = tc_field_bytes(field, row->data, row->size);
	else
		tc_pb_string(out, FIELD_STRING, tc_cell_text(row, column, &perfetto->scratch));
	for (uint32_t at = 0; bytes.size && at + field->element_size <= bytes.size;
	     at += field->element_size) {
		char *element = tc_buf_reserve(out, 2 * TC_PB_FIELD_ROOM);

		if (element) {
			element = tc_pb_put_field(element, FIELD_ELEMENT, TC_PB_SIZED, 0);
			tc_pb_end_short(out, element,
					tc_pb_put_field(element, number_kind(field), TC_PB_VARINT,
							tc_list_element(field, bytes, at)));
		}
	}
	tc_pb_end(out, start);
}

static void add_fields(struct tc_perfetto *perfetto, const struct tc_row *row, uint64_t name_id)
{
	const struct tc_column *column = row->table->columns.items;
	struct tc_buf *out = perfetto->out;

	for (size_t left = row->table->columns.count; left--; column++, name_id++) {
		char *start, *at;

		if (column->kind != TC_COLUMN_NUMBER) {
			add_text_or_list(perfetto, row, column, name_id);
		} else if ((start = tc_buf_reserve(out, 3 * TC_PB_FIELD_ROOM))) {
			start = tc_pb_put_field(start, EVENT_FIELD, TC_PB_SIZED, 0);
			at = tc_pb_put_field(start, FIELD_NAME_ID, TC_PB_VARINT, name_id);
			at = tc_pb_put_field(at, number_kind(&column->field), TC_PB_VARINT,
					     tc_field_number(&column->field, row->data, row->size));
			tc_pb_end_short(out, start, at);
		}
	}
}

/* Nearly all that is written comes through here, so room is made once for its head. */
void tc_perfetto_event(struct tc_perfetto *perfetto, const struct tc_track_entry *entry)
{
	const uint64_t first_column =
		entry->fields ? column_names(perfetto, entry->fields->table) : 0;
	struct tc_buf *out = perfetto->out;
	char *at = tc_buf_reserve(out, 8 * TC_PB_FIELD_ROOM);
	struct packet packet;

	if (!at)
		return;
	at = tc_pb_put_field(at, TRACE_PACKET, TC_PB_SIZED, 0);
	packet.outer = (size_t)(at - out->data);
	at = tc_pb_put_field(at, PACKET_SEQUENCE_ID, TC_PB_VARINT, perfetto->index + 1);
	at = tc_pb_put_field(at, PACKET_TIMESTAMP, TC_PB_VARINT, entry->time);
	at = tc_pb_put_field(at, PACKET_SEQUENCE_FLAGS, TC_PB_VARINT, SEQUENCE_NEEDS_STATE);
	at = tc_pb_put_field(at, PACKET_TRACK_EVENT, TC_PB_SIZED, 0);
	packet.inner = (size_t)(at - out->data);
	at = tc_pb_put_field(at, EVENT_TYPE, TC_PB_VARINT, entry->type);
	at = tc_pb_put_field(at, EVENT_TRACK, TC_PB_VARINT, entry->track);
	if (entry->name_id)
		at = tc_pb_put_field(at, EVENT_NAME_ID, TC_PB_VARINT, entry->name_id);
	tc_buf_commit(out, at);
	if (!entry->name_id && entry->name.size)
		tc_pb_string(out, EVENT_NAME, entry->name);
	if (entry->type == TC_COUNTER)
		tc_pb_number(out, EVENT_COUNTER_VALUE, (uint64_t)entry->value);
	if (entry->fields)
		add_fields(perfetto, entry->fields, first_column);
	end_message(perfetto, packet);
}

struct tc_native_event tc_perfetto_native_of(const struct tc_format *format)
{
	/* The fields are in the order of their numbers. Each starts with its kind: * a string, # a
	 * pid, @ a CPU, ! a task's state, and = any other number. */
	static const struct {
		const char *name;
		uint32_t number;
		const char *fields[7];
	} known[] = {
		{ "sched_switch",
		  4,
		  { "*prev_comm", "#prev_pid", "=prev_prio", "!prev_state", "*next_comm",
		    "#next_pid", "=next_prio" } },
		{ "cpu_frequency", 11, { "=state", "@cpu_id" } },
		{ "cpu_idle", 13, { "=state", "@cpu_id" } },
		{ "sched_wakeup", 17, { "*comm", "#pid", "=prio", "=success", "@target_cpu" } },
		{ "sched_waking", 20, { "*comm", "#pid", "=prio", "=success", "@target_cpu" } },
		{ "softirq_entry", 24, { "=vec" } },
		{ "softirq_exit", 25, { "=vec" } },
		{ "irq_handler_entry", 36, { "=irq", "*name" } },
		{ "irq_handler_exit", 37, { "=irq", "=ret" } },
		{ "sched_wakeup_new",
		  114,
		  { "*comm", "#pid", "=prio", "=success", "@target_cpu" } },
	};
	struct tc_native_event native = { 0 };

	for (size_t i = 0; i < TC_COUNT(known); i++) {
		if (strcmp(format->name, known[i].name) != 0)
			continue;
		native.number = known[i].number;
		native.states = tc_task_states_of(format);
		for (size_t f = 0; f < TC_COUNT(native.fields) && known[i].fields[f]; f++) {
			const bool is_string = *known[i].fields[f] == '*';
			const struct tc_field *field =
				tc_format_field(format, known[i].fields[f] + 1);

			native.kinds[f] = *known[i].fields[f];
			native.fields[f] = field && field->is_string == is_string ? field : NULL;
		}
	}
	return native;
}

static uint64_t native_number(const struct tc_perfetto *perfetto,
			      const struct tc_native_event *native, uint32_t index,
			      const struct tc_row *row)
{
	const uint64_t value = tc_field_number(native->fields[index], row->data, row->size);

	switch (native->kinds[index]) {
	case '#':
		return shifted_pid(perfetto, (int64_t)value);
	case '@':
		return value + perfetto->first_cpu;
	case '!':
		return tc_perfetto_state(perfetto->state_letters, &native->states, value);
	default:
		return value;
	}
}

void tc_perfetto_native(struct tc_perfetto *perfetto, const struct tc_native_event *native,
			const struct tc_row *row)
{
	const struct packet packet = begin_message(perfetto, PACKET_FTRACE_EVENTS);
	struct tc_buf *out = perfetto->out;
	size_t event, fields;

	tc_pb_number(out, BUNDLE_CPU, perfetto->first_cpu + row->cpu);
	event = tc_pb_begin(out, BUNDLE_EVENT);
	tc_pb_number(out, FTRACE_TIMESTAMP, row->time);
	tc_pb_number(out, FTRACE_PID, (uint32_t)shifted_pid(perfetto, row->pid));
	fields = tc_pb_begin(out, native->number);
	for (uint32_t i = 0; i < TC_COUNT(native->fields); i++) {
		const struct tc_field *field = native->fields[i];

		if (field && field->is_string)
			tc_pb_string(out, i + 1, tc_field_string(field, row->data, row->size));
		else if (field)
			tc_pb_number(out, i + 1, native_number(perfetto, native, i, row));
	}
	tc_pb_end(out, fields);
	tc_pb_end(out, event);
	end_message(perfetto, packet);
}

void tc_perfetto_end_thread(struct tc_perfetto *perfetto, uint32_t cpu, uint64_t time, int32_t pid)
{
	enum {
		SCHED_PROCESS_FREE = 240,
		FREED_PID = 2
	};
	const struct packet packet = begin_message(perfetto, PACKET_FTRACE_EVENTS);
	struct tc_buf *out = perfetto->out;
	size_t event, fields;

	tc_pb_number(out, BUNDLE_CPU, perfetto->first_cpu + cpu);
	event = tc_pb_begin(out, BUNDLE_EVENT);
	tc_pb_number(out, FTRACE_TIMESTAMP, time);
	tc_pb_number(out, FTRACE_PID, 0);
	fields = tc_pb_begin(out, SCHED_PROCESS_FREE);
	tc_pb_number(out, FREED_PID, shifted_pid(perfetto, pid));
	tc_pb_end(out, fields);
	tc_pb_end(out, event);
	end_message(perfetto, packet);
}

void tc_perfetto_loss(struct tc_perfetto *perfetto, uint32_t cpu)
{
	const struct packet packet = begin_message(perfetto, PACKET_FTRACE_EVENTS);

	tc_pb_number(perfetto->out, BUNDLE_CPU, perfetto->first_cpu + cpu);
	tc_pb_number(perfetto->out, BUNDLE_LOST, 1);
	end_message(perfetto, packet);
}
