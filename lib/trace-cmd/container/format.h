/* The choices about how a trace is stored, as against what it holds. */
#pragma once

#include "base/error.h"

enum tc_compression {
	TC_COMPRESSION_NONE,
	TC_COMPRESSION_ZLIB,
	TC_COMPRESSION_ZSTD,
};

struct tc_file_format {
	unsigned version; /* 6 or 7 */
	enum tc_compression compression;
};

/*
 * From what a user gave. VERSION 0 is 7. COMPRESSION is a name in any letter case; NULL or "any" is
 * the best that the version can hold.
 */
int tc_file_format_choose(struct tc_file_format *format, unsigned version, const char *compression,
			  struct tc_error *err);

const char *tc_compression_name(enum tc_compression compression);
bool tc_compression_named(const char *name, enum tc_compression *compression);
/* Of the library in use; "" for none. */
const char *tc_compression_version(enum tc_compression compression);
