/* The tables of a summary. */
#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "export/summary.h"
#include "stream/lost.h"

#define MOST_KINDS 25
#define MOST_THIEVES 10
#define MOST_VCPUS 64
#define MOST_REASONS 25

static void add_facts(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	static const struct {
		const char *label;
		uint16_t option;
	} texts[] = { { "Kernel", TC_OPTION_UNAME }, { "Command", TC_OPTION_COMMAND_LINE } };
	TC_AUTO(tc_lost_free) struct tc_lost lost = { 0 };
	struct tc_error ignored, why;

	*sheet = (struct tc_sheet){ NULL, { "", "" }, 2 };
	tc_cell(sheet, "File");
	tc_cell(sheet, "%s", summary->machine->trace->path);
	for (size_t i = 0; i < TC_COUNT(texts); i++) {
		const struct tc_buf *text =
			tc_metadata_option(summary->machine->trace->meta, texts[i].option);

		if (text) {
			tc_cell(sheet, "%s", texts[i].label);
			tc_cell(sheet, "%s", tc_buf_text(text));
		}
	}
	if (tc_trace_is_partial(summary->machine->trace, &why)) {
		tc_cell(sheet, "Cut short");
		tc_cell(sheet, "%s", why.message);
	}
	if (summary->machine->host) {
		tc_cell(sheet, "Guest");
		tc_cell(sheet, "%s, on the host of %s", summary->machine->guest_name,
			summary->machine->host->trace->path);
	}
	if (summary->events) {
		tc_cell(sheet, "From");
		tc_time_cell(sheet, summary->machine, summary->first_time);
		tc_cell(sheet, "To");
		tc_time_cell(sheet, summary->machine, summary->last_time);
		tc_cell(sheet, "Span");
		tc_duration_cell(sheet, summary->machine, summary->last_time - summary->first_time);
	}
	if (summary->span && tc_model_selects(summary->machine->model)) {
		tc_cell(sheet, "Measured");
		tc_duration_cell(sheet, summary->machine, summary->span);
	}
	tc_cell(sheet, "Events");
	tc_count_cell(sheet, summary->events);
	sheet->failed |= tc_trace_lost(summary->machine->trace, &lost, &ignored) != 0;
	tc_cell(sheet, "Lost");
	tc_cell(sheet, "%" PRIu64 "%s", lost.total,
		lost.more ? ", and more that were not counted" : "");
	if (summary->machine->lacks_switches) {
		tc_cell(sheet, "Switches");
		tc_cell(sheet,
			"not all are here, as in a trace of chosen tasks: the rest of the time "
			"is unknown");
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

static void add_kinds(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	const struct tc_catalog *catalog = summary->machine->trace->catalog;
	uint64_t rest = summary->events;
	struct ranking kinds = { 0 };
	size_t shown;

	*sheet = (struct tc_sheet){ "Events by kind", { ">events", ">share", "event" }, 3 };
	for (size_t i = 0; i <= catalog->format_count; i++)
		if (summary->by_kind[i])
			rank(sheet, &kinds,
			     (struct ranked){ summary->by_kind[i], i,
					      i < catalog->format_count ? &catalog->formats[i]
									: NULL });
	shown = top(&kinds, MOST_KINDS);
	for (size_t i = 0; i < shown; i++) {
		const struct tc_format *format = kinds.items[i].thing;

		tc_count_cell(sheet, kinds.items[i].weight);
		tc_share_cell(sheet, kinds.items[i].weight, summary->events);
		if (format)
			tc_cell(sheet, "%s:%s", format->system, format->name);
		else
			tc_cell(sheet, "(no format)");
		rest -= kinds.items[i].weight;
	}
	if (rest) {
		tc_count_cell(sheet, rest);
		tc_share_cell(sheet, rest, summary->events);
		tc_cell(sheet, "(%zu more kinds)", kinds.count - shown);
	}
	free(kinds.items);
}

static void add_cpus(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	const struct tc_machine *machine = summary->machine;

	*sheet = (struct tc_sheet){ "Events by CPU",
				    { ">CPU", ">events", ">marked lost", ">busy", ">unknown" },
				    machine->has_switches ? 4 : 3 };
	for (uint32_t i = 0; machine->has_switches && i < machine->cpu_count; i++)
		if (summary->cpus[i].events && summary->cpus[i].unknown > summary->span / 2000)
			sheet->columns = 5;
	for (uint32_t i = 0; i < machine->cpu_count; i++) {
		const struct tc_summary_cpu *cpu = &summary->cpus[i];

		if (!cpu->events && !cpu->busy && !cpu->lost && !cpu->uncounted_losses)
			continue;
		tc_count_cell(sheet, i);
		tc_count_cell(sheet, cpu->events);
		tc_cell(sheet, "%" PRIu64 "%s", cpu->lost + cpu->uncounted_losses,
			cpu->uncounted_losses ? " or more" : "");
		if (sheet->columns > 3)
			tc_share_cell(sheet, cpu->busy, summary->span);
		if (sheet->columns > 4)
			tc_share_cell(sheet, cpu->unknown, summary->span);
	}
}

static void add_tasks(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	const bool timed = summary->machine->has_switches;
	const struct tc_summary_task *tasks = timed ? summary->by_run_time : summary->by_events;

	*sheet = (struct tc_sheet){ "Busiest tasks",
				    { "task", ">events", ">on CPU" },
				    timed ? 3 : 2 };
	for (size_t i = 0; i < TC_BUSIEST_KEPT && (tasks[i].events || tasks[i].run_time); i++) {
		tc_task_cell(sheet, tasks[i].who);
		tc_count_cell(sheet, tasks[i].events);
		if (timed)
			tc_duration_cell(sheet, summary->machine, tasks[i].run_time);
	}
}

static void add_worst(struct tc_sheet *sheet, const struct tc_machine_summary *summary,
		      const struct tc_durations *durations)
{
	for (size_t i = 0; i < TC_MIN(durations->all.count, TC_WORST_KEPT); i++) {
		const struct tc_incident *incident = &durations->worst[i];

		tc_duration_cell(sheet, summary->machine, incident->duration);
		tc_time_cell(sheet, summary->machine, incident->start);
		tc_count_cell(sheet, incident->cpu);
		if (incident->name)
			tc_cell(sheet, "%s", incident->name);
		tc_task_cell(sheet, incident->task);
		if (durations != &summary->exits)
			continue;
		if (incident->stolen) {
			tc_duration_cell(sheet, summary->machine, incident->stolen);
			tc_task_cell(sheet, incident->thief);
		} else {
			tc_cell(sheet, "-");
			tc_cell(sheet, "-");
		}
	}
}

static void add_wakeups(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	*sheet = (struct tc_sheet){ "Worst wake-up latencies",
				    { ">latency", ">woken at", ">CPU", "task" },
				    4 };
	add_worst(sheet, summary, &summary->wakeups);
}

static void add_interrupts(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	*sheet = (struct tc_sheet){ "Longest interrupts",
				    { ">duration", ">began at", ">CPU", "interrupt", "over task" },
				    5 };
	add_worst(sheet, summary, &summary->interrupts);
}

static void add_others(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	*sheet = (struct tc_sheet){ "Other latencies",
				    { "kind", ">count", ">mean", ">worst", ">began at", "task",
				      "in" },
				    7 };
	for (enum tc_latency_kind kind = 0; kind < TC_LATENCY_KINDS; kind++) {
		const struct tc_summary_latency *latency = &summary->others[kind];

		if (!latency->all.count)
			continue;
		tc_cell(sheet, "%s", tc_latency_info(kind)->name);
		tc_count_cell(sheet, latency->all.count);
		tc_duration_cell(sheet, summary->machine, latency->all.total / latency->all.count);
		tc_duration_cell(sheet, summary->machine, latency->all.max);
		tc_time_cell(sheet, summary->machine, latency->all.max_at);
		tc_task_cell(sheet, latency->task);
		tc_cell(sheet, "%s", latency->key);
	}
}

static void add_reasons(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	struct ranking reasons = { 0 };

	*sheet = (struct tc_sheet){ "KVM exits",
				    { "reason", ">exits", ">total", ">mean", ">longest",
				      ">longest at", ">halted", ">stolen" },
				    8 };
	for (size_t i = 0; i < summary->reasons.capacity; i++) {
		const struct tc_summary_reason *reason = summary->reasons.slots[i].value;

		if (reason)
			rank(sheet, &reasons,
			     (struct ranked){ reason->handling.total,
					      tc_hash(0, reason->name, strlen(reason->name)),
					      reason });
	}
	for (size_t i = 0, shown = top(&reasons, MOST_REASONS); i < shown; i++) {
		const struct tc_summary_reason *reason = reasons.items[i].thing;
		const struct tc_tally *handling = &reason->handling;

		tc_cell(sheet, "%s", reason->name);
		tc_count_cell(sheet, reason->exits);
		for (size_t column = 2; !handling->count && column < sheet->columns; column++)
			tc_cell(sheet, "-");
		if (!handling->count)
			continue;
		tc_duration_cell(sheet, summary->machine, handling->total);
		tc_duration_cell(sheet, summary->machine, handling->total / handling->count);
		tc_duration_cell(sheet, summary->machine, handling->max);
		tc_time_cell(sheet, summary->machine, handling->max_at);
		tc_duration_cell(sheet, summary->machine, reason->halted);
		if (summary->machine->has_switches)
			tc_duration_cell(sheet, summary->machine, reason->stolen);
		else
			tc_cell(sheet, "?");
	}
	free(reasons.items);
}

static void add_exits(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	*sheet = (struct tc_sheet){ "Longest times out of the guest, not halted",
				    { ">duration", ">exit at", ">CPU", "reason", "vCPU thread",
				      ">stolen", "most by" },
				    7 };
	if (summary->machine->has_switches)
		add_worst(sheet, summary, &summary->exits);
}

static void add_vcpus(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	struct ranking vcpus = { 0 };

	*sheet = (struct tc_sheet){ "Virtual CPUs",
				    { "thread", ">guest", ">exits", ">monitor", ">polling",
				      ">halted", ">stolen", ">unknown", ">preempted" },
				    9 };
	for (size_t i = 0; summary->machine->has_switches && i < summary->vcpus.capacity; i++) {
		const struct tc_summary_vcpu *vcpu = summary->vcpus.slots[i].value;

		if (vcpu)
			rank(sheet, &vcpus,
			     (struct ranked){ vcpu->times[TC_VCPU_STOLEN], vcpu->thread.id, vcpu });
	}
	for (size_t i = 0, shown = top(&vcpus, MOST_VCPUS); i < shown; i++) {
		const struct tc_summary_vcpu *vcpu = vcpus.items[i].thing;
		uint64_t whole = 0;

		for (size_t state = 0; state < TC_VCPU_STATES; state++)
			whole += vcpu->times[state];
		tc_task_cell(sheet, vcpu->thread);
		for (size_t state = TC_VCPU_GUEST; state <= TC_VCPU_STATES; state++)
			tc_share_cell(sheet, vcpu->times[state % TC_VCPU_STATES], whole);
		tc_count_cell(sheet, vcpu->preemptions);
	}
	free(vcpus.items);
}

static void add_thieves(struct tc_sheet *sheet, const struct tc_machine_summary *summary)
{
	struct ranking thieves = { 0 };

	*sheet = (struct tc_sheet){ "Time stolen from virtual CPUs",
				    { "by", ">total", ">longest", ">longest at" },
				    4 };
	for (size_t i = 0; i < summary->thieves.capacity; i++) {
		const struct tc_summary_thief *thief = summary->thieves.slots[i].value;

		if (thief)
			rank(sheet, &thieves,
			     (struct ranked){ thief->stolen.total, thief->who.id, thief });
	}
	for (size_t i = 0, shown = top(&thieves, MOST_THIEVES); i < shown; i++) {
		const struct tc_summary_thief *thief = thieves.items[i].thing;

		tc_task_cell(sheet, thief->who);
		tc_duration_cell(sheet, summary->machine, thief->stolen.total);
		tc_duration_cell(sheet, summary->machine, thief->stolen.max);
		tc_time_cell(sheet, summary->machine, thief->stolen.max_at);
	}
	free(thieves.items);
}

void tc_summary_sheets(const struct tc_summary *summary, tc_sheet_printer *print,
		       struct tc_buf *out)
{
	static void (*const makers[])(struct tc_sheet *, const struct tc_machine_summary *) = {
		add_facts,  add_kinds,	 add_cpus,  add_tasks, add_wakeups, add_interrupts,
		add_others, add_reasons, add_exits, add_vcpus, add_thieves,
	};

	for (size_t machine = 0; machine < summary->machine_count; machine++) {
		for (size_t i = 0; i < TC_COUNT(makers); i++) {
			struct tc_sheet sheet;

			makers[i](&sheet, &summary->machines[machine]);
			sheet.follows_another = machine || i;
			tc_sheet_finish(&sheet, print, out);
		}
	}
}

void tc_summary_text(const struct tc_summary *summary, struct tc_buf *out)
{
	tc_summary_sheets(summary, tc_sheet_text, out);
}
