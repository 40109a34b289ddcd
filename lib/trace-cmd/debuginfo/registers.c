#include "debuginfo/registers.h"

#include <elf.h>
#include <fnmatch.h>
#include <sys/utsname.h>

#define MACHINE_LOONGARCH 258

static const struct architecture {
	uint16_t machine;
	const char *uname;  /* a pattern */
	const char *prefix; /* of the first `numbered` registers */
	unsigned numbered;
	const char *names[33]; /* of the rest */
} architectures[] = {
	/* clang-format off */
	{ EM_X86_64, "x86_64", "", 0,
	  { "ax", "dx", "cx", "bx", "si", "di", "bp", "sp",
	    "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15" } },
	{ EM_386, "i?86", "", 0, { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" } },
	{ EM_AARCH64, "aarch64*", "x", 30, { "lr", "sp" } },
	{ EM_ARM, "arm*", "r", 11, { "fp", "ip", "sp", "lr", "pc" } },
	{ EM_S390, "s390*", "r", 16, { NULL } },
	{ EM_PPC64, "ppc64*", "gpr", 32, { NULL } },
	{ EM_PPC, "ppc*", "gpr", 32, { NULL } },
	{ EM_MIPS, "mips*", "r", 32, { NULL } },
	{ MACHINE_LOONGARCH, "loongarch*", "r", 32, { NULL } },
	{ EM_RISCV, "riscv*", "", 0,
	  { NULL, "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3",
	    "a4", "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11",
	    "t3", "t4", "t5", "t6" } },
	/* clang-format on */
};

uint16_t tc_running_machine(void)
{
	struct utsname system;

	if (uname(&system))
		return 0;
	for (size_t i = 0; i < TC_COUNT(architectures); i++)
		if (fnmatch(architectures[i].uname, system.machine, 0) == 0)
			return architectures[i].machine;
	return 0;
}

bool tc_register_name(uint16_t machine, unsigned number, struct tc_buf *out)
{
	for (size_t i = 0; i < TC_COUNT(architectures); i++) {
		const struct architecture *known = &architectures[i];
		const unsigned rest = number - known->numbered;

		if (known->machine != machine)
			continue;
		if (number < known->numbered)
			tc_buf_printf(out, "%%%s%u", known->prefix, number);
		else if (rest < TC_COUNT(known->names) && known->names[rest])
			tc_buf_printf(out, "%%%s", known->names[rest]);
		else
			break;
		return true;
	}
	return false;
}
