#include "export/sheet.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "export/quote.h"
#include "symbols/stand_ins.h"

#define LONGEST_CELL 400

static void make_one_line(struct tc_buf *text, size_t longest)
{
	text->size = TC_MIN(text->size, longest);
	tc_make_printable(text);
	for (size_t i = 0; i < text->size; i++)
		if (text->data[i] == '\n' || text->data[i] == '\t')
			text->data[i] = ' ';
}

void tc_cell(struct tc_sheet *sheet, const char *format, ...)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;
	va_list arguments;

	va_start(arguments, format);
	tc_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	make_one_line(&text, LONGEST_CELL);
	sheet->failed |= tc_strings_add(&sheet->cells, tc_buf_text(&text), &ignored) != 0;
}

void tc_count_cell(struct tc_sheet *sheet, uint64_t count)
{
	tc_cell(sheet, "%" PRIu64, count);
}

void tc_share_cell(struct tc_sheet *sheet, uint64_t part, uint64_t whole)
{
	tc_cell(sheet, "%.1f%%", whole ? 100.0 * (double)part / (double)whole : 0);
}

void tc_duration_cell(struct tc_sheet *sheet, const struct tc_machine *machine, uint64_t duration)
{
	tc_cell(sheet, "%s", tc_duration_words(machine, duration, 3).text);
}

void tc_time_cell(struct tc_sheet *sheet, const struct tc_machine *machine, uint64_t time)
{
	tc_cell(sheet, "%s", tc_time_words(machine, time).text);
}

void tc_task_cell(struct tc_sheet *sheet, struct tc_who task)
{
	tc_cell(sheet, "%s", tc_task_words(task).text);
}

static const char *heading_text(const struct tc_sheet *sheet, size_t column)
{
	return sheet->headings[column] + (*sheet->headings[column] == '>');
}

static void print_cell(const struct tc_sheet *sheet, size_t column, const char *text, int width,
		       struct tc_buf *out)
{
	const bool last = column + 1 == sheet->columns;

	if (*sheet->headings[column] != '>')
		width = last ? 0 : -width;
	tc_buf_printf(out, "%s%*s%s", column || sheet->title ? "  " : "", width, text,
		      last ? "\n" : "");
}

void tc_sheet_text(const struct tc_sheet *sheet, struct tc_buf *out)
{
	size_t widths[TC_SHEET_COLUMNS] = { 0 };

	for (size_t i = 0; i < sheet->cells.count; i++) {
		const size_t column = i % sheet->columns;

		widths[column] =
			TC_MAX(widths[column], TC_MAX(strlen(sheet->cells.items[i]),
						      strlen(heading_text(sheet, column))));
	}
	tc_buf_add_text(out, sheet->follows_another ? "\n" : "");
	if (sheet->title)
		tc_buf_printf(out, "%s\n", sheet->title);
	for (size_t column = 0; sheet->title && column < sheet->columns; column++)
		print_cell(sheet, column, heading_text(sheet, column), (int)widths[column], out);
	for (size_t i = 0; i < sheet->cells.count; i++)
		print_cell(sheet, i % sheet->columns, sheet->cells.items[i],
			   (int)widths[i % sheet->columns], out);
}

void tc_sheet_finish(struct tc_sheet *sheet, tc_sheet_printer *print, struct tc_buf *out)
{
	out->failed |= sheet->failed;
	if (sheet->cells.count && !sheet->failed)
		print(sheet, out);
	tc_strings_free(&sheet->cells);
}

struct tc_words tc_duration_words(const struct tc_machine *machine, uint64_t duration, int places)
{
	static const char *const units[] = { "us", "ms", "s" };
	double value = (double)duration / 1000;
	struct tc_words words;
	size_t unit = 0;

	for (; value >= 1000 && unit + 1 < TC_COUNT(units); unit++)
		value /= 1000;
	if (machine->in_nanoseconds)
		snprintf(words.text, sizeof(words.text), "%.*f %s", places, value, units[unit]);
	else
		snprintf(words.text, sizeof(words.text), "%" PRIu64 " ticks", duration);
	return words;
}

struct tc_words tc_time_words(const struct tc_machine *machine, uint64_t time)
{
	struct tc_words words;

	if (machine->in_nanoseconds)
		snprintf(words.text, sizeof(words.text), "%s", tc_seconds(time).text);
	else
		snprintf(words.text, sizeof(words.text), "%" PRIu64, time);
	return words;
}

struct tc_words tc_traced_words(const char *text)
{
	TC_AUTO_BUF struct tc_buf line = { 0 };
	struct tc_words words;

	tc_buf_add_text(&line, text);
	make_one_line(&line, sizeof(words.text) - 1);
	/* Cutting between escapes is harmless, but not inside a character. */
	if (line.size >= sizeof(words.text))
		for (line.size = sizeof(words.text) - 1; (line.data[line.size] & 0xc0) == 0x80;)
			line.size--;
	snprintf(words.text, sizeof(words.text), "%s", tc_buf_text(&line));
	return words;
}

struct tc_words tc_task_words(struct tc_who task)
{
	struct tc_words words = { "(unknown)" };

	if (task.id)
		snprintf(words.text, sizeof(words.text), "%.64s-%d", tc_comm_text(task.comm),
			 task.pid);
	return tc_traced_words(words.text);
}

static struct tc_words frame_words(struct tc_machine *machine, const struct tc_node *frame)
{
	const char *name = tc_machine_function(machine, frame->key);
	struct tc_words words;

	if (name)
		return tc_traced_words(name);
	if (tc_is_stand_in(frame->key))
		return tc_traced_words(TC_UNKNOWN_FRAME);
	snprintf(words.text, sizeof(words.text), "0x%" PRIx64, frame->key);
	return words;
}

void tc_add_stack_lines(struct tc_buf *out, struct tc_machine *machine, const struct tc_node *stack,
			int indent, size_t most)
{
	bool in_program = false;
	size_t shown = 0;

	for (stack = tc_stack_without_tracer(machine, stack); stack && stack->parent;
	     stack = stack->parent) {
		/* The program's frames are counted apart, or the kernel's would crowd them out. */
		if (tc_is_stand_in(stack->key) && !in_program) {
			if (shown > most)
				tc_buf_printf(out, "%*s...\n", indent, "");
			in_program = true;
			shown = 0;
		}
		if (shown++ < most)
			tc_buf_printf(out, "%*s%s\n", indent, "", frame_words(machine, stack).text);
	}
}

void tc_add_stack_json(struct tc_buf *out, struct tc_machine *machine, const struct tc_node *stack)
{
	tc_buf_add_char(out, '[');
	for (stack = tc_stack_without_tracer(machine, stack); stack && stack->parent;
	     stack = stack->parent) {
		tc_quote_json(out, tc_text_bytes(frame_words(machine, stack).text));
		tc_buf_add_text(out, stack->parent->parent ? "," : "");
	}
	tc_buf_add_char(out, ']');
}

void tc_add_task_json(struct tc_buf *out, struct tc_who task)
{
	tc_buf_printf(out, "\"pid\":%d,\"task\":", task.pid);
	tc_quote_json(out, tc_text_bytes(tc_comm_text(task.comm)));
}
