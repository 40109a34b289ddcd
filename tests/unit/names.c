/* The parser of kallsyms, and the reasons of vCPUs' exits. */
#include <setjmp.h>
#include <stdio.h>

#include "base/kallsyms.h"
#include "event/exit_reason.h"
#include "support/trace_kinds.h"

#include <cmocka.h>

static void kallsyms_lines_come_back(void **state TC_UNUSED)
{
	TC_AUTO_BUF struct tc_buf table = { 0 }, again = { 0 };
	struct tc_kallsyms_walk walk;
	struct tc_kallsyms_line line;

	tc_buf_add_text(&table, "title\n\nFFFFFFFF81000000 T _text\r\nc0000010 t open\t[mod]\n"
				"0000000000000000 d hidden");
	for (walk = tc_kallsyms_walk(&table); tc_kallsyms_next(&walk, &line);)
		tc_kallsyms_add_line(&again, &line);
	assert_string_equal(tc_buf_text(&again),
			    "ffffffff81000000 T _text\n00000000c0000010 t open\t[mod]\n"
			    "0000000000000000 d hidden\n");
	assert_int_equal(tc_kallsyms_address(&table, "_text"), 0xffffffff81000000);
	assert_int_equal(tc_kallsyms_address(&table, "open"), 0);
}

/* CASES are pairs of a record's values, separated by a space, and the name that it must get. */
static void expect_reasons(const char *fields, const char *print, const char *const *cases)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { .long_size = 8 };
	TC_AUTO(tc_exit_reasons_free) struct tc_exit_reasons reasons = { 0 };
	TC_AUTO(tc_format_free) struct tc_format format = { 0 };
	TC_AUTO_BUF struct tc_buf record = { 0 };
	struct trace_kind kind = { 0 };
	struct tc_error err;

	kind_define(&kind, &meta, "kvm", "kvm_exit", fields, print);
	assert_int_equal(tc_format_parse(&format, "kvm", tc_buf_text(&meta.formats.items->text),
					 false, 8, &err),
			 0);
	for (; *cases; cases += 2) {
		TC_AUTO_FREE char *first = strdup(cases[0]);
		char *second = first;

		strsep(&second, " ");
		kind_encode(&kind, false, 1, (const char *const[]){ first, second, NULL }, &record);
		assert_string_equal(tc_exit_reason(&reasons, &format, (const uint8_t *)record.data,
						   (uint32_t)record.size),
				    cases[1]);
	}
	free(kind.fields.items);
}

#define REASONS(fields, print, ...)                                                                \
	expect_reasons(fields, print, (const char *const[]){ __VA_ARGS__, NULL })
#define SOURCE(...) #__VA_ARGS__

/* clang-format off */
static void exits_are_named_on_each_architecture(void **state TC_UNUSED)
{
	REASONS("u32 exit_reason; u32 isa",
		SOURCE("reason %s%s", (REC->isa == 1) ?
			__print_symbolic(REC->exit_reason & 0xffff, { 12, "HLT" }, { 33, "INVALID_STATE" }) :
			__print_symbolic(REC->exit_reason, { 0x040 + 14, "PF excp" }, { 0x078ull, "hlt" }, { -1, "invalid" }),
			__print_flags(REC->exit_reason, " ", { 0x79, "flag" })),
		"isa=1 exit_reason=12", "HLT",
		"isa=2 exit_reason=12", "0xc",
		"isa=1 exit_reason=0x78", "0x78",
		"isa=1 exit_reason=0x80000021", "INVALID_STATE FAILED_VMENTRY",
		"isa=2 exit_reason=0x4e", "PF excp",
		"isa=2 exit_reason=0x78", "hlt",
		"isa=2 exit_reason=0x79", "0x79",
		"isa=2 exit_reason=0xffffffff", "invalid",
		"isa=1 exit_reason=12", "HLT");
	REASONS("int ret; u32 esr_ec",
		SOURCE("%s: (%s)", __print_symbolic(REC->ret, {0, "IRQ" }, {2, "TRAP" }),
			__print_symbolic(REC->esr_ec, { (0x00), "UNKNOWN" }, { ((((0x16UL)))), "HVC64" })),
		"ret=0 esr_ec=0", "IRQ",
		"ret=2 esr_ec=0", "UNKNOWN",
		"ret=2 esr_ec=0x16", "HVC64");
	REASONS("unsigned long sepc; unsigned long scause",
		SOURCE("SEPC:0x%lx, SCAUSE:0x%lx", REC->sepc, REC->scause),
		"sepc=4 scause=23", "store guest-page fault",
		"sepc=8 scause=23", "store guest-page fault",
		"scause=0x8000000000000005", "timer interrupt",
		"scause=99", "0x63");
	REASONS("u8 icptcode", SOURCE("%s", __print_symbolic(REC->icptcode, { 0x04, "Instruction" })),
		"icptcode=4", "Instruction");
	REASONS("int other", "\"\"", "other=1", "unknown");
}
/* clang-format on */

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kallsyms_lines_come_back),
		cmocka_unit_test(exits_are_named_on_each_architecture),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
