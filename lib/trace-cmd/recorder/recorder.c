#include "recorder/recorder.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io.h"
#include "recorder/process.h"

/* The most that the kernel grants without privilege. */
#define LARGEST_PIPE TC_MIB
/*
 * Once a user's pipes hold 64 MiB (fs.pipe-user-pages-soft), that user's unprivileged tasks get
 * pipes of two pages. Ours stay well below that.
 */
#define ALL_PIPES (16 * TC_MIB)

struct member {
	struct tc_recorder_job job;
	pid_t pid; /* 0 once reaped */
	bool replaced;
};

struct shared {
	struct tc_own_calls own_calls;
	struct tc_recorder_slot slots[];
};

struct tc_recorders {
	struct tc_recorder_options options;
	struct tc_recorder_sinks sinks;
	int stop[2];
	int news;
	struct member *members;
	struct shared *shared;
	size_t count, running;
	bool failed;
};

static int spawn(struct tc_recorders *recorders, struct member *member, struct tc_error *err)
{
	const pid_t pid = fork();

	if (pid < 0)
		return tc_fail_errno(err, "cannot start the recorder of CPU %u", member->job.cpu);
	if (pid == 0) {
		close(recorders->stop[1]);
		_exit(tc_recorder_run(&member->job) ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	member->pid = pid;
	recorders->running++;
	return 0;
}

static size_t shared_size(size_t count)
{
	return sizeof(struct shared) + count * sizeof(struct tc_recorder_slot);
}

static int allocate(struct tc_recorders *recorders, size_t count, struct tc_error *err)
{
	void *shared;

	recorders->members = tc_allocate((count + 1) * sizeof(struct member), err);
	if (!recorders->members)
		return -1;
	shared = mmap(NULL, shared_size(count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (shared == MAP_FAILED)
		return tc_fail_memory(err);
	recorders->shared = shared;
	recorders->count = count;
	recorders->news = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	if (recorders->news < 0 || pipe2(recorders->stop, O_CLOEXEC))
		return tc_fail_errno(err, "cannot make the recorders' descriptors");
	return 0;
}

static int add_member(struct tc_recorders *recorders, struct tc_recorder_job job,
		      struct tc_error *err)
{
	const size_t index = recorders->running;

	job.pipe_size = LARGEST_PIPE;
	while (job.pipe_size * recorders->count > ALL_PIPES)
		job.pipe_size /= 2;
	job.options = &recorders->options;
	job.sinks = &recorders->sinks;
	job.slot = &recorders->shared->slots[index];
	job.slot->wanted = 1;
	job.own_calls = &recorders->shared->own_calls;
	job.stop_fd = recorders->stop[0];
	job.news_fd = recorders->news;
	recorders->members[index].job = job;
	return spawn(recorders, &recorders->members[index], err);
}

static int spawn_all(struct tc_recorders *recorders, const struct tc_recorder_source *sources,
		     size_t count, struct tc_error *err)
{
	const bool texts_can_be_lost = !recorders->options.already_over;
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += sources[i].cpus ? sources[i].cpus : texts_can_be_lost;
	if (allocate(recorders, total, err))
		return -1;
	for (size_t i = 0; i < count; i++)
		for (uint32_t cpu = 0; cpu < sources[i].cpus; cpu++)
			if (add_member(recorders, (struct tc_recorder_job){ &sources[i], i, cpu },
				       err))
				return -1;
	for (size_t i = 0; texts_can_be_lost && i < count; i++)
		if (!sources[i].cpus &&
		    add_member(recorders, (struct tc_recorder_job){ &sources[i], i }, err))
			return -1;
	return 0;
}

struct tc_recorders *tc_recorders_start(const struct tc_recorder_source *sources, size_t count,
					const struct tc_recorder_options *options,
					const struct tc_recorder_sinks *sinks, struct tc_error *err)
{
	struct tc_recorders *recorders = tc_allocate(sizeof(*recorders), err);

	if (!recorders)
		return NULL;
	*recorders = (struct tc_recorders){
		.options = *options,
		.sinks = *sinks,
		.stop = { -1, -1 },
		.news = -1,
	};
	if (spawn_all(recorders, sources, count, err)) {
		tc_recorders_free(recorders);
		return NULL;
	}
	return recorders;
}

void tc_recorders_kill(struct tc_recorders *recorders)
{
	for (size_t i = 0; i < recorders->count; i++)
		if (recorders->members[i].pid)
			kill(recorders->members[i].pid, SIGKILL);
	for (size_t i = 0; i < recorders->count; i++) {
		if (recorders->members[i].pid)
			TEMP_FAILURE_RETRY(waitpid(recorders->members[i].pid, NULL, 0));
		recorders->members[i].pid = 0;
	}
	recorders->running = 0;
}

void tc_recorders_free(struct tc_recorders *recorders)
{
	if (!recorders)
		return;
	tc_recorders_kill(recorders);
	tc_close(&recorders->stop[0]);
	tc_close(&recorders->stop[1]);
	tc_close(&recorders->news);
	if (recorders->shared)
		munmap(recorders->shared, shared_size(recorders->count));
	free(recorders->members);
	free(recorders);
}

int tc_recorders_remove_own_calls(struct tc_recorders *recorders, struct tc_metadata *meta,
				  struct tc_error *err)
{
	return tc_own_calls_load(&recorders->shared->own_calls, meta, err);
}

int tc_recorders_fd(const struct tc_recorders *recorders)
{
	return recorders->news;
}

static void describe_end(const struct member *member, int status, struct tc_error *err)
{
	const struct tc_recorder_job *job = &member->job;

	if (WIFSIGNALED(status)) {
		tc_error_set(err, EINTR,
			     "the recorder of CPU %u was killed by signal %d, "
			     "so up to a pipeful of its pages may be missing",
			     job->cpu, WTERMSIG(status));
	} else {
		*err = job->slot->error;
		tc_error_prefix(err, "the recorder of CPU %u", job->cpu);
	}
}

static void replace_if_killed(struct tc_recorders *recorders, struct member *member, int status)
{
	struct tc_error ignored; /* the death itself is what gets reported */

	if (!WIFSIGNALED(status) || !recorders->sinks.can_reopen || member->replaced)
		return;
	member->replaced = true;
	spawn(recorders, member, &ignored);
}

int tc_recorders_attend(struct tc_recorders *recorders, struct tc_error *err)
{
	const bool had_failed = recorders->failed;
	eventfd_t news;

	eventfd_read(recorders->news, &news);
	for (size_t i = 0; i < recorders->count; i++) {
		struct member *member = &recorders->members[i];
		int status = 0;

		if (!member->pid || waitpid(member->pid, &status, WNOHANG) == 0)
			continue;
		member->pid = 0;
		recorders->running--;
		if (status && !recorders->failed) {
			recorders->failed = true;
			describe_end(member, status, err);
		}
		replace_if_killed(recorders, member, status);
	}
	return recorders->failed == had_failed ? 0 : -1;
}

void tc_recorders_wake(struct tc_recorders *recorders)
{
	for (size_t i = 0; i < recorders->count; i++)
		if (recorders->members[i].pid)
			kill(recorders->members[i].pid, TC_RECORDER_WAKE_SIGNAL);
}

void tc_recorders_flush(struct tc_recorders *recorders)
{
	for (size_t i = 0; i < recorders->count; i++)
		recorders->shared->slots[i].wanted++;
	tc_recorders_wake(recorders);
}

bool tc_recorders_ready(const struct tc_recorders *recorders)
{
	for (size_t i = 0; i < recorders->count; i++)
		if (recorders->members[i].pid &&
		    recorders->shared->slots[i].done != recorders->shared->slots[i].wanted)
			return false;
	return true;
}

void tc_recorders_stop(struct tc_recorders *recorders)
{
	/* Nobody reads the byte, so every recorder sees it, whenever it looks. */
	tc_write_all(recorders->stop[1], "", 1);
	tc_recorders_wake(recorders);
}

size_t tc_recorders_running(const struct tc_recorders *recorders)
{
	return recorders->running;
}

size_t tc_recorders_count(const struct tc_recorders *recorders)
{
	return recorders->count;
}

pid_t tc_recorders_pid(const struct tc_recorders *recorders, size_t index)
{
	return recorders->members[index].pid;
}

uint64_t tc_recorders_bytes(const struct tc_recorders *recorders, size_t index)
{
	const struct tc_recorder_slot *slot = &recorders->shared->slots[index];

	return recorders->members[index].pid ? slot->flushed_bytes : slot->counts.bytes;
}

uint64_t tc_recorders_total_bytes(const struct tc_recorders *recorders)
{
	uint64_t total = 0;

	for (size_t i = 0; i < recorders->count; i++)
		total += recorders->shared->slots[i].counts.bytes;
	return total;
}

uint64_t tc_recorders_own_calls(const struct tc_recorders *recorders, size_t index)
{
	return recorders->shared->slots[index].counts.own_calls;
}
