/* From a frame's registers to its caller's, by an ELF file's call frame information (CFI). */
#pragma once

#include "debuginfo/elf.h"

#define TC_MOST_REGISTERS 33

/* How one architecture numbers its registers in DWARF. */
struct tc_frame_layout {
	uint8_t word_size, count;
	uint8_t stack_pointer, frame_pointer;
	uint64_t code_mask; /* clears the signature of a return address */
};

/* One frame of a stopped thread, and a copy of the top of its stack. */
struct tc_unwinding {
	const struct tc_frame_layout *layout;
	uint64_t pc;
	bool pc_is_exact; /* otherwise it is a return address, and the call lies before it */
	uint64_t registers[TC_MOST_REGISTERS];
	const uint8_t *stack;
	uint64_t stack_address, stack_size;
	bool ran_out; /* a return address lay beyond the copy */
};

enum tc_unwind_step {
	TC_UNWIND_CALLER,    /* the state is now the caller's */
	TC_UNWIND_OUTERMOST, /* the frame has no caller */
	TC_UNWIND_CUT,	     /* it has one, which cannot be found */
};

struct tc_frame_rules;
struct tc_frame_rule;

/* ELF must outlive the rules. NULL if libdw or memory is missing. */
struct tc_frame_rules *tc_frame_rules_open(const struct tc_elf *elf);
void tc_frame_rules_close(struct tc_frame_rules *rules);

/* Gives the caller the rule at the file's ADDRESS, to free(), or NULL. RULES must outlive it. */
struct tc_frame_rule *tc_frame_rule_at(struct tc_frame_rules *rules,
				       const struct tc_frame_layout *layout, uint64_t address);

/* Without a RULE, it follows the frame pointer. */
enum tc_unwind_step tc_unwind(struct tc_unwinding *state, const struct tc_frame_rule *rule);
