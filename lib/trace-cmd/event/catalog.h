/* What is needed to make sense of one trace's records: its formats, symbols, strings and tasks. */
#pragma once

#include "base/metadata.h"
#include "event/format.h"
#include "event/module_history.h"
#include "event/printk.h"
#include "event/tasks.h"

struct tc_catalog {
	struct tc_metadata *meta; /* lent */
	const struct tc_log *log;
	bool big_endian;
	uint8_t long_size; /* the kernel's */
	struct tc_format *formats;
	size_t format_count;
	const struct tc_format **by_id;
	size_t id_limit;
	struct tc_tasks tasks;
	/* Not 0: the tables were read after a reboot, and are moved back to this boot. */
	uint64_t earlier_boot;
	struct tc_time_correction correction; /* whoever corrects the events' times sets it */
	struct tc_catalog_tables *tables;     /* loaded on demand */
};

/*
 * The catalog of the boot that filled BUFFER; a NULL one prefers an earlier boot to the present.
 * META must outlive it. A format whose fields make no sense is left out, with a warning.
 */
struct tc_catalog *tc_catalog_for_buffer(struct tc_metadata *meta, const char *buffer,
					 const struct tc_log *log, struct tc_error *err);

static inline struct tc_catalog *tc_catalog_new(struct tc_metadata *meta, const struct tc_log *log,
						struct tc_error *err)
{
	return tc_catalog_for_buffer(meta, NULL, log, err);
}

void tc_catalog_free(struct tc_catalog *catalog);

static inline const struct tc_format *tc_catalog_by_id(const struct tc_catalog *catalog,
						       uint16_t id)
{
	return id < catalog->id_limit ? catalog->by_id[id] : NULL;
}

/* SYSTEM may be NULL for any. Lends the format, or NULL. */
const struct tc_format *tc_catalog_find(const struct tc_catalog *catalog, const char *system,
					const char *name);

/*
 * These load their part on first use, from any thread, and lend it. A part that cannot be read
 * counts as empty, and tc_catalog_check then fails; every lookup accepts the NULL that they then
 * return.
 */
const struct tc_symbols *tc_catalog_symbols(struct tc_catalog *catalog);
const struct tc_printk *tc_catalog_printk(struct tc_catalog *catalog);
const struct tc_buf *tc_catalog_btf(struct tc_catalog *catalog);

/* As tc_metadata_part, but the symbols, strings and task names are those of the records' boot. */
const struct tc_buf *tc_catalog_part(struct tc_catalog *catalog, enum tc_part part,
				     struct tc_error *err);

int tc_catalog_check(const struct tc_catalog *catalog, struct tc_error *err);

/* Adds lines in the form of /proc/kallsyms. Call it before the first tc_catalog_symbols. */
int tc_catalog_add_symbols(struct tc_catalog *catalog, const struct tc_buf *kallsyms,
			   struct tc_error *err);
/* For a live trace, whose metadata has gained names of programs' frames. */
int tc_catalog_update_user_symbols(struct tc_catalog *catalog, struct tc_error *err);
