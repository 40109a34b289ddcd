/*
 * A dataset is a folder of recordings: DIR/host=HOST/run=RUN/TABLE.parquet. RUN is a digest of the
 * events, and a run's folder is filled under a hidden name and then renamed. So writers wait only
 * for each other's rename, readers see only whole runs, and of two writers of one recording only
 * one succeeds.
 */
#pragma once

#include <limits.h>

#include "stream/selection.h"

struct tc_dataset_run {
	char path[PATH_MAX];
	char hidden_path[PATH_MAX]; /* beside it, with a name that readers pass over */
	uint64_t digest;
	bool exists;
};

/*
 * Reads STREAM to find its place in DATASET, and makes the folders above that. If it is there
 * already, under any host, RUN tells where. HOST is NULL for the one that the trace names.
 */
int tc_dataset_place(const char *dataset, const char *host, struct tc_stream *stream,
		     struct tc_dataset_run *run, struct tc_error *err);

/*
 * Looks again whether RUN exists: another writer may have added it under another host. Close the
 * descriptor, which may be -1, after the rename. Until then other writers wait here.
 */
int tc_dataset_take_turn(const char *dataset, struct tc_dataset_run *run);

/* Writes into FOLDER the model's tables, and one for each kind of event that has rows. */
int tc_dataset_write(struct tc_selection *selection, const char *folder, uint64_t memory_limit,
		     struct tc_error *err);
