/* The undo journal, on a stand-in tracing directory. */
#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "kernel/journal.h"

#include <cmocka.h>

#define OK(call) assert_int_equal((call), 0)

static struct tc_tracefs fs;
static struct tc_error err;

static void put(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static void expect(const char *file, const char *text)
{
	TC_AUTO_FREE char *now = tc_tracefs_get(&fs, TC_TOP, file, &err);

	assert_string_equal(now, text);
}

static int set_up(void **state TC_UNUSED)
{
	char folder[] = "/tmp/trace-cmd-journal-XXXXXX";

	if (!mkdtemp(folder) || chdir(folder) || mkdir("instances", 0700) ||
	    setenv(TC_TRACING_DIR_VARIABLE, folder, 1))
		return -1;
	put("tracing_on", "1\n");
	put("trace_clock", "local [global] mono\n");
	put("buffer_size_kb", "7 (expanded: 1408)\n");
	put("max_graph_depth", "0\n");
	put("dynamic_events", "");
	return tc_tracefs_open(&fs, &err);
}

static int remove_entry(const char *path, const struct stat *status TC_UNUSED, int type TC_UNUSED,
			struct FTW *place TC_UNUSED)
{
	return remove(path);
}

static int tear_down(void **state TC_UNUSED)
{
	const int result = nftw(fs.path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	tc_tracefs_close(&fs);
	return result;
}

static struct tc_journal *open_journal(const char *purpose)
{
	struct tc_journal *journal = tc_journal_open(&fs, purpose, NULL, &err);

	assert_non_null(journal);
	return journal;
}

static void make_changes(struct tc_journal *journal)
{
	OK(tc_journal_claim(journal, TC_TOP, &err));
	OK(tc_journal_set(journal, TC_TOP, "tracing_on", "0", &err));
	OK(tc_journal_set(journal, TC_TOP, "trace_clock", "mono", &err));
	OK(tc_journal_set(journal, TC_TOP, "trace_clock", "local", &err));
	OK(tc_journal_set(journal, TC_TOP, "buffer_size_kb", "64", &err));
	OK(tc_journal_append(journal, TC_TOP, "dynamic_events", "p:a/b f", "-:a/b", &err));
	assert_int_equal(tc_journal_create_instance(journal, "new", &err), 1);
}

static void expect_undone(void)
{
	expect("tracing_on", "1");
	expect("trace_clock", "global");
	expect("buffer_size_kb", "1408");
	expect("dynamic_events", "p:a/b f\n-:a/b");
	assert_false(tc_tracefs_has(&fs, "new", ""));
	assert_false(tc_journal_any());
}

static void die_after_changes(void)
{
	const pid_t child = fork();
	int status;

	if (child == 0) {
		make_changes(open_journal("victim"));
		raise(SIGKILL);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static int open_only_journal(void)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };
	TC_AUTO_CLOSE int dir = open("journal", O_RDONLY);

	OK(tc_tracefs_list(&fs, TC_TOP, "journal", false, &names, &err));
	assert_int_equal(names.count, 1);
	return openat(dir, names.items[0], O_RDWR);
}

static void undo_goes_newest_first(void **state TC_UNUSED)
{
	struct tc_journal *journal = open_journal("test");

	make_changes(journal);
	expect("trace_clock", "local");
	OK(tc_journal_undo(journal, &err));
	expect_undone();
}

static void an_equal_value_is_not_written(void **state TC_UNUSED)
{
	struct tc_journal *journal = open_journal("test");

	OK(tc_journal_set(journal, TC_TOP, "trace_clock", "global", &err));
	OK(tc_journal_undo(journal, &err));
	expect("trace_clock", "local [global] mono");
}

static void keep_undoes_only_brief_changes(void **state TC_UNUSED)
{
	struct tc_journal *journal = open_journal("test");

	put("set_event_notrace_pid", "5\n");
	make_changes(journal);
	OK(tc_journal_append_briefly(journal, TC_TOP, "set_event_notrace_pid", "6", &err));
	expect("set_event_notrace_pid", "5\n6");
	tc_journal_keep(journal);
	expect("set_event_notrace_pid", "5");
	expect("buffer_size_kb", "64");
	assert_false(tc_journal_any());
}

static void recovery_undoes_the_dead_and_spares_the_living(void **state TC_UNUSED)
{
	TC_AUTO(tc_strings_free) struct tc_strings owners = { 0 };
	struct tc_journal *living = open_journal("living");

	OK(tc_journal_set(living, TC_TOP, "max_graph_depth", "3", &err));
	die_after_changes();
	OK(tc_journal_leftovers(&fs, &owners, &err));
	assert_int_equal(owners.count, 1);
	assert_non_null(strstr(owners.items[0], "(victim)"));
	assert_int_equal(tc_journal_recover(&fs, NULL, &err), 1);
	expect("max_graph_depth", "3");
	OK(tc_journal_undo(living, &err));
	expect_undone();
}

static void a_claim_undoes_a_dead_holder(void **state TC_UNUSED)
{
	struct tc_journal *journal;

	die_after_changes();
	journal = open_journal("next");
	OK(tc_journal_claim(journal, TC_TOP, &err));
	tc_journal_keep(journal);
	expect_undone();
}

static void a_claim_names_a_live_holder(void **state TC_UNUSED)
{
	struct tc_journal *first = open_journal("first"), *second = open_journal("second");

	OK(tc_journal_claim(first, "a", &err));
	OK(tc_journal_claim(second, TC_TOP, &err));
	assert_int_equal(tc_journal_claim(second, "a", &err), -1);
	assert_int_equal(err.code, EBUSY);
	assert_non_null(strstr(err.message, "(first)"));
	OK(tc_journal_undo(first, &err));
	OK(tc_journal_claim(second, "a", &err));
	OK(tc_journal_undo(second, &err));
}

static void the_last_holder_restores_a_shared_setting(void **state TC_UNUSED)
{
	for (size_t first_out = 0; first_out < 2; first_out++) {
		struct tc_journal *both[] = { open_journal("a"), open_journal("b") };

		OK(tc_journal_set_shared(both[0], TC_TOP, "max_graph_depth", "2", &err));
		assert_int_equal(
			tc_journal_set_shared(both[1], TC_TOP, "max_graph_depth", "5", &err), -1);
		OK(tc_journal_set_shared(both[1], TC_TOP, "max_graph_depth", "2", &err));
		OK(tc_journal_undo(both[first_out], &err));
		expect("max_graph_depth", "2");
		OK(tc_journal_undo(both[!first_out], &err));
		expect("max_graph_depth", "0");
	}
}

static void a_journal_of_another_boot_is_dropped(void **state TC_UNUSED)
{
	TC_AUTO_CLOSE int fd = -1;

	die_after_changes();
	fd = open_only_journal();
	assert_int_equal(pwrite(fd, "x", 1, sizeof("trace-cmd journal") + sizeof("1")), 1);
	assert_int_equal(tc_journal_recover(&fs, NULL, &err), 0);
	expect("buffer_size_kb", "64");
	assert_false(tc_journal_any());
}

static void a_later_version_is_refused_and_kept(void **state TC_UNUSED)
{
	TC_AUTO_CLOSE int fd = -1;

	die_after_changes();
	fd = open_only_journal();
	assert_int_equal(pwrite(fd, "2", 1, sizeof("trace-cmd journal")), 1);
	assert_int_equal(tc_journal_recover(&fs, NULL, &err), -1);
	assert_non_null(strstr(err.message, "not of version 1"));
	assert_true(tc_journal_any());
}

/* The bytes that the first release writes, which every later one must undo. */
static void version_1_is_read_up_to_a_torn_step(void **state TC_UNUSED)
{
	static const char head[] = "trace-cmd journal\0"
				   "1";
	static const char rest[] = "\0pid 0 (old)\0"
				   "s\0tracing_on\0"
				   "0\0"
				   "-\0trace_clock\0done\0"
				   "s\0buffer_size_kb\0"
				   "12";
	char boot_id[64];
	FILE *file = fopen("/proc/sys/kernel/random/boot_id", "r");

	assert_non_null(fgets(boot_id, sizeof(boot_id), file));
	fclose(file);
	OK(mkdir("journal", 0700));
	file = fopen("journal/1-1.journal", "w");
	fwrite(head, 1, sizeof(head), file);
	fputs(boot_id, file);
	fwrite(rest, 1, sizeof(rest) - 1, file);
	fclose(file);
	assert_int_equal(tc_journal_recover(&fs, NULL, &err), 1);
	expect("tracing_on", "0");
	expect("trace_clock", "local [global] mono");
	expect("buffer_size_kb", "7 (expanded: 1408)");
}

static void undo_works_after_the_folder_was_cleaned(void **state TC_UNUSED)
{
	struct tc_journal *journal = open_journal("test");

	make_changes(journal);
	OK(nftw("journal", remove_entry, 8, FTW_DEPTH | FTW_PHYS));
	OK(tc_journal_undo(journal, &err));
	expect_undone();
}

static void a_folder_that_others_can_write_is_refused(void **state TC_UNUSED)
{
	OK(mkdir("journal", 0700));
	OK(chmod("journal", 0777));
	assert_null(tc_journal_open(&fs, "test", NULL, &err));
	assert_non_null(strstr(err.message, "others can write"));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(undo_goes_newest_first),
		TEST(an_equal_value_is_not_written),
		TEST(keep_undoes_only_brief_changes),
		TEST(recovery_undoes_the_dead_and_spares_the_living),
		TEST(a_claim_undoes_a_dead_holder),
		TEST(a_claim_names_a_live_holder),
		TEST(the_last_holder_restores_a_shared_setting),
		TEST(a_journal_of_another_boot_is_dropped),
		TEST(a_later_version_is_refused_and_kept),
		TEST(version_1_is_read_up_to_a_torn_step),
		TEST(undo_works_after_the_folder_was_cleaned),
		TEST(a_folder_that_others_can_write_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
