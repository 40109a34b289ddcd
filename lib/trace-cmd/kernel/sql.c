#include "kernel/sql.h"

#include <tracefs.h>

/* What libtracefs lends or gives while one query is worked on. */
struct work {
	struct tep_handle *formats;
	struct tracefs_synth *synth;
	struct tracefs_instance *instance;
	struct tracefs_hist *histogram;
	struct trace_seq text;
};

static void free_work(struct work *work)
{
	trace_seq_destroy(&work->text);
	tracefs_hist_free(work->histogram);
	tracefs_instance_free(work->instance);
	tracefs_synth_free(work->synth);
	tep_free(work->formats);
}

static int parse(struct work *work, const struct tc_sql_request *request, struct tc_error *err)
{
	TC_AUTO_FREE char *tracing_dir = strdup(request->tracing_dir);
	TC_AUTO_FREE char *complaint = NULL;

	if (!tracing_dir || tracefs_set_tracing_dir(tracing_dir))
		return tc_fail_memory(err);
	work->formats = tracefs_local_events(request->formats_dir);
	if (!work->formats)
		return tc_fail_errno(err, "cannot read the event formats in %s/events",
				     request->formats_dir);
	work->synth = tracefs_sql(work->formats, request->name, request->query, &complaint);
	if (work->synth)
		return 0;
	tc_error_set(err, EINVAL, "bad query:\n%s", complaint ? complaint : request->query);
	return tc_hint(err, "'man trace-cmd-sqlhist' gives the form of a query.");
}

static bool try_actions(struct tracefs_synth *synth, const struct tc_sql_request *request,
			const char *variable, char **saved_fields)
{
	const enum tracefs_synth_handler when =
		request->on_change ? TRACEFS_SYNTH_HANDLE_CHANGE : TRACEFS_SYNTH_HANDLE_MAX;

	return !(request->trace && tracefs_synth_trace(synth, when, variable)) &&
	       !(*saved_fields && tracefs_synth_save(synth, when, variable, saved_fields)) &&
	       !(request->snapshot && tracefs_synth_snapshot(synth, when, variable));
}

/* Gives the caller the __NAME_NUMBER_NUMBER that stands for NAME in the commands, or NULL. */
static char *internal_name(struct tracefs_synth *synth, const char *name)
{
	TC_AUTO(trace_seq_destroy) struct trace_seq commands;
	TC_AUTO_BUF struct tc_buf start = { 0 };

	trace_seq_init(&commands);
	tracefs_synth_echo_cmd(&commands, synth);
	trace_seq_terminate(&commands);
	tc_buf_printf(&start, "__%s_", name);
	for (const char *at = commands.buffer; at && (at = strstr(at, tc_buf_text(&start))); at++) {
		const size_t size = start.size + strspn(at + start.size, "0123456789_");

		if (at[size] == '=')
			return strndup(at, size);
	}
	return NULL;
}

static int add_actions(struct tracefs_synth *synth, const struct tc_sql_request *request,
		       struct tc_error *err)
{
	const struct tc_strings *saved = &request->saved_fields;
	TC_AUTO_FREE char **fields = tc_allocate((saved->count + 1) * sizeof(*fields), err);
	TC_AUTO_FREE char *internal = NULL;

	if (!fields)
		return -1;
	for (size_t i = 0; i < saved->count; i++)
		fields[i] = saved->items[i];
	if (try_actions(synth, request, request->variable, fields))
		return 0;
	/* libtracefs 1.6 knows a variable only by the name that it gave it. */
	internal = internal_name(synth, request->variable);
	if (internal && try_actions(synth, request, internal, fields))
		return 0;
	tc_error_set(err, EINVAL, "cannot act on the variable '%s'", request->variable);
	return tc_hint(err, "It must be a name that the query selects with AS.");
}

static int refusal(struct tracefs_instance *instance, struct tc_error *err)
{
	const int cause = errno;
	TC_AUTO_FREE char *logged = tracefs_error_last(instance);

	errno = cause;
	tc_error_set_errno(err, "the kernel refused the query's commands");
	if (cause == EEXIST)
		return tc_hint(err, "It is there already: choose another name with -n, or "
				    "remove it with 'trace-cmd reset'.");
	return logged ? tc_hint(err, "The last entry of error_log: %s", logged) : -1;
}

static int make_event(struct work *work, const struct tc_sql_request *request, struct tc_error *err)
{
	if (request->variable && add_actions(work->synth, request, err))
		return -1;
	if (tracefs_synth_echo_cmd(&work->text, work->synth))
		return tc_fail_errno(err, "cannot turn the query into commands");
	return request->execute && tracefs_synth_create(work->synth) ? refusal(NULL, err) : 0;
}

static int make_histogram(struct work *work, const struct tc_sql_request *request,
			  struct tc_error *err)
{
	if (request->variable)
		return tc_fail(err, EINVAL, "-m and -c need a query that joins two events");
	if (request->instance) {
		work->instance = request->execute ? tracefs_instance_create(request->instance)
						  : tracefs_instance_alloc(NULL, request->instance);
		if (!work->instance)
			return tc_fail_errno(err, "cannot use the instance %s", request->instance);
	}
	work->histogram = tracefs_synth_get_start_hist(work->synth);
	if (!work->histogram || tracefs_hist_echo_cmd(&work->text, work->instance, work->histogram,
						      TRACEFS_HIST_CMD_START))
		return tc_fail_errno(err, "cannot turn the query into a histogram");
	if (request->execute && tracefs_hist_start(work->instance, work->histogram))
		return refusal(work->instance, err);
	return 0;
}

int tc_sql_run(const struct tc_sql_request *request, struct tc_buf *commands, struct tc_error *err)
{
	TC_AUTO(free_work) struct work work = { 0 };

	trace_seq_init(&work.text);
	if (parse(&work, request, err))
		return -1;
	if (tracefs_synth_complete(work.synth) ? make_event(&work, request, err)
					       : make_histogram(&work, request, err))
		return -1;
	tc_buf_add(commands, work.text.buffer, work.text.len);
	return tc_buf_check(commands, err);
}
