/* perf.data: a file, the pipe form, or the folder that perf record --threads makes. */
#pragma once

#include "import/builder.h"
#include "import/unpack.h"

/* Fills the zeroed IMPORT from FD, and any PARTS that were packed with it. KALLSYMS is as in struct
 * tc_import_options. */
int tc_import_perf(struct tc_import *import, int fd, const struct tc_unpacked_parts *parts,
		   const struct tc_buf *kallsyms, struct tc_error *err);

bool tc_is_perf_folder(int fd);
