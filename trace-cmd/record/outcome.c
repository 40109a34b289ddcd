#include "record/outcome.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/losses.h"
#include "container/reader.h"

int recording_check_traces(struct cli *cli, const struct tc_plan *plan)
{
	if (tc_plan_traces(plan))
		return 0;
	return cli_usage_error(cli, "nothing to record: give an event with -e or a tracer with -p");
}

void recording_print_summary(const struct tc_recording_result *summary, bool quiet)
{
	TC_AUTO_BUF struct tc_buf line = { 0 };
	const char *text;

	if (quiet && !summary->lost && !summary->lost_unknown && !summary->cut_short)
		return;
	tc_recording_result_describe(summary, &line);
	text = tc_buf_text(&line);
	fprintf(stderr, "%.*s\n", (int)strcspn(text, "\n"), text);
}

void recording_print_tracers(const struct tc_plan *plan)
{
	for (size_t i = 0; !plan->quiet && i < plan->instances.count; i++) {
		const struct tc_instance_plan *instance = &plan->instances.items[i];

		if (instance->tracer && !instance->tracer_optional &&
		    strcmp(instance->tracer, "nop") != 0)
			fprintf(stderr, "  plugin '%s'\n", instance->tracer);
	}
}

void recording_print_losses(const struct tc_plan *plan, const struct tc_recording_result *summary)
{
	TC_AUTO(tc_losses_free) struct tc_losses losses = { 0 };
	FILE *out = plan->profile.to_stderr ? stderr : stdout;
	struct tc_reader *reader = NULL;
	const char *buffer = "";
	struct tc_error ignored;

	if (summary->lost && !plan->quiet)
		reader = tc_reader_open(summary->path, &ignored);
	if (reader)
		tc_losses_read(tc_reader_metadata(reader), &losses, &ignored);
	for (size_t i = 0; i < losses.count; i++) {
		const struct tc_loss *loss = &losses.items[i];

		if (!loss->in_kernel && !loss->on_the_way)
			continue;
		if (strcmp(loss->buffer, buffer) != 0)
			fprintf(out, "\nBuffer: %s\n\n", buffer = loss->buffer);
		fprintf(out, "CPU %u: %" PRIu64 " events lost\n", loss->cpu,
			loss->in_kernel + loss->on_the_way);
	}
	fflush(out);
	tc_reader_free(reader);
}
