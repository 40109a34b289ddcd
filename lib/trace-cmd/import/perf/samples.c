/* From perf's samples to events: tracepoints as they are, and samples, faults and call chains. */
#include <linux/perf_event.h>

#include "base/hash.h"
#include "import/perf/importing.h"
#include "synthetic/notes.h"
#include "synthetic/sample.h"

/* The program's frames come in a later record. A cookie follows this mark. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define MOST_FRAMES 2000

struct named_value {
	const char *name;
	struct tc_field_value value;
};

/* Faults and mappings are the notes that `trace record` writes, so that `trace -i` shows them. */
static const struct tc_format *define_note(struct tc_import *import, const char *heading)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata notes = { 0 };
	struct tc_error err;

	if (tc_notes_describe(&notes, &err))
		tc_import_fail(import, &err);
	for (size_t i = 0; i < notes.formats.count; i++) {
		const char *text = tc_buf_text(&notes.formats.items[i].text);

		if (strncmp(text, heading, strlen(heading)) == 0)
			return tc_import_define_text(import, TC_NOTES_SYSTEM, text);
	}
	return NULL;
}

static const struct tc_format *format_of(struct tc_perf_importing *importing,
					 enum tc_perf_made kind)
{
	const struct tc_format **format = &importing->formats[kind];

	if (*format)
		return *format;
	if (kind == TC_PERF_MADE_FAULT || kind == TC_PERF_MADE_MAPPING)
		return *format = define_note(importing->import, kind == TC_PERF_MADE_FAULT
									? "name: fault\n"
									: "name: mapping\n");
	return *format = tc_import_define(importing->import, TC_SAMPLE_SYSTEM,
					  kind == TC_PERF_MADE_SAMPLE ? &tc_sample_plan
								      : &tc_call_chain_plan);
}

static struct tc_common_fields task_of(const struct tc_perf_importing *importing,
				       const struct tc_perf_sample *sample)
{
	return (struct tc_common_fields){ tc_perf_kernel_pid(importing, sample->tid) };
}

/* A note may have gained fields, which stay empty. */
static void add_note(struct tc_perf_importing *importing, const struct tc_perf_sample *sample,
		     enum tc_perf_made kind, const struct named_value *given)
{
	const struct tc_format *format = format_of(importing, kind);
	TC_AUTO_FREE struct tc_field_value *values =
		format ? calloc(format->fields.count, sizeof(*values)) : NULL;

	if (!tc_import_check_memory(importing->import, values))
		return;
	for (; given->name; given++) {
		const struct tc_field *field = tc_format_field(format, given->name);

		if (field)
			values[field - format->fields.items] = given->value;
	}
	tc_import_add(importing->import, tc_perf_place_of(sample), format,
		      task_of(importing, sample), values + format->common_count);
}

void tc_perf_add_mapping(struct tc_perf_importing *importing, const struct tc_perf_sample *sample,
			 const struct tc_perf_mapping *mapping)
{
	add_note(importing, sample, TC_PERF_MADE_MAPPING,
		 (struct named_value[]){ { "start", { mapping->start } },
					 { "size", { mapping->size } },
					 { "offset", { mapping->offset } },
					 { "executable", { mapping->executable } },
					 { "path", tc_string_value(mapping->path) },
					 { 0 } });
}

static unsigned mode_of(const struct tc_perf_sample *sample)
{
	return sample->record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static struct tc_perf_place place_of_code(struct tc_perf_importing *importing,
					  const struct tc_perf_sample *sample)
{
	if (mode_of(sample) == PERF_RECORD_MISC_KERNEL)
		return tc_perf_kernel_place(&importing->names, sample->ip);
	if (mode_of(sample) == PERF_RECORD_MISC_USER)
		return tc_perf_user_place(&importing->names, sample->pid, sample->ip);
	return (struct tc_perf_place){
		"", mode_of(sample) >= PERF_RECORD_MISC_GUEST_KERNEL ? "[guest]" : "", sample->ip
	};
}

/* The event page-faults does not tell major from minor, so its samples stay samples. */
static bool is_fault(const struct tc_perf_event *event, const struct tc_perf_sample *sample)
{
	return event->type == PERF_TYPE_SOFTWARE && !event->by_frequency && sample->period == 1 &&
	       event->sample_type & PERF_SAMPLE_ADDR &&
	       (event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void add_fault(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	const struct tc_perf_place code = place_of_code(importing, sample);
	const struct tc_perf_place data =
		tc_perf_user_place(&importing->names, sample->pid, sample->address);

	add_note(importing, sample, TC_PERF_MADE_FAULT,
		 (struct named_value[]){
			 { "major", { sample->event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ } },
			 { "kernel", { mode_of(sample) == PERF_RECORD_MISC_KERNEL } },
			 { "ip", { sample->ip } },
			 { "code", tc_string_value(code.symbol) },
			 { "code_offset", { *code.symbol ? code.offset : 0 } },
			 { "address", { sample->address } },
			 { "kind",
			   { !*data.object     ? '?'
			     : data.executable ? 'x'
					       : 'd' } },
			 { "object", tc_string_value(data.object) },
			 { "offset", { *data.object ? data.object_offset : 0 } },
			 { "data", tc_string_value(data.symbol) },
			 { "data_offset", { *data.symbol ? data.offset : 0 } },
			 { 0 } });
}

static void add_plain_sample(struct tc_perf_importing *importing,
			     const struct tc_perf_sample *sample, const struct tc_perf_event *event,
			     uint64_t period)
{
	const struct tc_perf_place code = place_of_code(importing, sample);
	const struct tc_field_value values[TC_SAMPLE_FIELDS] = {
		[TC_SAMPLE_FIELD_IP] = { sample->ip },
		[TC_SAMPLE_FIELD_PERIOD] = { period },
		[TC_SAMPLE_FIELD_ADDRESS] = { sample->address },
		[TC_SAMPLE_FIELD_OFFSET] = { code.offset },
		[TC_SAMPLE_FIELD_EVENT] = tc_string_value(event->name),
		[TC_SAMPLE_FIELD_SYMBOL] = tc_string_value(code.symbol),
		[TC_SAMPLE_FIELD_OBJECT] = tc_string_value(code.object),
		[TC_SAMPLE_FIELD_KERNEL] = { mode_of(sample) == PERF_RECORD_MISC_KERNEL },
	};

	tc_import_add(importing->import, tc_perf_place_of(sample),
		      format_of(importing, TC_PERF_MADE_SAMPLE), task_of(importing, sample),
		      values);
}

static inline void add_frame(struct tc_buf *frames, uint64_t frame, bool big_endian)
{
	const uint64_t stored = tc_load64(&frame, big_endian);

	tc_buf_add(frames, &stored, sizeof(stored));
}

/* Marks among the addresses say whose those that follow are. Gives the count of the kernel's. */
static size_t collect_frames(struct tc_perf_importing *importing,
			     const struct tc_perf_sample *sample)
{
	uint64_t context = mode_of(sample) == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL
								      : PERF_CONTEXT_USER;
	struct tc_buf *frames = &importing->frames;
	struct tc_cursor chain = sample->chain;
	size_t kernel_count = 0;
	bool is_deferred = false;

	frames->size = 0;
	while (tc_cursor_left(&chain) && frames->size < MOST_FRAMES * sizeof(uint64_t)) {
		uint64_t frame = tc_cursor_u64(&chain);

		if (frame == CONTEXT_USER_DEFERRED) {
			const struct tc_cursor *later =
				tc_map_get(&importing->user_chains, tc_cursor_u64(&chain));

			if (!later || is_deferred)
				break;
			chain = *later;
			context = PERF_CONTEXT_USER;
			is_deferred = true;
		} else if (frame >= PERF_CONTEXT_MAX) {
			context = frame;
		} else if (frame) {
			kernel_count += context == PERF_CONTEXT_KERNEL;
			if (context == PERF_CONTEXT_USER)
				frame = tc_perf_user_place(&importing->names, sample->pid, frame)
						.frame;
			add_frame(frames, frame, chain.big_endian);
		}
	}
	/* With --call-graph dwarf, a sample in a program has no frames. It still took its share. */
	if (!frames->size && mode_of(sample) == PERF_RECORD_MISC_USER && sample->ip)
		add_frame(frames,
			  tc_perf_user_place(&importing->names, sample->pid, sample->ip).frame,
			  chain.big_endian);
	importing->names.met_kernel |= kernel_count != 0;
	return kernel_count;
}

static void add_call_chain(struct tc_perf_importing *importing, const struct tc_perf_sample *sample,
			   struct tc_common_fields common)
{
	const size_t kernel_count = collect_frames(importing, sample);
	const struct tc_buf *frames = &importing->frames;
	const struct tc_field_value values[TC_CALL_CHAIN_FIELDS] = {
		[TC_CALL_CHAIN_FIELD_SIZE] = { frames->size / sizeof(uint64_t) },
		[TC_CALL_CHAIN_FIELD_KERNEL_SIZE] = { kernel_count },
		[TC_CALL_CHAIN_FIELD_CALLER] = { 0, frames->data, frames->size },
	};

	if (tc_import_check_memory(importing->import, !frames->failed) && frames->size)
		tc_import_add(importing->import, tc_perf_place_of(sample),
			      format_of(importing, TC_PERF_MADE_CALL_CHAIN), common, values);
}

static void add_tracepoint(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	const struct tc_cursor *raw = &sample->raw;

	if (!sample->event->has_format || raw->size < TC_COMMON_SIZE ||
	    raw->size > TC_IMPORT_LONGEST_RECORD) {
		importing->without_format++;
		return;
	}
	tc_import_add_record(importing->import, tc_perf_place_of(sample), raw->data, raw->size);
	if (sample->chain.size)
		add_call_chain(importing, sample,
			       (struct tc_common_fields){ tc_common_pid(raw->data, raw->big_endian),
							  tc_common_flags(raw->data),
							  tc_common_preempt_count(raw->data) });
}

static void add_event(struct tc_perf_importing *importing, const struct tc_perf_sample *sample,
		      const struct tc_perf_event *event, uint64_t period)
{
	if (event == sample->event && event->type == PERF_TYPE_TRACEPOINT &&
	    event->sample_type & PERF_SAMPLE_RAW) {
		add_tracepoint(importing, sample);
		return;
	}
	if (event == sample->event && is_fault(event, sample))
		add_fault(importing, sample);
	else
		add_plain_sample(importing, sample, event, period);
	if (sample->event->sample_type & PERF_SAMPLE_CALLCHAIN)
		add_call_chain(importing, sample, task_of(importing, sample));
}

/* A group's leader reads all its members. Each that has counted since gets a sample of its own. */
static void add_group(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	for (struct tc_cursor counts = sample->counts; tc_cursor_left(&counts);) {
		const uint64_t value = tc_cursor_u64(&counts), id = tc_cursor_u64(&counts);
		const struct tc_perf_counter *counter = tc_map_get(&importing->file.counters, id);
		/* A counter that is inherited counts for each thread apart. */
		const int32_t thread = sample->event->inherits ? sample->tid : 0;
		uint64_t *before = counter ? tc_map_obtain(&importing->counts,
							   tc_hash(id, &thread, sizeof(thread)),
							   sizeof(*before))
					   : NULL;

		tc_cursor_bytes(&counts, sample->count_size - 2 * sizeof(uint64_t));
		if (!counter || !tc_import_check_memory(importing->import, before))
			continue;
		if (value != *before)
			add_event(importing, sample, counter->event,
				  value - (value > *before ? *before : 0));
		*before = value;
	}
}

void tc_perf_add_sample(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	sample->event->samples++;
	importing->without_cpu += sample->cpu < 0;
	if (TC_UNLIKELY(sample->counts.size))
		add_group(importing, sample);
	else
		add_event(importing, sample, sample->event, sample->period);
}
