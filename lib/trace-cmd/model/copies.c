#include "model/copies.h"

#include "base/hash.h"

/* An interrupt can come between an event and its copy, so each context is followed apart. */
#define CONTEXT_FLAGS (TC_FLAG_HARD_INTERRUPT | TC_FLAG_SOFT_INTERRUPT | TC_FLAG_NMI)

/* The latest event of one kind, CPU and context that was no copy. */
struct original {
	const struct tc_trace_buffer *buffer;
	uint64_t values;
	uint64_t seen_in; /* a bit for each buffer */
};

static bool has_pages(const struct tc_trace_buffer *buffer)
{
	if (!buffer->trace->reader)
		return true;
	for (uint32_t cpu = 0; cpu < buffer->info.cpus; cpu++)
		if (tc_reader_span(buffer->trace->reader, buffer->index_in_file, cpu).size)
			return true;
	return false;
}

struct tc_copies tc_copies_of(const struct tc_stream *stream)
{
	const struct tc_trace *previous = NULL;

	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(stream, i);

		if (buffer->is_synthetic || !has_pages(buffer))
			continue;
		if (buffer->trace == previous)
			return (struct tc_copies){ .possible = true };
		previous = buffer->trace;
	}
	return (struct tc_copies){ 0 };
}

void tc_copies_free(struct tc_copies *copies)
{
	tc_map_free(&copies->originals, free);
}

/* Field by field, since the kernel leaves old bytes between them and after a string's end. */
static uint64_t hash_values(const struct tc_event *event)
{
	const struct tc_format *format = event->format;
	uint64_t hash = (uint32_t)tc_common_pid(event->data, format->big_endian);

	for (size_t i = format->common_count; i < format->fields.count; i++) {
		const struct tc_field *field = &format->fields.items[i];
		const struct tc_bytes bytes =
			field->is_string ? tc_field_string(field, event->data, event->size)
					 : tc_field_bytes(field, event->data, event->size);

		/* Each instance of function_graph reads the clock for itself. */
		if (strcmp(field->name, "calltime") != 0 && strcmp(field->name, "rettime") != 0)
			hash = tc_hash(hash, bytes.data, bytes.size);
	}
	return hash;
}

bool tc_copies_judge(struct tc_copies *copies, const struct tc_event *event)
{
	const struct tc_trace_buffer *buffer = event->buffer;
	const uint64_t key = (uint64_t)buffer->trace->index << 48 |
			     (uint64_t)event->format->id << 32 | event->cpu << 8 |
			     (tc_common_flags(event->data) & CONTEXT_FLAGS);
	struct original *original = tc_map_obtain(&copies->originals, key, sizeof(*original));
	const uint64_t values = hash_values(event), bit = UINT64_C(1) << buffer->index % 64;

	if (!original)
		return false;
	/* On another clock a copy may come at any time, so the first buffer speaks alone. */
	if (original->buffer && strcmp(original->buffer->info.clock, buffer->info.clock) != 0)
		return true;
	if (original->buffer && original->values == values && !(original->seen_in & bit)) {
		original->seen_in |= bit;
		return true;
	}
	*original = (struct original){ buffer, values, bit };
	return false;
}
