#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/io.h"
#include "base/losses.h"
#include "container/encode.h"
#include "container/head.h"
#include "support/numbered.h"
#include "support/trace_builder.h"

#define UNKNOWN_OPTION 999

static const struct tc_file_format formats[] = {
	{ 6, TC_COMPRESSION_NONE },
	{ 7, TC_COMPRESSION_NONE },
	{ 7, TC_COMPRESSION_ZLIB },
	{ 7, TC_COMPRESSION_ZSTD },
};

static struct tc_error err;

static int write_in_memory(struct trace_builder *trace, struct tc_file_format format)
{
	const int fd = memfd_create("trace", MFD_CLOEXEC);

	trace_write_fd(trace, fd, format);
	return fd;
}

static struct tc_reader *open_reader(int fd)
{
	struct tc_reader *reader = tc_reader_open_fd(fd, "trace", &err);

	assert_non_null(reader);
	return reader;
}

static struct tc_span span_of(int fd, size_t buffer, uint32_t cpu)
{
	struct tc_reader *reader = open_reader(fd);
	const struct tc_span span = tc_reader_span(reader, buffer, cpu);

	tc_reader_free(reader);
	return span;
}

static void overwrite(int fd, uint64_t offset, uint64_t value, size_t size)
{
	uint8_t bytes[8];

	tc_store(bytes, size, false, value);
	assert_int_equal(tc_pwrite_all(fd, bytes, size, offset), 0);
}

static void assert_same_bytes(const struct tc_buf *a, const struct tc_buf *b)
{
	assert_int_equal(a->size, b->size);
	assert_true(!a->size || memcmp(a->data, b->data, a->size) == 0);
}

static void assert_same_metadata(struct tc_metadata *read, struct tc_metadata *written,
				 unsigned version)
{
	assert_int_equal(read->big_endian, written->big_endian);
	assert_int_equal(read->long_size, written->long_size);
	assert_int_equal(read->page_size, written->page_size);
	for (enum tc_part part = 0; part < (version == 6 ? TC_PART_BTF : TC_PART_COUNT); part++)
		assert_same_bytes(tc_metadata_part(read, part, &err), &written->parts[part]);
	assert_int_equal(read->formats.count, written->formats.count);
	for (size_t i = 0; i < read->formats.count; i++) {
		assert_string_equal(read->formats.items[i].system,
				    written->formats.items[i].system);
		assert_same_bytes(&read->formats.items[i].text, &written->formats.items[i].text);
	}
}

static struct trace_builder *random_trace(unsigned *seed)
{
	static const uint32_t page_sizes[] = { 256, 4096, 16384, 65536, 131072 };
	struct trace_shape shape = { .big_endian = rand_r(seed) % 2 };
	struct trace_builder *trace;
	char record[200];

	shape.long_size = rand_r(seed) % 2 ? 4 : 8;
	shape.page_size = page_sizes[rand_r(seed) % TC_COUNT(page_sizes)];
	shape.cpus = 1 + rand_r(seed) % 6;
	trace = trace_new(shape);
	trace_task(trace, 7, "a b");
	trace_symbol(trace, 0x1000, "start");
	trace_printk_format(trace, 0x2000, "text");
	tc_buf_fill(&trace_metadata(trace)->parts[TC_PART_BTF], 'b', rand_r(seed) % 3 * 900000);
	tc_metadata_add_text_option(trace_metadata(trace), UNKNOWN_OPTION, "unknown", &err);
	for (int buffer = rand_r(seed) % 3; buffer >= 0; buffer--) {
		uint64_t time = 0;

		trace_buffer(trace, (const char *[]){ "", "a", "b c" }[buffer],
			     buffer ? "global" : "mono");
		for (int left = rand_r(seed) % 4 * 700; left; left--) {
			const uint32_t cpu = rand_r(seed) % shape.cpus / 2 * 2;

			if (rand_r(seed) % 300 == 0)
				trace_lose(trace, cpu, left);
			memset(record, left, sizeof(record));
			time += (uint64_t)rand_r(seed) >> (left % 31);
			trace_record(trace, cpu, time, record, 8 + rand_r(seed) % 190);
		}
	}
	return trace;
}

static void assert_pages(struct tc_reader *reader, size_t buffer, uint32_t cpu,
			 const struct tc_buf *written, unsigned *seed)
{
	const uint32_t page_size = tc_reader_buffer(reader, buffer)->page_size;
	struct tc_pages *pages = tc_pages_open(reader, buffer, cpu, &err);
	const uint64_t count = written->size / page_size;
	struct tc_page_run run = { 0 };
	struct tc_page_place place;
	uint64_t page = 0;

	for (int round = 0; round < 3; round++) {
		for (; tc_pages_next(pages, &run, &err) > 0; page += run.count) {
			assert_int_equal(run.first, page);
			assert_in_range(page + run.count, page + 1, count);
			assert_true(memcmp(run.bytes.data, written->data + page * page_size,
					   run.count * page_size) == 0);
			assert_true(tc_reader_locate(reader, run.offset + 17, &place));
			assert_true(place.buffer == buffer && place.cpu == cpu &&
				    place.page == page && place.within == 17);
		}
		assert_int_equal(page, count);
		assert_int_equal(tc_pages_count(pages), count);
		page = rand_r(seed) % (count + 1);
		tc_pages_seek(pages, page);
	}
	tc_buf_free(&run.bytes);
	tc_pages_free(pages);
}

static void any_trace_reads_as_it_was_written(void **state TC_UNUSED)
{
	for (unsigned round = 0; round < 120; round++) {
		const struct tc_file_format format = formats[round % TC_COUNT(formats)];
		unsigned seed = round;
		struct trace_builder *trace = random_trace(&seed);
		TC_AUTO_CLOSE int fd = write_in_memory(trace, format);
		struct tc_reader *reader = open_reader(fd);
		struct tc_metadata *meta = tc_reader_metadata(reader);

		assert_same_metadata(meta, trace_metadata(trace), format.version);
		assert_string_equal(tc_metadata_option(meta, UNKNOWN_OPTION)->data, "unknown");
		assert_int_equal(tc_reader_buffer_count(reader), trace_buffer_count(trace));
		for (size_t buffer = 0; buffer < trace_buffer_count(trace); buffer++) {
			const struct tc_buffer_info *info = tc_reader_buffer(reader, buffer);

			assert_string_equal(info->name, trace_buffers(trace)[buffer].name);
			assert_string_equal(info->clock, trace_buffers(trace)[buffer].clock);
			assert_int_equal(info->cpus, trace_buffers(trace)[buffer].cpus);
			for (uint32_t cpu = 0; cpu < info->cpus; cpu++)
				assert_pages(reader, buffer, cpu, trace_pages(trace, buffer, cpu),
					     &seed);
		}
		assert_int_equal(tc_reader_check(reader, &err), 0);
		tc_reader_free(reader);
		trace_free(trace);
	}
}

static void seeking_works_with_more_chunks_than_marks(void **state TC_UNUSED)
{
	struct trace_builder *trace =
		trace_new((struct trace_shape){ .cpus = 1, .page_size = 65536 });
	TC_AUTO_CLOSE int fd = -1;
	struct tc_reader *reader;
	unsigned seed = 1;

	for (int i = 0; i < 600; i++) {
		trace_lose(trace, 0, 1);
		trace_numbers(trace, 1);
	}
	fd = write_in_memory(trace, formats[3]);
	reader = open_reader(fd);
	assert_pages(reader, 0, 0, trace_pages(trace, 0, 0), &seed);
	tc_reader_free(reader);
	trace_free(trace);
}

static void latency_text_reads_as_it_was_written(void **state TC_UNUSED)
{
	for (size_t i = 0; i < TC_COUNT(formats); i++) {
		struct trace_builder *trace = trace_new((struct trace_shape){ 0 });
		TC_AUTO_BUF struct tc_buf written = { 0 }, read = { 0 };
		TC_AUTO_CLOSE int fd = -1;
		struct tc_reader *reader;

		for (int line = 0; line < 20000; line++)
			tc_buf_printf(&written, "line %d\n", line);
		trace_text(trace, tc_buf_text(&written));
		fd = write_in_memory(trace, formats[i]);
		reader = open_reader(fd);
		assert_true(tc_reader_is_text(reader, 0));
		assert_int_equal(tc_reader_text(reader, 0, &read, &err), 0);
		assert_same_bytes(&read, &written);
		tc_reader_free(reader);
		trace_free(trace);
	}
}

static int numbered_file(struct tc_file_format format, uint32_t page_size, uint64_t count)
{
	struct trace_builder *trace = trace_new((struct trace_shape){ .page_size = page_size });
	int fd;

	trace_numbers(trace, count / 2);
	trace_buffer(trace, "other", NULL);
	trace_numbers(trace, count / 2);
	fd = write_in_memory(trace, format);
	trace_free(trace);
	return fd;
}

/* A plain file loses one event at a time as it shrinks, and a compressed one a chunk. */
static void a_cut_anywhere_is_reported_and_costs_only_what_follows(void **state TC_UNUSED)
{
	enum {
		COUNT = 80
	};

	for (size_t i = 0; i < TC_COUNT(formats); i++) {
		const uint64_t step = formats[i].compression ? COUNT / 4 : 1;
		TC_AUTO_CLOSE int fd = numbered_file(formats[i], 256, COUNT);
		uint64_t before = COUNT;

		for (off_t size = lseek(fd, 0, SEEK_END) - 1; size > 0; size -= before ? 1 : 7) {
			uint8_t seen[COUNT] = { 0 };
			struct numbered found;
			char place[64];

			assert_int_equal(ftruncate(fd, size), 0);
			found = read_numbered_fd(fd, seen, COUNT);
			snprintf(place, sizeof(place), "cut short at offset %ld,", (long)size);
			assert_true(found.damaged);
			assert_non_null(strstr(found.damage.message, place));
			assert_true(found.events == before || found.events == before - step);
			before = found.events;
		}
		assert_int_equal(before, 0);
	}
}

static void a_damaged_chunk_costs_only_itself(void **state TC_UNUSED)
{
	enum {
		COUNT = 40000,
		CHUNK_EVENTS = 32 * 170
	};
	/* Its packed size, its plain size, its signature, its contents. */
	static const uint64_t places[] = { 2, 6, 8, 100 };

	for (size_t i = 0; i < 2 * TC_COUNT(places); i++) {
		TC_AUTO_CLOSE int fd = numbered_file(formats[2 + i % 2], 4096, COUNT);
		const uint64_t chunk = span_of(fd, 0, 1).offset + 4;
		uint8_t seen[COUNT] = { 0 };
		struct numbered found;
		char place[64];

		overwrite(fd, chunk + places[i / 2], 0x7fff, 2);
		found = read_numbered_fd(fd, seen, COUNT);
		snprintf(place, sizeof(place), "damaged at offset %lu: CPU 1",
			 (unsigned long)chunk);
		assert_non_null(strstr(found.damage.message, place));
		assert_int_equal(found.events, COUNT - CHUNK_EVENTS);
	}
}

static uint64_t first_options_at(struct tc_file_format format)
{
	return 18 + strlen(tc_compression_name(format.compression)) +
	       strlen(tc_compression_version(format.compression)) + 2;
}

static void sections_are_found_without_the_chain_of_options(void **state TC_UNUSED)
{
	for (size_t i = 1; i < TC_COUNT(formats); i++) {
		TC_AUTO_CLOSE int fd = numbered_file(formats[i], 4096, 4000);
		const uint64_t pointer = first_options_at(formats[i]);
		uint8_t seen[4000] = { 0 }, stored[8];
		struct numbered found;

		assert_int_equal(tc_pread_all(fd, stored, 8, pointer), 8);
		overwrite(fd, pointer, 0, 8);
		found = read_numbered_fd(fd, seen, 4000);
		assert_non_null(strstr(found.damage.message, "never finished"));
		assert_int_equal(found.events, 4000);

		/* Now the tables of CPUs are gone too. */
		overwrite(fd, tc_load64(stored, false), 99, 2);
		found = read_numbered_fd(fd, seen, 4000);
		assert_non_null(strstr(found.damage.hint, "numbered in the order found"));
		assert_int_equal(found.events, 4000);
	}
}

static void a_wrong_size_never_gives_a_cpu_the_pages_of_another(void **state TC_UNUSED)
{
	TC_AUTO_CLOSE int fd = numbered_file(formats[0], 4096, 4000);
	const struct tc_span span = span_of(fd, 0, 0);
	uint8_t seen[4000] = { 0 }, head[8192];
	const uint8_t *label;
	struct numbered found;

	assert_int_equal(tc_pread_all(fd, head, sizeof(head), 0), sizeof(head));
	label = memmem(head, sizeof(head), "flyrecord", 10);
	overwrite(fd, (uint64_t)(label - head) + 18, 2 * span.size, 8);
	found = read_numbered_fd(fd, seen, 4000);
	assert_non_null(strstr(found.damage.message, "CPUs 0 and 1 overlap"));
	assert_int_equal(found.events, 4000);

	/* Some writers give an empty CPU an offset past the end, and that is no damage. */
	overwrite(fd, (uint64_t)(label - head) + 10, UINT32_MAX, 8);
	overwrite(fd, (uint64_t)(label - head) + 18, 0, 8);
	found = read_numbered_fd(fd, seen, 4000);
	assert_false(found.damaged);
	assert_int_equal(found.events, 3000);
}

static void a_claimed_size_is_refused_before_it_is_allocated(void **state TC_UNUSED)
{
	TC_AUTO_CLOSE int fd = numbered_file(formats[3], 4096, 4000);
	const uint64_t first_block = first_options_at(formats[3]) + 8 + 16;
	uint8_t seen[4000] = { 0 };
	struct numbered found;

	overwrite(fd, first_block + 4, 400 * TC_MIB, 4);
	found = read_numbered_fd(fd, seen, 4000);
	assert_non_null(strstr(found.damage.message, "claim to hold 419430400"));
	assert_int_equal(found.events, 4000);
}

static void a_tiny_chunk_is_not_padded_to_a_huge_page(void **state TC_UNUSED)
{
	TC_AUTO_CLOSE int fd = numbered_file(formats[3], 4096, 40);
	static const char top_clock[] = "\0local";
	uint8_t seen[40] = { 0 }, file[8192];
	const ssize_t size = tc_pread_all(fd, file, sizeof(file), 0);
	const uint8_t *clock = memmem(file, (size_t)size, top_clock, sizeof(top_clock));
	struct numbered found;

	overwrite(fd, (uint64_t)(clock - file) + sizeof(top_clock), TC_MAX_PAGE_SIZE, 4);
	found = read_numbered_fd(fd, seen, 40);
	assert_non_null(strstr(found.damage.message, "no whole chunk of a possible size"));
	assert_int_equal(found.events, 20);
}

/* As a peer's second run of a head: one more options section. */
static void add_options_again(struct tc_metadata *meta, struct tc_buf *head)
{
	struct tc_encoder encoder;

	tc_encoder_start(&encoder, meta, (struct tc_file_format){ 7 }, head);
	tc_encode_options_start(&encoder, 0);
	tc_encode_options_end(&encoder);
	assert_int_equal(tc_encoder_end(&encoder, 0, &err), 0);
}

static void heads_of_every_form_decode(void **state TC_UNUSED)
{
	for (unsigned seed = 0, round = 0; round < 12; round++) {
		const enum tc_head_form form = round % 4;
		struct trace_builder *trace = random_trace(&seed);
		struct tc_metadata *written = trace_metadata(trace);
		TC_AUTO(tc_metadata_free) struct tc_metadata read = { 0 }, cut = { 0 };
		TC_AUTO_BUF struct tc_buf head = { 0 };
		struct tc_file_format format;

		assert_int_equal(tc_head_encode(written, form, round % 3, &head, &err), 0);
		assert_int_equal(tc_head_decode(head.data, head.size - 1, &cut, NULL, &err), -1);
		if (form >= TC_HEAD_V7)
			add_options_again(written, &head);
		assert_int_equal(tc_head_decode(head.data, head.size, &read, &format, &err), 0);
		assert_same_metadata(&read, written, format.version);
		assert_int_equal(format.compression, form >= TC_HEAD_V7 ? round % 3 : 0);
		assert_int_equal(read.options.count, TC_MIN(form, 2));
		assert_int_equal(read.cpus, form == TC_HEAD_V6_TASKS ? 0 : written->cpus);
		if (form == TC_HEAD_V6_TASKS) {
			head.size -= 8 + written->parts[TC_PART_CMDLINES].size;
			assert_int_equal(tc_head_decode(head.data, head.size, &cut, NULL, &err), 0);
			assert_int_equal(cut.formats.count, written->formats.count);
		}
		trace_free(trace);
	}
}

static void losses_come_from_statistics_unless_we_counted_them(void **state TC_UNUSED)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { .big_endian = true };
	TC_AUTO_BUF struct tc_buf payload = { 0 };
	struct tc_losses losses = { 0 };

	tc_metadata_add_text_option(&meta, TC_OPTION_CPUSTAT, "CPU: 0\noverrun: 0\n", &err);
	tc_metadata_add_text_option(&meta, TC_OPTION_CPUSTAT, "\nBuffer: a b\n\n", &err);
	tc_metadata_add_text_option(&meta, TC_OPTION_CPUSTAT,
				    "CPU: 3\noverrun: 5\ncommit overrun: 20\ndropped events: 100\n",
				    &err);
	assert_int_equal(tc_losses_read(&meta, &losses, &err), 0);
	assert_true(!losses.exact && losses.count == 1);
	assert_true(losses.items->cpu == 3 && losses.items->in_kernel == 125);
	assert_string_equal(losses.items->buffer, "a b");
	tc_losses_free(&losses);

	tc_loss_encode(&(struct tc_loss){ "", 1, 2, 3, true }, true, &payload);
	tc_metadata_add_option(&meta, TC_OPTION_LOSSES, payload.data, payload.size, &err);
	assert_int_equal(tc_losses_read(&meta, &losses, &err), 0);
	assert_true(losses.exact && losses.count == 1 && losses.items->more);
	assert_true(losses.items->in_kernel == 2 && losses.items->on_the_way == 3);
	tc_losses_free(&losses);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_trace_reads_as_it_was_written),
		cmocka_unit_test(seeking_works_with_more_chunks_than_marks),
		cmocka_unit_test(latency_text_reads_as_it_was_written),
		cmocka_unit_test(a_cut_anywhere_is_reported_and_costs_only_what_follows),
		cmocka_unit_test(a_damaged_chunk_costs_only_itself),
		cmocka_unit_test(sections_are_found_without_the_chain_of_options),
		cmocka_unit_test(a_wrong_size_never_gives_a_cpu_the_pages_of_another),
		cmocka_unit_test(a_claimed_size_is_refused_before_it_is_allocated),
		cmocka_unit_test(a_tiny_chunk_is_not_padded_to_a_huge_page),
		cmocka_unit_test(heads_of_every_form_decode),
		cmocka_unit_test(losses_come_from_statistics_unless_we_counted_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
