/* What a recording asks of samples and of programs' stacks. */
#pragma once

#include "event/syscall_names.h"

#define TC_DEFAULT_SAMPLE_HZ 999
#define TC_MOST_STACK_DEPTH 256
#define TC_DEFAULT_STACK_BYTES 16384
#define TC_MOST_STACK_BYTES 65528 /* the kernel's limit */

struct tc_stack_plan {
	uint32_t hz;	     /* --sample; 0: none */
	bool wanted;	     /* there are samples, or something has stacks */
	bool frame_pointers; /* --call-graph fp */
	uint32_t bytes;	     /* of a stack to copy; 0: the default */
	uint16_t depth;	     /* of a sample's stack */
};

/* By a system call's number; the last is for all beyond. */
typedef uint16_t tc_call_depths[TC_SYSCALL_LIMIT + 1];

/*
 * Cuts "/max-stack=N/" off the end of WORD, and sets DEPTH to N, or to 0 if there is none. Fails on
 * any other "/TERM=VALUE/".
 */
int tc_take_stack_depth(char *word, uint16_t *depth, struct tc_error *err);

/* How much of each stack is copied; 0 if the kernel is to follow frame pointers. */
uint32_t tc_stack_bytes(const struct tc_stack_plan *plan);
