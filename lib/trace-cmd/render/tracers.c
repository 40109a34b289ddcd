#include "render/tracers.h"

#include "base/text.h"
#include "render/blktrace.h"
#include "render/number.h"
#include "synthetic/sample.h"

#define SOURCE(...) #__VA_ARGS__

/* clang-format off */
static const struct {
	const char *event, *layout;
} layouts[] = {
	{ "timerlat", SOURCE("#%-5u context %6s timer_latency %9llu ns", REC->seqnum,
		__print_symbolic(REC->context, {0, "irq"}, {1, "thread"}, {2, "user-ret"}),
		REC->timer_latency) },
	/* The third column is the share of the CPU that the noise left, in percent. */
	{ "osnoise", SOURCE("%llu %10llu %3llu.%05llu %7llu %6u %6u %6u %6u %6u", REC->runtime,
		REC->noise, (REC->runtime - REC->noise) * 100 / REC->runtime,
		(REC->runtime - REC->noise) * 10000000 / REC->runtime % 100000, REC->max_sample,
		REC->hw_count, REC->nmi_count, REC->irq_count, REC->softirq_count,
		REC->thread_count) },
	{ "hwlat", SOURCE("#%-5u inner/outer(us): %4llu/%-5llu ts:%lld.%09ld count:%d%s", REC->seqnum,
		REC->duration, REC->outer_duration, REC->tv_sec, REC->tv_nsec, REC->count,
		({ char *text = trace_seq_buffer_ptr(p);
		   if (REC->nmi_count)
			trace_seq_printf(p, " nmi-total:%llu nmi-count:%u", REC->nmi_total_ts,
					 REC->nmi_count);
		   trace_seq_printf(p, "%c", 0); text; })) },
};
/* clang-format on */

/* A probe's print fmt starts with its place as bare numbers. */
static const struct {
	enum tc_style style;
	const char *bare, *named;
	const char *fields, *reordered;
} places[] = {
	{ TC_STYLE_KERNEL, "\"(%lx)", "\"(%pS)", "REC->__probe_ip", "REC->__probe_ip" },
	{ TC_STYLE_KERNEL, "\"(%lx <- %lx)", "\"(%pS <- %psn)",
	  "REC->__probe_func, REC->__probe_ret_ip", "REC->__probe_ret_ip, REC->__probe_func" },
	{ TC_STYLE_UPSTREAM, "\"(%lx <- %lx)", "\"(%psx <- %pSx)",
	  "REC->__probe_func, REC->__probe_ret_ip", "REC->__probe_func, REC->__probe_ret_ip" },
};

bool tc_tracer_layout(const struct tc_format *format, enum tc_style style, struct tc_buf *layout)
{
	for (size_t i = 0; strcmp(format->system, "ftrace") == 0 && i < TC_COUNT(layouts); i++) {
		if (strcmp(format->name, layouts[i].event) == 0) {
			tc_buf_add_text(layout, layouts[i].layout);
			return true;
		}
	}
	for (size_t i = 0; i < TC_COUNT(places); i++) {
		const char *rest, *fields;

		if (style != places[i].style || !tc_starts_with(format->print_fmt, places[i].bare))
			continue;
		rest = format->print_fmt + strlen(places[i].bare);
		fields = strstr(rest, places[i].fields);
		if (!fields)
			continue;
		tc_buf_printf(layout, "%s%.*s%s%s", places[i].named, (int)(fields - rest), rest,
			      places[i].reordered, fields + strlen(places[i].fields));
		return true;
	}
	return false;
}

/* The layout of a stack's print fmt, but for the frames that it has instead of a fixed eight. */
static void print_frames(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	const struct tc_format *format = binding->format;
	const uint32_t word = format->long_size;
	const size_t most = out->size + TC_MOST_TEXT;

	for (uint64_t at = binding->fields[0]->offset; at + word <= record->size; at += word) {
		const uint64_t address = tc_load(record->data + at, word, format->big_endian);
		struct tc_symbol symbol;

		if (!address || address == UINT64_MAX >> (64 - 8 * word) || out->size > most)
			break;
		tc_buf_add_text(out, "\t=> ");
		if (binding->host->find_symbol(binding, record, address, &symbol)) {
			tc_buf_add(out, symbol.name, symbol.name_size);
		} else {
			tc_buf_add_text(out, "0x");
			tc_add_hex(out, address);
		}
		tc_buf_add_char(out, '\n');
	}
}

/* The handlers that end with a task's name list the field with its pid first. */
static void note_task(const struct tc_binding *binding, struct tc_record *record)
{
	record->name = binding->host->task_name(
		binding, (int32_t)tc_field_number(binding->fields[0], record->data, record->size));
}

enum {
	NEXT_PID,
	NEXT_PRIORITY,
	NEXT_STATE,
	PREVIOUS_PID,
	PREVIOUS_PRIORITY,
	PREVIOUS_STATE,
	NEXT_CPU,
	SWITCH_FIELD_COUNT
};

#define SWITCH_FIELDS                                                                              \
	"next_pid", "next_prio", "next_state", "prev_pid", "prev_prio", "prev_state", "next_cpu"

static char state_letter(int state)
{
	static const char letters[] = "RSDTtXZPI";

	return (unsigned int)state < strlen(letters) ? letters[state] : '?';
}

/* The two events with which the wakeup tracers begin and end their measure. */
static void print_switch(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	int values[SWITCH_FIELD_COUNT];

	for (size_t i = 0; i < TC_COUNT(values); i++)
		values[i] = (int)tc_field_number(binding->fields[i], record->data, record->size);
	tc_buf_printf(out, " %7d:%3d:%c %s [%03d] %7d:%3d:%c %s", values[PREVIOUS_PID],
		      values[PREVIOUS_PRIORITY], state_letter(values[PREVIOUS_STATE]),
		      strcmp(binding->format->name, "wakeup") == 0 ? "  +" : "==>",
		      values[NEXT_CPU], values[NEXT_PID], values[NEXT_PRIORITY],
		      state_letter(values[NEXT_STATE]), record->name);
}

/* A frame that has no name is an address, or else says itself where in which file it lies. */
static void print_call_chain(const struct tc_binding *binding, const struct tc_record *record,
			     struct tc_buf *out)
{
	const size_t most = out->size + TC_MOST_TEXT;

	tc_buf_add_text(out, "<stack trace >");
	for (uint64_t at = binding->fields[0]->offset; at + 8 <= record->size && out->size <= most;
	     at += 8) {
		const uint64_t address = tc_load64(record->data + at, binding->format->big_endian);
		struct tc_symbol symbol;

		tc_buf_add_text(out, "\n=> ");
		if (!binding->host->find_symbol(binding, record, address, &symbol)) {
			tc_buf_add_text(out, "0x");
			tc_add_hex(out, address);
			continue;
		}
		tc_buf_add(out, symbol.name, symbol.name_size);
		if (address != symbol.address) {
			tc_buf_add_text(out, "+0x");
			tc_add_hex(out, address - symbol.address);
		}
		if (symbol.module_size) {
			tc_buf_add_text(out, " [");
			tc_buf_add(out, symbol.module, symbol.module_size);
			tc_buf_add_char(out, ']');
		}
	}
}

const struct tc_handler tc_tracer_handlers[] = {
	{ TC_SAMPLE_SYSTEM, "call_chain", { "caller" }, print_call_chain },
	{ "ftrace", "kernel_stack", { "caller" }, print_frames },
	{ "ftrace", "wakeup", { SWITCH_FIELDS }, print_switch, .note = note_task },
	{ "ftrace", "context_switch", { SWITCH_FIELDS }, print_switch, .note = note_task },
	{ "ftrace",
	  "blktrace",
	  { "common_pid", TC_BLKTRACE_FIELDS },
	  tc_blktrace_print,
	  .note = note_task },
	{ 0 },
};
