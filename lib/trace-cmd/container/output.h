/*
 * The one way to create an output. It is private unless asked otherwise, it takes its name only
 * once it is whole, and a trace that had the name is kept.
 *
 *	TC_AUTO_OUTPUT(output);
 *
 *	if (tc_output_open(&output, path, &options, err) || write_to(output.draft.fd, err))
 *		return -1;
 *	return tc_output_commit(&output, err);
 */
#pragma once

#include "base/error.h"
#include "container/draft.h"

/* What to do about a file that has the name already. */
enum tc_existing {
	/* A trace takes the first free name of NAME.old, NAME.old.1...; any other file goes. */
	TC_EXISTING_SPARE_TRACE,
	TC_EXISTING_KEEP_OLD, /* it becomes NAME.old, in place of an older one */
	TC_EXISTING_AVOID,    /* the new file takes a free name: trace.1.dat, trace.2.dat... */
	TC_EXISTING_REPLACE,  /* the caller knows that nothing is lost with it */
};

struct tc_output_options {
	struct tc_permissions permissions;
	enum tc_existing existing;
	const struct tc_log *log; /* hears of a trace that was spared */
};

struct tc_output {
	struct tc_draft draft; /* write to its `fd` or, for a folder, fill its `path` */
	struct tc_output_options options;
	char path[PATH_MAX]; /* once published, the name that it got */
	bool is_published;
};

#define TC_AUTO_OUTPUT(name) TC_AUTO(tc_output_close) struct tc_output name = { .draft.fd = -1 }

/* Whether PATH can become a regular file. */
int tc_output_check(const char *path, struct tc_error *err);
int tc_output_open(struct tc_output *output, const char *path,
		   const struct tc_output_options *options, struct tc_error *err);

/*
 * The same for output that is written from start to end, so that PATH may also be a device, a pipe,
 * or NULL or "-" for standard output.
 */
int tc_output_check_stream(const char *path, struct tc_error *err);
int tc_output_open_stream(struct tc_output *output, const char *path,
			  const struct tc_output_options *options, struct tc_error *err);

/* A folder of files. PATH must not exist, or be an empty folder. */
int tc_output_open_folder(struct tc_output *output, const char *path,
			  const struct tc_output_options *options, struct tc_error *err);

/* Gives the output its name and leaves it open, for text that is read while it grows. */
int tc_output_publish(struct tc_output *output, struct tc_error *err);
/* Publishes it, if that is still to do, and closes it. */
int tc_output_commit(struct tc_output *output, struct tc_error *err);
/* One that was not published leaves nothing behind. It accepts one that failed to open. */
void tc_output_close(struct tc_output *output);

/* Publishes the whole file FROM as PATH, which gets the name that it took. */
int tc_output_move(const char *from, char path[static PATH_MAX],
		   const struct tc_output_options *options, struct tc_error *err);

/* Renames the trace at PATH as TC_EXISTING_SPARE_TRACE does. Any other file stays. */
int tc_spare_trace(const char *path, const struct tc_log *log, struct tc_error *err);

bool tc_same_file(const char *path, const char *other);
