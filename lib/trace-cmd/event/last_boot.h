/*
 * A buffer that outlived a reboot holds the addresses of the boot that filled it, while the symbols
 * and strings that can be read afterwards are those of the next. Its file last_boot_info tells how
 * far things moved, and these functions move the tables back.
 */
#pragma once

#include "base/kallsyms.h"
#include "base/metadata.h"

/* The zero value describes the present boot. */
struct tc_last_boot {
	bool is_earlier;
	/* From Linux 6.15: where `_text` and each module's code were. */
	uint64_t text;
	struct tc_modules modules; /* in address order */
	/* Before that: how far the kernel's code and constants have moved since. */
	uint64_t text_delta, data_delta;
};

/* Fills the zeroed BOOT from the text of last_boot_info. */
int tc_last_boot_parse(struct tc_last_boot *boot, const char *info, struct tc_error *err);
/* The same from a trace's options. A NULL INSTANCE takes the first that is of an earlier boot. */
int tc_last_boot_of(struct tc_last_boot *boot, const struct tc_metadata *meta, const char *instance,
		    struct tc_error *err);
void tc_last_boot_free(struct tc_last_boot *boot);

/* Tells a trace's boots apart. It is 0 for the present one. */
static inline uint64_t tc_last_boot_id(const struct tc_last_boot *boot)
{
	return boot->is_earlier ? (boot->text + boot->text_delta) | 1 : 0;
}

/* Where `_text` was, given the KALLSYMS of the present boot; 0 if that cannot be told. */
uint64_t tc_last_boot_text(const struct tc_last_boot *boot, const struct tc_buf *kallsyms);

/*
 * Appends the functions of the LOADED modules, which KALLSYMS lists, at the places that they had.
 * Modules that took turns at one place are left out.
 */
int tc_last_boot_move_modules(const struct tc_last_boot *boot, const struct tc_buf *kallsyms,
			      const struct tc_modules *loaded, struct tc_buf *out,
			      struct tc_error *err);

/* What a trace that was extracted after the reboot can tell of the boot before. */
struct tc_earlier_tables {
	struct tc_buf kallsyms, printk;
	/* Modules and probes take ids as they come, so later ids may have been other events'. */
	uint32_t first_unsure_id;
};

/* Fills the zeroed TABLES, which the caller frees also after a failure. */
int tc_last_boot_tables(const struct tc_last_boot *boot, struct tc_metadata *meta,
			struct tc_earlier_tables *tables, struct tc_error *err);
void tc_earlier_tables_free(struct tc_earlier_tables *tables);
