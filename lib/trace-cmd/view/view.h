/*
 * The viewer: what its page can ask about a set of traces. The answers are JSON, in which times are
 * counted from the first event, so that a script's numbers can hold them.
 */
#pragma once

#include "analysis/flame.h"
#include "analysis/summary.h"
#include "render/renderer.h"
#include "view/index.h"

struct tc_viewer {
	struct tc_index index;
	const struct tc_render_options *layout; /* of the event list */
	const struct tc_log *log;
	struct tc_criteria criteria; /* of tc_view_select */
};

/* The arguments are lent. IDENTITY is as for tc_index_file_open. Close it after a failure too. */
int tc_view_open(struct tc_viewer *view, struct tc_stream *stream, const struct tc_buf *identity,
		 const struct tc_render_options *layout, const struct tc_log *log,
		 struct tc_error *err);
void tc_view_close(struct tc_viewer *view);
/* For an offline page that holds nothing else. Call it first, on a view that has no identity. */
int tc_view_select(struct tc_viewer *view, const struct tc_criteria *criteria,
		   struct tc_error *err);

static inline int64_t tc_view_time(const struct tc_viewer *view, uint64_t time)
{
	return (int64_t)(time - view->index.extent.first_time);
}

/* The machines and CPUs, how far the index has come, and a span's tasks and what stands out in it.
 */
int tc_view_about(struct tc_viewer *view, uint64_t from, uint64_t to, struct tc_buf *out,
		  struct tc_error *err);
/* The slices of TILE, with the texts of their labels. */
void tc_view_lanes(const struct tc_viewer *view, const struct tc_tile *tile, struct tc_buf *out);

struct tc_event_query {
	uint64_t from;	/* the first time that is wanted or, backwards, the first that is not */
	uint64_t until; /* forwards: the last that is wanted */
	bool backwards;
	size_t count; /* more are given if they have the same time */
	struct tc_criteria criteria;
	const char *search; /* text that the line must hold, in any letter case; may be NULL */
	size_t most_bytes;  /* forwards, it stops early after so much text; 0 for no limit */
};

/* Lines as `report` prints them. After a second it stops, and says where to go on. */
int tc_view_events(struct tc_viewer *view, const struct tc_event_query *query, struct tc_buf *out,
		   struct tc_error *err);
/* The JSON of `explain` for that span of the task with this id. Its times are the trace's own. */
int tc_view_explain(struct tc_viewer *view, uint64_t task, uint64_t from, uint64_t to,
		    struct tc_buf *out, struct tc_error *err);
/* The tables of `summary` for a span. */
int tc_view_summary(struct tc_viewer *view, uint64_t from, uint64_t to, struct tc_buf *out,
		    struct tc_error *err);
void tc_view_sheets(const struct tc_summary *summary, struct tc_buf *out);
/* Appends an SVG. */
int tc_view_flame(struct tc_viewer *view, uint64_t from, uint64_t to, enum tc_flame_weight weight,
		  struct tc_buf *out, struct tc_error *err);
/* Gives a descriptor of a nameless trace.dat that holds that span of one trace, or -1. */
int tc_view_cut(struct tc_viewer *view, size_t trace, uint64_t from, uint64_t to,
		struct tc_error *err);

/* The page that asks a server for all of the above. */
void tc_view_page(struct tc_buf *out);
/*
 * The same page with a span built in, and the worst incidents of that in full detail. SHEETS is the
 * result of tc_view_sheets, or NULL to have those of the span made. It stays under 5 MB.
 */
int tc_view_offline_page(struct tc_viewer *view, uint64_t from, uint64_t to,
			 const struct tc_buf *sheets, struct tc_buf *out, struct tc_error *err);
