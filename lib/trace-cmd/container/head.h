/* The beginning of a trace.dat, up to its buffers, in memory: what the protocols carry. */
#pragma once

#include "base/metadata.h"
#include "container/format.h"

enum tc_head_form {
	TC_HEAD_V6_TASKS,   /* version 6 through the task names: no CPU count and no options */
	TC_HEAD_V6_OPTIONS, /* version 6 through the end of the options */
	TC_HEAD_V7,	    /* version 7 through one options section, as a listener expects */
	TC_HEAD_V7_STRINGS, /* the same and a strings section, as an agent sends */
};

/* Fills the empty OUT. Version 6 ignores COMPRESSION, and has no place for BTF and modules. */
int tc_head_encode(struct tc_metadata *meta, enum tc_head_form form,
		   enum tc_compression compression, struct tc_buf *out, struct tc_error *err);

/*
 * Fills the empty META from a head of any form; nothing is deferred. Version 6 may also end before
 * the task names. Version 7 may have further sections, as when two runs of it are joined. `cpus` is
 * 0 if the head does not say. FORMAT may be NULL. After a failure, free META all the same.
 */
int tc_head_decode(const void *data, size_t size, struct tc_metadata *meta,
		   struct tc_file_format *format, struct tc_error *err);

/* META's options as bare records of id, size and payload, in META's byte order. */
int tc_options_encode(const struct tc_metadata *meta, struct tc_buf *out, struct tc_error *err);
/* Adds such records to META. */
int tc_options_decode(const void *data, size_t size, struct tc_metadata *meta,
		      struct tc_error *err);
