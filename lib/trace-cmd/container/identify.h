/* Tells a trace.dat from the files that are given in place of one. */
#pragma once

#include "container/scan.h"

/* Fails, saying what SOURCE is instead, unless it starts like a trace.dat. */
int tc_identify(const struct tc_input *source, struct tc_error *err);
