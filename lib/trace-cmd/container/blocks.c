#include "container/blocks.h"

#include <inttypes.h>

#include "base/bytes.h"

/* Appends SIZE bytes of metadata, if the file's allowance covers them. */
static int take(struct tc_contents *contents, struct tc_scan *scan, uint64_t size,
		struct tc_buf *out, struct tc_error *err)
{
	if (size <= tc_scan_left(scan)) {
		if (size > TC_MAX_METADATA - contents->metadata_size)
			return tc_damaged(err, scan->at, "more than %" PRIu64 " MiB of metadata",
					  TC_MAX_METADATA / TC_MIB);
		contents->metadata_size += size;
	}
	tc_scan_bytes(scan, size, out);
	return tc_buf_check(out, err);
}

static int read_header(struct tc_contents *contents, struct tc_scan *scan, const char *label,
		       enum tc_part part, struct tc_error *err)
{
	const uint64_t at = scan->at;

	if (!tc_scan_accept(scan, label) && tc_scan_skip(scan, strlen(label) + 1))
		return tc_damaged(err, at, "'%s' is missing", label);
	return take(contents, scan, tc_scan_integer(scan, 8), &contents->meta.parts[part], err);
}

static int read_formats(struct tc_contents *contents, struct tc_scan *scan, const char *system,
			struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	for (uint64_t left = tc_scan_integer(scan, 4); left && !scan->overrun; left--) {
		if (contents->meta.formats.count >= TC_MAX_FORMATS)
			return tc_damaged(err, scan->at, "more than %d event formats",
					  TC_MAX_FORMATS);
		text.size = 0;
		if (take(contents, scan, tc_scan_integer(scan, 8), &text, err))
			return -1;
		if (!scan->overrun &&
		    tc_metadata_add_format(&contents->meta, system, text.data, text.size, err))
			return -1;
	}
	return 0;
}

static int read_systems(struct tc_contents *contents, struct tc_scan *scan, struct tc_error *err)
{
	const uint64_t at = scan->at, count = tc_scan_integer(scan, 4);
	char system[TC_MAX_NAME];

	if (count > TC_MAX_FORMATS)
		return tc_damaged(err, at, "%" PRIu64 " event systems", count);
	for (uint64_t i = 0; i < count && !scan->overrun; i++) {
		tc_scan_string(scan, system);
		if (read_formats(contents, scan, system, err))
			return -1;
	}
	return 0;
}

int tc_read_block(struct tc_contents *contents, const struct tc_block_kind *kind,
		  struct tc_scan *scan, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf what = { 0 };
	int result;

	if (kind->id == TC_SECTION_HEADERS)
		result = read_header(contents, scan, "header_page", TC_PART_HEADER_PAGE, err) ||
			 read_header(contents, scan, "header_event", TC_PART_HEADER_EVENT, err);
	else if (kind->id == TC_SECTION_FTRACE_FORMATS)
		result = read_formats(contents, scan, "ftrace", err);
	else if (kind->id == TC_SECTION_EVENT_FORMATS)
		result = read_systems(contents, scan, err);
	else
		result = take(contents, scan,
			      kind->length_size ? tc_scan_integer(scan, kind->length_size)
						: tc_scan_left(scan),
			      &contents->meta.parts[kind->part], err);
	tc_buf_printf(&what, "the '%s' data", kind->description);
	return result ? -1 : tc_contents_check(contents, scan, tc_buf_text(&what), err);
}

int tc_unpack_block(struct tc_contents *contents, struct tc_scan *scan, uint64_t limit,
		    struct tc_buf *out, struct tc_error *err)
{
	const uint64_t at = scan->at, packed_size = tc_scan_integer(scan, 4);
	const uint64_t plain_size = tc_scan_integer(scan, 4);
	TC_AUTO_BUF struct tc_buf packed = { 0 };

	if (contents->format.compression == TC_COMPRESSION_NONE)
		return tc_damaged(err, at, "compressed data in a file without compression");
	if (plain_size > limit || packed_size > 2 * plain_size + TC_KIB ||
	    plain_size > TC_MAX(TC_SMALL_BLOCK, packed_size * TC_MAX_RATIO))
		return tc_damaged(err, at, "%" PRIu64 " compressed bytes claim to hold %" PRIu64,
				  packed_size, plain_size);
	tc_scan_bytes(scan, packed_size, &packed);
	if (tc_buf_check(&packed, err) ||
	    tc_contents_check(contents, scan, "a compressed block", err))
		return -1;
	if (plain_size && tc_codec_unpack(&contents->codec, &packed, (size_t)plain_size, out, err))
		return tc_damaged_by(err, at);
	return 0;
}

int tc_open_section(struct tc_contents *contents, const struct tc_section *section,
		    struct tc_scan *scan, struct tc_buf *storage, struct tc_error *err)
{
	struct tc_input unpacked;

	tc_contents_scan(contents, scan, section->body.offset, section->body.size);
	if (!(section->flags & TC_SECTION_COMPRESSED))
		return 0;
	if (tc_unpack_block(contents, scan, TC_MAX_METADATA - contents->metadata_size, storage,
			    err))
		return -1;
	contents->metadata_size += storage->size;
	unpacked = tc_input_in_memory(storage->data, storage->size);
	tc_scan_start(scan, &unpacked, contents->meta.big_endian, 0, storage->size);
	return 0;
}

int tc_load_block(struct tc_contents *contents, const struct tc_block_kind *kind,
		  struct tc_error *err)
{
	const struct tc_section *section = &contents->blocks[kind->id];
	TC_AUTO_BUF struct tc_buf storage = { 0 };
	struct tc_scan scan;

	if (!section->body.offset)
		return 0;
	if (tc_open_section(contents, section, &scan, &storage, err))
		return -1;
	if (!(section->flags & TC_SECTION_COMPRESSED))
		return tc_read_block(contents, kind, &scan, err);

	/* Symbols and types are large: hand them over, rather than hold them twice. */
	if (kind->part != TC_PART_COUNT && storage.size > kind->length_size) {
		const size_t size = storage.size - kind->length_size;

		if (!kind->length_size ||
		    tc_load(storage.data, kind->length_size, scan.big_endian) == size) {
			memmove(storage.data, storage.data + kind->length_size, size);
			storage.size = size;
			contents->meta.parts[kind->part] = storage;
			storage = (struct tc_buf){ 0 };
			return 0;
		}
	}
	if (tc_read_block(contents, kind, &scan, err))
		return tc_context(err, "in the section at offset %" PRIu64, section->body.offset);
	return 0;
}

int tc_read_plain_option(struct tc_contents *contents, uint16_t id, uint32_t size,
			 struct tc_scan *scan, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };
	struct tc_metadata *meta = &contents->meta;

	if (meta->options.count >= TC_MAX_OPTIONS)
		return tc_damaged(err, scan->at, "more than %d options", TC_MAX_OPTIONS);
	if (take(contents, scan, size, &payload, err))
		return -1;
	if (id == TC_OPTION_CPU_COUNT) {
		/* Some old files have text here. */
		const uint32_t cpus =
			payload.size == 4 ? tc_load32(payload.data, meta->big_endian) : UINT32_MAX;

		if (contents->format.version != 6 && cpus <= TC_MAX_CPUS)
			meta->cpus = cpus;
		return 0;
	}
	if (scan->overrun || tc_is_layout_option(id))
		return 0;
	return tc_metadata_add_option(meta, id, payload.data, payload.size, err);
}
