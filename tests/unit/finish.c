/*
 * The spool and its finishing, on a disk that this program can fill and in a process it can kill.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/losses.h"
#include "session/finish.h"
#include "support/numbered.h"
#include "support/trace_builder.h"

#define CPUS 6
#define PAGE 4096
#define PAGE_EVENTS 170
#define PAGES 60 /* on each CPU */
#define EVENTS (CPUS * PAGES * PAGE_EVENTS)
/* A bound that holds all the pages, and makes segments of 16. */
#define ROOMY_BOUND (64 * PAGE)
#define KILLED 9

static struct {
	uint64_t capacity; /* 0: the disk is never full */
	uint64_t used;
	int changes_left; /* not 0: the process dies in place of that change to the disk */
	int syncs;
} disk;

static struct tc_error err;
static struct trace_builder *trace;
static struct tc_recording_result summary;
static uint8_t seen[EVENTS];
static const struct tc_ending no_news;

static int add_size(TC_UNUSED const char *path, const struct stat *status, int kind,
		    TC_UNUSED struct FTW *walk)
{
	disk.used += kind == FTW_F ? (uint64_t)status->st_size : 0;
	return 0;
}

static uint64_t disk_used(void)
{
	disk.used = 0;
	nftw(".", add_size, 4, FTW_PHYS);
	return disk.used;
}

static bool change_disk(uint64_t growth)
{
	if (disk.changes_left && !--disk.changes_left)
		_exit(KILLED);
	if (!growth || !disk.capacity || disk_used() + growth <= disk.capacity)
		return true;
	errno = ENOSPC;
	return false;
}

/* These stand in for the C library's. */
ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
	const off_t position = lseek(fd, 0, SEEK_CUR);
	const off_t growth = offset + (off_t)size - lseek(fd, 0, SEEK_END);
	ssize_t written;

	lseek(fd, offset, SEEK_SET);
	written = change_disk(TC_MAX(growth, 0)) ? write(fd, data, size) : -1;
	lseek(fd, position, SEEK_SET);
	return written;
}

int renameat2(int from_dir, const char *from, int to_dir, const char *to, unsigned flags)
{
	change_disk(0);
	return (int)syscall(SYS_renameat2, from_dir, from, to_dir, to, flags);
}

int renameat(int from_dir, const char *from, int to_dir, const char *to)
{
	return renameat2(from_dir, from, to_dir, to, 0);
}

int rename(const char *from, const char *to)
{
	return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlinkat(int dir, const char *name, int flags)
{
	change_disk(0);
	return (int)syscall(SYS_unlinkat, dir, name, flags);
}

int fdatasync(TC_UNUSED int fd)
{
	change_disk(0);
	disk.syncs++;
	return 0;
}

int fsync(int fd)
{
	return fdatasync(fd);
}

static int remove_entry(const char *path, TC_UNUSED const struct stat *status, TC_UNUSED int kind,
			struct FTW *walk)
{
	return walk->level ? remove(path) : 0;
}

static int start_afresh(TC_UNUSED void **state)
{
	memset(&disk, 0, sizeof(disk));
	memset(seen, 0, sizeof(seen));
	return nftw(".", remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static struct tc_spool *create(struct tc_spool_options options)
{
	struct tc_spool *spool;

	options.output = "trace.dat";
	spool = tc_spool_create(&options, trace_buffers(trace), 1, &err);
	assert_non_null(spool);
	assert_int_equal(tc_spool_save_metadata(spool, trace_metadata(trace), &err), 0);
	return spool;
}

static void feed_bytes(struct tc_spool *spool, uint32_t cpu, size_t at, size_t end)
{
	struct tc_sink sink;

	assert_int_equal(tc_spool_open_sink(spool, 0, cpu, &sink, &err), 0);
	for (size_t size; at < end; at += size, sink.room -= size) {
		if (!sink.room)
			assert_int_equal(sink.renew(&sink, &err), 0);
		size = TC_MIN(sink.room, end - at);
		assert_int_equal(tc_write_all(sink.fd, trace_pages(trace, 0, cpu)->data + at, size),
				 0);
	}
	tc_spool_close_sink(&sink);
}

static void feed(struct tc_spool *spool, size_t first_page, size_t end_page)
{
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		feed_bytes(spool, cpu, first_page * PAGE, end_page * PAGE);
}

static uint64_t events_in(const char *path)
{
	const struct numbered found = read_numbered(path, seen, EVENTS);

	assert_false(found.damaged);
	return found.events;
}

static void assert_each_seen_once(void)
{
	for (size_t i = 0; i < EVENTS; i++)
		if (seen[i] != 1)
			fail_msg("event %zu was seen %d times", i, seen[i]);
}

static void assert_file_holds(const char *path, const char *text)
{
	TC_AUTO_BUF struct tc_buf contents = { 0 };

	assert_int_equal(tc_read_file(AT_FDCWD, path, TC_KIB, &contents, &err), 0);
	assert_string_equal(tc_buf_text(&contents), text);
}

static void make_earlier_trace(void)
{
	TC_AUTO_CLOSE int fd = creat("trace.dat", 0644);

	assert_int_equal(tc_write_all(fd, "earlier", 7), 0);
}

static size_t count_leftovers(void)
{
	TC_AUTO(tc_strings_free) struct tc_strings paths = { 0 };

	assert_int_equal(tc_spool_find(".", true, &paths, &err), 0);
	return paths.count;
}

static void a_small_recording_is_finished_without_a_sync(void **state TC_UNUSED)
{
	struct tc_spool *spool = create((struct tc_spool_options){ 0 });

	make_earlier_trace();
	feed(spool, 0, PAGES);
	assert_int_equal(tc_spool_size(spool), CPUS * PAGES * PAGE);
	assert_int_equal(tc_finish(spool, &no_news, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	assert_int_equal(disk.syncs, 0);
	assert_true(summary.events == EVENTS && !summary.lost && !summary.lost_unknown);
	assert_int_equal(disk_used(), summary.size + strlen("earlier"));
	assert_file_holds("trace.dat.old", "earlier");
	events_in("trace.dat");
	assert_each_seen_once();
	assert_int_equal(count_leftovers(), 0);
}

static void losses_in_the_kernel_and_on_the_way_are_exact(void **state TC_UNUSED)
{
	const struct tc_cpu_ending cpus[] = {
		{ 0, 0, 2 * PAGE, 2 * PAGE_EVENTS, 0, "overrun: 0\n" },
		{ 0, 1, 2 * PAGE, 2 * PAGE_EVENTS, 11, "overrun: 11\n" },
	};
	const struct tc_ending ending = { NULL, cpus, 2, "a recorder died" };
	struct tc_spool *spool = create((struct tc_spool_options){ .file_version = 6 });
	TC_AUTO(tc_losses_free) struct tc_losses losses = { 0 };
	TC_AUTO_BUF struct tc_buf line = { 0 };
	struct tc_reader *reader;
	struct tc_metadata *meta;

	feed_bytes(spool, 0, 0, PAGE + 100);
	feed_bytes(spool, 0, PAGE, 2 * PAGE); /* a new recorder overwrites the torn page */
	feed_bytes(spool, 1, 0, PAGE + 100);
	assert_int_equal(tc_finish(spool, &ending, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	tc_recording_result_describe(&summary, &line);
	assert_string_equal(tc_buf_text(&line),
			    "510 events, 181 lost, 20.0 KiB in trace.dat (cut short)");
	assert_int_equal(events_in("trace.dat"), 3 * PAGE_EVENTS);

	reader = tc_reader_open("trace.dat", &err);
	meta = tc_reader_metadata(reader);
	assert_string_equal(tc_metadata_option(meta, TC_OPTION_CUT_SHORT)->data, "a recorder died");
	assert_string_equal(tc_metadata_option(meta, TC_OPTION_CPUSTAT)->data,
			    "CPU: 1\noverrun: 11\n");
	assert_int_equal(tc_losses_read(meta, &losses, &err), 0);
	assert_true(losses.exact && losses.count == 1 && losses.items->cpu == 1);
	assert_true(losses.items->in_kernel == 11 && losses.items->on_the_way == PAGE_EVENTS);
	tc_reader_free(reader);
}

static void a_spool_is_locked_while_any_writer_lives(void **state TC_UNUSED)
{
	struct tc_spool *spool = create((struct tc_spool_options){ 0 });
	TC_AUTO_FREE char *path = strdup(tc_spool_path(spool));
	const pid_t writer = fork();

	if (!writer)
		_exit(pause());
	tc_spool_free(spool);
	assert_null(tc_spool_open(path, &err));
	assert_int_equal(err.code, EBUSY);
	assert_int_equal(count_leftovers(), 0);
	kill(writer, SIGKILL);
	waitpid(writer, NULL, 0);
	assert_int_equal(count_leftovers(), 1);
}

static void a_spool_is_finished_wherever_it_was_moved(void **state TC_UNUSED)
{
	struct tc_spool *spool = create((struct tc_spool_options){ .never_replace = true });

	feed(spool, 0, PAGES);
	make_earlier_trace();
	assert_int_equal(mkdir("far", 0700), 0);
	assert_int_equal(rename("trace.dat", "far/trace.dat"), 0);
	assert_int_equal(rename(tc_spool_path(spool), "far/renamed"), 0);
	tc_spool_free(spool);
	spool = tc_spool_open("far/renamed/", &err);
	assert_int_equal(tc_finish(spool, &no_news, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	assert_string_equal(summary.path, "far/trace.1.dat");
	assert_int_equal(events_in(summary.path), EVENTS);
	assert_file_holds("far/trace.dat", "earlier");
	assert_true(disk.syncs > 0);
}

static void pages_without_their_metadata_are_not_thrown_away(void **state TC_UNUSED)
{
	struct tc_spool *spool = create((struct tc_spool_options){ 0 });

	feed(spool, 0, 1);
	assert_int_equal(rename(tc_spool_path(spool), "x.spool-abcdef"), 0);
	assert_int_equal(unlink("x.spool-abcdef/metadata"), 0);
	tc_spool_free(spool);
	assert_null(tc_spool_open("x.spool-abcdef", &err));
	assert_non_null(strstr(err.message, "'metadata' is missing"));
}

static void a_bounded_spool_keeps_the_newest_pages(void **state TC_UNUSED)
{
	const struct tc_cpu_ending cpu = { 0, 0, PAGES * PAGE, PAGES * PAGE_EVENTS };
	struct tc_spool *spool = create((struct tc_spool_options){ .bytes_per_cpu = 16 * PAGE });

	feed(spool, 0, PAGES);
	assert_int_equal(
		tc_finish(spool, &(struct tc_ending){ NULL, &cpu, 1 }, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	assert_int_equal(events_in("trace.dat"), CPUS * 16 * PAGE_EVENTS);
	assert_true(seen[EVENTS - 1] && !seen[0]);
	assert_true(!summary.lost && !summary.lost_unknown);
}

static void rotation_takes_each_page_once_and_a_snapshot_none(void **state TC_UNUSED)
{
	const struct tc_cpu_ending cpu = { 0, 0, PAGES * PAGE, PAGES * PAGE_EVENTS + 5, 2 };
	struct tc_spool *spool = create((struct tc_spool_options){ .bytes_per_cpu = ROOMY_BOUND });

	feed(spool, 0, 16);
	assert_int_equal(tc_rotate(spool, "1", &no_news, NULL, &summary, &err), 0);
	assert_int_equal(tc_spool_size(spool), 0);
	feed(spool, 16, 37);
	assert_int_equal(tc_snapshot(spool, "snapshot", &no_news, NULL, &summary, &err), 0);
	assert_int_equal(events_in("snapshot"), CPUS * 21 * PAGE_EVENTS);
	memset(seen, 0, sizeof(seen));
	assert_int_equal(tc_rotate(spool, "2", &no_news, NULL, &summary, &err), 0);
	feed(spool, 37, PAGES);
	assert_int_equal(
		tc_finish(spool, &(struct tc_ending){ NULL, &cpu, 1 }, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	assert_int_equal(summary.lost, 7);
	assert_int_equal(events_in("1"), CPUS * 16 * PAGE_EVENTS);
	assert_int_equal(events_in("2"), CPUS * 21 * PAGE_EVENTS);
	events_in("trace.dat");
	assert_each_seen_once();
}

static struct tc_spool *fill_disk(const char *compression)
{
	struct tc_spool *spool = create((struct tc_spool_options){ .compression = compression,
								   .bytes_per_cpu = ROOMY_BOUND });

	make_earlier_trace();
	feed(spool, 0, PAGES);
	disk.capacity = disk_used();
	return spool;
}

static void a_full_disk_still_takes_the_whole_file(void **state TC_UNUSED)
{
	struct tc_spool *spool = fill_disk("none");

	assert_int_equal(tc_finish(spool, &no_news, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	assert_true(summary.size > disk.capacity * 3 / 4);
	events_in("trace.dat");
	assert_each_seen_once();
}

/*
 * Finishes on a full disk with 1 MiB of symbols that the spool has not seen, and gives their size.
 */
static size_t late_symbols_kept(bool announced)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { 0 };
	struct tc_spool *spool = fill_disk("none");
	struct tc_reader *reader;
	size_t size;

	if (announced)
		tc_spool_expect_metadata(spool, TC_MIB);
	disk.capacity = disk_used();
	assert_int_equal(tc_spool_load_metadata(spool, &meta, &err), 0);
	tc_buf_fill(&meta.parts[TC_PART_KALLSYMS], 's', TC_MIB);
	tc_buf_add_text(&meta.parts[TC_PART_CMDLINES], "1 late\n");
	assert_int_equal(tc_finish(spool, &(struct tc_ending){ &meta }, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	assert_int_equal(events_in("trace.dat"), EVENTS);
	reader = tc_reader_open("trace.dat", &err);
	assert_int_equal(tc_reader_metadata(reader)->parts[TC_PART_CMDLINES].size,
			 strlen("1 late\n"));
	size = tc_metadata_part(tc_reader_metadata(reader), TC_PART_KALLSYMS, &err)->size;
	tc_reader_free(reader);
	return size;
}

static void on_a_full_disk_late_symbols_give_way_to_the_pages(void **state)
{
	assert_int_equal(late_symbols_kept(false), 0);
	start_afresh(state);
	assert_int_equal(late_symbols_kept(true), TC_MIB);
}

static void a_disk_that_others_fill_loses_no_page(void **state TC_UNUSED)
{
	struct tc_spool *spool = fill_disk("none");

	disk.capacity = 1;
	assert_int_equal(tc_finish(spool, &no_news, NULL, &summary, &err), -1);
	assert_int_equal(err.code, ENOSPC);
	assert_non_null(strstr(err.hint, tc_spool_path(spool)));
	assert_file_holds("trace.dat", "earlier");
	disk.capacity = 0;
	assert_int_equal(tc_finish(spool, &no_news, NULL, &summary, &err), 0);
	tc_spool_free(spool);
	events_in("trace.dat");
	assert_each_seen_once();
}

/* Runs a rotation, if asked, and the finish in a child that dies at that change. */
static bool dies_at(int change, struct tc_spool *spool, bool rotates)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		disk.changes_left = change;
		_exit((rotates && tc_rotate(spool, "rotated", &no_news, NULL, &summary, &err)) ||
		      tc_finish(spool, &no_news, NULL, &summary, &err));
	}
	waitpid(child, &status, 0);
	assert_true(!status || WEXITSTATUS(status) == KILLED);
	return status;
}

static void recover(const char *path)
{
	struct tc_spool *spool = tc_spool_open(path, &err);

	assert_non_null(spool);
	if (!tc_spool_has_metadata(spool)) {
		tc_spool_discard(spool);
		return;
	}
	if (tc_finish(spool, &no_news, NULL, &summary, &err))
		fail_msg("%s", err.message);
	tc_spool_free(spool);
}

static void kill_at_every_change(const char *compression, uint64_t room, bool rotates)
{
	bool died = true;
	int change;

	for (change = 1; died; change++) {
		TC_AUTO_FREE char *path = NULL;
		struct tc_spool *spool;

		start_afresh(NULL);
		spool = fill_disk(compression);
		disk.capacity += room;
		path = strdup(tc_spool_path(spool));
		died = dies_at(change, spool, rotates);
		tc_spool_free(spool);
		if (died)
			recover(path);
		if (access("rotated", F_OK) == 0)
			events_in("rotated");
		events_in("trace.dat");
		assert_each_seen_once();
		assert_file_holds("trace.dat.old", "earlier");
		assert_int_equal(count_leftovers(), 0);
	}
	assert_true(change > 50);
}

static void finishing_on_a_full_disk_survives_a_kill_at_any_point(void **state TC_UNUSED)
{
	kill_at_every_change("none", 0, false);
}

static void rotating_survives_a_kill_at_any_point(void **state TC_UNUSED)
{
	kill_at_every_change("zstd", TC_MIB, true);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup(name, start_afresh)
	const struct CMUnitTest tests[] = {
		TEST(a_small_recording_is_finished_without_a_sync),
		TEST(losses_in_the_kernel_and_on_the_way_are_exact),
		TEST(a_spool_is_locked_while_any_writer_lives),
		TEST(a_spool_is_finished_wherever_it_was_moved),
		TEST(pages_without_their_metadata_are_not_thrown_away),
		TEST(a_bounded_spool_keeps_the_newest_pages),
		TEST(rotation_takes_each_page_once_and_a_snapshot_none),
		TEST(a_full_disk_still_takes_the_whole_file),
		TEST(on_a_full_disk_late_symbols_give_way_to_the_pages),
		TEST(a_disk_that_others_fill_loses_no_page),
		TEST(finishing_on_a_full_disk_survives_a_kill_at_any_point),
		TEST(rotating_survives_a_kill_at_any_point),
	};
	char folder[] = "/tmp/trace-cmd-finish-XXXXXX";
	int failed;

	if (!mkdtemp(folder) || chdir(folder))
		return 1;
	trace = trace_new((struct trace_shape){ .cpus = CPUS });
	trace_numbers(trace, EVENTS);
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	trace_free(trace);
	start_afresh(NULL);
	rmdir(folder);
	return failed;
}
