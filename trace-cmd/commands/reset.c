#include "session/reset.h"
#include "control/buffers.h"
#include "kernel/journal.h"

/* A -b or a -d, for the buffers that the option before it chose. */
struct extra {
	const char *instance; /* NULL: every instance */
	const char *size;     /* NULL: remove it */
};

struct request {
	struct buffer_choice choice;
	TC_ARRAY(struct extra) extras;
	unsigned spared;
};

static const struct cli_option options[] = {
	{ 'b', NULL, "KB", "resize the buffers of the preceding -B, -a or -t, for each CPU" },
	{ 'd', NULL, NULL, "remove the instances of the preceding -B or -a" },
	{ 'k', NULL, "KIND",
	  "keep dynamic events: kprobe, kretprobe, uprobe, uretprobe, eprobe, synth or all" },
	{ 0 },
};

static void free_request(struct request *request)
{
	buffer_choice_free(&request->choice);
	free(request->extras.items);
}

static int spare(struct cli *cli, struct request *request)
{
	static const struct {
		const char *name;
		unsigned kinds;
	} names[] = {
		{ "kprobe", TC_DYNAMIC_KPROBE }, { "kretprobe", TC_DYNAMIC_KRETPROBE },
		{ "uprobe", TC_DYNAMIC_UPROBE }, { "uretprobe", TC_DYNAMIC_URETPROBE },
		{ "eprobe", TC_DYNAMIC_EPROBE }, { "synth", TC_DYNAMIC_SYNTHETIC },
		{ "all", TC_DYNAMIC_ALL },
	};

	for (size_t i = 0; i < TC_COUNT(names); i++) {
		if (strcasecmp(cli->value, names[i].name) == 0) {
			request->spared |= names[i].kinds;
			return 0;
		}
	}
	return cli_bad_value(cli, "kprobe, kretprobe, uprobe, uretprobe, eprobe, synth or all");
}

static int add_extra(struct cli *cli, struct request *request, const char *instance)
{
	const bool resize = cli->option->id == 'b';
	struct extra *extra;
	uint64_t kb;

	if (resize && cli_unsigned(cli, 1, UINT32_MAX, &kb))
		return -1;
	if (!resize && instance && !*instance)
		return cli_usage_error(cli, "-d must follow -B or -a: the top buffer cannot go");
	extra = TC_PUSH(&request->extras);
	if (!extra)
		return tc_fail_memory(&cli->err);
	*extra = (struct extra){ instance, resize ? cli->value : NULL };
	request->choice.top |= instance && !*instance;
	return 0;
}

static int parse(struct cli *cli, struct request *request)
{
	const char *latest = TC_TOP;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		int result;

		if (id == 'k') {
			result = spare(cli, request);
		} else if (id == 'b' || id == 'd') {
			result = add_extra(cli, request, latest);
		} else {
			latest = id == 't' ? TC_TOP : cli->value;
			result = buffer_choice_option(cli, &request->choice);
		}
		if (result)
			return -1;
	}
	return cli_limit_operands(cli, 0);
}

static int reset_buffer(const struct tc_tracefs *fs, const struct request *request,
			const char *name, struct tc_error *err)
{
	const char *size = NULL;

	for (size_t i = 0; i < request->extras.count; i++) {
		const struct extra *extra = &request->extras.items[i];

		if (extra->instance ? strcmp(extra->instance, name) != 0 : !*name)
			continue;
		if (!extra->size)
			return tc_tracefs_remove_instance(fs, name, err);
		size = extra->size;
	}
	if (tc_reset_instance(fs, name, err))
		return -1;
	return size ? tc_tracefs_set(fs, name, "buffer_size_kb", size, err) : 0;
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request) struct request request = { 0 };
	TC_AUTO(tc_strings_free) struct tc_strings buffers = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct tc_error *err = &cli->err;

	if (parse(cli, &request) || tc_tracefs_open(&fs, err) ||
	    buffer_choice_resolve(&request.choice, &fs, &buffers, err))
		return -1;
	/* Left for later, a killed recording's journal would undo what is set up after this. */
	if (tc_journal_recover(&fs, &cli->log, err) < 0)
		tc_warn(&cli->log, "%s", err->message);
	for (size_t i = 0; i < buffers.count; i++)
		if (tc_tracefs_has(&fs, buffers.items[i], "") &&
		    reset_buffer(&fs, &request, buffers.items[i], err))
			return -1;
	/* Dynamic events belong to no instance, so resetting one leaves them to the others. */
	if (!tc_strings_contain(&buffers, TC_TOP))
		return 0;
	return tc_reset_dynamic_events(&fs, request.spared, &cli->log, err);
}

const struct cli_command reset_command = {
	.name = "reset",
	.group = CLI_GROUP_CONTROL,
	.summary = "turn every tracer and event off, and empty the buffer",
	.options = { buffer_choice_options, options },
	.run = run,
};
