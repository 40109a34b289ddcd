/* The explanation of what `record --catch` has caught. */
#pragma once

#include "analysis/incidents.h"

/* Reads its file, and appends what `explain` says of it. The first line is the headline. */
int tc_incident_text(const struct tc_caught *caught, struct tc_buf *out, struct tc_error *err);
