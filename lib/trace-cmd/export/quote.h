/*
 * Traced text inside other syntaxes. In all of them, control characters other than tab and newline,
 * and bytes that are not UTF-8, become the four characters \xNN.
 */
#pragma once

#include "event/format.h"

static inline struct tc_bytes tc_text_bytes(const char *text)
{
	return (struct tc_bytes){ (const uint8_t *)text, (uint32_t)strlen(text) };
}

/* TEXT itself if it needs no change, or else its changed form in SCRATCH. */
struct tc_bytes tc_clean_text(struct tc_bytes text, struct tc_buf *scratch);

/* With its quotes. */
void tc_quote_json(struct tc_buf *out, struct tc_bytes text);
/* The same, and safe inside an HTML script element. */
void tc_quote_script(struct tc_buf *out, struct tc_bytes text);
/* With its quotes, and with ' before what a spreadsheet would take for a formula. */
void tc_quote_csv(struct tc_buf *out, struct tc_bytes text);
/* For the content or an attribute of an HTML or SVG element. */
void tc_quote_markup(struct tc_buf *out, struct tc_bytes text);
