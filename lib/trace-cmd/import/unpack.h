/* Takes the trace out of a compressed file or an archive, through libarchive. */
#pragma once

#include "base/damage.h"
#include "import/scratch.h"

/*
 * Writes to the empty OUT what the regular file FD holds: all of a compressed file, or the one
 * trace among an archive's members. If it breaks off, OUT has the part before, and DAMAGE says why.
 */
int tc_unpack(int fd, struct tc_scratch *out, struct tc_first_damage *damage, struct tc_error *err);
