#include "container/head.h"

#include "base/cursor.h"
#include "container/encode.h"
#include "container/parse.h"

static const struct tc_file_format plain_version7 = { 7, TC_COMPRESSION_NONE };

int tc_head_encode(struct tc_metadata *meta, enum tc_head_form form,
		   enum tc_compression compression, struct tc_buf *out, struct tc_error *err)
{
	const struct tc_file_format format = form >= TC_HEAD_V7
						     ? (struct tc_file_format){ 7, compression }
						     : (struct tc_file_format){ 6 };
	struct tc_encoder encoder;
	int result;

	tc_encoder_start(&encoder, meta, format, out);
	result = tc_encode_blocks(&encoder, err);
	if (form != TC_HEAD_V6_TASKS) {
		tc_encode_options_start(&encoder, meta->cpus);
		tc_encode_options_end(&encoder);
	}
	if (form == TC_HEAD_V7_STRINGS)
		tc_encode_strings(&encoder);
	return tc_encoder_end(&encoder, result, err);
}

static int read_whole_head(struct tc_contents *contents, struct tc_error *err)
{
	if (tc_contents_read(contents, err))
		return -1;
	for (enum tc_part part = 0; part < TC_PART_COUNT; part++)
		if (!tc_metadata_part(&contents->meta, part, err))
			return -1;
	return tc_check_damage(&contents->damage, err);
}

int tc_head_decode(const void *data, size_t size, struct tc_metadata *meta,
		   struct tc_file_format *format, struct tc_error *err)
{
	TC_AUTO(tc_contents_free)
	struct tc_contents contents = { .source = tc_input_in_memory(data, size),
					.head_only = true };

	if (read_whole_head(&contents, err)) {
		err->hint[0] = '\0';
		return tc_context(err, "the trace's metadata");
	}
	if (format)
		*format = contents.format;
	*meta = contents.meta;
	meta->load = NULL;
	meta->load_context = NULL;
	contents.meta = (struct tc_metadata){ 0 };
	return 0;
}

int tc_options_encode(const struct tc_metadata *meta, struct tc_buf *out, struct tc_error *err)
{
	struct tc_metadata options = *meta;
	struct tc_encoder encoder;

	tc_encoder_start(&encoder, &options, plain_version7, out);
	tc_encode_options_of(&encoder, meta);
	return tc_encoder_end(&encoder, 0, err);
}

int tc_options_decode(const void *data, size_t size, struct tc_metadata *meta, struct tc_error *err)
{
	struct tc_cursor cursor = tc_cursor(data, size, meta->big_endian);

	while (tc_cursor_left(&cursor)) {
		const uint16_t id = tc_cursor_u16(&cursor);
		const uint32_t length = tc_cursor_u32(&cursor);
		const void *payload = tc_cursor_bytes(&cursor, length);

		if (!payload)
			return tc_fail(err, EBADMSG, "option %u runs past the end of its message",
				       id);
		if (meta->options.count >= TC_MAX_OPTIONS)
			return tc_fail(err, EBADMSG, "more than %d options", TC_MAX_OPTIONS);
		if (!tc_is_layout_option(id) &&
		    tc_metadata_add_option(meta, id, payload, length, err))
			return -1;
	}
	return 0;
}
