#include "container/parse.h"

#include <ctype.h>

#include "container/blocks.h"
#include "container/identify.h"
#include "container/versions.h"

/* Makes text from the file fit to be quoted in a message. */
static const char *quotable(char *text)
{
	for (char *c = text; *c; c++)
		if (!isprint((unsigned char)*c))
			*c = '?';
	return text;
}

static int read_initial_header(struct tc_contents *contents, struct tc_error *err)
{
	struct tc_metadata *meta = &contents->meta;
	char version[TC_MAX_NAME], compression[TC_MAX_NAME] = "none";
	struct tc_scan scan;
	uint64_t byte_order;

	tc_contents_scan(contents, &scan, TC_MAGIC_SIZE, UINT64_MAX);
	tc_scan_string(&scan, version);
	if (!scan.overrun && strcmp(version, "6") != 0 && strcmp(version, "7") != 0) {
		tc_error_set(err, ENOTSUP, "file version '%.16s' is not known", quotable(version));
		return tc_hint(err, "Have its maker convert it, with --file-version 7.");
	}
	contents->format.version = version[0] == '6' ? 6 : 7;
	byte_order = tc_scan_integer(&scan, 1);
	meta->big_endian = scan.big_endian = byte_order;
	meta->long_size = (uint8_t)tc_scan_integer(&scan, 1);
	meta->page_size = (uint32_t)tc_scan_integer(&scan, 4);
	if (contents->format.version == 7) {
		tc_scan_string(&scan, compression);
		tc_scan_string(&scan, contents->compression_version);
		contents->first_options = tc_scan_integer(&scan, 8);
	}
	contents->first_block = scan.at;
	if (tc_contents_check(contents, &scan, "the file's header", err))
		return -1;
	if (byte_order > 1)
		return tc_damaged(err, TC_MAGIC_SIZE + 2, "the byte order is neither 0 nor 1");
	if (meta->long_size != 4 && meta->long_size != 8)
		return tc_damaged(err, TC_MAGIC_SIZE + 3, "a long of %u bytes", meta->long_size);
	if (meta->page_size < TC_MIN_PAGE_SIZE || meta->page_size > TC_MAX_PAGE_SIZE)
		return tc_damaged(err, TC_MAGIC_SIZE + 4, "pages of %u bytes", meta->page_size);
	if (!tc_compression_named(compression, &contents->format.compression)) {
		tc_error_set(err, ENOTSUP, "compression '%.16s' is not known",
			     quotable(compression));
		return tc_hint(err, "Have its maker convert it, with --compression zstd.");
	}
	contents->codec = (struct tc_codec){ contents->format.compression, meta->big_endian };
	return 0;
}

/* A damaged part is left empty: the events can be read without it. */
static int load_part(void *context, enum tc_part part, TC_UNUSED struct tc_buf *out,
		     struct tc_error *err)
{
	struct tc_contents *contents = context;
	const struct tc_block_kind *kind = tc_block_kinds;

	while (kind->part != part)
		kind++;
	return tc_contents_tolerate(contents, tc_load_block(contents, kind, err), err);
}

int tc_contents_read(struct tc_contents *contents, struct tc_error *err)
{
	int result;

	if (tc_identify(&contents->source, err) || read_initial_header(contents, err) ||
	    tc_contents_start(contents, err))
		return -1;
	contents->meta.load = load_part;
	contents->meta.load_context = contents;
	contents->meta.deferred =
		1U << TC_PART_KALLSYMS | 1U << TC_PART_BTF | 1U << TC_PART_MODULES;
	result = contents->format.version == 6 ? tc_read_version6(contents, err)
					       : tc_read_version7(contents, err);
	if (tc_contents_tolerate(contents, result, err))
		return -1;
	tc_contents_complete(contents);
	return 0;
}
