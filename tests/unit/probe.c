/* The syntax of probes, filters and probe files, and what is read from the kernel about them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/personality.h>

#include <cmocka.h>

#include "debuginfo/names.h"
#include "debuginfo/registers.h"
#include "event/format.h"
#include "probe_events/file.h"
#include "probe_events/filter.h"

static const char *or_dash(const char *text)
{
	return text ? text : "-";
}

/* WANTED is "GROUP EVENT FUNCTION FILE PATTERN LINE OFFSET RETURNS", then |NAME,VALUE,TYPE each. */
static void expect_spec(const char *text, const char *wanted)
{
	TC_AUTO_SPEC struct tc_probe_spec spec = { 0 };
	const struct tc_probe_point *point = &spec.point;
	TC_AUTO_BUF struct tc_buf got = { 0 };
	struct tc_error err;

	assert_int_equal(tc_probe_spec_parse(&spec, text, &err), 0);
	tc_buf_printf(&got, "%s %s %s %s %s %d %d %d", or_dash(spec.group), or_dash(spec.event),
		      or_dash(point->function), or_dash(point->file), or_dash(point->pattern),
		      point->line, (int)point->offset, point->returns);
	for (size_t i = 0; i < spec.arguments.count; i++) {
		const struct tc_probe_argument *argument = &spec.arguments.items[i];

		tc_buf_printf(&got, "|%s,%s,%s%s", or_dash(argument->name), argument->expression,
			      or_dash(argument->type), argument->user ? ",user" : "");
	}
	assert_string_equal(tc_buf_text(&got), wanted);
}

static void specs_come_apart(void **state TC_UNUSED)
{
	expect_spec("vfs_getname=getname_flags:65 pathname=result->name:string",
		    "- vfs_getname getname_flags - - 65 0 0|pathname,result->name,string");
	expect_spec(" g:e=f@fs/a.c%return\t$retval ", "g e f fs/a.c - 0 0 1|-,$retval,-");
	expect_spec("f+0x10 p->x:u8@user @jiffies", "- - f - - 0 16 0|-,p->x,u8,user|-,@jiffies,-");
	expect_spec("a\\+b.c:4 x:b1@2/8", "- - - a+b.c - 4 0 0|-,x,b1@2/8");
	expect_spec("schedule;rq=cpu_rq* cpu", "- - schedule - rq=cpu_rq* 0 0 0|-,cpu,-");
	expect_spec("f.isra.0:3", "- - f.isra.0 - - 3 0 0");
	expect_spec("f:7@t.c", "- - f t.c - 7 0 0");
	expect_spec("ns::f(char const*, int) const:2 a",
		    "- - ns::f(char const*, int) const - - 2 0 0|-,a,-");
	expect_spec("e=a::operator<=(int)%return", "- e a::operator<=(int) - - 0 0 1");
	expect_spec("-x /a/b g@@V1", "- - g@@V1 - - 0 0 0");
}

static void bad_specs_say_why(void **state TC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "", "name of a function or a file is missing" },
		{ "f:x", "'x' is not a line number" },
		{ "f:99999999999", "is not a line number" },
		{ "f:3+4", "'+4' cannot follow 'f:3'" },
		{ "f%retrun", "'%retrun' cannot follow 'f'" },
		{ "a.c", "needs a line or a pattern" },
		{ "1e=f", "'1e' cannot be the name of the event" },
		{ "f a=", "'a=' names no value" },
	};

	for (size_t i = 0; i < TC_COUNT(cases); i++) {
		TC_AUTO_SPEC struct tc_probe_spec spec = { 0 };
		struct tc_error err;

		assert_int_equal(tc_probe_spec_parse(&spec, cases[i][0], &err), -1);
		assert_non_null(strstr(err.message, cases[i][1]));
	}
}

static void filters_and_paths_match(void **state TC_UNUSED)
{
	struct tc_error err;

	assert_true(tc_name_filter_matches("!foo* & *bar", NULL, "fizzbar"));
	assert_false(tc_name_filter_matches("!foo* & *bar", NULL, "foobar"));
	assert_true(tc_name_filter_matches("a | b & c", NULL, "a"));
	assert_false(tc_name_filter_matches("(a | b) & c", NULL, "a"));
	assert_true(tc_name_filter_matches("pro*:[!A-Z]*", "probe", "read"));
	assert_false(tc_name_filter_matches("other:*", "probe", "read"));
	assert_int_equal(tc_name_filter_check("(a | ", &err), -1);
	assert_true(tc_paths_match("./fs/open.c", "/src/linux/fs/open.c"));
	assert_false(tc_paths_match("open.c", "fs/reopen.c"));
	assert_false(tc_paths_match("fs/open.c", "ext4/open.c"));
}

/* Gives the caller every choice and its definitions, or the error. */
static char *summarise(const char *text, size_t size)
{
	TC_AUTO_BATCH struct tc_probe_batch batch = { 0 };
	struct tc_buf out = { 0 };
	struct tc_error err;

	if (tc_probe_file_parse(&batch, NULL, "f", text, size, &err))
		return strdup(err.message);
	for (size_t i = 0; i < batch.requests.count; i++)
		for (size_t c = 0; c < batch.requests.items[i].choices.count; c++)
			if (!batch.requests.items[i].choices.items[c].events.count)
				tc_buf_printf(&out, "%zu.%zu %s\n", i, c,
					      batch.requests.items[i].choices.items[c].text);
	assert_int_equal(tc_probe_file_write(&batch, &out, NULL, &err), 0);
	return tc_buf_take(&out);
}

static void files_load_the_same_however_they_are_saved(void **state TC_UNUSED)
{
	static const char *const forms[] = {
		"# trace-cmd-probes 1 build-id=ab12\np:g/e f+1 a=%di\np:g/e h a=%si\nprobe x=f "
		"a\nor h b\n",
		"\xef\xbb\xbf# trace-cmd-probes 1 build-id=ab12\r\np:g/e f+1 a=%di\r\np:g/e h "
		"a=%si\r\n"
		"probe x=f a\r\nor h b",
		"#TRACE-CMD-PROBES\t1  Build-Id=AB12 \r\r# why\r  p:g/e\tf+1  a=%di # one\r\r"
		"Probe 'x=f a'\rOR probe \"h b\"\rp:g/e h a=%si\r",
	};

	for (size_t i = 0; i < TC_COUNT(forms); i++) {
		TC_AUTO_FREE char *got = summarise(forms[i], strlen(forms[i]));

		assert_string_equal(got, "1.0 x=f a\n1.1 h b\n# trace-cmd-probes 1 build-id=ab12\n"
					 "p:g/e f+1 a=%di\np:g/e h a=%si\n");
	}
}

static void bad_files_name_the_line(void **state TC_UNUSED)
{
	static const char *const cases[][2] = {
		{ "\r\n# trace-cmd-probes 2\n", "f:2: the file has version 2" },
		{ "# trace-cmd-probes 1 build-id=xyz\n", "f:1: expected build-id=HEX" },
		{ "or f\n", "f:1: 'or' must follow a probe" },
		{ "\n\nvfs_read count\n", "f:3: cannot make sense of 'vfs_read count'" },
		{ "p:g/e\n", "f:1: 'p:g/e' names no place" },
		{ "p:g/e f\nr:g/e f\n", "f:2: g:e is already a probe of another kind" },
		{ "probe f\nor f:x\n", "f:2: in 'f:x'" },
	};
	TC_AUTO_FREE char *wide = summarise("\377\376p\0:\0", 6);

	for (size_t i = 0; i < TC_COUNT(cases); i++) {
		TC_AUTO_FREE char *got = summarise(cases[i][0], strlen(cases[i][0]));

		assert_memory_equal(got, cases[i][1], strlen(cases[i][1]));
	}
	assert_non_null(strstr(wide, "UTF-16"));
}

static bool same_event(const char *wanted, const char *listed)
{
	TC_AUTO_PROBE_EVENTS struct tc_probe_events a = { 0 }, b = { 0 };
	struct tc_error err;

	assert_non_null(tc_probe_events_parse(&a, wanted, &err));
	assert_non_null(tc_probe_events_parse(&b, listed, &err));
	return tc_probe_event_equals(a.items, b.items);
}

static void the_kernels_spelling_is_recognised(void **state TC_UNUSED)
{
	assert_true(same_event("p:g/e f+0%return $retval", "r10:g/e f arg1=$retval"));
	assert_true(
		same_event("p:g/e /a:0x10(0x8) x=%di", "p:g/e /a:0x0000000000000010(0x8) x=%di"));
	assert_true(same_event("p:g/e m:f+0x10", "p:g/e m:f+16"));
	assert_false(same_event("p:g/e f+1", "p:g/e f"));
	assert_false(same_event("p:g/e f a=%di", "p:g/e f b=%di"));
	assert_false(same_event("p:g/e f %di", "p:g/e f arg1=%di arg2=%si"));
}

static uint8_t address_size_of(const char *kallsyms)
{
	TC_AUTO_CLOSE int fd = memfd_create("kallsyms", 0);
	TC_AUTO(tc_symtab_free) struct tc_symtab table = { 0 };
	struct tc_error err;
	char path[32];

	assert_int_equal(write(fd, kallsyms, strlen(kallsyms)), strlen(kallsyms));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(tc_symtab_read_kallsyms(&table, path, &err), 0);
	return table.address_size;
}

static void the_kernels_word_is_not_taken_from_ours(void **state TC_UNUSED)
{
	const uint16_t machine = tc_running_machine(8);
	const int before = personality(PER_LINUX32);
	const uint16_t seen_from_32_bits = tc_running_machine(8);

	if (before >= 0)
		personality((unsigned long)before);
	assert_int_equal(seen_from_32_bits, machine);
	assert_int_equal(address_size_of("c0008000 T _stext\n"), 4);
	assert_int_equal(address_size_of("0000000000000000 T _stext\n"), 8);
}

static void a_bit_field_and_its_sign_are_one_field(void **state TC_UNUSED)
{
	static const char text[] =
		"name: e\nID: 9\nformat:\n"
		"\tfield:u32 __probe_ip;\toffset:0;\tsize:4;\tsigned:0;\n"
		"\tfield:u8 a;\toffset:4;\tsize:1;\tsigned:0;\n"
		"\tfield:u8 a__sign3;\toffset:5;\tsize:1;\tsigned:0;\n"
		"\tfield:u8 b;\toffset:6;\tsize:1;\tsigned:0;\n"
		"\tfield:u8 b__sign9;\toffset:7;\tsize:1;\tsigned:0;\n"
		"\nprint fmt: \"(%lx) a=%u a__sign3=%u b=%u b__sign9=%u\", REC->__probe_ip, "
		"REC->a, REC->a__sign3, REC->b, REC->b__sign9\n";
	TC_AUTO(tc_format_free) struct tc_format format = { 0 };
	struct tc_error err;

	assert_int_equal(tc_format_parse(&format, "probe", text, false, 4, &err), 0);
	assert_null(tc_format_field(&format, "a__sign3"));
	assert_non_null(tc_format_field(&format, "b__sign9")); /* wider than b, so not its sign */
	for (int value = -4; value < 4; value++) {
		const uint8_t record[8] = { [4] = (uint8_t)(value & 7) };

		assert_int_equal(tc_field_number(tc_format_field(&format, "a"), record, 8), value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(specs_come_apart),
		cmocka_unit_test(bad_specs_say_why),
		cmocka_unit_test(filters_and_paths_match),
		cmocka_unit_test(files_load_the_same_however_they_are_saved),
		cmocka_unit_test(bad_files_name_the_line),
		cmocka_unit_test(the_kernels_spelling_is_recognised),
		cmocka_unit_test(the_kernels_word_is_not_taken_from_ours),
		cmocka_unit_test(a_bit_field_and_its_sign_are_one_field),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
