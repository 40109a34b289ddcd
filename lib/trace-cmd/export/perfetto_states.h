/*
 * Perfetto reads sched_switch's prev_state by the kernel release that it is told, and takes 4.4
 * without one. A file's own format says what its bits mean, so they are translated.
 */
#pragma once

#include "event/task_states.h"

/* The kernel's letter for each bit, from bit 0. The next bit marks a task that was preempted. */
const char *tc_perfetto_state_letters(const char *uname);

uint64_t tc_perfetto_state(const char *letters, const struct tc_task_states *states,
			   uint64_t prev_state);
