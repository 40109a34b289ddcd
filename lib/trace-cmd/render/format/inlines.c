/*
 * Small kernel functions that formats call and that never change, restated in the formats' own C.
 */
#include "render/format/compiler.h"

#define WORDS(yes, no) "x ? \"" #yes "\" : \"" #no "\""
#define TEXT(statements)                                                                           \
	"({ char *text = trace_seq_buffer_ptr(p);" #statements                                     \
	"trace_seq_printf(p, \"%c\", 0); text; })"
#define SOURCE(...) #__VA_ARGS__

/* clang-format off */
static const struct inline_function inlines[] = {
	{ "__print_ns_to_secs", "(u64)x / 1000000000" },
	{ "__print_ns_without_secs", "(u32)((u64)x % 1000000000)" },
	{ "ktime_to_ns", "(s64)x" },
	{ "ktime_to_us", "(s64)x / 1000" },
	{ "ktime_to_ms", "(s64)x / 1000000" },
	{ "jiffies_to_msecs", "(u32)(((u64)(unsigned long)x * 1000 + HZ - 1) / HZ)" },
	{ "jiffies_to_usecs", "(u32)((u64)(unsigned long)x * 1000000 / HZ)" },
	{ "drm_rect_width", "((int *)x)[2] - ((int *)x)[0]" },
	{ "drm_rect_height", "((int *)x)[3] - ((int *)x)[1]" },
	{ "str_yes_no", WORDS(yes, no) },
	{ "str_on_off", WORDS(on, off) },
	{ "str_true_false", WORDS(true, false) },
	{ "str_read_write", WORDS(read, write) },
	{ "str_enabled_disabled", WORDS(enabled, disabled) },
	{ "snd_pcm_direction_name", WORDS(Capture, Playback) },
	{ "jbd2_dev_to_name", TEXT(trace_seq_printf(p, "%u:%u", x >> 20, x & 0xfffff);) },
	{ "nvme_trace_disk_name", TEXT(if (*x) trace_seq_printf(p, "disk=%s, ", x);), true },
	/* Operations above 9 were renumbered over the years, so they keep their number. */
	{ "blk_op_str", SOURCE(__print_symbolic(x, {0, "READ"}, {1, "WRITE"}, {2, "FLUSH"},
		{3, "DISCARD"}, {5, "SECURE_ERASE"}, {9, "WRITE_ZEROES"})) },
	{ "xen_hypercall_name", SOURCE(({ char *names[] = {
		"(set_trap_table)", "(mmu_update)", "(set_gdt)", "(stack_switch)", "(set_callbacks)",
		"(fpu_taskswitch)", "(sched_op_compat)", "(platform_op)", "(set_debugreg)",
		"(get_debugreg)", "(update_descriptor)", "", "(memory_op)", "(multicall)",
		"(update_va_mapping)", "(set_timer_op)", "(event_channel_op_compat)", "(xen_version)",
		"(console_io)", "(physdev_op_compat)", "(grant_table_op)", "(vm_assist)",
		"(update_va_mapping_otherdomain)", "(iret)", "(vcpu_op)", "(set_segment_base)",
		"(mmuext_op)", "(xsm_op)", "(nmi_op)", "(sched_op)", "(callback_op)", "(xenoprof_op)",
		"(event_channel_op)", "(physdev_op)", "(hvm_op)", "(sysctl)", "(domctl)", "(kexec_op)",
		"(tmem_op)", "", "(xenpmu_op)", "(dm_op)", "", "", "", "", "", "", "(arch_0)",
		"(arch_1)", "(arch_2)", "(arch_3)", "(arch_4)", "(arch_5)", "(arch_6)", "(arch_7)" };
		(unsigned long)x < 56 ? names[x] : ""; })) },
};
/* clang-format on */

const struct inline_function *tc_fmt_find_inline(const char *name)
{
	for (size_t i = 0; i < TC_COUNT(inlines); i++)
		if (strcmp(name, inlines[i].name) == 0)
			return &inlines[i];
	return NULL;
}
