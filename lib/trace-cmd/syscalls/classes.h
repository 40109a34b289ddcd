/* strace's classes of system calls, such as %file and %network. */
#pragma once

#include "event/syscall_names.h"

struct tc_call_class;

/* NAME is as typed, and a few names need no '%'. NULL if there is no such class. */
const struct tc_call_class *tc_call_class_named(const char *name);
bool tc_call_class_has(const struct tc_call_class *class, enum tc_call_id id);
/* Fails with a message that lists the classes. */
int tc_fail_unknown_class(const char *name, struct tc_error *err);
