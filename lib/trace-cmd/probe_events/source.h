/* The text of a source file, by line. */
#pragma once

#include "probe_events/target.h"

struct tc_source_text {
	char *path;
	struct tc_buf text;
	TC_ARRAY(const char *) lines; /* without their ends; line N is at N - 1 */
};

#define TC_AUTO_SOURCE_TEXT TC_AUTO(tc_source_text_free)

/* Reads the file that SITE lies in. */
int tc_source_text_read(struct tc_source_text *source, const struct tc_probe_target *target,
			const struct tc_site *site, struct tc_error *err);
void tc_source_text_free(struct tc_source_text *source);

/* Whether all of the line matches the shell pattern, white space aside. */
bool tc_source_text_line_matches(const struct tc_source_text *source, int line,
				 const char *pattern);
