#include "timesync/anchor.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "proc/proc.h"

#define READS 16
/* Tracefs rounds the time that it shows. */
#define TRACEFS_ROUNDING_NS 500

/* The value of a line such as "sched_clk   : 1234.567890", which is in milliseconds. */
static bool find_time(const char *text, const char *label, uint64_t *ns)
{
	const char *line = strstr(text, label);
	char value[32];

	if (!line || sscanf(line + strlen(label), " : %31s", value) != 1 ||
	    !tc_parse_seconds(value, ns))
		return false;
	*ns /= 1000;
	return true;
}

/*
 * How far the clock perf is ahead of the clock local. The scheduler's debug file shows the two as
 * read one right after the other, so the least difference is good to a few nanoseconds.
 */
static bool find_lead(const char *debugfs, int64_t *lead)
{
	char path[PATH_MAX], text[512];
	TC_AUTO_CLOSE int fd = -1;

	snprintf(path, sizeof(path), "%s/sched/debug", debugfs);
	fd = open(access(path, F_OK) ? tc_proc_path("sched_debug").text : path,
		  O_RDONLY | O_CLOEXEC);
	*lead = INT64_MAX;
	for (int i = 0; i < READS; i++) {
		const ssize_t size = pread(fd, text, sizeof(text) - 1, 0);
		uint64_t local, perf;

		text[TC_MAX(size, 0)] = '\0';
		if (!find_time(text, "\nsched_clk", &local) || !find_time(text, "\ncpu_clk", &perf))
			return false;
		*lead = TC_MIN(*lead, (int64_t)(perf - local));
	}
	return true;
}

struct tc_tsc_formula tc_tsc_formula(const struct tc_now *now, const char *debugfs)
{
	struct tc_tsc_formula formula = { now->rate, true };
	struct tc_error ignored;
	int64_t lead = 0;

	if (now->is_tsc)
		return formula;
	if (tc_tsc_kernel_rate(&formula.rate, &formula.zero, &ignored))
		return (struct tc_tsc_formula){ tc_tsc_measure_rate() };
	if (strcmp(now->name, "local") == 0)
		formula.has_zero = find_lead(debugfs, &lead);
	else
		formula.has_zero = !tc_now_is_public(now->name);
	formula.zero -= (uint64_t)lead;
	return formula;
}

int tc_anchor_take(const struct tc_now *now, const struct tc_tsc_formula *formula,
		   struct tc_anchor *anchor, struct tc_error *err)
{
	const uint64_t rounding = now->fs.path ? TRACEFS_ROUNDING_NS : 0;
	uint64_t computed;

	anchor->error = UINT64_MAX;
	for (int i = 0; i < READS; i++) {
		const uint64_t before = tc_tsc_read();
		uint64_t time, half, error;

		if (tc_now_read(now, &time, err))
			return -1;
		half = (tc_tsc_read() - before) / 2;
		error = tc_ticks_to_ns(half, &formula->rate) + rounding + 1;
		if (error < anchor->error)
			*anchor = (struct tc_anchor){ before + half, time, error };
	}
	/* The formula goes out of date when this machine is suspended. */
	computed = formula->zero + tc_ticks_to_ns(anchor->tsc, &formula->rate);
	if (formula->has_zero &&
	    TC_MAX(computed, anchor->time) - TC_MIN(computed, anchor->time) <= anchor->error)
		*anchor = (struct tc_anchor){ anchor->tsc, computed };
	return 0;
}
