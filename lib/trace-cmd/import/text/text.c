/* Goes through the lines: whose each is, on which CPU and when, and which are not understood. */
#include "import/text/text.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "import/text/reading.h"
#include "ring/page.h"

#define LONGEST_LINE (64 * TC_KIB)
#define LINES_SHOWN 3
#define SHOWN_OF_A_LINE 120
/* Rounding, and an interrupt that comes as an event is being written, move a time a little. */
#define MOST_STEP_BACK TC_NS_PER_MS

struct task {
	char first_name[TC_TASK_NAME_SIZE];
	int32_t tgid;
	bool was_renamed;
};

/* What one pass finds. */
struct pass {
	uint64_t number; /* of the line, from 1 */
	uint32_t buffer; /* of the lines that name none */
	bool is_page;	 /* the text is a web page of systrace's */
	bool in_trace;	 /* a heading has come */
	bool has_clock, in_ticks;
	uint64_t latest_time;	 /* of `buffer` */
	uint64_t heading_number; /* of a heading that no event has followed yet, or 0 */
	uint64_t second_trace;	 /* the line at which time starts again, or 0 */

	uint64_t not_understood, overwritten, without_time, without_task, without_flags;
	struct tc_buf shown;
};

struct importing {
	struct tc_text_reading reading;
	struct pass pass;
	struct tc_map cpus, tasks;
};

static void free_importing(struct importing **address)
{
	struct importing *importing = *address;

	if (!importing)
		return;
	tc_text_free_kinds(&importing->reading);
	tc_text_free_call_stacks(&importing->reading);
	tc_map_free(&importing->cpus, free);
	tc_map_free(&importing->tasks, free);
	tc_buf_free(&importing->pass.shown);
	free(importing);
}

/* Carriage returns count only where there is no newline, or a marker could forge a line. */
static char line_ending(struct tc_slice text)
{
	return tc_slice_find(text, "\n") ? '\n' : '\r';
}

/* A serial console ends its lines with any number of carriage returns. */
static struct tc_slice next_line(struct tc_slice *text, char ending)
{
	const char *newline = memchr(text->at, ending, tc_slice_size(*text));
	struct tc_slice line = { text->at, newline ? newline : text->end };

	text->at = line.end + (newline != NULL);
	while (tc_take_ending(&line, "\r") || tc_take_ending(&line, " ") ||
	       tc_take_ending(&line, "\t"))
		;
	return line;
}

static void parse(struct tc_slice text, struct tc_text_line *line)
{
	if (tc_slice_size(text) > LONGEST_LINE)
		*line = (struct tc_text_line){ TC_TEXT_UNKNOWN };
	else
		tc_text_line_parse(text, line);
}

bool tc_text_has_events(const char *text, size_t size)
{
	struct tc_slice rest = { text, text + size };
	const char ending = line_ending(rest);

	while (rest.at != rest.end) {
		struct tc_text_line line;

		parse(next_line(&rest, ending), &line);
		if (line.kind == TC_TEXT_EVENT || line.kind == TC_TEXT_GRAPH ||
		    line.kind == TC_TEXT_HEADING)
			return true;
	}
	return false;
}

static void name_task(struct importing *importing, int32_t pid, struct tc_slice comm, int32_t tgid,
		      uint64_t time)
{
	struct tc_import *import = importing->reading.import;
	const char *known = tc_import_name_of(import, pid);
	struct tc_task_record rename = { time, pid, .kind = TC_TASK_RECORD_RENAME };
	struct task *task;

	if (importing->reading.is_studying || pid <= 0)
		return;
	task = tc_map_obtain(&importing->tasks, (uint32_t)pid, sizeof(*task));
	if (!tc_import_check_memory(import, task))
		return;
	task->tgid = tgid ? tgid : task->tgid;
	comm = tc_slice_head(comm, TC_TASK_NAME_SIZE - 1);
	if (comm.at == comm.end || tc_slice_is(comm, "<...>") ||
	    (known && tc_slice_is(comm, known)))
		return;
	memcpy(known ? rename.name : task->first_name, comm.at, tc_slice_size(comm));
	if (known)
		tc_import_log_task(import, &rename);
	task->was_renamed = known;
	tc_import_name(import, pid, comm.at, tc_slice_size(comm));
}

/* The gap says that the log is not complete, so that the events' own names still count. */
static void log_first_names(struct importing *importing)
{
	struct tc_import *import = importing->reading.import;

	for (size_t i = 0; i < importing->tasks.capacity; i++) {
		const struct tc_map_slot *slot = &importing->tasks.slots[i];
		const struct task *task = slot->value;
		struct tc_task_record alive = { .pid = (int32_t)slot->key,
						.kind = TC_TASK_RECORD_ALIVE };

		if (!task || (!task->tgid && !task->was_renamed))
			continue;
		alive.relative = task->tgid;
		memcpy(alive.name, task->first_name, sizeof(alive.name));
		tc_import_log_task(import, &alive);
	}
	if (import->task_log.size)
		tc_import_log_task(import, &(struct tc_task_record){ .kind = TC_TASK_RECORD_GAP });
}

/* False after a failure. */
static bool place_line(struct importing *importing, const struct tc_text_line *line,
		       struct tc_text_event *event)
{
	struct tc_import *import = importing->reading.import;
	const uint32_t buffer =
		tc_slice_size(line->instance)
			? tc_import_buffer(import, line->instance.at, tc_slice_size(line->instance))
			: importing->pass.buffer;
	struct tc_text_cpu *cpu =
		tc_map_obtain(&importing->cpus, (uint64_t)buffer << 32 | line->cpu, sizeof(*cpu));

	if (!tc_import_check_memory(import, cpu))
		return false;
	*event = (struct tc_text_event){
		line, cpu, { buffer, line->cpu, cpu->clock }, line->common
	};
	if (line->has_time)
		event->place.time = line->time;
	/* An unknown task is another one on each CPU. */
	if (!line->has_pid)
		event->common.pid = cpu->has_switched	 ? cpu->pid
				    : cpu->has_first_pid ? cpu->first_pid
							 : -1 - (int32_t)line->cpu;
	if (!line->has_flags && cpu->in_interrupt)
		event->common.flags = TC_FLAG_HARD_INTERRUPT;
	return true;
}

/* A time that goes back belongs to a garbled line or, after a heading, to another trace. */
static bool is_in_order(struct pass *pass, const struct tc_text_event *event)
{
	const struct tc_text_line *line = event->line;
	const uint64_t slack = line->in_ticks ? 0 : MOST_STEP_BACK;
	const uint64_t before = pass->heading_number ? pass->latest_time : event->cpu->stamp;

	if (!line->has_time)
		return true;
	if (line->time < before - TC_MIN(before, slack) ||
	    (pass->has_clock && pass->in_ticks != line->in_ticks)) {
		pass->second_trace = pass->heading_number;
		return false;
	}
	pass->has_clock = true;
	pass->in_ticks = line->in_ticks;
	pass->heading_number = 0;
	pass->latest_time = event->cpu->stamp = line->time;
	return true;
}

static bool take_event(struct importing *importing, const struct tc_text_event *event)
{
	struct tc_text_reading *reading = &importing->reading;
	const struct tc_text_line *line = event->line;
	struct pass *pass = &importing->pass;

	if (!is_in_order(pass, event))
		return false;
	name_task(importing, event->common.pid, line->comm, line->tgid, event->place.time);
	if (line->kind == TC_TEXT_GRAPH ? tc_text_take_graph(reading, event)
					: tc_text_take_event(reading, event, line->body)) {
		event->cpu->clock = TC_MAX(event->cpu->clock, event->place.time);
		pass->without_time += !line->has_time;
		pass->without_task += event->common.pid < 0;
		pass->without_flags += !line->has_flags && line->kind == TC_TEXT_EVENT;
		return true;
	}
	/* It was an event, and the analyses must not take the trace for whole here. */
	if (!reading->is_studying)
		tc_import_lose(reading->import, event->place, 1);
	return false;
}

static void switch_task(struct importing *importing, const struct tc_text_event *event)
{
	const struct tc_text_line *line = event->line;
	struct tc_text_cpu *cpu = event->cpu;

	if (!cpu->has_first_pid)
		cpu->first_pid = (int32_t)line->number;
	cpu->has_first_pid = cpu->has_switched = true;
	cpu->pid = line->common.pid;
	cpu->in_interrupt = false;
	name_task(importing, (int32_t)line->number, line->earlier_comm, 0, cpu->clock);
	name_task(importing, cpu->pid, line->comm, 0, cpu->clock);
}

static void take_heading(struct importing *importing, const struct tc_text_line *line)
{
	struct pass *pass = &importing->pass;
	const uint32_t buffer = tc_import_buffer(importing->reading.import, line->instance.at,
						 tc_slice_size(line->instance));

	if (buffer != pass->buffer)
		pass->latest_time = 0;
	pass->buffer = buffer;
	pass->heading_number = pass->number;
	pass->in_trace = true;
	importing->reading.has_bare_functions = tc_slice_is(line->body, "function");
}

static bool take_line(struct importing *importing, const struct tc_text_line *line)
{
	struct tc_text_reading *reading = &importing->reading;
	struct tc_import *import = reading->import;
	struct tc_text_event event;

	switch (line->kind) {
	case TC_TEXT_UNKNOWN:
	case TC_TEXT_NOTHING:
		return line->kind == TC_TEXT_NOTHING;
	case TC_TEXT_FRAME:
		return tc_text_take_frame(reading, line->body);
	case TC_TEXT_HEADING:
		take_heading(importing, line);
		return true;
	case TC_TEXT_CPU_COUNT:
		import->meta.cpus = TC_MAX(import->meta.cpus, (uint32_t)line->number);
		importing->pass.overwritten += (uint64_t)line->lost;
		importing->pass.in_trace = true;
		return true;
	default:
		break;
	}
	tc_text_close_stack(reading);
	if (!place_line(importing, line, &event))
		return true;
	if (line->kind == TC_TEXT_EVENT || line->kind == TC_TEXT_GRAPH)
		return take_event(importing, &event);
	if (line->kind == TC_TEXT_GRAPH_TASK)
		switch_task(importing, &event);
	else if (line->kind == TC_TEXT_GRAPH_IRQ)
		event.cpu->in_interrupt = line->number;
	else if (!reading->is_studying)
		tc_import_lose(import, event.place,
			       line->kind == TC_TEXT_LOSS ? line->lost : TC_PAGE_LOST_UNKNOWN);
	return true;
}

static void count_as_not_understood(struct importing *importing, struct tc_slice text)
{
	const struct tc_log *log = importing->reading.import->log;
	TC_AUTO_BUF struct tc_buf line = { 0 };
	struct pass *pass = &importing->pass;

	if (importing->reading.is_studying ||
	    (++pass->not_understood > LINES_SHOWN && (!log || log->level < TC_LOG_INFO)))
		return;
	text = tc_slice_trim(text);
	tc_buf_printf(&line, "line %" PRIu64 ": ", pass->number);
	tc_add_printable(&line, text.at, TC_MIN(tc_slice_size(text), SHOWN_OF_A_LINE));
	tc_buf_add_text(&line, tc_slice_size(text) > SHOWN_OF_A_LINE ? "..." : "");
	if (pass->not_understood <= LINES_SHOWN)
		tc_buf_printf(&pass->shown, "\n  %s", tc_buf_text(&line));
	tc_log(log, TC_LOG_INFO, "not understood: %s", tc_buf_text(&line));
}

static bool is_web_page(struct tc_slice text)
{
	static const char *const starts[] = { "<!doctype html", "<html" };

	tc_take_text(&text, "\xef\xbb\xbf");
	while (tc_skip_blanks(&text) || tc_take_text(&text, "\n") || tc_take_text(&text, "\r"))
		;
	for (size_t i = 0; i < TC_COUNT(starts); i++)
		if (tc_slice_size(text) >= strlen(starts[i]) &&
		    strncasecmp(text.at, starts[i], strlen(starts[i])) == 0)
			return true;
	return false;
}

/* In a page, the trace runs from its heading to the end of the script that holds it. */
static bool is_page_markup(struct pass *pass, struct tc_slice text)
{
	text = tc_slice_trim(text);
	if (tc_take_text(&text, "</script>"))
		pass->in_trace = false;
	return !pass->in_trace && !tc_take_text(&text, "# tracer: ");
}

static void read_lines(struct importing *importing, struct tc_slice rest)
{
	const char ending = line_ending(rest);
	struct pass *pass = &importing->pass;

	*pass = (struct pass){ .is_page = is_web_page(rest) };
	for (size_t i = 0; i < importing->cpus.capacity; i++) {
		struct tc_text_cpu *cpu = importing->cpus.slots[i].value;

		if (cpu)
			*cpu = (struct tc_text_cpu){ .first_pid = cpu->first_pid,
						     .has_first_pid = cpu->has_first_pid };
	}
	importing->reading.has_bare_functions = false;
	while (rest.at != rest.end && !importing->reading.import->failed) {
		const struct tc_slice text = next_line(&rest, ending);
		struct tc_text_line line;

		pass->number++;
		if (pass->is_page && is_page_markup(pass, text))
			continue;
		parse(text, &line);
		if (take_line(importing, &line))
			continue;
		if (pass->second_trace)
			break;
		count_as_not_understood(importing, text);
	}
	tc_text_close_stack(&importing->reading);
}

static void add_notes(const struct importing *importing)
{
	struct tc_import *import = importing->reading.import;
	const struct pass *pass = &importing->pass;

	if (pass->not_understood)
		tc_import_note(import, "%" PRIu64 " of %" PRIu64 " lines %s not understood%s:%s",
			       pass->not_understood, pass->number,
			       pass->not_understood == 1 ? "was" : "were",
			       pass->not_understood > LINES_SHOWN ? ", such as" : "",
			       tc_buf_text(&pass->shown));
	if (pass->second_trace)
		tc_import_note(import,
			       "another trace begins at line %" PRIu64 ", and was not read: "
			       "pipe 'tail -n +%" PRIu64 "' of the text to '-i -' for that one",
			       pass->second_trace, pass->second_trace);
	if (pass->overwritten)
		tc_import_note(import, "%" PRIu64 " earlier events had been overwritten",
			       pass->overwritten);
	if (pass->without_time)
		tc_import_note(import,
			       "this function graph has no times (option funcgraph-abstime): "
			       "calls are laid end to end, at a tick for each nanosecond of their "
			       "durations, and the time between them is not known");
	if (pass->without_task)
		tc_import_note(import,
			       "%" PRIu64 " lines do not tell their task (option funcgraph-proc), "
			       "and have a negative pid",
			       pass->without_task);
	if (pass->without_flags)
		tc_import_note(import,
			       "its lines have no flags, so events in interrupts count as the "
			       "interrupted task's");
	if (importing->reading.calls_with_arguments)
		tc_import_note(import,
			       "the arguments of %" PRIu64 " function calls were passed over",
			       importing->reading.calls_with_arguments);
}

static int refuse(const struct pass *pass, struct tc_error *err)
{
	tc_error_set(err, EINVAL,
		     "this is a text file, and none of its lines is a trace's event%s%s",
		     pass->shown.size ? ":" : "", tc_buf_text(&pass->shown));
	return tc_hint(err, "See trace-cmd-inputs(7) for the kinds of text that can be read.");
}

int tc_import_text(struct tc_import *import, int fd, struct tc_error *err)
{
	TC_AUTO(free_importing) struct importing *importing = tc_allocate(sizeof(*importing), err);
	TC_AUTO(tc_unmap_file) struct tc_mapped_file file = { 0 };
	const struct pass *pass;
	struct tc_slice text;

	if (!importing || tc_map_file(&file, fd, err))
		return -1;
	pass = &importing->pass;
	text.at = file.size ? (const char *)file.data : "";
	text.end = text.at + file.size;
	import->meta.big_endian = TC_HOST_BIG_ENDIAN;
	import->long_size = sizeof(uint64_t);
	import->source_size = file.size;
	importing->reading.import = import;

	importing->reading.is_studying = true;
	read_lines(importing, text);
	/* Times that we make up must not pass for seconds. */
	import->clock = pass->in_ticks || !pass->has_clock ? "counter" : "local";
	tc_text_define_kinds(&importing->reading);
	importing->reading.is_studying = false;
	read_lines(importing, text);

	if (!import->events && !import->failed && (!pass->in_trace || pass->not_understood))
		return refuse(pass, err);
	log_first_names(importing);
	add_notes(importing);
	return 0;
}
