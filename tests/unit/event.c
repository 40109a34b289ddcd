#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "event/filter.h"

#define COMMON                                                                                     \
	"format:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"            \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

static const char job_format[] =
	"name: job\nID: 7\n" COMMON "\tfield:char comm[8];\toffset:8;\tsize:8;\tsigned:0;\n"
	"\tfield:int ret;\toffset:16;\tsize:4;\tsigned:1;\n"
	"\tfield:__rel_loc char[] path;\toffset:20;\tsize:4;\tsigned:0;\n"
	"\tfield:unsigned long ip;\toffset:24;\tsize:8;\tsigned:0;\n"
	"\tfield:__data_loc u16[] ports;\toffset:32;\tsize:4;\tsigned:0;\n"
	"\tfield:__u8 addr[sizeof(struct in6_addr)];\toffset:36;\tsize:4;\tsigned:0;\n"
	"\nprint fmt: \"%d\", REC->ret\n";
static const char tick_format[] = "name: tick\nID: 9\n" COMMON "print fmt: \"\"\n";
static const char kallsyms[] =
	"ffffffff81000100 T second\nffffffff81000000 T first\n"
	"ffffffff81000000 t alias\n0000000000001000 A absolute\n"
	"ffffffffc0000000 t in_module\t[kvm]\nffffffffc0000040 t last\t[kvm]";

struct job {
	uint16_t type, unused;
	int32_t pid;
	char comm[8];
	int32_t ret;
	uint32_t path;
	uint64_t ip;
	uint32_t ports;
	char addr[4], text[8];
};

static const struct job job = {
	7, 0, 42, "a b", -2, 8 << 16 | 16, 0xffffffff81000104, 0xffffU << 16 | 46, "", "/etc/x",
};

static struct tc_metadata meta;
static struct tc_catalog *catalog;
static struct tc_error err;

static int set_up(void **state TC_UNUSED)
{
	meta.big_endian = TC_HOST_BIG_ENDIAN;
	meta.long_size = 8;
	tc_metadata_add_format(&meta, "work", job_format, strlen(job_format), &err);
	tc_metadata_add_format(&meta, "work", "name: broken\n", 13, &err);
	tc_metadata_add_format(&meta, "timer", tick_format, strlen(tick_format), &err);
	tc_buf_add_text(&meta.parts[TC_PART_KALLSYMS], kallsyms);
	tc_buf_add_text(&meta.parts[TC_PART_CMDLINES], "42 my task\n43 <...>\n");
	tc_buf_add_text(&meta.parts[TC_PART_PRINTK], "0x20 : \"say \\\"%d\\\"\\n\"\n0x10 : \"\"\n");
	catalog = tc_catalog_new(&meta, NULL, &err);
	return catalog ? 0 : -1;
}

static int tear_down(void **state TC_UNUSED)
{
	tc_catalog_free(catalog);
	tc_metadata_free(&meta);
	return 0;
}

static void fields_stay_within_their_record(void **state TC_UNUSED)
{
	const struct tc_format *format = tc_catalog_by_id(catalog, 7);
	const struct tc_field *ports = tc_format_field(format, "ports");
	const uint8_t *data = (const uint8_t *)&job;
	const struct tc_bytes path =
		tc_field_string(tc_format_field(format, "path"), data, sizeof(job));

	assert_int_equal(catalog->format_count, 2);
	assert_int_equal(format->common_count, 2);
	assert_string_equal(format->print_fmt, "\"%d\", REC->ret");
	assert_int_equal(tc_field_number(tc_format_field(format, "ret"), data, sizeof(job)), -2);
	assert_int_equal(tc_field_number(tc_format_field(format, "ip"), data, 28), 0);
	assert_int_equal(path.size, 6);
	assert_memory_equal(path.data, "/etc/x", 6);
	assert_int_equal(ports->element_size, 2);
	assert_int_equal(tc_field_bytes(ports, data, sizeof(job)).size, 2);
	assert_int_equal(tc_format_field(format, "addr")->kind, TC_FIELD_ARRAY);
}

static void a_format_saved_with_crlf_is_the_same(void **state TC_UNUSED)
{
	TC_AUTO(tc_format_free) struct tc_format format = { 0 };
	TC_AUTO_BUF struct tc_buf text = { 0 };

	for (const char *c = job_format; *c; c++) {
		tc_buf_add_text(&text, *c == '\n' ? "\r" : "");
		tc_buf_add_char(&text, *c);
	}
	assert_int_equal(tc_format_parse(&format, "work", tc_buf_text(&text), false, 8, &err), 0);
	assert_string_equal(format.name, "job");
	assert_int_equal(format.id, 7);
	assert_int_equal(format.fields.count, 8);
	assert_string_equal(format.print_fmt, "\"%d\", REC->ret");
}

static void symbols_cover_up_to_the_next(void **state TC_UNUSED)
{
	const struct tc_symbols *symbols = tc_catalog_symbols(catalog);
	struct tc_symbol symbol;

	for (int cached = 0; cached < 2; cached++) {
		assert_true(tc_symbols_find(symbols, 0xffffffff810000ff, &symbol));
		assert_memory_equal(symbol.name, "first", symbol.name_size);
		assert_int_equal(symbol.size, 0x100);
		assert_true(tc_symbols_find(symbols, 0xffffffffc0000001, &symbol));
		assert_int_equal(symbol.name_size, strlen("in_module"));
		assert_int_equal(symbol.module_size, 3);
		assert_memory_equal(symbol.module, "kvm", 3);
		assert_false(tc_symbols_find(symbols, 0x1000, &symbol));
		assert_false(tc_symbols_find(symbols, 0xffffffffc0000041, &symbol));
	}
}

static void names_and_strings_are_whole(void **state TC_UNUSED)
{
	assert_string_equal(tc_printk_find(tc_catalog_printk(catalog), 0x20), "say \"%d\"\n");
	assert_null(tc_printk_find(tc_catalog_printk(catalog), 0x21));
	assert_string_equal(tc_tasks_name(&catalog->tasks, 0), "<idle>");
	tc_tasks_learn(&catalog->tasks, 42, (struct tc_bytes){ (const uint8_t *)"other", 5 });
	tc_tasks_learn(&catalog->tasks, 43, (struct tc_bytes){ (const uint8_t *)"a b", 3 });
	assert_string_equal(tc_tasks_name(&catalog->tasks, 42), "my task");
	assert_string_equal(tc_tasks_name(&catalog->tasks, 43), "a b");
}

static void filters_keep_what_they_say(void **state TC_UNUSED)
{
	static const struct {
		const char *text;
		bool keeps;
	} cases[] = {
		{ "job", true },
		{ "WORK", true },
		{ "tick", false },
		{ "timer/.*,work/j.b", true },
		{ "job: ret < 0 && ret == -2", true },
		{ "job: ret <= 5", true },
		{ "job: ret != 2", true },
		{ "job: common_pid >= 42", true },
		{ "job: common_pid < 42", false },
		{ "job: ip > 0 && ret < ip", true },
		{ "job: ret >= 0 || !(common_pid == 42)", false },
		{ "job: common_pid & 2 == 2 && (common_pid + 8) / 10 % 3 == 2", true },
		{ "job: ret / 0 == 0 && ret / 2 == -1", true },
		{ "job: comm == 'a b' && path != \"/etc\"", true },
		{ "job: comm == \"a\"", false },
		{ "job: path =~ \"^/ETC\" && path !~ \"y\" && path ~ \"*/x\"", true },
		{ "job: ip == \"second\"", true },
		{ ".*: COMM == \"my task\" && CPU == 3", true },
	};
	const struct tc_filter_input input = { (const uint8_t *)&job, sizeof(job), 3 };

	for (size_t i = 0; i < 2 * TC_COUNT(cases); i++) {
		struct tc_filter *filter = tc_filter_new(catalog, &err);
		const bool drop = i % 2;
		struct tc_field_range range;

		if (tc_filter_add(filter, cases[i / 2].text, drop, &err))
			fail_msg("%s", err.message);
		if (tc_filter_keeps(filter, tc_catalog_by_id(catalog, 7), &input) !=
		    (cases[i / 2].keeps != drop))
			fail_msg("wrong verdict for %s", cases[i / 2].text);
		range = tc_filter_range(filter, tc_catalog_by_id(catalog, 7));
		if (range.field && cases[i / 2].keeps)
			assert_true(tc_field_number(range.field, input.data, input.size) -
					    range.low <=
				    range.span);
		tc_filter_free(filter);
	}
}

static void bad_filters_say_what_is_wrong(void **state TC_UNUSED)
{
	static const char *const cases[][3] = {
		{ "jbo", "no event jbo", "Did you mean job?" },
		{ "timer/job", "no event timer/job", "work/job" },
		{ "job: rte == 1", "no field rte", "Did you mean ret?" },
		{ "work:job", "no field job", "the event work/job" },
		{ "job: comm == bashful", "no field bashful", "Strings go in quotes" },
		{ "job: comm > 3", "comm is not a number", "" },
		{ "job: ret = 1", "expected an operator", "" },
		{ "job: (ret == 1", "expected ')' at the end", "" },
		{ "job: comm == \"a", "no closing quote", "" },
		{ "job: comm =~ \"[\"", "regular expression", "" },
		{ ": ret", "names no event", "" },
	};

	for (size_t i = 0; i < TC_COUNT(cases); i++) {
		struct tc_filter *filter = tc_filter_new(catalog, &err);

		assert_int_equal(tc_filter_add(filter, cases[i][0], false, &err), -1);
		if (!strstr(err.message, cases[i][1]) || !strstr(err.hint, cases[i][2]))
			fail_msg("%s: %s", err.message, err.hint);
		tc_filter_free(filter);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_stay_within_their_record),
		cmocka_unit_test(a_format_saved_with_crlf_is_the_same),
		cmocka_unit_test(symbols_cover_up_to_the_next),
		cmocka_unit_test(names_and_strings_are_whole),
		cmocka_unit_test(filters_keep_what_they_say),
		cmocka_unit_test(bad_filters_say_what_is_wrong),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
