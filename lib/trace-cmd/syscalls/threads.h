/* The traced threads, from birth to exit. */
#pragma once

#include <sys/queue.h>

#include "event/tasks.h"
#include "synthetic/notes.h"
#include "syscalls/files.h"
#include "syscalls/summary.h"

/* So many threads keep their names after their exit, for the wait that reaps them. */
#define TC_REMEMBERED_EXITS 1024

/* The call that a thread is in. */
struct tc_entry {
	struct tc_call call;
	uint64_t time;
	uint64_t epoch; /* that of struct tc_files_common at that time */
	uint32_t cpu;
	bool open;
	bool selected;
	bool queued;	/* it waits for its line */
	bool announced; /* its arguments have been printed */
	/* The same call may be reported twice, by two kinds of event or in two buffers. */
	size_t reporter;
	bool repeated;
};

struct tc_thread {
	int32_t tid;
	struct tc_label *name;	  /* or NULL */
	struct tc_label *heading; /* the name and id as lines show them; NULL until it is needed */
	enum tc_task_role role;
	enum tc_abi abi;
	bool born_in_trace, surveyed;
	bool in_exec, turns_32_bit;
	bool exited;
	struct tc_files files;
	struct tc_entry entry;
	struct tc_call_counts tally;
	TAILQ_ENTRY(tc_thread) queue;
};

struct tc_threads {
	const struct tc_tasks *saved_names;
	enum tc_abi native;
	bool surveyed; /* the trace tells which threads share descriptors, and again after a loss */
	struct tc_files_common common;
	struct tc_map by_tid;
	struct tc_thread *latest;
	int32_t exits[TC_REMEMBERED_EXITS];
	size_t exit_count;
	TC_ARRAY(struct tc_thread *) retired; /* gone, but wanted for the summary */
};

void tc_threads_free(struct tc_threads *threads);

static inline struct tc_thread *tc_threads_find(const struct tc_threads *threads, int32_t tid)
{
	return tc_map_get(&threads->by_tid, (uint32_t)tid);
}

/* These lend a thread; NULL when memory runs out. One that had the id before must be in no call. */
struct tc_thread *tc_threads_add(struct tc_threads *threads, int32_t tid);

static inline struct tc_thread *tc_threads_obtain(struct tc_threads *threads, int32_t tid)
{
	if (TC_UNLIKELY(!threads->latest || threads->latest->tid != tid) &&
	    !(threads->latest = tc_threads_find(threads, tid)))
		threads->latest = tc_threads_add(threads, tid);
	return threads->latest;
}

void tc_thread_inherit(struct tc_thread *child, struct tc_thread *parent, uint64_t clone_flags);
/* As tc_files_join, and also for the threads that were known to share with THREAD. */
void tc_threads_join(struct tc_threads *threads, struct tc_thread *thread, struct tc_thread *owner,
		     uint64_t clone_flag);
void tc_thread_rename(struct tc_thread *thread, struct tc_bytes name);
/* A thread that calls exec takes over the id of its process. False when memory runs out. */
bool tc_threads_renumber(struct tc_threads *threads, struct tc_thread *thread, int32_t tid);
void tc_threads_exit(struct tc_threads *threads, struct tc_thread *thread);

/* Appends the summary of each thread that has events, the busiest last. */
void tc_threads_summarize(const struct tc_threads *threads, bool by_errno, struct tc_buf *out);
