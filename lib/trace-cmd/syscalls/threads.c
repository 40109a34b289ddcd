#include "syscalls/threads.h"

static void free_thread(struct tc_thread *thread)
{
	tc_call_release(&thread->entry.call);
	tc_files_release(&thread->files);
	tc_call_counts_free(&thread->tally);
	tc_label_release(thread->heading);
	free(thread);
}

/* Lends the thread in this slot of the machine's table of tasks, or NULL. */
static struct tc_thread *thread_at(const struct tc_threads *threads, size_t index)
{
	const struct tc_task *task = threads->machine->tasks.slots[index].value;

	return task ? task->notes[threads->slot] : NULL;
}

void tc_threads_free(struct tc_threads *threads)
{
	for (size_t i = 0; threads->machine && i < threads->machine->tasks.capacity; i++)
		if (thread_at(threads, i))
			free_thread(thread_at(threads, i));
	for (size_t i = 0; i < threads->retired.count; i++)
		free_thread(threads->retired.items[i]);
	free((void *)threads->retired.items);
}

struct tc_thread *tc_threads_add(struct tc_threads *threads, struct tc_task *task)
{
	struct tc_thread *thread = calloc(1, sizeof(*thread));

	if (!thread) {
		tc_model_fail(threads->machine->model);
		return NULL;
	}
	tc_thread_label(thread, task->pid, task->name->now);
	tc_thread_set_abi(threads, thread, task->name->bits);
	thread->files.common = &threads->common;
	if (threads->surveyed && threads->common.epoch)
		tc_files_unplace(&thread->files);
	else if (threads->common.surveying)
		tc_files_await_survey(&thread->files);
	else
		tc_files_may_be_shared(&thread->files);
	return task->notes[threads->slot] = thread;
}

struct tc_thread *tc_threads_obtain(struct tc_threads *threads, int32_t tid)
{
	struct tc_task *task = tc_machine_obtain_task(threads->machine, tid);

	return task ? tc_thread_of(threads, task) : NULL;
}

void tc_threads_retire(struct tc_threads *threads, struct tc_task *task)
{
	struct tc_thread *thread = TC_TAKE(task->notes[threads->slot]), **place = NULL;

	tc_files_release(&thread->files);
	if (thread->tally.events && !(place = TC_PUSH(&threads->retired)))
		tc_model_fail(threads->machine->model);
	if (place)
		*place = thread;
	else
		free_thread(thread);
}

void tc_thread_set_abi(const struct tc_threads *threads, struct tc_thread *thread, unsigned bits)
{
	const enum tc_abi narrow = tc_abi_of_32_bit_tasks(threads->native);

	thread->abi_epoch = threads->common.epoch;
	thread->abi_is_known = bits || narrow == threads->native;
	thread->abi = bits == 32	     ? narrow
		      : thread->abi_is_known ? threads->native
					     : threads->assumed;
}

void tc_thread_inherit_abi(struct tc_thread *child, const struct tc_thread *parent)
{
	child->abi = parent->abi;
	child->abi_epoch = parent->abi_epoch;
	child->abi_is_known = parent->abi_is_known;
}

void tc_thread_inherit(struct tc_thread *child, struct tc_thread *parent, uint64_t clone_flags)
{
	child->role = parent->role == TC_ROLE_WATCHED ? TC_ROLE_WATCHED : TC_ROLE_SHOWN;
	child->born_in_trace = true;
	tc_thread_inherit_abi(child, parent);
	tc_files_inherit(&child->files, &parent->files, clone_flags);
}

static uintptr_t share_of(const struct tc_thread *thread, uint64_t clone_flag)
{
	return clone_flag == TC_CLONE_FILES ? (uintptr_t)thread->files.descriptors
					    : (uintptr_t)thread->files.folder;
}

void tc_threads_join(struct tc_threads *threads, struct tc_thread *thread, struct tc_thread *owner,
		     uint64_t clone_flag)
{
	const uintptr_t former = share_of(thread, clone_flag);
	bool more = tc_files_join(&thread->files, &owner->files, clone_flag);

	for (size_t i = 0; more && i < threads->machine->tasks.capacity; i++) {
		struct tc_thread *other = thread_at(threads, i);

		if (other && share_of(other, clone_flag) == former)
			more = tc_files_join(&other->files, &owner->files, clone_flag);
	}
}

static int by_events(const void *left, const void *right)
{
	const struct tc_thread *a = *(struct tc_thread *const *)left;
	const struct tc_thread *b = *(struct tc_thread *const *)right;

	if (a->tally.events != b->tally.events)
		return a->tally.events < b->tally.events ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

void tc_threads_summarize(struct tc_threads *threads, bool by_errno, struct tc_buf *out)
{
	struct tc_thread **all = threads->retired.items;
	const size_t count = threads->retired.count;
	uint64_t events = 0;

	for (size_t i = 0; i < count; i++)
		events += all[i]->tally.events;
	if (count)
		qsort((void *)all, count, sizeof(*all), by_events);
	for (size_t i = 0; i < count; i++) {
		const char *name = tc_comm_text(all[i]->comm);

		tc_buf_add_char(out, ' ');
		tc_add_escaped(out, name, strlen(name));
		tc_buf_printf(out, " (%d)", all[i]->tid);
		tc_call_counts_describe(&all[i]->tally, events, by_errno, out);
	}
}
