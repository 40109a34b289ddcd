#include "event/task_log.h"

#include <stdio.h>

#include "base/cursor.h"

struct placed_record {
	struct tc_task_record record;
	size_t place;
};

struct records {
	struct placed_record *items;
	size_t count, capacity;
};

void tc_task_record_encode(const struct tc_task_record *record, bool big_endian, struct tc_buf *out)
{
	tc_buf_add_integer(out, record->time, 8, big_endian);
	tc_buf_add_integer(out, (uint32_t)record->pid, 4, big_endian);
	tc_buf_add_integer(out, (uint32_t)record->relative, 4, big_endian);
	tc_buf_add_integer(out, record->kind, 1, big_endian);
	tc_buf_add_integer(out, record->bits, 1, big_endian);
	tc_buf_add_string(out, record->name);
}

/* Passes over the kinds that a later release may add. */
static int decode(struct tc_cursor *cursor, struct records *records, struct tc_error *err)
{
	while (tc_cursor_left(cursor)) {
		struct tc_task_record record = { .time = tc_cursor_u64(cursor) };
		struct placed_record *placed;

		record.pid = (int32_t)tc_cursor_u32(cursor);
		record.relative = (int32_t)tc_cursor_u32(cursor);
		record.kind = tc_cursor_u8(cursor);
		record.bits = tc_cursor_u8(cursor);
		snprintf(record.name, sizeof(record.name), "%s", tc_cursor_string(cursor));
		if (cursor->overrun || record.kind > TC_TASK_RECORD_GAP)
			continue;
		placed = TC_PUSH(records);
		if (!placed)
			return tc_fail_memory(err);
		*placed = (struct placed_record){ record, records->count };
	}
	return 0;
}

static int by_time(const void *left, const void *right)
{
	const struct placed_record *a = left, *b = right;

	if (a->record.time != b->record.time)
		return a->record.time < b->record.time ? -1 : 1;
	return (a->place > b->place) - (a->place < b->place);
}

static int32_t tgid_of(const struct tc_task_log *log, int32_t pid)
{
	const int32_t *tgid = tc_map_get(&log->tgids, (uint32_t)pid);

	return tgid ? *tgid : 0;
}

static int add_change(struct tc_task_log *log, const struct tc_task_record *record,
		      struct tc_error *err)
{
	const struct {
		enum tc_task_change_kind kind;
		int32_t tgid;
	} meanings[] = {
		[TC_TASK_RECORD_ALIVE] = { TC_TASK_ALIVE, record->relative },
		[TC_TASK_RECORD_NEW_PROCESS] = { TC_TASK_BORN, record->pid },
		[TC_TASK_RECORD_NEW_THREAD] = { TC_TASK_BORN, tgid_of(log, record->relative) },
		[TC_TASK_RECORD_RENAME] = { TC_TASK_RENAMED, tgid_of(log, record->pid) },
		[TC_TASK_RECORD_GAP] = { TC_TASK_GAP },
	};
	int32_t *tgid = tc_map_obtain(&log->tgids, (uint32_t)record->pid, sizeof(*tgid));
	struct tc_task_change *change = tgid ? TC_PUSH(&log->changes) : NULL;

	if (!change)
		return tc_fail_memory(err);
	*tgid = meanings[record->kind].tgid;
	*change = (struct tc_task_change){ record->time, record->pid, *tgid,
					   meanings[record->kind].kind, record->bits };
	memcpy(change->name, record->name, sizeof(change->name));
	/* Any pid may have gone to another process unseen. */
	if (change->kind == TC_TASK_GAP)
		tc_map_free(&log->tgids, free);
	return 0;
}

int tc_task_log_read(struct tc_task_log *log, const struct tc_metadata *meta, struct tc_error *err)
{
	const struct tc_buf *payload = tc_metadata_option(meta, TC_OPTION_TASK_LOG);
	struct records records = { 0 };
	struct tc_cursor cursor;
	int result;

	if (!payload)
		return 0;
	cursor = tc_cursor(payload->data, payload->size, meta->big_endian);
	snprintf(log->clock, sizeof(log->clock), "%s", tc_cursor_string(&cursor));
	result = decode(&cursor, &records, err);
	if (records.count)
		qsort(records.items, records.count, sizeof(*records.items), by_time);
	for (size_t i = 0; i < records.count && !result; i++)
		result = add_change(log, &records.items[i].record, err);
	free(records.items);
	if (!result && cursor.overrun)
		return tc_fail(err, EBADMSG, "the log of tasks is cut off at its byte %zu",
			       cursor.at);
	return result;
}

void tc_task_log_free(struct tc_task_log *log)
{
	free(log->changes.items);
	tc_map_free(&log->tgids, free);
	*log = (struct tc_task_log){ 0 };
}
