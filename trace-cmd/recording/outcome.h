/* What the commands that make a file say about it. */
#pragma once

#include "session/finish.h"

/* Prints the closing line. It goes to stderr, since stdout is the traced command's. A loss is
 * shown even if QUIET. */
void recording_print_summary(const struct tc_summary *summary, bool quiet);
