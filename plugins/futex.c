/* The futex system call, with its operation named and only the arguments that it uses. */
#include "support/print.h"

enum {
	UADDR,
	OP,
	VAL,
	UTIME,
	UADDR2,
	VAL3
};

#define PRIVATE_FLAG 128U
#define CLOCK_REALTIME_FLAG 256U

enum {
	USES_VALUE = 1,
	USES_COUNT = 2,
	USES_TIMEOUT = 4,
	USES_COUNT2 = 8,
	USES_UADDR2 = 16,
	USES_VAL3 = 32,
	TO_ANOTHER = USES_COUNT | USES_COUNT2 | USES_UADDR2,
};

/* In the order of their numbers; see futex(2). */
static const struct operation {
	const char *name;
	unsigned int uses;
} operations[] = {
	{ "WAIT", USES_VALUE | USES_TIMEOUT },
	{ "WAKE", USES_COUNT },
	{ "FD", USES_COUNT },
	{ "REQUEUE", TO_ANOTHER },
	{ "CMP_REQUEUE", TO_ANOTHER | USES_VAL3 },
	{ "WAKE_OP", TO_ANOTHER | USES_VAL3 },
	{ "LOCK_PI", USES_TIMEOUT },
	{ "UNLOCK_PI", 0 },
	{ "TRYLOCK_PI", 0 },
	{ "WAIT_BITSET", USES_VALUE | USES_TIMEOUT | USES_VAL3 },
	{ "WAKE_BITSET", USES_COUNT | USES_VAL3 },
	{ "WAIT_REQUEUE_PI", USES_VALUE | USES_TIMEOUT | USES_UADDR2 | USES_VAL3 },
	{ "CMP_REQUEUE_PI", TO_ANOTHER | USES_VAL3 },
};

static const struct argument {
	unsigned int use, field;
	const char *label;
} arguments[] = {
	{ USES_VALUE, VAL, " val=0x" },	       { USES_COUNT, VAL, " val=" },
	{ USES_TIMEOUT, UTIME, " utime=0x" },  { USES_COUNT2, UTIME, " val2=" },
	{ USES_UADDR2, UADDR2, " uaddr2=0x" }, { USES_VAL3, VAL3, " val3=0x" },
};

static void print_futex(const struct tc_binding *binding, const struct tc_record *record,
			struct tc_buf *out)
{
	const uint32_t op = (uint32_t)number(binding, record, OP);
	const uint32_t command = op & ~(PRIVATE_FLAG | CLOCK_REALTIME_FLAG);

	if (command >= TC_COUNT(operations)) {
		binding->host->print_plain(binding, record, out);
		return;
	}
	tc_buf_add_text(out, "op=FUTEX_");
	tc_buf_add_text(out, operations[command].name);
	tc_buf_add_text(out, op & PRIVATE_FLAG ? "|FUTEX_PRIVATE_FLAG" : "");
	tc_buf_add_text(out, op & CLOCK_REALTIME_FLAG ? "|FUTEX_CLOCK_REALTIME" : "");
	add_hex_padded(out, " uaddr=0x", number(binding, record, UADDR), 8);
	for (size_t i = 0; i < TC_COUNT(arguments); i++) {
		const struct argument *argument = &arguments[i];
		const uint64_t value = number(binding, record, argument->field);

		if (!(operations[command].uses & argument->use))
			continue;
		if (argument->use & (USES_COUNT | USES_COUNT2))
			add_unsigned(out, argument->label, value);
		else
			add_hex_padded(out, argument->label, value, 8);
	}
}

static const struct tc_handler handlers[] = {
	{ "syscalls",
	  "sys_enter_futex",
	  { "uaddr", "op", "val", "utime", "uaddr2", "val3" },
	  print_futex },
	{ 0 },
};

TC_PLUGIN = { .version = TC_PLUGIN_VERSION, .name = "futex", .handlers = handlers };
