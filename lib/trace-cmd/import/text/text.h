/* The kernel's text, a console log that holds it, systrace, and the text of `report`. */
#pragma once

#include "import/builder.h"

/* Fills the zeroed IMPORT from the regular file FD. */
int tc_import_text(struct tc_import *import, int fd, struct tc_error *err);

/* Whether any line of TEXT is an event or a trace's heading. */
bool tc_text_has_events(const char *text, size_t size);
