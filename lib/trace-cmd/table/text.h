/* Traced text as a table holds it: valid UTF-8, with \xNN for whatever would not show. */
#pragma once

#include "event/format.h"

static inline struct tc_bytes tc_text_bytes(const char *text)
{
	return (struct tc_bytes){ (const uint8_t *)text, (uint32_t)strlen(text) };
}

/* Whether every byte is printable ASCII, and none is A or B. */
static inline bool tc_is_plain_text(struct tc_bytes text, uint8_t a, uint8_t b)
{
	bool plain = true;

	for (uint32_t i = 0; i < text.size; i++)
		plain &= ((uint8_t)(text.data[i] - ' ') < 0x7f - ' ') & (text.data[i] != a) &
			 (text.data[i] != b);
	return plain;
}

/* TEXT itself if it needs no change, or else its changed form in SCRATCH. */
struct tc_bytes tc_clean_text(struct tc_bytes text, struct tc_buf *scratch);
