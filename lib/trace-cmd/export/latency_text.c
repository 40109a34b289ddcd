#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "export/latency.h"
#include "export/sheet.h"

#define WIDEST_BAR 40
#define FRAMES_SHOWN 12

static void print(struct tc_sheet *sheet, struct tc_buf *out)
{
	sheet->follows_another = true;
	tc_sheet_finish(sheet, tc_sheet_text, out);
}

static void print_spread(const struct tc_machine_latency *part, struct tc_buf *out)
{
	struct tc_sheet sheet = { "All",
				  { ">count", ">total", ">mean", ">min", ">p50", ">p90", ">p99",
				    ">p99.9", ">max" },
				  9 };
	const struct tc_distribution *times = &part->times;
	const uint64_t figures[] = {
		times->tally.total,
		times->tally.total / times->tally.count,
		times->tally.min,
		tc_distribution_permille(times, 500),
		tc_distribution_permille(times, 900),
		tc_distribution_permille(times, 990),
		tc_distribution_permille(times, 999),
		times->tally.max,
	};

	tc_count_cell(&sheet, times->tally.count);
	for (size_t i = 0; i < TC_COUNT(figures); i++)
		tc_duration_cell(&sheet, part->machine, figures[i]);
	print(&sheet, out);
}

static void print_histogram(const struct tc_machine_latency *part, struct tc_buf *out)
{
	static const char bar[WIDEST_BAR + 1] = "########################################";
	struct tc_sheet sheet = { "Histogram", { ">from", ">count", "share" }, 3 };
	const struct tc_durations *durations = &part->durations;
	uint64_t tallest = 1;

	for (size_t i = 0; i < TC_HISTOGRAM_BINS; i++)
		tallest = TC_MAX(tallest, durations->bins[i]);
	for (size_t i = tc_bin_of(durations->all.min); i <= tc_bin_of(durations->all.max); i++) {
		tc_duration_cell(&sheet, part->machine, tc_bin_start(i));
		tc_count_cell(&sheet, durations->bins[i]);
		if (durations->bins[i])
			tc_cell(&sheet, "%.*s",
				(int)((durations->bins[i] * WIDEST_BAR + tallest - 1) / tallest),
				bar);
		else
			tc_cell(&sheet, ".");
	}
	print(&sheet, out);
}

static void add_group(struct tc_sheet *sheet, const struct tc_latency_options *options,
		      const struct tc_machine *machine, const struct tc_latency_group *group)
{
	const struct tc_tally *tally = &group->times.tally;

	if (options->by == TC_BY_TASK)
		tc_task_cell(sheet, group->task);
	else if (options->by == TC_BY_CPU)
		tc_count_cell(sheet, group->cpu);
	else
		tc_cell(sheet, "%s",
			options->by == TC_BY_COMM ? tc_comm_text(group->task.comm) : group->key);
	tc_count_cell(sheet, tally->count);
	tc_duration_cell(sheet, machine, tally->total);
	tc_duration_cell(sheet, machine, tally->total / tally->count);
	tc_duration_cell(sheet, machine, tc_distribution_permille(&group->times, 500));
	tc_duration_cell(sheet, machine, tc_distribution_permille(&group->times, 990));
	tc_duration_cell(sheet, machine, tally->max);
	tc_time_cell(sheet, machine, tally->max_at);
	if (tc_latency_has_self_time(options->kind))
		tc_duration_cell(sheet, machine, group->self);
}

static void print_groups(const struct tc_latency_options *options,
			 const struct tc_machine_latency *part, size_t most, struct tc_buf *out)
{
	const char *const names[] = { [TC_BY_TASK] = "task",
				      [TC_BY_COMM] = "name",
				      [TC_BY_CPU] = "CPU",
				      [TC_BY_KEY] = tc_latency_info(options->kind)->key };
	char title[64];
	struct tc_sheet sheet = { title,
				  { names[options->by], ">count", ">total", ">mean", ">p50", ">p99",
				    ">max", ">max at", ">self" },
				  tc_latency_has_self_time(options->kind) ? 9 : 8 };

	snprintf(title, sizeof(title), "By %s",
		 options->kind == TC_LATENCY_RUNQUEUE && options->by == TC_BY_KEY
			 ? "what came before"
			 : names[options->by]);
	for (size_t i = 0; i < TC_MIN(part->ranked.count, most); i++)
		add_group(&sheet, options, part->machine, part->ranked.items[i]);
	print(&sheet, out);
	if (part->ranked.count > most)
		tc_buf_printf(out, "  (%zu more: see --top)\n", part->ranked.count - most);
}

static void print_worst(enum tc_latency_kind kind, const struct tc_machine_latency *part,
			struct tc_buf *out)
{
	const char *key = tc_latency_info(kind)->key;
	struct tc_sheet sheet = { "Worst",
				  { ">latency", ">began at", ">CPU", "task", key },
				  key ? 5 : 4 };
	const struct tc_incident *worst = part->durations.worst;

	for (size_t i = 0; i < TC_MIN(part->durations.all.count, TC_WORST_KEPT); i++) {
		tc_duration_cell(&sheet, part->machine, worst[i].duration);
		tc_time_cell(&sheet, part->machine, worst[i].start);
		tc_count_cell(&sheet, worst[i].cpu);
		tc_task_cell(&sheet, worst[i].task);
		if (key)
			tc_cell(&sheet, "%s", worst[i].name);
	}
	print(&sheet, out);
	if (worst->stack) {
		tc_buf_add_text(out, "\nThe stack where the worst began\n");
		tc_add_stack_lines(out, part->machine, worst->stack, 2, FRAMES_SHOWN);
	}
}

void tc_latency_text(const struct tc_latency *latency, size_t most_groups, struct tc_buf *out)
{
	const struct tc_latency_info *info = tc_latency_info(latency->options.kind);
	bool any = false;

	tc_buf_printf(out, "%s: %s\n", info->name, info->meaning);
	for (const struct tc_machine_latency *part = latency->machines;
	     part < latency->machines + latency->machine_count; part++) {
		if (!part->times.tally.count)
			continue;
		any = true;
		if (latency->machine_count > 1)
			tc_buf_printf(out, "\nFile %s\n",
				      tc_traced_words(part->machine->trace->path).text);
		print_spread(part, out);
		print_histogram(part, out);
		print_groups(&latency->options, part, most_groups, out);
		print_worst(latency->options.kind, part, out);
	}
	if (!any)
		tc_buf_add_text(out, "None is among what was chosen.\n");
}

void tc_latency_list_heading(enum tc_latency_kind kind, bool many_files, struct tc_buf *out)
{
	const char *key = tc_latency_info(kind)->key;

	tc_buf_printf(out, "%s%16s %4s %12s ", many_files ? "file " : "", "began at", "CPU",
		      "latency");
	if (tc_latency_has_self_time(kind))
		tc_buf_printf(out, "%12s ", "self");
	tc_buf_printf(out, " %-*s%s\n", key ? 25 : 0, "task", key ? key : "");
}

void tc_latency_row(const struct tc_latency_sample *sample, bool many_files, struct tc_buf *out)
{
	const struct tc_machine *machine = sample->is->machine;

	if (many_files)
		tc_buf_printf(out, "%4zu ", machine->index + 1);
	tc_buf_printf(out, "%16s %4" PRIu32 " %12s ",
		      tc_time_words(machine, sample->is->start).text, sample->is->cpu,
		      tc_duration_words(machine, sample->duration, 3).text);
	if (tc_latency_has_self_time(sample->kind))
		tc_buf_printf(out, "%12s ", tc_duration_words(machine, sample->self, 3).text);
	if (*sample->name)
		tc_buf_printf(out, " %-24s %s\n", tc_task_words(sample->task).text,
			      tc_traced_words(sample->name).text);
	else
		tc_buf_printf(out, " %s\n", tc_task_words(sample->task).text);
}
