#include <inttypes.h>

#include "export/latency.h"
#include "export/quote.h"
#include "export/sheet.h"

static void add_text(struct tc_buf *out, const char *name, const char *text)
{
	tc_buf_printf(out, "\"%s\":", name);
	tc_quote_json(out, tc_text_bytes(text));
}

static void add_spread(const struct tc_distribution *times, struct tc_buf *out)
{
	const struct tc_tally *tally = &times->tally;

	tc_buf_printf(out, "\"count\":%" PRIu64 ",\"total\":%" PRIu64, tally->count, tally->total);
	if (tally->count)
		tc_buf_printf(out,
			      ",\"min\":%" PRIu64 ",\"mean\":%" PRIu64 ",\"p50\":%" PRIu64
			      ",\"p90\":%" PRIu64 ",\"p99\":%" PRIu64 ",\"p999\":%" PRIu64
			      ",\"max\":%" PRIu64 ",\"max_at\":%" PRIu64,
			      tally->min, tally->total / tally->count,
			      tc_distribution_permille(times, 500),
			      tc_distribution_permille(times, 900),
			      tc_distribution_permille(times, 990),
			      tc_distribution_permille(times, 999), tally->max, tally->max_at);
}

static void add_group(const struct tc_latency_options *options,
		      const struct tc_latency_group *group, struct tc_buf *out)
{
	if (options->by == TC_BY_TASK)
		tc_add_task_json(out, group->task);
	else if (options->by == TC_BY_COMM)
		add_text(out, "task", tc_comm_text(group->task.comm));
	else if (options->by == TC_BY_CPU)
		tc_buf_printf(out, "\"cpu\":%" PRIu32, group->cpu);
	else
		add_text(out, "key", group->key);
	tc_buf_add_char(out, ',');
	add_spread(&group->times, out);
	if (tc_latency_has_self_time(options->kind))
		tc_buf_printf(out, ",\"self\":%" PRIu64, group->self);
}

static void add_case(struct tc_machine *machine, const struct tc_incident *incident,
		     struct tc_buf *out)
{
	tc_buf_printf(out, "\"start\":%" PRIu64 ",\"ns\":%" PRIu64 ",\"cpu\":%" PRIu32 ",",
		      incident->start, incident->duration, incident->cpu);
	tc_add_task_json(out, incident->task);
	if (*incident->name) {
		tc_buf_add_char(out, ',');
		add_text(out, "key", incident->name);
	}
	if (incident->stack) {
		tc_buf_add_text(out, ",\"stack\":");
		tc_add_stack_json(out, machine, incident->stack);
	}
}

static void add_machine(const struct tc_latency_options *options,
			const struct tc_machine_latency *part, size_t most_groups,
			struct tc_buf *out)
{
	const struct tc_durations *durations = &part->durations;
	const char *separator = "";

	add_text(out, "file", part->machine->trace->path);
	tc_buf_printf(out, ",\"kind\":\"%s\",\"unit\":\"%s\",",
		      tc_latency_info(options->kind)->name,
		      part->machine->in_nanoseconds ? "ns" : "ticks");
	add_spread(&part->times, out);
	tc_buf_add_text(out, ",\n \"histogram\":[");
	for (size_t i = 0; i < TC_HISTOGRAM_BINS; i++) {
		if (durations->bins[i]) {
			tc_buf_printf(out, "%s{\"from\":%" PRIu64 ",\"count\":%" PRIu64 "}",
				      separator, tc_bin_start(i), durations->bins[i]);
			separator = ",";
		}
	}
	tc_buf_add_text(out, "],\n \"groups\":[");
	for (size_t i = 0; i < TC_MIN(part->ranked.count, most_groups); i++) {
		tc_buf_add_text(out, i ? ",\n  {" : "\n  {");
		add_group(options, part->ranked.items[i], out);
		tc_buf_add_char(out, '}');
	}
	tc_buf_add_text(out, "],\n \"worst\":[");
	for (size_t i = 0; i < TC_MIN(durations->all.count, TC_WORST_KEPT); i++) {
		tc_buf_add_text(out, i ? ",\n  {" : "\n  {");
		add_case(part->machine, &durations->worst[i], out);
		tc_buf_add_char(out, '}');
	}
	tc_buf_add_char(out, ']');
}

void tc_latency_json(const struct tc_latency *latency, size_t most_groups, struct tc_buf *out)
{
	tc_buf_add_char(out, '[');
	for (size_t i = 0; i < latency->machine_count; i++) {
		tc_buf_add_text(out, i ? ",\n{" : "{");
		add_machine(&latency->options, &latency->machines[i], most_groups, out);
		tc_buf_add_char(out, '}');
	}
	tc_buf_add_text(out, "]\n");
}

void tc_latency_row_json(const struct tc_latency_sample *sample, struct tc_buf *out)
{
	const struct tc_interval *is = sample->is;

	tc_buf_add_char(out, '{');
	add_text(out, "file", is->machine->trace->path);
	tc_buf_add_char(out, ',');
	add_case(is->machine,
		 &(struct tc_incident){ sample->duration, is->start, is->cpu, sample->task,
					sample->name },
		 out);
	if (tc_latency_has_self_time(sample->kind))
		tc_buf_printf(out, ",\"self\":%" PRIu64, sample->self);
	tc_buf_add_text(out, "}\n");
}
