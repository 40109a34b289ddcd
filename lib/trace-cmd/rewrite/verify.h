/* Reads all of a file, to find out whether any of it is damaged. */
#pragma once

#include "base/error.h"

int tc_verify(const char *path, struct tc_error *err);
/* The same for an open file. NAME is for messages. */
int tc_verify_fd(int fd, const char *name, struct tc_error *err);
