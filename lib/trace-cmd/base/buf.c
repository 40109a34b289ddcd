#include "base/buf.h"

#include <stdio.h>

#include "base/bytes.h"

#define FIRST_CAPACITY 64

void tc_buf_free(struct tc_buf *buf)
{
	free(buf->data);
	*buf = (struct tc_buf){ 0 };
}

bool tc_buf_grow(struct tc_buf *buf, size_t more)
{
	size_t capacity = TC_MAX(buf->capacity * 2, FIRST_CAPACITY);
	char *data = NULL;

	if (!buf->failed && more < SIZE_MAX / 2 - buf->size) {
		capacity = TC_MAX(capacity, buf->size + more + 1);
		data = realloc(buf->data, capacity);
	}
	if (!data) {
		buf->failed = true;
		return false;
	}
	buf->data = data;
	buf->capacity = capacity;
	return true;
}

void tc_buf_add_string(struct tc_buf *buf, const char *text)
{
	tc_buf_add(buf, text, strlen(text) + 1);
}

void tc_buf_add_integer(struct tc_buf *buf, uint64_t value, size_t size, bool big_endian)
{
	uint8_t bytes[sizeof(value)];

	tc_store(bytes, size, big_endian, value);
	tc_buf_add(buf, bytes, size);
}

void tc_buf_fill(struct tc_buf *buf, char c, size_t count)
{
	char *end = tc_buf_reserve(buf, count);

	if (end) {
		memset(end, c, count);
		buf->size += count;
	}
}

void tc_buf_vprintf(struct tc_buf *buf, const char *format, va_list arguments)
{
	size_t room = FIRST_CAPACITY;
	char *end;

	while ((end = tc_buf_reserve(buf, room))) {
		va_list copy;
		int size;

		room = buf->capacity - buf->size;
		va_copy(copy, arguments);
		size = vsnprintf(end, room, format, copy);
		va_end(copy);
		if (size < 0) {
			buf->failed = true;
			return;
		}
		if ((size_t)size < room) {
			buf->size += (size_t)size;
			return;
		}
		room = (size_t)size;
	}
}

void tc_buf_printf(struct tc_buf *buf, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	tc_buf_vprintf(buf, format, arguments);
	va_end(arguments);
}

const char *tc_buf_text(const struct tc_buf *buf)
{
	if (!buf->data)
		return "";
	buf->data[buf->size] = '\0';
	return buf->data;
}

char *tc_buf_take(struct tc_buf *buf)
{
	char *text = NULL;

	tc_buf_add_char(buf, '\0');
	if (!buf->failed)
		text = TC_TAKE(buf->data);
	tc_buf_free(buf);
	return text;
}
