/*
 * What a file holds and where: the result of reading all of it but the pages. Private to the
 * container.
 */
#pragma once

#include "base/damage.h"
#include "container/codec.h"
#include "container/reader.h"
#include "container/scan.h"

struct tc_section {
	uint16_t id, flags;
	uint32_t description;
	struct tc_span body;
};

struct tc_stored_buffer {
	struct tc_buffer_info info; /* its strings are `name` and `clock` */
	char *name, *clock;
	bool described; /* only the top buffer exists without the file saying so */
	bool compressed;
	bool is_text;
	struct tc_span text;
	uint64_t section; /* the offset that its option gave */
};

/* A CPU that has pages. */
struct tc_stored_cpu {
	uint32_t buffer, cpu;
	struct tc_span span;
};

struct tc_contents {
	struct tc_input source;
	bool head_only; /* a protocol's head, which has no buffers */

	struct tc_file_format format;
	char compression_version[TC_MAX_NAME];
	uint64_t first_block;	/* where the initial header ends */
	uint64_t first_options; /* 0 if there are none */
	size_t chain_length;	/* version 7: the options sections that it leads through */
	struct tc_metadata meta;
	struct tc_section blocks[TC_SECTION_ID_LIMIT]; /* by id; absent if the offset is 0 */
	TC_ARRAY(struct tc_stored_buffer) buffers;
	TC_ARRAY(struct tc_stored_cpu) cpus; /* by buffer, then number */

	struct tc_codec codec;
	uint64_t metadata_size, options_seen; /* so far, for the limits */
	struct tc_first_damage damage;
};

/* Orders struct tc_stored_cpu by buffer, then number. */
int tc_compare_cpus(const void *left, const void *right);

/* Adds the top buffer, once the page size is known. */
int tc_contents_start(struct tc_contents *contents, struct tc_error *err);
/* Once all is read: orders and checks the CPUs, and gives each buffer its name and clock. */
void tc_contents_complete(struct tc_contents *contents);
void tc_contents_free(struct tc_contents *contents);

void tc_damage_set(struct tc_error *err, uint64_t offset, const char *format, ...) TC_PRINTF(3, 4);
#define tc_damaged(err, offset, ...) (tc_damage_set(err, offset, __VA_ARGS__), tc_failed())
/* Makes damage at OFFSET of an error that gives only the cause. */
int tc_damaged_by(struct tc_error *err, uint64_t offset);
/* The file ends before the end of WHAT. */
int tc_contents_cut(const struct tc_contents *contents, const char *what, struct tc_error *err);
/* Fails if SCAN, which was reading WHAT from the file, has overrun. */
int tc_contents_check(const struct tc_contents *contents, const struct tc_scan *scan,
		      const char *what, struct tc_error *err);
/* tc_pass_damage, into `damage`. */
int tc_contents_tolerate(struct tc_contents *contents, int result, const struct tc_error *err);

void tc_contents_scan(const struct tc_contents *contents, struct tc_scan *scan, uint64_t offset,
		      uint64_t size);

/* Lends the new buffer, until the next is added. OFFSET is for messages. */
struct tc_stored_buffer *tc_contents_add_buffer(struct tc_contents *contents, const char *name,
						uint64_t offset, struct tc_error *err);
void tc_buffer_set_clock(struct tc_stored_buffer *buffer, const char *text);
int tc_contents_add_cpu(struct tc_contents *contents, const struct tc_stored_buffer *buffer,
			uint32_t cpu, struct tc_span span, struct tc_error *err);
