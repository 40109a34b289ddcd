#include "probe_events/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>

#include "base/io.h"
#include "base/text.h"

#define MARK "trace-cmd-probes"
#define VERSION 1
#define BUILD_ID_KEY "build-id="
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\f\v"
#define MAX_FILE_SIZE (16 * TC_MIB)
#define MAX_REQUESTS 10000
#define MAX_CHOICES 64

struct reader {
	struct tc_probe_batch *batch;
	struct tc_probe_targets *targets;
	int line;
	struct tc_build_id build_id;
	char *checked; /* the last program or module that was found to have it; "" is the kernel */
};

/* Moves past KEYWORD, in either case, and the space after it. */
static bool accept_keyword(char **text, const char *keyword)
{
	const size_t length = strlen(keyword);

	if (strncasecmp(*text, keyword, length) != 0 || !strchr(SPACES, (*text)[length]))
		return false;
	*text += length + strspn(*text + length, SPACES);
	return true;
}

static int read_build_id(struct reader *reader, const char *word, struct tc_error *err)
{
	const char *digits = word + TC_MIN(strlen(word), strlen(BUILD_ID_KEY));
	const size_t length = strlen(digits);

	if (strncasecmp(word, BUILD_ID_KEY, strlen(BUILD_ID_KEY)) != 0 || !length ||
	    length >= sizeof(reader->build_id.text) ||
	    strspn(digits, "0123456789abcdefABCDEF") != length)
		return tc_fail(err, EINVAL, "expected " BUILD_ID_KEY "HEX, not '%.200s'", word);
	for (size_t i = 0; i < length; i++)
		reader->build_id.text[i] = (char)tolower((unsigned char)digits[i]);
	return 0;
}

static int read_header(struct reader *reader, char *rest, struct tc_error *err)
{
	const char *word = strsep(&rest, SPACES);
	uint64_t version;

	if (!tc_parse_unsigned(word, 10, &version) || !version)
		return tc_fail(err, EINVAL, "'%.200s' is not a version of the format", word);
	if (version > VERSION) {
		tc_error_set(err, ENOTSUP,
			     "the file has version %s of the format, and this program "
			     "reads up to %d",
			     word, VERSION);
		return tc_hint(err, "Load it with a newer trace-cmd.");
	}
	reader->build_id = (struct tc_build_id){ "" };
	free(TC_TAKE(reader->checked));
	rest = rest ? rest + strspn(rest, SPACES) : NULL;
	return rest && *rest ? read_build_id(reader, rest, err) : 0;
}

static int find_build_id(const struct tc_probe_event *event, const struct tc_probe_place *place,
			 struct tc_build_id *id, struct tc_error *err)
{
	struct tc_elf *elf;

	if (event->in_program) {
		if (!(elf = tc_elf_open(place->container, err)))
			return -1;
		*id = elf->build_id;
		tc_elf_close(elf);
		return 0;
	}
	*id = tc_running_build_id(place->container);
	if (id->text[0] || !place->container)
		return 0;
	tc_error_set(err, ENOENT, "the module %s is not loaded, so its build id cannot be checked",
		     place->container);
	return tc_hint(err, "Load it first: modprobe %s.", place->container);
}

/* A wrong offset gives wrong data without a word, so the build must be the very same. */
static int check_build_id(struct reader *reader, const struct tc_probe_event *event,
			  struct tc_error *err)
{
	struct tc_probe_place place;
	struct tc_build_id found;
	const char *name;

	tc_probe_place_parse(&place, event->places.items[event->places.count - 1]);
	name = place.container ? place.container : "";
	if (!reader->build_id.text[0] || (reader->checked && strcmp(reader->checked, name) == 0))
		return 0;
	if (find_build_id(event, &place, &found, err))
		return -1;
	if (strcmp(found.text, reader->build_id.text) == 0) {
		free(reader->checked);
		reader->checked = strdup(name);
		return 0;
	}
	tc_error_set(err, ENOEXEC, "%s:%s was made for the build id %s, but %s has %s",
		     event->group, event->name, reader->build_id.text,
		     name[0] ? name : "this kernel", found.text[0] ? found.text : "none");
	return tc_hint(err, "Its offsets would give wrong data. Make the file again with -D, from "
			    "the debug information of this build.");
}

/* The last choice, if the definition in PARSED is one more place of its event. */
static struct tc_probe_choice *find_continued(const struct reader *reader,
					      const struct tc_probe_event *parsed, bool alternative)
{
	for (size_t i = reader->batch->requests.count; !alternative && i--;) {
		const struct tc_probe_request *request = &reader->batch->requests.items[i];
		struct tc_probe_choice *last = &request->choices.items[request->choices.count - 1];

		if (tc_probe_is_definition(last->text) &&
		    tc_probe_events_find(&last->events, parsed->group, parsed->name))
			return last;
	}
	return NULL;
}

static int read_definition(struct reader *reader, const char *text, bool alternative,
			   struct tc_error *err)
{
	TC_AUTO_PROBE_EVENTS struct tc_probe_events alone = { 0 };
	struct tc_probe_event *event = tc_probe_events_parse(&alone, text, err);
	struct tc_probe_choice *choice = event ? find_continued(reader, event, alternative) : NULL;

	if (event && !choice)
		choice = tc_probe_batch_add_choice(reader->batch, alternative, text, reader->line,
						   err);
	if (!choice || !(event = tc_probe_events_parse(&choice->events, text, err)))
		return -1;
	event->build_id = reader->build_id;
	if (reader->targets && check_build_id(reader, event, err))
		return tc_probe_choice_reject(choice, err, err);
	return 0;
}

/* An alternative without a name of its own takes that of the first choice. */
static int inherit_name(const struct reader *reader, struct tc_probe_spec *spec,
			struct tc_probe_spec *first, struct tc_error *err)
{
	const struct tc_probe_batch *batch = reader->batch;
	const struct tc_probe_choice *choice =
		batch->requests.items[batch->requests.count - 1].choices.items;

	if (spec->event)
		return 0;
	if (tc_probe_is_definition(choice->text) && choice->events.count) {
		spec->group = choice->events.items->group;
		spec->event = choice->events.items->name;
		return 0;
	}
	if (tc_probe_spec_parse(first, choice->text, err))
		return -1;
	spec->group = first->group;
	spec->event = first->event;
	return 0;
}

/* Takes off the quotes that a shell would have needed around the end of TEXT. */
static char *unquote(char *text)
{
	char *last = text + strlen(text) - (text[0] != '\0'), *first = strchr(text, *last);

	if (first < last && strchr("'\"", *last) && (first == text || first[-1] == ' ')) {
		*first = ' ';
		*last = '\0';
	}
	return text + strspn(text, SPACES);
}

static int read_spec(struct reader *reader, char *text, bool alternative, struct tc_error *err)
{
	TC_AUTO_SPEC struct tc_probe_spec spec = { 0 }, first = { 0 };
	struct tc_probe_choice *choice;

	text = unquote(text);
	if (tc_probe_spec_parse(&spec, text, err) ||
	    (alternative && inherit_name(reader, &spec, &first, err)) ||
	    !(choice = tc_probe_batch_add_choice(reader->batch, alternative, text, reader->line,
						 err)))
		return -1;
	return reader->targets ? tc_probe_choice_try(choice, reader->targets, &spec, err) : 0;
}

static int read_statement(struct reader *reader, char *text, struct tc_error *err)
{
	const struct tc_probe_batch *batch = reader->batch;
	const bool alternative = accept_keyword(&text, "or");
	const bool spec = accept_keyword(&text, "probe");

	if (alternative && !batch->requests.count)
		return tc_fail(err, EINVAL, "'or' must follow a probe");
	if (batch->requests.count > MAX_REQUESTS ||
	    (alternative &&
	     batch->requests.items[batch->requests.count - 1].choices.count == MAX_CHOICES))
		return tc_fail(err, E2BIG, "a file can have %d probes, each with %d alternatives",
			       MAX_REQUESTS, MAX_CHOICES);
	if (!spec && tc_probe_is_definition(text))
		return read_definition(reader, text, alternative, err);
	if (spec || alternative)
		return read_spec(reader, text, alternative, err);
	tc_error_set(err, EINVAL, "cannot make sense of '%.200s'", text);
	return tc_hint(err,
		       "A line is 'probe SPEC', 'or SPEC', or a definition that starts with p: "
		       "or r:. See trace-cmd-probes(5).");
}

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, SPACES);
	for (length = strlen(text); length && strchr(SPACES, text[length - 1]); length--)
		;
	text[length] = '\0';
	return text;
}

static int read_line(struct reader *reader, char *line, struct tc_error *err)
{
	char *statement, *comment;

	/* Files that were joined have one each. */
	line += tc_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	statement = trim(strsep(&line, "#"));
	if (strlen(statement) > TC_PROBE_MAX_SPEC)
		return tc_fail(err, E2BIG, "the line is longer than %d bytes", TC_PROBE_MAX_SPEC);
	if (statement[0])
		return read_statement(reader, statement, err);
	if (!line)
		return 0;
	comment = trim(strsep(&line, "#"));
	return accept_keyword(&comment, MARK) ? read_header(reader, comment, err) : 0;
}

static int read_lines(struct reader *reader, char *rest, struct tc_error *err)
{
	for (reader->line = 1; *rest; reader->line++) {
		char *line = rest, *end = rest + strcspn(rest, "\r\n");

		rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
		*end = '\0';
		if (read_line(reader, line, err))
			return tc_context(err, "%s:%d", reader->batch->path, reader->line);
	}
	return 0;
}

int tc_probe_file_parse(struct tc_probe_batch *batch, struct tc_probe_targets *targets,
			const char *path, const char *text, size_t size, struct tc_error *err)
{
	struct reader reader = { batch, targets };
	TC_AUTO_FREE char *copy = strndup(text, size);
	int result;

	batch->path = path;
	if (!copy)
		return tc_fail_memory(err);
	if (strlen(copy) < size) {
		tc_error_set(err, EINVAL, "%s has NUL bytes: it is UTF-16, or not text at all",
			     path);
		return tc_hint(err, "Save it as UTF-8.");
	}
	result = read_lines(&reader, copy, err);
	free(reader.checked);
	for (size_t i = 0; !result && i < batch->requests.count; i++)
		result = tc_probe_request_choose(batch, &batch->requests.items[i], err);
	return result;
}

int tc_probe_file_read(struct tc_probe_batch *batch, struct tc_probe_targets *targets,
		       const char *path, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (tc_read_file(AT_FDCWD, strcmp(path, "-") == 0 ? "/dev/stdin" : path, MAX_FILE_SIZE,
			 &text, err))
		return -1;
	return tc_probe_file_parse(batch, targets, path, tc_buf_text(&text), text.size, err);
}

bool tc_probe_is_file_name(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && strcasecmp(suffix, TC_PROBE_FILE_SUFFIX) == 0;
}

static int is_listed(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && tc_probe_is_file_name(entry->d_name);
}

int tc_probe_file_list(const char *path, struct tc_strings *files, struct tc_error *err)
{
	TC_AUTO_FREE struct dirent **entries = NULL;
	const int count =
		strcmp(path, "-") == 0 ? -1 : scandir(path, &entries, is_listed, alphasort);
	int result = count < 0 ? tc_strings_add(files, path, err) : 0;

	for (int i = 0; i < count; i++) {
		TC_AUTO_FREE struct dirent *entry = entries[i];
		TC_AUTO_BUF struct tc_buf file = { 0 };

		tc_buf_printf(&file, "%s/%s", path, entry->d_name);
		if (!result)
			result = tc_strings_add(files, tc_buf_text(&file), err);
	}
	return result;
}

static void write_header(const struct tc_probe_event *event, struct tc_buf *out,
			 const struct tc_log *log)
{
	const char *build_id = event->build_id.text;

	tc_buf_printf(out, "# " MARK " %d%s%s\n", VERSION, build_id[0] ? " " BUILD_ID_KEY : "",
		      build_id);
	if (!build_id[0])
		tc_warn(log,
			"%s:%s is in a file without a build id: loading cannot check that it fits",
			event->group, event->name);
}

int tc_probe_file_write(const struct tc_probe_batch *batch, struct tc_buf *out,
			const struct tc_log *log, struct tc_error *err)
{
	const struct tc_probe_event *last = NULL;

	for (size_t i = 0; i < batch->requests.count; i++) {
		const struct tc_probe_events *events =
			tc_probe_request_events(&batch->requests.items[i]);

		for (size_t e = 0; e < events->count; last = &events->items[e++]) {
			const struct tc_probe_event *event = &events->items[e];

			if (!last || strcmp(last->build_id.text, event->build_id.text) != 0)
				write_header(event, out, log);
			for (size_t place = 0; place < event->places.count; place++) {
				tc_probe_event_line(event, place, out);
				tc_buf_add_char(out, '\n');
			}
		}
	}
	return tc_buf_check(out, err);
}
