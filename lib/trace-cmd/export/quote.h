/* Traced text inside other syntaxes, cleaned as tc_clean_text does. */
#pragma once

#include "table/text.h"

/* With its quotes. */
void tc_quote_json(struct tc_buf *out, struct tc_bytes text);
/* The same, and safe inside an HTML script element. */
void tc_quote_script(struct tc_buf *out, struct tc_bytes text);
/* With its quotes, and with ' before what a spreadsheet would take for a formula. */
void tc_quote_csv(struct tc_buf *out, struct tc_bytes text);
/* For the content or an attribute of an HTML or SVG element. */
void tc_quote_markup(struct tc_buf *out, struct tc_bytes text);
