/* The half of rendering that sees events in order. */
#include <inttypes.h>

#include "base/text.h"
#include "render/color.h"
#include "render/line.h"
#include "render/wakeups.h"
#include "stream/naming.h"

/*
 * How the lines of one pid start, under one of its names. A piece stays until the end, as other
 * threads may be printing it.
 */
struct label {
	const struct tc_comm *comm;
	struct tc_piece *piece;
	struct label *other; /* of the same pid */
};

struct cpu_state {
	/* Of its latest event. It holds while the pid and the count of changed names do. */
	const struct tc_piece *label;
	uint64_t name_changes;
	int32_t pid;
	uint64_t time;
};

struct trace_state {
	struct tc_tep *tep;
	struct tc_arguments *arguments;
};

struct buffer_state {
	const struct tc_trace_buffer *buffer;
	struct tc_body_source source; /* bodies point to it, so no buffer is added after an event */
	struct tc_line_kind **kinds;  /* by the format's index; the last is for no format */
	struct tc_map labels;	      /* by pid */
	struct cpu_state *cpus;
	struct tc_buf prefix;
};

struct tc_renderer {
	const struct tc_render_options *options;
	struct tc_stream *stream;
	struct tc_patterns raw, unhandled;
	struct tc_map traces; /* by the trace's index */
	TC_ARRAY(struct buffer_state) buffers;
	bool watches_cpus;
	bool has_previous;
	uint64_t previous_time;
	struct tc_wakeups wakeups;
};

/* Lends the entry of TRACE, which is added when its first buffer is. */
static struct trace_state *trace_state_of(struct tc_renderer *renderer,
					  const struct tc_trace *trace, struct tc_error *err)
{
	const struct tc_plugins *plugins = renderer->options->plugins;
	struct trace_state *state = tc_map_obtain(&renderer->traces, trace->index, sizeof(*state));

	if (!state) {
		tc_fail_memory(err);
		return NULL;
	}
	if (!state->arguments && !(state->arguments = tc_arguments_new(trace->catalog, err)))
		return NULL;
	if (!state->tep && plugins && plugins->foreign_count &&
	    !(state->tep = tc_tep_new(trace->catalog, plugins, TC_TEP_FOREIGN_PLUGINS, err)))
		return NULL;
	return state;
}

static void free_trace_state(void *item)
{
	struct trace_state *state = item;

	tc_tep_free(state->tep);
	tc_arguments_free(state->arguments);
	free(state);
}

bool tc_renderer_names_files(const struct tc_renderer *renderer)
{
	return renderer->buffers.count &&
	       renderer->buffers.items[renderer->buffers.count - 1].buffer->trace->file_index;
}

static const char *buffer_name(const struct tc_renderer *renderer,
			       const struct tc_trace_buffer *buffer)
{
	if (*buffer->info.name || !tc_renderer_names_files(renderer))
		return buffer->info.name;
	return basename(buffer->trace->path);
}

static int set_prefixes(struct tc_renderer *renderer, struct tc_error *err)
{
	size_t width = 0;

	for (size_t i = 0; i < renderer->buffers.count; i++)
		width = TC_MAX(width,
			       strlen(buffer_name(renderer, renderer->buffers.items[i].buffer)));
	for (size_t i = 0; width && i < renderer->buffers.count; i++) {
		struct buffer_state *state = &renderer->buffers.items[i];
		const char *name = buffer_name(renderer, state->buffer);

		state->prefix.size = 0;
		tc_buf_fill(&state->prefix, ' ', width - strlen(name));
		tc_add_printable(&state->prefix, name, strlen(name));
		tc_buf_add_text(&state->prefix, *name ? ": " : "  ");
		if (tc_buf_check(&state->prefix, err))
			return -1;
	}
	return 0;
}

static int add_buffer(struct tc_renderer *renderer, const struct tc_trace_buffer *buffer,
		      struct tc_error *err)
{
	const struct trace_state *trace = trace_state_of(renderer, buffer->trace, err);
	struct buffer_state *state;

	if (!trace)
		return -1;
	state = TC_PUSH(&renderer->buffers);
	if (!state)
		return tc_fail_memory(err);
	state->buffer = buffer;
	state->source = (struct tc_body_source){ .catalog = buffer->trace->catalog,
						 .options = renderer->options,
						 .raw = &renderer->raw,
						 .unhandled = &renderer->unhandled,
						 .stream = renderer->stream,
						 .tep = trace->tep,
						 .arguments = trace->arguments };
	state->kinds = tc_allocate((state->source.catalog->format_count + 1) * sizeof(void *), err);
	state->cpus = tc_allocate((buffer->info.cpus + 1) * sizeof(*state->cpus), err);
	return state->kinds && state->cpus ? 0 : -1;
}

static int set_up(struct tc_renderer *renderer, struct tc_error *err)
{
	const struct tc_render_options *options = renderer->options;

	renderer->watches_cpus =
		options->page_starts || options->record_places || options->check_times;
	if (tc_patterns_compile(&renderer->raw, &options->raw_events, err) ||
	    tc_patterns_compile(&renderer->unhandled, &options->unhandled_events, err))
		return -1;
	for (size_t i = 0; i < tc_stream_buffer_count(renderer->stream); i++)
		if (add_buffer(renderer, tc_stream_buffer(renderer->stream, i), err))
			return -1;
	if (options->wakeup_latencies &&
	    tc_wakeups_observe(&renderer->wakeups, options->wakeup_latencies, err))
		return -1;
	return set_prefixes(renderer, err);
}

struct tc_renderer *tc_renderer_new(const struct tc_render_options *options,
				    struct tc_stream *stream, struct tc_error *err)
{
	struct tc_renderer *renderer = tc_allocate(sizeof(*renderer), err);

	if (!renderer)
		return NULL;
	renderer->options = options;
	renderer->stream = stream;
	if (set_up(renderer, err) == 0)
		return renderer;
	tc_renderer_free(renderer);
	return NULL;
}

static void free_kind(struct tc_line_kind *kind)
{
	if (kind) {
		tc_body_free(&kind->body);
		free(kind->name);
	}
	free(kind);
}

static void free_label(void *item)
{
	for (struct label *label = item, *other; label; label = other) {
		other = label->other;
		free(label->piece);
		free(label);
	}
}

void tc_renderer_free(struct tc_renderer *renderer)
{
	if (!renderer)
		return;
	for (size_t i = 0; i < renderer->buffers.count; i++) {
		struct buffer_state *state = &renderer->buffers.items[i];

		for (size_t k = 0; state->kinds && k <= state->source.catalog->format_count; k++)
			free_kind(state->kinds[k]);
		free(state->kinds);
		tc_body_source_free(&state->source);
		tc_map_free(&state->labels, free_label);
		free(state->cpus);
		tc_buf_free(&state->prefix);
	}
	free(renderer->buffers.items);
	tc_map_free(&renderer->traces, free_trace_state);
	tc_patterns_free(&renderer->raw);
	tc_patterns_free(&renderer->unhandled);
	free(renderer);
}

const struct tc_render_options *tc_renderer_options(const struct tc_renderer *renderer)
{
	return renderer->options;
}

static __attribute__((noinline)) struct tc_line_kind *
make_kind(const struct tc_render_options *options, struct buffer_state *state,
	  const struct tc_event *event)
{
	const struct tc_format *format = event->format;
	struct tc_line_kind *kind = calloc(1, sizeof(*kind));

	if (!kind || !tc_body_init(&kind->body, &state->source, format) ||
	    !(kind->name = tc_piece_for_name(options, format ? format->name : "unknown"))) {
		free_kind(kind);
		return NULL;
	}
	if (!format)
		tc_warn(options->log, "%s has events with no format, the first with id %" PRIu16,
			state->buffer->trace->path,
			tc_common_type(event->data, state->source.catalog->big_endian));
	kind->counts_nanoseconds = state->buffer->in_nanoseconds;
	kind->in_order = kind->body.foreign || options->record_places ||
			 (options->wakeup_latencies && tc_wakeups_concern(format));
	return kind;
}

static __attribute__((noinline)) const struct tc_piece *
find_label(const struct tc_render_options *options, struct buffer_state *state,
	   const struct tc_event *event, int32_t pid)
{
	const struct tc_comm *comm = tc_event_comm(event);
	struct label *first = tc_map_get(&state->labels, (uint32_t)pid), *label = first;

	while (label && label->comm != comm)
		label = label->other;
	if (label)
		return label->piece;
	label = malloc(sizeof(*label));
	if (!label || !tc_map_put(&state->labels, (uint32_t)pid, label)) {
		free(label);
		return NULL;
	}
	*label = (struct label){ comm,
				 tc_piece_for_task(options, tc_buf_text(&state->prefix), comm, pid),
				 first };
	return label->piece;
}

static inline bool fill_line(struct tc_renderer *renderer, struct buffer_state *state,
			     const struct tc_event *event, struct tc_line *line)
{
	struct tc_catalog *catalog = state->source.catalog;
	struct tc_line_kind **kind =
		&state->kinds[event->format ? event->format->index : catalog->format_count];
	const int32_t pid = tc_common_pid(event->data, catalog->big_endian);
	struct cpu_state *cpu = &state->cpus[event->cpu];

	if (TC_UNLIKELY(!*kind) && !(*kind = make_kind(renderer->options, state, event)))
		return false;
	line->kind = *kind;
	if (TC_UNLIKELY(cpu->pid != pid || cpu->name_changes != catalog->tasks.changes ||
			!cpu->label)) {
		cpu->label = find_label(renderer->options, state, event, pid);
		cpu->name_changes = catalog->tasks.changes;
		cpu->pid = pid;
	}
	line->task = cpu->label;
	line->record = (struct tc_record){ .data = event->data,
					   .size = event->size,
					   .cpu = event->cpu,
					   .time = event->time - renderer->options->origin };
	tc_body_note(&line->kind->body, &line->record);
	return line->task;
}

/* Times are rounded before they are compared, so that the column adds up to what lines show. */
static int64_t next_delta(struct tc_renderer *renderer, const struct tc_line *line)
{
	uint64_t time = line->record.time;
	int64_t delta;

	if (line->kind->counts_nanoseconds && !renderer->options->nanoseconds)
		time = (time + TC_NS_PER_US / 2) / TC_NS_PER_US * TC_NS_PER_US;
	delta = renderer->has_previous ? (int64_t)(time - renderer->previous_time) : TC_NO_DELTA;
	renderer->has_previous = true;
	renderer->previous_time = time;
	return delta;
}

static void print_loss(const struct tc_render_options *options, const struct buffer_state *state,
		       const struct tc_event *event, struct tc_buf *out)
{
	tc_buf_printf(out, "%s%sCPU:%" PRIu32 " [", tc_buf_text(&state->prefix),
		      options->color ? TC_COLOR_LOSS : "", event->cpu);
	if (event->lost != TC_LOST_UNKNOWN)
		tc_buf_printf(out, "%" PRId64 " ", event->lost);
	tc_buf_printf(out, "EVENTS DROPPED]%s\n", options->color ? TC_COLOR_OFF : "");
}

/* Marks a page's start and checks the time. Gives the time since the page's previous event. */
static uint64_t watch_cpu(const struct tc_render_options *options, struct buffer_state *state,
			  const struct tc_event *event, struct tc_buf *out)
{
	struct cpu_state *cpu = &state->cpus[event->cpu];
	const uint64_t page_time = tc_load64(event->page, state->source.catalog->big_endian);
	uint64_t delta;

	if (options->check_times && event->time < cpu->time)
		tc_warn(options->log,
			"%s: time runs backwards on CPU %" PRIu32 ", from %" PRIu64 " to %" PRIu64,
			state->buffer->trace->path, event->cpu, cpu->time, event->time);
	if (event->starts_page && options->page_starts) {
		tc_buf_printf(out, "%sCPU:%" PRIu32 " [SUBBUFFER START]",
			      tc_buf_text(&state->prefix), event->cpu);
		if (options->record_places)
			tc_buf_printf(out, " [%" PRIu64 ":0x%" PRIx64 "]", page_time,
				      event->offset - event->page_offset);
		tc_buf_add_char(out, '\n');
	}
	delta = event->starts_page || !cpu->time ? 0 : event->time - cpu->time;
	cpu->time = event->time;
	return delta;
}

static __attribute__((noinline)) void print_in_order(struct tc_renderer *renderer,
						     const struct tc_event *event,
						     const struct tc_line *line, uint64_t delta,
						     struct tc_buf *out)
{
	const struct tc_render_options *options = renderer->options;

	tc_line_print(options, line, out);
	if (out->failed)
		return;
	out->size--;
	tc_wakeups_show(&renderer->wakeups, line->record.time, out);
	if (options->record_places)
		tc_buf_printf(out, " [%" PRIu64 ":0x%" PRIx32 ":%" PRIu32 "]", delta,
			      event->page_offset, event->size);
	tc_buf_add_char(out, '\n');
}

bool tc_renderer_note(struct tc_renderer *renderer, const struct tc_event *event,
		      struct tc_line *line, struct tc_buf *text)
{
	const struct tc_render_options *options = renderer->options;
	struct buffer_state *state = &renderer->buffers.items[event->buffer->index];
	uint64_t delta_on_cpu = 0;

	if (TC_UNLIKELY(!event->data)) {
		print_loss(options, state, event, text);
		return false;
	}
	if (TC_UNLIKELY(renderer->watches_cpus))
		delta_on_cpu = watch_cpu(options, state, event, text);
	if (TC_UNLIKELY(!fill_line(renderer, state, event, line))) {
		text->failed = true;
		return false;
	}
	if (TC_UNLIKELY(options->time_deltas))
		line->delta = next_delta(renderer, line);
	if (TC_LIKELY(!line->kind->in_order))
		return true;
	print_in_order(renderer, event, line, delta_on_cpu, text);
	return false;
}

void tc_render_event(struct tc_renderer *renderer, const struct tc_event *event, struct tc_buf *out)
{
	struct tc_line line;

	if (tc_renderer_note(renderer, event, &line, out))
		tc_line_print(renderer->options, &line, out);
}

void tc_render_body(struct tc_renderer *renderer, const struct tc_event *event, struct tc_buf *out)
{
	struct tc_line line;

	if (!event->data)
		return;
	if (fill_line(renderer, &renderer->buffers.items[event->buffer->index], event, &line))
		tc_line_print_body(renderer->options, &line, out);
	else
		out->failed = true;
}

void tc_render_prefix(const struct tc_renderer *renderer, const struct tc_trace_buffer *buffer,
		      struct tc_buf *out)
{
	tc_buf_add_text(out, tc_buf_text(&renderer->buffers.items[buffer->index].prefix));
}

void tc_render_ending(const struct tc_renderer *renderer, struct tc_buf *out)
{
	if (renderer->options->wakeup_latencies && !renderer->wakeups.all.count)
		tc_warn(renderer->options->log,
			"-w timed no wake-up: it needs sched_wakeup and sched_switch, while "
			"trace-cmd latency wakeup also takes sched_waking");
	tc_wakeups_summarize(&renderer->wakeups, out);
}
