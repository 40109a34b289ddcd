/* Any bytes as a trace.dat and as a protocol's head: read every way, then written again. */
#include <sys/mman.h>

#include "base/io.h"
#include "base/losses.h"
#include "container/dump.h"
#include "container/head.h"
#include "container/reader.h"

#define MOST_CPUS 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void read_cpu(struct tc_reader *reader, size_t buffer, uint32_t cpu)
{
	const uint32_t page_size = tc_reader_buffer(reader, buffer)->page_size;
	struct tc_error err;
	struct tc_pages *pages = tc_pages_open(reader, buffer, cpu, &err);
	const uint64_t count = tc_pages_count(pages);
	struct tc_page_run run = { 0 };
	struct tc_page_place place;

	for (uint64_t start = 0; start <= count; start += count / 2 + 1) {
		uint64_t least = start;
		int result;

		tc_pages_seek(pages, start);
		while ((result = tc_pages_next(pages, &run, &err))) {
			if (result < 0)
				continue;
			require(run.count && run.bytes.size == run.count * page_size);
			require(run.first >= least && run.first + run.count <= count);
			require(tc_reader_locate(reader, run.offset, &place));
			require(place.buffer == buffer && place.cpu == cpu &&
				place.page == run.first);
			least = run.first + run.count;
		}
	}
	tc_buf_free(&run.bytes);
	tc_pages_free(pages);
}

static void read_file(int fd)
{
	TC_AUTO(tc_losses_free) struct tc_losses losses = { 0 };
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error err;
	struct tc_reader *reader = tc_reader_open_fd(fd, "input", &err);

	if (!reader)
		return;
	for (enum tc_part part = 0; part < TC_PART_COUNT; part++)
		require(tc_metadata_part(tc_reader_metadata(reader), part, &err));
	tc_losses_read(tc_reader_metadata(reader), &losses, &err);
	for (size_t buffer = 0; buffer < tc_reader_buffer_count(reader); buffer++) {
		tc_reader_text(reader, buffer, &text, &err);
		for (uint32_t cpu = 0;
		     cpu < TC_MIN(MOST_CPUS, tc_reader_buffer(reader, buffer)->cpus); cpu++)
			read_cpu(reader, buffer, cpu);
	}
	tc_reader_free(reader);
}

static void dump_file(int fd)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error err;

	tc_dump(fd, "input", TC_DUMP_ALL, &text, &err);
}

static void read_head(const uint8_t *data, size_t size)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata first = { 0 }, second = { 0 };
	TC_AUTO_BUF struct tc_buf head = { 0 };
	struct tc_error err;

	if (tc_head_decode(data, size, &first, NULL, &err))
		return;
	require(tc_head_encode(&first, TC_HEAD_V7, TC_COMPRESSION_NONE, &head, &err) == 0);
	require(tc_head_decode(head.data, head.size, &second, NULL, &err) == 0);
	require(first.formats.count == second.formats.count);
	require(first.options.count == second.options.count);
	tc_options_decode(data + size / 2, size - size / 2, &first, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	TC_AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);

	require(tc_write_all(fd, data, size) == 0);
	read_file(fd);
	dump_file(fd);
	read_head(data, size);
	return 0;
}
