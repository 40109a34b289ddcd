#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "sources/proc_snapshot.h"
#include "stream/live.h"
#include "support/trace_builder.h"

static void *sleep_for_ever(void *unused)
{
	pause();
	return unused;
}

static pid_t start_process_whose_leader_ends(void)
{
	const pid_t pid = fork();
	struct tc_proc_task leader;
	pthread_t thread;

	if (pid == 0) {
		alarm(60);
		pthread_create(&thread, NULL, sleep_for_ever, NULL);
		pthread_exit(NULL);
	}
	while (tc_proc_task(pid, &leader) && !leader.ended)
		usleep(1000);
	return pid;
}

static int take_page(void *live, uint32_t cpu, const void *page, struct tc_error *err)
{
	return tc_live_add_page(live, 0, cpu, page, err);
}

static uint64_t field_of(const struct tc_event *event, const char *name)
{
	return tc_field_number(tc_format_field(event->format, name), event->data, event->size);
}

/* The kernel says that it shares nothing, since it holds nothing any more. */
static void takes_a_thread_that_has_ended_to_share(TC_UNUSED void **state)
{
	struct trace_builder *trace = trace_new((struct trace_shape){ 0 });
	const pid_t pid = start_process_whose_leader_ends();
	const struct tc_targets targets = { 0 };
	struct tc_proc_snapshot snapshot = { NULL, &targets, TC_ROLE_UNCHANGED, true };
	struct tc_fd_links links = { 0 };
	const struct tc_event *note;
	struct tc_live *live;
	struct tc_error err;
	size_t notes = 0;

	assert_int_equal(tc_notes_describe(trace_metadata(trace), &err), 0);
	live = tc_live_new(trace_metadata(trace), trace_buffers(trace), 1, NULL, &err);
	snapshot.notes = tc_notes_new(trace_buffers(trace), 8, take_page, live, &err);
	assert_int_equal(tc_proc_snapshot_threads(&snapshot, pid, &links, &err), 0);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);

	assert_true(links.count > 1);
	assert_int_not_equal(links.items[0].tid, pid);
	assert_int_equal(tc_notes_flush(snapshot.notes, &err), 0);
	assert_int_equal(tc_live_end_round(live, true, &err), 0);
	for (; (note = tc_stream_next(tc_live_stream(live))); notes++) {
		assert_int_equal(field_of(note, "files_of"), links.items[0].tid);
		assert_int_equal(field_of(note, "folder_of"), links.items[0].tid);
	}
	/* An emulator has a thread of its own. */
	assert_true(notes >= 2);
	free(links.items);
	tc_notes_free(snapshot.notes);
	tc_live_free(live);
	trace_free(trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(takes_a_thread_that_has_ended_to_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
