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
		tc_buf_add_text(out, sheet->follows_another ? "<section><table>"
							    : "<section id=facts><table>");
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

/* Over all files. OFFSET is that of the durations in a machine's summary. */
static void add_durations(const struct tc_summary *summary, const char *title, size_t offset,
			  bool marked, struct tc_buf *out)
{
	uint64_t bins[TC_HISTOGRAM_BINS] = { 0 };
	const char *comma = "";
	uint32_t first_row = 0;

	tc_buf_printf(out, "{\"title\":\"%s\",\"worst\":[", title);
	for (size_t machine = 0; machine < summary->machine_count; machine++) {
		const struct tc_machine_summary *part = &summary->machines[machine];
		const struct tc_durations *durations = (const void *)((const char *)part + offset);

		for (size_t i = 0; i < TC_HISTOGRAM_BINS; i++)
			bins[i] += durations->bins[i];
		for (size_t i = 0; marked && i < TC_MIN(durations->all.count, TC_WORST_KEPT);
		     i++, comma = ",")
			tc_buf_printf(out,
				      "%s{\"cpu\":%u,\"start\":%" PRId64 ",\"duration\":%" PRIu64
				      "}",
				      comma, first_row + durations->worst[i].cpu,
				      (int64_t)(durations->worst[i].start - summary->cell_start),
				      durations->worst[i].duration);
		first_row += part->machine->cpu_count;
	}
	tc_buf_add_text(out, "],\"bins\":[");
	for (size_t i = 0; i < TC_HISTOGRAM_BINS; i++)
		tc_buf_printf(out, "%s%" PRIu64, i ? "," : "", bins[i]);
	tc_buf_add_text(out, "]}");
}

/* The tasks that the timeline names, numbered from 1 as they are met. */
struct legend {
	struct tc_map numbers;
	struct tc_buf names;
};

static size_t task_number(struct legend *legend, const struct tc_timeline_cell *cell)
{
	const uint64_t key = (uintptr_t)cell->comm * UINT64_C(0x400001) + (uint32_t)cell->pid;
	size_t *number = tc_map_get(&legend->numbers, key);
	TC_AUTO_BUF struct tc_buf name = { 0 };

	if (number || !cell->pid || legend->numbers.count == MOST_NAMED_TASKS)
		return number ? *number : 0;
	number = tc_map_obtain(&legend->numbers, key, sizeof(*number));
	if (!number)
		return 0;
	tc_buf_printf(&name, "%.*s-%d", LONGEST_TASK_NAME, tc_comm_text(cell->comm), cell->pid);
	tc_buf_add_char(&legend->names, ',');
	tc_quote_script(&legend->names, tc_text_bytes(tc_buf_text(&name)));
	return *number = legend->numbers.count;
}

/* Each is three numbers: its events, -1 less if some were lost; percent busy; its main task. */
static void add_cells(const struct tc_summary *summary, const struct tc_timeline_cell *cells,
		      struct legend *legend, struct tc_buf *out)
{
	for (size_t i = 0; i < summary->cell_count; i++) {
		const int64_t events = (int64_t)cells[i].events;

		tc_buf_printf(out, "%s%" PRId64 ",%.0f,%zu", i ? "," : "",
			      cells[i].lost ? -1 - events : events,
			      100 * (double)cells[i].busy / (double)summary->cell_width,
			      task_number(legend, &cells[i]));
	}
}

static void add_timeline(const struct tc_summary *summary, struct tc_buf *out)
{
	struct legend legend = { 0 };
	const char *comma = "";
	uint32_t row = 0;

	tc_buf_add_text(out, "\"cpus\":[");
	for (size_t machine = 0; machine < summary->machine_count && summary->cell_count;
	     machine++) {
		const struct tc_machine_summary *part = &summary->machines[machine];

		for (uint32_t cpu = 0; cpu < part->machine->cpu_count; cpu++, row++) {
			if (!part->cpus[cpu].events && !part->cpus[cpu].busy)
				continue;
			tc_buf_printf(out, "%s\n{\"cpu\":%u,\"name\":\"", comma, row);
			if (summary->machine_count > 1)
				tc_buf_printf(out, "#%zu ", machine + 1);
			tc_buf_printf(out, "CPU %u\",\"cells\":[", cpu);
			add_cells(summary, part->cpus[cpu].cells, &legend, out);
			tc_buf_add_text(out, "]}");
			comma = ",";
		}
	}
	tc_buf_printf(out, "],\n\"tasks\":[\"\"%s]", tc_buf_text(&legend.names));
	out->failed |= legend.names.failed;
	tc_buf_free(&legend.names);
	tc_map_free(&legend.numbers, free);
}

static void add_data(const struct tc_summary *summary, struct tc_buf *out)
{
	/* The start is a string because it can have more digits than JavaScript's numbers. */
	tc_buf_printf(out,
		      "<script id=data type=application/json>{\"start\":\"%" PRIu64
		      "\",\"cellWidth\":%" PRIu64
		      ",\"nanoseconds\":%d,\"scheduled\":%d,\n\"durations\":[",
		      summary->cell_start, summary->cell_width,
		      summary->machines->machine->in_nanoseconds,
		      summary->machines->machine->has_switches);
	add_durations(summary, "Wake-up latency", offsetof(struct tc_machine_summary, wakeups),
		      true, out);
	tc_buf_add_text(out, ",\n");
	add_durations(summary, "Interrupt duration",
		      offsetof(struct tc_machine_summary, interrupts), true, out);
	tc_buf_add_text(out, ",\n");
	add_durations(summary, "KVM exit cost", offsetof(struct tc_machine_summary, exit_costs),
		      false, out);
	tc_buf_add_text(out, "],\n");
	add_timeline(summary, out);
	tc_buf_add_text(out, "}</script>\n");
}

void tc_summary_html(const struct tc_summary *summary, struct tc_buf *out)
{
	const struct tc_bytes title =
		tc_text_bytes(basename(summary->machines->machine->trace->path));

	tc_buf_add_text(out, "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8>\n"
			     "<meta name=viewport content=\"width=device-width\">\n<title>");
	tc_quote_markup(out, title);
	tc_buf_printf(out, "</title>\n<style>\n%s</style>\n<h1>", tc_asset_summary_style);
	tc_quote_markup(out, title);
	tc_buf_add_text(out, "</h1>\n<main>\n");
	tc_summary_sheets(summary, print_sheet, out);
	tc_buf_add_text(out, "</main>\n");
	add_data(summary, out);
	tc_buf_printf(out, "<script>\n%s</script>\n", tc_asset_summary_script);
}
