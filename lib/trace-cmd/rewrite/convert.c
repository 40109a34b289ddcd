#include "rewrite/convert.h"

#include <stdio.h>

#include "rewrite/new_file.h"

#define COMMAND "convert"

struct conversion {
	struct tc_reader *reader;
	const struct tc_log *log;
	bool in_place;
	bool drops_parts; /* the new file has no place for some of the metadata */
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

/*
 * An earlier copy of the same trace is replaced. A copy of another one becomes PATH.old, in place
 * of a still earlier copy, so that a nightly script does not fill the disk. Nothing else is lost.
 */
static enum tc_existing treat_existing(const struct conversion *conversion, const char *path)
{
	const bool is_whole = !conversion->damage.met;
	char old[PATH_MAX];
	uint64_t id;

	if (conversion->in_place)
		return is_whole && !conversion->drops_parts ? TC_EXISTING_REPLACE
							    : TC_EXISTING_SPARE_TRACE;
	if (!is_whole || !tc_was_made_by(path, COMMAND, &id))
		return TC_EXISTING_SPARE_TRACE;
	if (id && id == tc_metadata_trace_id(tc_reader_metadata(conversion->reader)))
		return TC_EXISTING_REPLACE;
	snprintf(old, sizeof(old), "%s.old", path);
	return tc_was_made_by(old, COMMAND, NULL) &&
			       !tc_same_file(old, tc_reader_name(conversion->reader))
		       ? TC_EXISTING_KEEP_OLD
		       : TC_EXISTING_SPARE_TRACE;
}

static struct tc_output_options output_options(const struct conversion *conversion,
					       const char *path)
{
	struct tc_output_options options = { .existing = treat_existing(conversion, path),
					     .log = conversion->log };

	if (conversion->in_place)
		options.permissions = tc_permissions_of(path);
	else
		tc_permissions_derive(&options.permissions, tc_reader_name(conversion->reader));
	return options;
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
	const struct tc_output_options options = output_options(conversion, path);
	const bool known = conversion->damage.met;
	TC_AUTO_NEW_FILE(file);

	if (known && tc_metadata_add_text_option(plan.meta, TC_OPTION_CUT_SHORT,
						 "it was copied from a damaged file", err))
		return -1;
	if (tc_new_file_start(&file, path, plan, &options, err))
		return -1;
	tc_pass_damage(&conversion->damage, tc_reader_check(conversion->reader, err), err);
	for (size_t buffer = 0; buffer < buffers->count; buffer++)
		for (uint32_t cpu = 0; cpu < buffers->infos[buffer].cpus; cpu++)
			if (copy_cpu(conversion, file.writer, buffer, cpu, err))
				return -1;
	if (conversion->damage.met && !known)
		return 1;
	if (tc_writer_end(file.writer, NULL, err))
		return -1;
	/* The only copy is about to go, so a power cut must not take this one. */
	if (conversion->in_place && fdatasync(file.output.draft.fd))
		return tc_fail_errno(err, "cannot write %s", path);
	return tc_output_commit(&file.output, err);
}

static bool has_part(struct tc_metadata *meta, enum tc_part part)
{
	struct tc_error ignored;
	const struct tc_buf *bytes = tc_metadata_part(meta, part, &ignored);

	return bytes && bytes->size;
}

int tc_convert(struct tc_reader *reader, const char *path, struct tc_file_format format,
	       const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO(end_conversion)
	struct conversion conversion = { reader, log, tc_same_file(path, tc_reader_name(reader)) };
	struct tc_metadata *meta = tc_reader_metadata(reader);
	int result;

	conversion.drops_parts = format.version == 6 &&
				 (has_part(meta, TC_PART_BTF) || has_part(meta, TC_PART_MODULES));
	if (!conversion.in_place && tc_note_made_by(meta, COMMAND, err))
		return -1;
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
	if (format.version == 6 && has_part(meta, TC_PART_BTF))
		tc_warn(log, "file version 6 has no place for the kernel's types (BTF): they are "
			     "left out");
	if (conversion.damage.met)
		*err = conversion.damage.error;
	return conversion.damage.met;
}
