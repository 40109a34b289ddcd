#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "event/task_log.h"

static struct tc_error err;

/* Stores the records, less the last CUT bytes, and reads them into LOG. */
static int read_back(struct tc_task_log *log, const struct tc_task_record *records, size_t count,
		     size_t cut)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { .big_endian = true };
	TC_AUTO_BUF struct tc_buf payload = { 0 };

	tc_buf_add_string(&payload, "mono");
	for (size_t i = 0; i < count; i++)
		tc_task_record_encode(&records[i], true, &payload);
	assert_int_equal(tc_metadata_add_option(&meta, TC_OPTION_TASK_LOG, payload.data,
						payload.size - cut, &err),
			 0);
	return tc_task_log_read(log, &meta, &err);
}

static void expect(const struct tc_task_log *log, size_t index, struct tc_task_change wanted)
{
	const struct tc_task_change *change = &log->changes.items[index];

	assert_true(index < log->changes.count);
	assert_int_equal(change->time, wanted.time);
	assert_int_equal(change->pid, wanted.pid);
	assert_int_equal(change->tgid, wanted.tgid);
	assert_int_equal(change->kind, wanted.kind);
	assert_int_equal(change->bits, wanted.bits);
	assert_string_equal(change->name, wanted.name);
}

static void orders_changes_and_finds_their_processes(TC_UNUSED void **state)
{
	static const struct tc_task_record records[] = {
		{ 0, 11, 10, TC_TASK_RECORD_ALIVE, 32, "server" },
		{ 30, 12, 0, TC_TASK_RECORD_RENAME, 0, "worker" },
		{ 50, 13, 12, TC_TASK_RECORD_NEW_THREAD, 0, "worker" },
		{ 20, 12, 11, TC_TASK_RECORD_NEW_THREAD, 0, "server" },
		{ 40, 12, 11, TC_TASK_RECORD_NEW_PROCESS, 0, "server" },
		{ 45, 12, 11, 200, 0, "a later kind" },
	};
	TC_AUTO(tc_task_log_free) struct tc_task_log log = { 0 };

	assert_int_equal(read_back(&log, records, TC_COUNT(records), 0), 0);
	assert_string_equal(log.clock, "mono");
	assert_int_equal(log.changes.count, 5);
	expect(&log, 0, (struct tc_task_change){ 0, 11, 10, TC_TASK_ALIVE, 32, "server" });
	expect(&log, 1, (struct tc_task_change){ 20, 12, 10, TC_TASK_BORN, 0, "server" });
	expect(&log, 2, (struct tc_task_change){ 30, 12, 10, TC_TASK_RENAMED, 0, "worker" });
	expect(&log, 3, (struct tc_task_change){ 40, 12, 12, TC_TASK_BORN, 0, "server" });
	expect(&log, 4, (struct tc_task_change){ 50, 13, 12, TC_TASK_BORN, 0, "worker" });
}

static void remembers_processes_between_readings_but_not_across_a_gap(TC_UNUSED void **state)
{
	static const struct tc_task_record first = { 0, 11, 10, TC_TASK_RECORD_ALIVE, 0, "a" };
	static const struct tc_task_record later[] = {
		{ 1, 11, 0, TC_TASK_RECORD_RENAME, 0, "b" },
		{ 2, 0, 0, TC_TASK_RECORD_GAP },
		{ 3, 11, 0, TC_TASK_RECORD_RENAME, 0, "c" },
	};
	TC_AUTO(tc_task_log_free) struct tc_task_log log = { 0 };

	assert_int_equal(read_back(&log, &first, 1, 0), 0);
	assert_int_equal(read_back(&log, later, TC_COUNT(later), 0), 0);
	expect(&log, 1, (struct tc_task_change){ 1, 11, 10, TC_TASK_RENAMED, 0, "b" });
	expect(&log, 3, (struct tc_task_change){ 3, 11, 0, TC_TASK_RENAMED, 0, "c" });
}

static void keeps_what_comes_before_damage(TC_UNUSED void **state)
{
	static const struct tc_task_record records[] = {
		{ 0, 1, 1, TC_TASK_RECORD_ALIVE, 64, "init" },
		{ 5, 2, 1, TC_TASK_RECORD_NEW_PROCESS, 0, "init" },
	};
	TC_AUTO(tc_task_log_free) struct tc_task_log log = { 0 };

	assert_int_equal(read_back(&log, records, TC_COUNT(records), 1), -1);
	assert_int_equal(err.code, EBADMSG);
	assert_int_equal(log.changes.count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(orders_changes_and_finds_their_processes),
		cmocka_unit_test(remembers_processes_between_readings_but_not_across_a_gap),
		cmocka_unit_test(keeps_what_comes_before_damage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
