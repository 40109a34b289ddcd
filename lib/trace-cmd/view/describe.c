/* The index, as the page wants it. */
#include <inttypes.h>

#include "export/quote.h"
#include "export/summary.h"
#include "render/number.h"
#include "stream/alignment.h"
#include "view/view.h"

int tc_view_open(struct tc_viewer *view, struct tc_stream *stream, const struct tc_buf *identity,
		 const struct tc_render_options *layout, const struct tc_log *log,
		 struct tc_error *err)
{
	view->layout = layout;
	view->log = log;
	return tc_index_open(&view->index, stream, identity, 0, err);
}

void tc_view_close(struct tc_viewer *view)
{
	tc_index_close(&view->index);
	tc_selection_free(view->index.selection);
}

int tc_view_select(struct tc_viewer *view, const struct tc_criteria *criteria, struct tc_error *err)
{
	view->criteria = *criteria;
	return (view->index.selection = tc_selection_new(view->index.stream, &view->criteria, err))
		       ? 0
		       : -1;
}

static void add_text(struct tc_buf *out, const char *before, const char *text)
{
	tc_buf_add_text(out, before);
	tc_quote_script(out, tc_text_bytes(text));
}

static void add_number(struct tc_buf *out, int64_t number)
{
	char *at = tc_buf_reserve(out, TC_NUMBER_ROOM + 1);

	if (at)
		tc_buf_commit(out, mempcpy(tc_put_signed(at, number), ",", 1));
}

static void add_machine(const struct tc_legend *legend, const struct tc_machine *machine,
			struct tc_buf *out)
{
	const struct tc_buf *kernel = tc_metadata_option(machine->trace->meta, TC_OPTION_UNAME);
	const char *separator = "";

	add_text(out, "{\"file\":", machine->trace->path);
	add_text(out, ",\"kernel\":", kernel ? tc_buf_text(kernel) : "");
	add_text(out, ",\"guest\":", machine->host ? machine->guest_name : "");
	tc_buf_printf(out, ",\"host\":%d,\"cpus\":[",
		      machine->host ? (int)machine->host->trace->index : -1);
	for (const struct tc_view_cpu *cpu = legend->cpus.items;
	     cpu && cpu < legend->cpus.items + legend->cpus.count; cpu++) {
		if (cpu->machine != machine->index || !(cpu->events || cpu->lost))
			continue;
		tc_buf_printf(out,
			      "%s[%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64
			      ",%" PRIu64 ",%" PRId32 "]",
			      separator, cpu->number, cpu->kinds, cpu->interrupt_levels,
			      cpu->events, cpu->busy, cpu->lost,
			      machine->cpus[cpu->number].host_thread);
		separator = ",";
	}
	tc_buf_add_text(out, "]}");
}

static bool lies_in(const struct tc_view_incident *incident, uint64_t from, uint64_t to)
{
	return incident->duration && incident->start >= from && incident->start <= to;
}

struct listed_task {
	uint64_t weight;
	size_t id;
};

static int compare_listed(const void *a, const void *b)
{
	const struct listed_task *left = a, *right = b;

	if (left->weight != right->weight)
		return left->weight > right->weight ? -1 : 1;
	return left->id < right->id ? -1 : 1;
}

/* Fills LIST, which has room for all, with those that the span needs. The most wanted come first if
 * there are too many. */
static size_t list_tasks(const struct tc_legend *legend, uint64_t from, uint64_t to,
			 struct listed_task *list)
{
	size_t count = 0;

	for (size_t id = 0; id < legend->tasks.count; id++) {
		const struct tc_view_task *task = &legend->tasks.items[id];

		list[id] =
			(struct listed_task){ task->kinds && task->first <= to && task->last >= from
						      ? task->run_time + 1
						      : 0,
					      id };
	}
	for (size_t i = 0; i < legend->rankings.count * TC_VIEW_WORST; i++) {
		const struct tc_view_incident *worst =
			&legend->rankings.items[i / TC_VIEW_WORST].worst[i % TC_VIEW_WORST];

		if (lies_in(worst, from, to) && worst->task < legend->tasks.count &&
		    legend->tasks.items[worst->task].name)
			list[worst->task].weight = UINT64_MAX;
	}
	for (size_t id = 0; id < legend->tasks.count; id++)
		if (list[id].weight)
			list[count++] = list[id];
	if (count > TC_VIEW_MOST_TASKS)
		qsort(list, count, sizeof(*list), compare_listed);
	return count;
}

static void add_tasks(const struct tc_viewer *view, uint64_t from, uint64_t to, struct tc_buf *out)
{
	const struct tc_legend *legend = &view->index.legend;
	TC_AUTO_FREE struct listed_task *list = calloc(legend->tasks.count + 1, sizeof(*list));
	const size_t count = list ? list_tasks(legend, from, to, list) : 0,
		     shown = TC_MIN(count, TC_VIEW_MOST_TASKS);

	out->failed |= !list;
	tc_buf_add_text(out, "\"tasks\":[");
	for (size_t i = 0; i < shown; i++) {
		const struct tc_view_task *task = &legend->tasks.items[list[i].id];
		const int64_t numbers[] = { (int64_t)list[i].id,
					    task->pid,
					    task->tgid,
					    task->machine,
					    (int64_t)task->run_time,
					    task->kinds,
					    task->depth,
					    task->kinds ? tc_view_time(view, task->first) : 0,
					    task->kinds ? tc_view_time(view, task->last) : 0 };

		tc_buf_add_text(out, i ? ",[" : "[");
		for (size_t n = 0; n < TC_COUNT(numbers); n++)
			add_number(out, numbers[n]);
		add_text(out, "", tc_legend_text(legend, task->name));
		tc_buf_add_char(out, ']');
	}
	tc_buf_printf(out, "],\"tasksLeftOut\":%zu", count - shown);
}

static void add_rankings(const struct tc_viewer *view, uint64_t from, uint64_t to,
			 struct tc_buf *out)
{
	const struct tc_legend *legend = &view->index.legend;
	const char *separator = "";

	tc_buf_add_text(out, "\"rankings\":[");
	for (size_t i = 0; i < legend->rankings.count; i++) {
		const struct tc_view_ranking *ranking = &legend->rankings.items[i];
		const enum tc_latency_kind kind = (enum tc_latency_kind)(i % (TC_VIEW_STEAL + 1));

		if (!ranking->worst[0].duration)
			continue;
		tc_buf_printf(out, "%s{\"machine\":%zu,\"count\":%" PRIu64 ",\"mean\":%" PRIu64,
			      separator, i / (TC_VIEW_STEAL + 1), ranking->count,
			      ranking->total / ranking->count);
		add_text(out, ",\"kind\":",
			 kind == TC_VIEW_STEAL ? "steal" : tc_latency_info(kind)->name);
		add_text(out, ",\"meaning\":",
			 kind == TC_VIEW_STEAL
				 ? "each wait of a vCPU behind one of the host's tasks"
				 : tc_latency_info(kind)->meaning);
		tc_buf_add_text(out, ",\"worst\":[");
		separator = "";
		for (const struct tc_view_incident *worst = ranking->worst;
		     worst < ranking->worst + TC_VIEW_WORST; worst++) {
			if (!lies_in(worst, from, to))
				continue;
			tc_buf_printf(out, "%s[%" PRId64 ",%" PRIu64 ",%" PRIu32 ",%" PRIu32,
				      separator, tc_view_time(view, worst->start), worst->duration,
				      worst->cpu, worst->task);
			add_text(out, ",", tc_legend_text(legend, worst->key));
			separator = ",";
			tc_buf_add_char(out, ']');
		}
		tc_buf_add_text(out, "]}");
		separator = ",";
	}
	tc_buf_add_char(out, ']');
}

int tc_view_about(struct tc_viewer *view, uint64_t from, uint64_t to, struct tc_buf *out,
		  struct tc_error *err)
{
	struct tc_index *index = &view->index;
	const struct tc_legend *legend = &index->legend;
	const uint64_t reached =
		TC_MIN(tc_index_start_of(index, tc_index_chunks(index)), index->extent.last_time);
	/* Making one does not disturb the pass. */
	struct tc_model *model = tc_model_new(index->stream, NULL, err);

	if (!model)
		return -1;
	/* The origin is a string, since it can have more digits than a script's numbers. */
	tc_buf_printf(out,
		      "{\"origin\":\"%" PRIu64 "\",\"span\":%" PRId64 ",\"reached\":%" PRId64
		      ",\"whole\":%s,\"nanoseconds\":%s",
		      index->extent.first_time, tc_view_time(view, index->extent.last_time),
		      TC_MAX(tc_view_time(view, reached), 0), index->is_whole ? "true" : "false",
		      tc_model_machine(model, 0)->in_nanoseconds ? "true" : "false");
	add_text(out, ",\"damage\":", legend->damage.message);
	add_text(out, ",\"alignment\":", tc_stream_alignment(index->stream).message);
	tc_buf_add_text(out, ",\"machines\":[");
	for (size_t i = 0; i < tc_model_machine_count(model); i++) {
		tc_buf_add_text(out, i ? "," : "");
		add_machine(legend, tc_model_machine(model, i), out);
	}
	tc_model_free(model);
	tc_buf_add_text(out, "],\"counters\":[");
	for (size_t i = 0; i < legend->counters.count; i++) {
		tc_buf_printf(out, "%s[%" PRIu64, i ? "," : "", legend->counters.items[i].key);
		add_text(out, ",", tc_legend_text(legend, (uint32_t)legend->counters.items[i].key));
		tc_buf_add_char(out, ']');
	}
	tc_buf_add_text(out, "],");
	add_tasks(view, from, to, out);
	tc_buf_add_char(out, ',');
	add_rankings(view, from, to, out);
	tc_buf_add_char(out, '}');
	return tc_buf_check(out, err);
}

/* A slice is eight numbers. Its start is counted from the one before, to keep the text short. */
static void add_slices(const struct tc_viewer *view, uint64_t key, const struct tc_view_lane *lane,
		       struct tc_map *labels, struct tc_buf *out)
{
	uint64_t previous = view->index.extent.first_time;

	for (const struct tc_view_slice *slice = lane->slices.items;
	     slice && slice < lane->slices.items + lane->slices.count; slice++) {
		const uint64_t peak = key >> 48 == TC_VIEW_COUNTER ? slice->peak ^ UINT64_C(1) << 63
								   : slice->peak;
		const uint64_t numbers[] = { slice->start - previous,
					     slice->end - slice->start,
					     slice->busy,
					     peak,
					     slice->label,
					     slice->task,
					     slice->state,
					     slice->count };

		for (size_t i = 0; i < TC_COUNT(numbers); i++)
			add_number(out, (int64_t)numbers[i]);
		previous = slice->start;
		out->failed |= !tc_map_put(labels, slice->label, labels);
	}
	out->size -= lane->slices.count && !out->failed;
}

static int compare_keys(const void *a, const void *b)
{
	return ((const struct tc_map_slot *)a)->key < ((const struct tc_map_slot *)b)->key ? -1 : 1;
}

/* Gives the caller the entries in the order of their keys, or NULL. */
static struct tc_map_slot *sorted(const struct tc_map *map)
{
	struct tc_map_slot *slots = calloc(map->count + 1, sizeof(*slots));
	size_t count = 0;

	for (size_t i = 0; slots && i < map->capacity; i++)
		if (map->slots[i].value)
			slots[count++] = map->slots[i];
	if (slots)
		qsort(slots, count, sizeof(*slots), compare_keys);
	return slots;
}

void tc_view_lanes(const struct tc_viewer *view, const struct tc_tile *tile, struct tc_buf *out)
{
	TC_AUTO_FREE struct tc_map_slot *lanes = sorted(&tile->lanes), *used = NULL;
	struct tc_map labels = { 0 };

	tc_buf_add_text(out, "{\"lanes\":{");
	for (size_t i = 0; lanes && i < tile->lanes.count; i++) {
		tc_buf_printf(out, "%s\"%" PRIu64 "\":[", i ? "," : "", lanes[i].key);
		add_slices(view, lanes[i].key, lanes[i].value, &labels, out);
		tc_buf_add_char(out, ']');
	}
	tc_buf_add_text(out, "},\"labels\":{");
	used = sorted(&labels);
	for (size_t i = 0; used && i < labels.count; i++) {
		tc_buf_printf(out, "%s\"%" PRIu64 "\":", i ? "," : "", used[i].key);
		add_text(out, "", tc_legend_text(&view->index.legend, (uint32_t)used[i].key));
	}
	tc_buf_add_text(out, "}}");
	out->failed |= !lanes || !used;
	tc_map_free(&labels, NULL);
}

static void add_sheet(const struct tc_sheet *sheet, struct tc_buf *out)
{
	add_text(out, sheet->follows_another ? ",{\"title\":" : "{\"title\":",
		 sheet->title ? sheet->title : "");
	for (size_t i = 0; i < sheet->columns; i++)
		add_text(out, i ? "," : ",\"headings\":[", sheet->headings[i]);
	for (size_t i = 0; i < sheet->cells.count; i++)
		add_text(out, i ? "," : "],\"cells\":[", sheet->cells.items[i]);
	tc_buf_add_text(out, "]}");
}

void tc_view_sheets(const struct tc_summary *summary, struct tc_buf *out)
{
	tc_buf_add_char(out, '[');
	tc_summary_sheets(summary, add_sheet, out);
	tc_buf_add_char(out, ']');
}
