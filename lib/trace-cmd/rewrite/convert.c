#include "rewrite/convert.h"

#include "rewrite/new_file.h"

struct conversion {
	struct tc_reader *reader;
	struct tc_buffer_list buffers;
	struct tc_page_run run;
	struct tc_first_damage damage;
};

static void end_conversion(struct conversion *conversion)
{
	tc_buffer_list_free(&conversion->buffers);
	tc_buf_free(&conversion->run.bytes);
}

static int copy_cpu(struct conversion *conversion, struct tc_writer *writer, size_t buffer,
		    uint32_t cpu, struct tc_error *err)
{
	struct tc_pages *pages = tc_pages_open(conversion->reader, buffer, cpu, err);
	const struct tc_buf *bytes = &conversion->run.bytes;
	int result = pages ? 0 : -1;

	while (!result && (result = tc_pages_next(pages, &conversion->run, err)))
		result = result < 0 ? tc_pass_damage(&conversion->damage, result, err)
				    : tc_writer_add_pages(writer, buffer, cpu, bytes->data,
							  bytes->size, err);
	tc_pages_free(pages);
	return result;
}

/* Returns 1, and leaves no file, if it met damage that the file's head does not yet own up to. */
static int write_copy(struct conversion *conversion, const char *path, struct tc_file_format format,
		      struct tc_error *err)
{
	const struct tc_buffer_list *buffers = &conversion->buffers;
	const struct tc_writer_plan plan = {
		.format = format,
		.meta = tc_reader_metadata(conversion->reader),
		.buffers = buffers->infos,
		.buffer_count = buffers->count,
		.texts = buffers->texts,
	};
	const bool known = conversion->damage.met;
	TC_AUTO_NEW_FILE(file);

	if (known && tc_metadata_add_text_option(plan.meta, TC_OPTION_CUT_SHORT,
						 "it was copied from a damaged file", err))
		return -1;
	if (tc_new_file_start(&file, path, plan, err))
		return -1;
	tc_pass_damage(&conversion->damage, tc_reader_check(conversion->reader, err), err);
	for (size_t buffer = 0; buffer < buffers->count; buffer++)
		for (uint32_t cpu = 0; cpu < buffers->infos[buffer].cpus; cpu++)
			if (copy_cpu(conversion, file.writer, buffer, cpu, err))
				return -1;
	if (conversion->damage.met && !known)
		return 1;
	return tc_new_file_end(&file, known ? TC_EXISTING_KEEP_OLD : TC_EXISTING_REPLACE, err);
}

static void warn_of_dropped_types(struct tc_metadata *meta, const struct tc_log *log)
{
	struct tc_error ignored;
	const struct tc_buf *types = tc_metadata_part(meta, TC_PART_BTF, &ignored);

	if (types && types->size)
		tc_warn(log, "file version 6 has no place for the kernel's types (BTF): they are "
			     "left out");
}

int tc_convert(struct tc_reader *reader, const char *path, struct tc_file_format format,
	       const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO(end_conversion) struct conversion conversion = { reader };
	int result;

	tc_pass_damage(&conversion.damage, tc_reader_check(reader, err), err);
	for (size_t i = 0; i < tc_reader_buffer_count(reader); i++) {
		result = tc_buffer_list_add(&conversion.buffers, reader, i,
					    tc_reader_buffer(reader, i)->name, err);
		if (tc_pass_damage(&conversion.damage, result, err))
			return -1;
	}
	do
		result = write_copy(&conversion, path, format, err);
	while (result > 0);
	if (result)
		return -1;
	if (format.version == 6)
		warn_of_dropped_types(tc_reader_metadata(reader), log);
	if (conversion.damage.met)
		*err = conversion.damage.error;
	return conversion.damage.met;
}
