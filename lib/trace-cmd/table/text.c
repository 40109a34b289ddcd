#include "table/text.h"

#include "base/text.h"

struct tc_bytes tc_clean_text(struct tc_bytes text, struct tc_buf *scratch)
{
	if (TC_LIKELY(tc_is_plain_text(text, 0, 0)))
		return text;
	scratch->size = 0;
	tc_add_printable(scratch, (const char *)text.data, text.size);
	return (struct tc_bytes){ (const uint8_t *)tc_buf_text(scratch), (uint32_t)scratch->size };
}
