/*
 * A dataset is a folder of recordings: DIR/host=HOST/run=RUN/TABLE.parquet. RUN is a digest of the
 * events, and a run's folder is filled under a hidden name and then renamed. So writers need no
 * lock, readers see only whole runs, and of two writers of one recording only one succeeds.
 */
#pragma once

#include <limits.h>

#include "stream/selection.h"

struct tc_dataset_run {
	char path[PATH_MAX];
	char hidden_path[PATH_MAX]; /* beside it, with a name that readers pass over */
	bool exists;
};

/*
 * Reads STREAM to find its place in DATASET, and makes the folders above that. If it is there
 * already, under any host, RUN tells where. HOST is NULL for the one that the trace names.
 */
int tc_dataset_place(const char *dataset, const char *host, struct tc_stream *stream,
		     struct tc_dataset_run *run, struct tc_error *err);

/* Writes into FOLDER the model's tables, and one for each kind of event that has rows. */
int tc_dataset_write(struct tc_selection *selection, const char *folder, uint64_t memory_limit,
		     struct tc_error *err);
