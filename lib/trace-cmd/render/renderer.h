/* Events to lines of text, in the layout of `trace-cmd report`. */
#pragma once

#include "model/model.h"
#include "render/plugin/loader.h"
#include "stream/stream.h"

/* The zero value gives the default layout with every event as the kernel prints it. */
struct tc_render_options {
	/* NULL, or loaded with `none`: bodies are the kernel's text rather than upstream's. */
	const struct tc_plugins *plugins;
	/* Regular expressions for "name" or "system:name". */
	struct tc_strings raw_events, unhandled_events;
	bool raw; /* list the fields of every event */
	bool latency_layout;
	bool no_flags; /* as before upstream 3.2; the latency layout keeps them */
	bool nanoseconds;
	bool time_deltas;
	bool page_starts;
	bool record_places; /* each record's delta, offset and size */
	/* Not NULL: shows how long woken tasks waited, by this model. It must see every event. */
	struct tc_model *wakeup_latencies;
	bool check_times;
	uint64_t origin;   /* taken from every time */
	bool for_terminal; /* control characters are escaped */
	bool color;
	const struct tc_log *log;
};

struct tc_renderer;

/*
 * STREAM gives the names of buffers and files, and lets a call and its return share a line. Whoever
 * walks it follows the names of tasks, as a selection and a model do. OPTIONS is lent.
 */
struct tc_renderer *tc_renderer_new(const struct tc_render_options *options,
				    struct tc_stream *stream, struct tc_error *err);
void tc_renderer_free(struct tc_renderer *renderer);

/* Appends the line, or lines, of one event or loss. Lack of memory shows in `out->failed`. */
void tc_render_event(struct tc_renderer *renderer, const struct tc_event *event,
		     struct tc_buf *out);
/* Appends only what follows the event's name, with no final newline. */
void tc_render_body(struct tc_renderer *renderer, const struct tc_event *event, struct tc_buf *out);

/* Whether events come from several files. */
bool tc_renderer_names_files(const struct tc_renderer *renderer);
/* Appends the name that starts each line of this buffer, if lines have one. */
void tc_render_prefix(const struct tc_renderer *renderer, const struct tc_trace_buffer *buffer,
		      struct tc_buf *out);
/* Appends what follows the last event: the summary of wakeup latencies, if they were asked for. */
void tc_render_ending(const struct tc_renderer *renderer, struct tc_buf *out);
