/* The page itself, and the data that lets it work without a server. */
#include <inttypes.h>

#include "export/assets.h"
#include "export/quote.h"
#include "view/view.h"

/* With these, and the limit on tasks, an offline page stays under 5 MB. */
#define SPAN_SLICES 45000
#define SPAN_EVENTS 6000
#define INCIDENTS 4
#define INCIDENT_SLICES 3000
#define INCIDENT_EVENTS 400
/* A span of more chunks is taken from the coarse tiles. */
#define MOST_EXACT_CHUNKS 4

extern const char tc_view_markup[], tc_view_style[], tc_view_data_script[],
	tc_view_timeline_script[], tc_view_panel_script[], tc_view_main_script[];

TC_EMBED(tc_view_markup, "view/page/view.html");
TC_EMBED(tc_view_style, "view/page/view.css");
TC_EMBED(tc_view_data_script, "view/page/data.js");
TC_EMBED(tc_view_timeline_script, "view/page/timeline.js");
TC_EMBED(tc_view_panel_script, "view/page/panel.js");
TC_EMBED(tc_view_main_script, "view/page/main.js");

static void add_start(struct tc_buf *out)
{
	tc_buf_printf(out, "%s<style>\n%s</style>\n", tc_view_markup, tc_view_style);
}

static void add_scripts(struct tc_buf *out)
{
	tc_buf_printf(out, "<script>\n%s%s%s%s</script>\n", tc_view_data_script,
		      tc_view_timeline_script, tc_view_panel_script, tc_view_main_script);
}

void tc_view_page(struct tc_buf *out)
{
	add_start(out);
	add_scripts(out);
}

/* With more lanes than slices allowed, those of CPUs matter most. */
static void drop_task_lanes(struct tc_tile *tile, size_t most_slices)
{
	for (size_t i = 0; i < tile->lanes.capacity && tile->slices > most_slices; i++) {
		struct tc_view_lane *lane = tile->lanes.slots[i].value;

		if (lane && tile->lanes.slots[i].key >> 48 >= TC_VIEW_STATES) {
			tile->slices -= lane->slices.count;
			free(lane->slices.items);
			free(tc_map_remove(&tile->lanes, tile->lanes.slots[i--].key));
		}
	}
}

static int add_piece(struct tc_viewer *view, uint64_t from, uint64_t to, size_t most_slices,
		     size_t most_events, struct tc_buf *out, struct tc_error *err)
{
	struct tc_index *index = &view->index;
	const bool is_short =
		tc_index_chunk_at(index, to) - tc_index_chunk_at(index, from) < MOST_EXACT_CHUNKS;
	const struct tc_window window = { from, to,
					  is_short ? 0 : (to - from) / TC_OVERVIEW_PIXELS };
	TC_AUTO(tc_tile_free) struct tc_tile tile = { 0 };
	unsigned shift = tc_shift_of(window.pixel);

	if (tc_index_window(index, &window, &tile, err))
		return -1;
	while (tile.slices > most_slices && (to - from) >> shift)
		tc_tile_coarsen(&tile, ++shift);
	drop_task_lanes(&tile, most_slices);
	tc_buf_printf(out,
		      "{\"from\":%" PRId64 ",\"to\":%" PRId64 ",\"cell\":%" PRIu64 ",\"window\":",
		      tc_view_time(view, from), tc_view_time(view, to), UINT64_C(1) << shift);
	tc_view_lanes(view, &tile, out);
	tc_buf_add_text(out, ",\n\"list\":");
	return tc_view_events(view,
			      &(struct tc_event_query){ from, to, .count = most_events,
							.criteria = view->criteria,
							.most_bytes = most_events * 200 },
			      out, err);
}

/* It stays within FROM and TO, since what lies outside was not meant to be passed on. */
static int add_incident(struct tc_viewer *view, uint64_t from, uint64_t to,
			const struct tc_view_incident *incident, struct tc_buf *out,
			struct tc_error *err)
{
	const uint64_t end = incident->start + incident->duration, margin = incident->duration / 4;
	TC_AUTO_BUF struct tc_buf why = { 0 };
	struct tc_error unanswered;

	tc_buf_add_text(out, ",\n");
	if (add_piece(view, incident->start - TC_MIN(margin, incident->start - from),
		      TC_MIN(end + margin, to), INCIDENT_SLICES, INCIDENT_EVENTS, out, err))
		return -1;
	if (tc_view_explain(view, incident->task, incident->start, end, &why, &unanswered) == 0 &&
	    why.size < 100 * TC_KIB) {
		tc_buf_printf(out, ",\"whyKey\":\"%" PRIu32 ",%" PRId64 ",%" PRId64 "\",\"why\":",
			      incident->task, tc_view_time(view, incident->start),
			      tc_view_time(view, end));
		/* As a string, since its times can have more digits than a script's numbers. */
		tc_quote_script(out,
				(struct tc_bytes){ (const uint8_t *)why.data, (uint32_t)why.size });
	}
	tc_buf_add_char(out, '}');
	return 0;
}

/* The worst of each kind that is a delay, in the order of how much they say. */
static int add_incidents(struct tc_viewer *view, uint64_t from, uint64_t to, struct tc_buf *out,
			 struct tc_error *err)
{
	static const size_t kinds[] = { TC_LATENCY_WAKEUP, TC_VIEW_STEAL,      TC_LATENCY_RUNQUEUE,
					TC_LATENCY_IRQ,	   TC_LATENCY_SOFTIRQ, TC_LATENCY_BLOCK,
					TC_LATENCY_LOCK,   TC_LATENCY_KVM,     TC_LATENCY_FUNCTION,
					TC_LATENCY_SYSCALL };
	const struct tc_legend *legend = &view->index.legend;
	size_t count = 0;

	for (size_t i = 0; i < TC_COUNT(kinds); i++) {
		for (size_t at = kinds[i]; at < legend->rankings.count && count < INCIDENTS;
		     at += TC_VIEW_STEAL + 1) {
			const struct tc_view_incident *worst = legend->rankings.items[at].worst;

			if (!worst->duration || worst->start < from ||
			    worst->start + worst->duration > to)
				continue;
			if (add_incident(view, from, to, worst, out, err))
				return -1;
			count++;
		}
	}
	return 0;
}

int tc_view_offline_page(struct tc_viewer *view, uint64_t from, uint64_t to,
			 const struct tc_buf *sheets, struct tc_buf *out, struct tc_error *err)
{
	struct tc_index *index = &view->index;

	if (tc_index_reach(index, to, SIZE_MAX, err))
		return -1;
	from = TC_MAX(from, index->extent.first_time);
	to = TC_MAX(TC_MIN(to, index->extent.last_time), from);
	add_start(out);
	tc_buf_add_text(out, "<script id=\"offline\" type=\"application/json\">{\"about\":");
	if (tc_view_about(view, from, to, out, err))
		return -1;
	tc_buf_add_text(out, ",\n\"sheets\":");
	if (sheets)
		tc_buf_add(out, sheets->data, sheets->size);
	else if (tc_view_summary(view, from, to, out, err))
		return -1;
	tc_buf_add_text(out, ",\n\"pieces\":[");
	if (add_piece(view, from, to, SPAN_SLICES, SPAN_EVENTS, out, err))
		return -1;
	tc_buf_add_char(out, '}');
	if (add_incidents(view, from, to, out, err))
		return -1;
	tc_buf_add_text(out, "]}</script>\n");
	add_scripts(out);
	return tc_buf_check(out, err);
}
