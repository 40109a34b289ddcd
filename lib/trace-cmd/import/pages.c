#include "import/pages.h"

#include <inttypes.h>

#include "base/io.h"
#include "base/losses.h"
#include "ring/builder.h"

/* Beyond this, finished pages wait in a temporary file. */
#define MOST_HELD (32 * TC_MIB)
/* Each costs a page. */
#define MOST_CPU_BUFFERS TC_MAX_CPUS

struct spilled {
	uint64_t offset;
	size_t size;
};

struct cpu_buffer {
	uint32_t buffer, cpu;
	struct tc_page_builder builder;
	uint64_t time;
	struct tc_loss loss;
	TC_ARRAY(struct spilled) spilled;
	TC_ARRAY(uint8_t *) held; /* finished pages, which come after those spilled */
};

struct tc_import_pages {
	struct tc_page_layout layout;
	uint64_t source_size, bytes, held_bytes;
	struct tc_map by_place;
	TC_ARRAY(struct cpu_buffer *) all;
	TC_ARRAY(uint8_t *) spare; /* pages to use again */
	struct tc_scratch spill;
	struct tc_buf run;
};

struct tc_import_pages *tc_import_pages_new(const struct tc_page_layout *layout,
					    uint64_t source_size, struct tc_error *err)
{
	struct tc_import_pages *pages = tc_allocate(sizeof(*pages), err);

	if (pages)
		*pages = (struct tc_import_pages){ *layout, source_size, .spill.fd = -1 };
	return pages;
}

static void free_cpu_buffer(void *item)
{
	struct cpu_buffer *cpu = item;

	for (size_t i = 0; i < cpu->held.count; i++)
		free(cpu->held.items[i]);
	free(cpu->held.items);
	free(cpu->spilled.items);
	free(cpu->builder.page);
	free(cpu);
}

void tc_import_pages_free(struct tc_import_pages *pages)
{
	if (!pages)
		return;
	tc_map_free(&pages->by_place, free_cpu_buffer);
	for (size_t i = 0; i < pages->spare.count; i++)
		free(pages->spare.items[i]);
	free(pages->spare.items);
	free(pages->all.items);
	tc_scratch_close(&pages->spill);
	tc_buf_free(&pages->run);
	free(pages);
}

static int start_page(struct tc_import_pages *pages, struct cpu_buffer *cpu, struct tc_error *err)
{
	uint8_t *page = pages->spare.count ? pages->spare.items[--pages->spare.count]
					   : malloc(pages->layout.page_size);

	if (!page)
		return tc_fail_memory(err);
	tc_page_builder_start(&cpu->builder, &pages->layout, page, 0);
	return 0;
}

static struct cpu_buffer *cpu_buffer_at(struct tc_import_pages *pages, struct tc_import_place place,
					struct tc_error *err)
{
	const uint64_t key = (uint64_t)place.buffer << 32 | place.cpu;
	struct cpu_buffer *cpu = tc_map_get(&pages->by_place, key), **slot;

	if (TC_LIKELY(cpu))
		return cpu;
	if (pages->all.count == MOST_CPU_BUFFERS) {
		tc_error_set(err, E2BIG, "it has events on more than %d CPUs, over all instances",
			     MOST_CPU_BUFFERS);
		return NULL;
	}
	cpu = tc_map_obtain(&pages->by_place, key, sizeof(*cpu));
	if (!cpu || !(slot = TC_PUSH(&pages->all))) {
		tc_fail_memory(err);
		return NULL;
	}
	*slot = cpu;
	cpu->buffer = place.buffer;
	cpu->cpu = place.cpu;
	return start_page(pages, cpu, err) ? NULL : cpu;
}

static int spill_cpu(struct tc_import_pages *pages, struct cpu_buffer *cpu, struct tc_error *err)
{
	const size_t page_size = pages->layout.page_size;
	struct spilled *spilled = TC_PUSH(&cpu->spilled);

	if (!spilled)
		return tc_fail_memory(err);
	*spilled = (struct spilled){ pages->spill.size, cpu->held.count * page_size };
	for (size_t i = 0; i < cpu->held.count; i++)
		if (tc_scratch_write(&pages->spill, cpu->held.items[i], page_size, err))
			return -1;
	while (cpu->held.count) {
		uint8_t **slot = TC_PUSH(&pages->spare);

		if (!slot)
			return tc_fail_memory(err);
		*slot = cpu->held.items[--cpu->held.count];
	}
	return 0;
}

static int end_page(struct tc_import_pages *pages, struct cpu_buffer *cpu, struct tc_error *err)
{
	uint8_t **slot = TC_PUSH(&cpu->held);

	if (!slot)
		return tc_fail_memory(err);
	tc_page_builder_end(&cpu->builder);
	*slot = TC_TAKE(cpu->builder.page);
	pages->bytes += pages->layout.page_size;
	pages->held_bytes += pages->layout.page_size;
	if (pages->held_bytes > MOST_HELD) {
		pages->held_bytes = 0;
		for (size_t i = 0; i < pages->all.count; i++)
			if (pages->all.items[i]->held.count &&
			    spill_cpu(pages, pages->all.items[i], err))
				return -1;
	}
	return tc_check_growth(pages->source_size, pages->bytes, err) ? -1
								      : start_page(pages, cpu, err);
}

int tc_import_pages_add(struct tc_import_pages *pages, struct tc_import_place place,
			const void *data, uint32_t size, struct tc_error *err)
{
	struct cpu_buffer *cpu = cpu_buffer_at(pages, place, err);

	if (!cpu)
		return -1;
	cpu->time = TC_MAX(cpu->time, place.time);
	if (TC_LIKELY(tc_page_builder_add(&cpu->builder, cpu->time, data, size)))
		return 0;
	if (end_page(pages, cpu, err))
		return -1;
	if (!tc_page_builder_add(&cpu->builder, cpu->time, data, size))
		return tc_fail(err, E2BIG, "an event of %" PRIu32 " bytes is too big", size);
	return 0;
}

int tc_import_pages_lose(struct tc_import_pages *pages, struct tc_import_place place, int64_t count,
			 struct tc_error *err)
{
	struct cpu_buffer *cpu = cpu_buffer_at(pages, place, err);
	int64_t *mark;

	if (!cpu || (cpu->builder.events && end_page(pages, cpu, err)))
		return -1;
	mark = &cpu->builder.lost;
	/* A 32-bit kernel's page has no room for a larger count. */
	if (count < 0 || *mark < 0 || count > INT32_MAX - *mark)
		*mark = TC_PAGE_LOST_UNKNOWN;
	else
		*mark += count;
	cpu->loss.in_kernel += (uint64_t)TC_MAX(count, 0);
	cpu->loss.more |= count < 0;
	return 0;
}

static int by_place(const void *left, const void *right)
{
	const struct cpu_buffer *a = *(struct cpu_buffer *const *)left,
				*b = *(struct cpu_buffer *const *)right;

	if (a->buffer != b->buffer)
		return a->buffer < b->buffer ? -1 : 1;
	return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

int tc_import_pages_end(struct tc_import_pages *pages, const struct tc_strings *instances,
			struct tc_import_totals *totals, struct tc_error *err)
{
	bool has_counts = false;

	if (pages->all.count)
		qsort(pages->all.items, pages->all.count, sizeof(struct cpu_buffer *), by_place);
	for (size_t i = 0; i < pages->all.count; i++) {
		struct cpu_buffer *cpu = pages->all.items[i];

		if (cpu->builder.events && end_page(pages, cpu, err))
			return -1;
		totals->cpus = TC_MAX(totals->cpus, cpu->cpu + 1);
		cpu->loss.buffer = cpu->buffer ? instances->items[cpu->buffer - 1] : "";
		cpu->loss.cpu = cpu->cpu;
		has_counts |= cpu->loss.in_kernel != 0;
		if (cpu->loss.in_kernel || cpu->loss.more)
			tc_loss_encode(&cpu->loss, pages->layout.big_endian, &totals->losses);
	}
	/* With no count at all, the marks in the pages say as much. */
	if (!has_counts)
		totals->losses.size = 0;
	totals->bytes = pages->bytes;
	return tc_buf_check(&totals->losses, err);
}

static int copy_spilled(struct tc_import_pages *pages, const struct cpu_buffer *cpu,
			struct spilled spilled, struct tc_writer *writer, struct tc_error *err)
{
	const size_t most = 16 * (size_t)pages->layout.page_size;
	char *run = tc_buf_reserve(&pages->run, most);

	if (!run)
		return tc_fail_memory(err);
	for (size_t done = 0; done < spilled.size; done += most) {
		const size_t size = TC_MIN(most, spilled.size - done);

		if (tc_pread_all(pages->spill.fd, run, size, spilled.offset + done) !=
		    (ssize_t)size)
			return tc_fail_errno(err, "cannot read a temporary file");
		if (tc_writer_add_pages(writer, cpu->buffer, cpu->cpu, run, size, err))
			return -1;
	}
	return 0;
}

int tc_import_pages_write(struct tc_import_pages *pages, struct tc_writer *writer,
			  struct tc_error *err)
{
	for (size_t i = 0; i < pages->all.count; i++) {
		const struct cpu_buffer *cpu = pages->all.items[i];

		for (size_t run = 0; run < cpu->spilled.count; run++)
			if (copy_spilled(pages, cpu, cpu->spilled.items[run], writer, err))
				return -1;
		for (size_t page = 0; page < cpu->held.count; page++)
			if (tc_writer_add_pages(writer, cpu->buffer, cpu->cpu,
						cpu->held.items[page], pages->layout.page_size,
						err))
				return -1;
	}
	return 0;
}
