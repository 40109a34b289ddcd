#include "session/live.h"

#include "base/timer.h"
#include "session/page_queues.h"
#include "stream/naming.h"

#define DEFAULT_INTERVAL_US 25000

struct live_destination {
	struct tc_destination base;
	struct tc_live_reader reader;
	const struct tc_log *log;
	struct tc_live *live;
	struct tc_page_queues *queues;
	bool reader_done;
};

static int begin(struct tc_destination *base, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;

	self->live = tc_live_new(meta, buffers, buffer_count, self->log, err);
	if (!self->live)
		return -1;
	tc_metadata_remove_options(meta, TC_OPTION_TASK_LOG); /* the stream has read it */
	self->queues = tc_page_queues_open(self->live, buffer_count - base->synthetic_buffers,
					   base->sifter, err);
	if (!self->queues || (self->reader.guarded &&
			      tc_page_queues_guard(self->queues, self->reader.interval_us, err)))
		return -1;
	return self->reader.begin(self->reader.context, self->live, err);
}

static int save_options(struct tc_destination *base, struct tc_metadata *meta, struct tc_error *err)
{
	const struct tc_live *live = ((struct live_destination *)base)->live;
	const struct tc_trace *trace = tc_stream_trace(tc_live_stream(live), 0);
	const int result = tc_naming_read_log(trace->naming, err);

	tc_metadata_remove_options(meta, TC_OPTION_TASK_LOG);
	return result ? result : tc_catalog_update_user_symbols(trace->catalog, err);
}

static int take_page(struct tc_destination *base, size_t buffer, uint32_t cpu, const void *page,
		     struct tc_error *err)
{
	return tc_live_add_page(((struct live_destination *)base)->live, buffer, cpu, page, err);
}

/* Returns as `attend` does. BEHIND tells whether another round is due at once. */
static int run_round(struct live_destination *self, bool last, bool *behind, struct tc_error *err)
{
	const int left = tc_page_queues_feed(self->queues, last, err);
	int verdict = TC_MIN(left, 0);

	*behind = left > 0;
	if (!verdict)
		verdict = tc_live_end_round(self->live, last, err);
	if (!verdict)
		verdict = self->reader.read(self->reader.context, self->live, err);
	self->reader_done = verdict != 0;
	return verdict;
}

static int attend(struct tc_destination *base, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;
	bool behind;
	const int verdict = run_round(self, false, &behind, err);

	tc_timer_set(base->watch_fd, behind ? 0 : self->reader.interval_us);
	return verdict;
}

static int drain(struct tc_destination *base, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;
	bool behind = self->queues != NULL;
	int verdict = 0;

	while (behind && !self->reader_done)
		verdict = run_round(self, true, &behind, err);
	/* An instance cannot be removed while one of its files is open. */
	tc_page_queues_close(TC_TAKE(self->queues));
	return TC_MIN(verdict, 0);
}

static int finish(struct tc_destination *base, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct live_destination *self = (struct live_destination *)base;

	*summary = (struct tc_recording_result){ 0 };
	for (size_t i = 0; i < ending->cpu_count; i++) {
		summary->events += ending->cpus[i].events_read;
		summary->lost += ending->cpus[i].events_lost;
	}
	return self->reader.end ? self->reader.end(self->reader.context, ending, err) : 0;
}

static void free_destination(struct tc_destination *base)
{
	struct live_destination *self = (struct live_destination *)base;

	tc_page_queues_close(self->queues);
	tc_close(&base->watch_fd);
	tc_live_free(self->live);
	free(self);
}

struct tc_destination *tc_live_destination(const struct tc_live_reader *reader,
					   const struct tc_log *log, struct tc_error *err)
{
	static const struct tc_destination_ops ops = {
		.begin = begin,
		.attend = attend,
		.drain = drain,
		.finish = finish,
		.free = free_destination,
		.take_page = take_page,
		.save_options = save_options,
	};
	TC_AUTO_CLOSE int timer = tc_timer_open(err);
	struct live_destination *self = timer < 0 ? NULL : tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	self->base = (struct tc_destination){
		.ops = &ops,
		.watch_fd = tc_take_fd(&timer),
		.stop_fd = -1,
	};
	self->reader = *reader;
	self->log = log;
	if (!reader->interval_us)
		self->reader.interval_us = DEFAULT_INTERVAL_US;
	return &self->base;
}
