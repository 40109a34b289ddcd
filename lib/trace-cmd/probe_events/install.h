/* Adding probe events to the kernel, listing them and removing them. */
#pragma once

#include "kernel/journal.h"
#include "probe_events/batch.h"

/* What to do when an event's name is taken. */
enum tc_probe_clash {
	TC_PROBE_REFUSE,
	TC_PROBE_RENAME,  /* NAME_1, NAME_2 and so on */
	TC_PROBE_KEEP,	  /* if the event is the same, nothing; else refuse */
	TC_PROBE_REPLACE, /* if the event is the same, nothing; else replace it */
};

int tc_probe_list(const struct tc_tracefs *fs, struct tc_probe_events *events,
		  struct tc_error *err);

/*
 * After a failure, undoing the journal takes back all. With no JOURNAL this only names the events,
 * as if those in GONE, each GROUP:NAME, had been removed. GONE may be NULL.
 */
int tc_probe_install(const struct tc_tracefs *fs, struct tc_journal *journal,
		     struct tc_probe_batch *batch, const struct tc_strings *gone,
		     enum tc_probe_clash clash, struct tc_error *err);

/* EVENT is as tc_probe_list gave it, so that undoing the journal brings it back. */
int tc_probe_remove(struct tc_journal *journal, const struct tc_probe_event *event,
		    struct tc_error *err);

/*
 * Before Linux 5.4 an event has one place, and a second definition replaces the first. There, this
 * gives each further place an event of its own: NAME__2, NAME__3. It also replaces @+OFFSET,
 * which some kernels misread, or rejects its choice. tc_probe_install calls it too.
 */
int tc_probe_fit_to_kernel(const struct tc_tracefs *fs, struct tc_probe_batch *batch,
			   struct tc_error *err);
