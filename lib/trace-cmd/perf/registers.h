/* The registers of a program as perf's samples have them. */
#pragma once

#include "debuginfo/unwind.h"

/* Those to ask for. 0 on an architecture whose stacks are not unwound here. */
uint64_t tc_sampled_registers(void);

/* VALUES has 64 bits for each of them. False if such a task's stack is not unwound here. */
bool tc_unwinding_start(struct tc_unwinding *state, const uint8_t *values, bool is_32_bit);
