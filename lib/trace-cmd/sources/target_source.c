#include "sources/target_source.h"

#include "base/io.h"
#include "base/timer.h"
#include "sources/roster_source.h"
#include "targets/follower.h"

#define TICK_US 50000

struct target_source {
	struct tc_source base;
	struct tc_targets targets;
	struct tc_follower follower;
	int timer;
};

static struct target_source *self_of(struct tc_source *base)
{
	return (struct target_source *)base;
}

static bool takes_families(const struct tc_instance_plan *instance)
{
	return instance->pids.count && instance->children && !instance->only_new_children;
}

static bool is_needed(const struct tc_plan *plan)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (takes_families(&plan->instances.items[i]))
			return true;
	return plan->cgroups.count;
}

static int prepare(struct tc_source *base, struct tc_error *err)
{
	const struct tc_strings *names = &base->session->plan->cgroups;

	for (size_t i = 0; i < names->count; i++)
		if (tc_targets_add_cgroup(&self_of(base)->targets, names->items[i], err))
			return -1;
	return names->count ? tc_tracefs_check_pids(base->session->fs, err) : 0;
}

/* How many lists narrow the buffer: that of its events, and perhaps that of its tracer. */
static int list_count(const struct tc_tracefs *fs, const struct tc_setup_buffer *buffer)
{
	return 1 + (strcmp(buffer->tracer, "nop") != 0 &&
		    tc_tracefs_has(fs, buffer->name, "set_ftrace_pid"));
}

static int add_families(const struct tc_task_list *list, const struct tc_instance_plan *instance,
			struct tc_error *err)
{
	const struct tc_pids named = { instance->pids.items, instance->pids.count };
	ssize_t added = 1;

	for (int pass = 0; pass < TC_TASK_LIST_PASSES && added > 0; pass++) {
		TC_AUTO_PIDS struct tc_pids processes = { 0 }, threads = { 0 };

		if (tc_proc_families(&named, &processes, err) ||
		    tc_proc_threads(&processes, &threads, err))
			return -1;
		added = tc_task_list_complete(list, &threads, err);
	}
	return added < 0 ? -1 : 0;
}

/* The follower's changes are too many to write down one by one, and mean nothing afterwards. */
static int give_to_follower(struct target_source *self, const struct tc_task_list *list,
			    struct tc_error *err)
{
	struct tc_journal *journal = tc_setup_journal(self->base.session->setup);
	struct tc_task_list *place = TC_PUSH(&self->follower.lists);

	if (!place)
		return tc_fail_memory(err);
	*place = *list;
	for (enum tc_task_list_file file = TC_TRACED_TASKS; file <= TC_FORK_OPTION; file++)
		if (tc_tracefs_has(list->fs, list->instance, tc_task_list_file(list, file)) &&
		    tc_journal_save(journal, list->instance, tc_task_list_file(list, file), err))
			return -1;
	return tc_tracefs_write(list->fs, list->instance, tc_task_list_file(list, TC_TRACED_TASKS),
				"", err);
}

static int update(struct tc_source *base, struct tc_error *err)
{
	struct target_source *self = self_of(base);
	TC_AUTO_PIDS struct tc_pids joined = { 0 };
	uint64_t ticks;

	if (self->timer < 0)
		return 0;
	if (read(self->timer, &ticks, sizeof(ticks)) > 0)
		tc_timer_set(self->timer, TICK_US);
	return tc_follower_update(&self->follower, &joined, err);
}

static int follow_cgroups(struct target_source *self, struct tc_error *err)
{
	const struct tc_target_watch *watch = &self->follower.watch;
	struct tc_sources *session = self->base.session;

	self->follower.log = session->log;
	if (tc_follower_start(&self->follower, err))
		return -1;
	if ((self->timer = tc_timer_open(err)) < 0 || tc_sources_watch(session, self->timer, err) ||
	    (watch->processes >= 0 && tc_sources_watch(session, watch->processes, err)) ||
	    (watch->cgroups >= 0 && tc_sources_watch(session, watch->cgroups, err)))
		return -1;
	return update(&self->base, err);
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct target_source *self = self_of(base);
	const struct tc_sources *session = base->session;
	struct tc_error foreign;

	/* In a PID namespace -P takes the host's ids, of which our /proc knows nothing. */
	if (tc_tracefs_check_pids(session->fs, &foreign))
		return 0;
	for (size_t i = 0; i < tc_setup_buffer_count(session->setup); i++) {
		const struct tc_setup_buffer *buffer = tc_setup_buffer(session->setup, i);

		for (int k = 0; k < list_count(session->fs, buffer); k++) {
			const struct tc_task_list list = { session->fs, buffer->name, k == 1 };

			if ((takes_families(buffer->plan) &&
			     add_families(&list, buffer->plan, err)) ||
			    (session->plan->cgroups.count && give_to_follower(self, &list, err)))
				return -1;
		}
	}
	return self->follower.lists.count ? follow_cgroups(self, err) : 0;
}

static void free_source(struct tc_source *base)
{
	struct target_source *self = self_of(base);

	tc_follower_free(&self->follower);
	tc_targets_free(&self->targets);
	tc_close(&self->timer);
	free(self);
}

int tc_target_sources_add(struct tc_sources *sources, const struct tc_plan *plan,
			  struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = { [TC_SOURCE_PREPARE] = prepare,
			[TC_SOURCE_START] = start,
			[TC_SOURCE_ATTEND] = update },
		.free = free_source,
	};
	struct target_source *self;

	if (!is_needed(plan))
		return 0;
	if (!(self = tc_allocate(sizeof(*self), err)))
		return -1;
	*self = (struct target_source){ .base.ops = &ops,
					.follower.targets = &self->targets,
					.timer = -1 };
	if (plan->cgroups.count &&
	    tc_sources_add(sources, tc_roster_source_new(&self->targets, false, err), err)) {
		free(self);
		return -1;
	}
	return tc_sources_add(sources, &self->base, err);
}
