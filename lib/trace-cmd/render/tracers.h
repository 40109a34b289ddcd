/* The events that the kernel prints by hand, so that their print fmt is not their text. */
#pragma once

#include "render/plugin/plugin.h"
#include "render/program.h"

/* Appends a print fmt that gives the kernel's text; false if FORMAT's own will do. */
bool tc_tracer_layout(const struct tc_format *format, enum tc_style style, struct tc_buf *layout);

/* For what no print fmt can say. They keep no state, and an empty row ends them. */
extern const struct tc_handler tc_tracer_handlers[];
