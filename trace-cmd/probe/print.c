#include "base/text.h"
#include "probe/show.h"

void probing_print(FILE *stream, const char *format, ...)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	tc_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	tc_make_printable(&text);
	fprintf(stream, "%s\n", tc_buf_text(&text));
}
