/* How a recording ended, as plain data for the session, the servers and the wire. */
#pragma once

#include "base/metadata.h"

/* How one CPU's recording ended, at the traced machine. */
struct tc_cpu_ending {
	size_t buffer;
	uint32_t cpu;
	uint64_t bytes;	      /* written to its sink */
	uint64_t events_read; /* taken out of the kernel's buffer during this recording */
	uint64_t events_lost; /* overwritten or dropped in the kernel during this recording */
	const char *stats;    /* the text of per_cpu/cpuN/stats */
};

struct tc_ending {
	/* The final metadata, with task names but no CPU statistics. NULL: use the spool's. */
	struct tc_metadata *meta;
	/* May be empty, as when the other end is not ours or is gone. */
	const struct tc_cpu_ending *cpus;
	size_t cpu_count;
	const char *cut_short; /* why the recording is incomplete, or NULL */
};

struct tc_recording_result {
	char path[4096];
	uint64_t size;
	uint64_t events;
	uint64_t lost;	   /* in the kernel and on the way */
	bool lost_unknown; /* more were lost than `lost` could count */
	bool cut_short;
};
