/* The layout of the view's lines, which is that of perf trace. */
#include <inttypes.h>

#include "base/text.h"
#include "render/number.h"
#include "syscalls/arguments.h"
#include "syscalls/signals.h"
#include "syscalls/state.h"

#define TIME_WIDTH 10
#define DURATION_WIDTH 6
#define RESULT_COLUMN 70
#define ELLIPSIS_COLUMN 67
#define UNKNOWN UINT64_MAX

/* The fields of a fault, in the order of inputs.c. */
enum {
	MAJOR,
	KERNEL,
	IP,
	CODE,
	CODE_OFFSET,
	ADDRESS,
	KIND,
	OBJECT,
	OFFSET,
	DATA,
	DATA_OFFSET
};

/* As "%*.3f". The digits are made in one go, and the last three then make way for the point. */
static inline void add_milliseconds(struct tc_buf *out, uint64_t nanoseconds, size_t width)
{
	const uint64_t rounded = nanoseconds / TC_NS_PER_US + (nanoseconds % TC_NS_PER_US >= 500);
	char *at = tc_buf_reserve(out, TIME_WIDTH + TC_NUMBER_ROOM), *end;
	size_t digits = 4, fill;

	if (!at)
		return;
	for (uint64_t rest = rounded; rest >= 10000; rest /= 10)
		digits++;
	fill = width - TC_MIN(digits + 1, width);
	memset(at, ' ', TIME_WIDTH);
	end = digits <= 8 ? tc_put_digits(at + fill, (uint32_t)rounded, (unsigned int)digits)
			  : tc_put_long_decimal(at + fill, rounded);
	memmove(end - 2, end - 3, 4);
	end[-3] = '.';
	tc_buf_commit(out, end + 1);
}

static void add_time(struct tc_view *view, uint64_t time, uint32_t cpu)
{
	if (view->options->show_cpu)
		tc_buf_printf(view->out, "[%03u] ", cpu);
	if (time == UNKNOWN) {
		tc_buf_add_text(view->out, "         ?");
		return;
	}
	if (!view->has_origin) {
		view->has_origin = true;
		view->origin = time;
	}
	add_milliseconds(view->out,
			 view->options->full_time ? time : time - TC_MIN(time, view->origin),
			 TIME_WIDTH);
}

static struct tc_label *heading_of(struct tc_view *view, const struct tc_thread *thread)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_label *heading;

	if (!view->options->no_comm && thread->comm)
		tc_add_escaped(&text, thread->comm->name, thread->comm->name_size);
	else if (!view->options->no_comm)
		tc_buf_printf(&text, ":%d", thread->tid);
	tc_buf_printf(&text, "%s%d ", view->options->no_comm ? "" : "/", thread->tid);
	heading = tc_label_of_escaped(&text);
	view->out_of_memory |= !heading;
	return heading;
}

/* Returns where the line's own text starts. */
static size_t start_line(struct tc_view *view, struct tc_thread *thread, uint64_t time,
			 uint32_t cpu, uint64_t duration)
{
	struct tc_buf *out = view->out;

	view->lines++;
	add_time(view, time, cpu);
	if (duration == UNKNOWN) {
		tc_buf_add_text(out, " (         ): ");
	} else {
		tc_buf_add_text(out, " (");
		add_milliseconds(out, duration, DURATION_WIDTH);
		tc_buf_add_text(out, " ms): ");
	}
	if (TC_UNLIKELY(!thread->heading))
		thread->heading = heading_of(view, thread);
	if (thread->heading)
		tc_add_label(out, thread->heading);
	return out->size;
}

static void pad(struct tc_buf *out, size_t start, size_t column)
{
	const size_t count = column - TC_MIN(out->size - start, column - 1);
	char *at = tc_buf_reserve(out, RESULT_COLUMN);

	/* A fixed size needs no call. */
	if (at)
		tc_buf_commit(out, (char *)memset(at, ' ', RESULT_COLUMN) + count);
}

static void add_entry(struct tc_view *view, struct tc_thread *thread, size_t column,
		      const char *ending)
{
	struct tc_entry *entry = &thread->entry;
	size_t start;

	tc_view_dequeue(view, thread);
	entry->announced = true;
	entry->call.unshown = 0;
	if (tc_view_is_full(view))
		return;
	start = start_line(view, thread, entry->time, entry->cpu, UNKNOWN);
	tc_add_call(view->out, &entry->call, &view->threads);
	pad(view->out, start, column);
	tc_buf_add_text(view->out, ending);
}

void tc_line_of_entry(struct tc_view *view, struct tc_thread *thread)
{
	add_entry(view, thread, ELLIPSIS_COLUMN, "...\n");
}

/* Announces the calls in progress. False if no further line is wanted. */
static bool interrupt(struct tc_view *view)
{
	for (struct tc_thread *thread = TAILQ_FIRST(&view->unannounced), *next; thread;
	     thread = next) {
		next = TAILQ_NEXT(thread, queue);
		if (!tc_call_awaits_text(view, &thread->entry.call))
			tc_line_of_entry(view, thread);
	}
	return !tc_view_is_full(view);
}

void tc_line_of_last_call(struct tc_view *view, struct tc_thread *thread)
{
	tc_view_dequeue(view, thread);
	interrupt(view);
	add_entry(view, thread, RESULT_COLUMN, "= ?\n");
}

static void add_return(struct tc_view *view, size_t start, const struct tc_call *call,
		       bool continued, int64_t result)
{
	struct tc_buf *out = view->out;

	if (continued) {
		tc_buf_add_text(out, " ... [continued]: ");
		if (call->unshown) {
			tc_add_rest_of_call(out, call, &view->threads);
		} else {
			tc_add_call_name(out, call);
			tc_buf_add_text(out, "()");
		}
		tc_buf_add_char(out, ')');
	} else {
		tc_add_call(out, call, &view->threads);
	}
	pad(out, start, RESULT_COLUMN);
	tc_buf_add_text(out, "= ");
	tc_add_result(out, call, result, &view->threads);
	tc_buf_add_char(out, '\n');
}

void tc_line_of_exit(const struct tc_sighting *seen, int64_t result)
{
	const struct tc_entry *entry = &seen->thread->entry;
	const uint64_t duration = seen->event->time - TC_MIN(seen->event->time, entry->time);
	struct tc_view *view = seen->view;

	if (!interrupt(view))
		return;
	add_return(view, start_line(view, seen->thread, entry->time, entry->cpu, duration),
		   &entry->call, entry->announced, result);
	if (TC_UNLIKELY(entry->stack))
		tc_lines_of_call_stack(view, seen->thread);
}

void tc_line_of_lone_exit(const struct tc_sighting *seen, const struct tc_call *call,
			  int64_t result)
{
	struct tc_view *view = seen->view;

	if (interrupt(view))
		add_return(view, start_line(view, seen->thread, UNKNOWN, seen->event->cpu, UNKNOWN),
			   call, true, result);
}

/* Appends NAME+0xOFFSET, or the address if there is no name. */
static void add_place(struct tc_buf *out, struct tc_bytes name, uint64_t offset, uint64_t address)
{
	tc_add_escaped(out, (const char *)name.data, name.size);
	tc_buf_add_text(out, name.size ? "+0x" : "0x");
	tc_add_hex(out, name.size ? offset : address);
}

static void add_faulting_code(const struct tc_sighting *seen)
{
	const uint64_t ip = tc_seen_number(seen, IP);
	struct tc_view *view = seen->view;
	struct tc_symbol symbol;

	if (tc_seen_number(seen, KERNEL) &&
	    tc_symbols_find(tc_catalog_symbols(view->catalog), ip, &symbol))
		add_place(view->out,
			  (struct tc_bytes){ (const void *)symbol.name, symbol.name_size },
			  ip - symbol.address, ip);
	else
		add_place(view->out, tc_seen_text(seen, CODE), tc_seen_number(seen, CODE_OFFSET),
			  ip);
}

void tc_line_of_fault(const struct tc_sighting *seen)
{
	const uint64_t address = tc_seen_number(seen, ADDRESS), kind = tc_seen_number(seen, KIND);
	const bool by_symbol = tc_seen_text(seen, DATA).size > 0;
	struct tc_view *view = seen->view;
	struct tc_buf *out = view->out;

	if (!interrupt(view))
		return;
	start_line(view, seen->thread, seen->event->time, seen->event->cpu, 0);
	tc_buf_add_text(out, tc_seen_number(seen, MAJOR) ? "majfault [" : "minfault [");
	add_faulting_code(seen);
	tc_buf_add_text(out, "] => ");
	add_place(out, tc_seen_text(seen, by_symbol ? DATA : OBJECT),
		  tc_seen_number(seen, by_symbol ? DATA_OFFSET : OFFSET), address);
	tc_buf_add_text(out, kind == 'd' ? " (d" : kind == 'x' ? " (x" : " (?");
	tc_buf_add_text(out, tc_seen_number(seen, KERNEL) ? "k)" : ".)");
	if (view->options->full_addresses)
		tc_buf_printf(out, " ip: 0x%" PRIx64 ", address: 0x%" PRIx64,
			      tc_seen_number(seen, IP), address);
	tc_buf_add_char(out, '\n');
	tc_expect_stack(seen);
}

void tc_line_of_event(const struct tc_sighting *seen)
{
	const struct tc_event *event = seen->event;
	TC_AUTO_BUF struct tc_buf text = { 0 }, fields = { 0 };
	struct tc_view *view = seen->view;

	if (!interrupt(view))
		return;
	if (seen->format->program)
		tc_program_run(seen->format->program, event->data, event->size, &fields);
	else
		tc_field_list_print(seen->format->fields, event->data, event->size, &fields);
	while (fields.size && fields.data[fields.size - 1] == '\n')
		fields.size--;
	tc_buf_printf(&text, "%s:%s(%s)", event->format->system, event->format->name,
		      tc_buf_text(&fields));
	/* Traced text must not start a line of its own. */
	for (char *at = text.data; at && (at = strchr(at, '\n'));)
		*at = ' ';
	start_line(view, seen->thread, event->time, event->cpu, UNKNOWN);
	tc_add_printable(view->out, text.data, text.size);
	tc_buf_add_char(view->out, '\n');
	tc_expect_stack(seen);
}

void tc_line_of_late_stack(const struct tc_sighting *seen)
{
	start_line(seen->view, seen->thread, seen->event->time, seen->event->cpu, UNKNOWN);
	tc_buf_add_text(seen->view->out, " ... [continued]: stack\n");
	seen->view->lines--;
}

void tc_line_of_signal(const struct tc_sighting *seen)
{
	const int signal = (int)tc_seen_number(seen, 0);
	struct tc_view *view = seen->view;

	if (!interrupt(view))
		return;
	start_line(view, seen->thread, seen->event->time, seen->event->cpu, UNKNOWN);
	tc_buf_add_text(view->out, "--- ");
	tc_add_signal(view->out, signal);
	tc_buf_add_text(view->out, " {code: ");
	tc_add_signal_code(view->out, signal, (int)tc_seen_number(seen, 1));
	if (seen->thread->fault_signal == signal && signal)
		tc_buf_printf(view->out, ", address: 0x%" PRIx64, seen->thread->fault_address);
	tc_buf_add_text(view->out, "} ---\n");
}

void tc_line_of_end(const struct tc_sighting *seen, uint32_t status)
{
	struct tc_view *view = seen->view;

	if (!interrupt(view))
		return;
	start_line(view, seen->thread, seen->event->time, seen->event->cpu, UNKNOWN);
	tc_buf_add_text(view->out, "+++ ");
	tc_add_wait_status(view->out, status);
	tc_buf_add_text(view->out, " +++\n");
}

void tc_line_of_loss(struct tc_view *view, const struct tc_event *loss)
{
	if (!interrupt(view))
		return;
	add_time(view, loss->time, loss->cpu);
	if (loss->lost > 0)
		tc_buf_printf(view->out, " LOST %" PRId64 " events on CPU %u!\n", loss->lost,
			      loss->cpu);
	else
		tc_buf_printf(view->out, " LOST events on CPU %u!\n", loss->cpu);
}
