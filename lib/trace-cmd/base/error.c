#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats aside first, so that the arguments may point into the text being replaced. */
static TC_PRINTF(3, 0) void replace(char *text, size_t size, const char *format, va_list arguments)
{
	char formatted[sizeof(struct tc_error)];

	vsnprintf(formatted, size, format, arguments);
	memcpy(text, formatted, strlen(formatted) + 1);
}

static void append_cause(struct tc_error *err, const char *cause)
{
	const size_t used = strlen(err->message);

	snprintf(err->message + used, sizeof(err->message) - used, ": %.*s",
		 (int)(sizeof(err->message) - used), cause);
}

void tc_error_set(struct tc_error *err, int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	replace(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
	err->code = code;
	err->hint[0] = '\0';
}

void tc_error_set_errno(struct tc_error *err, const char *format, ...)
{
	char cause[128];
	va_list arguments;

	err->code = errno;
	va_start(arguments, format);
	replace(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
	append_cause(err, strerror_r(err->code, cause, sizeof(cause)));
	err->hint[0] = '\0';
}

void tc_error_prefix(struct tc_error *err, const char *format, ...)
{
	const struct tc_error cause = *err;
	va_list arguments;

	va_start(arguments, format);
	replace(err->message, sizeof(err->message), format, arguments);
	va_end(arguments);
	append_cause(err, cause.message);
}

void tc_error_set_hint(struct tc_error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	replace(err->hint, sizeof(err->hint), format, arguments);
	va_end(arguments);
}

void tc_log(const struct tc_log *log, enum tc_log_level level, const char *format, ...)
{
	char message[2048];
	va_list arguments;

	if (!log || level > log->level)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	log->write(log->context, level, message);
}
