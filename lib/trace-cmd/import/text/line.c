#include "import/text/line.h"

#include "base/metadata.h"

/* The widths to which a task's name is padded, in the usual and in the latency layout. */
#define NAME_COLUMN 16
#define SHORT_NAME_COLUMN 8
#define LONGEST_PREFIX 300
#define LONGEST_STAMP 48
#define LONGEST_GRAPH_COLUMN 32
#define DELAY_MARKS "$@*#!+"

#define FLAG_IRQS_OFF 0x01
#define FLAG_RESCHED_LAZY 0x02
#define FLAG_RESCHED 0x04
#define FLAG_PREEMPT_RESCHED 0x20
#define FLAG_SOFTIRQS_OFF 0x80

static bool take_one_of(struct tc_slice *text, const char *characters)
{
	const char c = tc_slice_first(*text);

	if (!c || !strchr(characters, c))
		return false;
	text->at++;
	return true;
}

/* "[   12.345678]", "[Tue Dec 29 16:00:00 2026]", "[  T123]" */
static bool take_bracketed_stamp(struct tc_slice *text)
{
	const char *end = tc_slice_find(tc_slice_head(*text, LONGEST_STAMP), "]");

	if (tc_slice_first(*text) != '[' || !end || !tc_is_digit(end[-1]) ||
	    (end + 1 != text->end && end[1] != ' ' && end[1] != '['))
		return false;
	text->at = end + 1;
	return true;
}

/* "<4>" of dmesg -r and pstore; "4,1234,5678,-;" of /dev/kmsg and netconsole. */
static bool take_level(struct tc_slice *text)
{
	struct tc_slice rest = *text;
	const bool in_angles = tc_take_text(&rest, "<");
	const char *end;
	uint64_t level;

	if (!tc_take_decimal(&rest, &level) || !tc_take_text(&rest, in_angles ? ">" : ","))
		return false;
	end = in_angles ? rest.at - 1 : tc_slice_find(tc_slice_head(rest, LONGEST_STAMP), ";");
	if (end)
		text->at = end + 1;
	return end;
}

/* "Dec 29 16:00:00 host kernel:" of syslog and the journal; "kern  :warn  :" of dmesg -x. */
static bool take_syslog_head(struct tc_slice *text)
{
	const struct tc_slice head = tc_slice_head(*text, 2 * (size_t)LONGEST_STAMP);
	const char *colon = tc_slice_find(head, ": ");
	struct tc_slice before = { text->at, colon ? colon : head.end };

	if (!colon && (head.end != text->end || !tc_take_ending(&before, ":")))
		return false;
	colon = before.end;
	if (!tc_take_text(&before, "kern  :") &&
	    (!(tc_take_ending(&before, " kernel") || tc_slice_is(before, "kernel")) ||
	     tc_slice_find(before, "[") || tc_slice_find(before, "|")))
		return false;
	text->at = colon + 1;
	return true;
}

/* "2026-12-29T16:00:00,123456+00:00" */
static bool take_iso_time(struct tc_slice *text)
{
	struct tc_slice rest = *text;
	uint64_t number;

	if (!tc_take_decimal(&rest, &number) || !tc_take_text(&rest, "-") ||
	    !tc_take_decimal(&rest, &number) || !tc_take_text(&rest, "-") ||
	    !tc_take_decimal(&rest, &number) || !tc_take_text(&rest, "T"))
		return false;
	while (take_one_of(&rest, "0123456789:.,+-Z"))
		;
	*text = rest;
	return true;
}

/* What a console, a log or a mail program put before the kernel's own line. */
static void skip_prefixes(struct tc_slice *text)
{
	tc_take_text(text, "\xef\xbb\xbf");
	while (text->at != text->end && !*text->at)
		text->at++;
	for (int i = 0; i < 8; i++) {
		if (!take_bracketed_stamp(text) && !take_level(text) && !take_iso_time(text) &&
		    !tc_take_text(text, ">") &&
		    (tc_slice_first(*text) == ' ' || !take_syslog_head(text)))
			return;
		tc_take_text(text, " ");
	}
}

static bool take_bounded(struct tc_slice *text, uint64_t limit, uint64_t *value)
{
	tc_skip_blanks(text);
	return tc_take_decimal(text, value) && *value < limit;
}

static bool take_cpu(struct tc_slice *text, struct tc_text_line *line)
{
	uint64_t cpu;

	if (!take_bounded(text, TC_MAX_CPUS, &cpu))
		return false;
	line->cpu = (uint32_t)cpu;
	return true;
}

/* LETTERS and VALUES are parallel. A dot is 0. */
static bool take_flag(struct tc_slice *text, const char *letters, const uint8_t *values,
		      uint8_t *flags)
{
	const char c = tc_slice_first(*text), *found = c ? strchr(letters, c) : NULL;

	if (found)
		*flags |= values[found - letters];
	return take_one_of(text, found ? letters : ".");
}

static bool take_count(struct tc_slice *text, unsigned shift, uint8_t *counts)
{
	static const uint8_t values[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
	uint8_t count = 0;

	if (!take_flag(text, "0123456789abcdef", values, &count))
		return false;
	*counts |= (uint8_t)(count << shift);
	return true;
}

/* "dNh2." Older PREEMPT_RT kernels have a third letter and a last digit for lazy preemption. */
static bool take_flags(struct tc_slice *text, struct tc_text_line *line)
{
	enum {
		N = FLAG_RESCHED,
		P = FLAG_PREEMPT_RESCHED,
		L = FLAG_RESCHED_LAZY,
		H = TC_FLAG_HARD_INTERRUPT,
		S = TC_FLAG_SOFT_INTERRUPT,
	};
	static const uint8_t irqs[] = { FLAG_IRQS_OFF, FLAG_IRQS_OFF | FLAG_SOFTIRQS_OFF,
					FLAG_SOFTIRQS_OFF, 0 };
	static const uint8_t resched[] = { N | P, N, P, L, L | P, N | L, N | L | P };
	static const uint8_t context[] = { H, S, H | S, TC_FLAG_NMI, TC_FLAG_NMI | H };
	const char *blank = tc_slice_find(tc_slice_head(*text, 8), " ");
	const size_t size = (size_t)((blank ? blank : text->end) - text->at);
	struct tc_slice rest = *text;
	uint8_t flags = 0, counts = 0;

	if (size < 4 || size > 7 || !take_flag(&rest, "dDbX", irqs, &flags) ||
	    !take_flag(&rest, "NnplLbB", resched, &flags) ||
	    (size > 5 && !take_one_of(&rest, ".L")) ||
	    !take_flag(&rest, "hsHzZ", context, &flags) || !take_count(&rest, 0, &counts))
		return false;
	rest.at += size == 7;
	if (size > 4 && !take_count(&rest, 4, &counts))
		return false;
	*text = rest;
	line->common.flags = flags;
	line->common.preempt_count = counts;
	return line->has_flags = true;
}

/* "12.345678", "1234us" or the ticks of a clock that only counts. */
static bool take_time(struct tc_slice *text, struct tc_text_line *line)
{
	struct tc_slice whole;
	bool has_point;

	tc_skip_blanks(text);
	whole = *text;
	if (!tc_take_decimal(text, &line->time))
		return false;
	line->has_time = true;
	if (tc_slice_first(*text) == '.') {
		const char *point = text->at;

		*text = whole;
		if (!tc_take_fixed(text, 9, &line->time, &has_point))
			return false;
		line->is_exact = text->at - point > 9;
		return true;
	}
	line->in_ticks = !tc_take_text(text, "us") && !tc_take_text(text, " us");
	return line->in_ticks || !__builtin_mul_overflow(line->time, TC_NS_PER_US, &line->time);
}

/* "(   1234)", or "(-------)" if it is not known. */
static bool take_tgid(struct tc_slice *text, struct tc_text_line *line)
{
	uint64_t tgid = 0;

	if (!tc_take_text(text, "("))
		return true;
	if (!take_bounded(text, INT32_MAX, &tgid))
		while (tc_take_text(text, "-"))
			;
	line->tgid = (int32_t)tgid;
	return tgid < INT32_MAX && tc_take_text(text, ")");
}

/* From the pid to the colon after the time. */
static bool take_columns(struct tc_slice *text, struct tc_text_line *line)
{
	uint64_t number;
	bool in_brackets;

	if (!tc_take_decimal(text, &number) || number > INT32_MAX || !tc_skip_blanks(text) ||
	    !take_tgid(text, line))
		return false;
	line->common.pid = (int32_t)number;
	line->has_pid = true;
	tc_skip_blanks(text);
	in_brackets = tc_take_text(text, "[");
	if (!take_cpu(text, line) || (in_brackets && !tc_take_text(text, "]")))
		return false;
	if (tc_take_text(text, "-") && tc_take_hex(text, &number)) {
		line->common.flags = (uint8_t)number;
		line->has_flags = true;
	}
	if (in_brackets)
		tc_skip_blanks(text);
	if ((!take_flags(text, line) && !in_brackets && !line->has_flags) || !take_time(text, line))
		return false;
	take_one_of(text, " " DELAY_MARKS);
	return tc_take_text(text, ":");
}

/* The prefix of an instance in `report`'s text: one word and a colon. A number is grep -n's. */
static struct tc_slice instance_in(struct tc_slice prefix)
{
	struct tc_slice rest = prefix = tc_slice_trim(prefix);
	uint64_t number;

	if ((tc_take_decimal(&rest, &number) && tc_slice_is(rest, ":")) ||
	    !tc_take_ending(&prefix, ":") || tc_slice_find(prefix, " "))
		prefix.end = prefix.at;
	return prefix;
}

static bool parse_event_at(struct tc_slice text, const char *dash, struct tc_text_line *line)
{
	struct tc_text_line parsed = { TC_TEXT_EVENT, .body = { dash + 1, text.end } };
	struct tc_slice after_pid = parsed.body;
	size_t width;

	if (!take_columns(&parsed.body, &parsed))
		return false;
	tc_take_word(&after_pid);
	tc_skip_blanks(&after_pid);
	width = tc_is_digit(tc_slice_first(after_pid)) ? SHORT_NAME_COLUMN : NAME_COLUMN;
	parsed.comm = (struct tc_slice){ dash - TC_MIN(width, (size_t)(dash - text.at)), dash };
	parsed.instance = instance_in((struct tc_slice){ text.at, parsed.comm.at });
	tc_skip_blanks(&parsed.comm);
	tc_take_text(&parsed.body, " ");
	*line = parsed;
	return true;
}

/* A task can give itself a name that looks like the columns, so their usual place comes first. */
static bool parse_event(struct tc_slice text, struct tc_text_line *line)
{
	struct tc_slice head = tc_slice_head(text, LONGEST_PREFIX);

	if (tc_slice_size(text) > NAME_COLUMN && text.at[NAME_COLUMN] == '-' &&
	    parse_event_at(text, text.at + NAME_COLUMN, line))
		return true;
	/* A graph's comment, or a marker, can quote a whole line. */
	for (; head.at != head.end && !tc_take_text(&head, "/* "); head.at++)
		if (*head.at == '-' && parse_event_at(text, head.at, line))
			return true;
	return false;
}

/* "  cat-123  " */
static bool parse_graph_task(struct tc_slice text, struct tc_slice *comm, uint64_t *pid)
{
	const char *dash;

	text = tc_slice_trim(text);
	dash = memrchr(text.at, '-', tc_slice_size(text));
	if (!dash)
		return false;
	*comm = (struct tc_slice){ text.at, dash };
	text.at = dash + 1;
	return tc_take_decimal(&text, pid) && *pid <= INT32_MAX && text.at == text.end;
}

/* Gives the text before the next bar, and leaves REST after it. */
static bool split_column(struct tc_slice text, struct tc_slice *column, struct tc_slice *rest)
{
	const char *bar = tc_slice_find(tc_slice_head(text, LONGEST_GRAPH_COLUMN), "|");

	if (!bar)
		return false;
	*column = tc_slice_trim((struct tc_slice){ text.at, bar });
	*rest = (struct tc_slice){ bar + 1, text.end };
	return true;
}

bool tc_text_take_graph_margin(struct tc_text_line *line)
{
	struct tc_slice column, rest;
	bool has_point;

	if (!split_column(line->body, &column, &rest))
		return false;
	if (tc_slice_is(column, "==========>") || tc_slice_is(column, "<==========")) {
		line->kind = TC_TEXT_GRAPH_IRQ;
		line->number = *column.at == '=';
		return true;
	}
	take_one_of(&column, DELAY_MARKS);
	tc_skip_blanks(&column);
	if (column.at != column.end && (!tc_take_fixed(&column, 3, &line->duration, &has_point) ||
					!tc_slice_is(tc_slice_trim(column), "us")))
		return false;
	line->has_duration = tc_slice_size(column);
	line->kind = TC_TEXT_GRAPH;
	line->body = rest;
	tc_take_text(&line->body, "  ");
	line->depth = (uint32_t)(tc_skip_blanks(&line->body) / 2);
	return true;
}

/* "sh-12  =>  cat-13" */
static bool parse_graph_switch(struct tc_slice text, struct tc_text_line *line)
{
	const char *arrow = tc_slice_find(tc_slice_head(text, LONGEST_GRAPH_COLUMN), " => ");
	uint64_t pid;

	if (!arrow ||
	    !parse_graph_task((struct tc_slice){ text.at, arrow }, &line->earlier_comm,
			      &line->number) ||
	    !parse_graph_task((struct tc_slice){ arrow + strlen(" => "), text.end }, &line->comm,
			      &pid))
		return false;
	line->kind = TC_TEXT_GRAPH_TASK;
	line->common.pid = (int32_t)pid;
	return true;
}

/* "[TIME |] CPU) [TASK |] [FLAGS |] [DURATION |] CALL" */
static bool parse_graph(struct tc_slice text, struct tc_text_line *line)
{
	struct tc_slice column, rest, comm;
	uint64_t pid;

	*line = (struct tc_text_line){ TC_TEXT_GRAPH };
	/* With both an absolute and a relative time, the first counts. */
	while (split_column(text, &column, &rest) && !tc_slice_find(column, ")")) {
		struct tc_text_line second = { 0 };

		if (!take_time(&column, line->has_time ? &second : line) || column.at != column.end)
			return false;
		text = rest;
	}
	if (!take_cpu(&text, line) || !tc_take_text(&text, ") "))
		return false;
	if (parse_graph_switch(text, line))
		return true;
	if (split_column(text, &column, &rest) && parse_graph_task(column, &comm, &pid)) {
		line->comm = comm;
		line->common.pid = (int32_t)pid;
		line->has_pid = true;
		text = rest;
	}
	if (split_column(text, &column, &rest) && take_flags(&column, line))
		text = rest;
	line->body = text;
	if (tc_text_take_graph_margin(line))
		return true;
	line->depth = (uint32_t)(tc_skip_blanks(&line->body) / 2);
	/* Without any column, only the call itself tells this from an item of a list. */
	return line->has_time || line->has_pid || tc_slice_first(line->body) == '}' ||
	       tc_slice_find(line->body, "();") || tc_slice_find(line->body, ") {") ||
	       tc_slice_find(line->body, "/* ");
}

/* "CPU:0 [LOST 12 EVENTS]" of the kernel, "CPU:0 [12 EVENTS DROPPED]" of report. */
static bool parse_loss(struct tc_slice text, struct tc_text_line *line)
{
	const char *start = tc_slice_find(tc_slice_head(text, LONGEST_PREFIX), "CPU:");
	uint64_t count;

	if (!start)
		return false;
	line->instance = instance_in((struct tc_slice){ text.at, start });
	text.at = start + strlen("CPU:");
	if (!take_cpu(&text, line) || !tc_take_text(&text, " ["))
		return false;
	tc_take_text(&text, "LOST ");
	line->lost = tc_take_decimal(&text, &count) && count <= INT64_MAX ? (int64_t)count : -1;
	tc_skip_blanks(&text);
	return tc_slice_is(text, "EVENTS]") || tc_slice_is(text, "EVENTS DROPPED]");
}

/* "# entries-in-buffer/entries-written: 40/100   #P:2" */
static bool parse_counts(struct tc_slice text, struct tc_text_line *line)
{
	uint64_t kept, written;

	if (tc_take_text(&text, "cpus="))
		return take_bounded(&text, TC_MAX_CPUS + 1, &line->number);
	if (!tc_take_text(&text, "# entries-in-buffer/entries-written:") ||
	    !take_bounded(&text, INT64_MAX, &kept) || !tc_take_text(&text, "/") ||
	    !take_bounded(&text, INT64_MAX, &written))
		return false;
	line->lost = (int64_t)(written - TC_MIN(kept, written));
	tc_skip_blanks(&text);
	return tc_take_text(&text, "#P:") && take_bounded(&text, TC_MAX_CPUS + 1, &line->number);
}

static bool says_nothing(struct tc_slice text)
{
	static const char *const starts[] = {
		"#",	  "-----",	     "*/",	   "(ftrace buffer empty)",
		"TRACE:", "capturing trace", "version = ",
	};

	for (size_t i = 0; i < TC_COUNT(starts); i++)
		if (tc_take_text(&text, starts[i]))
			return true;
	return text.at == text.end ||
	       (tc_take_text(&text, "CPU ") && tc_take_ending(&text, " is empty"));
}

static enum tc_text_line_kind parse_other(struct tc_slice text, struct tc_text_line *line)
{
	if (parse_counts(text, line))
		return TC_TEXT_CPU_COUNT;
	line->body = text;
	if (tc_take_text(&line->body, "=> "))
		return TC_TEXT_FRAME;
	if (tc_take_text(&line->body, "# tracer: ") ||
	    tc_take_text(&line->body, "Dumping ftrace buffer:"))
		return TC_TEXT_HEADING;
	if (tc_take_text(&line->body, "Dumping ftrace instance ") &&
	    tc_take_ending(&line->body, " buffer:")) {
		line->instance = line->body;
		line->body.at = line->body.end;
		return TC_TEXT_HEADING;
	}
	if (tc_take_text(&line->body, "##### CPU ") && take_cpu(&line->body, line))
		return TC_TEXT_CPU_STARTED;
	if (says_nothing(text))
		return TC_TEXT_NOTHING;
	return parse_loss(text, line) ? TC_TEXT_LOSS : TC_TEXT_UNKNOWN;
}

void tc_text_line_parse(struct tc_slice text, struct tc_text_line *line)
{
	skip_prefixes(&text);
	if (parse_event(text, line) || parse_graph(text, line))
		return;
	*line = (struct tc_text_line){ 0 };
	line->kind = parse_other(tc_slice_trim(text), line);
}
