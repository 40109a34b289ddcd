/* The metadata of a recording, gathered from the running kernel. */
#pragma once

#include "session/module_watch.h"

struct tc_collection {
	/* The caller sets these. */
	const struct tc_tracefs *fs;
	const struct tc_log *log;
	const struct tc_buffer_info *buffers;
	size_t buffer_count;
	struct tc_strings
		events; /* "SYSTEM/EVENT" of those that may fire, beside the enabled ones */
	bool all_formats;

	/*
	 * The symbols are deferred, and so is BTF if there is a need for it. Deferring points here,
	 * so the collection must not move.
	 */
	struct tc_metadata meta;
	bool expects_addresses; /* what is traced will hold some of the kernel's code */
	bool is_final; /* it describes an earlier boot, so the present one has nothing to add */
	struct tc_module_watch modules;
};

/* Call it with events and tracers set up. ARGUMENTS, ended by NULL, may itself be NULL. */
int tc_collect(struct tc_collection *collection, char *const *arguments, struct tc_error *err);
/* Takes in what has changed since: task names, strings, modules and events. */
int tc_collect_again(struct tc_collection *collection, struct tc_error *err);
/* Call it when tc_module_watch_fd is readable. Returns 1 if the options of `meta` have changed. */
int tc_collect_modules(struct tc_collection *collection, struct tc_error *err);
/*
 * Takes the names and symbols of `meta`, which was loaded from elsewhere, anew if this boot made
 * it. Gives 1 if so, 0 if not, or -1.
 */
int tc_collect_for_recovery(struct tc_collection *collection, struct tc_error *err);
void tc_collection_free(struct tc_collection *collection);

bool tc_is_of_this_boot(const struct tc_tracefs *fs, const struct tc_metadata *meta);
