/* A new file that takes its name only once it is whole, so that no failure harms an older one. */
#pragma once

#include <limits.h>

#include "base/error.h"

/* What to do about a file that has the name already. */
enum tc_existing {
	TC_EXISTING_REPLACE,
	TC_EXISTING_KEEP_OLD, /* it becomes NAME.old */
	TC_EXISTING_AVOID,    /* the new file takes a free name: trace.1.dat, trace.2.dat... */
};

struct tc_output {
	int fd;
	char path[PATH_MAX]; /* after tc_output_commit, the name that it got */
	char draft[PATH_MAX];
};

/* Whether PATH can become a regular file. */
int tc_output_check(const char *path, struct tc_error *err);

bool tc_same_file(const char *path, const char *other);

int tc_output_open(struct tc_output *output, const char *path, struct tc_error *err);
int tc_output_commit(struct tc_output *output, enum tc_existing existing, struct tc_error *err);
/* Closes it, and removes it unless it was committed. It accepts a failed open, and { .fd = -1 }. */
void tc_output_close(struct tc_output *output);

/* Moves the whole file FROM to PATH, which gets the name that it took. */
int tc_output_move(const char *from, char path[static PATH_MAX], enum tc_existing existing,
		   struct tc_error *err);
