/*
 * A libtraceevent handle with a trace's formats, symbols, strings, task names and plugins. It takes
 * long to load and serves one thread, so it is made only for others' plugins and others' programs.
 */
#pragma once

#include "event/catalog.h"
#include "render/plugin/loader.h"

struct tc_tep;

enum tc_tep_plugins {
	TC_TEP_FOREIGN_PLUGINS, /* ours run outside it */
	TC_TEP_ALL_PLUGINS,
};

/* CATALOG is NULL for a handle with plugins alone. PLUGINS may be NULL, and must outlive it. */
struct tc_tep *tc_tep_new(struct tc_catalog *catalog, const struct tc_plugins *plugins,
			  enum tc_tep_plugins which, struct tc_error *err);
void tc_tep_free(struct tc_tep *tep);

struct tep_handle *tc_tep_handle(const struct tc_tep *tep);

/*
 * Whether a plugin has a handler for FORMAT, and whether libtraceevent could parse its print fmt.
 */
bool tc_tep_has_handler(const struct tc_tep *tep, const struct tc_format *format);
bool tc_tep_can_print(const struct tc_tep *tep, const struct tc_format *format);

/* Appends the record's body. */
void tc_tep_print(struct tc_tep *tep, const struct tc_record *record, struct tc_buf *out);
