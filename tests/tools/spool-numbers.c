/*
 * spool-numbers OUTPUT COMPRESSION CPUS PAGES
 *
 * Spools so many pages on each CPU and finishes them, in little memory. Each page has four `number`
 * events, padded with noise that does not compress. It prints what dat-pages should print.
 */
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/io.h"
#include "ring/builder.h"
#include "session/finish.h"
#include "support/trace_builder.h"
#include "support/trace_kinds.h"

#define PAGE 4096
#define PAGE_EVENTS 4
#define RECORD_WORDS 126

static struct tc_error err;

static void check(int result)
{
	if (result)
		trace_abort("%s", err.message);
}

/* RECORD starts as that of the first number. */
static void fill_page(void *page, uint64_t record[static RECORD_WORDS], uint32_t cpu,
		      uint64_t first)
{
	static uint64_t noise = 1;
	struct tc_page_builder builder;

	tc_page_builder_start(&builder, &(struct tc_page_layout){ PAGE, 8 }, page, 0);
	for (uint64_t seq = first; seq < first + PAGE_EVENTS; seq++) {
		for (size_t i = 2; i < RECORD_WORDS; i++) {
			noise = noise * UINT64_C(6364136223846793005) + 1;
			record[i] = noise ^ noise >> 32;
		}
		tc_store(&record[1], 8, false, seq);
		tc_store(&record[2], 4, false, cpu);
		tc_page_builder_add(&builder, TC_NS_PER_SECOND + seq * TC_NS_PER_US, record,
				    8 * RECORD_WORDS);
	}
	tc_page_builder_end(&builder);
}

static void spool_cpu(struct tc_spool *spool, uint32_t cpu, uint64_t pages, uint64_t *record)
{
	struct tc_sink sink;
	uint8_t page[PAGE];
	uLong sum = 0;

	check(tc_spool_open_sink(spool, 0, cpu, &sink, &err));
	for (uint64_t i = 0; i < pages; i++, sink.room -= PAGE) {
		if (!sink.room)
			check(sink.renew(&sink, &err));
		fill_page(page, record, cpu, i * PAGE_EVENTS);
		sum = crc32(sum, page, PAGE);
		if (tc_write_all(sink.fd, page, PAGE))
			trace_abort("cannot write a page: %s", strerror(errno));
	}
	tc_spool_close_sink(&sink);
	printf("buffer= clock=local cpu=%u pages=%" PRIu64 " events=%" PRIu64 " crc=%08lx\n", cpu,
	       pages, pages * PAGE_EVENTS, sum);
}

int main(int argc, char **argv)
{
	uint64_t record[RECORD_WORDS];
	struct trace_builder *trace;
	struct tc_recording_result summary;
	struct tc_spool *spool;

	if (argc != 5)
		trace_abort("usage: spool-numbers OUTPUT COMPRESSION CPUS PAGES");
	trace = trace_new((struct trace_shape){ .cpus = strtoul(argv[3], NULL, 10) });
	trace_numbers(trace, 1);
	memcpy(record, trace_pages(trace, 0, 0)->data + 16 + 4, 8);
	spool = tc_spool_create(&(struct tc_spool_options){ argv[1], .compression = argv[2] },
				trace_buffers(trace), 1, &err);
	check(!spool || tc_spool_save_metadata(spool, trace_metadata(trace), &err));
	for (uint32_t cpu = 0; cpu < trace_buffers(trace)->cpus; cpu++)
		spool_cpu(spool, cpu, strtoull(argv[4], NULL, 10), record);
	check(tc_finish(spool, &(struct tc_ending){ 0 }, NULL, &summary, &err));
	tc_spool_free(spool);
	trace_free(trace);
	return 0;
}
