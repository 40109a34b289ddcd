/* A plugin as someone else would write it: it knows libtraceevent, and nothing of this project. */
#include <event-parse.h>

int TEP_PLUGIN_LOADER(struct tep_handle *tep);
int TEP_PLUGIN_UNLOADER(struct tep_handle *tep);

struct tep_plugin_option TEP_PLUGIN_OPTIONS[] = {
	{ .name = "shout", .plugin_alias = "third", .description = "Use capitals" },
	{ 0 },
};

/* It counts its calls, so its text shows whether they came one at a time and in order. */
static int print_number(struct trace_seq *text, struct tep_record *record, struct tep_event *event,
			void *context)
{
	static unsigned long calls;

	(void)context;
	trace_seq_printf(text, "%s %lu", TEP_PLUGIN_OPTIONS[0].set ? "CALL" : "call", calls++);
	tep_print_num_field(text, " has %llu", event, "seq", record, 1);
	trace_seq_printf(text, " from %s",
			 tep_data_comm_from_pid(event->tep, tep_data_pid(event->tep, record)));
	return 0;
}

static int print_function(struct trace_seq *text, struct tep_record *record,
			  struct tep_event *event, void *context)
{
	(void)context;
	tep_print_func_field(text, "theirs: %s", event, "ip", record, 1);
	return 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libtraceevent's. */
static unsigned long long twice(struct trace_seq *text, unsigned long long *arguments)
{
	(void)text;
	return 2 * arguments[0];
}

int TEP_PLUGIN_LOADER(struct tep_handle *tep)
{
	tep_register_event_handler(tep, -1, "test", "number", print_number, NULL);
	tep_register_event_handler(tep, -1, "ftrace", "function", print_function, NULL);
	tep_register_print_function(tep, twice, TEP_FUNC_ARG_INT, "twice", TEP_FUNC_ARG_INT,
				    TEP_FUNC_ARG_VOID);
	return 0;
}

int TEP_PLUGIN_UNLOADER(struct tep_handle *tep)
{
	tep_unregister_print_function(tep, twice, "twice");
	return 0;
}
