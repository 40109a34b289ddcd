/* The names by which the kernel's probes know the registers of each architecture. */
#pragma once

#include "base/buf.h"

/* The ELF machine number of the running kernel, or 0. */
uint16_t tc_running_machine(void);

/* Appends the name, with its %, of DWARF's register NUMBER. False if probes cannot read it. */
bool tc_register_name(uint16_t machine, unsigned number, struct tc_buf *out);
