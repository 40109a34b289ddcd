#include "record/catch.h"

#include "base/text.h"
#include "export/incident.h"

#define DEFAULT_BYTES_PER_CPU (8 * TC_MIB)
#define DEFAULT_INCIDENTS 5

int catch_take_option(struct catcher *catcher, struct cli *cli)
{
	if (catcher->text)
		return cli_usage_error(cli, "--catch can be given only once");
	catcher->cli = cli;
	catcher->text = cli->value;
	return tc_catch_parse(&catcher->wanted, cli->value, &cli->err)
		       ? tc_context(&cli->err, "--catch cannot use '%s'", cli->value)
		       : 0;
}

static void explain(struct catcher *catcher, const struct tc_caught *caught, struct tc_buf *text)
{
	struct tc_error err;

	if (tc_incident_text(caught, text, &err))
		tc_warn(&catcher->cli->log, "cannot explain %s: %s", caught->path, err.message);
	tc_make_printable(text);
}

static uint64_t examine(void *context, const char *path, uint64_t measured)
{
	struct catcher *catcher = context;
	struct tc_incidents *incidents = &catcher->incidents;
	struct tc_error err;

	if (tc_incidents_search(incidents, path, &err)) {
		tc_warn(&catcher->cli->log, "--catch: %s", err.message);
	} else if (measured / 2 > TC_MAX(incidents->longest, catcher->longest_missed)) {
		catcher->longest_missed = measured;
		tc_warn(&catcher->cli->log,
			"the kernel measured %.3f ms, which the trace does not show: its start was "
			"filtered out, lost (raise -b) or no longer kept (raise -m)",
			(double)measured / TC_NS_PER_MS);
	}
	for (size_t i = 0; i < incidents->worst.count && !catcher->quiet; i++) {
		const struct tc_caught *caught = &incidents->worst.items[i];
		TC_AUTO_BUF struct tc_buf text = { 0 };

		if (!caught->is_new)
			continue;
		explain(catcher, caught, &text);
		fprintf(stderr, "caught in %s: %.*s\n", caught->path,
			(int)strcspn(tc_buf_text(&text), "\n"), tc_buf_text(&text));
	}
	return tc_incidents_threshold(incidents);
}

/* The file's times must be the kernel's nanoseconds, to be compared with the threshold. */
static bool counts_nanoseconds(const struct tc_instance_plan *instance)
{
	static const char *const others[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; instance->clock && !instance->tsc2nsec && i < TC_COUNT(others); i++)
		if (strcmp(instance->clock, others[i]) == 0)
			return false;
	return true;
}

int catch_prepare(struct catcher *catcher, struct tc_plan *plan, struct tc_flight_plan *flight,
		  struct tc_local_options *local)
{
	struct tc_instance_plan *instance = tc_plan_current(plan);
	struct cli *cli = catcher->cli;

	if (flight->snapshot_event || flight->rotate_bytes || flight->rotate_ns)
		return cli_usage_error(cli, "--catch goes with neither --snapshot-on nor rotation");
	if (!counts_nanoseconds(instance))
		return cli_usage_error(cli, "--catch needs a clock in nanoseconds, and %s is none",
				       instance->clock);
	if (!local->bytes_per_cpu)
		local->bytes_per_cpu = DEFAULT_BYTES_PER_CPU;
	catcher->quiet = plan->quiet;
	catcher->incidents = (struct tc_incidents){ &catcher->wanted,
						    local->keep_files ? (size_t)local->keep_files
								      : DEFAULT_INCIDENTS };
	flight->catching = (struct tc_catch_plan){ catcher->wanted.tripwire, local->bytes_per_cpu,
						   examine, catcher };
	return tc_catch_add_events(&catcher->wanted, instance, &cli->err);
}

void catch_print_incidents(struct catcher *catcher)
{
	const struct tc_incidents *incidents = &catcher->incidents;

	if (!catcher->text || catcher->quiet)
		return;
	if (!incidents->worst.count)
		printf("Nothing was caught for '%s'.\n", catcher->text);
	for (size_t i = 0; i < incidents->worst.count; i++) {
		TC_AUTO_BUF struct tc_buf text = { 0 };

		explain(catcher, &incidents->worst.items[i], &text);
		printf("%s%s", i ? "\n\n" : "", tc_buf_text(&text));
	}
	fflush(stdout);
}

void catch_free(struct catcher *catcher)
{
	tc_incidents_free(&catcher->incidents);
	tc_catch_free(&catcher->wanted);
}
