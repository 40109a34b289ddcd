#include "syscalls/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct row {
	char name[32];
	uint64_t calls, errors;
	uint64_t total, least, most;
	double squares;
	struct tc_map by_errno; /* of uint64_t */
};

static void free_row(void *pointer)
{
	struct row *row = pointer;

	tc_map_free(&row->by_errno, free);
	free(row);
}

void tc_call_counts_free(struct tc_call_counts *tally)
{
	tc_map_free(&tally->calls, free_row);
}

bool tc_call_counts_add(struct tc_call_counts *tally, const struct tc_call *call, uint64_t duration,
			int code)
{
	const uint64_t key = call->id ? call->id : TC_CALL_COUNT + (uint64_t)(uint32_t)call->number;
	struct row *row = tc_map_obtain(&tally->calls, key, sizeof(*row));
	uint64_t *count;

	if (!row)
		return false;
	if (!row->calls++) {
		row->least = duration;
		if (call->id)
			snprintf(row->name, sizeof(row->name), "%s", tc_call_name(call->id));
		else
			snprintf(row->name, sizeof(row->name), "syscall_%" PRId64, call->number);
	}
	row->total += duration;
	row->least = TC_MIN(row->least, duration);
	row->most = TC_MAX(row->most, duration);
	row->squares += (double)duration * (double)duration;
	if (!code)
		return true;
	row->errors++;
	count = tc_map_obtain(&row->by_errno, (uint64_t)code, sizeof(*count));
	return count && ++*count;
}

static double milliseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)TC_NS_PER_MS;
}

/* The standard error of the mean, as a percentage of it. */
static double deviation(const struct row *row)
{
	const double calls = (double)row->calls, mean = (double)row->total / calls;
	const double spread = row->squares - calls * mean * mean;

	return row->calls > 1 && spread > 0 && mean > 0
		       ? 100 * sqrt(spread / (calls - 1) / calls) / mean
		       : 0;
}

static int by_key(const void *left, const void *right)
{
	const struct tc_map_slot *a = left, *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static int by_falling_total(const void *left, const void *right)
{
	const struct row *a = ((const struct tc_map_slot *)left)->value;
	const struct row *b = ((const struct tc_map_slot *)right)->value;

	return a->total == b->total ? strcmp(a->name, b->name) : a->total < b->total ? 1 : -1;
}

/* Gives the caller the map's entries in order. If memory runs out, NULL, and OUT has failed. */
static struct tc_map_slot *sorted(const struct tc_map *map,
				  int (*compare)(const void *, const void *), struct tc_buf *out)
{
	struct tc_map_slot *slots = calloc(map->count + 1, sizeof(*slots));

	out->failed |= !slots;
	for (size_t i = 0, count = 0; slots && i < map->capacity; i++)
		if (map->slots[i].value)
			slots[count++] = map->slots[i];
	if (slots)
		qsort(slots, map->count, sizeof(*slots), compare);
	return slots;
}

static void describe_errors(const struct row *row, struct tc_buf *out)
{
	TC_AUTO_FREE struct tc_map_slot *codes = sorted(&row->by_errno, by_key, out);

	for (size_t i = 0; codes && i < row->by_errno.count; i++) {
		tc_buf_add_text(out, "\t\t\t\t");
		tc_add_errno(out, (int)codes[i].key, false);
		tc_buf_printf(out, ": %" PRIu64 "\n", *(const uint64_t *)codes[i].value);
	}
}

static void describe_calls(const struct tc_call_counts *tally, bool by_errno, struct tc_buf *out)
{
	TC_AUTO_FREE struct tc_map_slot *rows = sorted(&tally->calls, by_falling_total, out);

	tc_buf_add_text(out, "   syscall            calls  errors  total       min       avg       "
			     "max       stddev\n"
			     "                                     (msec)    (msec)    (msec)    "
			     "(msec)        (%)\n"
			     "   --------------- --------  ------ -------- --------- --------- "
			     "---------     ------\n");
	for (size_t i = 0; rows && i < tally->calls.count; i++) {
		const struct row *row = rows[i].value;

		tc_buf_printf(
			out, "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
			row->name, row->calls, row->errors, milliseconds(row->total),
			milliseconds(row->least), milliseconds(row->total) / (double)row->calls,
			milliseconds(row->most), deviation(row));
		if (by_errno)
			describe_errors(row, out);
	}
	tc_buf_add_text(out, "\n\n");
}

void tc_call_counts_describe(const struct tc_call_counts *tally, uint64_t all_events, bool by_errno,
			     struct tc_buf *out)
{
	tc_buf_printf(out, ", %" PRIu64 " events, %.1f%%", tally->events,
		      100 * (double)tally->events / (double)TC_MAX(all_events, 1));
	if (tally->major_faults)
		tc_buf_printf(out, ", %" PRIu64 " majfaults", tally->major_faults);
	if (tally->minor_faults)
		tc_buf_printf(out, ", %" PRIu64 " minfaults", tally->minor_faults);
	if (tally->runtime)
		tc_buf_printf(out, ", %.3f msec", milliseconds(tally->runtime));
	tc_buf_add_text(out, "\n\n");
	if (tally->calls.count)
		describe_calls(tally, by_errno, out);
}
