/* A trace file under way, for the commands that make one from others. */
#pragma once

#include "base/damage.h"
#include "container/output.h"
#include "container/reader.h"
#include "container/writer.h"

struct tc_new_file {
	struct tc_output output;
	struct tc_writer *writer;
};

#define TC_AUTO_NEW_FILE(name)                                                                     \
	TC_AUTO(tc_new_file_free) struct tc_new_file name = { .output.draft.fd = -1 }

/* It compresses on all CPUs that the process may use, whatever the plan says. */
int tc_new_file_start(struct tc_new_file *file, const char *path, struct tc_writer_plan plan,
		      const struct tc_output_options *options, struct tc_error *err);
int tc_new_file_end(struct tc_new_file *file, struct tc_error *err);
/* A file that was not ended leaves nothing behind. */
void tc_new_file_free(struct tc_new_file *file);

/* Stores the option TC_OPTION_MADE_BY. */
int tc_note_made_by(struct tc_metadata *meta, const char *command, struct tc_error *err);
/* Whether PATH is a trace that COMMAND made. If so, *TRACE_ID, unless NULL, gets its id, or 0. */
bool tc_was_made_by(const char *path, const char *command, uint64_t *trace_id);

/* The buffers that a new file takes from a reader, in the form that a plan wants. */
struct tc_buffer_list {
	struct tc_buffer_info *infos;
	struct tc_buf *texts;
	size_t *sources; /* each one's index in the reader */
	size_t count;
};

/* NAME is lent. After damage, the buffer has been added with as much text as could be read. */
int tc_buffer_list_add(struct tc_buffer_list *list, struct tc_reader *reader, size_t buffer,
		       const char *name, struct tc_error *err);
void tc_buffer_list_free(struct tc_buffer_list *list);
