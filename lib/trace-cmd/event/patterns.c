#include "event/patterns.h"

int tc_patterns_compile(struct tc_patterns *patterns, const struct tc_strings *texts,
			struct tc_error *err)
{
	for (size_t i = 0; i < texts->count; i++) {
		regex_t *pattern = TC_PUSH(patterns);
		char reason[128];
		int code;

		if (!pattern)
			return tc_fail_memory(err);
		code = regcomp(pattern, texts->items[i], REG_EXTENDED | REG_ICASE | REG_NOSUB);
		if (code) {
			regerror(code, pattern, reason, sizeof(reason));
			patterns->count--;
			return tc_fail(err, EINVAL, "'%s' is not a regular expression: %s",
				       texts->items[i], reason);
		}
	}
	return 0;
}

bool tc_patterns_match(const struct tc_patterns *patterns, const struct tc_format *format)
{
	TC_AUTO_BUF struct tc_buf full_name = { 0 };

	if (patterns->count)
		tc_buf_printf(&full_name, "%s:%s", format->system, format->name);
	for (size_t i = 0; i < patterns->count; i++)
		if (regexec(&patterns->items[i], format->name, 0, NULL, 0) == 0 ||
		    regexec(&patterns->items[i], tc_buf_text(&full_name), 0, NULL, 0) == 0)
			return true;
	return false;
}

void tc_patterns_free(struct tc_patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++)
		regfree(&patterns->items[i]);
	free(patterns->items);
}
