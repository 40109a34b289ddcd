/* Shows a task only while it is in the traced cgroup, or runs as the traced user: see
 * targets/membership.h. */
#include "syscalls/state.h"
#include "targets/targets.h"

/* After so many events, a task that is no member is left out by the kernel. */
#define BUSY_EVENTS 2000

static void cross(struct tc_view *view, struct tc_thread *thread, bool joins)
{
	const struct tc_targets *targets = view->options->sifted;
	const struct tc_task *task = tc_machine_task(view->threads.machine, thread->tid, 0);

	if (!tc_pids_contain(&targets->left_out, thread->tid) &&
	    !(task && tc_pids_contain(&targets->left_out, task->name->tgid)))
		tc_view_set_role(view, thread, joins ? TC_ROLE_SHOWN : TC_ROLE_WATCHED);
}

void tc_on_cgroup_move(const struct tc_sighting *seen)
{
	const struct tc_targets *targets = seen->view->options->sifted;
	const struct tc_bytes path = tc_seen_text(seen, 2);
	struct tc_thread *thread;

	/* The unified hierarchy is number 0. */
	if (!targets || !targets->cgroups.count || tc_seen_number(seen, 1))
		return;
	thread = tc_threads_obtain(&seen->view->threads, (int32_t)tc_seen_number(seen, 0));
	if (thread)
		cross(seen->view, thread,
		      tc_targets_have_cgroup(targets, (const char *)path.data, path.size));
}

void tc_sift(const struct tc_sighting *seen)
{
	struct tc_view *view = seen->view;
	struct tc_membership *membership = &view->options->sifted->membership;
	struct tc_error err;

	while (membership->taken < membership->crossings.count &&
	       membership->crossings.items[membership->taken].time <= seen->event->time) {
		const struct tc_crossing *crossing =
			&membership->crossings.items[membership->taken++];
		struct tc_thread *thread = tc_threads_obtain(&view->threads, crossing->tid);

		if (thread && (crossing->kind != TC_FOUND_AFTER_FORK || !thread->born_in_trace ||
			       thread->born_into_cgroup))
			cross(view, thread, crossing->kind != TC_LEAVES);
	}
	if (seen->thread->role != TC_ROLE_WATCHED || ++seen->thread->hidden_events % BUSY_EVENTS)
		return;
	tc_files_lose_sight(&seen->thread->files, TC_CLONE_FILES | TC_CLONE_FS);
	view->out_of_memory |= tc_pids_add(&membership->busy, seen->thread->tid, &err) != 0;
}
