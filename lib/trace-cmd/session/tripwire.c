#include "session/tripwire.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/io.h"

#define SMALLEST_TABLE 8192
#define LARGEST_TABLE 131072 /* the kernel's limit */
/* How long old tables stay. Tables that fill up sooner than this are followed by larger ones. */
#define OVERLAP_NS (60 * TC_NS_PER_SECOND)
#define FIELD "caught_ns"
/* So many calls of the function can be under way at once. */
#define MOST_CALLS 4096

struct hook {
	const char *system, *event, *key, *filter;
};

/* The number after LABEL in a file of /proc. */
static int read_count(const char *path, const char *label, uint64_t *count, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const char *found;

	if (tc_read_file(AT_FDCWD, path, 64 * TC_MIB, &text, err))
		return -1;
	if (!(found = strstr(tc_buf_text(&text), label)))
		return tc_fail(err, EINVAL, "%s has no count of tasks", path);
	*count = strtoull(found + strlen(label), NULL, 10);
	return 0;
}

static int count_forks(uint64_t *forks, struct tc_error *err)
{
	return read_count("/proc/stat", "\nprocesses ", forks, err);
}

static int add_histogram(const struct tc_tripwire *wire, struct hook hook, const char *body,
			 struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf file = { 0 }, removal = { 0 };

	tc_buf_printf(&file, "events/%s/%s/trigger", hook.system, hook.event);
	tc_buf_printf(&removal, "!hist:keys=%s:size=%" PRIu64 ":clock=mono:%s%s%s", hook.key,
		      wire->table_size, body, hook.filter ? " if " : "",
		      hook.filter ? hook.filter : "");
	if (tc_buf_check(&removal, err))
		return -1;
	return tc_journal_append(wire->tables, wire->name, tc_buf_text(&file),
				 tc_buf_text(&removal) + 1, tc_buf_text(&removal), err);
}

/* TAG makes the names of its variables. A subtraction uses up the start time that it reads. */
static int add_pair(const struct tc_tripwire *wire, char tag, struct hook begin, struct hook end,
		    struct tc_error *err)
{
	const unsigned n = wire->generation;
	char body[256];

	snprintf(body, sizeof(body), "%cstart%u=common_timestamp", tag, n);
	if (add_histogram(wire, begin, body, err))
		return -1;
	snprintf(body, sizeof(body),
		 "%ctook%u=common_timestamp-$%cstart%u:onmatch(%s.%s).trace(%s,$%ctook%u)", tag, n,
		 tag, n, begin.system, begin.event, wire->name, tag, n);
	return add_histogram(wire, end, body, err);
}

static int add_wakeups(const struct tc_tripwire *wire, struct tc_error *err)
{
	const struct hook arrival = { "sched", "sched_switch", "next_pid" };
	TC_AUTO_BUF struct tc_buf filter = { 0 };
	char body[64];

	if (wire->plan.subject)
		tc_buf_printf(&filter, "comm ~ \"%s\"", wire->plan.subject);
	else
		tc_buf_add_text(&filter, "!(comm ~ \"trace-cmd*\")");
	if (add_pair(wire, 'w',
		     (struct hook){ "sched", "sched_wakeup", "pid", tc_buf_text(&filter) }, arrival,
		     err) ||
	    add_pair(wire, 'n',
		     (struct hook){ "sched", "sched_wakeup_new", "pid", tc_buf_text(&filter) },
		     arrival, err))
		return -1;
	/* A task that was woken while on its CPU still has a start time when it leaves. */
	snprintf(body, sizeof(body), "stale%u=common_timestamp-$wstart%u", wire->generation,
		 wire->generation);
	return add_histogram(wire, (struct hook){ "sched", "sched_switch", "prev_pid" }, body, err);
}

static int add_tables(struct tc_tripwire *wire, struct tc_error *err)
{
	const char *subject = wire->plan.subject;
	uint64_t tasks = 0;

	if (count_forks(&wire->forks_then, err) || read_count("/proc/loadavg", "/", &tasks, err))
		return -1;
	while (wire->table_size < TC_MIN(4 * tasks, LARGEST_TABLE))
		wire->table_size *= 2;
	wire->generation++;
	wire->renewed_at = tc_monotonic_ns();
	wire->tables = tc_journal_open(tc_journal_tracefs(wire->journal), "record --catch",
				       wire->log, err);
	if (!wire->tables)
		return -1;
	if (wire->plan.kind == TC_TRIPWIRE_WAKEUP)
		return add_wakeups(wire, err);
	if (wire->plan.kind == TC_TRIPWIRE_SYSCALL)
		return add_pair(wire, 's',
				(struct hook){ "raw_syscalls", "sys_enter", "common_pid", subject },
				(struct hook){ "raw_syscalls", "sys_exit", "common_pid", subject },
				err);
	return add_pair(wire, 'f', (struct hook){ wire->name, "call", "common_pid" },
			(struct hook){ wire->name, "return", "common_pid" }, err);
}

/* Triggers come and go one at a time. Meanwhile a start can be noted whose end is missed. */
static int settle(struct tc_tripwire *wire, int result)
{
	wire->settled_at = tc_monotonic_ns();
	return result;
}

static int add_probe(const struct tc_tripwire *wire, const char *type, const char *event,
		     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf line = { 0 }, undo = { 0 };

	tc_buf_printf(&line, "%s:%s/%s %s", type, wire->name, event, wire->plan.subject);
	tc_buf_printf(&undo, "-:%s/%s", wire->name, event);
	return tc_journal_append(wire->journal, TC_TOP, "dynamic_events", tc_buf_text(&line),
				 tc_buf_text(&undo), err);
}

static int define_events(const struct tc_tripwire *wire, struct tc_error *err)
{
	char line[96], undo[96];

	snprintf(line, sizeof(line), "s:%s u64 " FIELD, wire->name);
	snprintf(undo, sizeof(undo), "-:synthetic/%s", wire->name);
	if (tc_journal_append(wire->journal, TC_TOP, "dynamic_events", line, undo, err))
		return -1;
	if (wire->plan.kind != TC_TRIPWIRE_FUNCTION)
		return 0;
	snprintf(line, sizeof(line), "r%d", MOST_CALLS);
	return add_probe(wire, "p", "call", err) || add_probe(wire, line, "return", err) ? -1 : 0;
}

/* What is set in the instance goes with it, so that needs no step in the journal. */
static int set(const struct tc_tripwire *wire, const char *file, const char *text,
	       struct tc_error *err)
{
	return tc_tracefs_write(tc_journal_tracefs(wire->journal), wire->name, file, text, err);
}

static int set_in_event(const struct tc_tripwire *wire, const char *file, const char *text,
			struct tc_error *err)
{
	char path[96];

	snprintf(path, sizeof(path), "events/synthetic/%s/%s", wire->name, file);
	return set(wire, path, text, err);
}

int tc_tripwire_set_threshold(struct tc_tripwire *wire, uint64_t threshold, struct tc_error *err)
{
	char filter[64];

	wire->plan.threshold = threshold;
	snprintf(filter, sizeof(filter), FIELD " > %" PRIu64, threshold);
	return set_in_event(wire, "filter", filter, err);
}

int tc_tripwire_open(struct tc_tripwire *wire, const struct tc_tracefs *fs,
		     const struct tc_tripwire_plan *plan, const struct tc_log *log,
		     struct tc_error *err)
{
	*wire = (struct tc_tripwire){ *plan, log, .table_size = SMALLEST_TABLE };
	if (!tc_tracefs_has(fs, TC_TOP, "synthetic_events"))
		return tc_fail(err, ENOTSUP, "this kernel has no synthetic events");
	snprintf(wire->name, sizeof(wire->name), "trace_cmd_%d_catch", getpid());
	if (!(wire->journal = tc_journal_open(fs, "record --catch", log, err)) ||
	    define_events(wire, err) || tc_journal_claim(wire->journal, wire->name, err) ||
	    tc_journal_create_instance(wire->journal, wire->name, err) < 0 ||
	    set(wire, "buffer_size_kb", "8", err) || set(wire, "buffer_percent", "0", err) ||
	    tc_tripwire_set_threshold(wire, plan->threshold, err) ||
	    set_in_event(wire, "enable", "1", err))
		return -1;
	return settle(wire, add_tables(wire, err));
}

int tc_tripwire_close(struct tc_tripwire *wire, struct tc_error *err)
{
	int result = tc_journal_undo(TC_TAKE(wire->old_tables), err);

	result |= tc_journal_undo(TC_TAKE(wire->tables), err);
	return result | tc_journal_undo(TC_TAKE(wire->journal), err);
}

int tc_tripwire_tend(struct tc_tripwire *wire, struct tc_error *err)
{
	const bool is_young = tc_monotonic_ns() - wire->renewed_at < OVERLAP_NS;
	uint64_t forks = 0;
	bool is_filling;

	if (count_forks(&forks, err))
		return -1;
	is_filling = forks - wire->forks_then >= wire->table_size / 2;
	if (wire->old_tables && (is_filling || !is_young) &&
	    settle(wire, tc_journal_undo(TC_TAKE(wire->old_tables), err)))
		return -1;
	if (!is_filling)
		return 0;
	if (is_young && wire->table_size < LARGEST_TABLE)
		wire->table_size *= 2;
	wire->old_tables = TC_TAKE(wire->tables);
	/* A new histogram sets the instance's clock, which empties its buffer. */
	return settle(wire, add_tables(wire, err)) ? -1 : 1;
}

uint64_t tc_tripwire_longest(const struct tc_tripwire *wire, const char *text)
{
	uint64_t longest = 0;
	char label[64];

	snprintf(label, sizeof(label), ": %s: " FIELD "=", wire->name);
	for (const char *at = text; (at = strstr(at, label)); at++) {
		const char *stamp = memrchr(text, ' ', (size_t)(at - text));
		const uint64_t took = strtoull(at + strlen(label), NULL, 10);
		const double ended = stamp ? strtod(stamp, NULL) * TC_NS_PER_SECOND : 0;

		if (ended - (double)took > (double)wire->settled_at)
			longest = TC_MAX(longest, took);
	}
	return longest;
}
