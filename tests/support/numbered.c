#include "support/numbered.h"

#include <fcntl.h>
#include <inttypes.h>

#include "ring/page.h"
#include "support/trace_kinds.h"

struct reading {
	struct numbered found;
	uint8_t *seen;
	uint64_t limit, least;
};

static void note_damage(struct reading *reading, const struct tc_error *err)
{
	if (!reading->found.damaged)
		reading->found.damage = *err;
	reading->found.damaged = true;
}

static void read_page(struct reading *reading, const struct tc_page_layout *layout,
		      const char *page)
{
	struct tc_page_record record;
	struct tc_page_walk walk;

	tc_page_walk_start(&walk, layout, page);
	reading->found.marked_lost += walk.lost > 0 ? (uint64_t)walk.lost : 0;
	while (tc_page_next(&walk, &record)) {
		const uint64_t seq = tc_load64(record.data + 8, layout->big_endian);

		if (seq >= reading->limit || seq < reading->least ||
		    record.time != TC_NS_PER_SECOND + seq * TC_NS_PER_US)
			trace_abort("event %" PRIu64 " at time %" PRIu64 " was never written so",
				    seq, record.time);
		reading->seen[seq]++;
		reading->least = seq + 1;
		reading->found.events++;
	}
}

static void read_cpu(struct reading *reading, struct tc_reader *reader, size_t buffer, uint32_t cpu)
{
	const struct tc_metadata *meta = tc_reader_metadata(reader);
	const struct tc_page_layout layout = { tc_reader_buffer(reader, buffer)->page_size,
					       tc_metadata_kernel_long_size(meta),
					       meta->big_endian };
	struct tc_error err;
	struct tc_pages *pages = tc_pages_open(reader, buffer, cpu, &err);
	struct tc_page_run run = { 0 };

	reading->least = 0;
	for (int result; (result = tc_pages_next(pages, &run, &err));) {
		if (result < 0)
			note_damage(reading, &err);
		for (size_t i = 0; i < run.count; i++)
			read_page(reading, &layout, run.bytes.data + i * layout.page_size);
	}
	tc_buf_free(&run.bytes);
	tc_pages_free(pages);
}

struct numbered read_numbered_fd(int fd, uint8_t *seen, uint64_t limit)
{
	struct reading reading = { .seen = seen, .limit = limit };
	struct tc_error err;
	struct tc_reader *reader = tc_reader_open_fd(fd, "trace", &err);

	if (!reader || tc_reader_check(reader, &err))
		note_damage(&reading, &err);
	for (size_t buffer = 0; reader && buffer < tc_reader_buffer_count(reader); buffer++)
		for (uint32_t cpu = 0; cpu < tc_reader_buffer(reader, buffer)->cpus; cpu++)
			read_cpu(&reading, reader, buffer, cpu);
	tc_reader_free(reader);
	return reading.found;
}

struct numbered read_numbered(const char *path, uint8_t *seen, uint64_t limit)
{
	TC_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return read_numbered_fd(fd, seen, limit);
}
