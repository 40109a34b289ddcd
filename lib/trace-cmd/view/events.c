/* The event list: report's lines from any moment, forwards or backwards. */
#include <inttypes.h>

#include "base/io.h"
#include "export/quote.h"
#include "view/view.h"

#define PATIENCE_NS TC_NS_PER_SECOND
/* Backwards, lines are made for this part of a chunk at first, and then for ever more. */
#define FIRST_TRY_DIVISOR 256

struct line {
	uint64_t time;
	char *json;
};

struct lines {
	struct line *items;
	size_t count, capacity;
};

struct search {
	struct tc_viewer *view;
	const struct tc_event_query *query;
	uint64_t deadline;
	struct lines found;
	uint64_t resume; /* where the next request goes on */
	bool has_more;
};

static void drop_first(struct lines *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(lines->items[i].json);
	lines->count -= count;
	if (count)
		memmove(lines->items, lines->items + count, lines->count * sizeof(*lines->items));
}

static void free_lines(struct lines *lines)
{
	drop_first(lines, lines->count);
	free(lines->items);
}

/* Lines of one time stay together. */
static void keep_last(struct lines *lines, size_t count)
{
	size_t first = lines->count - TC_MIN(lines->count, count);

	while (first && lines->items[first - 1].time == lines->items[first].time)
		first--;
	drop_first(lines, first);
}

static bool add_line(const struct search *search, struct tc_renderer *renderer,
		     const struct tc_scene *scene, struct tc_buf *text, struct lines *lines)
{
	TC_AUTO_BUF struct tc_buf json = { 0 };
	const struct tc_event *event = scene->event;
	const uint64_t time = event->time;
	struct line *line;

	tc_buf_printf(&json, "[%" PRId64 ",%zu,%" PRIu32 ",%" PRIu64 ",",
		      tc_view_time(search->view, time), scene->machine->index, event->cpu,
		      scene->task ? scene->task->id : 0);
	text->size = 0;
	tc_render_event(renderer, event, text);
	text->size -= text->size && text->data[text->size - 1] == '\n';
	if (search->query->search && !strcasestr(tc_buf_text(text), search->query->search))
		return !text->failed;
	tc_quote_script(&json, (struct tc_bytes){ (const uint8_t *)tc_buf_text(text),
						  (uint32_t)text->size });
	tc_buf_add_text(&json, scene->task && scene->kind->role == TC_ROLE_STACK ? ",1]" : "]");
	if (!(line = TC_PUSH(lines)))
		return false;
	*line = (struct line){ time, tc_buf_take(&json) };
	return line->json != NULL;
}

static int walk(struct search *search, struct tc_model *model, struct tc_renderer *renderer,
		uint64_t from, uint64_t to, struct lines *lines, struct tc_error *err)
{
	const struct tc_event_query *query = search->query;
	struct tc_stream *stream = search->view->index.stream;
	TC_AUTO_BUF struct tc_buf text = { 0 };
	uint64_t latest = 0, count = 0, bytes = 0;

	for (const struct tc_event *event; (event = tc_stream_next(stream)) && event->time <= to;) {
		const struct tc_scene *scene;

		if (!query->backwards && event->time > latest && event->time > from &&
		    (lines->count >= query->count ||
		     (query->most_bytes && bytes > query->most_bytes) ||
		     (++count % 1024 == 0 && tc_monotonic_ns() > search->deadline))) {
			search->has_more = true;
			search->resume = event->time;
			break;
		}
		latest = event->time;
		scene = tc_model_add(model, event);
		if (latest < from || !scene->selected)
			continue;
		if (!add_line(search, renderer, scene, &text, lines))
			return tc_fail_memory(err);
		bytes += text.size;
		if (query->backwards && lines->count > 4 * query->count && lines->count % 1024 == 0)
			keep_last(lines, query->count);
	}
	return 0;
}

/* Both times are included. */
static int collect(struct search *search, uint64_t from, uint64_t to, struct lines *lines,
		   struct tc_error *err)
{
	struct tc_index *index = &search->view->index;
	struct tc_selection *selection = NULL;
	struct tc_renderer *renderer = NULL;
	struct tc_model *model = NULL;
	int result = -1;

	if ((selection = tc_selection_new(index->stream, &search->query->criteria, err)) &&
	    (model = tc_index_model(index, selection, err)) &&
	    !tc_index_seek(index, model, tc_index_chunk_at(index, from), err) &&
	    (renderer = tc_renderer_new(search->view->layout, index->stream, err)))
		result = walk(search, model, renderer, from, to, lines, err);
	tc_renderer_free(renderer);
	tc_model_free(model);
	tc_selection_free(selection);
	return result;
}

static int collect_backwards(struct search *search, struct tc_error *err)
{
	const struct tc_index *index = &search->view->index;
	uint64_t end = TC_MIN(search->query->from, index->extent.last_time + 1),
		 divisor = FIRST_TRY_DIVISOR;

	for (; end > index->extent.first_time && search->found.count < search->query->count &&
	       tc_monotonic_ns() < search->deadline;
	     divisor = TC_MAX(divisor / 16, 1)) {
		const size_t chunk = tc_index_chunk_at(index, end - 1);
		const uint64_t start =
			TC_MAX(tc_index_start_of(index, chunk), index->extent.first_time);
		const uint64_t length =
			TC_MIN(tc_index_start_of(index, chunk + 1), index->extent.last_time + 1) -
			start;
		const uint64_t from = end - TC_MIN(end - start, length / divisor + 1);
		TC_AUTO(free_lines) struct lines earlier = { 0 };
		const struct lines later = search->found;

		if (collect(search, from, end - 1, &earlier, err))
			return -1;
		for (size_t i = 0; i < later.count; i++) {
			if (!TC_PUSH(&earlier))
				return tc_fail_memory(err);
			earlier.items[earlier.count - 1] =
				(struct line){ later.items[i].time, TC_TAKE(later.items[i].json) };
		}
		search->found = earlier;
		earlier = later;
		end = from;
	}
	keep_last(&search->found, search->query->count);
	search->resume = search->found.count && search->found.count >= search->query->count
				 ? search->found.items[0].time
				 : end;
	search->has_more = search->resume > index->extent.first_time;
	return 0;
}

int tc_view_events(struct tc_viewer *view, const struct tc_event_query *query, struct tc_buf *out,
		   struct tc_error *err)
{
	struct search search = { view, query };
	int result;

	if (tc_index_reach(&view->index, query->from, 1, err))
		return -1;
	search.deadline = tc_monotonic_ns() + PATIENCE_NS;
	result = query->backwards ? collect_backwards(&search, err)
				  : collect(&search, query->from, query->until, &search.found, err);
	tc_buf_add_text(out, "{\"events\":[");
	for (size_t i = 0; !result && i < search.found.count; i++)
		tc_buf_printf(out, "%s%s", i ? ",\n" : "", search.found.items[i].json);
	if (search.has_more)
		tc_buf_printf(out, "],\"resume\":%" PRId64 "}", tc_view_time(view, search.resume));
	else
		tc_buf_add_text(out, "],\"resume\":null}");
	free_lines(&search.found);
	return result ? -1 : tc_buf_check(out, err);
}
