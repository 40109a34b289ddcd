#include "session/capture.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>

#include "base/io.h"
#include "base/losses.h"
#include "session/clock.h"
#include "session/loss_accounting.h"

/* How long recorders may move nothing while they drain; less once a signal has asked again. */
#define STALL_LIMIT_MS 10000
#define HURRIED_STALL_LIMIT_MS 1000
#define STALL_CHECK_MS 250

int tc_capture_open(struct tc_capture *capture, const struct tc_tracefs *fs,
		    struct tc_destination *destination, const struct tc_log *log,
		    struct tc_error *err)
{
	*capture = (struct tc_capture){
		.fs = fs, .log = log, .destination = destination, .erasures.fd = -1
	};
	tc_affinity_leave_isolated(&capture->affinity);
	if (tc_signals_open(&capture->signals, err))
		return -1;
	destination->stop_fd = capture->signals.stop_fd;
	return 0;
}

static void drain_destination(struct tc_capture *capture)
{
	struct tc_error err;

	if (capture->destination_to_drain &&
	    capture->destination->ops->drain(capture->destination, &err))
		tc_capture_cut_short(capture, &err);
	capture->destination_to_drain = false;
}

void tc_capture_close(struct tc_capture *capture)
{
	tc_recorders_free(capture->recorders);
	drain_destination(capture);
	capture->destination->stop_fd = -1;
	tc_signals_close(&capture->signals);
	tc_erasures_close(&capture->erasures);
	tc_collection_free(&capture->collection);
	tc_strings_free(&capture->names);
	tc_strings_free(&capture->statistics);
	free(capture->buffers.items);
	free(capture->sources.items);
	free(capture->at_start);
	free(capture->endings);
}

static const char *keep(struct tc_strings *owner, const char *text, struct tc_error *err)
{
	return tc_strings_add(owner, text, err) ? NULL : owner->items[owner->count - 1];
}

int tc_capture_add_buffer(struct tc_capture *capture, const char *name, const char *clock,
			  bool as_text, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf directory = { 0 };
	struct tc_buffer_info *buffer = TC_PUSH(&capture->buffers);
	struct tc_recorder_source *source = TC_PUSH(&capture->sources);
	const int cpus = tc_tracefs_cpus(capture->fs, err);
	const int page_size = cpus < 0 ? -1 : tc_tracefs_page_size(capture->fs, name, err);
	uint64_t total_kb = 0;

	if (!buffer || !source)
		return tc_fail_memory(err);
	if (page_size < 0)
		return -1;
	/* CPUs can differ in size, and the sum bounds each. Without the file, a default does. */
	tc_tracefs_get_number(capture->fs, name, "buffer_total_size_kb", &total_kb, err);
	tc_tracefs_path(capture->fs, name, ".", &directory);
	*buffer = (struct tc_buffer_info){
		.name = keep(&capture->names, name, err),
		.clock = keep(&capture->names, clock, err),
		.page_size = (uint32_t)page_size,
		.cpus = (uint32_t)cpus,
	};
	*source = (struct tc_recorder_source){
		.directory = keep(&capture->names, tc_buf_text(&directory), err),
		.layout = { .page_size = buffer->page_size, .big_endian = TC_HOST_BIG_ENDIAN },
		.cpus = as_text ? 0 : buffer->cpus,
		.bytes_per_cpu = TC_MAX(total_kb * TC_KIB, TC_MIB),
	};
	return buffer->name && buffer->clock && source->directory ? 0 : -1;
}

static bool converts_ticks(const struct tc_plan *plan)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].tsc2nsec)
			return true;
	return false;
}

static int describe_ticks(struct tc_capture *capture, struct tc_tick_rate *rate,
			  struct tc_error *err)
{
	bool counts_ticks = false;

	for (size_t i = 0; i < capture->buffers.count; i++) {
		if (strcmp(capture->buffers.items[i].clock, "x86-tsc") == 0) {
			capture->buffers.items[i].clock = "tsc2nsec";
			counts_ticks = true;
		}
	}
	if (!counts_ticks) {
		tc_warn(capture->log, "--tsc2nsec has no effect: no buffer uses the x86-tsc clock");
		return 0;
	}
	if (tc_clock_tsc_rate(rate, err))
		return -1;
	return tc_clock_store_rate(rate, &capture->collection.meta, err);
}

static int describe_time(struct tc_capture *capture, const struct tc_plan *plan,
			 struct tc_error *err)
{
	struct tc_metadata *meta = &capture->collection.meta;
	struct tc_tick_rate rate = { 0 };
	char offset[32];

	if (converts_ticks(plan) && describe_ticks(capture, &rate, err))
		return -1;
	if (plan->output.date && capture->buffers.count)
		return tc_clock_store_date(capture->fs, capture->buffers.items[0].name, &rate, meta,
					   err);
	if (!plan->output.has_ts_offset)
		return 0;
	snprintf(offset, sizeof(offset), "%" PRId64, plan->output.ts_offset);
	return tc_metadata_add_text_option(meta, TC_OPTION_OFFSET, offset, err);
}

static int describe_profile(struct tc_metadata *meta, const struct tc_plan *plan,
			    struct tc_error *err)
{
	for (size_t i = 0; i < plan->instances.count; i++) {
		const struct tc_strings *hooks = &plan->instances.items[i].hooks;

		for (size_t k = 0; k < hooks->count; k++)
			if (tc_metadata_add_text_option(meta, TC_OPTION_HOOK, hooks->items[k], err))
				return -1;
	}
	if (plan->profile.global_irqs &&
	    tc_metadata_add_option(meta, TC_OPTION_PROFILE_BY_CPU, "", 0, err))
		return -1;
	return plan->profile.by_comm
		       ? tc_metadata_add_option(meta, TC_OPTION_PROFILE_BY_COMM, "", 0, err)
		       : 0;
}

/* A reader must not take the silence of what was left out for idleness. */
static int describe_blind_spots(struct tc_metadata *meta, const struct tc_plan *plan,
				struct tc_error *err)
{
	bool tasks = plan->follow_command, cpus = false;

	for (size_t i = 0; i < plan->instances.count; i++) {
		tasks |= plan->instances.items[i].pids.count > 0;
		cpus |= plan->instances.items[i].cpu_mask != NULL;
	}
	if (tasks && tc_metadata_add_option(meta, TC_OPTION_CHOSEN_TASKS, "", 0, err))
		return -1;
	return cpus ? tc_metadata_add_option(meta, TC_OPTION_CHOSEN_CPUS, "", 0, err) : 0;
}

int tc_capture_describe(struct tc_capture *capture, const struct tc_plan *plan,
			struct tc_error *err)
{
	struct tc_collection *collection = &capture->collection;

	collection->fs = capture->fs;
	collection->log = capture->log;
	collection->buffers = capture->buffers.items;
	collection->buffer_count = capture->buffers.count;
	collection->all_formats |= plan->output.all_formats;
	if (tc_collect(collection, plan->arguments, err) ||
	    describe_profile(&collection->meta, plan, err) ||
	    describe_blind_spots(&collection->meta, plan, err))
		return -1;
	for (size_t i = 0; i < capture->sources.count; i++)
		capture->sources.items[i].layout.long_size =
			tc_metadata_kernel_long_size(&collection->meta);
	/* A destination that reads the buffers itself is live, and asks when it needs them. */
	if (collection->expects_addresses && capture->destination->ops->open_sink &&
	    !tc_metadata_part(&collection->meta, TC_PART_KALLSYMS, err))
		return -1;
	return describe_time(capture, plan, err);
}

static int read_cpu(struct tc_capture *capture, struct tc_cpu_ending *ending, struct tc_error *err)
{
	const uint64_t erased = tc_erasures_count(&capture->erasures, ending->buffer, ending->cpu);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	/* The numbers of the possible CPUs may have holes. */
	if (tc_tracefs_read_stats(capture->fs, capture->buffers.items[ending->buffer].name,
				  ending->cpu, &text, err) &&
	    err->code != ENOENT)
		return -1;
	if (erased && text.size)
		tc_buf_printf(&text, TC_STATISTIC_ERASED " %" PRIu64 "\n", erased);
	ending->stats = keep(&capture->statistics, tc_buf_text(&text), err);
	if (!ending->stats)
		return -1;
	ending->events_read = tc_statistic(ending->stats, "\nread events:");
	ending->events_lost = tc_statistics_lost(ending->stats);
	return 0;
}

/* Fills `endings` with the kernel's own counts. Gives their number, or -1. */
static ssize_t read_cpus(struct tc_capture *capture, struct tc_error *err)
{
	ssize_t count = 0;

	tc_strings_free(&capture->statistics);
	for (size_t i = 0; i < capture->sources.count; i++) {
		for (uint32_t cpu = 0; cpu < capture->sources.items[i].cpus; cpu++) {
			capture->endings[count] = (struct tc_cpu_ending){ .buffer = i, .cpu = cpu };
			if (read_cpu(capture, &capture->endings[count++], err))
				return -1;
		}
	}
	return count;
}

static int count_at_start(struct tc_capture *capture, bool already_over, struct tc_error *err)
{
	const size_t most = capture->buffers.count * capture->collection.meta.cpus + 1;
	ssize_t count;

	capture->at_start = tc_allocate(most * sizeof(*capture->at_start), err);
	capture->endings = tc_allocate(most * sizeof(*capture->endings), err);
	if (!capture->at_start || !capture->endings || (count = read_cpus(capture, err)) < 0)
		return -1;
	for (ssize_t i = 0; i < count; i++) {
		const struct tc_cpu_ending *cpu = &capture->endings[i];

		/* What a buffer lost before it is extracted is part of its story. */
		capture->at_start[i] = (struct tc_cpu_counts){
			.read = cpu->events_read,
			.lost = already_over ? 0 : cpu->events_lost,
		};
	}
	return 0;
}

static int open_sink(void *context, size_t source, uint32_t cpu, int stop_fd, struct tc_sink *sink,
		     struct tc_error *err)
{
	struct tc_destination *destination = ((struct tc_capture *)context)->destination;

	/* Here the parent's signalfd would tell of this process's signals. */
	destination->stop_fd = stop_fd;
	return destination->ops->open_sink(destination, source, cpu, sink, err);
}

static int pass_text(struct tc_capture *capture, size_t buffer, const char *file,
		     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (tc_tracefs_read(capture->fs, capture->buffers.items[buffer].name, file, &text, err))
		return -1;
	return capture->destination->ops->take_text(capture->destination, buffer, &text, err);
}

static int save_orphaned_text(void *context, size_t source, struct tc_error *err)
{
	return pass_text(context, source, "trace", err);
}

void tc_capture_cut_short(struct tc_capture *capture, const struct tc_error *cause)
{
	if (!capture->cut_short)
		capture->cause = *cause;
	capture->cut_short = true;
}

static void attend_destination(struct tc_capture *capture)
{
	struct tc_error err;
	const int verdict = capture->destination->ops->attend(capture->destination, &err);

	capture->destination_done |= verdict != 0;
	capture->destination_gone |= verdict < 0;
	if (verdict < 0)
		tc_capture_cut_short(capture, &err);
}

static void attend_modules(struct tc_capture *capture)
{
	struct tc_error err;
	const int changed = tc_collect_modules(&capture->collection, &err);

	if (changed < 0)
		tc_capture_cut_short(capture, &err);
	else if (changed)
		tc_erasures_note_modules(&capture->erasures, capture->fs, capture->log);
}

static void take_other_signals(struct tc_capture *capture, struct tc_capture_news *news)
{
	struct signalfd_siginfo info;

	while (tc_signals_next(capture->signals.other_fd, &info))
		news->user_signal |= info.ssi_signo == SIGUSR1;
}

void tc_capture_wait(struct tc_capture *capture, int extra_fd, int timeout_ms,
		     struct tc_capture_news *news)
{
	enum {
		STOP,
		OTHER,
		RECORDERS,
		DESTINATION,
		SOURCES,
		MODULES,
		ERASURES,
		EXTRA
	};
	struct pollfd watch[] = {
		[STOP] = { capture->signals.stop_fd, POLLIN },
		[OTHER] = { capture->signals.other_fd, POLLIN },
		[RECORDERS] = { tc_recorders_fd(capture->recorders), POLLIN },
		[DESTINATION] = { capture->destination_done ? -1 : capture->destination->watch_fd,
				  POLLIN },
		[SOURCES] = { tc_sources_fd(capture->extra_sources), POLLIN },
		[MODULES] = { tc_module_watch_fd(&capture->collection.modules), POLLIN },
		[ERASURES] = { capture->erasures.fd, POLLIN },
		[EXTRA] = { extra_fd, POLLIN },
	};
	struct signalfd_siginfo info;
	struct tc_error err;

	if (poll(watch, TC_COUNT(watch), timeout_ms) <= 0)
		return;
	if (watch[STOP].revents && tc_signals_next(watch[STOP].fd, &info)) {
		news->stop_signal = (int)info.ssi_signo;
		news->from_terminal = info.ssi_code == SI_KERNEL;
	}
	if (watch[OTHER].revents)
		take_other_signals(capture, news);
	if (watch[ERASURES].revents && tc_erasures_attend(&capture->erasures, capture->log))
		tc_recorders_wake(capture->recorders);
	/* A live destination must have the sources' events before it merges. */
	if (watch[SOURCES].revents || watch[DESTINATION].revents)
		tc_sources_notify(capture->extra_sources, TC_SOURCE_ATTEND);
	if (watch[DESTINATION].revents)
		attend_destination(capture);
	if ((watch[OTHER].revents || watch[RECORDERS].revents) &&
	    tc_recorders_attend(capture->recorders, &err))
		tc_capture_cut_short(capture, &err);
	if (watch[MODULES].revents)
		attend_modules(capture);
	news->extra_ready |= watch[EXTRA].revents != 0;
}

static int await_recorders(struct tc_capture *capture, struct tc_error *err)
{
	struct tc_capture_news news = { 0 };

	while (!tc_recorders_ready(capture->recorders) && !capture->cut_short) {
		const bool was_stopped = news.stop_signal;

		tc_capture_wait(capture, -1, -1, &news);
		if (news.stop_signal && !was_stopped)
			tc_recorders_stop(capture->recorders);
	}
	/* The signal is left for the caller's own wait. */
	if (news.stop_signal)
		kill(getpid(), news.stop_signal);
	if (!capture->cut_short)
		return 0;
	*err = capture->cause;
	return -1;
}

static int watch_for_erasures(struct tc_capture *capture, struct tc_error *err)
{
	for (size_t i = 0; i < capture->sources.count; i++)
		if (capture->sources.items[i].cpus &&
		    tc_erasures_watch(&capture->erasures, capture->fs, i,
				      capture->buffers.items[i].name,
				      capture->sources.items[i].cpus, err))
			return -1;
	return 0;
}

int tc_capture_start(struct tc_capture *capture, const struct tc_recorder_options *options,
		     struct tc_error *err)
{
	struct tc_destination *destination = capture->destination;
	const struct tc_recorder_sinks sinks = {
		.open = open_sink,
		.save_text = save_orphaned_text,
		.context = capture,
		.can_reopen = destination->can_reopen_sink,
	};

	for (size_t i = 0; i < capture->sources.count; i++)
		if (!capture->sources.items[i].cpus && !destination->ops->take_text)
			return tc_fail(err, EINVAL,
				       "a latency tracer can only be recorded to a local file");
	if (count_at_start(capture, options->already_over, err) ||
	    destination->ops->begin(destination, &capture->collection.meta, capture->buffers.items,
				    capture->buffers.count, err))
		return -1;
	capture->destination_to_drain = destination->ops->drain;
	capture->recorders = tc_recorders_start(
		capture->sources.items, destination->ops->open_sink ? capture->sources.count : 0,
		options, &sinks, err);
	if (!capture->recorders)
		return -1;
	/* Recorders that only extract take pages at once, which a failure must not discard. */
	if (options->already_over)
		return 0;
	return watch_for_erasures(capture, err) ? -1 : await_recorders(capture, err);
}

static void give_up_on_recorders(struct tc_capture *capture, uint64_t waited_ms)
{
	struct tc_error err;

	tc_error_set(&err, ETIMEDOUT, "the destination took no page for %" PRIu64 " s",
		     waited_ms / 1000);
	tc_capture_cut_short(capture, &err);
	capture->destination_gone = true;
}

void tc_capture_drain(struct tc_capture *capture, bool no_timeout)
{
	struct tc_recorders *recorders = capture->recorders;
	uint64_t bytes = 0, moved_at = tc_monotonic_ns();
	struct tc_capture_news news = { 0 };

	tc_recorders_stop(recorders);
	while (tc_recorders_running(recorders) && !capture->destination_gone) {
		uint64_t idle_ms;

		tc_capture_wait(capture, -1, STALL_CHECK_MS, &news);
		if (bytes != tc_recorders_total_bytes(recorders) || capture->destination->patient) {
			bytes = tc_recorders_total_bytes(recorders);
			moved_at = tc_monotonic_ns();
		}
		idle_ms = (tc_monotonic_ns() - moved_at) / TC_NS_PER_MS;
		if (tc_recorders_running(recorders) &&
		    (news.stop_signal ? idle_ms > HURRIED_STALL_LIMIT_MS
				      : idle_ms > STALL_LIMIT_MS && !no_timeout))
			give_up_on_recorders(capture, idle_ms);
	}
	tc_recorders_kill(recorders);
	drain_destination(capture);
}

/* A count starts again when someone clears the buffer. */
static uint64_t growth(uint64_t before, uint64_t now)
{
	return now >= before ? now - before : now;
}

struct tc_ending tc_capture_ending(struct tc_capture *capture)
{
	struct tc_ending ending = { .meta = &capture->collection.meta, .cpus = capture->endings };
	struct tc_error err;
	ssize_t count;

	if (tc_erasures_attend(&capture->erasures, capture->log))
		tc_recorders_wake(capture->recorders);
	count = read_cpus(capture, &err);
	if (count < 0 || tc_collect_again(&capture->collection, &err))
		tc_capture_cut_short(capture, &err);
	for (ssize_t i = 0; i < count; i++) {
		struct tc_cpu_ending *cpu = &capture->endings[ending.cpu_count++];

		cpu->events_read = growth(capture->at_start[i].read, cpu->events_read);
		if (tc_recorders_count(capture->recorders)) {
			cpu->bytes = tc_recorders_bytes(capture->recorders, (size_t)i);
			cpu->events_read -=
				TC_MIN(cpu->events_read,
				       tc_recorders_own_calls(capture->recorders, (size_t)i));
		}
		cpu->events_lost = growth(capture->at_start[i].lost, cpu->events_lost);
		/* What no recorder was left to take will never be in the file. */
		if (capture->cut_short)
			cpu->events_lost += tc_statistic(cpu->stats, "entries:");
	}
	return ending;
}

void tc_capture_texts(struct tc_capture *capture, const char *file)
{
	struct tc_error err;

	for (size_t i = 0; i < capture->sources.count; i++)
		if (!capture->sources.items[i].cpus && pass_text(capture, i, file, &err))
			tc_capture_cut_short(capture, &err);
}

int tc_capture_finish(struct tc_capture *capture, struct tc_ending *ending,
		      struct tc_recording_result *summary, bool *finished, struct tc_error *err)
{
	ending->cut_short = capture->cut_short ? capture->cause.message : NULL;
	*finished = !capture->destination->ops->finish(capture->destination, ending, summary, err);
	if (*finished && !capture->cut_short) {
		if (summary->cut_short)
			return tc_fail(err, EIO, "%s does not hold the whole recording",
				       summary->path);
		return 0;
	}
	if (!capture->cut_short)
		return -1;
	/* The first failure is the one to act on; the later one may only follow from it. */
	if (!*finished && strcmp(err->message, capture->cause.message) != 0)
		tc_warn(capture->log, "%s%s%s", err->message, err->hint[0] ? ". " : "", err->hint);
	*err = capture->cause;
	return tc_context(err, "the recording was cut short");
}
