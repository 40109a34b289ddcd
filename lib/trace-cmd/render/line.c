#include "render/line.h"

#include <inttypes.h>

#include "base/text.h"
#include "render/color.h"
#include "render/number.h"

#define NAME_COLUMN 20
#define DELTA_COLUMN 8
/* For the CPU, flags, time and delta, and for the ends of the two pieces' last blocks. */
#define HEAD_ROOM (96 + TC_NUMBER_ROOM + 2 * TC_PIECE_BLOCK)

static struct tc_piece *make_piece(const struct tc_buf *text)
{
	struct tc_piece *piece =
		text->failed ? NULL : calloc(1, sizeof(*piece) + text->size + TC_PIECE_BLOCK);

	if (piece) {
		piece->size = text->size;
		memcpy(piece->text, text->data, text->size);
	}
	return piece;
}

static void add_colored(const struct tc_render_options *options, const char *color,
			const struct tc_buf *text, struct tc_buf *out)
{
	tc_buf_add_text(out, options->color ? color : "");
	if (options->for_terminal)
		tc_add_printable(out, text->data, text->size);
	else
		tc_buf_add(out, text->data, text->size);
	tc_buf_add_text(out, options->color ? TC_COLOR_OFF : "");
	out->failed |= text->failed;
}

struct tc_piece *tc_piece_for_task(const struct tc_render_options *options, const char *prefix,
				   const struct tc_comm *task, int32_t pid)
{
	TC_AUTO_BUF struct tc_buf name = { 0 }, text = { 0 };

	tc_buf_printf(&name, options->latency_layout ? "%8.8s-%-5" PRId32 : "%16s-%-5" PRId32,
		      task ? task->name : "<...>", pid);
	tc_buf_add_text(&text, prefix);
	add_colored(options, TC_COLOR_TASK, &name, &text);
	tc_buf_add_text(&text, options->latency_layout ? " " : " [");
	return make_piece(&text);
}

struct tc_piece *tc_piece_for_name(const struct tc_render_options *options, const char *name)
{
	TC_AUTO_BUF struct tc_buf word = { 0 }, text = { 0 };

	tc_buf_printf(&word, "%s:", name);
	tc_buf_add_char(&text, ' ');
	add_colored(options, TC_COLOR_EVENT, &word, &text);
	tc_buf_fill(&text, ' ', 1 + NAME_COLUMN - TC_MIN(strlen(name), NAME_COLUMN));
	return make_piece(&text);
}

static inline char *put_piece(char *at, const struct tc_piece *piece)
{
	memcpy(at, piece->text, TC_PIECE_BLOCK);
	if (TC_UNLIKELY(piece->size > TC_PIECE_BLOCK))
		memcpy(at, piece->text, piece->size);
	return at + piece->size;
}

/* " %5llu" */
static inline char *put_seconds(char *at, uint64_t seconds)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t digits, shown;

	if (TC_UNLIKELY(seconds >= 100000)) {
		*at = ' ';
		return tc_put_unsigned(at + 1, seconds);
	}
	/* A space and a zero differ in one bit, which is set from the first digit that counts. */
	digits = tc_spread_decimal((uint32_t)seconds) >> 16;
	shown = UINT64_MAX << (__builtin_ctzll(digits | UINT64_C(1) << 40) & 56);
	tc_put_word(at, digits | ' ' * ones | (shown & ('0' ^ ' ') * ones));
	return at + 6;
}

static inline uint64_t to_microseconds(uint64_t nanoseconds)
{
	return (nanoseconds + TC_NS_PER_US / 2) / TC_NS_PER_US;
}

static inline char *put_time(char *at, uint64_t time, bool counts_nanoseconds,
			     bool show_nanoseconds)
{
	if (TC_UNLIKELY(!counts_nanoseconds))
		return tc_put_unsigned_padded(at, time, 12, ' ');
	if (show_nanoseconds) {
		const uint32_t fraction = (uint32_t)(time % TC_NS_PER_SECOND);

		at = put_seconds(at, time / TC_NS_PER_SECOND);
		*at++ = '.';
		*at++ = (char)('0' + fraction / 100000000);
		return tc_put_digits(at, fraction % 100000000, 8);
	}
	time = to_microseconds(time);
	at = put_seconds(at, time / 1000000);
	*at++ = '.';
	return tc_put_digits(at, (uint32_t)(time % 1000000), 6);
}

void tc_add_time(struct tc_buf *out, uint64_t time, bool counts_nanoseconds, bool show_nanoseconds)
{
	char *at = tc_buf_reserve(out, HEAD_ROOM);

	if (at)
		tc_buf_commit(out, put_time(at, time, counts_nanoseconds, show_nanoseconds));
}

/* Interrupts off; reschedule wanted, or lazily; hard or soft interrupt; the two preempt counts. */
static inline char *put_flags(char *at, uint8_t flags, uint8_t counts)
{
	at[0] = ".d"[flags & 1];
	at[1] = ".LNN"[flags >> 1 & 3];
	at[2] = ".hsH"[flags >> 3 & 3];
	at[3] = ".123456789abcdef"[counts & 0xf];
	at[4] = ".123456789abcdef"[counts >> 4];
	return at + 5;
}

/* "%03u" */
static inline char *put_cpu(char *at, uint32_t cpu)
{
	const uint32_t tens = cpu * 205 >> 11, hundreds = cpu * 41 >> 12;

	if (TC_UNLIKELY(cpu >= 1000))
		return tc_put_unsigned(at, cpu);
	tc_put_word(at,
		    0x303030 | hundreds | (tens - 10 * hundreds) << 8 | (cpu - 10 * tens) << 16);
	return at + 3;
}

static inline char *put_cpu_and_flags(char *at, const struct tc_render_options *options,
				      const struct tc_line *line)
{
	const struct tc_field *migrate_disable = line->kind->body.migrate_disable;
	const struct tc_record *record = &line->record;
	const uint8_t flags = tc_common_flags(record->data);

	if (TC_UNLIKELY(options->latency_layout)) {
		at = tc_put_unsigned_padded(at, record->cpu, 3, ' ');
	} else {
		at = put_cpu(at, record->cpu);
		at = mempcpy(at, "] ", 2);
		if (TC_UNLIKELY(options->no_flags))
			return at - 1;
		at -= options->raw;
	}
	if (TC_UNLIKELY(options->raw))
		return tc_put_hex(mempcpy(at, "-0x", 3), flags);
	at = put_flags(at, flags, tc_common_preempt_count(record->data));
	if (TC_UNLIKELY(migrate_disable))
		at = tc_put_unsigned(
			at, (uint16_t)tc_field_number(migrate_disable, record->data, record->size));
	return at;
}

static char *put_delta(char *at, const struct tc_render_options *options,
		       const struct tc_line *line)
{
	const bool in_microseconds = line->kind->counts_nanoseconds && !options->nanoseconds;
	char *const start = at + 1;

	*at++ = ' ';
	if (line->delta != TC_NO_DELTA) {
		at = mempcpy(at, "(+", 2);
		at = tc_put_signed(at, in_microseconds ? line->delta / 1000 : line->delta);
		*at++ = ')';
	}
	return tc_align_left(start, at, DELTA_COLUMN);
}

static void escape_from(size_t start, struct tc_buf *out)
{
	TC_AUTO_BUF struct tc_buf rest = { 0 };

	while (start < out->size && out->data[start] >= ' ' && out->data[start] <= '~')
		start++;
	if (start == out->size)
		return;
	tc_add_printable(&rest, out->data + start, out->size - start);
	out->size = start;
	tc_buf_add(out, rest.data, rest.size);
	out->failed |= rest.failed;
}

static inline void print_body(const struct tc_render_options *options, const struct tc_line *line,
			      struct tc_buf *out)
{
	const size_t start = out->size;

	tc_body_print(&line->kind->body, &line->record, out);
	if (out->size > start && out->data[out->size - 1] == '\n')
		out->size--;
	if (TC_UNLIKELY(options->for_terminal))
		escape_from(start, out);
}

void tc_line_print_body(const struct tc_render_options *options, const struct tc_line *line,
			struct tc_buf *out)
{
	print_body(options, line, out);
}

void tc_line_print(const struct tc_render_options *options, const struct tc_line *line,
		   struct tc_buf *out)
{
	const struct tc_line_kind *kind = line->kind;
	char *at = tc_buf_reserve(out, line->task->size + kind->name->size + HEAD_ROOM);

	if (TC_UNLIKELY(!at))
		return;
	at = put_piece(at, line->task);
	at = put_cpu_and_flags(at, options, line);
	at = put_time(at, line->record.time, kind->counts_nanoseconds, options->nanoseconds);
	*at++ = ':';
	if (TC_UNLIKELY(options->time_deltas))
		at = put_delta(at, options, line);
	tc_buf_commit(out, put_piece(at, kind->name));
	print_body(options, line, out);
	tc_buf_add_char(out, '\n');
}
