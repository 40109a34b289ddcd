/* Says what a perf.data holds that the trace made from it does not. */
#include <inttypes.h>
#include <linux/perf_event.h>

#include "import/perf/importing.h"

#define SAMPLE_WEIGHT_STRUCT (1U << 24)
#define SAMPLE_PAGE_SIZES (3U << 22)
#define SAMPLE_CGROUP (1U << 21)
#define SAMPLE_AUX (1U << 20)

static const struct {
	uint64_t types;
	const char *what;
} sample_parts[] = {
	{ PERF_SAMPLE_STACK_USER,
	  "copies of the user stack, which were not unwound (--call-graph dwarf)" },
	{ PERF_SAMPLE_BRANCH_STACK, "branch stacks" },
	{ PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR, "registers" },
	{ PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "weights" },
	{ PERF_SAMPLE_TRANSACTION, "transaction flags" },
	{ PERF_SAMPLE_PHYS_ADDR, "physical addresses" },
	{ SAMPLE_PAGE_SIZES, "page sizes" },
	{ SAMPLE_CGROUP, "cgroups" },
	{ SAMPLE_AUX, "snapshots of a hardware trace" },
};

/* By type. "" is one that is read; `is_routine` marks those that nearly every file has. */
static const struct {
	const char *what;
	bool is_routine;
} records[] = {
	[1] = { "" },
	[2] = { "" },
	[3] = { "" },
	[4] = { "" },
	[5] = { "marks that the kernel throttled the sampling" },
	[6] = { "marks that sampling went on", true },
	[7] = { "" },
	[8] = { "counter readings" },
	[9] = { "" },
	[10] = { "" },
	[11] = { "notices of hardware trace data", true },
	[12] = { "starts of a hardware trace", true },
	[13] = { "" },
	[14] = { "context switches (--switch-events)" },
	[15] = { "context switches (--switch-events)" },
	[16] = { "lists of namespaces" },
	[17] = { "symbols of generated kernel code", true },
	[18] = { "loads of BPF programs", true },
	[19] = { "names of cgroups", true },
	[20] = { "changes to kernel code", true },
	[21] = { "hardware ids", true },
	[22] = { "" },
};

static void add_item(struct tc_buf *list, uint64_t count, const char *what)
{
	if (count)
		tc_buf_printf(list, "%s%" PRIu64 " %s", list->size ? "; " : "", count, what);
}

static void list_records(const struct tc_perf_importing *importing, struct tc_buf *list,
			 struct tc_buf *routine)
{
	uint64_t unknown = 0;

	for (size_t type = 0; type < TC_COUNT(importing->records); type++) {
		if (type >= TC_COUNT(records) || !records[type].what)
			unknown += importing->records[type];
		else if (*records[type].what)
			add_item(records[type].is_routine ? routine : list,
				 importing->records[type], records[type].what);
	}
	add_item(list, unknown, "records of kinds that this release does not know");
}

static void list_sample_parts(const struct tc_perf_file *file, struct tc_buf *list)
{
	uint64_t sources = 0, payloads = 0;

	for (size_t i = 0; i < TC_COUNT(sample_parts); i++) {
		uint64_t count = 0;

		for (size_t j = 0; j < file->events.count; j++)
			if (file->events.items[j]->sample_type & sample_parts[i].types)
				count += file->events.items[j]->samples;
		add_item(list, count, "samples' ");
		tc_buf_add_text(list, count ? sample_parts[i].what : "");
	}
	/* perf asks every event for these two, but only some have anything to put there. */
	for (size_t i = 0; i < file->events.count; i++) {
		const struct tc_perf_event *event = file->events.items[i];

		if (event->type == PERF_TYPE_TRACEPOINT ||
		    (event->type == PERF_TYPE_SOFTWARE &&
		     event->config != PERF_COUNT_SW_BPF_OUTPUT))
			continue;
		sources += event->sample_type & PERF_SAMPLE_DATA_SRC ? event->samples : 0;
		payloads += event->sample_type & PERF_SAMPLE_RAW ? event->samples : 0;
	}
	add_item(list, sources, "samples' data sources");
	add_item(list, payloads, "samples' raw data");
}

void tc_perf_note_passed_over(struct tc_perf_importing *importing)
{
	const struct tc_perf_file *file = &importing->file;
	TC_AUTO_BUF struct tc_buf list = { 0 }, routine = { 0 };
	struct tc_import *import = importing->import;
	uint64_t without_time = 0;

	add_item(&list, importing->without_format,
		 "tracepoint events whose format or data is missing");
	add_item(&list, file->hardware_trace_bytes, "bytes of hardware trace");
	add_item(&list, file->counter_records, "counts of perf stat");
	list_sample_parts(file, &list);
	list_records(importing, &list, &routine);
	if (list.size)
		tc_import_note(import, "passed over: %s", tc_buf_text(&list));
	if (routine.size)
		tc_log(import->log, TC_LOG_INFO, "passed over: %s", tc_buf_text(&routine));

	for (size_t i = 0; i < file->events.count; i++)
		if (!(file->events.items[i]->sample_type & PERF_SAMPLE_TIME))
			without_time += file->events.items[i]->samples;
	if (without_time)
		tc_import_note(import,
			       "%" PRIu64
			       " samples have no time (perf record -T), and are shown at 0",
			       without_time);
	if (importing->without_cpu)
		tc_import_note(import,
			       "%" PRIu64 " samples do not tell their CPU (perf record "
			       "--sample-cpu), and are shown on CPU 0",
			       importing->without_cpu);
}
