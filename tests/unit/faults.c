#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "sources/fault_notes.h"

#define PAGE_SIZE 4096
#define NO_SUCH_PROCESS INT32_MAX

static struct tc_notes *notes;
static struct tc_address_spaces spaces;
static struct tc_buf pages;
static struct tc_error err;

static int keep_page(void *context TC_UNUSED, uint32_t cpu TC_UNUSED, const void *page,
		     struct tc_error *failure TC_UNUSED)
{
	tc_buf_add(&pages, page, PAGE_SIZE);
	return 0;
}

static void begin(enum tc_process_reach reach)
{
	const struct tc_buffer_info buffer = { .page_size = PAGE_SIZE, .cpus = 1 };

	notes = tc_notes_new(&buffer, sizeof(long), keep_page, NULL, &err);
	spaces = tc_fault_notes_start(notes, reach);
}

static int end(TC_UNUSED void **state)
{
	tc_address_spaces_free(&spaces);
	tc_notes_free(notes);
	tc_buf_free(&pages);
	return 0;
}

static void take(struct tc_sample sample)
{
	assert_int_equal(tc_notes_flush(notes, &err), 0);
	pages.size = 0;
	tc_fault_notes_take(&spaces, &sample);
	assert_int_equal(tc_notes_flush(notes, &err), 0);
}

/* Whether the notes of a fault at ADDRESS hold TEXT. WHEN is the time of day. */
static bool fault_said(uint64_t when, pid_t pid, const void *address, const char *text)
{
	take((struct tc_sample){ TC_SAMPLE_FAULT, .pid = pid,
				 .fault = { (uintptr_t)address, (uintptr_t)address },
				 .time_of_day = when });
	return pages.size && memmem(pages.data, pages.size, text, strlen(text));
}

static bool fault_says(pid_t pid, const void *address, const char *text)
{
	return fault_said(UINT64_MAX, pid, address, text);
}

static void map_old_file(pid_t pid, const void *address)
{
	tc_address_spaces_expect(&spaces, pid);
	take((struct tc_sample){ TC_SAMPLE_MAPPING, .pid = pid,
				 .mapping = { (uintptr_t)address, 1, .path = "/old/file" } });
	assert_true(fault_says(pid, address, "/old/file"));
}

/* Under qemu-user, the mappings in /proc are the emulator's. */
static void need_own_mappings(void)
{
	if (getenv("TEST_EMULATED"))
		skip();
}

static void trusts_no_mapping_from_before_a_loss(TC_UNUSED void **state)
{
	begin(TC_REACH_DESCENDANTS);
	need_own_mappings();
	map_old_file(getpid(), begin);
	map_old_file(NO_SUCH_PROCESS, begin);
	take((struct tc_sample){ TC_SAMPLE_LOSS, .lost = 1 });
	take((struct tc_sample){ TC_SAMPLE_FORK, .pid = NO_SUCH_PROCESS - 1,
				 .parent = NO_SUCH_PROCESS });
	assert_true(fault_says(getpid(), begin, "begin"));
	assert_false(fault_says(NO_SUCH_PROCESS, begin, "/old/file"));
	assert_false(fault_says(NO_SUCH_PROCESS - 1, begin, "/old/file"));
	assert_int_equal(pages.size, PAGE_SIZE);
}

static void lends_no_later_mapping_to_an_earlier_fault(TC_UNUSED void **state)
{
	begin(TC_REACH_DESCENDANTS);
	need_own_mappings();
	map_old_file(getpid(), begin);
	take((struct tc_sample){ TC_SAMPLE_LOSS, .lost = 1, .time_of_day = 1 });
	assert_false(fault_said(2, getpid(), begin, "begin"));
	take((struct tc_sample){ TC_SAMPLE_FORK, .pid = NO_SUCH_PROCESS, .parent = getpid(),
				 .time_of_day = 3 });
	assert_true(fault_says(getpid(), begin, "begin"));
	assert_false(fault_says(NO_SUCH_PROCESS, begin, "begin"));
}

static void trusts_no_mapping_while_another_cpu_loses_records(TC_UNUSED void **state)
{
	begin(TC_REACH_DESCENDANTS);
	map_old_file(NO_SUCH_PROCESS, begin);
	take((struct tc_sample){ TC_SAMPLE_GAP, .gap_ns = 10, .time_of_day = 1 });
	assert_false(fault_said(2, NO_SUCH_PROCESS, begin, "/old/file"));
	take((struct tc_sample){ TC_SAMPLE_MAPPING, .pid = NO_SUCH_PROCESS, .time_of_day = 3,
				 .mapping = { (uintptr_t)begin, 1, .path = "/new/file" } });
	assert_false(fault_said(20, NO_SUCH_PROCESS, begin, "/new/file"));
}

static void forgets_what_unknown_memory_is_moved_over(TC_UNUSED void **state)
{
	begin(TC_REACH_DESCENDANTS);
	map_old_file(NO_SUCH_PROCESS, begin);
	take((struct tc_sample){ TC_SAMPLE_REMAPPING, .pid = NO_SUCH_PROCESS,
				 .mapping = { PAGE_SIZE, 1 } });
	take((struct tc_sample){ TC_SAMPLE_REMAPPED, .pid = NO_SUCH_PROCESS,
				 .mapping = { (uintptr_t)begin } });
	assert_false(fault_says(NO_SUCH_PROCESS, begin, "/old/file"));
}

static void follows_the_exec_of_a_setuid_program(TC_UNUSED void **state)
{
	begin(TC_REACH_DESCENDANTS);
	map_old_file(NO_SUCH_PROCESS, begin);
	take((struct tc_sample){ TC_SAMPLE_EXEC, .pid = NO_SUCH_PROCESS });
	take((struct tc_sample){ TC_SAMPLE_EXIT, .pid = NO_SUCH_PROCESS, .tid = NO_SUCH_PROCESS });
	assert_false(fault_says(NO_SUCH_PROCESS, begin, "/old/file"));
	assert_int_equal(pages.size, PAGE_SIZE);
}

static void shows_a_process_whose_fork_was_lost(TC_UNUSED void **state)
{
	begin(TC_REACH_ALL_SAMPLED);
	need_own_mappings();
	assert_true(fault_says(getpid(), begin, "begin"));
}

static void leaves_out_processes_that_are_not_followed(TC_UNUSED void **state)
{
	begin(TC_REACH_DESCENDANTS);
	take((struct tc_sample){ TC_SAMPLE_FAULT, .pid = getpid() });
	assert_int_equal(pages.size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(trusts_no_mapping_from_before_a_loss, end),
		cmocka_unit_test_teardown(lends_no_later_mapping_to_an_earlier_fault, end),
		cmocka_unit_test_teardown(trusts_no_mapping_while_another_cpu_loses_records, end),
		cmocka_unit_test_teardown(forgets_what_unknown_memory_is_moved_over, end),
		cmocka_unit_test_teardown(follows_the_exec_of_a_setuid_program, end),
		cmocka_unit_test_teardown(shows_a_process_whose_fork_was_lost, end),
		cmocka_unit_test_teardown(leaves_out_processes_that_are_not_followed, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
