#include "stream/selection.h"

#include "base/text.h"
#include "stream/naming.h"

/* What is worked out once for each kind of event. */
struct kind {
	enum tc_filter_verdict verdict;
	bool follows_its_event;
	const struct tc_field *pid, *next_pid;
};

struct source {
	const struct tc_selection *selection;
	struct tc_trace *trace;
	struct tc_filter *filter;
	struct kind *kinds; /* by the format's index; the last is for records without a format */
	struct tc_field_range *ranges; /* by id */
	bool by_name;
	struct tc_sieve sieve;
};

struct buffer {
	struct source *source;
	uint8_t *latest; /* by CPU: the TC_PASSES_* of its latest event */
};

struct tc_selection {
	struct tc_stream *stream;
	const struct tc_criteria *criteria;
	TC_ARRAY(struct source) sources; /* by the trace's index */
	struct buffer *buffers;		 /* by the buffer's index */
	size_t buffer_count;
	uint8_t unwanted_flags;
	bool by_task;
	bool sifts;    /* by filters or tasks */
	bool narrowed; /* the stream drops other CPUs and times, and sifts */
	bool needs_no_judging;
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

		if (text->trace != TC_EVERY_TRACE &&
		    text->trace != selection->sources.items[i].trace->file_index)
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
	const char *name = strcmp(format->system, "ftrace") == 0      ? "kernel_stack"
			   : strcmp(format->system, "trace_cmd") == 0 ? "call_chain"
								      : "";

	return *name && strcmp(format->name, name) == 0 &&
	       !tc_filter_describe(source->filter, format, true, &dropped_by);
}

bool tc_criteria_want_task(const struct tc_criteria *criteria, int32_t pid,
			   const struct tc_comm *comm)
{
	for (size_t i = 0; i < criteria->pids.count; i++)
		if (criteria->pids.items[i] == pid)
			return true;
	if (!criteria->comms.count)
		return !criteria->pids.count;
	return comm && tc_strings_contain(&criteria->comms, comm->name);
}

/* Other threads sift too, and may not look at names. They do not when names are chosen. */
static bool is_wanted_task(const struct tc_criteria *criteria, const struct tc_catalog *catalog,
			   int32_t pid)
{
	return tc_criteria_want_task(
		criteria, pid, criteria->comms.count ? tc_tasks_find(&catalog->tasks, pid) : NULL);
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

static inline bool passes_filters(const struct source *source, const struct tc_format *format,
				  const struct tc_filter_input *record)
{
	const struct kind *kind = kind_of(source, format);

	if (kind->verdict == TC_FILTER_NEVER ||
	    tc_common_flags(record->data) & source->selection->unwanted_flags)
		return false;
	return kind->verdict == TC_FILTER_ALWAYS || tc_filter_keeps(source->filter, format, record);
}

static inline bool passes_tasks(const struct source *source, const struct tc_format *format,
				const struct tc_filter_input *record)
{
	return !source->selection->by_task ||
	       concerns_wanted_task(source, kind_of(source, format), record);
}

static bool sieve_keeps(const void *context, uint16_t id, const struct tc_filter_input *record)
{
	const struct source *source = context;
	const struct tc_format *format = tc_catalog_by_id(source->trace->catalog, id);

	return passes_tasks(source, format, record) && passes_filters(source, format, record);
}

/*
 * The sieve only saves work: all that it keeps is judged again in order. A choice by name can be
 * judged only then, and needs every event that tells a name.
 */
static uint8_t sieve_rule(const struct source *source, const struct tc_format *format)
{
	const enum tc_naming_role names = tc_naming_role(source->trace->naming, format);
	const struct tc_selection *selection = source->selection;
	const struct kind *kind = kind_of(source, format);
	/* A return that comes next gives a call's line its duration. */
	const bool follows = kind->follows_its_event || strcmp(format->name, "funcgraph_exit") == 0;
	const uint8_t drop = TC_SIFT_DROP | (follows ? TC_SIFT_FOLLOWERS : 0) |
			     (names == TC_NAMES_SWITCH ? TC_SIFT_LATEST : 0);

	if (names >= TC_NAMES_BIRTH || (names && source->by_name))
		return 0;
	if (kind->verdict == TC_FILTER_NEVER)
		return drop;
	if (kind->verdict == TC_FILTER_ALWAYS && !selection->by_task && !selection->unwanted_flags)
		return 0;
	return source->by_name ? 0 : drop | TC_SIFT_ASK;
}

static void study_kinds(struct tc_selection *selection, struct source *source)
{
	const struct tc_catalog *catalog = source->trace->catalog;

	source->by_name = selection->criteria->comms.count || tc_filter_uses_names(source->filter);
	/* They only save time, so the walk can do without them. */
	source->sieve.ranges = source->ranges = calloc(UINT16_MAX + 1, sizeof(*source->ranges));
	for (size_t i = 0; i < catalog->format_count; i++) {
		const struct tc_format *format = &catalog->formats[i];
		struct kind *kind = &source->kinds[format->index];

		kind->verdict = tc_filter_verdict(source->filter, format);
		kind->follows_its_event = is_stack(source, format);
		if (selection->by_task) {
			kind->pid = tc_format_field(format, "pid");
			kind->next_pid = tc_format_field(format, "next_pid");
		}
		if (tc_catalog_by_id(catalog, format->id) != format)
			continue;
		source->sieve.rules[format->id] = sieve_rule(source, format);
		if (source->ranges && !kind->follows_its_event)
			source->ranges[format->id] = tc_filter_range(source->filter, format);
	}
	source->kinds[catalog->format_count].verdict = tc_filter_verdict(source->filter, NULL);
	source->sieve.keeps = sieve_keeps;
	source->sieve.context = source;
}

static int add_buffers(struct tc_selection *selection, struct tc_error *err)
{
	selection->buffers = calloc(selection->buffer_count + 1, sizeof(*selection->buffers));
	if (!selection->buffers)
		return tc_fail_memory(err);
	for (size_t i = 0; i < selection->buffer_count; i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(selection->stream, i);

		selection->buffers[i].source = &selection->sources.items[buffer->trace->index];
		if (!(selection->buffers[i].latest = tc_allocate(buffer->info.cpus + 1, err)))
			return -1;
	}
	return 0;
}

static int set_up(struct tc_selection *selection, struct tc_error *err)
{
	const struct tc_criteria *criteria = selection->criteria;

	selection->buffer_count = tc_stream_buffer_count(selection->stream);
	selection->unwanted_flags = (criteria->no_hard_interrupts ? TC_FLAG_HARD_INTERRUPT : 0) |
				    (criteria->no_soft_interrupts ? TC_FLAG_SOFT_INTERRUPT : 0);
	selection->by_task = criteria->pids.count || criteria->comms.count;
	selection->sifts =
		criteria->filters.count || selection->by_task || selection->unwanted_flags;
	if (add_sources(selection, err))
		return -1;
	for (size_t i = 0; i < criteria->filters.count; i++)
		if (add_filter(selection, &criteria->filters.items[i], err))
			return -1;
	for (size_t i = 0; i < selection->sources.count; i++)
		study_kinds(selection, &selection->sources.items[i]);
	return add_buffers(selection, err);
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
	for (size_t i = 0; selection->buffers && i < selection->buffer_count; i++)
		free(selection->buffers[i].latest);
	free(selection->sources.items);
	free(selection->buffers);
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

const struct tc_criteria *tc_selection_criteria(const struct tc_selection *selection)
{
	return selection->criteria;
}

void tc_selection_prefer_kinds(struct tc_selection *selection,
			       bool (*wanted)(void *context, const struct tc_format *format),
			       void *context)
{
	/* Under a filter, a stack passes only if the event before it was seen to. */
	if (selection->sifts)
		return;
	selection->sifts = true;
	for (size_t s = 0; s < selection->sources.count; s++) {
		struct source *source = &selection->sources.items[s];
		const struct tc_catalog *catalog = source->trace->catalog;

		if (!wanted(context, NULL))
			source->kinds[catalog->format_count].verdict = TC_FILTER_NEVER;
		for (size_t i = 0; i < catalog->format_count; i++) {
			const struct tc_format *format = &catalog->formats[i];

			if (wanted(context, format))
				continue;
			source->kinds[format->index] = (struct kind){ TC_FILTER_NEVER };
			if (tc_catalog_by_id(catalog, format->id) == format)
				source->sieve.rules[format->id] = sieve_rule(source, format);
		}
	}
}

bool tc_selection_keeps_all(const struct tc_selection *selection)
{
	const struct tc_criteria *criteria = selection->criteria;

	return !selection->sifts && !criteria->cpus.count && !criteria->has_from &&
	       !criteria->has_to;
}

static bool in_range(const struct tc_criteria *criteria, const struct tc_event *event)
{
	return (!criteria->has_from || event->time >= criteria->from) &&
	       (!criteria->has_to || event->time <= criteria->to) &&
	       tc_criteria_want_cpu(criteria, event->cpu);
}

uint8_t tc_selection_judge(struct tc_selection *selection, const struct tc_event *event)
{
	const struct buffer *buffer = &selection->buffers[event->buffer->index];
	const struct source *source = buffer->source;
	const struct tc_filter_input record = { event->data, event->size, event->cpu, event->time };
	uint8_t *latest = &buffer->latest[event->cpu], verdict = 0;

	if (!event->data) {
		*latest = 0;
		return TC_PASSES_FILTERS |
		       (in_range(selection->criteria, event) ? TC_PASSES_ALL : 0);
	}
	if (source->by_name)
		tc_event_comm(event);
	if (kind_of(source, event->format)->follows_its_event &&
	    !(selection->narrowed && event->follows_skipped))
		verdict = *latest;
	if (passes_filters(source, event->format, &record))
		verdict |= TC_PASSES_FILTERS | (passes_tasks(source, event->format, &record) &&
								in_range(selection->criteria, event)
							? TC_PASSES_ALL
							: 0);
	return *latest = verdict;
}

static void narrow(struct tc_selection *selection)
{
	const struct tc_criteria *criteria = selection->criteria;
	struct tc_stream *stream = selection->stream;

	for (size_t i = 0; selection->sifts && i < selection->sources.count; i++)
		tc_stream_sift(stream, tc_stream_trace(stream, i),
			       &selection->sources.items[i].sieve);
	for (size_t i = 0; i < selection->buffer_count; i++)
		for (uint32_t cpu = 0; cpu < tc_stream_buffer(stream, i)->info.cpus; cpu++)
			if (!tc_criteria_want_cpu(criteria, cpu))
				tc_stream_skip_cpu(stream, tc_stream_buffer(stream, i), cpu);
	if (criteria->has_from || criteria->has_to)
		tc_stream_set_range(stream, criteria->has_from ? criteria->from : 0,
				    criteria->has_to ? criteria->to : UINT64_MAX);
	selection->narrowed = true;
	selection->needs_no_judging = !selection->sifts;
}

static inline const struct tc_event *next_event(struct tc_selection *selection)
{
	const struct tc_event *event = tc_stream_next(selection->stream);

	if (TC_LIKELY(event))
		tc_naming_see(event);
	return event;
}

/* Apart, so that a walk over everything does not pay for this one's registers. */
static __attribute__((noinline)) const struct tc_event *next_kept(struct tc_selection *selection)
{
	const struct tc_event *event;

	if (!selection->narrowed)
		narrow(selection);
	while ((event = next_event(selection)) &&
	       !(tc_selection_judge(selection, event) & TC_PASSES_ALL))
		;
	return event;
}

const struct tc_event *tc_selection_next(struct tc_selection *selection)
{
	return selection->needs_no_judging ? next_event(selection) : next_kept(selection);
}

void tc_selection_check_names(const struct tc_selection *selection, const struct tc_log *log)
{
	for (size_t i = 0; i < selection->criteria->comms.count; i++) {
		struct tc_suggestion suggestion = { selection->criteria->comms.items[i] };
		const char *cut = NULL;
		bool seen = false;

		for (size_t s = 0; s < selection->sources.count; s++) {
			const struct tc_map *names =
				&selection->sources.items[s].trace->catalog->tasks.by_text;

			for (size_t n = 0; n < names->capacity; n++) {
				const struct tc_comm *comm = names->slots[n].value;

				if (!comm)
					continue;
				seen |= strcmp(comm->name, suggestion.typed) == 0;
				if (comm->name_size == TC_COMM_SIZE - 1 &&
				    tc_starts_with(suggestion.typed, comm->name))
					cut = comm->name;
				tc_suggestion_offer(&suggestion, comm->name);
			}
		}
		if (!seen && (cut || suggestion.best))
			tc_warn(log, "no task named '%s' was seen: did you mean '%s'?",
				suggestion.typed, cut ? cut : suggestion.best);
		else if (!seen)
			tc_warn(log, "no task named '%s' was seen", suggestion.typed);
	}
}
