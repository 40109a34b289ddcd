/*
 * A growing run of bytes; the zero value is an empty one. When memory runs out, appends do nothing
 * and `failed` stays set, so a writer checks once, at its end.
 */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "base/error.h"

struct tc_buf {
	char *data;
	size_t size;
	size_t capacity; /* above `size` once allocated, so a final NUL always fits */
	bool failed;
};

#define TC_AUTO_BUF TC_AUTO(tc_buf_free)

void tc_buf_free(struct tc_buf *buf);
bool tc_buf_grow(struct tc_buf *buf, size_t more);

/* Room for MORE bytes at the end, or NULL. The caller adds what it used to `size`. */
static inline char *tc_buf_reserve(struct tc_buf *buf, size_t more)
{
	if (TC_UNLIKELY(buf->capacity - buf->size <= more) && !tc_buf_grow(buf, more))
		return NULL;
	return buf->data + buf->size;
}

static inline void tc_buf_add(struct tc_buf *buf, const void *bytes, size_t size)
{
	char *end = tc_buf_reserve(buf, size);

	if (TC_LIKELY(end && size)) {
		memcpy(end, bytes, size);
		buf->size += size;
	}
}

static inline void tc_buf_add_char(struct tc_buf *buf, char c)
{
	tc_buf_add(buf, &c, 1);
}

static inline void tc_buf_add_text(struct tc_buf *buf, const char *text)
{
	tc_buf_add(buf, text, strlen(text));
}

/* The text and its NUL. */
void tc_buf_add_string(struct tc_buf *buf, const char *text);
void tc_buf_add_integer(struct tc_buf *buf, uint64_t value, size_t size, bool big_endian);
void tc_buf_fill(struct tc_buf *buf, char c, size_t count);
void tc_buf_printf(struct tc_buf *buf, const char *format, ...) TC_PRINTF(2, 3);
void tc_buf_vprintf(struct tc_buf *buf, const char *format, va_list arguments) TC_PRINTF(2, 0);

/* The contents, ended by a NUL that `size` does not count. Lent until the next change. */
const char *tc_buf_text(const struct tc_buf *buf);
/* Gives the caller the contents, ended by a NUL, and leaves BUF empty. NULL if it had failed. */
char *tc_buf_take(struct tc_buf *buf);

static inline int tc_buf_check(const struct tc_buf *buf, struct tc_error *err)
{
	return buf->failed ? tc_fail_memory(err) : 0;
}
