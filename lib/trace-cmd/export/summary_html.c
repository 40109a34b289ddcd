/* One page that needs no other file. Its script draws the timeline and histograms from JSON. */
#include <inttypes.h>

#include "export/assets.h"
#include "export/quote.h"
#include "export/summary.h"

#define MOST_NAMED_TASKS 2000
#define LONGEST_TASK_NAME 32

static void print_sheet(const struct tc_sheet *sheet, struct tc_buf *out)
{
	if (sheet->title) {
		tc_buf_printf(out, "<section><h2>%s</h2><table><tr>", sheet->title);
		for (size_t i = 0; i < sheet->columns; i++)
			tc_buf_printf(out, *sheet->headings[i] == '>' ? "<th class=n%s" : "<th>%s",
				      sheet->headings[i]);
	} else {
		tc_buf_add_text(out, "<section id=facts><table>");
	}
	for (size_t row = 0; row < sheet->cells.count; row += sheet->columns) {
		tc_buf_add_text(out, "\n<tr>");
		for (size_t i = 0; i < sheet->columns; i++) {
			tc_buf_add_text(out, *sheet->headings[i] == '>' ? "<td class=n>" : "<td>");
			tc_quote_markup(out, tc_text_bytes(sheet->cells.items[row + i]));
		}
	}
	tc_buf_add_text(out, "</table></section>\n");
}

static void add_durations(const struct tc_summary *overview, const char *title,
			  const struct tc_durations *durations, bool marked, struct tc_buf *out)
{
	tc_buf_printf(out, "{\"title\":\"%s\",\"bins\":[", title);
	for (size_t i = 0; i < TC_HISTOGRAM_BINS; i++)
		tc_buf_printf(out, "%s%" PRIu64, i ? "," : "", durations->bins[i]);
	tc_buf_add_text(out, "],\"worst\":[");
	for (size_t i = 0; marked && i < TC_MIN(durations->all.count, TC_WORST_KEPT); i++)
		tc_buf_printf(out, "%s{\"cpu\":%u,\"start\":%" PRId64 ",\"duration\":%" PRIu64 "}",
			      i ? "," : "", durations->worst[i].cpu,
			      (int64_t)(durations->worst[i].start - overview->cell_start),
			      durations->worst[i].duration);
	tc_buf_add_text(out, "]}");
}

/* The tasks that the timeline names, numbered from 1 as they are met. */
struct legend {
	struct tc_map numbers;
	struct tc_buf names;
};

static size_t task_number(struct legend *legend, const struct tc_summary *overview, int32_t pid)
{
	size_t *number = tc_map_get(&legend->numbers, (uint32_t)pid);
	TC_AUTO_BUF struct tc_buf name = { 0 };

	if (number || !pid || legend->numbers.count == MOST_NAMED_TASKS)
		return number ? *number : 0;
	number = tc_map_obtain(&legend->numbers, (uint32_t)pid, sizeof(*number));
	if (!number)
		return 0;
	tc_buf_printf(&name, "%.*s-%d", LONGEST_TASK_NAME,
		      tc_tasks_name(&overview->trace->catalog->tasks, pid), pid);
	tc_buf_add_char(&legend->names, ',');
	tc_quote_script(&legend->names, tc_text_bytes(tc_buf_text(&name)));
	return *number = legend->numbers.count;
}

/*
 * Each cell is three numbers: its events, -1 less if some were lost; percent busy; its main task.
 */
static void add_timeline(const struct tc_summary *overview, struct tc_buf *out)
{
	struct legend legend = { 0 };
	const char *comma = "";

	tc_buf_add_text(out, "\"cpus\":[");
	for (uint32_t cpu = 0; cpu < overview->cpu_count && overview->cell_count; cpu++) {
		if (!overview->cpus[cpu].events)
			continue;
		tc_buf_printf(out, "%s\n{\"cpu\":%u,\"cells\":[", comma, cpu);
		for (size_t i = 0; i < overview->cell_count; i++) {
			const struct tc_timeline_cell *cell = &overview->cpus[cpu].cells[i];
			const int64_t events = (int64_t)cell->events;

			tc_buf_printf(out, "%s%" PRId64 ",%.0f,%zu", i ? "," : "",
				      cell->lost ? -1 - events : events,
				      100 * (double)cell->busy / (double)overview->cell_width,
				      task_number(&legend, overview, cell->pid));
		}
		tc_buf_add_text(out, "]}");
		comma = ",";
	}
	tc_buf_printf(out, "],\n\"tasks\":[\"\"%s]", tc_buf_text(&legend.names));
	out->failed |= legend.names.failed;
	tc_buf_free(&legend.names);
	tc_map_free(&legend.numbers, free);
}

static void add_data(const struct tc_summary *overview, struct tc_buf *out)
{
	/* The start is a string because it can have more digits than JavaScript's numbers. */
	tc_buf_printf(out,
		      "<script id=data type=application/json>{\"start\":\"%" PRIu64
		      "\",\"cellWidth\":%" PRIu64
		      ",\"nanoseconds\":%d,\"scheduled\":%d,\n\"durations\":[",
		      overview->cell_start, overview->cell_width, overview->in_nanoseconds,
		      overview->has_switches);
	add_durations(overview, "Wake-up latency", &overview->wakeups, true, out);
	tc_buf_add_text(out, ",\n");
	add_durations(overview, "Interrupt duration", &overview->interrupts, true, out);
	tc_buf_add_text(out, ",\n");
	add_durations(overview, "KVM exit cost", &overview->exits, false, out);
	tc_buf_add_text(out, "],\n");
	add_timeline(overview, out);
	tc_buf_add_text(out, "}</script>\n");
}

void tc_summary_html(const struct tc_summary *overview, struct tc_buf *out)
{
	const struct tc_bytes title = tc_text_bytes(basename(overview->trace->path));

	tc_buf_add_text(out, "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
			     "<meta name=viewport content=\"width=device-width\">\n<title>");
	tc_quote_markup(out, title);
	tc_buf_printf(out, "</title>\n<style>\n%s</style>\n<h1>", tc_asset_summary_style);
	tc_quote_markup(out, title);
	tc_buf_add_text(out, "</h1>\n<main>\n");
	tc_summary_sheets(overview, print_sheet, out);
	tc_buf_add_text(out, "</main>\n");
	add_data(overview, out);
	tc_buf_printf(out, "<script>\n%s</script>\n", tc_asset_summary_script);
}
