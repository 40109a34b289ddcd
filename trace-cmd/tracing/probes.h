/* The kernel probes that tell what a system call's registers only point to. */
#pragma once

#include "analysis/syscalls/selection.h"
#include "kernel/journal.h"

/* Defines and enables those that the selected calls need. What is not to be had is a warning. */
int probes_add(struct tc_journal *journal, const char *instance,
	       const struct tc_call_selection *selection, enum tc_abi native,
	       const struct tc_log *log, struct tc_error *err);
