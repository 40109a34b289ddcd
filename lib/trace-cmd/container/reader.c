#include "container/reader.h"

#include "container/blocks.h"
#include "container/parse.h"
#include "container/reader_private.h"

/* Compressed pages have no place in the file, so their offsets are made up, above all real ones. */
#define MADE_UP_BIT 62

static bool has_anything(const struct tc_contents *contents)
{
	for (size_t i = 0; i < contents->buffers.count; i++)
		if (contents->buffers.items[i].text.size)
			return true;
	return contents->cpus.count;
}

static int read_contents(struct tc_reader *reader, int fd, struct tc_error *err)
{
	struct tc_contents *contents = &reader->contents;

	if (tc_input_open(&contents->source, fd, err))
		return -1;
	if (tc_contents_read(contents, err))
		return -1;
	if (!has_anything(contents) && tc_check_damage(&contents->damage, err))
		return -1;
	reader->kernel_long_size = tc_metadata_kernel_long_size(&contents->meta);
	return 0;
}

struct tc_reader *tc_reader_open_fd(int fd, const char *name, struct tc_error *err)
{
	struct tc_reader *reader = tc_allocate(sizeof(*reader), err);

	if (!reader)
		return NULL;
	pthread_mutex_init(&reader->lock, NULL);
	reader->contents.source.fd = -1;
	reader->name = strdup(name);
	if (reader->name ? read_contents(reader, fd, err) : tc_fail_memory(err)) {
		tc_error_prefix(err, "%s", name);
		tc_reader_free(reader);
		return NULL;
	}
	return reader;
}

struct tc_reader *tc_reader_open(const char *path, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = tc_open_trace(path, err);

	return fd < 0 ? NULL : tc_reader_open_fd(fd, path, err);
}

void tc_reader_free(struct tc_reader *reader)
{
	if (!reader)
		return;
	while (reader->idle) {
		struct tc_unpacker *unpacker = reader->idle;

		reader->idle = unpacker->next;
		tc_codec_free(&unpacker->codec);
		tc_buf_free(&unpacker->packed);
		free(unpacker);
	}
	pthread_mutex_destroy(&reader->lock);
	tc_close(&reader->contents.source.fd);
	tc_contents_free(&reader->contents);
	free(reader->name);
	free(reader);
}

int tc_reader_check(const struct tc_reader *reader, struct tc_error *err)
{
	if (!tc_check_damage(&reader->contents.damage, err))
		return 0;
	return tc_context(err, "%s", reader->name);
}

void tc_reader_blame(struct tc_reader *reader, const struct tc_error *damage)
{
	reader->contents.damage = (struct tc_first_damage){ true, *damage };
}

const char *tc_reader_name(const struct tc_reader *reader)
{
	return reader->name;
}

struct tc_metadata *tc_reader_metadata(struct tc_reader *reader)
{
	return &reader->contents.meta;
}

struct tc_file_format tc_reader_format(const struct tc_reader *reader)
{
	return reader->contents.format;
}

size_t tc_reader_buffer_count(const struct tc_reader *reader)
{
	return reader->contents.buffers.count;
}

const struct tc_buffer_info *tc_reader_buffer(const struct tc_reader *reader, size_t buffer)
{
	return &reader->contents.buffers.items[buffer].info;
}

bool tc_reader_is_text(const struct tc_reader *reader, size_t buffer)
{
	return reader->contents.buffers.items[buffer].is_text;
}

static int read_text(struct tc_contents *contents, const struct tc_stored_buffer *buffer,
		     struct tc_buf *out, struct tc_error *err)
{
	const uint64_t ratio_limit =
		TC_MAX(TC_SMALL_BLOCK, TC_MIN(buffer->text.size, TC_MAX_TEXT) * TC_MAX_RATIO);
	const uint64_t end = out->size + TC_MIN(ratio_limit, TC_MAX_TEXT);
	struct tc_scan scan;

	tc_contents_scan(contents, &scan, buffer->text.offset, buffer->text.size);
	if (buffer->compressed) {
		for (uint64_t left = tc_scan_integer(&scan, TC_BLOCK_COUNT_SIZE); left; left--)
			if (tc_unpack_block(contents, &scan, end - out->size, out, err))
				return -1;
	} else if (tc_scan_left(&scan) > TC_MAX_TEXT) {
		return tc_damaged(err, scan.at, "a latency trace of more than 1 GiB");
	} else {
		tc_scan_bytes(&scan, tc_scan_left(&scan), out);
	}
	return tc_buf_check(out, err) ? -1 : tc_contents_check(contents, &scan, "the text", err);
}

int tc_reader_text(struct tc_reader *reader, size_t buffer, struct tc_buf *out,
		   struct tc_error *err)
{
	const struct tc_stored_buffer *stored = &reader->contents.buffers.items[buffer];

	if (stored->text.size && read_text(&reader->contents, stored, out, err))
		return tc_context(err, "%s", reader->name);
	return 0;
}

const struct tc_stored_cpu *tc_reader_cpu(const struct tc_reader *reader, size_t buffer,
					  uint32_t cpu)
{
	const struct tc_stored_cpu key = { (uint32_t)buffer, cpu };

	if (!reader->contents.cpus.count)
		return NULL;
	return bsearch(&key, reader->contents.cpus.items, reader->contents.cpus.count, sizeof(key),
		       tc_compare_cpus);
}

struct tc_span tc_reader_span(const struct tc_reader *reader, size_t buffer, uint32_t cpu)
{
	const struct tc_stored_cpu *stored = tc_reader_cpu(reader, buffer, cpu);

	return stored ? stored->span : (struct tc_span){ 0 };
}

/* The made-up offsets are shared out evenly. Even at the limit on CPUs, each gets 8 TiB. */
static uint64_t made_up_share(const struct tc_reader *reader)
{
	return UINT64_C(1) << (MADE_UP_BIT - (64 - __builtin_clzll(reader->contents.cpus.count)));
}

uint64_t tc_reader_base_offset(const struct tc_reader *reader, const struct tc_stored_cpu *cpu)
{
	if (!reader->contents.buffers.items[cpu->buffer].compressed)
		return cpu->span.offset;
	return (UINT64_C(1) << MADE_UP_BIT) +
	       (uint64_t)(cpu - reader->contents.cpus.items) * made_up_share(reader);
}

uint64_t tc_reader_page_at(const struct tc_reader *reader, size_t buffer, uint32_t cpu,
			   uint64_t offset)
{
	return (offset - tc_reader_base_offset(reader, tc_reader_cpu(reader, buffer, cpu))) /
	       reader->contents.buffers.items[buffer].info.page_size;
}

bool tc_reader_locate(const struct tc_reader *reader, uint64_t offset, struct tc_page_place *place)
{
	for (size_t i = 0; i < reader->contents.cpus.count; i++) {
		const struct tc_stored_cpu *cpu = &reader->contents.cpus.items[i];
		const struct tc_stored_buffer *buffer =
			&reader->contents.buffers.items[cpu->buffer];
		const uint64_t within = offset - tc_reader_base_offset(reader, cpu);

		if (within < (buffer->compressed ? made_up_share(reader) : cpu->span.size)) {
			*place = (struct tc_page_place){
				cpu->buffer, cpu->cpu, within / buffer->info.page_size,
				(uint32_t)(within % buffer->info.page_size)
			};
			return true;
		}
	}
	return false;
}
