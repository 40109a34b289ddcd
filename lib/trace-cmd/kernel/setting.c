#include "kernel/setting.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"
#include "kernel/events.h"
#include "kernel/functions.h"

#define PID_LISTS "set_*_pid"

/* Cuts TEXT down to what stands between OPEN and CLOSE, if both are there. */
static void keep_between(char *text, const char *open, char close)
{
	char *start = strstr(text, open), *end = start ? strchr(start, close) : NULL;

	if (!end)
		return;
	*end = '\0';
	start += strlen(open);
	memmove(text, start, strlen(start) + 1);
}

static void tidy_clock(char *text)
{
	keep_between(text, "[", ']');
}

/* Until its first use a buffer is tiny, and reads "7 (expanded: 1408)". */
static void tidy_size(char *text)
{
	keep_between(text, "(expanded: ", ')');
}

/* A filter that was refused stays on show, with its error, but filters nothing. */
static void tidy_filter(char *text)
{
	if (*text == '#' || strcmp(text, "none") == 0 || strstr(text, "\nparse_error: "))
		memcpy(text, "0", 2);
}

/* The star marks an event that a trigger uses. */
static void tidy_enable(char *text)
{
	text[strcspn(text, "*")] = '\0';
}

static void tidy_pids(char *text)
{
	if (strcmp(text, "no pid") == 0)
		*text = '\0';
}

static const struct {
	const char *files;
	void (*tidy)(char *text);
} quirks[] = {
	{ "trace_clock", tidy_clock },	    { "*buffer_size_kb", tidy_size },
	{ "events/*/filter", tidy_filter }, { "events/*enable", tidy_enable },
	{ PID_LISTS, tidy_pids },
};

char *tc_setting_get(const struct tc_tracefs *fs, const char *instance, const char *file,
		     struct tc_error *err)
{
	char *text;

	if (tc_is_function_list(file))
		return tc_function_list_get(fs, instance, file, err);
	text = tc_tracefs_get(fs, instance, file, err);
	for (size_t i = 0; text && i < TC_COUNT(quirks); i++)
		if (fnmatch(quirks[i].files, file, 0) == 0)
			quirks[i].tidy(text);
	return text;
}

int tc_setting_put(const struct tc_tracefs *fs, const char *instance, const char *file,
		   const char *value, struct tc_error *err)
{
	if (tc_is_function_list(file))
		return tc_function_list_put(fs, instance, file, value, err);
	return tc_tracefs_write(fs, instance, file, value, err);
}

int tc_tracefs_set(const struct tc_tracefs *fs, const char *instance, const char *file,
		   const char *text, struct tc_error *err)
{
	TC_AUTO_FREE char *now = tc_setting_get(fs, instance, file, err);

	if (!now)
		return -1;
	/* A list whose tasks have all gone reads as no list does, but lets no task through. */
	if (strcmp(now, text) == 0 && fnmatch(PID_LISTS, file, 0) != 0)
		return 0;
	return tc_setting_put(fs, instance, file, text, err);
}

char *tc_tracefs_clock(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	return tc_setting_get(fs, instance, "trace_clock", err);
}

int tc_setting_clocks(const struct tc_tracefs *fs, const char *instance, struct tc_strings *clocks,
		      struct tc_error *err)
{
	if (tc_tracefs_get_words(fs, instance, "trace_clock", clocks, err))
		return -1;
	for (size_t i = 0; i < clocks->count; i++)
		tidy_clock(clocks->items[i]);
	return 0;
}

int tc_setting_options(const struct tc_tracefs *fs, const char *instance,
		       struct tc_strings *options, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };

	if (tc_tracefs_list_unsorted(fs, instance, "options", false, &names, err))
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		TC_AUTO_BUF struct tc_buf file = { 0 }, word = { 0 };
		uint64_t on;

		tc_buf_printf(&file, "options/%s", names.items[i]);
		if (tc_tracefs_get_number(fs, instance, tc_buf_text(&file), &on, err))
			return -1;
		tc_buf_printf(&word, "%s%s", on ? "" : "no", names.items[i]);
		if (tc_strings_add(options, tc_buf_text(&word), err))
			return -1;
	}
	return 0;
}

static void cut_out(char *text, const char *piece)
{
	char *found = strstr(text, piece);

	if (found)
		memmove(found, found + strlen(piece), strlen(found + strlen(piece)) + 1);
}

/* What the kernel adds when it shows a trigger or a function command. */
static void cut_remarks(char *text)
{
	cut_out(text, ":unlimited");
	cut_out(text, " [active]");
	cut_out(text, " [paused]");
	if (!tc_starts_with(text, "hist:"))
		cut_out(text, "count=");
}

int tc_setting_triggers(const struct tc_tracefs *fs, const char *instance, const char *event,
			struct tc_strings *triggers, struct tc_error *err)
{
	const size_t first = triggers->count;

	if (tc_tracefs_get_lines(fs, instance, tc_event_file(event, "trigger").name, triggers, err))
		return -1;
	for (size_t i = first; i < triggers->count; i++)
		cut_remarks(triggers->items[i]);
	return 0;
}

int tc_setting_function_commands(const struct tc_tracefs *fs, const char *instance,
				 struct tc_strings *commands, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings lines = { 0 };

	if (tc_tracefs_get_lines(fs, instance, "set_ftrace_filter", &lines, err))
		return -1;
	for (size_t i = 0; i < lines.count; i++) {
		char *line = lines.items[i], *module = strstr(line, " [");

		if (!tc_is_function_command(line))
			continue;
		if (module && strchr(module, ':'))
			memmove(module, strchr(module, ':'), strlen(strchr(module, ':')) + 1);
		cut_remarks(line);
		if (tc_strings_add(commands, line, err))
			return -1;
	}
	return 0;
}

/* A snapshot swaps the buffer away, and a histogram that reads timestamps sets the clock anew. */
bool tc_trigger_erases(const char *trigger)
{
	return *trigger != '!' &&
	       (tc_starts_with(trigger, "snapshot") || strstr(trigger, ":snapshot") ||
		strstr(trigger, ".snapshot(") || strstr(trigger, "common_timestamp"));
}

/* The value of the mask's digit at PLACE, counted from the right. */
static unsigned mask_digit(const char *mask, int place)
{
	if (strcmp(mask, "-1") == 0)
		return 0xf;
	for (size_t at = strlen(mask); at--;) {
		const int digit = tolower((unsigned char)mask[at]);

		if (isxdigit(digit) && place-- == 0)
			return (unsigned)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
	}
	return 0;
}

int tc_setting_cpu_mask(const struct tc_tracefs *fs, const char *mask, struct tc_buf *out,
			struct tc_error *err)
{
	const int cpus = tc_tracefs_cpus(fs, err);
	bool any = false;

	if (cpus < 0)
		return -1;
	for (int place = (cpus - 1) / 4; place >= 0; place--) {
		const unsigned present = (1U << TC_MIN(cpus - 4 * place, 4)) - 1;
		const unsigned digit = mask_digit(mask, place) & present;

		tc_buf_printf(out, "%x%s", digit, place && place % 8 == 0 ? "," : "");
		for (int bit = 0; bit < 4; bit++)
			any = any || (digit >> bit & 1 &&
				      tc_tracefs_has_cpu(fs, (uint32_t)(4 * place + bit)));
	}
	if (any)
		return tc_buf_check(out, err);
	tc_error_set(err, EINVAL, "the mask %s selects none of the CPUs 0 to %d", mask, cpus - 1);
	return tc_hint(err, "It is hexadecimal, with bit N for CPU N: 1 is CPU 0, and -1 is all.");
}
