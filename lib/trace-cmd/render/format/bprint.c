/* trace_printk keeps its format's address and its arguments, packed, and leaves the text to us. */
#include "base/cursor.h"
#include "render/format/conversion.h"

/* Each number is aligned to its size, but to no more than four bytes. */
static uint64_t take_number(struct tc_cursor *arguments, size_t size)
{
	tc_cursor_bytes(arguments, -arguments->at & (TC_MIN(size, 4) - 1));
	return tc_cursor_integer(arguments, size);
}

/* What a pointer leads to may be gone by the time of reading, so the kernel stored its text. */
static bool is_stored_as_text(const struct conversion *how)
{
	return how->letter == 'p' && how->extension[0] && !strchr("SsxKe", how->extension[0]);
}

static void add_argument(struct tc_buf *out, const struct traced_kernel *kernel,
			 struct conversion *how, struct tc_cursor *arguments)
{
	const size_t start = out->size;

	if (how->star_width)
		tc_fmt_set_width(how, (int32_t)take_number(arguments, 4));
	if (how->star_precision)
		tc_fmt_set_precision(how, (int32_t)take_number(arguments, 4));

	if (is_stored_as_text(how)) {
		tc_buf_add_text(out, tc_cursor_string(arguments));
	} else if (how->letter == 's') {
		tc_buf_add_text(out, tc_cursor_string(arguments));
		tc_fmt_fit_text(out, start, how);
	} else if (how->letter == 'c') {
		const char c = (char)take_number(arguments, 1);

		tc_buf_add(out, &c, c != '\0');
		tc_fmt_fit_text(out, start, how);
	} else if (how->letter == 'p') {
		tc_fmt_add_pointer(out, kernel, how, take_number(arguments, how->size));
	} else {
		tc_fmt_add_integer(out, how, take_number(arguments, how->size));
	}
	if (arguments->overrun) {
		out->size = start;
		tc_buf_add_char(out, '?');
	}
}

void tc_fmt_add_bprint(struct tc_buf *out, const struct traced_kernel *kernel, uint64_t format,
		       struct tc_bytes arguments)
{
	const char *text = tc_fmt_find_kernel_string(kernel, format);
	struct tc_cursor cursor = tc_cursor(arguments.data, arguments.size, kernel->big_endian);
	const size_t start = out->size;
	struct conversion how;

	if (!text)
		tc_fmt_add_kernel_string(out, kernel, format);
	/* Like the kernel, stop at a conversion that makes no sense. */
	while (text && out->size - start < TC_MOST_TEXT) {
		const char *percent = strchrnul(text, '%');

		tc_buf_add(out, text, (size_t)(percent - text));
		text = *percent ? tc_fmt_read_conversion(percent + 1, kernel->long_size, &how)
				: NULL;
		if (text && how.letter == '%')
			tc_buf_add_char(out, '%');
		else if (text)
			add_argument(out, kernel, &how, &cursor);
	}
}
