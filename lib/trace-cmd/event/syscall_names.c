#include "event/syscall_names.h"

#include <fnmatch.h>

static const char *const names[TC_CALL_COUNT] = {
#define NAME(name) [TC_CALL_##name] = #name,
#include "event/syscall_numbers.def"
#undef NAME
};

static const uint16_t calls[TC_ABI_COUNT][TC_SYSCALL_LIMIT] = {
#define N(number, name) [number] = TC_CALL_##name
#include "event/syscall_numbers.def"
};

enum tc_abi tc_abi_of_machine(const char *machine)
{
	static const struct {
		const char *pattern;
		enum tc_abi abi;
	} machines[] = {
		{ "x86_64", TC_ABI_X86_64 },  { "i[3-6]86", TC_ABI_I386 },
		{ "aarch64*", TC_ABI_ARM64 }, { "arm64", TC_ABI_ARM64 },
		{ "arm*", TC_ABI_ARM },	      { "riscv64", TC_ABI_RISCV64 },
		{ "s390x", TC_ABI_S390X },    { "ppc64*", TC_ABI_PPC64 },
	};

	for (size_t i = 0; i < TC_COUNT(machines); i++)
		if (fnmatch(machines[i].pattern, machine, FNM_CASEFOLD) == 0)
			return machines[i].abi;
	return TC_ABI_UNKNOWN;
}

enum tc_abi tc_abi_of_trace(const struct tc_metadata *meta)
{
	const struct tc_buf *uname = tc_metadata_option(meta, TC_OPTION_UNAME);
	const char *machine = uname ? strrchr(tc_buf_text(uname), ' ') : NULL;
	const bool narrow = tc_metadata_kernel_long_size(meta) == 4;
	enum tc_abi abi = TC_ABI_UNKNOWN;

	if (machine)
		abi = tc_abi_of_machine(machine + 1);
	else if (tc_metadata_has_system(meta, "irq_vectors") ||
		 tc_metadata_has_system(meta, "x86_fpu"))
		abi = narrow ? TC_ABI_I386 : TC_ABI_X86_64;
	else if (tc_metadata_has_system(meta, "s390"))
		abi = TC_ABI_S390X;
	/* A recorder with a 32-bit personality names the machine as it sees it. */
	if (tc_abi_is_32_bit(abi) && !narrow)
		return abi == TC_ABI_I386 ? TC_ABI_X86_64 : TC_ABI_ARM64;
	return abi;
}

enum tc_abi tc_abi_of_32_bit_tasks(enum tc_abi native)
{
	if (native == TC_ABI_X86_64)
		return TC_ABI_I386;
	if (native == TC_ABI_ARM64)
		return TC_ABI_ARM;
	return native;
}

enum tc_call_id tc_call_of_number(enum tc_abi abi, int64_t number)
{
	return number >= 0 && number < TC_SYSCALL_LIMIT ? calls[abi][number] : TC_CALL_UNKNOWN;
}

enum tc_call_id tc_call_named(const char *name)
{
	for (enum tc_call_id call = TC_CALL_UNKNOWN + 1; call < TC_CALL_COUNT; call++)
		if (strcmp(names[call], name) == 0)
			return call;
	return TC_CALL_UNKNOWN;
}

const char *tc_call_name(enum tc_call_id call)
{
	return names[call];
}
