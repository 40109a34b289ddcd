#include "rewrite/new_file.h"

#include "base/cpus.h"
#include "container/layout.h"

int tc_new_file_start(struct tc_new_file *file, const char *path, struct tc_writer_plan plan,
		      const struct tc_output_options *options, struct tc_error *err)
{
	plan.threads = tc_usable_cpus();
	if (tc_output_open(&file->output, path, options, err))
		return -1;
	file->writer = tc_writer_start(file->output.draft.fd, path, &plan, err);
	return file->writer ? 0 : -1;
}

int tc_new_file_end(struct tc_new_file *file, struct tc_error *err)
{
	if (tc_writer_end(file->writer, NULL, err))
		return -1;
	return tc_output_commit(&file->output, err);
}

void tc_new_file_free(struct tc_new_file *file)
{
	tc_writer_free(TC_TAKE(file->writer));
	tc_output_close(&file->output);
}

int tc_note_made_by(struct tc_metadata *meta, const char *command, struct tc_error *err)
{
	tc_metadata_remove_options(meta, TC_OPTION_MADE_BY);
	return tc_metadata_add_text_option(meta, TC_OPTION_MADE_BY, command, err);
}

bool tc_was_made_by(const char *path, const char *command, uint64_t *trace_id)
{
	struct tc_error ignored;
	struct tc_reader *reader = tc_reader_open(path, &ignored);
	const struct tc_buf *maker =
		reader ? tc_metadata_option(tc_reader_metadata(reader), TC_OPTION_MADE_BY) : NULL;
	const bool made = maker && strcmp(tc_buf_text(maker), command) == 0;

	if (made && trace_id)
		*trace_id = tc_metadata_trace_id(tc_reader_metadata(reader));
	tc_reader_free(reader);
	return made;
}

int tc_buffer_list_add(struct tc_buffer_list *list, struct tc_reader *reader, size_t buffer,
		       const char *name, struct tc_error *err)
{
	const size_t most = tc_reader_buffer_count(reader), index = list->count;

	if (!index) {
		list->infos = calloc(most, sizeof(*list->infos));
		list->texts = calloc(most, sizeof(*list->texts));
		list->sources = calloc(most, sizeof(*list->sources));
	}
	if (!list->infos || !list->texts || !list->sources)
		return tc_fail_memory(err);
	for (size_t i = 0; i < index; i++)
		if (list->sources[i] == buffer)
			return tc_fail(err, EINVAL, "buffer '%s' is chosen twice",
				       tc_reader_buffer(reader, buffer)->name);
	list->count++;
	list->sources[index] = buffer;
	list->infos[index] = *tc_reader_buffer(reader, buffer);
	list->infos[index].name = name;
	return tc_reader_text(reader, buffer, &list->texts[index], err);
}

void tc_buffer_list_free(struct tc_buffer_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		tc_buf_free(&list->texts[i]);
	free(list->infos);
	free(list->texts);
	free(list->sources);
}
