/*
 * Links the traces of a host and a guest that were recorded apart, so that they share a timeline.
 */
#pragma once

#include "timesync/shift.h"

struct tc_attachment {
	const char *host, *guest;
	/* Among them are the host's threads for the guest's CPUs, which kvm events tell apart. */
	const int32_t *pids;
	size_t pid_count;
	uint32_t cpus; /* the guest's; 0 is as many as its file has */
	/* One for each CPU; the last serves the rest. With none, both ran on the same clock. */
	const struct tc_shift_sample *shifts;
	size_t shift_count;
};

/* Replaces both files, each in one step. */
int tc_attach(const struct tc_attachment *attachment, const struct tc_log *log,
	      struct tc_error *err);
