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
	typedef uint8_t word __attribute__((vector_size(8)));
	uint64_t odd = 0;

	for (uint32_t i = 0; text.size < sizeof(word) && i < text.size; i++)
		odd |= ((uint8_t)(text.data[i] - ' ') >= 0x7f - ' ') | (text.data[i] == a) |
		       (text.data[i] == b);
	/* The last word overlaps the one before it. */
	for (size_t i = 0; text.size >= sizeof(word) && i < text.size; i += sizeof(word)) {
		word bytes;

		memcpy(&bytes, text.data + TC_MIN(i, text.size - sizeof(word)), sizeof(word));
		odd |= (uint64_t)((bytes - ' ' >= 0x7f - ' ') | (bytes == a) | (bytes == b));
	}
	return !odd;
}

/* TEXT itself if it needs no change, or else its changed form in SCRATCH. */
struct tc_bytes tc_clean_text(struct tc_bytes text, struct tc_buf *scratch);
