#include "container/outline.h"

#include "container/encode.h"

#define TEXT_CHUNK (40 * TC_KIB)

struct drafting {
	const struct tc_writer_plan *plan;
	struct tc_outline *outline;
	struct tc_encoder encoder;
	struct tc_buffer_info added_top;
	size_t top;
	uint32_t cpus;
};

static const struct tc_buffer_info *info_of(const struct drafting *draft, size_t buffer)
{
	return buffer < draft->plan->buffer_count ? &draft->plan->buffers[buffer]
						  : &draft->added_top;
}

static const char *clock_of(const struct drafting *draft, size_t buffer)
{
	const char *clock = info_of(draft, buffer)->clock;

	return clock && *clock ? clock : "local";
}

/* NULL if the buffer has pages. */
static const struct tc_buf *text_of(const struct drafting *draft, size_t buffer)
{
	const struct tc_writer_plan *plan = draft->plan;

	if (!plan->texts || buffer >= plan->buffer_count || !plan->texts[buffer].size)
		return NULL;
	return &plan->texts[buffer];
}

static int needs_version7(const char *what, struct tc_error *err)
{
	tc_error_set(err, EINVAL, "file version 6 cannot hold %s", what);
	return tc_hint(err, "Use --file-version 7.");
}

int tc_writer_check(struct tc_file_format format, const struct tc_buffer_info *buffers,
		    size_t buffer_count, struct tc_error *err)
{
	size_t tops = 0;

	for (size_t i = 0; i < buffer_count; i++) {
		const struct tc_buffer_info *buffer = &buffers[i];

		if (buffer->page_size < TC_MIN_PAGE_SIZE || buffer->page_size > TC_MAX_PAGE_SIZE)
			return tc_fail(err, EINVAL, "a file cannot hold pages of %u bytes",
				       buffer->page_size);
		if (buffer->cpus > TC_MAX_CPUS)
			return tc_fail(err, EINVAL, "a file holds at most %d CPUs", TC_MAX_CPUS);
		if (strlen(buffer->name) >= TC_MAX_NAME ||
		    (buffer->clock && strlen(buffer->clock) >= TC_MAX_NAME - 2))
			return tc_fail(err, EINVAL, "the name of a buffer or clock is too long");
		if (format.version == 6 && buffer->page_size != buffers->page_size)
			return needs_version7("buffers whose pages differ in size", err);
		tops += !*buffer->name;
	}
	if (tops > 1 || buffer_count - tops > TC_MAX_BUFFERS)
		return tc_fail(err, EINVAL, "a file holds one top buffer and at most %d instances",
			       TC_MAX_BUFFERS);
	return 0;
}

static void add_padding(struct drafting *draft)
{
	struct tc_encoder *encoder = &draft->encoder;
	size_t start;

	if (!draft->plan->amendment_room)
		return;
	draft->outline->padding_at = encoder->out->size;
	draft->outline->padding_size = draft->plan->amendment_room;
	start = tc_encode_option_start(encoder, TC_OPTION_PADDING);
	tc_buf_fill(encoder->out, 0, draft->plan->amendment_room);
	tc_encode_option_end(encoder, start);
}

static void add_buffer_option(struct drafting *draft, size_t index)
{
	struct tc_outline_buffer *buffer = &draft->outline->buffers[index];
	struct tc_encoder *encoder = &draft->encoder;
	const bool is_text = text_of(draft, index);
	const size_t start =
		tc_encode_option_start(encoder, is_text ? TC_SECTION_TEXT : TC_SECTION_PAGES);

	buffer->pointer_at = start;
	tc_encode_integer(encoder, 0, 8);
	tc_buf_add_string(encoder->out, info_of(draft, index)->name);
	if (encoder->format.version != 6)
		tc_buf_add_string(encoder->out, clock_of(draft, index));
	if (encoder->format.version != 6 && !is_text) {
		tc_encode_integer(encoder, buffer->page_size, 4);
		tc_encode_integer(encoder, buffer->cpus, 4);
		buffer->table_at = encoder->out->size + 4;
		for (uint32_t cpu = 0; cpu < buffer->cpus; cpu++) {
			tc_encode_integer(encoder, cpu, 4);
			tc_buf_fill(encoder->out, 0, 16);
		}
	}
	tc_encode_option_end(encoder, start);
}

/*
 * Other readers take the top buffer's clock from here, and only then look for version 6's clocks.
 */
static void add_clock_option(struct drafting *draft)
{
	struct tc_encoder *encoder = &draft->encoder;
	size_t start;

	if (encoder->omits_clock || tc_metadata_option(encoder->meta, TC_OPTION_TRACECLOCK))
		return;
	start = tc_encode_option_start(encoder, TC_OPTION_TRACECLOCK);
	tc_buf_printf(encoder->out, "[%s]%c", clock_of(draft, draft->top), '\0');
	tc_encode_option_end(encoder, start);
}

static void add_options(struct drafting *draft)
{
	struct tc_encoder *encoder = &draft->encoder;

	/* They would take the start of a version 6 latency text for the clock. */
	encoder->omits_clock = encoder->format.version == 6 && text_of(draft, draft->top);

	tc_encode_options_start(encoder, draft->cpus);
	if (draft->plan->more)
		tc_encode_options_of(encoder, draft->plan->more);
	add_clock_option(draft);
	if (encoder->format.version != 6)
		add_buffer_option(draft, draft->top);
	for (size_t i = 0; i < draft->outline->buffer_count; i++)
		if (i != draft->top)
			add_buffer_option(draft, i);
	add_padding(draft);
	tc_encode_options_end(encoder);
}

static void add_version6_table(struct drafting *draft, size_t index)
{
	struct tc_outline_buffer *buffer = &draft->outline->buffers[index];
	struct tc_encoder *encoder = &draft->encoder;

	if (index != draft->top)
		tc_encode_patch(encoder, (size_t)buffer->pointer_at, encoder->out->size, 8);
	tc_buf_add_string(encoder->out, TC_LABEL_PAGES);
	buffer->table_at = encoder->out->size;
	tc_buf_fill(encoder->out, 0, 16 * (size_t)draft->cpus);
	tc_encode_integer(encoder, strlen(clock_of(draft, index)) + 2, 8);
	tc_buf_printf(encoder->out, "[%s]", clock_of(draft, index));
}

static int add_version6_buffers(struct drafting *draft, struct tc_error *err)
{
	const struct tc_buf *text = text_of(draft, draft->top);
	const size_t count = draft->outline->buffer_count;

	for (size_t i = 0; i < count; i++)
		if (count > 1 && text_of(draft, i))
			return needs_version7("both a latency trace and instances", err);
	if (text) {
		tc_buf_add_string(draft->encoder.out, TC_LABEL_LATENCY);
		tc_buf_add(draft->encoder.out, text->data, text->size);
		return 0;
	}
	add_version6_table(draft, draft->top);
	for (size_t i = 0; i < count; i++)
		if (i != draft->top)
			add_version6_table(draft, i);
	return 0;
}

static void add_text_section(struct drafting *draft, size_t index, const struct tc_buf *text)
{
	const struct tc_outline_buffer *buffer = &draft->outline->buffers[index];
	struct tc_encoder *encoder = &draft->encoder;
	const bool compressed = encoder->format.compression != TC_COMPRESSION_NONE;

	tc_encode_patch(encoder, (size_t)buffer->pointer_at, encoder->out->size, 8);
	tc_encode_section_start(encoder, TC_SECTION_TEXT, compressed, buffer->description);
	if (compressed) {
		tc_encode_integer(encoder, tc_round_up(text->size, TEXT_CHUNK) / TEXT_CHUNK,
				  TC_BLOCK_COUNT_SIZE);
		for (size_t at = 0; at < text->size; at += TEXT_CHUNK)
			tc_codec_add_block(&encoder->codec, text->data + at,
					   TC_MIN(TEXT_CHUNK, text->size - at), encoder->out);
	} else {
		tc_buf_add(encoder->out, text->data, text->size);
	}
	tc_encode_section_end(encoder);
}

static void add_version7_buffers(struct drafting *draft)
{
	struct tc_outline *outline = draft->outline;

	for (size_t i = 0; i < outline->buffer_count; i++)
		outline->buffers[i].description =
			text_of(draft, i)
				? tc_encode_description(&draft->encoder, "buffer latency", "")
				: tc_encode_description(&draft->encoder, "buffer flyrecord ",
							info_of(draft, i)->name);
	tc_encode_strings(&draft->encoder);
	for (size_t i = 0; i < outline->buffer_count; i++)
		if (text_of(draft, i))
			add_text_section(draft, i, text_of(draft, i));
}

static int list_buffers(struct drafting *draft, struct tc_error *err)
{
	const struct tc_writer_plan *plan = draft->plan;
	struct tc_outline *outline = draft->outline;

	draft->cpus = plan->meta->cpus;
	draft->top = plan->buffer_count;
	for (size_t i = 0; i < plan->buffer_count; i++) {
		draft->cpus = TC_MAX(draft->cpus, plan->buffers[i].cpus);
		if (!*plan->buffers[i].name)
			draft->top = i;
	}
	draft->added_top = plan->buffer_count
				   ? plan->buffers[0]
				   : (struct tc_buffer_info){ .page_size = plan->meta->page_size };
	draft->added_top.name = "";
	outline->buffer_count = TC_MAX(plan->buffer_count, draft->top + 1);
	outline->buffers = tc_allocate(outline->buffer_count * sizeof(*outline->buffers), err);
	if (!outline->buffers)
		return -1;
	for (size_t i = 0; i < outline->buffer_count; i++) {
		outline->buffers[i].page_size = info_of(draft, i)->page_size;
		outline->buffers[i].cpus =
			text_of(draft, i) ? 0 : TC_MAX(info_of(draft, i)->cpus, 1);
	}
	draft->cpus = TC_MAX(draft->cpus, 1);
	return 0;
}

static int add_everything(struct drafting *draft, struct tc_error *err)
{
	/* After the magic, the version, the byte order and the size of a long. */
	const size_t page_size_at = TC_MAGIC_SIZE + 4;

	if (tc_encode_blocks(&draft->encoder, err))
		return -1;
	tc_encode_patch(&draft->encoder, page_size_at, info_of(draft, draft->top)->page_size, 4);
	add_options(draft);
	if (draft->plan->format.version == 6)
		return add_version6_buffers(draft, err);
	add_version7_buffers(draft);
	return 0;
}

int tc_outline_make(const struct tc_writer_plan *plan, struct tc_outline *outline,
		    struct tc_buf *out, struct tc_error *err)
{
	struct drafting draft = { plan, outline };

	if (tc_writer_check(plan->format, plan->buffers, plan->buffer_count, err) ||
	    list_buffers(&draft, err))
		return -1;
	tc_encoder_start(&draft.encoder, plan->meta, plan->format, out);
	return tc_encoder_end(&draft.encoder, add_everything(&draft, err), err);
}
