/*
 * Reads a file of version 7. A chain of options sections says where everything is. The sections
 * also lie back to back, which finds what a broken chain no longer leads to.
 */
#include <inttypes.h>

#include "base/map.h"
#include "container/blocks.h"
#include "container/salvage.h"
#include "container/versions.h"

struct walk {
	struct tc_contents *contents;
	struct tc_map visited; /* the options sections, by offset */
};

int tc_read_section(const struct tc_contents *contents, uint64_t offset, struct tc_section *section,
		    struct tc_error *err)
{
	struct tc_scan scan;

	tc_contents_scan(contents, &scan, offset, TC_SECTION_HEADER_SIZE);
	section->id = (uint16_t)tc_scan_integer(&scan, 2);
	section->flags = (uint16_t)tc_scan_integer(&scan, 2);
	section->description = (uint32_t)tc_scan_integer(&scan, 4);
	section->body.size = tc_scan_integer(&scan, 8);
	section->body.offset = scan.at;
	return tc_contents_check(contents, &scan, "its sections", err);
}

static int expect_section(const struct tc_contents *contents, uint64_t offset, uint16_t id,
			  struct tc_section *section, struct tc_error *err)
{
	if (tc_read_section(contents, offset, section, err))
		return -1;
	if (section->id != id)
		return tc_damaged(err, offset, "a section of kind %u should start here", id);
	return 0;
}

static int read_block_pointer(struct tc_contents *contents, uint16_t id, struct tc_scan *payload,
			      struct tc_error *err)
{
	const uint64_t offset = tc_scan_integer(payload, 8);
	struct tc_section section;

	if (payload->overrun)
		return 0;
	if (expect_section(contents, offset, id, &section, err))
		return -1;
	contents->blocks[id] = section;
	return 0;
}

static int read_cpu_table(struct tc_contents *contents, struct tc_stored_buffer *buffer,
			  struct tc_scan *payload, struct tc_error *err)
{
	const uint64_t at = payload->at, page_size = tc_scan_integer(payload, 4);

	if (page_size >= TC_MIN_PAGE_SIZE && page_size <= TC_MAX_PAGE_SIZE)
		buffer->info.page_size = (uint32_t)page_size;
	else if (!payload->overrun)
		tc_contents_tolerate(contents,
				     tc_damaged(err, at, "pages of %" PRIu64 " bytes", page_size),
				     err);
	for (uint64_t left = tc_scan_integer(payload, 4); left && !payload->overrun; left--) {
		const uint32_t cpu = (uint32_t)tc_scan_integer(payload, 4);
		struct tc_span span;

		span.offset = tc_scan_integer(payload, 8);
		span.size = tc_scan_integer(payload, 8);
		if (tc_contents_add_cpu(contents, buffer, cpu, span, err))
			return -1;
	}
	return 0;
}

static int read_buffer_option(struct tc_contents *contents, uint16_t id, struct tc_scan *payload,
			      struct tc_error *err)
{
	const uint64_t offset = tc_scan_integer(payload, 8);
	char name[TC_MAX_NAME], clock[TC_MAX_NAME];
	struct tc_stored_buffer *buffer;
	struct tc_section section;
	struct tc_error damage;
	int missing;

	tc_scan_string(payload, name);
	tc_scan_string(payload, clock);
	if (payload->overrun || contents->head_only)
		return 0;
	buffer = tc_contents_add_buffer(contents, name, offset, err);
	if (!buffer)
		return -1;
	tc_buffer_set_clock(buffer, clock);
	missing = expect_section(contents, offset, id, &section, &damage);
	buffer->compressed = contents->format.compression != TC_COMPRESSION_NONE &&
			     (missing || section.flags & TC_SECTION_COMPRESSED);
	if (id == TC_SECTION_TEXT) {
		buffer->is_text = true;
		buffer->text = missing ? (struct tc_span){ 0 } : section.body;
	} else if (read_cpu_table(contents, buffer, payload, err)) {
		return -1;
	}
	return tc_contents_tolerate(contents, missing, &damage);
}

/* SCAN is narrowed to the option's payload. */
static int read_option(struct tc_contents *contents, uint16_t id, struct tc_scan *scan,
		       uint64_t *next, struct tc_error *err)
{
	const uint64_t at = scan->at;
	int result = 0;

	if (id == TC_SECTION_OPTIONS)
		*next = tc_scan_integer(scan, 8);
	else if (id == TC_SECTION_PAGES || id == TC_SECTION_TEXT)
		result = read_buffer_option(contents, id, scan, err);
	else if (tc_block_kind(id))
		result = read_block_pointer(contents, (uint16_t)tc_block_kind(id)->id, scan, err);
	else
		result =
			tc_read_plain_option(contents, id, (uint32_t)tc_scan_left(scan), scan, err);
	if (!result && scan->overrun)
		return tc_damaged(err, at, "option %u is too short", id);
	return result;
}

static int read_options(struct walk *walk, const struct tc_section *section, uint64_t *next,
			struct tc_error *err)
{
	struct tc_contents *contents = walk->contents;
	TC_AUTO_BUF struct tc_buf storage = { 0 };
	struct tc_scan scan;
	uint16_t id;

	*next = 0;
	if (!tc_map_put(&walk->visited, section->body.offset, walk))
		return tc_fail_memory(err);
	if (tc_open_section(contents, section, &scan, &storage, err))
		return -1;
	do {
		const uint64_t end = scan.end;
		uint64_t size, after;

		id = (uint16_t)tc_scan_integer(&scan, 2);
		size = tc_scan_integer(&scan, 4);
		if (!tc_scan_skip(&scan, size))
			return tc_contents_check(contents, &scan, "the options", err);
		/* Sections that overlap could otherwise have the same options read without end. */
		if (++contents->options_seen > TC_MAX_OPTIONS)
			return tc_damaged(err, scan.at, "more than %d options", TC_MAX_OPTIONS);
		after = scan.end = scan.at;
		scan.at -= size;
		if (tc_contents_tolerate(contents, read_option(contents, id, &scan, next, err),
					 err))
			return -1;
		scan.at = after;
		scan.end = end;
		scan.overrun = false;
	} while (id != TC_SECTION_OPTIONS);
	return 0;
}

static int follow_chain(struct walk *walk, struct tc_error *err)
{
	struct tc_contents *contents = walk->contents;
	uint64_t offset = contents->first_options;

	if (!offset && !contents->head_only)
		return tc_damaged(err, contents->first_block - 8, "the file was never finished");
	while (offset) {
		struct tc_section section;

		if (expect_section(contents, offset, TC_SECTION_OPTIONS, &section, err))
			return -1;
		if (tc_map_get(&walk->visited, section.body.offset) ||
		    walk->visited.count >= TC_MAX_SECTIONS)
			return tc_damaged(err, offset, "the chain of options does not end");
		contents->chain_length++;
		if (read_options(walk, &section, &offset, err))
			return -1;
	}
	return 0;
}

/* Takes in a section of metadata that the chain did not lead to. */
static int adopt_metadata(struct walk *walk, const struct tc_section *section, struct tc_error *err)
{
	struct tc_contents *contents = walk->contents;
	uint64_t next;

	if (section->id < TC_SECTION_ID_LIMIT && tc_block_kind(section->id) &&
	    !contents->blocks[section->id].body.offset)
		contents->blocks[section->id] = *section;
	if (section->id != TC_SECTION_OPTIONS || tc_map_get(&walk->visited, section->body.offset))
		return 0;
	return read_options(walk, section, &next, err);
}

static int adopt_buffer(struct walk *walk, const struct tc_section *section, struct tc_error *err)
{
	const uint64_t offset = section->body.offset - TC_SECTION_HEADER_SIZE;
	struct tc_contents *contents = walk->contents;
	struct tc_stored_buffer *top = contents->buffers.items;

	if (section->id != TC_SECTION_PAGES && section->id != TC_SECTION_TEXT)
		return 0;
	for (size_t i = 0; i < contents->buffers.count; i++)
		if (top[i].section == offset)
			return 0;
	tc_contents_tolerate(contents, tc_damaged(err, offset, "no option describes this buffer"),
			     err);
	if (section->id == TC_SECTION_PAGES)
		return tc_salvage_pages(contents, section, err);
	if (!tc_contents_add_buffer(contents, "", offset, err))
		return -1;
	top->is_text = true;
	top->compressed = section->flags & TC_SECTION_COMPRESSED;
	top->text = section->body;
	return 0;
}

static int visit_sections(struct walk *walk,
			  int (*visit)(struct walk *, const struct tc_section *, struct tc_error *),
			  struct tc_error *err)
{
	struct tc_contents *contents = walk->contents;
	const uint64_t file_size = contents->source.size;
	uint64_t offset = contents->first_block;

	for (unsigned count = 0; offset < file_size && count < TC_MAX_SECTIONS; count++) {
		struct tc_section section;
		uint64_t room;

		if (tc_read_section(contents, offset, &section, err))
			return -1;
		room = file_size - section.body.offset;
		/* Zeros are padding, as a block device or a preallocated file leaves. */
		if (section.id == TC_SECTION_OPTIONS && !section.body.size)
			break;
		/* A writer that died never came back to fill in the size. */
		if (section.id == TC_SECTION_PAGES && !section.body.size && contents->damage.met)
			section.body.size = room;
		if (section.body.size > room) {
			tc_contents_tolerate(contents, tc_contents_cut(contents, "a section", err),
					     err);
			section.body.size = room;
		}
		if (tc_contents_tolerate(contents, visit(walk, &section, err), err))
			return -1;
		offset = section.body.offset + section.body.size;
	}
	return 0;
}

static int locate_everything(struct walk *walk, struct tc_error *err)
{
	struct tc_contents *contents = walk->contents;

	if (tc_contents_tolerate(contents, follow_chain(walk, err), err))
		return -1;
	if ((contents->damage.met || contents->head_only) &&
	    tc_contents_tolerate(contents, visit_sections(walk, adopt_metadata, err), err))
		return -1;
	if (contents->head_only)
		return 0;
	return tc_contents_tolerate(contents, visit_sections(walk, adopt_buffer, err), err);
}

int tc_read_version7(struct tc_contents *contents, struct tc_error *err)
{
	struct walk walk = { contents };
	const int result = locate_everything(&walk, err);

	tc_map_free(&walk.visited, NULL);
	if (result)
		return -1;
	for (size_t i = 0; i < TC_BLOCK_KINDS; i++) {
		const struct tc_block_kind *kind = &tc_block_kinds[i];

		if (!(contents->meta.deferred & 1U << kind->part) &&
		    tc_contents_tolerate(contents, tc_load_block(contents, kind, err), err))
			return -1;
	}
	if (!contents->blocks[TC_SECTION_HEADERS].body.offset)
		return tc_contents_cut(contents, "the metadata", err);
	if (!contents->head_only && contents->buffers.count == 1 &&
	    !contents->buffers.items->described)
		return tc_contents_cut(contents, "the description of its buffers", err);
	return 0;
}
