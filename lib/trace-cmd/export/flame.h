/* A flame graph's stacks as text and as a picture. */
#pragma once

#include "analysis/flame.h"

/* Appends a line "task;outer;inner WEIGHT" for each stack. */
void tc_flame_folded(const struct tc_flame *flame, struct tc_buf *out);
/* Appends an SVG that needs no other file, and can be zoomed and searched. */
void tc_flame_svg(const struct tc_flame *flame, const char *title, struct tc_buf *out);
