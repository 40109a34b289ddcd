/* The source of the kernel probes that tell what a system call's registers only point to. */
#pragma once

#include "session/source.h"
#include "syscalls/selection.h"

/*
 * It defines the probes that the selected calls need, and adds them to the current instance of
 * PLAN, the session's own. One that the kernel refuses is only a warning. The pointers are lent.
 * STRING_SIZE is how many bytes of each buffer are fetched; with 0, exec's arguments are not
 * either.
 */
struct tc_source *tc_probe_source_new(struct tc_plan *plan, enum tc_abi native,
				      const struct tc_call_selection *selection, size_t string_size,
				      struct tc_error *err);
