#include "import/text/layouts.h"

#include <fnmatch.h>
#include <stdio.h>

#define COMM_SIZE 16
#define LONGEST_FIELD_NAME 24
#define MINOR_BITS 20
#define PREEMPTED 0x100
/* The bits of prev_state from 0 up: those of Linux 4.14 and later, then older kernels' others. */
#define STATE_LETTERS "SDTtXZPI+xKWNn"
/* A text in which a string can end in more places than this is given up on. */
#define MOST_TRIES 256

static const struct row {
	const char *system, *events;
	const char *texts[2];
} rows[] = {
#define LAYOUT(system, events, ...) { system, events, { __VA_ARGS__ } },
#include "import/text/layouts.def"
};

/* In `arguments`, an @ stands for the field's name. */
static const struct type {
	char code;
	struct tc_field_plan field;
	const char *conversion, *arguments;
} types[] = {
	{ 'd', { NULL, "int", 4, true }, "%d", "REC->@" },
	{ '3', { NULL, "int", 4, true }, "%03d", "REC->@" },
	{ 'u', { NULL, "unsigned int", 4 }, "%u", "REC->@" },
	{ 'L', { NULL, "s64", 8, true }, "%lld", "REC->@" },
	{ 'U', { NULL, "u64", 8 }, "%llu", "REC->@" },
	{ 'x', { NULL, "unsigned long", 8 }, "%lx", "REC->@" },
	{ 'p', { NULL, "void *", 8 }, "%p", "REC->@" },
	{ 'f', { NULL, "void *", 8 }, "%ps", "REC->@" },
	{ 'F', { NULL, "unsigned long", 8 }, "%pS", "(void *)REC->@" },
	{ 'c', { NULL, "char", 1, .count = COMM_SIZE }, "%s", "REC->@" },
	{ 's', TC_STRING_FIELD(NULL), "%s", "__get_str(@)" },
	{ 'D', { NULL, "dev_t", 4 }, "%d,%d", "REC->@ >> 20, REC->@ & 0xfffff" },
	{ 'A',
	  { NULL, "unsigned long", 8, .count = 6 },
	  "%lx, %lx, %lx, %lx, %lx, %lx",
	  "REC->@[0], REC->@[1], REC->@[2], REC->@[3], REC->@[4], REC->@[5]" },
	{ 'S',
	  { NULL, "long", 8, true },
	  "%s%s",
	  "REC->@ & 0x3eff ? __print_flags(REC->@ & 0x3eff, \"|\", { 0x1, \"S\" }, { 0x2, \"D\" }, "
	  "{ 0x4, \"T\" }, { 0x8, \"t\" }, { 0x10, \"X\" }, { 0x20, \"Z\" }, { 0x40, \"P\" }, "
	  "{ 0x80, \"I\" }, { 0x200, \"x\" }, { 0x400, \"K\" }, { 0x800, \"W\" }, { 0x1000, \"N\" "
	  "}, "
	  "{ 0x2000, \"n\" }) : \"R\", REC->@ & 0x100 ? \"+\" : \"\"" },
	/* The name of a soft interrupt, whose number came before. */
	{ 'N',
	  { 0 },
	  "%s",
	  "__print_symbolic(REC->@, { 0, \"HI\" }, { 1, \"TIMER\" }, { 2, \"NET_TX\" }, "
	  "{ 3, \"NET_RX\" }, { 4, \"BLOCK\" }, { 5, \"IRQ_POLL\" }, { 6, \"TASKLET\" }, "
	  "{ 7, \"SCHED\" }, { 8, \"HRTIMER\" }, { 9, \"RCU\" })" },
	/* The caller in parentheses, which the kmem plugin puts first. */
	{ 'o', { 0 }, "" },
	{ '|', { NULL, "int", 4, true }, "%s", "__print_symbolic(REC->@" },
	{ '+', { NULL, "unsigned int", 4 }, "%s", "__print_flags(REC->@, \"|\"" },
};

/* A literal, and then a field unless it is the last piece. */
struct piece {
	struct tc_slice literal;
	const struct type *type;
	struct tc_slice choices;
	size_t field;
};

struct shape {
	struct piece pieces[TC_MOST_LAYOUT_FIELDS + 2];
};

struct tc_text_layout {
	const struct row *row;
	struct shape shapes[2];
	struct tc_field_plan fields[TC_MOST_LAYOUT_FIELDS];
	char names[TC_MOST_LAYOUT_FIELDS][LONGEST_FIELD_NAME];
	size_t field_count;
};

static const struct type *type_of(struct tc_slice text)
{
	const struct type *type = types;
	char code = *text.at;

	if (tc_slice_size(text) > 1)
		code = tc_slice_find(text, "|") ? '|' : '+';
	while (type->code != code)
		type++;
	return type;
}

static size_t field_named(struct tc_text_layout *layout, struct tc_slice name,
			  const struct type *type)
{
	size_t index = 0;

	while (index < layout->field_count && !tc_slice_is(name, layout->names[index]))
		index++;
	if (index == layout->field_count && type->field.type) {
		memcpy(layout->names[index], name.at, tc_slice_size(name));
		layout->fields[index] = type->field;
		layout->fields[index].name = layout->names[index];
		layout->field_count++;
	}
	return index;
}

static void compile(struct tc_text_layout *layout, const char *text, struct piece *piece)
{
	for (;; piece++) {
		const char *open = strchrnul(text, '{'), *colon;

		piece->literal = (struct tc_slice){ text, open };
		if (!*open)
			return;
		colon = strchr(open, ':');
		piece->choices = (struct tc_slice){ colon + 1, strchr(colon, '}') };
		piece->type = type_of(piece->choices);
		piece->field =
			field_named(layout, (struct tc_slice){ open + 1, colon }, piece->type);
		text = piece->choices.end + 1;
	}
}

static bool names_event(const struct row *row, const char *event)
{
	for (const char *at = row->events; *at;) {
		const int size = (int)strcspn(at, " ");
		char pattern[64];

		snprintf(pattern, sizeof(pattern), "%.*s", size, at);
		if (fnmatch(pattern, event, 0) == 0)
			return true;
		at += size + (at[size] == ' ');
	}
	return false;
}

bool tc_text_layouts_find(struct tc_text_layouts *layouts, const char *event)
{
	for (const struct row *row = rows; row < rows + TC_COUNT(rows); row++) {
		struct tc_text_layout **slot;

		if (!names_event(row, event))
			continue;
		if (!(slot = TC_PUSH(layouts)) || !(*slot = calloc(1, sizeof(**slot))))
			return false;
		(*slot)->row = row;
		for (size_t i = 0; i < TC_COUNT(row->texts) && row->texts[i]; i++)
			compile(*slot, row->texts[i], (*slot)->shapes[i].pieces);
	}
	return true;
}

void tc_text_layouts_free(struct tc_text_layouts *layouts)
{
	for (size_t i = 0; i < layouts->count; i++)
		free(layouts->items[i]);
	free(layouts->items);
	*layouts = (struct tc_text_layouts){ 0 };
}

/* Takes the next of the words in a piece's `choices`. */
static struct tc_slice next_choice(struct tc_slice *choices)
{
	const struct tc_slice word = tc_take_word(choices);

	choices->at += choices->at != choices->end;
	return word;
}

static bool take_choice(struct tc_slice *text, struct tc_slice choices, uint64_t *index)
{
	const struct tc_slice word = tc_take_word(text);

	for (*index = 0; choices.at != choices.end; ++*index) {
		struct tc_slice choice = next_choice(&choices);

		if (tc_take_bytes(&choice, word.at, tc_slice_size(word)) && choice.at == choice.end)
			return true;
	}
	return false;
}

static bool take_flags(struct tc_slice *text, struct tc_slice choices, uint64_t *flags)
{
	uint64_t bit;

	*flags = 0;
	while (tc_is_word_character(tc_slice_first(*text))) {
		if (!take_choice(text, choices, &bit))
			return false;
		*flags |= UINT64_C(1) << bit;
		tc_take_text(text, "|");
	}
	return true;
}

static bool take_state(struct tc_slice *text, uint64_t *state)
{
	static const char letters[] = STATE_LETTERS;

	*state = 0;
	if (!tc_take_text(text, "R")) {
		do {
			const char c = tc_slice_first(*text),
				   *letter = c ? strchr(letters, c) : NULL;

			if (!letter)
				return false;
			*state |= UINT64_C(1) << (letter - letters);
			text->at++;
		} while (tc_take_text(text, "|"));
	}
	if (tc_take_text(text, "+"))
		*state |= PREEMPTED;
	return true;
}

/* Early in a boot the kernel has no key to hash pointers with, and prints a word. */
static bool take_pointer(struct tc_slice *text, uint64_t *value)
{
	*value = 0;
	tc_skip_blanks(text);
	return tc_take_text(text, "(nil)") || tc_take_text(text, "(null)") ||
	       tc_take_text(text, "(____ptrval____)") || tc_take_text(text, "(ptrval)") ||
	       tc_take_hex(text, value);
}

static bool take_device(struct tc_slice *text, uint64_t *device)
{
	uint64_t major, minor;

	if (!tc_take_decimal(text, &major) || !tc_take_text(text, ",") ||
	    !tc_take_decimal(text, &minor))
		return false;
	*device = major << MINOR_BITS | minor;
	return major < 1U << (32 - MINOR_BITS) && minor < 1U << MINOR_BITS;
}

struct matching {
	struct tc_layout_values *values;
	struct tc_stand_ins *stand_ins;
	int tries;
};

static bool take_arguments(struct tc_slice *text, struct tc_layout_values *values,
			   struct tc_field_value *value)
{
	for (size_t i = 0; i < TC_COUNT(values->arguments); i++)
		if ((i && !tc_take_text(text, ", ")) || !tc_take_hex(text, &values->arguments[i]))
			return false;
	*value = (struct tc_field_value){ .bytes = values->arguments,
					  .size = sizeof(values->arguments) };
	return true;
}

/* Any field but a string. */
static bool take_value(struct matching *matching, const struct piece *piece, struct tc_slice *text)
{
	struct tc_field_value *value = &matching->values->items[piece->field];
	uint64_t *number = &value->number;
	struct tc_text_symbol symbol;
	const char *close;

	switch (piece->type->code) {
	case 'd':
	case '3':
		return tc_take_signed(text, number) && (int64_t)*number == (int32_t)*number;
	case 'u':
		return tc_take_decimal(text, number) && *number <= UINT32_MAX;
	case 'L':
		return tc_take_signed(text, number);
	case 'U':
		return tc_take_decimal(text, number);
	case 'x':
		return tc_take_hex(text, number);
	case 'p':
		return take_pointer(text, number);
	case 'f':
	case 'F':
		if (!tc_take_symbol(text, &symbol))
			return false;
		*number = tc_text_address(&symbol, matching->stand_ins);
		return true;
	case 'D':
		return take_device(text, number);
	case 'A':
		return take_arguments(text, matching->values, value);
	case 'S':
		return take_state(text, number);
	case '|':
		return take_choice(text, piece->choices, number);
	case '+':
		return take_flags(text, piece->choices, number);
	case 'o':
		if (tc_slice_first(*text) == '(' && (close = tc_slice_find(*text, ") ")))
			text->at = close + strlen(") ");
		return true;
	default:
		tc_take_word(text);
		return true;
	}
}

static bool match_from(struct matching *matching, const struct piece *piece, struct tc_slice text);

/* A name can hold anything, even the text that follows it, so each possible end is tried. */
static bool match_string(struct matching *matching, const struct piece *piece, struct tc_slice text)
{
	const struct tc_slice next = piece[1].literal;
	const size_t longest = piece->type->code == 'c' ? COMM_SIZE - 1 : SIZE_MAX;
	const char *end = text.at;

	for (; matching->tries++ < MOST_TRIES; end++) {
		end = next.at == next.end
			      ? text.end
			      : memmem(end, (size_t)(text.end - end), next.at, tc_slice_size(next));
		if (!end || (size_t)(end - text.at) > longest)
			return false;
		matching->values->items[piece->field] =
			(struct tc_field_value){ .bytes = text.at,
						 .size = (size_t)(end - text.at) };
		if (match_from(matching, piece + 1, (struct tc_slice){ end, text.end }))
			return true;
		if (end == text.end)
			break;
	}
	return false;
}

static bool match_from(struct matching *matching, const struct piece *piece, struct tc_slice text)
{
	/* An editor or a mail program may have added blanks at the line's end, or removed them. */
	for (; piece->type; piece++) {
		if (!tc_take_bytes(&text, piece->literal.at, tc_slice_size(piece->literal)))
			return false;
		if (piece->type->code == 'c' || piece->type->code == 's')
			return match_string(matching, piece, text);
		if (!take_value(matching, piece, &text))
			return false;
	}
	if (!tc_slice_is(piece->literal, " ") &&
	    !tc_take_bytes(&text, piece->literal.at, tc_slice_size(piece->literal)))
		return false;
	return text.at == text.end;
}

bool tc_text_layout_match(const struct tc_text_layout *layout, struct tc_slice body,
			  struct tc_stand_ins *stand_ins, struct tc_layout_values *values)
{
	for (size_t i = 0; i < TC_COUNT(layout->shapes) && layout->row->texts[i]; i++)
		if (match_from(&(struct matching){ values, stand_ins }, layout->shapes[i].pieces,
			       body))
			return true;
	return false;
}

static void add_arguments(const struct piece *piece, const char *name, struct tc_buf *out)
{
	const char code = piece->type->code;
	struct tc_slice choices = piece->choices;

	tc_buf_add_text(out, ", ");
	for (const char *at = piece->type->arguments; *at; at++)
		if (*at == '@')
			tc_buf_add_text(out, name);
		else
			tc_buf_add_char(out, *at);
	if (code != '|' && code != '+')
		return;
	for (unsigned i = 0; choices.at != choices.end; i++) {
		const struct tc_slice word = next_choice(&choices);

		tc_buf_printf(out, ", { %u, \"%.*s\" }", code == '|' ? i : 1U << i,
			      (int)tc_slice_size(word), word.at);
	}
	tc_buf_add_char(out, ')');
}

const struct tc_format *tc_text_layout_define(const struct tc_text_layout *layout,
					      const char *event, uint16_t id,
					      struct tc_import *import)
{
	const struct piece *first = layout->shapes[0].pieces, *piece = first;
	TC_AUTO_BUF struct tc_buf print = { 0 };

	tc_buf_add_char(&print, '"');
	do {
		tc_buf_add(&print, piece->literal.at, tc_slice_size(piece->literal));
		tc_buf_add_text(&print, piece->type ? piece->type->conversion : "\"");
	} while ((piece++)->type);
	for (piece = first; piece->type; piece++)
		if (piece->type->arguments)
			add_arguments(piece, layout->names[piece->field], &print);
	if (!tc_import_check_memory(import, !print.failed))
		return NULL;
	return tc_import_define(import, layout->row->system,
				&(struct tc_format_plan){ event, id, layout->fields,
							  layout->field_count,
							  tc_buf_text(&print) });
}
