#include "syscalls/threads.h"

static void free_thread(void *pointer)
{
	struct tc_thread *thread = pointer;

	tc_call_release(&thread->entry.call);
	tc_files_release(&thread->files);
	tc_call_counts_free(&thread->tally);
	tc_label_release(thread->name);
	tc_label_release(thread->heading);
	free(thread);
}

void tc_threads_free(struct tc_threads *threads)
{
	tc_map_free(&threads->by_tid, free_thread);
	for (size_t i = 0; i < threads->retired.count; i++)
		free_thread(threads->retired.items[i]);
	free(threads->retired.items);
}

static void retire(struct tc_threads *threads, int32_t tid)
{
	struct tc_thread *thread = tc_map_remove(&threads->by_tid, (uint32_t)tid), **place;

	if (!thread)
		return;
	if (threads->latest == thread)
		threads->latest = NULL;
	tc_files_release(&thread->files);
	place = thread->tally.events ? TC_PUSH(&threads->retired) : NULL;
	if (place)
		*place = thread;
	else
		free_thread(thread);
}

struct tc_thread *tc_threads_add(struct tc_threads *threads, int32_t tid)
{
	const struct tc_comm *saved = tc_tasks_find(threads->saved_names, tid);
	struct tc_thread *thread;

	retire(threads, tid);
	thread = tc_map_obtain(&threads->by_tid, (uint32_t)tid, sizeof(*thread));
	if (!thread)
		return NULL;
	thread->tid = tid;
	thread->abi = threads->native;
	thread->files.common = &threads->common;
	if (threads->surveyed && threads->common.epoch)
		tc_files_unplace(&thread->files);
	thread->name = saved ? tc_label_new(saved->name, saved->name_size) : NULL;
	return thread;
}

void tc_thread_inherit(struct tc_thread *child, struct tc_thread *parent, uint64_t clone_flags)
{
	child->role = parent->role == TC_ROLE_WATCHED ? TC_ROLE_WATCHED : TC_ROLE_SHOWN;
	child->abi = parent->abi;
	child->born_in_trace = true;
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

	for (size_t i = 0; more && i < threads->by_tid.capacity; i++) {
		struct tc_thread *other = threads->by_tid.slots[i].value;

		if (other && share_of(other, clone_flag) == former)
			more = tc_files_join(&other->files, &owner->files, clone_flag);
	}
}

void tc_thread_rename(struct tc_thread *thread, struct tc_bytes name)
{
	tc_label_replace(&thread->name, tc_label_new((const char *)name.data, name.size));
	tc_label_replace(&thread->heading, NULL);
}

bool tc_threads_renumber(struct tc_threads *threads, struct tc_thread *thread, int32_t tid)
{
	retire(threads, tid);
	if (!tc_map_put(&threads->by_tid, (uint32_t)tid, thread))
		return false;
	tc_map_remove(&threads->by_tid, (uint32_t)thread->tid);
	thread->tid = tid;
	tc_label_replace(&thread->heading, NULL);
	return true;
}

void tc_threads_exit(struct tc_threads *threads, struct tc_thread *thread)
{
	int32_t *place = &threads->exits[threads->exit_count++ % TC_REMEMBERED_EXITS];
	const struct tc_thread *oldest = tc_threads_find(threads, *place);

	if (oldest && oldest != thread && oldest->exited && !oldest->entry.open)
		retire(threads, *place);
	*place = thread->tid;
	thread->exited = true;
	tc_files_release(&thread->files);
}

static int by_events(const void *left, const void *right)
{
	const struct tc_thread *a = *(struct tc_thread *const *)left;
	const struct tc_thread *b = *(struct tc_thread *const *)right;

	if (a->tally.events != b->tally.events)
		return a->tally.events < b->tally.events ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

void tc_threads_summarize(const struct tc_threads *threads, bool by_errno, struct tc_buf *out)
{
	TC_AUTO_FREE const struct tc_thread **all =
		calloc(threads->by_tid.count + threads->retired.count + 1, sizeof(*all));
	uint64_t events = 0;
	size_t count = 0;

	if (!all) {
		out->failed = true;
		return;
	}
	for (size_t i = 0; i < threads->retired.count; i++)
		all[count++] = threads->retired.items[i];
	for (size_t i = 0; i < threads->by_tid.capacity; i++)
		if (threads->by_tid.slots[i].value)
			all[count++] = threads->by_tid.slots[i].value;
	for (size_t i = 0; i < count; i++)
		events += all[i]->tally.events;
	qsort(all, count, sizeof(*all), by_events);
	for (size_t i = 0; i < count; i++) {
		if (!all[i]->tally.events)
			continue;
		tc_buf_printf(out, " %s (%d)", all[i]->name ? all[i]->name->text : "<...>",
			      all[i]->tid);
		tc_call_counts_describe(&all[i]->tally, events, by_errno, out);
	}
}
