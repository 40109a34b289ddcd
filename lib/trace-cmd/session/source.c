#include "session/source.h"

#include <sys/epoll.h>

#include "recorder/append.h"
#include "session/capture.h"

struct tc_source_sink {
	struct tc_sink sink;
	uint64_t files; /* the session's count when the last page was written */
};

int tc_sources_add(struct tc_sources *sources, struct tc_source *source, struct tc_error *err)
{
	struct tc_source **place;

	if (!source)
		return -1;
	place = TC_PUSH(&sources->list);
	if (!place) {
		source->ops->free(source);
		return tc_fail_memory(err);
	}
	source->session = sources;
	*place = source;
	return 0;
}

void tc_sources_free(struct tc_sources *sources)
{
	for (size_t i = 0; i < sources->list.count; i++)
		sources->list.items[i]->ops->free(sources->list.items[i]);
	free((void *)sources->list.items);
	*sources = (struct tc_sources){ 0 };
}

int tc_sources_watch(struct tc_sources *sources, int fd, struct tc_error *err)
{
	struct epoll_event wanted = { .events = EPOLLIN };

	if (epoll_ctl(sources->watch_fd, EPOLL_CTL_ADD, fd, &wanted))
		return tc_fail_errno(err, "cannot wait for events");
	return 0;
}

void tc_sources_unwatch(struct tc_sources *sources, int fd)
{
	epoll_ctl(sources->watch_fd, EPOLL_CTL_DEL, fd, NULL);
}

bool tc_sources_are_live(const struct tc_sources *sources)
{
	return !sources->capture->destination->ops->open_sink;
}

const struct tc_buffer_info *tc_sources_kernel_buffer(const struct tc_sources *sources)
{
	return sources->capture->buffers.count ? sources->capture->buffers.items : NULL;
}

ssize_t tc_sources_add_buffer(struct tc_sources *sources, const char *name, struct tc_error *err)
{
	struct tc_capture *capture = sources->capture;
	struct tc_buffer_info *buffer = TC_PUSH(&capture->buffers);

	if (!buffer)
		return tc_fail_memory(err);
	*buffer = capture->buffers.items[0];
	buffer->name = name;
	capture->collection.buffers = capture->buffers.items; /* they may have moved */
	sources->first_buffer = capture->buffers.count - ++capture->destination->synthetic_buffers;
	return (ssize_t)capture->buffers.count - 1;
}

static size_t sink_count(const struct tc_sources *sources)
{
	return sources->capture->destination->synthetic_buffers *
	       tc_sources_kernel_buffer(sources)->cpus;
}

int tc_sources_put_page(struct tc_sources *sources, size_t buffer, uint32_t cpu, const void *page,
			struct tc_error *err)
{
	struct tc_destination *to = sources->capture->destination;
	const struct tc_buffer_info *shape = tc_sources_kernel_buffer(sources);
	const struct tc_page_layout layout = { shape->page_size,
					       tc_metadata_kernel_long_size(sources->meta),
					       TC_HOST_BIG_ENDIAN };
	struct tc_source_sink *own;
	bool may_amend;

	if (to->ops->take_page)
		return to->ops->take_page(to, buffer, cpu, page, err);
	if (!sources->sinks &&
	    !(sources->sinks = tc_allocate(sink_count(sources) * sizeof(*own), err)))
		return -1;
	own = &sources->sinks[(buffer - sources->first_buffer) * shape->cpus + cpu];
	if (!own->sink.renew && to->ops->open_sink(to, buffer, cpu, &own->sink, err))
		return -1;
	/* A page that a file has taken must stay as it is. */
	may_amend = own->files == sources->files;
	own->files = sources->files;
	return tc_sink_append(&own->sink, &layout, page, layout.page_size, may_amend, err) < 0 ? -1
											       : 0;
}

int tc_sources_save_options(struct tc_sources *sources, struct tc_error *err)
{
	struct tc_destination *to = sources->capture->destination;

	return to->ops->save_options ? to->ops->save_options(to, sources->meta, err) : 0;
}

int tc_sources_open(struct tc_sources *sources, struct tc_capture *capture,
		    const struct tc_plan *plan, struct tc_setup *setup, struct tc_error *err)
{
	if (!sources)
		return 0;
	sources->plan = plan;
	sources->fs = capture->fs;
	sources->log = capture->log;
	sources->setup = setup;
	sources->meta = &capture->collection.meta;
	sources->capture = capture;
	capture->extra_sources = sources;
	sources->watch_fd = epoll_create1(EPOLL_CLOEXEC);
	if (sources->watch_fd < 0)
		return tc_fail_errno(err, "cannot wait for events");
	return tc_sources_run(sources, TC_SOURCE_PREPARE, err);
}

int tc_sources_start(struct tc_sources *sources, pid_t command, struct tc_error *err)
{
	if (sources)
		sources->command = command;
	return tc_sources_run(sources, TC_SOURCE_START, err);
}

static int call(struct tc_source *source, enum tc_source_step step, struct tc_error *err)
{
	return source->ops->on[step] ? source->ops->on[step](source, err) : 0;
}

int tc_sources_run(struct tc_sources *sources, enum tc_source_step step, struct tc_error *err)
{
	for (size_t i = 0; sources && i < sources->list.count; i++)
		if (call(sources->list.items[i], step, err))
			return -1;
	return 0;
}

void tc_sources_notify(struct tc_sources *sources, enum tc_source_step step)
{
	struct tc_error err;

	if (!sources || !sources->capture || sources->stopped)
		return;
	for (size_t i = 0; i < sources->list.count; i++)
		if (call(sources->list.items[i], step, &err))
			tc_capture_cut_short(sources->capture, &err);
	sources->files += step == TC_SOURCE_FLUSH;
	sources->stopped = step == TC_SOURCE_STOP;
}

int tc_sources_fd(const struct tc_sources *sources)
{
	return sources && sources->capture && !sources->stopped ? sources->watch_fd : -1;
}

void tc_sources_close(struct tc_sources *sources)
{
	struct tc_error err;

	if (!sources || !sources->capture)
		return;
	for (size_t i = 0; i < sources->list.count; i++)
		if (call(sources->list.items[i], TC_SOURCE_CLOSE, &err))
			tc_log(sources->log, TC_LOG_ERROR, "%s. %s", err.message, err.hint);
	for (size_t i = 0; sources->sinks && i < sink_count(sources); i++)
		if (sources->sinks[i].sink.renew)
			tc_spool_close_sink(&sources->sinks[i].sink);
	free(TC_TAKE(sources->sinks));
	tc_close(&sources->watch_fd);
	sources->capture = NULL;
}
