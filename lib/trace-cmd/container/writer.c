#include "container/writer.h"

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/io.h"
#include "container/encode.h"
#include "container/outline.h"
#include "container/packer.h"

/* A reader holds a chunk of each CPU, so chunks are smaller when there are many. */
#define LARGEST_CHUNK (128 * TC_KIB)
#define SMALLEST_CHUNK (16 * TC_KIB)
#define CHUNKS_MEMORY (8 * TC_MIB)
#define STATE_VERSION 1

/* How far the writing has come. Only uint64_t, so that a checkpoint stores it as an array. */
struct position {
	uint64_t size;
	uint64_t buffer;     /* the one that is open, or the next to open */
	uint64_t section_at; /* not 0 while a buffer is open: its start */
	uint64_t cpu;	     /* the one that is open, or the least that may open */
	uint64_t cpu_at;     /* not 0 while a CPU is open: its start */
	uint64_t chunks;     /* of that CPU */
};

#define POSITION_WORDS (sizeof(struct position) / sizeof(uint64_t))

struct tc_writer {
	int fd;
	char *name;
	struct tc_file_format format;
	bool big_endian;
	struct tc_outline outline;
	struct position at;
	struct tc_packer *packer; /* NULL without compression */
};

static bool compresses(const struct tc_writer *writer)
{
	return writer->format.compression != TC_COMPRESSION_NONE;
}

static int put(struct tc_writer *writer, uint64_t offset, const void *data, size_t size,
	       struct tc_error *err)
{
	if (tc_pwrite_all(writer->fd, data, size, offset))
		return tc_fail_errno(err, "cannot write %s", writer->name);
	writer->at.size = TC_MAX(writer->at.size, offset + size);
	return 0;
}

static int append(struct tc_writer *writer, const struct tc_buf *bytes, struct tc_error *err)
{
	if (tc_buf_check(bytes, err))
		return -1;
	return put(writer, writer->at.size, bytes->data, bytes->size, err);
}

static int put_integer(struct tc_writer *writer, uint64_t offset, uint64_t value, size_t size,
		       struct tc_error *err)
{
	uint8_t bytes[8];

	tc_store(bytes, size, writer->big_endian, value);
	return put(writer, offset, bytes, size, err);
}

static size_t chunk_size(const struct tc_writer *writer)
{
	const uint32_t page_size = writer->outline.buffers[writer->at.buffer].page_size;
	uint64_t cpus = 0, size;

	for (size_t i = 0; i < writer->outline.buffer_count; i++)
		cpus += writer->outline.buffers[i].cpus;
	size = TC_MAX(SMALLEST_CHUNK, TC_MIN(LARGEST_CHUNK, CHUNKS_MEMORY / TC_MAX(cpus, 1)));
	return (size_t)TC_MAX(1, size / page_size) * page_size;
}

/* Ends the open chunk, and writes those that are ready or, with ALL, every one. */
static int end_chunk(struct tc_writer *writer, bool all, struct tc_error *err)
{
	if (!writer->packer)
		return 0;
	tc_packer_submit(writer->packer);
	for (const struct tc_buf *block; (block = tc_packer_take(writer->packer, all));) {
		if (append(writer, block, err))
			return -1;
		writer->at.chunks++;
	}
	return 0;
}

static void open_cpu(struct tc_writer *writer, uint32_t cpu)
{
	struct position *at = &writer->at;

	/* What is passed over reads as zeros. Plain pages are aligned for readers that map them. */
	if (!compresses(writer))
		at->size = tc_round_up(at->size, writer->outline.buffers[at->buffer].page_size);
	at->cpu = cpu;
	at->cpu_at = at->size;
	at->chunks = 0;
	if (compresses(writer))
		at->size += TC_BLOCK_COUNT_SIZE;
}

static int close_cpu(struct tc_writer *writer, struct tc_error *err)
{
	struct position *at = &writer->at;
	uint64_t entry;

	if (!at->cpu_at)
		return 0;
	entry = writer->outline.buffers[at->buffer].table_at +
		at->cpu * (writer->format.version == 6 ? 16 : 20);
	if (end_chunk(writer, true, err) || put_integer(writer, entry, at->cpu_at, 8, err) ||
	    put_integer(writer, entry + 8, at->size - at->cpu_at, 8, err))
		return -1;
	if (compresses(writer) &&
	    put_integer(writer, at->cpu_at, at->chunks, TC_BLOCK_COUNT_SIZE, err))
		return -1;
	at->cpu_at = 0;
	at->cpu++;
	return 0;
}

static bool has_section(const struct tc_writer *writer)
{
	return writer->format.version != 6 && writer->outline.buffers[writer->at.buffer].cpus;
}

static int open_buffer(struct tc_writer *writer, struct tc_error *err)
{
	const struct tc_outline_buffer *buffer = &writer->outline.buffers[writer->at.buffer];
	TC_AUTO_BUF struct tc_buf header = { 0 };

	if (writer->at.section_at)
		return 0;
	writer->at.section_at = writer->at.size;
	writer->at.cpu = 0;
	if (!has_section(writer))
		return 0;
	tc_encode_section_header(&header, writer->big_endian, TC_SECTION_PAGES, compresses(writer),
				 buffer->description);
	if (append(writer, &header, err))
		return -1;
	return put_integer(writer, buffer->pointer_at, writer->at.section_at, 8, err);
}

/* Ends every buffer before this one; an empty one needs its section too. */
static int move_to_buffer(struct tc_writer *writer, size_t buffer, struct tc_error *err)
{
	struct position *at = &writer->at;

	for (; at->buffer < buffer; at->buffer++, at->section_at = 0) {
		uint64_t body;

		if (open_buffer(writer, err) || close_cpu(writer, err))
			return -1;
		body = at->section_at + TC_SECTION_HEADER_SIZE;
		if (has_section(writer) && put_integer(writer, body - 8, at->size - body, 8, err))
			return -1;
	}
	return 0;
}

static int add_to_chunks(struct tc_writer *writer, const char *pages, size_t size,
			 struct tc_error *err)
{
	const size_t full = chunk_size(writer);

	while (size) {
		struct tc_buf *chunk = tc_packer_pages(writer->packer);
		const size_t part = TC_MIN(size, full - chunk->size);

		tc_buf_add(chunk, pages, part);
		if ((chunk->size == full || chunk->failed) && end_chunk(writer, false, err))
			return -1;
		pages += part;
		size -= part;
	}
	return 0;
}

int tc_writer_add_pages(struct tc_writer *writer, size_t buffer, uint32_t cpu, const void *pages,
			size_t size, struct tc_error *err)
{
	const struct tc_outline *outline = &writer->outline;
	struct position *at = &writer->at;

	if (!size)
		return 0;
	if (buffer >= outline->buffer_count || cpu >= outline->buffers[buffer].cpus ||
	    size % outline->buffers[buffer].page_size || buffer < at->buffer ||
	    (buffer == at->buffer && at->section_at && cpu < at->cpu))
		return tc_fail(err, EINVAL, "%s: pages of CPU %u come out of turn or torn",
			       writer->name, cpu);
	if (move_to_buffer(writer, buffer, err) || open_buffer(writer, err) ||
	    (cpu != at->cpu && close_cpu(writer, err)))
		return -1;
	if (!at->cpu_at)
		open_cpu(writer, cpu);
	return compresses(writer) ? add_to_chunks(writer, pages, size, err)
				  : put(writer, at->size, pages, size, err);
}

int tc_writer_amend(struct tc_writer *writer, uint16_t id, const struct tc_buf *payload,
		    struct tc_error *err)
{
	struct tc_outline *outline = &writer->outline;
	const size_t size = TC_OPTION_HEADER_SIZE + payload->size;
	TC_AUTO_BUF struct tc_buf bytes = { 0 };

	if (size > outline->padding_size)
		return tc_fail(err, EINVAL, "%s: no room was kept for option %u", writer->name, id);
	tc_buf_add_integer(&bytes, id, 2, writer->big_endian);
	tc_buf_add_integer(&bytes, payload->size, 4, writer->big_endian);
	tc_buf_add(&bytes, payload->data, payload->size);
	tc_buf_add_integer(&bytes, TC_OPTION_PADDING, 2, writer->big_endian);
	tc_buf_add_integer(&bytes, outline->padding_size - size, 4, writer->big_endian);
	if (tc_buf_check(payload, err) || tc_buf_check(&bytes, err) ||
	    put(writer, outline->padding_at, bytes.data, bytes.size, err))
		return -1;
	outline->padding_at += size;
	outline->padding_size -= (uint32_t)size;
	return 0;
}

int tc_writer_end(struct tc_writer *writer, uint64_t *size, struct tc_error *err)
{
	if (move_to_buffer(writer, writer->outline.buffer_count, err))
		return -1;
	if (size)
		*size = writer->at.size;
	return 0;
}

static struct tc_writer *new_writer(int fd, const char *name, struct tc_file_format format,
				    bool big_endian, unsigned threads, struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(name);
	struct tc_writer *writer = copy ? calloc(1, sizeof(*writer)) : NULL;

	if (!writer) {
		tc_fail_memory(err);
		return NULL;
	}
	*writer = (struct tc_writer){ fd, TC_TAKE(copy), format, big_endian };
	if (!compresses(writer) ||
	    (writer->packer = tc_packer_new(format.compression, big_endian, threads, err)))
		return writer;
	tc_writer_free(writer);
	return NULL;
}

struct tc_writer *tc_writer_start(int fd, const char *name, const struct tc_writer_plan *plan,
				  struct tc_error *err)
{
	struct tc_writer *writer =
		new_writer(fd, name, plan->format, plan->meta->big_endian, plan->threads, err);
	TC_AUTO_BUF struct tc_buf head = { 0 };

	if (!writer)
		return NULL;
	if (tc_outline_make(plan, &writer->outline, &head, err) || append(writer, &head, err)) {
		tc_writer_free(writer);
		return NULL;
	}
	return writer;
}

void tc_writer_free(struct tc_writer *writer)
{
	if (!writer)
		return;
	tc_packer_free(writer->packer);
	free(writer->outline.buffers);
	free(writer->name);
	free(writer);
}

int tc_writer_checkpoint(struct tc_writer *writer, struct tc_buf *state, struct tc_error *err)
{
	const struct tc_outline *outline = &writer->outline;
	uint64_t words[POSITION_WORDS];

	if (end_chunk(writer, true, err))
		return -1;
	tc_buf_add_integer(state, STATE_VERSION, 1, true);
	tc_buf_add_integer(state, writer->format.version, 1, true);
	tc_buf_add_string(state, tc_compression_name(writer->format.compression));
	tc_buf_add_integer(state, writer->big_endian, 1, true);
	memcpy(words, &writer->at, sizeof(words));
	for (size_t i = 0; i < POSITION_WORDS; i++)
		tc_buf_add_integer(state, words[i], 8, true);
	tc_buf_add_integer(state, outline->padding_at, 8, true);
	tc_buf_add_integer(state, outline->padding_size, 4, true);
	tc_buf_add_integer(state, outline->buffer_count, 2, true);
	for (size_t i = 0; i < outline->buffer_count; i++) {
		tc_buf_add_integer(state, outline->buffers[i].page_size, 4, true);
		tc_buf_add_integer(state, outline->buffers[i].cpus, 4, true);
		tc_buf_add_integer(state, outline->buffers[i].description, 4, true);
		tc_buf_add_integer(state, outline->buffers[i].pointer_at, 8, true);
		tc_buf_add_integer(state, outline->buffers[i].table_at, 8, true);
	}
	return tc_buf_check(state, err);
}

static int bad_checkpoint(const char *name, struct tc_error *err)
{
	return tc_fail(err, EBADMSG, "%s does not match its checkpoint", name);
}

static int restore(struct tc_writer *writer, struct tc_cursor *state, struct tc_error *err)
{
	struct tc_outline *outline = &writer->outline;
	uint64_t words[POSITION_WORDS];
	struct stat status;

	for (size_t i = 0; i < POSITION_WORDS; i++)
		words[i] = tc_cursor_u64(state);
	memcpy(&writer->at, words, sizeof(words));
	outline->padding_at = tc_cursor_u64(state);
	outline->padding_size = tc_cursor_u32(state);
	outline->buffer_count = tc_cursor_u16(state);
	outline->buffers =
		tc_allocate((outline->buffer_count + 1) * sizeof(*outline->buffers), err);
	if (!outline->buffers)
		return -1;
	for (size_t i = 0; i < outline->buffer_count; i++) {
		struct tc_outline_buffer *buffer = &outline->buffers[i];

		buffer->page_size = tc_cursor_u32(state);
		buffer->cpus = tc_cursor_u32(state);
		buffer->description = tc_cursor_u32(state);
		buffer->pointer_at = tc_cursor_u64(state);
		buffer->table_at = tc_cursor_u64(state);
		if (buffer->page_size < TC_MIN_PAGE_SIZE || buffer->page_size > TC_MAX_PAGE_SIZE)
			return bad_checkpoint(writer->name, err);
	}
	if (state->overrun || fstat(writer->fd, &status) ||
	    (uint64_t)status.st_size < writer->at.size)
		return bad_checkpoint(writer->name, err);
	if (ftruncate(writer->fd, (off_t)writer->at.size))
		return tc_fail_errno(err, "cannot write %s", writer->name);
	return 0;
}

struct tc_writer *tc_writer_resume(int fd, const char *name, const struct tc_buf *state,
				   struct tc_error *err)
{
	struct tc_cursor cursor = tc_cursor(state->data, state->size, true);
	const uint8_t state_version = tc_cursor_u8(&cursor), version = tc_cursor_u8(&cursor);
	struct tc_file_format format;
	struct tc_writer *writer;

	if (state_version != STATE_VERSION ||
	    tc_file_format_choose(&format, version, tc_cursor_string(&cursor), err)) {
		bad_checkpoint(name, err);
		return NULL;
	}
	writer = new_writer(fd, name, format, tc_cursor_u8(&cursor), 1, err);
	if (writer && restore(writer, &cursor, err)) {
		tc_writer_free(writer);
		return NULL;
	}
	return writer;
}
