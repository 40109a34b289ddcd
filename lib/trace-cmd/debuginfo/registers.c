#include "debuginfo/registers.h"

#include <ctype.h>
#include <elf.h>
#include <fnmatch.h>
#include <sys/utsname.h>

#define MACHINE_LOONGARCH 258
#define MIPS_FIRST_ARGUMENT 4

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

/* To a process with a 32-bit personality, a 64-bit kernel gives the name of the 32-bit machine. */
static uint16_t widen(uint16_t machine)
{
	switch (machine) {
	case EM_386:
		return EM_X86_64;
	case EM_ARM:
		return EM_AARCH64;
	case EM_PPC:
		return EM_PPC64;
	default:
		return machine;
	}
}

uint16_t tc_running_machine(uint8_t address_size)
{
	struct utsname system;

	if (uname(&system))
		return 0;
	for (size_t i = 0; i < TC_COUNT(architectures); i++)
		if (fnmatch(architectures[i].uname, system.machine, 0) == 0)
			return address_size == 8 ? widen(architectures[i].machine)
						 : architectures[i].machine;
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

const char *tc_program_counter(uint16_t machine)
{
	switch (machine) {
	case EM_X86_64:
	case EM_386:
		return "%ip";
	case EM_AARCH64:
	case EM_ARM:
		return "%pc";
	case EM_PPC64:
	case EM_PPC:
		return "%nip";
	case EM_RISCV:
		return "%epc";
	default:
		return NULL;
	}
}

/* INDEX counts words from 0. The 32-bit MIPS convention keeps room on the stack for all of them. */
static void add_argument(uint16_t machine, uint8_t address_size, unsigned index, struct tc_buf *out)
{
	const bool mips = machine == EM_MIPS;
	const unsigned in_registers = address_size == 8 ? 8 : 4;

	if (index < in_registers)
		tc_register_name(machine, index + (mips ? MIPS_FIRST_ARGUMENT : 0), out);
	else
		tc_buf_printf(out, "$stack%u",
			      mips && address_size == 4 ? index : index - in_registers);
}

void tc_translate_arguments(uint16_t machine, uint8_t address_size, const char *text,
			    struct tc_buf *out)
{
	static const char word[] = "$arg";

	for (const char *at;
	     (machine == EM_ARM || machine == EM_MIPS) && (at = strstr(text, word));) {
		const char *digits = at + strlen(word);
		char *end;
		const unsigned long number = strtoul(digits, &end, 10);

		if (!isdigit((unsigned char)*digits) || !number || number > UINT8_MAX)
			break;
		tc_buf_add(out, text, (size_t)(at - text));
		add_argument(machine, address_size, (unsigned)number - 1, out);
		text = end;
	}
	tc_buf_add_text(out, text);
}
