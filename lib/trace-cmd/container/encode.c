#include "container/encode.h"

#include "base/bytes.h"

void tc_encoder_start(struct tc_encoder *encoder, struct tc_metadata *meta,
		      struct tc_file_format format, struct tc_buf *out)
{
	*encoder = (struct tc_encoder){
		.out = out,
		.meta = meta,
		.format = format,
		.codec = { format.compression, meta->big_endian },
	};
}

int tc_encoder_end(struct tc_encoder *encoder, int result, struct tc_error *err)
{
	encoder->out->failed |= encoder->strings.failed;
	tc_buf_free(&encoder->strings);
	tc_codec_free(&encoder->codec);
	return result ? result : tc_buf_check(encoder->out, err);
}

void tc_encode_integer(struct tc_encoder *encoder, uint64_t value, size_t size)
{
	tc_buf_add_integer(encoder->out, value, size, encoder->meta->big_endian);
}

void tc_encode_patch(struct tc_encoder *encoder, size_t at, uint64_t value, size_t size)
{
	if (!encoder->out->failed)
		tc_store(encoder->out->data + at, size, encoder->meta->big_endian, value);
}

uint32_t tc_encode_description(struct tc_encoder *encoder, const char *text, const char *name)
{
	const size_t id = encoder->strings.size;

	tc_buf_add_text(&encoder->strings, text);
	tc_buf_add_string(&encoder->strings, name);
	return (uint32_t)id;
}

void tc_encode_section_header(struct tc_buf *out, bool big_endian, uint16_t id, bool compressed,
			      uint32_t description)
{
	tc_buf_add_integer(out, id, 2, big_endian);
	tc_buf_add_integer(out, compressed ? TC_SECTION_COMPRESSED : 0, 2, big_endian);
	tc_buf_add_integer(out, description, 4, big_endian);
	tc_buf_add_integer(out, 0, 8, big_endian);
}

void tc_encode_section_start(struct tc_encoder *encoder, uint16_t id, bool compressed,
			     uint32_t description)
{
	encoder->section_at = encoder->out->size;
	tc_encode_section_header(encoder->out, encoder->meta->big_endian, id, compressed,
				 description);
}

void tc_encode_section_end(struct tc_encoder *encoder)
{
	const size_t body = encoder->section_at + TC_SECTION_HEADER_SIZE;

	tc_encode_patch(encoder, body - 8, encoder->out->size - body, 8);
}

/* Makes a section of the plain bytes from BODY on, and says whether it compressed them. */
static bool close_metadata_section(struct tc_encoder *encoder, size_t body)
{
	struct tc_buf *out = encoder->out;
	bool compressed = false;

	if (encoder->format.compression != TC_COMPRESSION_NONE && !out->failed) {
		TC_AUTO_BUF struct tc_buf block = { 0 };
		const size_t size = out->size - body;

		tc_codec_add_block(&encoder->codec, out->data + body, size, &block);
		out->failed = block.failed;
		/* Readers take a higher ratio for an attack, so such a block stays plain. */
		compressed = size <= TC_SMALL_BLOCK || size < block.size * (TC_MAX_RATIO / 2);
		if (compressed) {
			tc_encode_patch(encoder, encoder->section_at + 2, TC_SECTION_COMPRESSED, 2);
			out->size = body;
			tc_buf_add(out, block.data, block.size);
		}
	}
	tc_encode_section_end(encoder);
	return compressed;
}

static size_t open_metadata_section(struct tc_encoder *encoder, uint16_t id, uint32_t description)
{
	tc_encode_section_start(encoder, id, false, description);
	return encoder->out->size;
}

void tc_encode_strings(struct tc_encoder *encoder)
{
	const size_t body = open_metadata_section(encoder, TC_SECTION_STRINGS,
						  tc_encode_description(encoder, "strings", ""));

	tc_buf_add(encoder->out, encoder->strings.data, encoder->strings.size);
	close_metadata_section(encoder, body);
}

static void encode_sized(struct tc_encoder *encoder, const struct tc_buf *bytes, size_t length_size)
{
	if (length_size)
		tc_encode_integer(encoder, bytes->size, length_size);
	tc_buf_add(encoder->out, bytes->data, bytes->size);
}

static bool is_ftrace(const struct tc_format_text *format)
{
	return strcmp(format->system, "ftrace") == 0;
}

static void encode_ftrace_formats(struct tc_encoder *encoder)
{
	const struct tc_metadata *meta = encoder->meta;
	const size_t count_at = encoder->out->size;
	uint32_t count = 0;

	tc_encode_integer(encoder, 0, 4);
	for (size_t i = 0; i < meta->formats.count; i++) {
		if (is_ftrace(&meta->formats.items[i])) {
			encode_sized(encoder, &meta->formats.items[i].text, 8);
			count++;
		}
	}
	tc_encode_patch(encoder, count_at, count, 4);
}

static void encode_systems(struct tc_encoder *encoder)
{
	const struct tc_format_text *formats = encoder->meta->formats.items;
	const size_t total = encoder->meta->formats.count, count_at = encoder->out->size;
	uint32_t systems = 0;

	tc_encode_integer(encoder, 0, 4);
	for (size_t first = 0, end; first < total; first = end) {
		for (end = first + 1; end < total; end++)
			if (strcmp(formats[end].system, formats[first].system) != 0)
				break;
		if (is_ftrace(&formats[first]))
			continue;
		systems++;
		tc_buf_add_string(encoder->out, formats[first].system);
		tc_encode_integer(encoder, end - first, 4);
		for (size_t i = first; i < end; i++)
			encode_sized(encoder, &formats[i].text, 8);
	}
	tc_encode_patch(encoder, count_at, systems, 4);
}

static void encode_block(struct tc_encoder *encoder, const struct tc_block_kind *kind)
{
	const struct tc_buf *parts = encoder->meta->parts;

	if (kind->id == TC_SECTION_HEADERS) {
		tc_buf_add_string(encoder->out, "header_page");
		encode_sized(encoder, &parts[TC_PART_HEADER_PAGE], 8);
		tc_buf_add_string(encoder->out, "header_event");
		encode_sized(encoder, &parts[TC_PART_HEADER_EVENT], 8);
	} else if (kind->id == TC_SECTION_FTRACE_FORMATS) {
		encode_ftrace_formats(encoder);
	} else if (kind->id == TC_SECTION_EVENT_FORMATS) {
		encode_systems(encoder);
	} else {
		encode_sized(encoder, &parts[kind->part], kind->length_size);
	}
}

static void encode_initial_header(struct tc_encoder *encoder)
{
	const struct tc_metadata *meta = encoder->meta;
	struct tc_buf *out = encoder->out;

	tc_buf_add_text(out, TC_MAGIC);
	tc_buf_add_string(out, encoder->format.version == 6 ? "6" : "7");
	tc_encode_integer(encoder, meta->big_endian, 1);
	tc_encode_integer(encoder, meta->long_size, 1);
	tc_encode_integer(encoder, meta->page_size, 4);
	if (encoder->format.version == 6)
		return;
	tc_buf_add_string(out, tc_compression_name(encoder->format.compression));
	tc_buf_add_string(out, tc_compression_version(encoder->format.compression));
	encoder->first_options_at = out->size;
	tc_encode_integer(encoder, 0, 8);
}

int tc_encode_blocks(struct tc_encoder *encoder, struct tc_error *err)
{
	const bool in_sections = encoder->format.version != 6;

	encode_initial_header(encoder);
	for (size_t i = 0; i < (in_sections ? TC_BLOCK_KINDS : TC_V6_BLOCK_KINDS); i++) {
		const struct tc_block_kind *kind = &tc_block_kinds[i];
		size_t body;

		if (kind->part != TC_PART_COUNT &&
		    !tc_metadata_part(encoder->meta, kind->part, err))
			return -1;
		if (!in_sections) {
			encode_block(encoder, kind);
		} else if (i < TC_V6_BLOCK_KINDS || encoder->meta->parts[kind->part].size) {
			encoder->block_at[i] = encoder->out->size;
			body = open_metadata_section(
				encoder, (uint16_t)kind->id,
				tc_encode_description(encoder, kind->description, ""));
			encode_block(encoder, kind);
			encoder->block_option[i] =
				close_metadata_section(encoder, body) || !kind->plain_option
					? (uint16_t)kind->id
					: kind->plain_option;
		}
	}
	return 0;
}

size_t tc_encode_option_start(struct tc_encoder *encoder, uint16_t id)
{
	tc_encode_integer(encoder, id, 2);
	tc_encode_integer(encoder, 0, 4);
	return encoder->out->size;
}

void tc_encode_option_end(struct tc_encoder *encoder, size_t start)
{
	tc_encode_patch(encoder, start - 4, encoder->out->size - start, 4);
}

static void encode_number_option(struct tc_encoder *encoder, uint16_t id, uint64_t value,
				 size_t size)
{
	tc_encode_integer(encoder, id, 2);
	tc_encode_integer(encoder, size, 4);
	tc_encode_integer(encoder, value, size);
}

void tc_encode_options_of(struct tc_encoder *encoder, const struct tc_metadata *meta)
{
	for (size_t i = 0; i < meta->options.count; i++) {
		const uint16_t id = meta->options.items[i].id;

		if (tc_is_layout_option(id) || (id == TC_OPTION_TRACECLOCK && encoder->omits_clock))
			continue;
		tc_encode_integer(encoder, id, 2);
		encode_sized(encoder, &meta->options.items[i].payload, 4);
	}
}

void tc_encode_options_start(struct tc_encoder *encoder, uint32_t cpus)
{
	if (encoder->format.version == 6) {
		tc_encode_integer(encoder, cpus, 4);
		tc_buf_add_string(encoder->out, TC_LABEL_OPTIONS);
	} else {
		if (encoder->first_options_at)
			tc_encode_patch(encoder, encoder->first_options_at, encoder->out->size, 8);
		tc_encode_section_start(encoder, TC_SECTION_OPTIONS, false,
					tc_encode_description(encoder, "options", ""));
		for (size_t i = 0; i < TC_BLOCK_KINDS; i++)
			if (encoder->block_at[i])
				encode_number_option(encoder, encoder->block_option[i],
						     encoder->block_at[i], 8);
		if (cpus)
			encode_number_option(encoder, TC_OPTION_CPU_COUNT, cpus, 4);
	}
	tc_encode_options_of(encoder, encoder->meta);
}

void tc_encode_options_end(struct tc_encoder *encoder)
{
	if (encoder->format.version == 6) {
		tc_encode_integer(encoder, 0, 2);
	} else {
		encode_number_option(encoder, TC_SECTION_OPTIONS, 0, 8);
		tc_encode_section_end(encoder);
	}
}
