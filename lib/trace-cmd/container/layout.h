/* The numbers and words of the file format, which trace-cmd.dat(5) describes. */
#pragma once

#include "base/metadata.h"

#define TC_MAGIC "\027\010\104tracing"
#define TC_MAGIC_SIZE (sizeof(TC_MAGIC) - 1)

/* Version 6 says what comes next with one of these, NUL included. */
#define TC_LABEL_OPTIONS "options  "
#define TC_LABEL_LATENCY "latency  "
#define TC_LABEL_PAGES "flyrecord"
#define TC_LABEL_SIZE sizeof(TC_LABEL_PAGES)

/* A section, and the option that points to it, have the same id. */
enum tc_section_id {
	TC_SECTION_OPTIONS = 0,
	TC_SECTION_PAGES = 3,
	TC_SECTION_STRINGS = 15,
	TC_SECTION_HEADERS = 16,
	TC_SECTION_FTRACE_FORMATS = 17,
	TC_SECTION_EVENT_FORMATS = 18,
	TC_SECTION_KALLSYMS = 19,
	TC_SECTION_PRINTK = 20,
	TC_SECTION_CMDLINES = 21,
	TC_SECTION_TEXT = 22,
	TC_SECTION_BTF = 23,
	TC_SECTION_MODULES = 25,
	TC_SECTION_ID_LIMIT,
};

#define TC_SECTION_COMPRESSED 1
#define TC_SECTION_HEADER_SIZE 16
#define TC_OPTION_HEADER_SIZE 6
#define TC_BLOCK_HEADER_SIZE 8
#define TC_BLOCK_COUNT_SIZE 4

/* The limits on what a file may claim, beside those of base/metadata.h. */
#define TC_MAX_NAME 1024
#define TC_MAX_FORMATS 65536
#define TC_MAX_OPTIONS 262144
#define TC_MAX_RUNS 262144 /* CPUs, over all buffers */
#define TC_MAX_SECTIONS 16384
#define TC_MAX_METADATA (512 * TC_MIB)
#define TC_MAX_TEXT TC_GIB
/* How far metadata or text of more than TC_SMALL_BLOCK bytes may be compressed. */
#define TC_MAX_RATIO 1000
#define TC_SMALL_BLOCK TC_MIB
/* What one chunk from each CPU may need at once. */
#define TC_MAX_CHUNK_MEMORY TC_GIB

/* A block of metadata: one section in version 7, while version 6 has them back to back. */
struct tc_block_kind {
	const char *description;
	enum tc_section_id id;
	enum tc_part part;     /* TC_PART_COUNT if the block is not just one part */
	uint8_t length_size;   /* of the number in front of that part */
	uint16_t plain_option; /* not 0: what points to the section if it is not compressed */
};

/* In the order of the file. */
#define TC_BLOCK_KINDS 8
#define TC_V6_BLOCK_KINDS 6
extern const struct tc_block_kind tc_block_kinds[TC_BLOCK_KINDS];

/* NULL if ID is not that of a block, or of an option that points to one. */
const struct tc_block_kind *tc_block_kind(uint16_t id);

/* Such an option describes one file's layout, so it is never copied to another. */
static inline bool tc_is_layout_option(uint16_t id)
{
	return id == TC_SECTION_OPTIONS || id == TC_SECTION_PAGES || id == TC_SECTION_STRINGS ||
	       id == TC_SECTION_TEXT || id == TC_OPTION_CPU_COUNT || id == TC_OPTION_PADDING ||
	       tc_block_kind(id);
}

/*
 * Gives the caller the clock that TEXT names, alone or in brackets in the kernel's list; or NULL.
 */
char *tc_chosen_clock(const char *text);

static inline uint64_t tc_round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit * unit;
}
