#include "probe_events/spec.h"

#include <ctype.h>
#include <limits.h>

#include "base/text.h"
#include "debuginfo/names.h"

#define SPACES " \t\r\n"
#define POINT_MARKS "@:+%;"
#define MAX_LINE 100000000
#define USER_SUFFIX "@user"
#define POINT_SYNTAX                                                                               \
	"A probe is [[GROUP:]EVENT=]POINT [ARGUMENT...], where POINT is "                          \
	"FUNCTION[@FILE][:LINE|+OFFSET|%%return|;PATTERN], FILE:LINE or FILE;PATTERN."

struct parser {
	struct tc_probe_spec *spec;
	const char *at;
	bool out_of_memory;
};

void tc_probe_spec_free(struct tc_probe_spec *spec)
{
	free(spec->arguments.items);
	tc_strings_free(&spec->texts);
	*spec = (struct tc_probe_spec){ 0 };
}

static const char *keep(struct parser *parser, const char *text, size_t length, bool unescape)
{
	char **slot = TC_PUSH(&parser->spec->texts), *end;

	if (!slot || !(end = *slot = malloc(length + 1))) {
		parser->out_of_memory = true;
		return "";
	}
	for (size_t i = 0; i < length; i++) {
		i += unescape && text[i] == '\\' && i + 1 < length;
		*end++ = text[i];
	}
	*end = '\0';
	return *slot;
}

static const char *take(struct parser *parser, size_t length)
{
	parser->at += length;
	return keep(parser, parser->at - length, length, true);
}

static bool accept(struct parser *parser, const char *word)
{
	const bool found = tc_starts_with(parser->at, word);

	parser->at += found ? strlen(word) : 0;
	return found;
}

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, SPACES);
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (text[length] && !strchr(SPACES, text[length]))
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length;
}

static int take_number(struct parser *parser, int base, uint64_t most, uint64_t *value,
		       const char *what, struct tc_error *err)
{
	const char *digits = take(parser, strcspn(parser->at, "+-" POINT_MARKS SPACES));

	if (tc_parse_unsigned(digits, base, value) && *value <= most)
		return 0;
	return tc_fail(err, EINVAL, "'%s' is not %s", digits, what);
}

static int take_line(struct parser *parser, int *line, struct tc_error *err)
{
	uint64_t value;

	if (take_number(parser, 10, MAX_LINE, &value, "a line number", err))
		return -1;
	*line = (int)value;
	return 0;
}

int tc_probe_check_name(const char *name, const char *what, struct tc_error *err)
{
	if (tc_is_identifier(name) && strlen(name) <= TC_PROBE_MAX_NAME)
		return 0;
	tc_error_set(err, EINVAL, "'%s' cannot be the name of the %s", name, what);
	return tc_hint(err, "Use up to %d letters, digits and underscores, with no digit first.",
		       TC_PROBE_MAX_NAME);
}

static void parse_subject(struct parser *parser)
{
	struct tc_probe_subject *subject = &parser->spec->subject;

	for (;; skip_spaces(parser)) {
		const char *at = parser->at, **slot;
		const size_t length = word_length(at);

		if (length == 2 && at[0] == '-' && strchr("kmx", at[1])) {
			slot = at[1] == 'k'   ? &subject->vmlinux
			       : at[1] == 'm' ? &subject->module
					      : &subject->program;
			parser->at += length;
			skip_spaces(parser);
		} else if (at[0] == '/' && strcspn(at, ":;") > length) {
			slot = memmem(at, length + 1, ".ko ", 4) ? &subject->module
								 : &subject->program;
		} else {
			return;
		}
		*slot = take(parser, word_length(parser->at));
	}
}

static int parse_event_name(struct parser *parser, struct tc_error *err)
{
	struct tc_probe_spec *spec = parser->spec;
	const size_t length = tc_name_length(parser->at, "=;" SPACES);
	const size_t group_length = strcspn(parser->at, ":/");

	if (parser->at[length] != '=')
		return 0;
	if (group_length < length) {
		spec->group = take(parser, group_length);
		parser->at++;
		if (tc_probe_check_name(spec->group, "group", err))
			return -1;
	}
	spec->event = take(parser, strcspn(parser->at, "="));
	parser->at++;
	return tc_probe_check_name(spec->event, "event", err);
}

/* gcc's clones, such as f.isra.0 and f.cold, have dots too. */
static bool looks_like_file(const char *name)
{
	const char *extension = strrchr(name, '.');

	return !strchr(name, '(') && !strchr(name, '@') &&
	       (strchr(name, '/') || (extension && isalpha((unsigned char)extension[1]) &&
				      strcmp(extension, ".cold") != 0 && strlen(extension) <= 5));
}

static int parse_function_and_file(struct parser *parser, struct tc_error *err)
{
	struct tc_probe_point *point = &parser->spec->point;
	const char *name = take(parser, tc_name_length(parser->at, POINT_MARKS SPACES));

	if (looks_like_file(name))
		point->file = name;
	else if (name[0])
		point->function = name;
	if (!point->file && accept(parser, "@"))
		point->file = take(parser, tc_name_length(parser->at, POINT_MARKS SPACES));
	if (point->file ? !point->file[0] : !point->function)
		return tc_fail(err, EINVAL, "the name of a function or a file is missing");
	return 0;
}

static void parse_marker(struct parser *parser)
{
	struct tc_probe_point *point = &parser->spec->point;

	accept(parser, "%");
	point->marker = take(parser, strcspn(parser->at, ":" SPACES));
	if (!accept(parser, ":"))
		return;
	point->provider = point->marker + (tc_starts_with(point->marker, "sdt_") ? 4 : 0);
	point->marker = take(parser, strcspn(parser->at, SPACES));
}

static bool starts_marker(const char *text)
{
	const char *colon = text + strcspn(text, ":" SPACES);

	return text[0] == '%' || (tc_starts_with(text, "sdt_") && colon[0] == ':' &&
				  colon[1] != ':' && !isdigit((unsigned char)colon[1]));
}

static int parse_place(struct parser *parser, struct tc_error *err)
{
	struct tc_probe_point *point = &parser->spec->point;
	int result = 0;

	if (tc_starts_with(parser->at, "0x")) {
		result = take_number(parser, 0, UINT64_MAX, &point->offset, "an address", err);
		point->returns = accept(parser, "%return");
		return result;
	}
	if (parse_function_and_file(parser, err))
		return -1;
	if (accept(parser, ":"))
		result = take_line(parser, &point->line, err);
	else if (accept(parser, ";"))
		point->pattern = keep(parser, parser->at, word_length(parser->at), false);
	else if (point->function && accept(parser, "+"))
		result = take_number(parser, 0, UINT32_MAX, &point->offset, "an offset", err);
	else if (point->function)
		point->returns = accept(parser, "%return");
	if (point->pattern)
		parser->at += strlen(point->pattern);
	/* The file may come last, as it does in a listing. */
	if (!result && !point->file && accept(parser, "@"))
		point->file = take(parser, word_length(parser->at));
	if (!result && !point->function && !point->line && !point->pattern)
		return tc_fail(err, EINVAL, "the file %s needs a line or a pattern", point->file);
	return result;
}

static int parse_point(struct parser *parser, struct tc_error *err)
{
	const char *start = parser->at;

	if (starts_marker(start))
		parse_marker(parser);
	else if (parse_place(parser, err))
		return -1;
	if (word_length(parser->at))
		return tc_fail(err, EINVAL, "'%.*s' cannot follow '%.*s'",
			       (int)word_length(parser->at), parser->at, (int)(parser->at - start),
			       start);
	parser->spec->point.text = keep(parser, start, (size_t)(parser->at - start), false);
	return 0;
}

static int parse_argument(struct parser *parser, struct tc_error *err)
{
	struct tc_probe_argument *argument = TC_PUSH(&parser->spec->arguments);
	const char *start = parser->at, *end = start + strcspn(start, SPACES), *mark;

	if (!argument)
		return tc_fail_memory(err);
	parser->at = end;
	argument->text = keep(parser, start, (size_t)(end - start), false);
	mark = start + strcspn(start, "=\"");
	if (mark < end && *mark == '=') {
		argument->name = keep(parser, start, (size_t)(mark - start), false);
		start = mark + 1;
		if (tc_probe_check_name(argument->name, "argument", err))
			return -1;
	}
	mark = end - TC_MIN((size_t)(end - start), strlen(USER_SUFFIX));
	argument->user = mark > start && tc_starts_with(mark, USER_SUFFIX);
	end = argument->user ? mark : end;
	if ((mark = memrchr(start, ':', (size_t)(end - start))) && end[-1] != '"') {
		argument->type = keep(parser, mark + 1, (size_t)(end - mark - 1), false);
		end = mark;
	}
	argument->expression = keep(parser, start, (size_t)(end - start), false);
	return end > start ? 0 : tc_fail(err, EINVAL, "'%s' names no value", argument->text);
}

static int parse_spec(struct parser *parser, struct tc_error *err)
{
	parse_subject(parser);
	if (parse_event_name(parser, err))
		return -1;
	if (parse_point(parser, err))
		return tc_hint(err, POINT_SYNTAX);
	for (skip_spaces(parser); *parser->at; skip_spaces(parser))
		if (parse_argument(parser, err))
			return -1;
	return 0;
}

static int parse_range(struct parser *parser, struct tc_error *err)
{
	struct tc_probe_spec *spec = parser->spec;
	int count = 0;

	spec->last_line = INT_MAX;
	spec->point.text = keep(parser, parser->at, strlen(parser->at), false);
	if (parse_function_and_file(parser, err) ||
	    (accept(parser, ":") && take_line(parser, &spec->point.line, err)))
		return -1;
	if (accept(parser, "+")) {
		if (take_line(parser, &count, err))
			return -1;
		spec->last_line = spec->point.line + count - 1;
	} else if (accept(parser, "-") && take_line(parser, &spec->last_line, err)) {
		return -1;
	}
	skip_spaces(parser);
	if (*parser->at)
		return tc_fail(err, EINVAL, "'%s' is no part of a line range", parser->at);
	if (spec->last_line < spec->point.line)
		return tc_fail(err, EINVAL, "the range ends before it starts");
	return 0;
}

static int run_parser(struct tc_probe_spec *spec, const char *text,
		      int (*parse)(struct parser *, struct tc_error *), struct tc_error *err)
{
	struct parser parser = { spec, text + strspn(text, SPACES) };
	int result;

	if (strlen(text) > TC_PROBE_MAX_SPEC)
		return tc_fail(err, E2BIG, "'%.40s...' is longer than %d bytes", text,
			       TC_PROBE_MAX_SPEC);
	result = parse(&parser, err);
	if (parser.out_of_memory)
		return tc_fail_memory(err);
	return result ? tc_context(err, "in '%.200s'", text) : 0;
}

int tc_probe_spec_parse(struct tc_probe_spec *spec, const char *text, struct tc_error *err)
{
	return run_parser(spec, text, parse_spec, err);
}

int tc_probe_range_parse(struct tc_probe_spec *spec, const char *text, struct tc_error *err)
{
	if (run_parser(spec, text, parse_range, err))
		return tc_hint(err,
			       "Give FUNCTION[@FILE] or FILE, then perhaps :N, :N-M or :N+COUNT.");
	return 0;
}
