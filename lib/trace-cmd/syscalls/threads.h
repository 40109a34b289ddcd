/* What the view keeps beside each of the model's tasks: its descriptors, call and counts. */
#pragma once

#include <sys/queue.h>

#include "model/model.h"
#include "synthetic/notes.h"
#include "syscalls/files.h"
#include "syscalls/summary.h"

/* The call that a thread is in. It is `open` until the model reports its end. */
struct tc_entry {
	struct tc_call call;
	uint64_t time;
	uint64_t epoch;		     /* that of struct tc_files_common at that time */
	const struct tc_node *stack; /* or NULL */
	uint32_t cpu;
	bool open;
	bool selected;
	bool queued;	/* it waits for its line */
	bool announced; /* its arguments have been printed */
};

struct tc_thread {
	/* Both as of its latest event: the summary needs them after the task is gone. */
	int32_t tid;
	const struct tc_comm *comm; /* or NULL */
	struct tc_label *heading; /* the name and id as lines show them; NULL until it is needed */

	enum tc_task_role role;
	enum tc_abi abi;
	bool abi_is_known;
	uint64_t abi_epoch;	 /* that of struct tc_files_common when it was learned */
	uint32_t doubtful_calls; /* how many it made while its ABI was not known */
	bool born_in_trace, surveyed;
	/* The signal that a fault is about to bring, or 0. */
	int fault_signal;
	uint64_t fault_address;
	bool in_exec, turns_32_bit;
	struct tc_files files;
	struct tc_entry entry;
	/* Its latest event, if that got a line: the stack may follow. */
	const struct tc_format *shown;
	uint64_t shown_line;
	struct tc_call_counts tally;
	TAILQ_ENTRY(tc_thread) queue;
};

struct tc_threads {
	struct tc_machine *machine;
	int slot; /* of the threads among the tasks' notes */
	enum tc_abi native;
	enum tc_abi assumed; /* for a task whose ABI is not known */
	bool surveyed; /* the trace tells which threads share descriptors, and again after a loss */
	struct tc_files_common common;
	TC_ARRAY(struct tc_thread *) retired; /* gone, but wanted for the summary */
};

/* Call it while the model still exists. */
void tc_threads_free(struct tc_threads *threads);

static inline struct tc_thread *tc_threads_find(const struct tc_threads *threads, int32_t tid)
{
	const struct tc_task *task = tc_machine_task(threads->machine, tid, 0);

	return task ? task->notes[threads->slot] : NULL;
}

/* These lend a thread, which is made if the task has none. NULL when memory has run out. */
struct tc_thread *tc_threads_add(struct tc_threads *threads, struct tc_task *task);
struct tc_thread *tc_threads_obtain(struct tc_threads *threads, int32_t tid);

static inline struct tc_thread *tc_thread_of(struct tc_threads *threads, struct tc_task *task)
{
	return TC_LIKELY(task->notes[threads->slot]) ? task->notes[threads->slot]
						     : tc_threads_add(threads, task);
}

/* For a task that the model is done with. Its thread must be in no call. */
void tc_threads_retire(struct tc_threads *threads, struct tc_task *task);

static inline void tc_thread_label(struct tc_thread *thread, int32_t tid,
				   const struct tc_comm *comm)
{
	if (TC_LIKELY(thread->tid == tid && thread->comm == comm))
		return;
	thread->tid = tid;
	thread->comm = comm;
	tc_label_replace(&thread->heading, NULL);
}

/* BITS is 32 or 64 for its program, or 0 if that is not known. */
void tc_thread_set_abi(const struct tc_threads *threads, struct tc_thread *thread, unsigned bits);
void tc_thread_inherit_abi(struct tc_thread *child, const struct tc_thread *parent);
void tc_thread_inherit(struct tc_thread *child, struct tc_thread *parent, uint64_t clone_flags);
/* As tc_files_join, and also for the threads that were known to share with THREAD. */
void tc_threads_join(struct tc_threads *threads, struct tc_thread *thread, struct tc_thread *owner,
		     uint64_t clone_flag);

/* Appends the summary of each retired thread, the busiest last. */
void tc_threads_summarize(struct tc_threads *threads, bool by_errno, struct tc_buf *out);
