/* The text of the blk tracer's events, whose format the recorder supplies. */
#pragma once

#include "render/plugin/plugin.h"

/* They follow one field of the handler's own. */
#define TC_BLKTRACE_FIELDS "action", "device", "sector", "bytes", "error", "pdu_len", "pdu"

/* RECORD's `name` is that of its task. */
void tc_blktrace_print(const struct tc_binding *binding, const struct tc_record *record,
		       struct tc_buf *out);
