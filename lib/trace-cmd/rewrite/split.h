/* Cuts a trace into pieces that each stand alone. Times are those that a report shows. */
#pragma once

#include "container/reader.h"

enum tc_split_unit {
	TC_SPLIT_NO_LIMIT,
	TC_SPLIT_NANOSECONDS,
	TC_SPLIT_EVENTS, /* of each buffer */
	TC_SPLIT_PAGES,	 /* of each CPU */
};

/* A buffer to keep, and its name in the pieces. "" is the top one. */
struct tc_split_buffer {
	const char *name, *new_name;
};

struct tc_split_options {
	const char *output; /* with `repeats`, the pieces are OUTPUT.0001 and on */
	uint64_t from, to;  /* both included */
	enum tc_split_unit unit;
	uint64_t limit; /* the size of a piece */
	bool per_cpu;	/* the limit holds for each CPU on its own */
	bool repeats;
	bool one_cpu;
	uint32_t cpu;
	const struct tc_split_buffer *buffers; /* none: all of them */
	size_t buffer_count;
	void (*written)(const char *path); /* may be NULL */
};

/* Of a damaged input it writes what can be read, and then fails. */
int tc_split(struct tc_reader *input, const struct tc_split_options *options,
	     const struct tc_log *log, struct tc_error *err);
