/* Reads a file of version 6, where one thing follows another. */
#include <inttypes.h>

#include "container/blocks.h"
#include "container/versions.h"

static int read_blocks(struct tc_contents *contents, struct tc_scan *scan, struct tc_error *err)
{
	for (size_t i = 0; i < TC_V6_BLOCK_KINDS; i++) {
		const struct tc_block_kind *kind = &tc_block_kinds[i];
		const uint64_t start = scan->at;

		/* Some clients of the oldest protocol stop here. */
		if (kind->id == TC_SECTION_CMDLINES && contents->head_only && !tc_scan_left(scan))
			break;
		if (kind->id == TC_SECTION_KALLSYMS) {
			tc_scan_skip(scan, tc_scan_integer(scan, kind->length_size));
			if (tc_contents_check(contents, scan, "the kernel's symbols", err))
				return -1;
		} else if (tc_read_block(contents, kind, scan, err)) {
			return -1;
		}
		contents->blocks[kind->id].body = (struct tc_span){ start, scan->at - start };
	}
	return 0;
}

static int read_instance_option(struct tc_contents *contents, struct tc_scan *scan, uint32_t size,
				struct tc_error *err)
{
	const uint64_t at = scan->at;
	char name[TC_MAX_NAME];
	struct tc_scan payload;
	uint64_t offset;

	tc_contents_scan(contents, &payload, at, size);
	offset = tc_scan_integer(&payload, 8);
	tc_scan_string(&payload, name);
	if (!tc_scan_skip(scan, size) || contents->head_only)
		return 0;
	if (!*name)
		return tc_damaged(err, at, "an instance has no name");
	return tc_contents_add_buffer(contents, name, offset, err) ? 0 : -1;
}

static int read_options(struct tc_contents *contents, struct tc_scan *scan, struct tc_error *err)
{
	uint16_t id;

	while ((id = (uint16_t)tc_scan_integer(scan, 2))) {
		const uint32_t size = (uint32_t)tc_scan_integer(scan, 4);

		if (id == TC_SECTION_PAGES
			    ? tc_contents_tolerate(contents,
						   read_instance_option(contents, scan, size, err),
						   err)
			    : tc_read_plain_option(contents, id, size, scan, err))
			return -1;
	}
	return tc_contents_check(contents, scan, "the options", err);
}

static void read_clock(struct tc_stored_buffer *buffer, struct tc_scan *scan)
{
	const uint64_t size = tc_scan_integer(scan, 8);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (size < TC_MAX_NAME)
		tc_scan_bytes(scan, size, &text);
	tc_buffer_set_clock(buffer, tc_buf_text(&text));
}

static int read_buffer(struct tc_contents *contents, struct tc_stored_buffer *buffer,
		       struct tc_error *err)
{
	struct tc_scan scan;

	tc_contents_scan(contents, &scan, buffer->section, UINT64_MAX);
	if (tc_scan_accept(&scan, TC_LABEL_LATENCY)) {
		buffer->is_text = true;
		buffer->text = (struct tc_span){ scan.at, tc_scan_left(&scan) };
		return 0;
	}
	if (!tc_scan_accept(&scan, TC_LABEL_PAGES) && tc_scan_skip(&scan, TC_LABEL_SIZE))
		return tc_damaged(err, buffer->section, "a buffer should start here");
	for (uint32_t cpu = 0; cpu < contents->meta.cpus; cpu++) {
		struct tc_span span;

		span.offset = tc_scan_integer(&scan, 8);
		span.size = tc_scan_integer(&scan, 8);
		if (tc_contents_add_cpu(contents, buffer, cpu, span, err))
			return -1;
	}
	if (tc_contents_check(contents, &scan, "a buffer's table of CPUs", err))
		return -1;
	if (tc_metadata_option(&contents->meta, TC_OPTION_TRACECLOCK))
		read_clock(buffer, &scan);
	return 0;
}

int tc_read_version6(struct tc_contents *contents, struct tc_error *err)
{
	struct tc_scan scan;
	uint64_t cpus;

	tc_contents_scan(contents, &scan, contents->first_block, UINT64_MAX);
	if (read_blocks(contents, &scan, err))
		return -1;
	if (contents->head_only && !tc_scan_left(&scan))
		return 0;
	cpus = tc_scan_integer(&scan, 4);
	if (tc_contents_check(contents, &scan, "the number of CPUs", err))
		return -1;
	if (cpus > TC_MAX_CPUS)
		return tc_damaged(err, scan.at - 4, "%" PRIu64 " CPUs, of at most %d", cpus,
				  TC_MAX_CPUS);
	contents->meta.cpus = (uint32_t)cpus;
	if (tc_scan_accept(&scan, TC_LABEL_OPTIONS)) {
		contents->first_options = scan.at;
		if (read_options(contents, &scan, err))
			return -1;
	}
	if (contents->head_only)
		return 0;
	if (!tc_contents_add_buffer(contents, "", scan.at, err))
		return -1;
	for (size_t i = 0; i < contents->buffers.count; i++)
		if (tc_contents_tolerate(
			    contents, read_buffer(contents, &contents->buffers.items[i], err), err))
			return -1;
	return 0;
}
