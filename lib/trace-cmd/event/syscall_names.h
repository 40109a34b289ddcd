/* System calls' numbers to their names, for each ABI that has a table. */
#pragma once

#include "base/metadata.h"

enum tc_abi {
	TC_ABI_UNKNOWN,
	TC_ABI_X86_64,
	TC_ABI_I386,
	TC_ABI_ARM64,
	TC_ABI_ARM,
	TC_ABI_RISCV64,
	TC_ABI_S390X,
	TC_ABI_PPC64,
	TC_ABI_COUNT,
};

/* A call, whatever its number in any ABI. */
enum tc_call_id {
	TC_CALL_UNKNOWN,
#define NAME(name) TC_CALL_##name,
#include "event/syscall_numbers.def"
#undef NAME
	TC_CALL_COUNT,
};

/* Every table's numbers lie below this. */
#define TC_SYSCALL_LIMIT 512

/* MACHINE is as from `uname -m`. */
enum tc_abi tc_abi_of_machine(const char *machine);
/* The traced kernel's own: from the machine that the trace names, or else from its events. */
enum tc_abi tc_abi_of_trace(const struct tc_metadata *meta);
/* That of 32-bit tasks on a kernel whose own is NATIVE. */
enum tc_abi tc_abi_of_32_bit_tasks(enum tc_abi native);

static inline bool tc_abi_is_32_bit(enum tc_abi abi)
{
	return abi == TC_ABI_I386 || abi == TC_ABI_ARM;
}

enum tc_call_id tc_call_of_number(enum tc_abi abi, int64_t number);
enum tc_call_id tc_call_named(const char *name);
/* NULL for TC_CALL_UNKNOWN. */
const char *tc_call_name(enum tc_call_id call);

/* NULL if that ABI has no such call. */
static inline const char *tc_syscall_name(enum tc_abi abi, int64_t number)
{
	return tc_call_name(tc_call_of_number(abi, number));
}
