#include "timesync/now.h"

#include <stdio.h>

#include "base/io.h"
#include "base/text.h"

#define NOW_LABEL "now ts:"
#define NOT_PUBLIC (-1)

static clockid_t system_clock(const char *name)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = { { "mono", CLOCK_MONOTONIC },
		       { "mono_raw", CLOCK_MONOTONIC_RAW },
		       { "boot", CLOCK_BOOTTIME },
		       { "tai", CLOCK_TAI } };

	for (size_t i = 0; i < TC_COUNT(clocks); i++)
		if (strcmp(name, clocks[i].name) == 0)
			return clocks[i].id;
	return NOT_PUBLIC;
}

bool tc_now_is_public(const char *name)
{
	return system_clock(name) != NOT_PUBLIC;
}

static bool counts_nanoseconds(const char *name)
{
	return tc_now_is_public(name) || strcmp(name, "local") == 0 ||
	       strcmp(name, "global") == 0 || strcmp(name, "perf") == 0 ||
	       strcmp(name, "tsc2nsec") == 0;
}

const char *tc_now_source(const char *name)
{
	return strcmp(name, "tsc2nsec") == 0 ? "x86-tsc" : name;
}

bool tc_now_comparable(const char *a, const char *b)
{
	if (strcmp(a, "x86-tsc") == 0 || strcmp(a, "ppc-tb") == 0)
		return strcmp(a, b) == 0;
	return counts_nanoseconds(a) && counts_nanoseconds(b);
}

static bool is_tsc(const char *name)
{
	return strcmp(tc_now_source(name), "x86-tsc") == 0 && tc_tsc_read();
}

int tc_now_open(struct tc_now *now, const char *instance, const char *name, struct tc_error *err)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	TC_AUTO_FREE char *in_use = NULL;

	*now = (struct tc_now){ .instance = instance, .stats = -1 };
	if (!name || !(tc_now_is_public(name) || is_tsc(name))) {
		if (tc_tracefs_open(&fs, err) ||
		    !(in_use = tc_tracefs_clock(&fs, now->instance, err)))
			return -1;
		name = name ? name : in_use;
	}
	now->system_clock = system_clock(name);
	now->is_tsc = is_tsc(name);
	if (now->system_clock == NOT_PUBLIC && !now->is_tsc) {
		now->stats = tc_tracefs_open_file(&fs, now->instance, "per_cpu/cpu0/stats",
						  O_RDONLY, err);
		if (now->stats < 0)
			return -1;
		now->fs = fs;
		fs.path = NULL;
	}
	snprintf(now->name, sizeof(now->name), "%s", name);
	return 0;
}

void tc_now_close(struct tc_now *now)
{
	if (now->fs.path)
		tc_close(&now->stats);
	tc_tracefs_close(&now->fs);
	now->name[0] = '\0';
}

int tc_now_read(const struct tc_now *now, uint64_t *time, struct tc_error *err)
{
	char text[1024], value[32];
	const char *label;
	ssize_t size;

	if (now->is_tsc) {
		*time = tc_ticks_to_ns(tc_tsc_read(), &now->rate);
		return 0;
	}
	if (!now->fs.path) {
		*time = tc_clock_ns(now->system_clock);
		return 0;
	}
	size = pread(now->stats, text, sizeof(text) - 1, 0);
	text[TC_MAX(size, 0)] = '\0';
	label = strstr(text, NOW_LABEL);
	if (label && sscanf(label, NOW_LABEL " %31s", value) == 1 &&
	    (strchr(value, '.') ? tc_parse_seconds(value, time)
				: tc_parse_unsigned(value, 10, time)))
		return 0;
	return tc_fail(err, EIO, "the kernel does not show the time of the clock %s", now->name);
}

int tc_now_check(const struct tc_now *now, struct tc_error *err)
{
	TC_AUTO_FREE char *in_use = NULL;

	if (!now->fs.path)
		return 0;
	in_use = tc_tracefs_clock(&now->fs, now->instance, err);
	if (in_use && strcmp(in_use, now->name) != 0)
		return tc_fail(err, EINVAL, "the trace clock changed from %s to %s", now->name,
			       in_use);
	return in_use ? 0 : -1;
}
