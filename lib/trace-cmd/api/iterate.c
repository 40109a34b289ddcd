/* Walks over handles in time order, with their filters and followers. */
#include "api/handle.h"
#include "stream/tournament.h"

typedef int record_callback(struct tracecmd_input *, struct tep_record *, int, void *);
typedef int event_callback(struct tracecmd_input *, struct tep_event *, struct tep_record *, int,
			   void *);

struct source {
	struct tracecmd_input *handle;
	struct tc_api_cpu *cpu;
	int number; /* as the callback is told: the CPUs of several handles count on */
};

struct walk {
	TC_ARRAY(struct source) sources;
	struct tc_tournament tournament;
	struct tep_record *record; /* reused, unless a callback has kept it */
	bool backward, has_followers;
};

static void free_walk(struct walk *walk)
{
	free(walk->sources.items);
	tc_tournament_free(&walk->tournament);
	tracecmd_free_record(walk->record);
}

static bool add_sources(struct walk *walk, struct tracecmd_input *handle, const cpu_set_t *cpus,
			int cpu_size, int first_number)
{
	walk->has_followers |= handle->followers.count > 0;
	for (uint32_t cpu = 0; cpu < handle->buffer->info.cpus; cpu++) {
		struct source *source;

		if (cpus && !CPU_ISSET_S(cpu, (size_t)cpu_size, cpus))
			continue;
		source = TC_PUSH(&walk->sources);
		if (!source)
			return false;
		*source = (struct source){ handle, &handle->cpus[cpu], first_number + (int)cpu };
	}
	return true;
}

static inline const struct tc_item *peek(const struct walk *walk, const struct source *source)
{
	return walk->backward ? tc_cpu_cursor_previous(&source->cpu->cursor)
			      : tc_cpu_cursor_next(&source->cpu->cursor);
}

static inline uint64_t rank(const struct walk *walk, const struct source *source)
{
	const struct tc_item *item = peek(walk, source);
	uint64_t time;

	if (!item)
		return TC_TOURNAMENT_ENDED;
	time = tc_tournament_time(item->time + source->handle->time_offset);
	return walk->backward ? TC_TOURNAMENT_ENDED - 1 - time : time;
}

static bool passes_filter(const struct source *source, const struct tep_record *record, uint16_t id)
{
	const struct tracecmd_input *handle = source->handle;
	const struct tc_format *format = tc_catalog_by_id(handle->buffer->trace->catalog, id);
	const struct tc_filter_input input = { record->data, (uint32_t)record->size,
					       (uint32_t)record->cpu,
					       record->ts - handle->time_offset };

	if (format && format == handle->stack_format &&
	    tc_filter_verdict(handle->filter, format) != TC_FILTER_ALWAYS)
		return source->cpu->kept_last || tc_filter_keeps(handle->filter, format, &input);
	return source->cpu->kept_last = tc_filter_keeps(handle->filter, format, &input);
}

/* Calls those that follow losses, or else those that follow this event. */
static int call_followers(const struct source *source, struct tep_record *record, uint16_t id,
			  bool of_losses)
{
	struct tracecmd_input *handle = source->handle;
	int result = 0;

	for (size_t i = 0; i < handle->followers.count && !result; i++) {
		const struct tc_api_follower follower = handle->followers.items[i];

		if (of_losses ? !follower.event : follower.event && follower.event->id == id)
			result = follower.callback(
				handle,
				of_losses ? tep_find_event(tracecmd_get_tep(handle), id)
					  : follower.event,
				record, source->number, follower.data);
	}
	return result;
}

static int visit(struct walk *walk, const struct source *source, record_callback *callback,
		 void *data)
{
	const struct tc_item *item = peek(walk, source);
	struct tracecmd_input *handle = source->handle;
	struct tep_record *record;
	int result = 0;
	uint16_t id;

	/* A callback may have read this CPU to its end. */
	if (!item)
		return 0;
	if (!walk->record || walk->record->ref_count > 1) {
		tracecmd_free_record(walk->record);
		walk->record = calloc(1, sizeof(*walk->record));
	}
	record = walk->record;
	if (!record)
		return -1;
	id = item->id;
	tc_api_record_fill(record, &source->cpu->cursor, item, handle->time_offset);
	source->cpu->cursor.at += walk->backward ? SIZE_MAX : 1;

	if (record->missed_events)
		result = call_followers(source, record, id, true);
	if (result || (handle->filter && !passes_filter(source, record, id)))
		return result;
	if (handle->followers.count)
		result = call_followers(source, record, id, false);
	return result || !callback ? result : callback(handle, record, source->number, data);
}

static int run(struct walk *walk, record_callback *callback, void *data)
{
	TC_AUTO_FREE uint64_t *ranks = calloc(walk->sources.count + 1, sizeof(*ranks));
	struct tc_error err;
	int result = 0;

	if (!callback && !walk->has_followers) {
		errno = EINVAL;
		return -1;
	}
	for (size_t i = 0; ranks && i < walk->sources.count; i++)
		ranks[i] = rank(walk, &walk->sources.items[i]);
	if (!ranks || tc_tournament_start(&walk->tournament, ranks, walk->sources.count, &err))
		return -1;
	while (!result && walk->tournament.winner.time != TC_TOURNAMENT_ENDED) {
		const struct source *source = &walk->sources.items[walk->tournament.winner.lane];

		result = visit(walk, source, callback, data);
		tc_tournament_replay(&walk->tournament, rank(walk, source));
	}
	return result;
}

int tracecmd_iterate_events(struct tracecmd_input *handle, cpu_set_t *cpus, int cpu_size,
			    record_callback *callback, void *callback_data)
{
	TC_AUTO(free_walk) struct walk walk = { 0 };

	return add_sources(&walk, handle, cpus, cpu_size, 0) ? run(&walk, callback, callback_data)
							     : -1;
}

int tracecmd_iterate_events_multi(struct tracecmd_input **handles, int nr_handles,
				  record_callback *callback, void *callback_data)
{
	TC_AUTO(free_walk) struct walk walk = { 0 };

	for (int i = 0; i < nr_handles; i++)
		if (!add_sources(&walk, handles[i], NULL, 0, (int)walk.sources.count))
			return -1;
	return run(&walk, callback, callback_data);
}

int tracecmd_iterate_events_reverse(struct tracecmd_input *handle, cpu_set_t *cpus, int cpu_size,
				    record_callback *callback, void *callback_data, bool cont)
{
	TC_AUTO(free_walk) struct walk walk = { .backward = true };

	if (!add_sources(&walk, handle, cpus, cpu_size, 0))
		return -1;
	for (size_t i = 0; !cont && i < walk.sources.count; i++)
		tc_cpu_cursor_to_end(&walk.sources.items[i].cpu->cursor);
	/* Equal times come in the reverse of their forward order too. */
	for (size_t low = 0, high = walk.sources.count; low + 1 < high; low++) {
		const struct source first = walk.sources.items[low];

		walk.sources.items[low] = walk.sources.items[--high];
		walk.sources.items[high] = first;
	}
	return run(&walk, callback, callback_data);
}

int tracecmd_iterate_reset(struct tracecmd_input *handle)
{
	for (uint32_t cpu = 0; cpu < handle->buffer->info.cpus; cpu++)
		tc_cpu_cursor_rewind(&handle->cpus[cpu].cursor);
	return 0;
}

static int add_follower(struct tracecmd_input *handle, struct tc_api_follower follower)
{
	struct tc_api_follower *slot = follower.callback ? TC_PUSH(&handle->followers) : NULL;

	if (!slot) {
		errno = follower.callback ? ENOMEM : EINVAL;
		return -1;
	}
	*slot = follower;
	return 0;
}

int tracecmd_follow_event(struct tracecmd_input *handle, const char *system, const char *event_name,
			  event_callback *callback, void *callback_data)
{
	struct tep_handle *tep = tracecmd_get_tep(handle);
	struct tep_event *event = tep ? tep_find_event_by_name(tep, system, event_name) : NULL;

	if (event)
		return add_follower(handle,
				    (struct tc_api_follower){ event, callback, callback_data });
	errno = ENOENT;
	return -1;
}

int tracecmd_follow_missed_events(struct tracecmd_input *handle, event_callback *callback,
				  void *callback_data)
{
	if (!tracecmd_get_tep(handle))
		return -1;
	return add_follower(handle, (struct tc_api_follower){ NULL, callback, callback_data });
}

struct tracecmd_filter *tracecmd_filter_add(struct tracecmd_input *handle, const char *filter_str,
					    bool neg)
{
	struct tc_catalog *catalog = handle->buffer->trace->catalog;
	struct tc_error err;

	if (!handle->filter)
		handle->filter = tc_filter_new(catalog, &err);
	if (!handle->filter || tc_filter_add(handle->filter, filter_str, neg, &err)) {
		tc_api_report(handle->file, &err);
		return NULL;
	}
	handle->stack_format = tc_catalog_find(catalog, "ftrace", "kernel_stack");
	/* No call takes a filter, so it only has to differ from NULL. */
	return (struct tracecmd_filter *)handle->filter;
}
