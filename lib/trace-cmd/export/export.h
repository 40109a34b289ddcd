/* A trace in other tools' formats. Each of these reads its selection to the end, in one pass. */
#pragma once

#include "stream/selection.h"

struct tc_export_options {
	int fd;		       /* for the formats that are one stream of bytes */
	const char *path;      /* the name that `fd` will get, if it has one */
	const char *folder;    /* for those with a file for each kind of event; it exists */
	struct tc_buf *schema; /* if not NULL, gets the description of the tables, as JSON */
	uint64_t memory_limit; /* of the Parquet writer */
};

int tc_export_json(struct tc_selection *selection, const struct tc_export_options *options,
		   struct tc_error *err);
int tc_export_csv(struct tc_selection *selection, const struct tc_export_options *options,
		  struct tc_error *err);
/* All kinds of event in one file. */
int tc_export_csv_file(struct tc_selection *selection, const struct tc_export_options *options,
		       struct tc_error *err);
int tc_export_parquet(struct tc_selection *selection, const struct tc_export_options *options,
		      struct tc_error *err);
int tc_export_perfetto(struct tc_selection *selection, const struct tc_export_options *options,
		       struct tc_error *err);
