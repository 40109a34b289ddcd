/* The pages of an imported trace, which come for all CPUs at once and are stored CPU by CPU. */
#pragma once

#include "container/writer.h"
#include "import/builder.h"
#include "ring/page.h"

struct tc_import_pages *tc_import_pages_new(const struct tc_page_layout *layout,
					    uint64_t source_size, struct tc_error *err);
void tc_import_pages_free(struct tc_import_pages *pages);

int tc_import_pages_add(struct tc_import_pages *pages, struct tc_import_place place,
			const void *data, uint32_t size, struct tc_error *err);
int tc_import_pages_lose(struct tc_import_pages *pages, struct tc_import_place place, int64_t count,
			 struct tc_error *err);

struct tc_import_totals {
	uint32_t cpus;
	uint64_t bytes;
	struct tc_buf losses; /* the payload of TC_OPTION_LOSSES; the caller frees it */
};

/* Ends the pages that are partly filled. INSTANCES names the buffers from 1 on. */
int tc_import_pages_end(struct tc_import_pages *pages, const struct tc_strings *instances,
			struct tc_import_totals *totals, struct tc_error *err);
int tc_import_pages_write(struct tc_import_pages *pages, struct tc_writer *writer,
			  struct tc_error *err);
