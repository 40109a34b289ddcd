/*
 * TC_OPTION_MODULE_HISTORY: the modules that came or went during a recording. It is a string with,
 * for each stay of a module, a line "@FROM TO" and then that module's lines of /proc/kallsyms. The
 * times are outer bounds, in decimal, on the clock of the pages. A stay with no symbols stands for
 * modules that were not seen.
 */
#pragma once

#include "base/metadata.h"
#include "event/symbols.h"

#define TC_MOST_STAYS 1024
#define TC_STILL_LOADED UINT64_MAX

/* From a time in a trace's pages to the time that its event is given. NULL leaves it as it is. */
struct tc_time_correction {
	uint64_t (*apply)(const void *context, uint64_t time);
	const void *context;
};

static inline uint64_t tc_corrected_time(struct tc_time_correction correction, uint64_t time)
{
	return correction.apply ? correction.apply(correction.context, time) : time;
}

/* SYMBOLS may be NULL. */
void tc_module_history_add(struct tc_buf *history, uint64_t from, uint64_t to,
			   const struct tc_buf *symbols);

/* HISTORY must outlive SYMBOLS, whose stays it replaces. */
int tc_module_history_load(struct tc_symbols *symbols, const char *history,
			   struct tc_time_correction correction, struct tc_error *err);
