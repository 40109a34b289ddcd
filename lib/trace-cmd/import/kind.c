#include "import/kind.h"

#include <string.h>

#include "container/layout.h"

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1

static const struct {
	enum tc_input_kind kind;
	const char *bytes;
	size_t size, offset;
} signatures[] = {
	{ TC_KIND_TRACE_DAT, TC_MAGIC, 3 },
	{ TC_KIND_PERF_DATA, SIGNATURE("PERFILE2") },
	{ TC_KIND_PERF_DATA, SIGNATURE("2ELIFREP") },
	{ TC_KIND_PACKED, SIGNATURE("\x1f\x8b") },
	{ TC_KIND_PACKED, SIGNATURE("\3757zXZ") },
	{ TC_KIND_PACKED, SIGNATURE("\x28\xb5\x2f\xfd") },
	{ TC_KIND_PACKED, SIGNATURE("\x50\x2a\x4d\x18") }, /* pzstd starts with a skippable frame */
	{ TC_KIND_PACKED, SIGNATURE("\x04\x22\x4d\x18") }, /* lz4 */
	{ TC_KIND_PACKED, SIGNATURE("1AY&SY"), 4 },	   /* bzip2 */
	{ TC_KIND_PACKED, SIGNATURE("PK\3\4") },
	{ TC_KIND_PACKED, SIGNATURE("ustar\0"), 257 },
	{ TC_KIND_PACKED, SIGNATURE("ustar  \0"), 257 },
};

/* A serial console's log has a few stray bytes. */
static bool is_text(const uint8_t *bytes, size_t size)
{
	size_t odd = 0;

	for (size_t i = 0; i < size; i++)
		odd += bytes[i] < ' ' && (!bytes[i] || !strchr("\t\n\r\b\f\033", bytes[i]));
	return size && odd <= size / 32;
}

enum tc_input_kind tc_input_kind(const void *start, size_t size)
{
	for (size_t i = 0; i < TC_COUNT(signatures); i++)
		if (size >= signatures[i].offset + signatures[i].size &&
		    memcmp((const char *)start + signatures[i].offset, signatures[i].bytes,
			   signatures[i].size) == 0)
			return signatures[i].kind;
	return is_text(start, size) ? TC_KIND_TEXT : TC_KIND_OTHER;
}
