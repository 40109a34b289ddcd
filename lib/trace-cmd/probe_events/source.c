#include "probe_events/source.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>

#include "base/io.h"
#include "base/text.h"

#define MAX_SOURCE_SIZE (256 * TC_MIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void tc_source_text_free(struct tc_source_text *source)
{
	free(source->path);
	tc_buf_free(&source->text);
	free(source->lines.items);
	*source = (struct tc_source_text){ 0 };
}

static int split_lines(struct tc_source_text *source, struct tc_error *err)
{
	char *rest;

	tc_buf_add_char(&source->text, '\0');
	if (tc_buf_check(&source->text, err))
		return -1;
	rest = source->text.data;
	rest += tc_starts_with(rest, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	while (rest && *rest) {
		const char **slot = TC_PUSH(&source->lines);
		char *line = strsep(&rest, "\n");

		if (!slot)
			return tc_fail_memory(err);
		if (line[0] && line[strlen(line) - 1] == '\r')
			line[strlen(line) - 1] = '\0';
		*slot = line;
	}
	return 0;
}

int tc_source_text_read(struct tc_source_text *source, const struct tc_probe_target *target,
			const struct tc_site *site, struct tc_error *err)
{
	const struct tc_debug_search search = tc_probe_target_search(target);

	source->path = tc_find_source(site->file, site->frame.build_folder,
				      target->options->source_folder, &target->build_id, &search);
	if (!source->path) {
		tc_error_set(err, ENOENT, "cannot find the source file %s", site->file);
		return tc_hint(err, "Give the top folder of the sources with -s%s.",
			       target->program ? "" : " (on Debian, unpack linux-source)");
	}
	if (tc_read_file(AT_FDCWD, source->path, MAX_SOURCE_SIZE, &source->text, err))
		return -1;
	return split_lines(source, err);
}

static const char *without_spaces(const char *text, struct tc_buf *out)
{
	for (; *text; text++) {
		if (text[0] == '\\' && text[1] == ' ')
			text++;
		else if (!isspace((unsigned char)*text))
			tc_buf_add_char(out, *text);
	}
	return tc_buf_text(out);
}

bool tc_source_text_line_matches(const struct tc_source_text *source, int line, const char *pattern)
{
	TC_AUTO_BUF struct tc_buf wanted = { 0 }, text = { 0 };

	return line > 0 && (size_t)line <= source->lines.count &&
	       fnmatch(without_spaces(pattern, &wanted),
		       without_spaces(source->lines.items[line - 1], &text), 0) == 0;
}
