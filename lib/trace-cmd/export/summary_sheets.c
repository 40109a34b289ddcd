/* The tables of a summary. */
#include <inttypes.h>

#include "base/text.h"
#include "export/summary.h"
#include "stream/lost.h"

#define MOST_KINDS 25
#define MOST_TASKS 10
#define MOST_REASONS 25
#define LONGEST_CELL 400

static TC_PRINTF(2, 3) void cell(struct tc_sheet *sheet, const char *format, ...)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;
	va_list arguments;

	va_start(arguments, format);
	tc_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	text.size = TC_MIN(text.size, LONGEST_CELL);
	tc_make_printable(&text);
	for (size_t i = 0; i < text.size; i++)
		if (text.data[i] == '\n' || text.data[i] == '\t')
			text.data[i] = ' ';
	sheet->failed |= tc_strings_add(&sheet->cells, tc_buf_text(&text), &ignored) != 0;
}

static void count_cell(struct tc_sheet *sheet, uint64_t count)
{
	cell(sheet, "%" PRIu64, count);
}

static void share_cell(struct tc_sheet *sheet, uint64_t part, uint64_t whole)
{
	cell(sheet, "%.1f%%", whole ? 100.0 * (double)part / (double)whole : 0);
}

static void duration_cell(struct tc_sheet *sheet, const struct tc_summary *overview,
			  uint64_t duration)
{
	static const char *const units[] = { "us", "ms", "s" };
	double value = (double)duration / 1000;
	size_t unit = 0;

	if (!overview->in_nanoseconds) {
		cell(sheet, "%" PRIu64 " ticks", duration);
		return;
	}
	for (; value >= 1000 && unit + 1 < TC_COUNT(units); unit++)
		value /= 1000;
	cell(sheet, "%.3f %s", value, units[unit]);
}

/* As `report` prints it, and as --from takes it. */
static void time_cell(struct tc_sheet *sheet, const struct tc_summary *overview, uint64_t time)
{
	if (overview->in_nanoseconds)
		cell(sheet, "%s", tc_seconds(time).text);
	else
		count_cell(sheet, time);
}

static void task_cell(struct tc_sheet *sheet, const struct tc_summary *overview, int32_t pid)
{
	cell(sheet, "%s-%d", tc_tasks_name(&overview->trace->catalog->tasks, pid), pid);
}

static void add_facts(struct tc_sheet *sheet, const struct tc_summary *overview)
{
	static const struct {
		const char *label;
		uint16_t option;
	} texts[] = { { "Kernel", TC_OPTION_UNAME },
		      { "Command", TC_OPTION_COMMAND_LINE },
		      { "Cut short", TC_OPTION_CUT_SHORT } };
	TC_AUTO(tc_lost_free) struct tc_lost lost = { 0 };
	struct tc_error ignored;

	*sheet = (struct tc_sheet){ NULL, { "", "" }, 2 };
	cell(sheet, "File");
	cell(sheet, "%s", overview->trace->path);
	for (size_t i = 0; i < TC_COUNT(texts); i++) {
		const struct tc_buf *text =
			tc_metadata_option(overview->trace->meta, texts[i].option);

		if (text) {
			cell(sheet, "%s", texts[i].label);
			cell(sheet, "%s", tc_buf_text(text));
		}
	}
	if (overview->events) {
		cell(sheet, "From");
		time_cell(sheet, overview, overview->first_time);
		cell(sheet, "To");
		time_cell(sheet, overview, overview->last_time);
		cell(sheet, "Span");
		duration_cell(sheet, overview, overview->last_time - overview->first_time);
	}
	cell(sheet, "Events");
	count_cell(sheet, overview->events);
	sheet->failed |= tc_trace_lost(overview->trace, &lost, &ignored) != 0;
	cell(sheet, "Lost");
	cell(sheet, "%" PRIu64 "%s", lost.total,
	     lost.more ? ", and more that were not counted" : "");
	if (overview->lacks_switches) {
		cell(sheet, "Switches");
		cell(sheet, "not all are here: time on CPU is partial, and other tasks' waits may "
			    "be shorter");
	}
}

/* Things to rank, the heaviest first. */
struct ranked {
	uint64_t weight, tiebreak;
	const void *thing;
};

struct ranking {
	struct ranked *items;
	size_t count, capacity;
};

static void rank(struct tc_sheet *sheet, struct ranking *ranking, struct ranked entry)
{
	struct ranked *slot = TC_PUSH(ranking);

	sheet->failed |= !slot;
	if (slot)
		*slot = entry;
}

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked *left = a, *right = b;

	if (left->weight != right->weight)
		return left->weight > right->weight ? -1 : 1;
	return left->tiebreak < right->tiebreak ? -1 : 1;
}

/* Sorts, and gives how many to show. */
static size_t top(struct ranking *ranking, size_t most)
{
	if (ranking->count)
		qsort(ranking->items, ranking->count, sizeof(*ranking->items), compare_ranked);
	return TC_MIN(ranking->count, most);
}

static void add_kinds(struct tc_sheet *sheet, const struct tc_summary *overview)
{
	const struct tc_catalog *catalog = overview->trace->catalog;
	uint64_t rest = overview->events;
	struct ranking kinds = { 0 };
	size_t shown;

	*sheet = (struct tc_sheet){ "Events by kind", { ">events", ">share", "event" }, 3 };
	for (size_t i = 0; i <= catalog->format_count; i++)
		if (overview->by_kind[i])
			rank(sheet, &kinds,
			     (struct ranked){ overview->by_kind[i], i,
					      i < catalog->format_count ? &catalog->formats[i]
									: NULL });
	shown = top(&kinds, MOST_KINDS);
	for (size_t i = 0; i < shown; i++) {
		const struct tc_format *format = kinds.items[i].thing;

		count_cell(sheet, kinds.items[i].weight);
		share_cell(sheet, kinds.items[i].weight, overview->events);
		if (format)
			cell(sheet, "%s:%s", format->system, format->name);
		else
			cell(sheet, "(no format)");
		rest -= kinds.items[i].weight;
	}
	if (rest) {
		count_cell(sheet, rest);
		share_cell(sheet, rest, overview->events);
		cell(sheet, "(%zu more kinds)", kinds.count - shown);
	}
	free(kinds.items);
}

static void add_cpus(struct tc_sheet *sheet, const struct tc_summary *overview)
{
	*sheet = (struct tc_sheet){ "Events by CPU",
				    { ">CPU", ">events", ">marked lost", ">busy" },
				    overview->has_switches ? 4 : 3 };
	for (uint32_t i = 0; i < overview->cpu_count; i++) {
		const struct tc_summary_cpu *cpu = &overview->cpus[i];

		if (!cpu->events && !cpu->lost && !cpu->uncounted_losses)
			continue;
		count_cell(sheet, i);
		count_cell(sheet, cpu->events);
		cell(sheet, "%" PRIu64 "%s", cpu->lost + cpu->uncounted_losses,
		     cpu->uncounted_losses ? " or more" : "");
		if (overview->has_switches)
			share_cell(sheet, cpu->busy, overview->last_time - overview->first_time);
	}
}

static void add_tasks(struct tc_sheet *sheet, const struct tc_summary *overview)
{
	const bool timed = overview->has_switches;
	struct ranking tasks = { 0 };

	*sheet = (struct tc_sheet){ "Busiest tasks",
				    { "task", ">events", ">on CPU" },
				    timed ? 3 : 2 };
	for (size_t i = 0; i < overview->tasks.capacity; i++) {
		const struct tc_summary_task *task = overview->tasks.slots[i].value;

		if (task && (timed ? task->run_time : task->events))
			rank(sheet, &tasks,
			     (struct ranked){ timed ? task->run_time : task->events,
					      (uint32_t)task->pid, task });
	}
	for (size_t i = 0, shown = top(&tasks, MOST_TASKS); i < shown; i++) {
		const struct tc_summary_task *task = tasks.items[i].thing;

		task_cell(sheet, overview, task->pid);
		count_cell(sheet, task->events);
		if (timed)
			duration_cell(sheet, overview, task->run_time);
	}
	free(tasks.items);
}

static void add_worst(struct tc_sheet *sheet, const struct tc_summary *overview,
		      const struct tc_durations *durations)
{
	for (size_t i = 0; i < TC_MIN(durations->all.count, TC_WORST_KEPT); i++) {
		const struct tc_incident *incident = &durations->worst[i];

		duration_cell(sheet, overview, incident->duration);
		time_cell(sheet, overview, incident->start);
		count_cell(sheet, incident->cpu);
		if (incident->name)
			cell(sheet, "%s", incident->name);
		task_cell(sheet, overview, incident->pid);
	}
}

static void add_wakeups(struct tc_sheet *sheet, const struct tc_summary *overview)
{
	*sheet = (struct tc_sheet){ "Worst wake-up latencies",
				    { ">latency", ">woken at", ">CPU", "task" },
				    4 };
	add_worst(sheet, overview, &overview->wakeups);
}

static void add_interrupts(struct tc_sheet *sheet, const struct tc_summary *overview)
{
	*sheet = (struct tc_sheet){ "Longest interrupts",
				    { ">duration", ">began at", ">CPU", "interrupt", "over task" },
				    5 };
	add_worst(sheet, overview, &overview->interrupts);
}

static void add_exits(struct tc_sheet *sheet, const struct tc_summary *overview)
{
	struct ranking reasons = { 0 };

	*sheet = (struct tc_sheet){
		"KVM exits", { "reason", ">exits", ">total", ">mean", ">longest", ">longest at" }, 6
	};
	for (const struct tc_node *node = overview->exit_reasons.root.first_child; node;
	     node = node->next_sibling)
		rank(sheet, &reasons, (struct ranked){ node->tally.total, reasons.count, node });
	for (size_t i = 0, shown = top(&reasons, MOST_REASONS); i < shown; i++) {
		const struct tc_node *node = reasons.items[i].thing;

		cell(sheet, "%s", (const char *)node->note);
		count_cell(sheet, node->order);
		if (!node->tally.count) {
			for (int column = 2; column < TC_SHEET_COLUMNS; column++)
				cell(sheet, "-");
			continue;
		}
		duration_cell(sheet, overview, node->tally.total);
		duration_cell(sheet, overview, node->tally.total / node->tally.count);
		duration_cell(sheet, overview, node->tally.max);
		time_cell(sheet, overview, node->tally.max_at);
	}
	free(reasons.items);
}

void tc_summary_sheets(const struct tc_summary *overview, tc_sheet_printer *print,
		       struct tc_buf *out)
{
	static void (*const makers[])(struct tc_sheet *, const struct tc_summary *) = {
		add_facts, add_kinds, add_cpus, add_tasks, add_wakeups, add_interrupts, add_exits,
	};

	for (size_t i = 0; i < TC_COUNT(makers); i++) {
		struct tc_sheet sheet;

		makers[i](&sheet, overview);
		out->failed |= sheet.failed;
		if (sheet.cells.count && !sheet.failed)
			print(&sheet, out);
		tc_strings_free(&sheet.cells);
	}
}
