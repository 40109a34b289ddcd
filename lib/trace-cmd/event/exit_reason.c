#include "event/exit_reason.h"

#include <inttypes.h>

#include "base/hash.h"
#include "event/value_names.h"

#define TABLE_START "__print_symbolic("
#define X86_SVM 2
#define VMX_BASIC_REASON 0xffff
#define VMX_FAILED_ENTRY (UINT32_C(1) << 31)
/* Arm's `ret` for an exit that the guest caused, whose class is then in `esr_ec`. */
#define ARM_TRAP 2

/* RISC-V's format prints only the number. These are from its privileged specification. */
static const char *const riscv_exceptions[] = {
	[0] = "instruction address misaligned",
	[1] = "instruction access fault",
	[2] = "illegal instruction",
	[3] = "breakpoint",
	[4] = "load address misaligned",
	[5] = "load access fault",
	[6] = "store address misaligned",
	[7] = "store access fault",
	[8] = "user environment call",
	[10] = "supervisor environment call",
	[12] = "instruction page fault",
	[13] = "load page fault",
	[15] = "store page fault",
	[18] = "software check",
	[19] = "hardware error",
	[20] = "instruction guest-page fault",
	[21] = "load guest-page fault",
	[22] = "virtual instruction",
	[23] = "store guest-page fault",
};
static const char *const riscv_interrupts[] = {
	[1] = "software interrupt",	     [5] = "timer interrupt",
	[9] = "external interrupt",	     [12] = "guest external interrupt",
	[13] = "counter overflow interrupt",
};

static bool add_riscv_cause(const struct tc_field *field, uint64_t cause, struct tc_buf *out)
{
	const uint64_t interrupt = UINT64_C(1) << (8 * field->element_size - 1);
	const uint64_t number = cause & ~interrupt;
	const char *name = NULL;

	if (cause & interrupt && number < TC_COUNT(riscv_interrupts))
		name = riscv_interrupts[number];
	else if (cause < TC_COUNT(riscv_exceptions))
		name = riscv_exceptions[cause];
	tc_buf_add_text(out, name ? name : "");
	return name;
}

/* Looks in the format's table of this INDEX, counted from 0. */
static bool add_from_table(const struct tc_format *format, unsigned int index, uint32_t code,
			   struct tc_buf *out)
{
	const char *at = strstr(format->print_fmt, TABLE_START), *end;
	struct tc_value_name pair;

	for (; at && index; index--)
		at = strstr(at + 1, TABLE_START);
	end = at ? strstr(at + 1, "__print_") : NULL;
	while (tc_next_value_name(&at, &pair) && (!end || at < end)) {
		if ((uint32_t)pair.value == code) {
			tc_buf_add_text(out, pair.name);
			return true;
		}
	}
	return false;
}

static bool add_name(const struct tc_exit_reasons *reasons, const struct tc_format *format,
		     uint64_t kind, uint64_t code, struct tc_buf *out)
{
	const char *field = reasons->code->name;

	if (strcmp(field, "scause") == 0)
		return add_riscv_cause(reasons->code, code, out);
	if (strcmp(field, "esr_ec") == 0)
		return kind == ARM_TRAP ? add_from_table(format, 1, (uint32_t)code, out)
					: add_from_table(format, 0, (uint32_t)kind, out);
	if (strcmp(field, "exit_reason") != 0 || kind == X86_SVM)
		return add_from_table(format, kind == X86_SVM, (uint32_t)code, out);
	if (!add_from_table(format, 0, code & VMX_BASIC_REASON, out))
		return false;
	tc_buf_add_text(out, code & VMX_FAILED_ENTRY ? " FAILED_VMENTRY" : "");
	return true;
}

static void bind_fields(struct tc_exit_reasons *reasons, const struct tc_format *format)
{
	/* The field with the code, and the one that says how to read it. */
	static const char *const fields[][2] = {
		{ "exit_reason", "isa" }, /* x86 */
		{ "esr_ec", "ret" },	  /* arm64 */
		{ "scause", "" },	  /* RISC-V */
		{ "reason", "" },	  /* LoongArch, MIPS */
		{ "exit_nr", "" },	  /* PowerPC */
		{ "trap", "" },		  /* PowerPC in hypervisor mode */
		{ "icptcode", "" },	  /* s390 */
	};

	for (size_t i = 0; i < TC_COUNT(fields) && !reasons->code; i++) {
		reasons->code = tc_format_field(format, fields[i][0]);
		reasons->kind = tc_format_field(format, fields[i][1]);
	}
	reasons->is_bound = true;
}

const char *tc_exit_reason(struct tc_exit_reasons *reasons, const struct tc_format *format,
			   const uint8_t *data, uint32_t size)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	uint64_t code, kind, key;
	struct tc_bytes given;
	char *name;

	if (!reasons->is_bound)
		bind_fields(reasons, format);
	if (!reasons->code)
		return "unknown";
	/* An event that was read from text has the name itself. */
	given = tc_field_string(reasons->code, data, reasons->code->is_string ? size : 0);
	code = given.size ? tc_hash(0, given.data, given.size)
			  : tc_field_number(reasons->code, data, size);
	kind = reasons->kind ? tc_field_number(reasons->kind, data, size) : 0;
	key = code ^ kind << 40;
	name = tc_map_get(&reasons->names, key);
	if (name)
		return name;
	if (reasons->code->is_string)
		tc_buf_add(&text, given.data, given.size);
	else if (!add_name(reasons, format, kind, code, &text))
		tc_buf_printf(&text, "0x%" PRIx64, code);
	name = tc_buf_take(&text);
	if (name && tc_map_put(&reasons->names, key, name))
		return name;
	free(name);
	return NULL;
}

void tc_exit_reasons_free(struct tc_exit_reasons *reasons)
{
	tc_map_free(&reasons->names, free);
	*reasons = (struct tc_exit_reasons){ 0 };
}
