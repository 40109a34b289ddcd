/* The instructions of a function, and where control can go from each. For x86 and arm64. */
#pragma once

#include "debuginfo/elf.h"

#define TC_NO_INSTRUCTION UINT32_MAX

struct tc_instruction {
	uint64_t address;
	uint32_t successors[2]; /* by index, or TC_NO_INSTRUCTION */
	bool goes_back[2];	/* to the head of a loop that holds this instruction */
	bool leaves;		/* it may go out of the function */
	bool indirect;		/* it may go to any orphan */
	bool orphan;		/* no visible jump leads here: a case, or a patched-in branch */
};

/* Sorted by address. */
struct tc_flow {
	TC_ARRAY(struct tc_instruction) instructions;
	uint32_t entry;
};

#define TC_AUTO_FLOW TC_AUTO(tc_flow_free)

/*
 * Reads the function that covers RANGES, of which the first starts at its entry. False if that
 * cannot be done: for want of a disassembler, of the code, or of memory.
 */
bool tc_flow_read(struct tc_flow *flow, const struct tc_elf *elf,
		  const struct tc_address_ranges *ranges);
void tc_flow_free(struct tc_flow *flow);

/* The index of the instruction that starts at ADDRESS, or TC_NO_INSTRUCTION. */
uint32_t tc_flow_find(const struct tc_flow *flow, uint64_t address);
