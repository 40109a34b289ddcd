/* Copies a trace, page for page, into a file of any version and compression. */
#pragma once

#include "container/reader.h"

/*
 * Writes READER's buffers and its metadata, as the caller has left it, to PATH, which may be the
 * file being read. From a damaged file it copies what can be read, marks the result as cut short,
 * and returns 1 with the damage in ERR. A trace at PATH is kept as PATH.old, unless the new file
 * holds all that it did.
 */
int tc_convert(struct tc_reader *reader, const char *path, struct tc_file_format format,
	       const struct tc_log *log, struct tc_error *err);
