/*
 * enlarge SEED OUTPUT TIMES CPUS: makes a big version 6 trace out of a small one, for benchmarks.
 *
 * Each new CPU takes the events of one of the seed's, in turn, and plays them TIMES times over.
 * Each copy of the seed's CPUs has tasks of its own, so that no task is on two CPUs at once, and
 * tasks that are born in the seed get new pids each time.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "container/reader.h"
#include "container/writer.h"
#include "event/catalog.h"
#include "ring/builder.h"

/* CPUs that play the same events are this many nanoseconds apart, so that they take turns. */
#define STAGGER 37
/* Above every pid of a seed. */
#define PIDS_PER_COPY 500

static struct tc_error err;
static struct tc_page_layout layout;
static struct tc_catalog *catalog;
static uint32_t seed_cpus;
static bool is_born[PIDS_PER_COPY];

static void check(bool succeeded)
{
	if (!succeeded) {
		fprintf(stderr, "enlarge: %s\n", err.message);
		exit(1);
	}
}

static void read_cpu(struct tc_reader *reader, uint32_t cpu, struct tc_buf *all)
{
	struct tc_pages *pages = tc_pages_open(reader, 0, cpu, &err);
	struct tc_page_run run = { 0 };
	int result;

	check(pages);
	while ((result = tc_pages_next(pages, &run, &err)) > 0)
		tc_buf_add(all, run.bytes.data, run.bytes.size);
	check(!result && !tc_buf_check(all, &err));
	tc_buf_free(&run.bytes);
	tc_pages_free(pages);
}

static void survey(const struct tc_buf *pages, uint64_t *first, uint64_t *last)
{
	struct tc_page_record record;
	struct tc_page_walk walk;

	for (size_t at = 0; at < pages->size; at += layout.page_size)
		for (tc_page_walk_start(&walk, &layout, pages->data + at);
		     tc_page_next(&walk, &record);) {
			const struct tc_format *format = tc_catalog_by_id(
				catalog, tc_common_type(record.data, layout.big_endian));
			const struct tc_field *child =
				format ? tc_format_field(format, "child_pid") : NULL;

			if (child)
				is_born[tc_field_number(child, record.data, record.size) %
					PIDS_PER_COPY] = true;
			*first = TC_MIN(*first, record.time);
			*last = TC_MAX(*last, record.time);
		}
}

static void end_page(struct tc_writer *writer, uint32_t cpu, struct tc_page_builder *builder)
{
	tc_page_builder_end(builder);
	check(!tc_writer_add_pages(writer, 0, cpu, builder->page, layout.page_size, &err));
	tc_page_builder_start(builder, &layout, builder->page, 0);
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Moves the pids and CPUs that the records of PAGES name on to the next round's, or the next
 * copy's. */
static void renumber(struct tc_buf *pages, bool for_copy)
{
	struct tc_page_record record;
	struct tc_page_walk walk;

	for (size_t at = 0; at < pages->size; at += layout.page_size) {
		for (tc_page_walk_start(&walk, &layout, pages->data + at);
		     tc_page_next(&walk, &record);) {
			const struct tc_format *format = tc_catalog_by_id(
				catalog, tc_common_type(record.data, layout.big_endian));

			for (size_t i = 0; format && i < format->fields.count; i++) {
				const struct tc_field *field = &format->fields.items[i];
				const uint64_t value =
					tc_field_number(field, record.data, record.size);

				if (ends_with(field->name, "pid") && value &&
				    is_born[value % PIDS_PER_COPY] != for_copy)
					tc_store((uint8_t *)record.data + field->offset,
						 field->size, field->big_endian,
						 value + PIDS_PER_COPY);
				else if (for_copy && ends_with(field->name, "_cpu") &&
					 value < UINT16_MAX)
					tc_store((uint8_t *)record.data + field->offset,
						 field->size, field->big_endian, value + seed_cpus);
			}
		}
	}
}

static void name_copies(struct tc_metadata *meta, uint32_t copies)
{
	struct tc_buf *cmdlines = (struct tc_buf *)tc_metadata_part(meta, TC_PART_CMDLINES, &err);

	check(cmdlines);
	for (uint32_t copy = 1; copy < copies; copy++)
		for (int32_t pid = 1; pid < PIDS_PER_COPY; pid++)
			if (tc_tasks_find(&catalog->tasks, pid) && !is_born[pid])
				tc_buf_printf(cmdlines, "%u %s\n", pid + copy * PIDS_PER_COPY,
					      tc_tasks_name(&catalog->tasks, pid));
}

/* The pages are built anew, since a record may hold an absolute time. */
static void play(struct tc_writer *writer, uint32_t cpu, struct tc_page_builder *builder,
		 const struct tc_buf *pages, uint64_t delay)
{
	struct tc_page_record record;
	struct tc_page_walk walk;

	for (size_t at = 0; at < pages->size; at += layout.page_size)
		for (tc_page_walk_start(&walk, &layout, pages->data + at);
		     tc_page_next(&walk, &record);)
			while (!tc_page_builder_add(builder, record.time + delay, record.data,
						    record.size))
				end_page(writer, cpu, builder);
}

int main(int argc, char **argv)
{
	struct tc_writer_plan plan = { .format.version = 6, .buffer_count = 1 };
	uint64_t first = UINT64_MAX, last = 0, times;
	struct tc_page_builder builder;
	struct tc_buffer_info buffer;
	struct tc_reader *reader;
	struct tc_writer *writer;
	struct tc_buf *seeds;
	int fd;

	if (argc != 5) {
		fputs("usage: enlarge SEED OUTPUT TIMES CPUS\n", stderr);
		return 2;
	}
	reader = tc_reader_open(argv[1], &err);
	check(reader);
	buffer = *tc_reader_buffer(reader, 0);
	plan.meta = tc_reader_metadata(reader);
	plan.buffers = &buffer;
	layout = (struct tc_page_layout){ buffer.page_size, tc_metadata_kernel_long_size(plan.meta),
					  plan.meta->big_endian };
	catalog = tc_catalog_new(plan.meta, NULL, &err);
	check(catalog);
	seed_cpus = buffer.cpus;
	seeds = tc_allocate(seed_cpus * sizeof(*seeds), &err);
	check(seeds);
	for (uint32_t cpu = 0; cpu < seed_cpus; cpu++) {
		read_cpu(reader, cpu, &seeds[cpu]);
		survey(&seeds[cpu], &first, &last);
	}

	times = strtoull(argv[3], NULL, 10);
	plan.meta->cpus = buffer.cpus = (uint32_t)strtoul(argv[4], NULL, 10);
	name_copies(plan.meta, (buffer.cpus + seed_cpus - 1) / seed_cpus);
	fd = open(argv[2], O_RDWR | O_CREAT | O_TRUNC, 0666);
	if (fd < 0)
		check(!tc_fail_errno(&err, "cannot create %s", argv[2]));
	writer = tc_writer_start(fd, argv[2], &plan, &err);
	check(writer);
	tc_page_builder_start(&builder, &layout, malloc(layout.page_size), 0);
	for (uint32_t cpu = 0; cpu < buffer.cpus; cpu++) {
		for (uint64_t round = 0; round < times; round++) {
			play(writer, cpu, &builder, &seeds[cpu % seed_cpus],
			     round * (last - first + 1) + cpu / seed_cpus * STAGGER);
			renumber(&seeds[cpu % seed_cpus], false);
		}
		if (builder.events)
			end_page(writer, cpu, &builder);
		renumber(&seeds[cpu % seed_cpus], true);
	}
	check(!tc_writer_end(writer, NULL, &err));
	return 0;
}
