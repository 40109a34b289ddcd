/*
 * The births and renames of all tasks, from a tracing instance that has only those two events. So
 * they cost the recorded events nothing, and are on exactly their clock.
 */
#pragma once

#include "event/format.h"
#include "event/task_log.h"
#include "kernel/journal.h"
#include "ring/page.h"

/* The zero value is one that was never created. */
struct tc_task_events {
	const struct tc_tracefs *fs;
	char instance[32];
	struct tc_page_layout layout;
	uint32_t cpus;
	char *texts[2];
	struct tc_format formats[2];
	uint64_t newest; /* the time of the latest event that was read */
};

/* Makes the instance, which lasts until JOURNAL is undone. */
int tc_task_events_create(struct tc_task_events *events, struct tc_journal *journal,
			  struct tc_error *err);
/* META tells the CPUs and the kernel's word size. */
int tc_task_events_enable(struct tc_task_events *events, const char *clock,
			  const struct tc_metadata *meta, struct tc_error *err);
void tc_task_events_free(struct tc_task_events *events);

/* Appends a record for each new event. Returns 1 if the kernel lost some, else 0, or -1. */
int tc_task_events_read(struct tc_task_events *events, struct tc_buf *records,
			struct tc_error *err);
