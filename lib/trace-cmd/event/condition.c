/* Evaluates a filter's expression on a record. */
#include "event/condition.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

struct evaluation {
	const struct tc_term *terms;
	const struct tc_field *const *fields;
	struct tc_catalog *catalog;
	const struct tc_filter_input *input;
};

struct value {
	uint64_t bits;
	bool is_signed; /* bit 63 then means a negative number */
	bool absent;	/* it depends on a field that the event lacks */
};

int tc_condition_bind(struct tc_bound_condition *bound, const struct tc_condition *condition,
		      const struct tc_format *format, struct tc_error *err)
{
	bound->condition = condition;
	bound->fields = tc_allocate(condition->terms.count * sizeof(*bound->fields), err);
	if (!bound->fields)
		return -1;
	for (size_t i = 0; i < condition->terms.count; i++)
		if (condition->terms.items[i].kind == TC_TERM_FIELD)
			bound->fields[i] = tc_format_field(format, condition->terms.items[i].text);
	return 0;
}

static struct value truth(bool holds)
{
	return (struct value){ .bits = holds };
}

static bool is_true(struct value value)
{
	return value.bits && !value.absent;
}

/* A number compared with a string stands for the kernel string or function at that address. */
static struct tc_bytes address_text(const struct evaluation *run, uint64_t address, char spare[20])
{
	struct tc_catalog *catalog = run->catalog;
	const uint64_t time = run->input->time_is_raw
				      ? tc_corrected_time(catalog->correction, run->input->time)
				      : run->input->time;
	const char *text = tc_printk_find(tc_catalog_printk(catalog), address);
	struct tc_symbol symbol;

	if (!text && tc_symbols_find_at(tc_catalog_symbols(catalog), address, time, &symbol))
		return (struct tc_bytes){ (const uint8_t *)symbol.name, symbol.name_size };
	if (!text) {
		snprintf(spare, 20, "0x%" PRIx64, address);
		text = spare;
	}
	return (struct tc_bytes){ (const uint8_t *)text, (uint32_t)strlen(text) };
}

static struct tc_bytes text_of(const struct evaluation *run, size_t index, char spare[20])
{
	const struct tc_filter_input *input = run->input;
	const struct tc_field *field = run->fields[index];
	const char *name;

	if (field && field->kind == TC_FIELD_NUMBER)
		return address_text(run, tc_field_number(field, input->data, input->size), spare);
	if (field)
		return tc_field_string(field, input->data, input->size);
	name = tc_tasks_name(&run->catalog->tasks,
			     tc_common_pid(input->data, run->catalog->big_endian));
	return (struct tc_bytes){ (const uint8_t *)name, (uint32_t)strlen(name) };
}

static bool compare_text(const struct evaluation *run, const struct tc_term *term)
{
	const struct tc_term *wanted = &run->terms[term->right];
	TC_AUTO_FREE char *subject = NULL;
	struct tc_bytes text;
	char spare[20];

	if (run->terms[term->left].kind == TC_TERM_FIELD && !run->fields[term->left])
		return false;
	text = text_of(run, term->left, spare);
	if (term->kind == TC_TERM_EQUAL || term->kind == TC_TERM_NOT_EQUAL)
		return (strncmp(wanted->text, (const char *)text.data, text.size) == 0 &&
			!wanted->text[text.size]) == (term->kind == TC_TERM_EQUAL);
	subject = strndup((const char *)text.data, text.size);
	if (!subject)
		return false;
	if (term->kind == TC_TERM_GLOB)
		return fnmatch(wanted->text, subject, 0) == 0;
	return (regexec(wanted->regex, subject, 0, NULL, 0) == 0) == (term->kind == TC_TERM_MATCH);
}

static bool is_negative(struct value value)
{
	return value.is_signed && (int64_t)value.bits < 0;
}

/* By true value: a negative number is below every unsigned one. */
static bool is_less(struct value a, struct value b)
{
	return is_negative(a) != is_negative(b) ? is_negative(a) : a.bits < b.bits;
}

static uint64_t divide(struct value a, struct value b, bool remainder)
{
	const uint64_t dividend = is_negative(a) ? -a.bits : a.bits;
	const uint64_t divisor = is_negative(b) ? -b.bits : b.bits;

	if (!divisor)
		return 0;
	if (remainder)
		return is_negative(a) ? -(dividend % divisor) : dividend % divisor;
	return is_negative(a) != is_negative(b) ? -(dividend / divisor) : dividend / divisor;
}

static inline uint64_t apply(enum tc_term_kind kind, struct value a, struct value b)
{
	switch (kind) {
	case TC_TERM_EQUAL:
		return a.bits == b.bits;
	case TC_TERM_NOT_EQUAL:
		return a.bits != b.bits;
	case TC_TERM_LESS:
		return is_less(a, b);
	case TC_TERM_LESS_EQUAL:
		return !is_less(b, a);
	case TC_TERM_GREATER:
		return is_less(b, a);
	case TC_TERM_GREATER_EQUAL:
		return !is_less(a, b);
	case TC_TERM_BIT_OR:
		return a.bits | b.bits;
	case TC_TERM_BIT_XOR:
		return a.bits ^ b.bits;
	case TC_TERM_BIT_AND:
		return a.bits & b.bits;
	case TC_TERM_SHIFT_LEFT:
		return b.bits < 64 ? a.bits << b.bits : 0;
	case TC_TERM_SHIFT_RIGHT:
		return b.bits < 64 ? a.bits >> b.bits : 0;
	case TC_TERM_ADD:
		return a.bits + b.bits;
	case TC_TERM_SUBTRACT:
		return a.bits - b.bits;
	case TC_TERM_MULTIPLY:
		return a.bits * b.bits;
	default:
		return divide(a, b, kind == TC_TERM_REMAINDER);
	}
}

static struct value evaluate(const struct evaluation *run, size_t index);

/* Most operands are a field or a number, which need no call. */
static inline struct value operand(const struct evaluation *run, size_t index)
{
	const struct tc_field *field = run->fields[index];

	if (field)
		return (struct value){ tc_field_number(field, run->input->data, run->input->size),
				       field->is_signed };
	if (run->terms[index].kind == TC_TERM_NUMBER)
		return (struct value){ .bits = run->terms[index].number };
	return evaluate(run, index);
}

static struct value evaluate(const struct evaluation *run, size_t index)
{
	const struct tc_term *term = &run->terms[index];
	struct value a, b;

	switch (term->kind) {
	case TC_TERM_NUMBER:
		return operand(run, index);
	case TC_TERM_CPU:
		return (struct value){ .bits = run->input->cpu };
	case TC_TERM_TEXT:
	case TC_TERM_COMM:
	case TC_TERM_FIELD:
		return run->fields[index] ? operand(run, index) : (struct value){ .absent = true };
	case TC_TERM_NOT:
		return truth(!is_true(evaluate(run, term->left)));
	case TC_TERM_NEGATE:
	case TC_TERM_COMPLEMENT:
		a = evaluate(run, term->left);
		return (struct value){ term->kind == TC_TERM_NEGATE ? -a.bits : ~a.bits, true,
				       a.absent };
	case TC_TERM_OR:
		return truth(is_true(evaluate(run, term->left)) ||
			     is_true(evaluate(run, term->right)));
	case TC_TERM_AND:
		return truth(is_true(evaluate(run, term->left)) &&
			     is_true(evaluate(run, term->right)));
	default:
		break;
	}
	if (run->terms[term->right].kind == TC_TERM_TEXT)
		return truth(compare_text(run, term));
	a = operand(run, term->left);
	b = operand(run, term->right);
	return (struct value){ apply(term->kind, a, b),
			       a.is_signed || b.is_signed || term->kind == TC_TERM_SUBTRACT,
			       a.absent || b.absent };
}

struct tc_field_range tc_condition_range(const struct tc_bound_condition *bound)
{
	const struct tc_term *terms = bound->condition->terms.items;
	const struct tc_term *term = &terms[bound->condition->terms.count - 1];
	const struct tc_field *field;
	uint64_t number, least;

	while (term->kind == TC_TERM_AND)
		term = &terms[term->left];
	if (term->kind < TC_TERM_EQUAL || term->kind > TC_TERM_GREATER_EQUAL ||
	    terms[term->right].kind != TC_TERM_NUMBER || terms[term->right].number > INT64_MAX ||
	    !bound->fields[term->left])
		return (struct tc_field_range){ 0 };
	field = bound->fields[term->left];
	number = terms[term->right].number;
	least = field->is_signed ? (uint64_t)INT64_MIN : 0;
	/*
	 * A strict comparison's range takes in the number itself, which the full test then drops.
	 */
	switch (term->kind) {
	case TC_TERM_EQUAL:
		return (struct tc_field_range){ field, number, 0 };
	case TC_TERM_NOT_EQUAL:
		return (struct tc_field_range){ field, number + 1, UINT64_MAX - 1 };
	case TC_TERM_LESS:
	case TC_TERM_LESS_EQUAL:
		return (struct tc_field_range){ field, least, number - least };
	default:
		return (struct tc_field_range){ field, number, least - 1 - number };
	}
}

bool tc_condition_holds(const struct tc_bound_condition *bound, struct tc_catalog *catalog,
			const struct tc_filter_input *input)
{
	const struct tc_condition *condition = bound->condition;
	const struct evaluation run = { condition->terms.items, bound->fields, catalog, input };

	return is_true(evaluate(&run, condition->terms.count - 1));
}
