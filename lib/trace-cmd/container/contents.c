#include "container/contents.h"

#include <inttypes.h>
#include <stdio.h>

#define DEFAULT_CLOCK "local"

int tc_damaged_by(struct tc_error *err, uint64_t offset)
{
	if (err->code == ENOMEM)
		return -1;
	err->code = EBADMSG;
	return tc_context(err, "damaged at offset %" PRIu64, offset);
}

void tc_damage_set(struct tc_error *err, uint64_t offset, const char *format, ...)
{
	char cause[sizeof(err->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	tc_error_set(err, EBADMSG, "%s", cause);
	tc_damaged_by(err, offset);
}

int tc_contents_cut(const struct tc_contents *contents, const char *what, struct tc_error *err)
{
	tc_error_set(err, EBADMSG, "cut short at offset %" PRIu64 ", before the end of %s",
		     contents->source.size, what);
	if (contents->head_only)
		return -1;
	return tc_hint(err, "If this is a copy, copy the file again.");
}

int tc_contents_check(const struct tc_contents *contents, const struct tc_scan *scan,
		      const char *what, struct tc_error *err)
{
	const bool unpacked = scan->source.fd != contents->source.fd ||
			      scan->source.data != contents->source.data;

	if (!scan->overrun)
		return 0;
	if (unpacked)
		return tc_fail(err, EBADMSG, "%s end too soon", what);
	if (scan->read_error)
		return tc_damaged(err, scan->at, "cannot read %s (%s)", what,
				  strerror(scan->read_error));
	if (scan->end >= contents->source.size) {
		tc_contents_cut(contents, what, err);
		return -1;
	}
	return tc_damaged(err, scan->at, "a size in %s is too large", what);
}

int tc_contents_tolerate(struct tc_contents *contents, int result, const struct tc_error *err)
{
	return tc_pass_damage(&contents->damage, result, err);
}

void tc_contents_scan(const struct tc_contents *contents, struct tc_scan *scan, uint64_t offset,
		      uint64_t size)
{
	tc_scan_start(scan, &contents->source, contents->meta.big_endian, offset, size);
}

void tc_buffer_set_clock(struct tc_stored_buffer *buffer, const char *text)
{
	free(buffer->clock);
	buffer->clock = tc_chosen_clock(text);
}

static struct tc_stored_buffer *push_buffer(struct tc_contents *contents, const char *name,
					    struct tc_error *err)
{
	struct tc_stored_buffer *buffer = TC_PUSH(&contents->buffers);

	if (buffer)
		buffer->name = strdup(name);
	if (!buffer || !buffer->name) {
		tc_fail_memory(err);
		return NULL;
	}
	buffer->info.page_size = contents->meta.page_size;
	return buffer;
}

int tc_contents_start(struct tc_contents *contents, struct tc_error *err)
{
	return push_buffer(contents, "", err) ? 0 : -1;
}

struct tc_stored_buffer *tc_contents_add_buffer(struct tc_contents *contents, const char *name,
						uint64_t offset, struct tc_error *err)
{
	struct tc_stored_buffer *buffer = contents->buffers.items;

	if (!*name && buffer->described) {
		tc_damage_set(err, offset, "the top buffer is described twice");
		return NULL;
	}
	if (*name && contents->buffers.count > TC_MAX_BUFFERS) {
		tc_damage_set(err, offset, "more than %d instances", TC_MAX_BUFFERS);
		return NULL;
	}
	if (*name)
		buffer = push_buffer(contents, name, err);
	if (buffer) {
		buffer->described = true;
		buffer->section = offset;
	}
	return buffer;
}

int tc_contents_add_cpu(struct tc_contents *contents, const struct tc_stored_buffer *buffer,
			uint32_t cpu, struct tc_span span, struct tc_error *err)
{
	const uint32_t index = (uint32_t)(buffer - contents->buffers.items);
	const uint64_t file_size = contents->source.size;
	struct tc_stored_cpu *stored;

	if (!span.size)
		return 0;
	if (cpu >= TC_MAX_CPUS || span.offset < contents->first_block) {
		tc_damage_set(err, buffer->section, "the entry for CPU %u makes no sense", cpu);
		return tc_contents_tolerate(contents, -1, err);
	}
	if (span.offset > file_size || span.size > file_size - span.offset) {
		char what[64];

		snprintf(what, sizeof(what), "the pages of CPU %u", cpu);
		tc_contents_tolerate(contents, tc_contents_cut(contents, what, err), err);
		if (span.offset >= file_size)
			return 0;
		span.size = file_size - span.offset;
	}
	if (contents->cpus.count >= TC_MAX_RUNS)
		return tc_damaged(err, buffer->section, "too many CPUs over all buffers");
	stored = TC_PUSH(&contents->cpus);
	if (!stored)
		return tc_fail_memory(err);
	*stored = (struct tc_stored_cpu){ index, cpu, span };
	return 0;
}

static int by_offset(const void *left, const void *right)
{
	const struct tc_stored_cpu *a = left, *b = right;

	return (a->span.offset > b->span.offset) - (a->span.offset < b->span.offset);
}

int tc_compare_cpus(const void *left, const void *right)
{
	const struct tc_stored_cpu *a = left, *b = right;

	if (a->buffer != b->buffer)
		return a->buffer < b->buffer ? -1 : 1;
	return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

/* No byte may belong to two CPUs: it would be read as the wrong one's, and any number of times. */
static void separate_cpus(struct tc_contents *contents)
{
	struct tc_stored_cpu *cpus = contents->cpus.items;
	struct tc_error err;

	qsort(cpus, contents->cpus.count, sizeof(*cpus), by_offset);
	for (size_t i = 0; i + 1 < contents->cpus.count; i++) {
		const uint64_t room = cpus[i + 1].span.offset - cpus[i].span.offset;

		if (cpus[i].span.size <= room)
			continue;
		cpus[i].span.size = room;
		tc_damage_set(&err, cpus[i + 1].span.offset, "the pages of CPUs %u and %u overlap",
			      cpus[i].cpu, cpus[i + 1].cpu);
		tc_contents_tolerate(contents, -1, &err);
	}
}

static void order_cpus(struct tc_contents *contents)
{
	struct tc_stored_cpu *cpus = contents->cpus.items;
	uint64_t memory = 0;
	size_t kept = 0;

	qsort(cpus, contents->cpus.count, sizeof(*cpus), tc_compare_cpus);
	for (size_t i = 0; i < contents->cpus.count; i++) {
		struct tc_stored_buffer *buffer = &contents->buffers.items[cpus[i].buffer];
		struct tc_buffer_info *info = &buffer->info;
		const bool repeats = kept && cpus[kept - 1].buffer == cpus[i].buffer &&
				     cpus[kept - 1].cpu == cpus[i].cpu;
		struct tc_error err;

		memory += info->page_size;
		if (repeats || memory > TC_MAX_CHUNK_MEMORY ||
		    (!buffer->compressed &&
		     info->page_size > cpus[i].span.offset + cpus[i].span.size)) {
			tc_damage_set(&err, cpus[i].span.offset, "CPU %u %s", cpus[i].cpu,
				      repeats ? "is listed twice"
					      : "cannot have pages of this size");
			tc_contents_tolerate(contents, -1, &err);
		} else if (cpus[i].span.size) {
			info->cpus = TC_MAX(info->cpus, cpus[i].cpu + 1);
			cpus[kept++] = cpus[i];
		}
	}
	contents->cpus.count = kept;
}

void tc_contents_complete(struct tc_contents *contents)
{
	const struct tc_buf *clock = tc_metadata_option(&contents->meta, TC_OPTION_TRACECLOCK);
	struct tc_metadata *meta = &contents->meta;
	struct tc_stored_buffer *top = contents->buffers.items;

	if (contents->cpus.count) {
		separate_cpus(contents);
		order_cpus(contents);
	}
	if (!top->clock && clock)
		tc_buffer_set_clock(top, tc_buf_text(clock));
	for (size_t i = 0; i < contents->buffers.count; i++)
		meta->cpus = TC_MAX(meta->cpus, top[i].info.cpus);
	for (size_t i = 0; i < contents->buffers.count; i++) {
		top[i].info.name = top[i].name;
		top[i].info.clock = top[i].clock ? top[i].clock
				    : i		 ? top->info.clock
						 : DEFAULT_CLOCK;
		top[i].info.cpus = meta->cpus;
	}
}

void tc_contents_free(struct tc_contents *contents)
{
	for (size_t i = 0; i < contents->buffers.count; i++) {
		free(contents->buffers.items[i].name);
		free(contents->buffers.items[i].clock);
	}
	free(contents->buffers.items);
	free(contents->cpus.items);
	tc_metadata_free(&contents->meta);
	tc_codec_free(&contents->codec);
}
