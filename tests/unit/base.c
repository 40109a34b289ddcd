#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/cpus.h"
#include "base/cursor.h"
#include "base/errno_names.h"
#include "base/map.h"
#include "base/text.h"
#include "syscalls/constants.h"

static void map_agrees_with_an_array(void **state TC_UNUSED)
{
	enum {
		KEYS = 300
	};
	static char values[KEYS];
	bool present[KEYS] = { 0 };
	struct tc_map map = { 0 };
	unsigned seed = 1;

	for (int step = 0; step < 20000; step++) {
		const size_t key = (size_t)rand_r(&seed) % KEYS;

		assert_ptr_equal(tc_map_get(&map, key << 12), present[key] ? &values[key] : NULL);
		if (rand_r(&seed) % 2) {
			assert_true(tc_map_put(&map, key << 12, &values[key]));
			present[key] = true;
		} else {
			assert_ptr_equal(tc_map_remove(&map, key << 12),
					 present[key] ? &values[key] : NULL);
			present[key] = false;
		}
	}
	tc_map_free(&map, NULL);
}

static void cursor_stops_at_the_end(void **state TC_UNUSED)
{
	struct tc_cursor in = tc_cursor("\1\2ab\0cd", 7, true);

	assert_int_equal(tc_cursor_u16(&in), 0x102);
	assert_string_equal(tc_cursor_string(&in), "ab");
	assert_string_equal(tc_cursor_string(&in), "");
	assert_true(in.overrun);
	assert_int_equal(in.at, 5);
	assert_int_equal(tc_cursor_u8(&in), 0);
}

static void numbers_are_taken_whole_or_refused(void **state TC_UNUSED)
{
	static const char *const not_seconds[] = { "",		 ".",	"1.2.3",
						   "-1",	 "1e3", "0.1234567891",
						   "18446744074" };
	uint64_t value;

	assert_true(tc_parse_seconds("12.5", &value));
	assert_int_equal(value, 12500000000);
	assert_true(tc_parse_seconds("1700000000.123456789", &value));
	assert_int_equal(value, 1700000000123456789);
	for (size_t i = 0; i < TC_COUNT(not_seconds); i++)
		assert_false(tc_parse_seconds(not_seconds[i], &value));
	assert_false(tc_parse_unsigned("-1", 10, &value));
	assert_false(tc_parse_unsigned("12k", 10, &value));
	assert_false(tc_parse_unsigned("18446744073709551616", 10, &value));
}

struct quantity {
	const char *text;
	uint64_t value;
};

static void sizes_take_units(void **state TC_UNUSED)
{
	static const struct quantity good[] = {
		{ "10", 10240 },	   { "10M", 10485760 }, { "10mb", 10485760 },
		{ "1.5 GiB", 1610612736 }, { "512B", 512 },	{ ".5k", 512 },
		{ "2T", 2199023255552 },
	};
	static const char *const bad[] = {
		"", "M", "-1M", "1X", "1M1", "1,5M", "1e3", "16777216T"
	};
	uint64_t value;

	for (size_t i = 0; i < TC_COUNT(good); i++) {
		assert_true(tc_parse_size(good[i].text, TC_KIB, &value));
		assert_int_equal(value, good[i].value);
	}
	for (size_t i = 0; i < TC_COUNT(bad); i++)
		assert_false(tc_parse_size(bad[i], TC_KIB, &value));
}

static void durations_take_units(void **state TC_UNUSED)
{
	static const struct quantity good[] = {
		{ "1.5", 1500000 },	   { "1.5s", 1500000000 },
		{ "250\u00b5s", 250000 },  { "7ns", 7 },
		{ "1H", 3600000000000 },   { "1h30m", 5400000000000 },
		{ "0.1 min", 6000000000 },
	};
	static const char *const bad[] = { "", ".", "s", "1h30", "1 week", "-1s", "300000d" };
	uint64_t value;

	for (size_t i = 0; i < TC_COUNT(good); i++) {
		assert_true(tc_parse_duration(good[i].text, TC_NS_PER_MS, &value));
		assert_int_equal(value, good[i].value);
	}
	for (size_t i = 0; i < TC_COUNT(bad); i++)
		assert_false(tc_parse_duration(bad[i], TC_NS_PER_MS, &value));
}

static void invisible_characters_are_shown(void **state TC_UNUSED)
{
	/* An override, an isolate, a zero-width space, a tag, and then Hebrew and an emoji. */
	static const char text[] = "a\xe2\x80\xae\xe2\x80\xac|\xe2\x81\xa9|\xe2\x80\x8b|"
				   "\xf3\xa0\x81\x81|\u05d0\u2764\ufe0f";
	TC_AUTO_BUF struct tc_buf out = { 0 };

	tc_add_printable(&out, text, strlen(text));
	assert_string_equal(tc_buf_text(&out),
			    "a\\xe2\\x80\\xae\\xe2\\x80\\xac|\\xe2\\x81\\xa9|\\xe2\\x80\\x8b|"
			    "\\xf3\\xa0\\x81\\x81|\u05d0\u2764\ufe0f");
}

static void only_printable_text_passes(void **state TC_UNUSED)
{
	static const char text[] = "a\033[0m\t\xc3\xa9\xc2\x9b\xff\xe2\x82";
	TC_AUTO_BUF struct tc_buf out = { 0 };

	tc_add_printable(&out, text, strlen(text));
	assert_string_equal(tc_buf_text(&out), "a\\x1b[0m\t\xc3\xa9\\xc2\\x9b\\xff\\xe2\\x82");
}

static void words_are_quoted_for_a_shell(void **state TC_UNUSED)
{
	static const char *const words[] = { "-e", "sched:a_b", "", "it's *" };
	TC_AUTO_BUF struct tc_buf out = { 0 };

	for (size_t i = 0; i < TC_COUNT(words); i++)
		tc_add_shell_word(&out, words[i]);
	assert_string_equal(tc_buf_text(&out), " -e sched:a_b '' 'it'\\''s *'");
}

static void suggestions_are_near_or_absent(void **state TC_UNUSED)
{
	struct tc_suggestion near = { .typed = "sched_swicth" }, far = { .typed = "irq" };

	tc_suggestion_offer(&near, "sched_waking");
	tc_suggestion_offer(&near, "sched_switch");
	assert_string_equal(near.best, "sched_switch");
	tc_suggestion_offer(&far, "kvm");
	assert_null(far.best);
}

static void the_kernels_own_error_codes_have_names(void **state TC_UNUSED)
{
	static const int codes[] = { 2, 513, 517, 520, 524, 531 };
	TC_AUTO_BUF struct tc_buf text = { 0 };

	for (size_t i = 0; i < TC_COUNT(codes); i++) {
		tc_add_errno(&text, codes[i], true);
		tc_buf_add_char(&text, ';');
	}
	assert_string_equal(tc_buf_text(&text),
			    "ENOENT (No such file or directory);ERESTARTNOINTR (To be restarted);"
			    "EPROBE_DEFER;E520;ENOTSUPP (Not supported);E531;");
	assert_int_equal(tc_error_of_result(-4095), 4095);
	assert_int_equal(tc_error_of_result(-4096), 0);
}

static void ranges_of_cpus_are_checked(void **state TC_UNUSED)
{
	char bad[][8] = { "", "-", "1-", "-1", "3-2", "1-2-3", "x", "9999999" };
	struct tc_cpu_range range;

	assert_true(tc_parse_cpu_range((char[]){ "2-5" }, &range));
	assert_true(range.first == 2 && range.last == 5);
	assert_true(tc_parse_cpu_range((char[]){ "7" }, &range));
	assert_true(range.first == 7 && range.last == 7);
	for (size_t i = 0; i < TC_COUNT(bad); i++)
		assert_false(tc_parse_cpu_range(bad[i], &range));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(cursor_stops_at_the_end),
		cmocka_unit_test(numbers_are_taken_whole_or_refused),
		cmocka_unit_test(sizes_take_units),
		cmocka_unit_test(durations_take_units),
		cmocka_unit_test(invisible_characters_are_shown),
		cmocka_unit_test(only_printable_text_passes),
		cmocka_unit_test(words_are_quoted_for_a_shell),
		cmocka_unit_test(suggestions_are_near_or_absent),
		cmocka_unit_test(the_kernels_own_error_codes_have_names),
		cmocka_unit_test(ranges_of_cpus_are_checked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
