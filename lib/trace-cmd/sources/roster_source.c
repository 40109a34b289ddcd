#include "sources/roster_source.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/io.h"
#include "session/capture.h"
#include "sources/synthetic_buffer.h"
#include "sources/task_news.h"

struct roster_source {
	struct tc_source base;
	struct tc_targets *targets;
	struct tc_sifter sifter;
	struct tc_synthetic_buffer buffer;

	/* Recorders wait for the keeper, so it is a thread that no rotation holds up. */
	pthread_t keeper;
	int quit_fd;	      /* -1 if it does not run */
	pthread_mutex_t lock; /* for the rest */
	struct tc_news_feed *feed;
	struct tc_census census;
	bool has_lost, has_failed;
	struct tc_error failure;
};

static struct roster_source *self_of(struct tc_source *base)
{
	return (struct roster_source *)base;
}

static int do_without(const struct roster_source *self, const char *why)
{
	tc_warn(self->base.session->log, "a process that joins will lack its first moments: %s",
		why);
	return 0;
}

/* What the kernel does about the events of other tasks cannot be sifted out afterwards. */
static const char *find_obstacle(const struct roster_source *self)
{
	const struct tc_setup *setup = self->base.session->setup;

	if (self->targets->cgroup_paths.count != self->targets->cgroups.count)
		return "the cgroup is of version 1";
	for (size_t i = 0; i < tc_setup_buffer_count(setup); i++) {
		const struct tc_setup_buffer *buffer = tc_setup_buffer(setup, i);

		if (tc_is_latency_tracer(buffer->tracer))
			return "a latency tracer is used";
		if (strcmp(buffer->clock, tc_setup_buffer(setup, 0)->clock) != 0)
			return "the buffers have different clocks";
		for (size_t k = 0; k < buffer->plan->events.count; k++)
			if (buffer->plan->events.items[k].triggers.count)
				return "triggers are used";
	}
	return NULL;
}

static int describe(struct tc_source *base, struct tc_error *err)
{
	struct roster_source *self = self_of(base);
	struct tc_sources *session = base->session;
	const char *obstacle = find_obstacle(self);

	if (!tc_metadata_option(session->meta, TC_OPTION_CHOSEN_TASKS) &&
	    tc_metadata_add_option(session->meta, TC_OPTION_CHOSEN_TASKS, "", 0, err))
		return -1;
	if (obstacle)
		return do_without(self, obstacle);
	if (!(self->census.roster = tc_roster_new(err)) ||
	    tc_sifter_init(&self->sifter, self->census.roster, session->meta, err))
		return -1;
	session->capture->destination->sifter = &self->sifter;
	return self->census.lists_crossings
		       ? tc_synthetic_buffer_open(&self->buffer, session, TC_MEMBERS_BUFFER, err)
		       : 0;
}

/* SURVEYS: /proc is read even if no news is known to be lost. */
static void run_round(struct roster_source *self, bool surveys)
{
	struct tc_roster *roster = self->census.roster;
	uint64_t time = 0;
	uint32_t round;
	int lost;

	pthread_mutex_lock(&self->lock);
	round = tc_roster_begin_round(roster);
	lost = tc_news_feed_read(self->feed, &self->census, &time, &self->failure);
	self->has_lost |= lost > 0;
	self->has_failed |= lost < 0 || ((lost || surveys) &&
					 tc_census_survey(&self->census, time, &self->failure));
	tc_roster_end_round(roster, round, time);
	pthread_mutex_unlock(&self->lock);
}

static void *keep(void *context)
{
	struct roster_source *self = context;
	struct pollfd watch[] = { { self->quit_fd, POLLIN },
				  { tc_roster_fd(self->census.roster), POLLIN },
				  { tc_news_feed_fd(self->feed), POLLIN } };

	while (!watch[0].revents)
		if (poll(watch, TC_COUNT(watch), -1) > 0)
			run_round(self, false);
	return NULL;
}

/* We and the recorders may be among the targets. The command is followed if it is. */
static int leave_out_ourselves(const struct roster_source *self, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids ours = { 0 };

	if (tc_proc_families(&(struct tc_pids){ &(pid_t){ getpid() }, 1 }, &ours, err) ||
	    tc_pids_subtract(&ours, &(struct tc_pids){ &self->base.session->command, 1 }, err) ||
	    tc_pids_subtract(&ours, &self->targets->left_out, err))
		return -1;
	return tc_pids_add_all(&self->targets->left_out, &ours, err);
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct roster_source *self = self_of(base);
	struct tc_sources *session = base->session;

	if (leave_out_ourselves(self, err))
		return -1;
	if (!self->census.roster)
		return 0;
	self->feed = tc_news_feed_open(self->targets, session->fs,
				       tc_sources_kernel_buffer(session)->cpus,
				       tc_setup_buffer(session->setup, 0)->clock, err);
	if (!self->feed)
		return do_without(self, err->message);
	if (tc_census_survey(&self->census, 0, err))
		return -1;
	self->quit_fd = eventfd(0, EFD_CLOEXEC);
	if (self->quit_fd < 0 || (errno = pthread_create(&self->keeper, NULL, keep, self))) {
		tc_error_set_errno(err, "cannot start a thread to follow tasks");
		tc_close(&self->quit_fd);
		return -1;
	}
	tc_roster_open(self->census.roster);
	session->roster = self->targets->roster = self->census.roster;
	return 0;
}

static void note_crossing(const struct roster_source *self, const struct tc_crossing *crossing)
{
	const bool shown =
		crossing->joins && tc_targets_show(self->targets, crossing->pid, crossing->tid);
	const uint32_t pid = (uint32_t)crossing->pid;
	const struct tc_note note = {
		TC_NOTE_TASK,
		0,
		crossing->time,
		crossing->tid,
		{ { pid },
		  { .text = crossing->name },
		  { crossing->bits },
		  { shown ? TC_ROLE_SHOWN : TC_ROLE_WATCHED },
		  { pid },
		  { pid } },
	};

	tc_notes_add(self->buffer.notes, &note);
}

static int attend(struct tc_source *base, struct tc_error *err)
{
	struct roster_source *self = self_of(base);
	bool failed;

	if (!self->feed)
		return 0;
	run_round(self, self->targets->roster_is_wrong);
	self->targets->roster_is_wrong = false;
	pthread_mutex_lock(&self->lock);
	for (size_t i = 0; i < self->census.crossings.count; i++)
		note_crossing(self, &self->census.crossings.items[i]);
	self->census.crossings.count = 0;
	failed = self->has_failed;
	if (failed)
		*err = self->failure;
	pthread_mutex_unlock(&self->lock);
	return failed ? -1 : self->buffer.notes ? tc_notes_flush(self->buffer.notes, err) : 0;
}

static int stop_keeper(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	struct roster_source *self = self_of(base);

	if (self->quit_fd >= 0 && !eventfd_write(self->quit_fd, 1)) {
		pthread_join(self->keeper, NULL);
		tc_roster_close(self->census.roster);
	}
	tc_close(&self->quit_fd);
	tc_news_feed_close(TC_TAKE(self->feed));
	if (self->has_lost)
		tc_warn(base->session->log, "tasks came and went too fast to follow, so the events "
					    "of some brief ones may be missing");
	self->has_lost = false;
	return 0;
}

static void free_source(struct tc_source *base)
{
	struct roster_source *self = self_of(base);

	tc_census_free(&self->census);
	tc_roster_free(self->census.roster);
	tc_notes_free(self->buffer.notes);
	pthread_mutex_destroy(&self->lock);
	free(self);
}

struct tc_source *tc_roster_source_new(struct tc_targets *targets, bool with_notes,
				       struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = {
			[TC_SOURCE_DESCRIBE] = describe,
			[TC_SOURCE_START] = start,
			[TC_SOURCE_ATTEND] = attend,
			[TC_SOURCE_FLUSH] = attend,
			[TC_SOURCE_STOP] = attend,
			[TC_SOURCE_CLOSE] = stop_keeper,
		},
		.free = free_source,
	};
	struct roster_source *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	*self = (struct roster_source){ .base.ops = &ops,
					.targets = targets,
					.quit_fd = -1,
					.census = { targets, .lists_crossings = with_notes } };
	pthread_mutex_init(&self->lock, NULL);
	return &self->base;
}
