/* A flame graph's stacks as text and as a picture. */
#pragma once

#include "analysis/flame.h"

/* Appends a line "task;outer;inner WEIGHT" for each stack. */
void tc_flame_folded(const struct tc_flame *flame, struct tc_buf *out);
/* Appends an SVG that needs no other file, and can be zoomed and searched. */
void tc_flame_svg(const struct tc_flame *flame, const char *title, struct tc_buf *out);

/* Each function appends markup about one frame: what follows its name in its tip, and its fill. */
struct tc_flame_painter {
	const void *context;
	void (*describe)(const void *context, const struct tc_node *node, struct tc_buf *out);
	void (*colour)(const void *context, const struct tc_node *node, struct tc_buf *out);
};

void tc_flame_painted_svg(const struct tc_flame *flame, const char *title,
			  const struct tc_flame_painter *painter, struct tc_buf *out);
