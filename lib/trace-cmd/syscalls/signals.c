#include "syscalls/signals.h"

#include "syscalls/constants.h"

#define FIRST_REAL_TIME 32
#define SIGNAL_BITS 0x7f
#define CORE_DUMPED 0x80
#define CONTINUED 0xffff

void tc_add_signal(struct tc_buf *out, int signal)
{
	const char *name = tc_constant_name(&tc_signal_constants, (uint32_t)signal);

	if (name)
		tc_buf_printf(out, "SIG%s", name);
	else if (signal > FIRST_REAL_TIME)
		tc_buf_printf(out, "SIGRT_%d", signal - FIRST_REAL_TIME);
	else
		tc_buf_printf(out, "signal %d", signal);
}

void tc_add_signal_code(struct tc_buf *out, int signal, int code)
{
	/* These numbers are the same in every ABI that has a table. */
	static const struct tc_constants *const own[FIRST_REAL_TIME] = {
		[4] = &tc_ill_constants,  [5] = &tc_trap_constants,  [7] = &tc_bus_constants,
		[8] = &tc_fpe_constants,  [11] = &tc_segv_constants, [17] = &tc_child_constants,
		[31] = &tc_sys_constants,
	};
	const struct tc_constants *set = (size_t)signal < TC_COUNT(own) ? own[signal] : NULL;

	if (!set || tc_constant_name(&tc_sender_constants, (uint32_t)code))
		set = &tc_sender_constants;
	tc_add_constant(out, set, (uint32_t)code);
}

void tc_add_wait_status(struct tc_buf *out, uint32_t status)
{
	const int signal = (int)(status & SIGNAL_BITS), high = (uint8_t)(status >> 8);

	if (status == CONTINUED) {
		tc_buf_add_text(out, "continued");
	} else if (!signal) {
		tc_buf_printf(out, "exited with %d", high);
	} else if (signal == SIGNAL_BITS) {
		tc_buf_add_text(out, "stopped by ");
		tc_add_signal(out, high & SIGNAL_BITS);
	} else {
		tc_buf_add_text(out, "killed by ");
		tc_add_signal(out, signal);
		tc_buf_add_text(out, status & CORE_DUMPED ? " (core dumped)" : "");
	}
}
