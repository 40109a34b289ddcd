/* Takes the trace out of a compressed file or an archive, through libarchive. */
#pragma once

#include "base/array.h"
#include "base/damage.h"
#include "import/scratch.h"

/* The members data.N of an archive, one after another: perf record --threads makes such files. */
struct tc_unpacked_parts {
	struct tc_scratch all;
	TC_ARRAY(uint64_t) sizes;
};

/*
 * Writes to the empty OUT what the regular file FD holds: all of a compressed file, or the one
 * trace among an archive's members. If it breaks off, OUT has the part before, and DAMAGE says why.
 */
int tc_unpack(int fd, struct tc_scratch *out, struct tc_unpacked_parts *parts,
	      struct tc_first_damage *damage, struct tc_error *err);
