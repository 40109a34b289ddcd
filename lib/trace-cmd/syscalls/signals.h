/* Signals and the ends of tasks, as text. */
#pragma once

#include "base/buf.h"

/* Appends "SIGSEGV". */
void tc_add_signal(struct tc_buf *out, int signal);
/* Appends the name of a si_code, such as "SEGV_MAPERR". */
void tc_add_signal_code(struct tc_buf *out, int signal, int code);
/* Appends "exited with 1", "killed by SIGSEGV (core dumped)" or the like. */
void tc_add_wait_status(struct tc_buf *out, uint32_t status);
