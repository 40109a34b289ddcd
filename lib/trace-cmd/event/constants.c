#include "event/constants.h"

#include <inttypes.h>
#include <stdio.h>

#define LONGEST_LINE 320
/* Each name in a format costs a search, so a larger option is ignored. Real ones have a few KiB. */
#define LARGEST_OPTION (256 * TC_KIB)

/* The next line of TEXT, from AT on, that starts with START. */
static const char *find_line(const char *text, const char *at, const char *start)
{
	while ((at = strstr(at, start)) && at != text && at[-1] != '\n')
		at++;
	return at;
}

void tc_constants_add(struct tc_buf *constants, const char *scope, const char *name, int64_t value)
{
	const char *text = tc_buf_text(constants);
	char line[LONGEST_LINE];
	const int size = snprintf(line, sizeof(line), "%s %s %" PRId64 "\n", scope, name, value);

	if (size < LONGEST_LINE && constants->size + LONGEST_LINE < LARGEST_OPTION &&
	    !find_line(text, text, line))
		tc_buf_add_text(constants, line);
}

bool tc_constants_find(const struct tc_metadata *meta, const char *scope, const char *name,
		       int64_t *value)
{
	const struct tc_buf *option = tc_metadata_option(meta, TC_OPTION_CONSTANTS);
	const char *text = option && option->size <= LARGEST_OPTION ? tc_buf_text(option) : "";
	char start[LONGEST_LINE];
	const int size = snprintf(start, sizeof(start), "%s %s ", scope, name);
	const char *line = size < LONGEST_LINE ? find_line(text, text, start) : NULL;

	if (!line || find_line(text, line + 1, start))
		return false;
	*value = strtoll(line + size, NULL, 10);
	return true;
}
