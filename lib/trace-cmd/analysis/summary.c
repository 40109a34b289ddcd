#include "analysis/summary.h"

#include <inttypes.h>

#include "analysis/copies.h"
#include "analysis/roles.h"
#include "base/text.h"
#include "render/program.h"

#define MOST_CELLS_PER_CPU 16384

enum role {
	ROLE_OTHER,
	ROLE_SWITCH,
	ROLE_WAKE,
	ROLE_INTERRUPT_START,
	ROLE_INTERRUPT_END,
	ROLE_GUEST_EXIT,
	ROLE_GUEST_ENTRY,
};

/* These can nest on a CPU, so each has a start of its own. */
enum level {
	LEVEL_HANDLER,
	LEVEL_SOFT,
	LEVEL_VECTOR
};

struct kind {
	enum role role;
	enum level level;
	const struct tc_field *first, *second;
	struct tc_program *program;
};

struct reading {
	struct tc_summary *overview;
	struct tc_stream *stream;
	struct tc_copies copies;
	struct kind *kinds;
	uint64_t losses;
	struct tc_buf text;
	bool failed;
};

static struct kind classify(const struct tc_format *format)
{
	static const struct tc_role_rule rules[] = {
		{ "sched_switch", ROLE_SWITCH, "next_pid", "prev_state" },
		{ "sched_waking", ROLE_WAKE, "pid", "pid" },
		{ "sched_wakeup", ROLE_WAKE, "pid", "pid" },
		{ "sched_wakeup_new", ROLE_WAKE, "pid", "pid" },
		{ "irq_handler_entry", ROLE_INTERRUPT_START, "irq", "name" },
		{ "irq_handler_exit", ROLE_INTERRUPT_END, "irq", "irq" },
		{ "softirq_entry", ROLE_INTERRUPT_START, "vec", "vec" },
		{ "softirq_exit", ROLE_INTERRUPT_END, "vec", "vec" },
		{ "kvm_exit", ROLE_GUEST_EXIT, "common_pid", "common_pid" },
		{ "kvm_entry", ROLE_GUEST_ENTRY, "common_pid", "common_pid" },
	};
	const struct tc_kind kind = tc_kind_of(format, rules, TC_COUNT(rules));
	const enum level level =
		tc_starts_with(format->name, "softirq") ? LEVEL_SOFT : LEVEL_HANDLER;
	const char *ending = strrchr(format->name, '_');

	if (kind.role)
		return (struct kind){ (enum role)kind.role, level, kind.first, kind.second };
	if (strcmp(format->system, "irq_vectors") != 0 || !ending)
		return (struct kind){ ROLE_OTHER };
	if (strcmp(ending, "_entry") == 0)
		return (struct kind){ ROLE_INTERRUPT_START, LEVEL_VECTOR };
	return (struct kind){ strcmp(ending, "_exit") == 0 ? ROLE_INTERRUPT_END : ROLE_OTHER,
			      LEVEL_VECTOR };
}

static uint64_t number(const struct tc_event *event, const struct tc_field *field)
{
	return tc_field_number(field, event->data, event->size);
}

static struct tc_summary_task *find_task(struct reading *reading, int32_t pid)
{
	struct tc_summary_task *task =
		tc_map_obtain(&reading->overview->tasks, (uint32_t)pid, sizeof(*task));

	reading->failed |= !task;
	if (task)
		task->pid = pid;
	return task;
}

/* Adds what began at incident.start and ends with EVENT, unless its true end may have been lost. */
static bool add_duration(struct reading *reading, struct tc_durations *durations,
			 struct tc_incident incident, const struct tc_event *event,
			 bool may_migrate)
{
	size_t place = (size_t)TC_MIN(durations->all.count, TC_WORST_KEPT);

	if (event->time < incident.start ||
	    (may_migrate && tc_stream_loss_ahead(reading->stream, event->buffer)))
		return false;
	incident.duration = event->time - incident.start;
	incident.cpu = event->cpu;
	for (; place && durations->worst[place - 1].duration < incident.duration; place--)
		if (place < TC_WORST_KEPT)
			durations->worst[place] = durations->worst[place - 1];
	if (place < TC_WORST_KEPT)
		durations->worst[place] = incident;
	durations->bins[63 - __builtin_clzll(incident.duration | 1)]++;
	tc_tally_add(&durations->all, incident.duration, incident.start);
	return true;
}

static size_t cell_at(const struct tc_summary *overview, uint64_t time)
{
	if (time < overview->cell_start)
		return 0;
	return (size_t)TC_MIN((time - overview->cell_start) / overview->cell_width,
			      overview->cell_count - 1);
}

/* Counts the CPU's running task up to END. */
static void end_run(struct reading *reading, struct tc_summary_cpu *cpu, uint64_t end)
{
	const struct tc_summary *overview = reading->overview;
	const uint64_t start = cpu->running_since;
	struct tc_summary_task *task;

	if (!cpu->knows_running || !cpu->running || end <= start ||
	    !(task = find_task(reading, cpu->running)))
		return;
	task->run_time += end - start;
	cpu->busy += end - start;
	for (size_t i = cpu->cells ? cell_at(overview, start) : 0;
	     cpu->cells && i <= cell_at(overview, end); i++) {
		const uint64_t from =
			TC_MAX(start, overview->cell_start + i * overview->cell_width);
		const uint64_t to =
			TC_MIN(end, overview->cell_start + (i + 1) * overview->cell_width);
		const uint64_t run = to > from ? to - from : 0;

		cpu->cells[i].busy += run;
		if (run > cpu->cells[i].longest_run) {
			cpu->cells[i].longest_run = run;
			cpu->cells[i].pid = cpu->running;
		}
	}
}

/* A task with no event of its own may not be traced at all, and then its leaving is not either. */
static void end_last_run(struct reading *reading, struct tc_summary_cpu *cpu)
{
	const struct tc_summary *overview = reading->overview;
	const struct tc_summary_task *task = tc_map_get(&overview->tasks, (uint32_t)cpu->running);
	const bool stays = task && task->events && !overview->lacks_switches;

	end_run(reading, cpu, stays ? overview->last_time : cpu->running_seen);
}

static void add_switch(struct reading *reading, struct tc_summary_task *task,
		       const struct kind *kind, const struct tc_event *event)
{
	enum {
		SLEEPING_STATES = 0xff
	};
	struct tc_summary *overview = reading->overview;
	struct tc_summary_cpu *cpu = &overview->cpus[event->cpu];
	struct tc_summary_task *next = find_task(reading, (int32_t)number(event, kind->first));

	if (!next)
		return;
	overview->has_switches = true;
	overview->lacks_switches |= cpu->knows_running && cpu->running != task->pid;
	end_run(reading, cpu, cpu->running_seen);
	cpu->running = next->pid;
	cpu->running_since = cpu->running_seen = event->time;
	cpu->knows_running = true;

	/* A task that was woken before it fell asleep now waits because it was preempted. */
	if (!(number(event, kind->second) & SLEEPING_STATES))
		task->woken_losses = 0;
	if (next->woken_losses == reading->losses)
		add_duration(reading, &overview->wakeups,
			     (struct tc_incident){ .start = next->woken, .pid = next->pid }, event,
			     true);
	next->woken_losses = 0;
}

static const char *name_text(struct reading *reading)
{
	return tc_name(&reading->overview->names, tc_buf_text(&reading->text), reading->text.size);
}

static const char *interrupt_name(struct reading *reading, const struct kind *kind,
				  const struct tc_event *event)
{
	struct tc_buf *text = &reading->text;

	text->size = 0;
	if (kind->level == LEVEL_VECTOR) {
		tc_buf_add(text, event->format->name,
			   strlen(event->format->name) - strlen("_entry"));
	} else if (kind->level == LEVEL_SOFT) {
		const char *name = tc_softirq_name(number(event, kind->first));

		tc_buf_add_text(text, "softirq ");
		tc_buf_add_text(text, name ? name : "?");
	} else {
		const struct tc_bytes name =
			tc_field_string(kind->second, event->data, event->size);

		tc_buf_printf(text, "irq %" PRIu64 " %.*s", number(event, kind->first),
			      (int)name.size, name.data);
	}
	return name_text(reading);
}

/* Each architecture has its own fields and tables, but its print format names the reason. */
static struct tc_node *exit_reason(struct reading *reading, struct kind *kind,
				   const struct tc_event *event)
{
	struct tc_summary *overview = reading->overview;
	struct tc_buf *text = &reading->text;
	const char *reason, *end;

	text->size = 0;
	if (kind->program)
		tc_program_run(kind->program, event->data, event->size, text);
	reason = strstr(tc_buf_text(text), "reason ");
	reason = reason ? reason + strlen("reason ") : tc_buf_text(text);
	end = strstr(reason, " rip ");
	return tc_tree_step(&overview->exit_reasons, &overview->exit_reasons.root,
			    tc_name(&overview->names, reason,
				    end ? (size_t)(end - reason) : strcspn(reason, ",")));
}

static void time_event(struct reading *reading, struct tc_summary_task *task, struct kind *kind,
		       const struct tc_event *event)
{
	struct tc_summary *overview = reading->overview;
	struct tc_incident *interrupt = &overview->cpus[event->cpu].interrupts[kind->level];

	switch (kind->role) {
	case ROLE_SWITCH:
		add_switch(reading, task, kind, event);
		break;
	case ROLE_WAKE:
		task = find_task(reading, (int32_t)number(event, kind->first));
		if (task) {
			task->woken = event->time;
			task->woken_losses = reading->losses;
		}
		break;
	case ROLE_INTERRUPT_START:
		*interrupt = (struct tc_incident){ .start = event->time,
						   .pid = task->pid,
						   .name = interrupt_name(reading, kind, event) };
		break;
	case ROLE_INTERRUPT_END:
		if (interrupt->name)
			add_duration(reading, &overview->interrupts, *interrupt, event, false);
		interrupt->name = NULL;
		break;
	case ROLE_GUEST_EXIT:
		task->exit_reason = exit_reason(reading, kind, event);
		task->exit_reason->order++;
		task->exited = event->time;
		task->exited_losses = reading->losses;
		break;
	default:
		if (task->exited_losses == reading->losses &&
		    add_duration(reading, &overview->exits,
				 (struct tc_incident){ .start = task->exited }, event, true))
			tc_tally_add(&task->exit_reason->tally, event->time - task->exited,
				     task->exited);
		task->exited_losses = 0;
	}
}

static void add_loss(struct reading *reading, struct tc_summary_cpu *cpu,
		     const struct tc_event *event)
{
	if (event->lost == TC_LOST_UNKNOWN)
		cpu->uncounted_losses++;
	else
		cpu->lost += (uint64_t)event->lost;
	if (cpu->cells)
		cpu->cells[cell_at(reading->overview, event->time)].lost = true;
	cpu->knows_running = false;
	memset(cpu->interrupts, 0, sizeof(cpu->interrupts));
	reading->losses++;
}

static void add_event(struct reading *reading, const struct tc_event *event)
{
	struct tc_summary *overview = reading->overview;
	const struct tc_catalog *catalog = overview->trace->catalog;
	const size_t index = event->format ? event->format->index : catalog->format_count;
	struct tc_summary_cpu *cpu = &overview->cpus[event->cpu];
	struct kind *kind = &reading->kinds[index];
	struct tc_summary_task *task;

	if (!event->data) {
		add_loss(reading, cpu, event);
		return;
	}
	if (!overview->events++) {
		overview->first_time = event->time;
		overview->in_nanoseconds = event->buffer->in_nanoseconds;
	}
	overview->last_time = TC_MAX(overview->last_time, event->time);
	overview->by_kind[index]++;
	cpu->events++;
	if (cpu->cells)
		cpu->cells[cell_at(overview, event->time)].events++;
	task = find_task(reading, tc_common_pid(event->data, catalog->big_endian));
	if (!task)
		return;
	task->events++;
	if (task->pid == cpu->running)
		cpu->running_seen = event->time;
	if (event->format && kind->role && !tc_is_copy(&reading->copies, event))
		time_event(reading, task, kind, event);
}

static int plan_timeline(struct tc_summary *overview, const struct tc_stream *stream,
			 const struct tc_criteria *criteria, size_t most_cells,
			 struct tc_error *err)
{
	uint64_t first = UINT64_MAX, last = 0;

	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++) {
		for (uint32_t cpu = 0; cpu < tc_stream_buffer(stream, i)->info.cpus; cpu++) {
			const struct tc_extent extent =
				tc_stream_extent(tc_stream_buffer(stream, i), cpu);

			first = extent.has_events ? TC_MIN(first, extent.first_time) : first;
			last = TC_MAX(last, extent.last_time);
		}
	}
	first = criteria->has_from ? TC_MAX(first, criteria->from) : first;
	last = criteria->has_to ? TC_MIN(last, criteria->to) : last;
	if (first > last || !overview->cpu_count)
		return 0;
	overview->cell_count =
		TC_MAX(TC_MIN(most_cells / overview->cpu_count, MOST_CELLS_PER_CPU), 2);
	overview->cell_start = first;
	overview->cell_width = (last - first) / overview->cell_count + 1;
	for (uint32_t cpu = 0; cpu < overview->cpu_count; cpu++)
		if (!(overview->cpus[cpu].cells = tc_allocate(
			      overview->cell_count * sizeof(struct tc_timeline_cell), err)))
			return -1;
	return 0;
}

static void free_reading(struct reading *reading)
{
	for (size_t i = 0; reading->kinds && i < reading->overview->trace->catalog->format_count;
	     i++)
		tc_program_free(reading->kinds[i].program);
	free(reading->kinds);
	tc_copies_free(&reading->copies);
	tc_buf_free(&reading->text);
}

int tc_summary_read(struct tc_summary *overview, struct tc_selection *selection,
		    const struct tc_criteria *criteria, size_t most_cells, struct tc_error *err)
{
	struct tc_stream *stream = tc_selection_stream(selection);
	struct tc_catalog *catalog = tc_stream_trace(stream, 0)->catalog;
	TC_AUTO(free_reading)
	struct reading reading = { overview, stream, tc_copies_of(stream), .losses = 1 };
	uint32_t cpus = 0;

	overview->trace = tc_stream_trace(stream, 0);
	for (size_t i = 0; i < tc_stream_buffer_count(stream); i++)
		cpus = TC_MAX(cpus, tc_stream_buffer(stream, i)->info.cpus);
	overview->cpus = calloc(cpus + 1, sizeof(*overview->cpus));
	overview->by_kind = calloc(catalog->format_count + 1, sizeof(*overview->by_kind));
	reading.kinds = calloc(catalog->format_count + 1, sizeof(*reading.kinds));
	if (!overview->cpus || !overview->by_kind || !reading.kinds)
		return tc_fail_memory(err);
	overview->cpu_count = cpus;
	for (size_t i = 0; i < catalog->format_count; i++) {
		reading.kinds[i] = classify(&catalog->formats[i]);
		if (reading.kinds[i].role == ROLE_GUEST_EXIT)
			reading.kinds[i].program =
				tc_program_compile(catalog, &catalog->formats[i], err);
	}
	if (most_cells && plan_timeline(overview, stream, criteria, most_cells, err))
		return -1;

	for (const struct tc_event *event; (event = tc_selection_next(selection));)
		add_event(&reading, event);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		end_last_run(&reading, &overview->cpus[cpu]);
	if (reading.failed || reading.text.failed || overview->names.failed)
		return tc_fail_memory(err);
	return tc_tree_check(&overview->exit_reasons, err);
}

void tc_summary_free(struct tc_summary *overview)
{
	for (uint32_t cpu = 0; cpu < overview->cpu_count; cpu++)
		free(overview->cpus[cpu].cells);
	free(overview->cpus);
	free(overview->by_kind);
	tc_map_free(&overview->tasks, free);
	tc_tree_free(&overview->exit_reasons);
	tc_names_free(&overview->names);
}
