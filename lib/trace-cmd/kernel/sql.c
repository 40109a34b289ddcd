/*
 * libtracefs turns the query into shell commands. The actions are added to their text here, because
 * its own functions for that cannot find a variable in 1.6, and loop for ever on saving a field.
 */
#include "kernel/sql.h"

#include <tracefs.h>

#include "base/text.h"

/* libtracefs puts this before each file's name. */
#define TRACING_DIR "/tracing"

struct translation {
	struct tep_handle *formats;
	struct tracefs_synth *synth;
	struct tracefs_hist *histogram;
	struct trace_seq script;
};

static void free_translation(struct translation *work)
{
	trace_seq_destroy(&work->script);
	tracefs_hist_free(work->histogram);
	tracefs_synth_free(work->synth);
	tep_free(work->formats);
}

void tc_sql_commands_free(struct tc_sql_commands *commands)
{
	tc_strings_free(&commands->files);
	tc_strings_free(&commands->texts);
}

static int translate(struct translation *work, const struct tc_sql_request *request,
		     struct tc_error *err)
{
	TC_AUTO_FREE char *complaint = NULL;
	char tracing_dir[] = TRACING_DIR;
	int failed;

	if (tracefs_set_tracing_dir(tracing_dir))
		return tc_fail_memory(err);
	work->formats = tracefs_local_events(request->formats_dir);
	if (!work->formats)
		return tc_fail_errno(err, "cannot read the event formats in %s/events",
				     request->formats_dir);
	work->synth = tracefs_sql(work->formats, request->name, request->query, &complaint);
	if (!work->synth) {
		tc_error_set(err, EINVAL, "bad query:\n%s", complaint ? complaint : request->query);
		return tc_hint(err, "'man trace-cmd-sqlhist' gives the form of a query.");
	}
	if (tracefs_synth_complete(work->synth)) {
		failed = tracefs_synth_echo_cmd(&work->script, work->synth);
	} else {
		work->histogram = tracefs_synth_get_start_hist(work->synth);
		failed = !work->histogram ||
			 tracefs_hist_echo_cmd(&work->script, NULL, work->histogram,
					       TRACEFS_HIST_CMD_START);
	}
	trace_seq_terminate(&work->script);
	return failed ? tc_fail_errno(err, "cannot turn the query into commands") : 0;
}

/* Each line is: echo 'TEXT' >> TRACING_DIR/FILE */
static int split_script(char *script, struct tc_sql_commands *commands, struct tc_error *err)
{
	for (char *line; (line = strsep(&script, "\n")) && *line;) {
		char *open = strchr(line, '\''), *close = strrchr(line, '\'');
		const char *file = close ? strstr(close, TRACING_DIR "/") : NULL;

		if (!file || open == close)
			return tc_fail(err, EINVAL, "libtracefs gave an unexpected command: %s",
				       line);
		*close = '\0';
		if (tc_strings_add(&commands->texts, open + 1, err) ||
		    tc_strings_add(&commands->files, file + strlen(TRACING_DIR "/"), err))
			return -1;
	}
	return commands->texts.count ? 0 : tc_fail(err, EINVAL, "the query asks for nothing");
}

/* Appends the handler for the request's variable, which TRIGGER defines as __NAME_NUMBER_NUMBER. */
static int add_handler(const struct tc_sql_request *request, const char *trigger,
		       struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf start = { 0 };

	tc_buf_printf(&start, "__%s_", request->variable);
	for (const char *at = trigger; (at = strstr(at, tc_buf_text(&start))); at++) {
		const size_t size = start.size + strspn(at + start.size, "0123456789_");

		if (at[size] == '=') {
			tc_buf_printf(out, ":on%s($%.*s)", request->on_change ? "change" : "max",
				      (int)size, at);
			return 0;
		}
	}
	tc_error_set(err, EINVAL, "the query has no variable '%s'", request->variable);
	return tc_hint(err, "It must be a name that the query selects with AS.");
}

/* The last command is hist:VARIABLES:onmatch(EVENT).EMIT[ if FILTER]. */
static int replace_action(const struct tc_sql_request *request, char **trigger,
			  struct tc_error *err)
{
	const char *match = strstr(*trigger, ":onmatch("),
		   *emit = match ? strstr(match, ").") : NULL;
	const struct tc_strings *saved = &request->saved_fields;
	TC_AUTO_BUF struct tc_buf handler = { 0 }, text = { 0 };
	const char *filter;

	if (!emit)
		return tc_fail(err, EINVAL, "-m and -c need a query that joins two events");
	if (add_handler(request, *trigger, &handler, err))
		return -1;
	filter = strchrnul(++emit, ' ');
	tc_buf_add(&text, *trigger, (size_t)(match - *trigger));
	if (request->trace)
		tc_buf_printf(&text, "%s%.*s", tc_buf_text(&handler), (int)(filter - emit), emit);
	for (size_t i = 0; i < saved->count; i++)
		tc_buf_printf(&text, "%s%s%s%s", i ? "" : tc_buf_text(&handler), i ? "," : ".save(",
			      saved->items[i], i + 1 == saved->count ? ")" : "");
	if (request->snapshot)
		tc_buf_printf(&text, "%s.snapshot()", tc_buf_text(&handler));
	tc_buf_add_text(&text, filter);
	if (tc_buf_check(&text, err))
		return -1;
	free(*trigger);
	*trigger = tc_buf_take(&text);
	return 0;
}

int tc_sql_compile(const struct tc_sql_request *request, struct tc_sql_commands *commands,
		   struct tc_error *err)
{
	TC_AUTO(free_translation) struct translation work = { 0 };

	trace_seq_init(&work.script);
	if (translate(&work, request, err) || split_script(work.script.buffer, commands, err))
		return -1;
	commands->instance = work.histogram ? request->instance : TC_TOP;
	if (!request->variable)
		return 0;
	return replace_action(request, &commands->texts.items[commands->texts.count - 1], err);
}

int tc_sql_execute(const struct tc_sql_commands *commands, struct tc_journal *journal,
		   struct tc_error *err)
{
	const char *instance = commands->instance;

	if ((*instance && tc_journal_create_instance(journal, instance, err) < 0) ||
	    tc_journal_save(journal, instance, "trace_clock", err))
		return -1;
	for (size_t i = 0; i < commands->texts.count; i++) {
		const char *text = commands->texts.items[i];
		TC_AUTO_BUF struct tc_buf undo = { 0 };

		if (tc_starts_with(text, "s:"))
			tc_buf_printf(&undo, "-:synthetic/%.*s", (int)strcspn(text + 2, " "),
				      text + 2);
		else
			tc_buf_printf(&undo, "!%s", text);
		if (tc_journal_append(journal, instance, commands->files.items[i], text,
				      tc_buf_text(&undo), err) == 0)
			continue;
		if (err->code == EEXIST)
			return tc_hint(err, "Choose another name with -n, or remove the old one "
					    "with 'trace-cmd reset'.");
		return -1;
	}
	return 0;
}
