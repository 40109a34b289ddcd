/* The names by which the kernel's probes know the registers of each architecture. */
#pragma once

#include "base/buf.h"

/* The ELF machine number of the running kernel, whose addresses have that size; or 0. */
uint16_t tc_running_machine(uint8_t address_size);

/* Appends the name, with its %, of DWARF's register NUMBER. False if probes cannot read it. */
bool tc_register_name(uint16_t machine, unsigned number, struct tc_buf *out);

/* The name, with its %, of the program counter. NULL if probes cannot read it. */
const char *tc_program_counter(uint16_t machine);

/*
 * Appends the fetch arguments TEXT of a probe at a function's entry. On a machine whose kernel has
 * no $argN, each becomes the register or the word of the stack that it stands for.
 */
void tc_translate_arguments(uint16_t machine, uint8_t address_size, const char *text,
			    struct tc_buf *out);
