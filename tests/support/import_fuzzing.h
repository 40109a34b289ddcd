/* What the fuzzers of the importers share. */
#pragma once

#include "import/builder.h"

/*
 * Gives the bytes to IMPORTER as a file. Aborts unless they are refused with a message, or become a
 * sound trace.dat that has each event that was added, in order on its CPU.
 */
void fuzz_importer(int (*importer)(struct tc_import *import, int fd, struct tc_error *err),
		   const uint8_t *data, size_t size);
