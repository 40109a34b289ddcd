#include "wire/extension.h"

#include <stdio.h>
#include <zlib.h>

#include "container/head.h"

/* An update is a series of records: one of these ids, a size, and so many bytes. */
enum {
	RECORD_OPTIONS = 1,
	RECORD_FORMATS,
	RECORD_FIRST_PART = 16,
};

/* In the order of their record ids. */
static const enum tc_part changing_parts[] = { TC_PART_KALLSYMS, TC_PART_PRINTK, TC_PART_CMDLINES,
					       TC_PART_BTF, TC_PART_MODULES };

/* Far above any kernel's count; each format costs an allocation. */
#define MAX_FORMATS 65536

enum {
	RECEIPT_CUT_SHORT = 1,
	RECEIPT_LOST_UNKNOWN = 2,
};

/* 0 for an empty part. */
static uint64_t fingerprint(const struct tc_buf *part)
{
	return (uint64_t)part->size << 32 | crc32_z(0, (const Bytef *)part->data, part->size);
}

int tc_sent_metadata_of_head(struct tc_sent_metadata *sent, struct tc_metadata *meta,
			     struct tc_error *err)
{
	*sent = (struct tc_sent_metadata){ .formats = meta->formats.count };
	for (enum tc_part id = 0; id <= TC_PART_CMDLINES; id++) {
		const struct tc_buf *part = tc_metadata_part(meta, id, err);

		if (!part)
			return -1;
		sent->parts[id] = fingerprint(part);
	}
	return 0;
}

static void add_record(struct tc_buf *out, size_t id, const struct tc_buf *bytes)
{
	tc_add_be32(out, (uint32_t)id);
	tc_add_sized(out, bytes);
}

static void add_formats(const struct tc_metadata *meta, struct tc_buf *out)
{
	TC_AUTO_BUF struct tc_buf formats = { 0 };

	for (size_t i = 0; i < meta->formats.count; i++) {
		tc_buf_add_string(&formats, meta->formats.items[i].system);
		tc_add_sized(&formats, &meta->formats.items[i].text);
	}
	add_record(out, RECORD_FORMATS, &formats);
}

int tc_update_encode_options(const struct tc_metadata *meta, struct tc_buf *out,
			     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf options = { 0 };

	if (tc_options_encode(meta, &options, err))
		return -1;
	add_record(out, RECORD_OPTIONS, &options);
	return tc_buf_check(out, err);
}

int tc_update_encode(struct tc_metadata *meta, struct tc_sent_metadata *sent, struct tc_buf *out,
		     struct tc_error *err)
{
	if (tc_update_encode_options(meta, out, err))
		return -1;
	if (meta->formats.count != sent->formats)
		add_formats(meta, out);
	sent->formats = meta->formats.count;
	for (size_t i = 0; i < TC_COUNT(changing_parts); i++) {
		const struct tc_buf *part = tc_metadata_part(meta, changing_parts[i], err);
		uint64_t now;

		if (!part)
			return -1;
		now = fingerprint(part);
		if (now != sent->parts[changing_parts[i]])
			add_record(out, RECORD_FIRST_PART + i, part);
		sent->parts[changing_parts[i]] = now;
	}
	return tc_buf_check(out, err);
}

static int decode_formats(struct tc_cursor *record, struct tc_metadata *meta, struct tc_error *err)
{
	while (tc_cursor_left(record)) {
		const char *system = tc_cursor_string(record);
		const struct tc_cursor text = tc_take_sized(record);

		if (meta->formats.count == MAX_FORMATS)
			return tc_fail(err, EPROTO, "there are over %d formats", MAX_FORMATS);
		if (tc_wire_check(record, "a format", err) ||
		    tc_metadata_add_format(meta, system, (const char *)text.data, text.size, err))
			return -1;
	}
	return 0;
}

#define SWAP(a, b)                                                                                 \
	({                                                                                         \
		const __typeof__(a) kept_ = (a);                                                   \
		(a) = (b);                                                                         \
		(b) = kept_;                                                                       \
	})

/* A record replaces the whole of what it names, or, if it is damaged, nothing. */
static int apply_record(uint32_t id, struct tc_cursor *record, struct tc_metadata *meta,
			struct tc_error *err)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata fresh = { .big_endian = meta->big_endian };

	if (id == RECORD_OPTIONS) {
		if (tc_options_decode(record->data, record->size, &fresh, err))
			return -1;
		SWAP(meta->options, fresh.options);
	} else if (id == RECORD_FORMATS) {
		if (decode_formats(record, &fresh, err))
			return -1;
		SWAP(meta->formats, fresh.formats);
	} else if (id - RECORD_FIRST_PART < TC_COUNT(changing_parts)) {
		const enum tc_part part = changing_parts[id - RECORD_FIRST_PART];

		tc_buf_add(&fresh.parts[part], record->data, record->size);
		if (tc_buf_check(&fresh.parts[part], err))
			return -1;
		SWAP(meta->parts[part], fresh.parts[part]);
	}
	return 0;
}

int tc_update_apply(struct tc_cursor *update, struct tc_metadata *meta, struct tc_error *err)
{
	while (tc_cursor_left(update)) {
		const uint32_t id = tc_cursor_u32(update);
		struct tc_cursor record = tc_take_sized(update);

		if (tc_wire_check(update, "an update", err) || apply_record(id, &record, meta, err))
			return -1;
	}
	return 0;
}

void tc_ending_encode(const struct tc_ending *ending, size_t buffer, struct tc_buf *out)
{
	uint32_t count = 0;

	for (size_t i = 0; i < ending->cpu_count; i++)
		count += ending->cpus[i].buffer == buffer;
	tc_buf_add_string(out, ending->cut_short ? ending->cut_short : "");
	tc_add_be32(out, count);
	for (size_t i = 0; i < ending->cpu_count; i++) {
		const struct tc_cpu_ending *cpu = &ending->cpus[i];

		if (cpu->buffer != buffer)
			continue;
		tc_add_be32(out, cpu->cpu);
		tc_add_be64(out, cpu->bytes);
		tc_add_be64(out, cpu->events_read);
		tc_add_be64(out, cpu->events_lost);
		tc_buf_add_string(out, cpu->stats ? cpu->stats : "");
	}
}

int tc_ending_decode(struct tc_cursor *payload, struct tc_cpu_ending *cpus, uint32_t cpu_count,
		     struct tc_ending *ending, struct tc_error *err)
{
	const char *cut_short = tc_cursor_string(payload);
	const uint32_t count = tc_cursor_u32(payload);

	if (count > cpu_count)
		return tc_fail(err, EPROTO, "the ending is for %u CPUs of %u", count, cpu_count);
	for (uint32_t i = 0; i < count && !payload->overrun; i++) {
		cpus[i] = (struct tc_cpu_ending){ .cpu = tc_cursor_u32(payload) };
		cpus[i].bytes = tc_cursor_u64(payload);
		cpus[i].events_read = tc_cursor_u64(payload);
		cpus[i].events_lost = tc_cursor_u64(payload);
		cpus[i].stats = tc_cursor_string(payload);
		if (cpus[i].cpu >= cpu_count || (i && cpus[i].cpu <= cpus[i - 1].cpu))
			return tc_fail(err, EPROTO, "the ending has CPU %u out of place",
				       cpus[i].cpu);
	}
	if (tc_wire_check(payload, "the ending", err))
		return -1;
	*ending = (struct tc_ending){ .cpus = cpus,
				      .cpu_count = count,
				      .cut_short = cut_short[0] ? cut_short : NULL };
	return 0;
}

void tc_receipt_encode(const struct tc_receipt *receipt, struct tc_buf *out)
{
	const struct tc_recording_result *summary = &receipt->summary;

	tc_add_be32(out, (summary->cut_short ? RECEIPT_CUT_SHORT : 0) |
				 (summary->lost_unknown ? RECEIPT_LOST_UNKNOWN : 0));
	tc_add_be64(out, summary->size);
	tc_add_be64(out, summary->events);
	tc_add_be64(out, summary->lost);
	tc_buf_add_string(out, basename(summary->path));
	tc_buf_add_string(out, receipt->trouble);
}

int tc_receipt_decode(struct tc_cursor *payload, struct tc_receipt *receipt, struct tc_error *err)
{
	struct tc_recording_result *summary = &receipt->summary;
	const uint32_t flags = tc_cursor_u32(payload);

	summary->cut_short = flags & RECEIPT_CUT_SHORT;
	summary->lost_unknown = flags & RECEIPT_LOST_UNKNOWN;
	summary->size = tc_cursor_u64(payload);
	summary->events = tc_cursor_u64(payload);
	summary->lost = tc_cursor_u64(payload);
	snprintf(summary->path, sizeof(summary->path), "%s", tc_cursor_string(payload));
	snprintf(receipt->trouble, sizeof(receipt->trouble), "%s", tc_cursor_string(payload));
	return tc_wire_check(payload, "the receipt", err);
}
