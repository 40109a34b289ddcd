/* dat-pages FILE: for each CPU that has pages, how many pages and events, and their checksum. */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "container/reader.h"
#include "ring/page.h"

static bool failed;

static void complain(const struct tc_error *err)
{
	if (!failed)
		fprintf(stderr, "%s\n", err->message);
	failed = true;
}

static void describe_cpu(struct tc_reader *reader, size_t buffer, uint32_t cpu)
{
	const struct tc_buffer_info *info = tc_reader_buffer(reader, buffer);
	const struct tc_metadata *meta = tc_reader_metadata(reader);
	const struct tc_page_layout layout = { info->page_size, tc_metadata_kernel_long_size(meta),
					       meta->big_endian };
	struct tc_error err;
	struct tc_pages *pages = tc_pages_open(reader, buffer, cpu, &err);
	struct tc_page_run run = { 0 };
	uint64_t count = 0, events = 0;
	uLong sum = 0;
	int result;

	while (pages && (result = tc_pages_next(pages, &run, &err))) {
		if (result < 0) {
			complain(&err);
			continue;
		}
		count += run.count;
		sum = crc32_z(sum, (const Bytef *)run.bytes.data, run.bytes.size);
		for (size_t i = 0; i < run.count; i++)
			events +=
				tc_page_count(&layout, run.bytes.data + i * info->page_size, NULL);
	}
	if (count)
		printf("buffer=%s clock=%s cpu=%u pages=%" PRIu64 " events=%" PRIu64 " crc=%08lx\n",
		       info->name, info->clock, cpu, count, events, sum);
	tc_buf_free(&run.bytes);
	tc_pages_free(pages);
}

int main(int argc, char **argv)
{
	struct tc_error err;
	struct tc_reader *reader = tc_reader_open(argc > 1 ? argv[1] : "trace.dat", &err);

	if (!reader) {
		complain(&err);
		return 1;
	}
	for (enum tc_part part = 0; part < TC_PART_COUNT; part++)
		tc_metadata_part(tc_reader_metadata(reader), part, &err);
	if (tc_reader_check(reader, &err))
		complain(&err);
	for (size_t buffer = 0; buffer < tc_reader_buffer_count(reader); buffer++)
		for (uint32_t cpu = 0; cpu < tc_reader_buffer(reader, buffer)->cpus; cpu++)
			describe_cpu(reader, buffer, cpu);
	tc_reader_free(reader);
	return failed;
}
