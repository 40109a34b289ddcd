/*
 * A line has many rows in the line table: a macro's statements, a branch that was moved out of the
 * way, copies made for speed. This follows the flow of control to find where a pass begins.
 */
#pragma once

#include "debuginfo/flow.h"

/* What is known of one instruction. */
enum tc_pass_mark {
	/* Set by the caller. */
	TC_MARK_LINE = 1 << 0,	       /* the line has a row here */
	TC_MARK_OTHER_BEFORE = 1 << 1, /* any pass through the line has ended before that row */
	TC_MARK_OTHER_AFTER = 1 << 2,  /* the pass ends before the instruction runs */
	/* Set by tc_find_passes. */
	TC_MARK_START = 1 << 3,
	TC_MARK_REPEATS = 1 << 4, /* a pass that begins here may meet a second start */
};

/*
 * MARKS has a byte for each instruction. LOOPS_END_PASSES is for compilers that mingle the rows of
 * several lines, so that another line's row says nothing. False when memory runs out.
 */
bool tc_find_passes(const struct tc_flow *flow, uint8_t *marks, bool loops_end_passes);
