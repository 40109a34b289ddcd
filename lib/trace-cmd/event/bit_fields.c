#include "event/bit_fields.h"

#include "base/text.h"

/* The width that SIGN gives VALUE, or 0 if it is not that field's sign. Its name may be cut short.
 */
static unsigned width_from(const struct tc_field *value, const struct tc_field *sign)
{
	const char *mark = strstr(sign->name, TC_SIGN_FIELD_MARK);
	unsigned long width;

	if (!mark || value->kind != TC_FIELD_NUMBER || value->is_signed ||
	    sign->size != value->size ||
	    strncmp(value->name, sign->name, (size_t)(mark - sign->name)) != 0)
		return 0;
	width = strtoul(mark + strlen(TC_SIGN_FIELD_MARK), NULL, 10);
	return width <= 8 * value->size ? (unsigned)width : 0;
}

/* Gives the caller a print fmt with one signed number for the pair; or NULL if it has no such pair.
 */
static char *fold_print_fmt(const char *print_fmt, const struct tc_field *value,
			    const struct tc_field *sign, unsigned width)
{
	const char *conversion = value->size == 8 ? "%Lu" : "%u";
	TC_AUTO_BUF struct tc_buf conversions = { 0 }, arguments = { 0 }, out = { 0 };
	const char *first, *second;

	tc_buf_printf(&conversions, " %s=%s %s=%s", value->name, conversion, sign->name,
		      conversion);
	tc_buf_printf(&arguments, ", REC->%s, REC->%s", value->name, sign->name);
	first = strstr(print_fmt, tc_buf_text(&conversions));
	second = first ? strstr(first + conversions.size, tc_buf_text(&arguments)) : NULL;
	if (!second)
		return NULL;
	tc_buf_add(&out, print_fmt, (size_t)(first - print_fmt));
	tc_buf_printf(&out, " %s=%%lld", value->name);
	first += conversions.size;
	tc_buf_add(&out, first, (size_t)(second - first));
	tc_buf_printf(&out, ", (long long)((unsigned long long)REC->%s << %u) >> %u%s", value->name,
		      64 - width, 64 - width, second + arguments.size);
	return tc_buf_take(&out);
}

void tc_format_fold_signs(struct tc_format *format)
{
	if (!strstr(format->print_fmt, "REC->__probe_"))
		return;
	for (size_t i = format->common_count + 1; i < format->fields.count; i++) {
		struct tc_field *sign = &format->fields.items[i], *value = sign - 1;
		const unsigned width = width_from(value, sign);
		char *folded = width ? fold_print_fmt(format->print_fmt, value, sign, width) : NULL;

		if (!folded)
			continue;
		free(format->print_fmt);
		format->print_fmt = folded;
		value->is_signed = true;
		value->unused_bits = (uint8_t)(8 * value->size - width);
		free(sign->name);
		free(sign->type);
		memmove(sign, sign + 1, (--format->fields.count - i) * sizeof(*sign));
	}
}
