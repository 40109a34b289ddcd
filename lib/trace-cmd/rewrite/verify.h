/* Reads all of a file, to find out whether any of it is damaged. */
#pragma once

#include "base/error.h"

int tc_verify(const char *path, struct tc_error *err);
