/*
 * A setuid or setgid copy of the program runs with the real user's rights, and takes up those of
 * its file's owner only to reach the kernel's tracing. In any other process all of this does
 * nothing.
 */
#pragma once

#include "base/error.h"

/* For the start of a program. With KEEP, TC_PRIVILEGED can still take the rights up. */
int tc_privilege_drop(bool keep, struct tc_error *err);
/* Whether it can. Code that the user chooses, such as a plugin, must then not be loaded. */
bool tc_privilege_is_kept(void);

/*
 * Gives this thread the kept rights until the end of the scope, if CONDITION holds. Within it, open
 * no path that the user can choose, and run no program.
 */
#define TC_PRIVILEGED_IF(condition)                                                                \
	TC_AUTO(tc_privilege_lower)                                                                \
	TC_UNUSED const bool privileged_ = (condition) && tc_privilege_raise()
#define TC_PRIVILEGED TC_PRIVILEGED_IF(true)

/* Opens one of the kernel's files so, with O_CLOEXEC added. -1 with errno set. */
int tc_privileged_open(const char *path, int flags);

/* True if it changed anything. Both leave errno alone. */
bool tc_privilege_raise(void);
void tc_privilege_lower(const bool *raised);
