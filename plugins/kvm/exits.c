#include "kvm/exits.h"

#include "support/print.h"

#define VMX_BASIC_REASON 0xffff
#define VMX_FAILED_ENTRY (UINT32_C(1) << 31)

/* The numbers are those of Intel's manual, volume 3, appendix C. */
static const char *const vmx_names[] = {
	[0] = "EXCEPTION_NMI",
	[1] = "EXTERNAL_INTERRUPT",
	[2] = "TRIPLE_FAULT",
	[3] = "INIT_SIGNAL",
	[4] = "SIPI_SIGNAL",
	[5] = "IO_SMI",
	[6] = "OTHER_SMI",
	[7] = "PENDING_INTERRUPT",
	[8] = "NMI_WINDOW",
	[9] = "TASK_SWITCH",
	[10] = "CPUID",
	[11] = "GETSEC",
	[12] = "HLT",
	[13] = "INVD",
	[14] = "INVLPG",
	[15] = "RDPMC",
	[16] = "RDTSC",
	[17] = "RSM",
	[18] = "VMCALL",
	[19] = "VMCLEAR",
	[20] = "VMLAUNCH",
	[21] = "VMPTRLD",
	[22] = "VMPTRST",
	[23] = "VMREAD",
	[24] = "VMRESUME",
	[25] = "VMWRITE",
	[26] = "VMOFF",
	[27] = "VMON",
	[28] = "CR_ACCESS",
	[29] = "DR_ACCESS",
	[30] = "IO_INSTRUCTION",
	[31] = "MSR_READ",
	[32] = "MSR_WRITE",
	[33] = "INVALID_STATE",
	[34] = "MSR_LOAD_FAIL",
	[36] = "MWAIT_INSTRUCTION",
	[37] = "MONITOR_TRAP_FLAG",
	[39] = "MONITOR_INSTRUCTION",
	[40] = "PAUSE_INSTRUCTION",
	[41] = "MCE_DURING_VMENTRY",
	[43] = "TPR_BELOW_THRESHOLD",
	[44] = "APIC_ACCESS",
	[45] = "EOI_INDUCED",
	[46] = "GDTR_IDTR",
	[47] = "LDTR_TR",
	[48] = "EPT_VIOLATION",
	[49] = "EPT_MISCONFIG",
	[50] = "INVEPT",
	[51] = "RDTSCP",
	[52] = "PREEMPTION_TIMER",
	[53] = "INVVPID",
	[54] = "WBINVD",
	[55] = "XSETBV",
	[56] = "APIC_WRITE",
	[57] = "RDRAND",
	[58] = "INVPCID",
	[59] = "VMFUNC",
	[60] = "ENCLS",
	[61] = "RDSEED",
	[62] = "PML_FULL",
	[63] = "XSAVES",
	[64] = "XRSTORS",
	[67] = "UMWAIT",
	[68] = "TPAUSE",
	[74] = "BUS_LOCK",
	[75] = "NOTIFY",
	[76] = "SEAMCALL",
	[77] = "TDCALL",
};

/* AMD's manual, volume 2, appendix C, gives the exit codes in these runs. */
static const char *const svm_exceptions[] = { "DE", "DB", NULL, "BP", "OF", "BR", "UD",
					      "NM", "DF", NULL, "TS", "NP", "SS", "GP",
					      "PF", NULL, "MF", "AC", "MC", "XF" };
static const char *const svm_intercepts[] = {
	"INTR",	       "NMI",	    "SMI",	  "INIT",    "VINTR",	   "CR0_SEL_WRITE",
	"IDTR_READ",   "GDTR_READ", "LDTR_READ",  "TR_READ", "IDTR_WRITE", "GDTR_WRITE",
	"LDTR_WRITE",  "TR_WRITE",  "RDTSC",	  "RDPMC",   "PUSHF",	   "POPF",
	"CPUID",       "RSM",	    "IRET",	  "SWINT",   "INVD",	   "PAUSE",
	"HLT",	       "INVLPG",    "INVLPGA",	  "IOIO",    "MSR",	   "TASK_SWITCH",
	"FERR_FREEZE", "SHUTDOWN",  "VMRUN",	  "VMMCALL", "VMLOAD",	   "VMSAVE",
	"STGI",	       "CLGI",	    "SKINIT",	  "RDTSCP",  "ICEBP",	   "WBINVD",
	"MONITOR",     "MWAIT",	    "MWAIT_COND", "XSETBV",  "RDPRU",	   "EFER_WRITE_TRAP"
};
static const char *const svm_later[] = { "INVLPGB", "INVLPGB_ILLEGAL", "INVPCID", "MCOMMIT",
					 "TLBSYNC", "BUS_LOCK",	       "IDLE_HLT" };
static const char *const svm_nested[] = { "NPF", "AVIC_INCOMPLETE_IPI", "AVIC_UNACCELERATED_ACCESS",
					  "VMGEXIT" };

/* A run without names has one code for each register. */
static const struct run {
	uint32_t first, count;
	const char *prefix;
	const char *const *names;
	const char *suffix;
} svm_runs[] = {
	{ 0x00, 16, "EXIT_READ_CR" },
	{ 0x10, 16, "EXIT_WRITE_CR" },
	{ 0x20, 16, "EXIT_READ_DR" },
	{ 0x30, 16, "EXIT_WRITE_DR" },
	{ 0x40, TC_COUNT(svm_exceptions), "EXIT_EXCP_", svm_exceptions },
	{ 0x60, TC_COUNT(svm_intercepts), "EXIT_", svm_intercepts },
	{ 0x90, 16, "EXIT_CR", NULL, "_WRITE_TRAP" },
	{ 0xa0, TC_COUNT(svm_later), "EXIT_", svm_later },
	{ 0x400, TC_COUNT(svm_nested), "EXIT_", svm_nested },
	{ UINT32_MAX, 1, "EXIT_", (const char *const[]){ "ERR" } },
};

static bool add_vmx_reason(struct tc_buf *out, uint32_t reason)
{
	const uint32_t basic = reason & VMX_BASIC_REASON;
	const uint32_t other_flags = reason & ~(VMX_BASIC_REASON | VMX_FAILED_ENTRY);

	if (basic >= TC_COUNT(vmx_names) || !vmx_names[basic])
		return false;
	tc_buf_add_text(out, vmx_names[basic]);
	if (reason & VMX_FAILED_ENTRY)
		tc_buf_add_text(out, " FAILED_VMENTRY");
	if (other_flags)
		add_hex(out, " 0x", other_flags);
	return true;
}

static bool add_svm_reason(struct tc_buf *out, uint32_t reason)
{
	for (const struct run *run = svm_runs; run < svm_runs + TC_COUNT(svm_runs); run++) {
		const uint32_t index = reason - run->first;

		if (index >= run->count || (run->names && !run->names[index]))
			continue;
		tc_buf_add_text(out, run->prefix);
		if (run->names)
			tc_buf_add_text(out, run->names[index]);
		else
			tc_add_unsigned(out, index);
		tc_buf_add_text(out, run->suffix ? run->suffix : "");
		return true;
	}
	return false;
}

void kvm_add_exit_reason(struct tc_buf *out, uint64_t isa, uint32_t reason)
{
	if (isa == KVM_ISA_VMX ? add_vmx_reason(out, reason)
			       : isa == KVM_ISA_SVM && add_svm_reason(out, reason))
		return;
	add_unsigned(out, isa == KVM_ISA_VMX || isa == KVM_ISA_SVM ? "UNKNOWN (" : "UNKNOWN-ISA (",
		     reason);
	tc_buf_add_char(out, ')');
}
