#include "stream/selection.h"

/* What is worked out once for each kind of event. */
struct kind {
	enum tc_filter_verdict verdict;
	bool follows_its_event;
	const struct tc_field *pid, *next_pid;
	struct tc_task_fields names;
};

struct source {
	const struct tc_selection *selection;
	struct tc_trace *trace;
	struct tc_filter *filter;
	struct kind *kinds; /* by the format's index; the last is for records without a format */
	struct tc_field_range *ranges; /* by id */
	struct tc_sieve sieve;
};

struct lane {
	struct source *source;
	bool *kept_latest; /* by CPU */
};

struct tc_selection {
	struct tc_stream *stream;
	const struct tc_criteria *criteria;
	TC_ARRAY(struct source) sources; /* by the trace's index */
	struct lane *lanes;		 /* by the buffer's index */
	size_t lane_count;
	uint8_t unwanted_flags;
	bool by_task;
	bool keeps_all;
};

void tc_criteria_free(struct tc_criteria *criteria)
{
	free(criteria->filters.items);
	free(criteria->cpus.items);
	free(criteria->pids.items);
	tc_strings_free(&criteria->comms);
	*criteria = (struct tc_criteria){ 0 };
}

bool tc_criteria_want_cpu(const struct tc_criteria *criteria, uint32_t cpu)
{
	for (size_t i = 0; i < criteria->cpus.count; i++)
		if (cpu >= criteria->cpus.items[i].first && cpu <= criteria->cpus.items[i].last)
			return true;
	return !criteria->cpus.count;
}

static int add_sources(struct tc_selection *selection, struct tc_error *err)
{
	for (size_t i = 0; i < tc_stream_trace_count(selection->stream); i++) {
		struct source *source = TC_PUSH(&selection->sources);

		if (!source)
			return tc_fail_memory(err);
		source->selection = selection;
		source->trace = tc_stream_trace(selection->stream, i);
		source->kinds =
			calloc(source->trace->catalog->format_count + 1, sizeof(*source->kinds));
		if (!source->kinds)
			return tc_fail_memory(err);
		source->filter = tc_filter_new(source->trace->catalog, err);
		if (!source->filter)
			return -1;
	}
	return 0;
}

/* With several files, it is enough that one of them has the events. */
static int add_filter(struct tc_selection *selection, const struct tc_filter_text *text,
		      struct tc_error *err)
{
	struct tc_error latest = { 0 };
	bool matched = false;

	for (size_t i = 0; i < selection->sources.count; i++) {
		struct tc_filter *filter = selection->sources.items[i].filter;

		if (text->trace != TC_EVERY_TRACE && text->trace != i)
			continue;
		if (tc_filter_add(filter, text->text, text->drop, &latest) == 0)
			matched = true;
		else if (latest.code != ENOENT)
			break;
	}
	if (!latest.code || (matched && latest.code == ENOENT))
		return 0;
	*err = latest;
	return -1;
}

static bool is_stack(const struct source *source, const struct tc_format *format)
{
	TC_AUTO_BUF struct tc_buf dropped_by = { 0 };

	return strcmp(format->name, "kernel_stack") == 0 && strcmp(format->system, "ftrace") == 0 &&
	       !tc_filter_describe(source->filter, format, true, &dropped_by);
}

static bool is_wanted_task(const struct tc_criteria *criteria, const struct tc_catalog *catalog,
			   int32_t pid)
{
	const struct tc_task *task;

	for (size_t i = 0; i < criteria->pids.count; i++)
		if (criteria->pids.items[i] == pid)
			return true;
	if (!criteria->comms.count)
		return false;
	task = tc_tasks_find(&catalog->tasks, pid);
	return task && tc_strings_contain(&criteria->comms, task->name);
}

static bool concerns_wanted_task(const struct source *source, const struct kind *kind,
				 const struct tc_filter_input *record)
{
	const struct tc_criteria *criteria = source->selection->criteria;
	const struct tc_catalog *catalog = source->trace->catalog;
	const struct tc_field *const named[] = { kind->pid, kind->next_pid };

	for (size_t i = 0; i < TC_COUNT(named); i++)
		if (named[i] && named[i]->kind == TC_FIELD_NUMBER &&
		    is_wanted_task(criteria, catalog,
				   (int32_t)tc_field_number(named[i], record->data, record->size)))
			return true;
	return is_wanted_task(criteria, catalog, tc_common_pid(record->data, catalog->big_endian));
}

static const struct kind *kind_of(const struct source *source, const struct tc_format *format)
{
	return &source->kinds[format ? format->index : source->trace->catalog->format_count];
}

static inline bool passes(const struct source *source, const struct tc_format *format,
			  const struct tc_filter_input *record)
{
	const struct tc_selection *selection = source->selection;
	const struct kind *kind = kind_of(source, format);

	if (kind->verdict == TC_FILTER_NEVER ||
	    tc_common_flags(record->data) & selection->unwanted_flags)
		return false;
	if (selection->by_task && !concerns_wanted_task(source, kind, record))
		return false;
	return kind->verdict == TC_FILTER_ALWAYS || tc_filter_keeps(source->filter, format, record);
}

static bool sieve_keeps(const void *context, uint16_t id, const struct tc_filter_input *record)
{
	const struct source *source = context;

	return passes(source, tc_catalog_by_id(source->trace->catalog, id), record);
}

/*
 * The sieve only saves work: all that it keeps is judged again in order. A choice by name can be
 * judged only then, and needs every event that tells a name.
 */
static uint8_t sieve_rule(const struct source *source, const struct tc_format *format, bool by_name)
{
	const struct tc_selection *selection = source->selection;
	const struct kind *kind = kind_of(source, format);
	/* A return that comes next gives a call's line its duration. */
	const bool follows = kind->follows_its_event || strcmp(format->name, "funcgraph_exit") == 0;
	const uint8_t drop = TC_SIFT_DROP | (follows ? TC_SIFT_FOLLOWERS : 0);

	if (kind->verdict == TC_FILTER_NEVER)
		return by_name && kind->names.count ? 0 : drop;
	if (kind->verdict == TC_FILTER_ALWAYS && !selection->by_task && !selection->unwanted_flags)
		return 0;
	return by_name ? 0 : drop | TC_SIFT_ASK;
}

static void study_kinds(struct tc_selection *selection, struct source *source)
{
	const struct tc_catalog *catalog = source->trace->catalog;
	const bool by_name =
		selection->criteria->comms.count || tc_filter_uses_names(source->filter);

	/* They only save time, so the walk can do without them. */
	source->sieve.ranges = source->ranges = calloc(UINT16_MAX + 1, sizeof(*source->ranges));
	for (size_t i = 0; i < catalog->format_count; i++) {
		const struct tc_format *format = &catalog->formats[i];
		struct kind *kind = &source->kinds[format->index];

		kind->verdict = tc_filter_verdict(source->filter, format);
		kind->follows_its_event = is_stack(source, format);
		kind->names = tc_task_fields_of(format);
		if (selection->by_task) {
			kind->pid = tc_format_field(format, "pid");
			kind->next_pid = tc_format_field(format, "next_pid");
		}
		if (tc_catalog_by_id(catalog, format->id) != format)
			continue;
		source->sieve.rules[format->id] = sieve_rule(source, format, by_name);
		if (source->ranges && !kind->follows_its_event)
			source->ranges[format->id] = tc_filter_range(source->filter, format);
	}
	source->kinds[catalog->format_count].verdict = tc_filter_verdict(source->filter, NULL);
	source->sieve.keeps = sieve_keeps;
	source->sieve.context = source;
	if (!selection->keeps_all)
		tc_stream_sift(selection->stream, source->trace, &source->sieve);
}

static int set_up_lanes(struct tc_selection *selection, struct tc_error *err)
{
	selection->lanes = calloc(selection->lane_count + 1, sizeof(*selection->lanes));
	if (!selection->lanes)
		return tc_fail_memory(err);
	for (size_t i = 0; i < selection->lane_count; i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(selection->stream, i);
		struct lane *lane = &selection->lanes[i];

		lane->source = &selection->sources.items[buffer->trace->index];
		lane->kept_latest = tc_allocate(buffer->info.cpus + 1, err);
		if (!lane->kept_latest)
			return -1;
		for (uint32_t cpu = 0; cpu < buffer->info.cpus; cpu++)
			if (!tc_criteria_want_cpu(selection->criteria, cpu))
				tc_stream_skip_cpu(selection->stream, buffer, cpu);
	}
	return 0;
}

static int set_up(struct tc_selection *selection, struct tc_error *err)
{
	const struct tc_criteria *criteria = selection->criteria;

	selection->lane_count = tc_stream_buffer_count(selection->stream);
	selection->unwanted_flags = (criteria->no_hard_interrupts ? TC_FLAG_HARD_INTERRUPT : 0) |
				    (criteria->no_soft_interrupts ? TC_FLAG_SOFT_INTERRUPT : 0);
	selection->by_task = criteria->pids.count || criteria->comms.count;
	selection->keeps_all =
		!criteria->filters.count && !selection->by_task && !selection->unwanted_flags;
	if (add_sources(selection, err))
		return -1;
	for (size_t i = 0; i < criteria->filters.count; i++)
		if (add_filter(selection, &criteria->filters.items[i], err))
			return -1;
	for (size_t i = 0; i < selection->sources.count; i++)
		study_kinds(selection, &selection->sources.items[i]);
	if (criteria->has_from || criteria->has_to)
		tc_stream_set_range(selection->stream, criteria->has_from ? criteria->from : 0,
				    criteria->has_to ? criteria->to : UINT64_MAX);
	return set_up_lanes(selection, err);
}

struct tc_selection *tc_selection_new(struct tc_stream *stream, const struct tc_criteria *criteria,
				      struct tc_error *err)
{
	struct tc_selection *selection = tc_allocate(sizeof(*selection), err);

	if (!selection)
		return NULL;
	selection->stream = stream;
	selection->criteria = criteria;
	if (set_up(selection, err) == 0)
		return selection;
	tc_selection_free(selection);
	return NULL;
}

void tc_selection_free(struct tc_selection *selection)
{
	if (!selection)
		return;
	tc_stream_stop(selection->stream);
	for (size_t i = 0; i < selection->sources.count; i++) {
		tc_filter_free(selection->sources.items[i].filter);
		free(selection->sources.items[i].kinds);
		free(selection->sources.items[i].ranges);
	}
	for (size_t i = 0; selection->lanes && i < selection->lane_count; i++)
		free(selection->lanes[i].kept_latest);
	free(selection->sources.items);
	free(selection->lanes);
	free(selection);
}

struct tc_stream *tc_selection_stream(const struct tc_selection *selection)
{
	return selection->stream;
}

const struct tc_filter *tc_selection_filter(const struct tc_selection *selection,
					    const struct tc_trace *trace)
{
	return selection->sources.items[trace->index].filter;
}

static inline void learn_names(const struct tc_selection *selection, const struct tc_event *event)
{
	const struct source *source = selection->lanes[event->buffer->index].source;
	const struct kind *kind = kind_of(source, event->format);

	if (kind->names.count)
		tc_tasks_learn_from(&source->trace->catalog->tasks, &kind->names, event->data,
				    event->size);
}

static inline const struct tc_event *next_event(struct tc_selection *selection)
{
	const struct tc_event *event = tc_stream_next(selection->stream);

	if (TC_LIKELY(event))
		learn_names(selection, event);
	return event;
}

/* Apart, so that a walk over everything does not pay for this one's registers. */
static __attribute__((noinline)) const struct tc_event *next_kept(struct tc_selection *selection)
{
	const struct tc_event *event;

	while ((event = next_event(selection))) {
		const struct lane *lane = &selection->lanes[event->buffer->index];
		const struct kind *kind = kind_of(lane->source, event->format);
		bool *kept = &lane->kept_latest[event->cpu];

		*kept = event->data &&
			((kind->follows_its_event && *kept && !event->follows_skipped) ||
			 passes(lane->source, event->format,
				&(struct tc_filter_input){ event->data, event->size, event->cpu }));
		if (*kept || !event->data)
			break;
	}
	return event;
}

const struct tc_event *tc_selection_next(struct tc_selection *selection)
{
	return selection->keeps_all ? next_event(selection) : next_kept(selection);
}

size_t tc_selection_next_many(struct tc_selection *selection, struct tc_event *events, size_t most)
{
	const struct tc_event *kept;
	size_t count;

	if (!selection->keeps_all) {
		if ((kept = next_kept(selection)))
			*events = *kept;
		return kept != NULL;
	}
	count = tc_stream_next_many(selection->stream, events, most);
	for (size_t i = 0; i < count; i++)
		learn_names(selection, &events[i]);
	return count;
}
