/*
 * Where a command's product goes: standard output, or a file or folder that appears only when
 * whole, and is no more open than the traces that were read.
 */
#pragma once

#include "base/buf.h"
#include "container/output.h"
#include "report/inputs.h"

struct target {
	int fd;		    /* of a file */
	const char *folder; /* to fill, for a folder */
	struct tc_output output;
};

#define TARGET_INIT                                                                                \
	{                                                                                          \
		.fd = -1, .output.draft.fd = -1                                                    \
	}

/* PATH is NULL or "-" for standard output. Check it before long work, if it is opened after. */
int target_check_file(const char *path, struct tc_error *err);
int target_open_file(struct target *target, const struct reading *reading, struct cli *cli,
		     const char *path);
/* PATH must not exist, or be empty. */
int target_open_folder(struct target *target, const struct reading *reading, struct cli *cli,
		       const char *path);
int target_commit(struct target *target, struct tc_error *err);
/* Removes what was not committed. */
void target_close(struct target *target);

/* All of the above for one file whose TEXT is at hand. */
int target_write(const struct reading *reading, struct cli *cli, const char *path,
		 const struct tc_buf *text);
