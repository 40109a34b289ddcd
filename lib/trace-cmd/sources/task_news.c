#include "sources/task_news.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/epoll.h>

#include "base/io.h"
#include "kernel/events.h"
#include "targets/connector.h"

#define RING_KB 1024
#define EXITS_RING_KB 256

/* In the order of enum tc_task_news_kind. */
static const char *const event_names[] = { "task/task_newtask", "sched/sched_process_exec",
					   "task/task_rename", "sched/sched_process_exit",
					   "cgroup/cgroup_attach_task" };

struct tc_news_feed {
	const struct tc_targets *targets;
	struct tc_perf_clock clock;
	struct tc_format formats[TC_COUNT(event_names)];
	char *format_texts[TC_COUNT(event_names)];
	struct tc_sampler *sampler;
	int connector, poll_fd;
	/*
	 * clone3 can start a child in another cgroup, and no event says which. /proc does while the
	 * child lives; after that it is among those that perf saw end in one of ours.
	 */
	TC_ARRAY(struct tc_sampler *) cgroups;
	struct tc_map ended_inside[2]; /* in this round, and in the one before */

	TC_ARRAY(struct tc_task_news) waiting;
	bool lost, out_of_memory;
};

static int watch(const struct tc_news_feed *feed, int fd, struct tc_error *err)
{
	return epoll_ctl(feed->poll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN })
		       ? tc_fail_errno(err, "cannot wait for news of tasks")
		       : 0;
}

static int open_events(struct tc_news_feed *feed, const struct tc_tracefs *fs,
		       struct tc_sampler_options options, struct tc_error *err)
{
	struct tc_sampled_event events[TC_COUNT(event_names)];

	options.ring_kb = RING_KB;
	options.stacks = true;
	options.clock = feed->clock.id;
	options.events = events;
	options.event_count = TC_NEWS_CGROUP + (feed->targets->cgroups.count > 0);
	for (size_t i = 0; i < options.event_count; i++) {
		feed->format_texts[i] = tc_tracefs_get(
			fs, TC_TOP, tc_event_file(event_names[i], "format").name, err);
		if (!feed->format_texts[i] ||
		    tc_format_parse(&feed->formats[i], "", feed->format_texts[i],
				    TC_HOST_BIG_ENDIAN, sizeof(long), err))
			return -1;
		events[i] = (struct tc_sampled_event){ feed->formats[i].id, event_names[i] };
	}
	if (!(feed->sampler = tc_sampler_open(&options, err)) ||
	    tc_sampler_add_stacks(feed->sampler, &options, 0, err))
		return -1;
	tc_sampler_start(feed->sampler);
	return watch(feed, tc_sampler_fd(feed->sampler), err);
}

static int open_cgroup(struct tc_news_feed *feed, const char *folder,
		       struct tc_sampler_options options, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct tc_sampler **sampler = TC_PUSH(&feed->cgroups);
	struct tc_error refusal;

	if (!sampler)
		return tc_fail_memory(err);
	options.ring_kb = EXITS_RING_KB;
	options.cgroup = &fd;
	/* Where perf knows no cgroups, /proc alone must do. */
	if ((*sampler = tc_sampler_open(&options, &refusal)))
		return watch(feed, tc_sampler_fd(*sampler), err);
	feed->cgroups.count--;
	return 0;
}

static int open_all(struct tc_news_feed *feed, const struct tc_tracefs *fs, uint32_t cpus,
		    struct tc_error *err)
{
	const struct tc_sampler_options options = { "follow tasks", .cpus = cpus };
	const struct tc_targets *targets = feed->targets;

	feed->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (targets->users.count && (feed->connector = tc_connector_open()) < 0)
		return tc_fail_errno(err, "cannot listen to the process connector");
	if (feed->connector >= 0 && watch(feed, feed->connector, err))
		return -1;
	for (size_t i = 0; i < targets->cgroups.count; i++)
		if (open_cgroup(feed, targets->cgroups.items[i], options, err))
			return -1;
	return open_events(feed, fs, options, err);
}

struct tc_news_feed *tc_news_feed_open(const struct tc_targets *targets,
				       const struct tc_tracefs *fs, uint32_t cpus,
				       const char *clock, struct tc_error *err)
{
	struct tc_news_feed *feed = tc_allocate(sizeof(*feed), err);

	if (!feed)
		return NULL;
	*feed = (struct tc_news_feed){ targets, .connector = -1, .poll_fd = -1 };
	if (tc_perf_clock_choose(&feed->clock, clock, err))
		tc_error_set(err, EINVAL, "perf cannot follow the clock %s", clock);
	else if (!open_all(feed, fs, cpus, err))
		return feed;
	tc_news_feed_close(feed);
	return NULL;
}

void tc_news_feed_close(struct tc_news_feed *feed)
{
	if (!feed)
		return;
	tc_sampler_close(feed->sampler);
	for (size_t i = 0; i < feed->cgroups.count; i++)
		tc_sampler_close(feed->cgroups.items[i]);
	for (size_t i = 0; i < TC_COUNT(event_names); i++) {
		tc_format_free(&feed->formats[i]);
		free(feed->format_texts[i]);
	}
	tc_connector_close(&feed->connector);
	tc_close(&feed->poll_fd);
	tc_map_free(&feed->ended_inside[0], NULL);
	tc_map_free(&feed->ended_inside[1], NULL);
	free((void *)feed->cgroups.items);
	free(feed->waiting.items);
	free(feed);
}

int tc_news_feed_fd(const struct tc_news_feed *feed)
{
	return feed->poll_fd;
}

static void take_exit(void *context, const struct tc_sample *sample)
{
	struct tc_news_feed *feed = context;

	if (sample->kind == TC_SAMPLE_EXIT)
		feed->out_of_memory |= !tc_map_put(feed->ended_inside, (uint32_t)sample->tid, feed);
}

static void read_exits(struct tc_news_feed *feed)
{
	struct tc_error no_memory;

	for (size_t i = 0; i < feed->cgroups.count; i++)
		if (tc_sampler_drain(feed->cgroups.items[i], false, take_exit, feed, &no_memory))
			feed->out_of_memory = true;
}

static bool was_born_inside(struct tc_news_feed *feed, pid_t child)
{
	const int verdict = tc_targets_have_cgroup_of(feed->targets, child);

	if (verdict >= 0)
		return verdict;
	read_exits(feed);
	return tc_map_get(&feed->ended_inside[0], (uint32_t)child) ||
	       tc_map_get(&feed->ended_inside[1], (uint32_t)child);
}

static void add(struct tc_news_feed *feed, const struct tc_task_news *news)
{
	struct tc_task_news *place = TC_PUSH(&feed->waiting);

	feed->out_of_memory |= !place;
	if (!place)
		return;
	for (; place > feed->waiting.items && place[-1].time > news->time; place--)
		*place = place[-1];
	*place = *news;
}

static struct tc_bytes text_in(const struct tc_format *format, const char *name,
			       struct tc_bytes event)
{
	const struct tc_field *field = tc_format_field(format, name);

	return field ? tc_field_string(field, event.data, event.size)
		     : (struct tc_bytes){ event.data };
}

static void add_event(struct tc_news_feed *feed, const struct tc_sample *sample,
		      struct tc_task_news *news)
{
	const struct tc_format *format = &feed->formats[news->kind];
	const struct tc_bytes event = sample->fault.event;
	const struct tc_bytes name = text_in(format, "newcomm", event);
	const struct tc_bytes path = text_in(format, "dst_path", event);

	if (tc_format_field(format, "pid"))
		news->tid = (pid_t)tc_sampled_number(format, "pid", event);
	if (news->kind == TC_NEWS_EXEC)
		news->other = (pid_t)tc_sampled_number(format, "old_pid", event);
	news->clone_flags = tc_sampled_number(format, "clone_flags", event);
	news->bits = sample->stack.is_32_bit ? 32 : 64;
	memcpy(news->name, name.data, TC_MIN(name.size, sizeof(news->name) - 1));
	if (news->kind == TC_NEWS_CGROUP)
		news->is_inside =
			tc_targets_have_cgroup(feed->targets, (const char *)path.data, path.size);
	else if (news->clone_flags & CLONE_INTO_CGROUP)
		news->is_inside = was_born_inside(feed, news->tid);
	/* The unified hierarchy is number 0. */
	if (!tc_sampled_number(format, "dst_root", event))
		add(feed, news);
}

static void take_sample(void *context, const struct tc_sample *sample)
{
	struct tc_news_feed *feed = context;
	struct tc_task_news news = { TC_NEWS_BIRTH,
				     tc_perf_clock_convert(&feed->clock, sample->time), sample->tid,
				     sample->tid };

	feed->lost |= sample->kind == TC_SAMPLE_LOSS;
	if (sample->kind != TC_SAMPLE_EVENT)
		return;
	for (; news.kind < TC_COUNT(event_names); news.kind++)
		if (feed->formats[news.kind].id ==
		    tc_common_type(sample->fault.event.data, TC_HOST_BIG_ENDIAN))
			add_event(feed, sample, &news);
}

/* Only `trace` has users, and its clock is the connector's. */
static void read_users(struct tc_news_feed *feed)
{
	struct proc_event event;

	while (feed->connector >= 0 && tc_connector_next(feed->connector, &event, &feed->lost))
		if (event.what == PROC_EVENT_UID)
			add(feed, &(struct tc_task_news){
					  TC_NEWS_USER, event.timestamp_ns,
					  event.event_data.id.process_pid,
					  .is_inside = tc_targets_have_user(
						  feed->targets, event.event_data.id.e.euid) });
}

int tc_news_feed_read(struct tc_news_feed *feed, struct tc_census *census, uint64_t *time,
		      struct tc_error *err)
{
	size_t taken = 0;

	feed->lost = false;
	tc_map_free(&feed->ended_inside[1], NULL);
	feed->ended_inside[1] = feed->ended_inside[0];
	feed->ended_inside[0] = (struct tc_map){ 0 };
	read_exits(feed);
	tc_perf_clock_compare(&feed->clock);
	if (tc_sampler_drain(feed->sampler, false, take_sample, feed, err))
		return -1;
	*time = tc_perf_clock_convert(&feed->clock, tc_sampler_horizon(feed->sampler));
	read_users(feed);
	/* What is later waits, since the birth that it follows may not have been read. */
	for (; taken < feed->waiting.count && feed->waiting.items[taken].time <= *time; taken++)
		if (tc_census_take(census, &feed->waiting.items[taken], err))
			return -1;
	feed->waiting.count -= taken;
	if (feed->waiting.count)
		memmove(feed->waiting.items, feed->waiting.items + taken,
			feed->waiting.count * sizeof(*feed->waiting.items));
	return feed->out_of_memory ? tc_fail_memory(err) : feed->lost;
}
