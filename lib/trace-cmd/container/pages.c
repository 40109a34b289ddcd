/* The cursor over one CPU's pages. */
#include "base/bytes.h"
#include "container/chunk.h"
#include "container/reader_private.h"

/* A run of plain pages gets its CPU's share of RUNS_MEMORY, up to LARGEST_RUN. */
#define RUNS_MEMORY (8 * TC_MIB)
#define LARGEST_RUN (32 * TC_KIB) /* stays in the cache until it is used */
#define MAX_MARKS 256

/* The start of a chunk. */
struct mark {
	uint64_t offset, page;
};

struct tc_pages {
	struct tc_reader *reader;
	const struct tc_stored_cpu *stored; /* NULL if the CPU has no pages */
	uint32_t page_size;
	bool compressed;
	uint64_t wanted; /* the next page to give */
	bool just_sought;

	struct tc_chunk_area area;
	struct mark next; /* at or before the chunk that holds `wanted` */
	/* Every so many chunks, once `counted`: a table of them all would grow with the file. */
	TC_ARRAY(struct mark) marks;
	bool counted;
	uint64_t count;
};

static struct mark first_mark(const struct tc_pages *pages)
{
	return (struct mark){ pages->stored->span.offset + TC_BLOCK_COUNT_SIZE, 0 };
}

struct tc_pages *tc_pages_open(struct tc_reader *reader, size_t buffer, uint32_t cpu,
			       struct tc_error *err)
{
	const struct tc_contents *contents = &reader->contents;
	struct tc_pages *pages = tc_allocate(sizeof(*pages), err);

	if (!pages)
		return NULL;
	pages->reader = reader;
	pages->stored = tc_reader_cpu(reader, buffer, cpu);
	pages->page_size = contents->buffers.items[buffer].info.page_size;
	pages->compressed = pages->stored && contents->buffers.items[buffer].compressed;
	if (pages->compressed) {
		/* Older writers leave the count out of the size, so allow for it. */
		const uint64_t end = first_mark(pages).offset + pages->stored->span.size;

		pages->area = (struct tc_chunk_area){
			.contents = contents,
			.end = TC_MIN(end, contents->source.size),
			.page_size = pages->page_size,
			.largest = tc_largest_chunk(pages->page_size, contents->cpus.count),
		};
		pages->next = first_mark(pages);
	} else if (pages->stored) {
		pages->count =
			tc_round_up(pages->stored->span.size, pages->page_size) / pages->page_size;
	}
	return pages;
}

void tc_pages_free(struct tc_pages *pages)
{
	if (pages)
		free(pages->marks.items);
	free(pages);
}

/*
 * Pads a last page that was cut. If the cut took some of its records, the length in its header is
 * lowered to match, so that the padding is never read as their contents.
 */
static void complete_page(const struct tc_pages *pages, struct tc_buf *bytes)
{
	const size_t present = bytes->size % pages->page_size;
	const size_t long_size = pages->reader->kernel_long_size, header_size = 8 + long_size;
	const bool big_endian = pages->reader->contents.meta.big_endian;
	const uint64_t length_mask = (UINT64_C(1) << 27) - 1, loss_mark = UINT64_C(1) << 31;
	uint64_t commit;
	char *page;

	if (!present)
		return;
	tc_buf_fill(bytes, 0, pages->page_size - present);
	if (bytes->failed)
		return;
	page = bytes->data + bytes->size - pages->page_size;
	commit = tc_load(page + 8, long_size, big_endian);
	if (present < header_size)
		commit = 0;
	else if ((commit & length_mask) > present - header_size)
		commit = (commit & loss_mark) | (present - header_size);
	tc_store(page + 8, long_size, big_endian, commit);
}

static int read_stored(const struct tc_pages *pages, uint64_t offset, size_t size,
		       struct tc_buf *out, struct tc_error *err)
{
	out->size = 0;
	if (!tc_buf_reserve(out, size))
		return tc_fail_memory(err);
	if (!tc_input_read(&pages->reader->contents.source, offset, out->data, size))
		return tc_damaged(err, offset, "cannot read the pages of CPU %u (%s)",
				  pages->stored->cpu, strerror(errno));
	out->size = size;
	return 0;
}

static int next_plain(struct tc_pages *pages, struct tc_page_run *run, struct tc_error *err)
{
	const uint64_t passed = pages->wanted * pages->page_size;
	uint64_t count, size;

	if (pages->wanted >= pages->count)
		return 0;
	size = TC_MIN(LARGEST_RUN, RUNS_MEMORY / pages->reader->contents.cpus.count);
	count = pages->just_sought ? 1 : TC_MAX(1, size / pages->page_size);
	size = TC_MIN(count * pages->page_size, pages->stored->span.size - passed);
	run->first = pages->wanted;
	run->stored_at = pages->stored->span.offset + passed;
	pages->wanted = TC_MIN(pages->wanted + count, pages->count);
	return read_stored(pages, run->stored_at, (size_t)size, &run->bytes, err) ? -1 : 1;
}

enum step {
	STEP_END,
	STEP_CHUNK,
	STEP_DAMAGE
};

/* Moves MARK past the chunk that it stands at, or past damage to the next chunk. */
static enum step step(const struct tc_pages *pages, struct mark *mark, struct tc_chunk *chunk)
{
	if (mark->offset + TC_BLOCK_COUNT_SIZE >= pages->area.end)
		return STEP_END;
	if (!tc_chunk_at(&pages->area, mark->offset, chunk)) {
		mark->offset = tc_chunk_search(&pages->area, mark->offset + 1);
		return STEP_DAMAGE;
	}
	mark->offset = tc_chunk_end(chunk);
	mark->page += tc_round_up(chunk->plain_size, pages->page_size) / pages->page_size;
	return STEP_CHUNK;
}

static int unpack(struct tc_pages *pages, const struct tc_chunk *chunk, struct tc_buf *out,
		  struct tc_error *err)
{
	struct tc_reader *reader = pages->reader;
	struct tc_unpacker *unpacker;
	int result;

	pthread_mutex_lock(&reader->lock);
	unpacker = reader->idle;
	if (unpacker)
		reader->idle = unpacker->next;
	pthread_mutex_unlock(&reader->lock);
	if (!unpacker)
		unpacker = tc_allocate(sizeof(*unpacker), err);
	if (!unpacker)
		return -1;

	unpacker->codec.compression = reader->contents.format.compression;
	result = read_stored(pages, chunk->offset + TC_BLOCK_HEADER_SIZE, chunk->packed_size,
			     &unpacker->packed, err);
	if (!result &&
	    tc_codec_unpack(&unpacker->codec, &unpacker->packed, chunk->plain_size, out, err)) {
		tc_error_prefix(err, "CPU %u", pages->stored->cpu);
		result = tc_damaged_by(err, chunk->offset);
	}

	pthread_mutex_lock(&reader->lock);
	unpacker->next = reader->idle;
	reader->idle = unpacker;
	pthread_mutex_unlock(&reader->lock);
	return result;
}

static int next_chunk(struct tc_pages *pages, struct tc_page_run *run, struct tc_error *err)
{
	struct tc_chunk chunk;
	struct mark start;
	size_t unwanted;

	do {
		enum step met;

		start = pages->next;
		met = step(pages, &pages->next, &chunk);
		if (met == STEP_END)
			return 0;
		if (met == STEP_DAMAGE && start.page >= pages->wanted)
			return tc_damaged(err, start.offset,
					  "CPU %u: no whole chunk of a possible size starts here",
					  pages->stored->cpu);
	} while (pages->next.page <= pages->wanted);

	run->first = pages->wanted;
	run->stored_at = start.offset;
	pages->wanted = pages->next.page;
	if (unpack(pages, &chunk, &run->bytes, err))
		return -1;
	unwanted = (size_t)(run->first - start.page) * pages->page_size;
	run->bytes.size -= unwanted;
	if (unwanted)
		memmove(run->bytes.data, run->bytes.data + unwanted, run->bytes.size);
	return 1;
}

int tc_pages_next(struct tc_pages *pages, struct tc_page_run *run, struct tc_error *err)
{
	int result;

	run->count = run->bytes.size = 0;
	result = pages->compressed ? next_chunk(pages, run, err) : next_plain(pages, run, err);
	pages->just_sought = false;
	if (result <= 0)
		return result ? tc_context(err, "%s", pages->reader->name) : 0;
	complete_page(pages, &run->bytes);
	if (tc_buf_check(&run->bytes, err))
		return -1;
	run->count = run->bytes.size / pages->page_size;
	run->offset =
		tc_reader_base_offset(pages->reader, pages->stored) + run->first * pages->page_size;
	return 1;
}

static void count_chunks(struct tc_pages *pages)
{
	struct mark at = first_mark(pages);
	struct tc_chunk chunk;
	uint64_t stride = 1;

	for (uint64_t steps = 1; step(pages, &at, &chunk) != STEP_END; steps++) {
		struct mark *mark = steps % stride ? NULL : TC_PUSH(&pages->marks);

		if (mark)
			*mark = at;
		if (pages->marks.count == MAX_MARKS) {
			pages->marks.count /= 2;
			for (size_t i = 0; i < pages->marks.count; i++)
				pages->marks.items[i] = pages->marks.items[2 * i + 1];
			stride *= 2;
		}
	}
	pages->count = at.page;
	pages->counted = true;
}

uint64_t tc_pages_count(struct tc_pages *pages)
{
	if (pages->compressed && !pages->counted)
		count_chunks(pages);
	return pages->count;
}

void tc_pages_seek(struct tc_pages *pages, uint64_t page)
{
	pages->wanted = page ? TC_MIN(page, tc_pages_count(pages)) : 0;
	pages->just_sought = true;
	if (!pages->compressed)
		return;
	if (pages->next.page >= page)
		pages->next = first_mark(pages);
	for (size_t i = 0; i < pages->marks.count && pages->marks.items[i].page < page; i++)
		if (pages->marks.items[i].offset > pages->next.offset)
			pages->next = pages->marks.items[i];
}

uint64_t tc_pages_passed(const struct tc_pages *pages)
{
	if (!pages->stored)
		return 0;
	return TC_MIN(pages->stored->span.size,
		      pages->compressed ? pages->next.offset - pages->stored->span.offset
					: pages->wanted * pages->page_size);
}
