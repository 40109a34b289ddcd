#include "container/format.h"

#include <strings.h>
#include <zlib.h>
#include <zstd.h>

#include "container/layout.h"

const struct tc_block_kind tc_block_kinds[TC_BLOCK_KINDS] = {
	{ "headers", TC_SECTION_HEADERS, TC_PART_COUNT },
	{ "ftrace events", TC_SECTION_FTRACE_FORMATS, TC_PART_COUNT },
	{ "events format", TC_SECTION_EVENT_FORMATS, TC_PART_COUNT },
	{ "kallsyms", TC_SECTION_KALLSYMS, TC_PART_KALLSYMS, 4 },
	{ "printk", TC_SECTION_PRINTK, TC_PART_PRINTK, 4 },
	{ "command lines", TC_SECTION_CMDLINES, TC_PART_CMDLINES, 8 },
	{ "BTF", TC_SECTION_BTF, TC_PART_BTF, 0, TC_OPTION_PLAIN_BTF },
	{ "modules", TC_SECTION_MODULES, TC_PART_MODULES, 0, TC_OPTION_PLAIN_MODULES },
};

const struct tc_block_kind *tc_block_kind(uint16_t id)
{
	for (size_t i = 0; i < TC_BLOCK_KINDS; i++)
		if (tc_block_kinds[i].id == id || (id && tc_block_kinds[i].plain_option == id))
			return &tc_block_kinds[i];
	return NULL;
}

char *tc_chosen_clock(const char *text)
{
	const char *bracket = strchr(text, '['), *word = bracket ? bracket + 1 : text;
	const size_t length = strcspn(word, "] \n");

	return length && length < TC_MAX_NAME / 2 ? strndup(word, length) : NULL;
}

const char *tc_compression_name(enum tc_compression compression)
{
	static const char *const names[] = { "none", "zlib", "zstd" };

	return names[compression];
}

const char *tc_compression_version(enum tc_compression compression)
{
	if (compression == TC_COMPRESSION_NONE)
		return "";
	return compression == TC_COMPRESSION_ZLIB ? zlibVersion() : ZSTD_versionString();
}

bool tc_compression_named(const char *name, enum tc_compression *compression)
{
	for (*compression = 0; *compression <= TC_COMPRESSION_ZSTD; ++*compression)
		if (strcasecmp(name, tc_compression_name(*compression)) == 0)
			return true;
	return false;
}

int tc_file_format_choose(struct tc_file_format *format, unsigned version, const char *compression,
			  struct tc_error *err)
{
	format->version = version ? version : 7;
	if (format->version != 6 && format->version != 7) {
		tc_error_set(err, EINVAL, "there is no file version %u", version);
		return tc_hint(err, "Use 6 or 7.");
	}
	if (!compression || strcasecmp(compression, "any") == 0) {
		format->compression = version == 6 ? TC_COMPRESSION_NONE : TC_COMPRESSION_ZSTD;
		return 0;
	}
	if (!tc_compression_named(compression, &format->compression)) {
		tc_error_set(err, EINVAL, "there is no compression '%s'", compression);
		return tc_hint(err, "Use zstd, zlib, none or any.");
	}
	if (version == 6 && format->compression != TC_COMPRESSION_NONE) {
		tc_error_set(err, EINVAL, "file version 6 cannot be compressed");
		return tc_hint(err, "Use --file-version 7, or --compression none.");
	}
	return 0;
}
