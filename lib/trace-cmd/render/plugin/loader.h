/*
 * Finds and opens plugins: ours, in their private folder, and others' in libtraceevent's folders.
 */
#pragma once

#include "render/plugin/plugin.h"

struct tep_handle;
struct tep_plugin_option;

struct tc_plugin_settings {
	bool none;
	bool no_system;	    /* only the core ones, and the user's own */
	const char *folder; /* of ours; NULL: beside the library */
	bool for_tep;	    /* libtraceevent will print every event, and needs its helper plugins */
};

struct tc_loaded_plugin {
	char *path;
	void *library; /* NULL for one that is built in */

	/* Ours have a descriptor. */
	const struct tc_plugin *descriptor;
	uint32_t options;

	/* The others have these. */
	int (*load)(struct tep_handle *tep);
	int (*unload)(struct tep_handle *tep);
	struct tep_plugin_option *tep_options;
	const char *alias;
};

/* In the order of loading: of two handlers for one event, the later wins. */
struct tc_plugins {
	struct tc_loaded_plugin *items;
	size_t count, capacity;
	bool enabled;
	size_t foreign_count;
};

/* Fills the zeroed PLUGINS. One that cannot be opened gives a warning, and is left out. */
int tc_plugins_load(struct tc_plugins *plugins, const struct tc_plugin_settings *settings,
		    const struct tc_log *log, struct tc_error *err);
void tc_plugins_free(struct tc_plugins *plugins);

/* TEXT is [PLUGIN:]OPTION[=VALUE]; a switch without a value is turned over. */
int tc_plugins_set_option(struct tc_plugins *plugins, const char *text, const struct tc_log *log,
			  struct tc_error *err);

/* Append the listings of `trace-cmd list -P`, and of `list -O` and `trace-cmd options`. */
int tc_plugins_list_files(struct tc_buf *out, const struct tc_log *log, struct tc_error *err);
int tc_plugins_list_options(struct tc_buf *out, const struct tc_log *log, struct tc_error *err);
