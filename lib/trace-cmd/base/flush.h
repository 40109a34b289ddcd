/* Output that is gathered in a buffer, and written in large pieces. */
#pragma once

#include "base/io.h"

#define TC_FLUSH_SIZE (256 * TC_KIB)

static inline int tc_flush(int fd, struct tc_buf *out, struct tc_error *err)
{
	if (tc_buf_check(out, err))
		return -1;
	if (tc_write_all(fd, out->data, out->size))
		return tc_fail_errno(err, "cannot write the output");
	out->size = 0;
	return 0;
}

static inline int tc_flush_if_full(int fd, struct tc_buf *out, struct tc_error *err)
{
	return TC_UNLIKELY(out->size >= TC_FLUSH_SIZE) ? tc_flush(fd, out, err) : 0;
}
