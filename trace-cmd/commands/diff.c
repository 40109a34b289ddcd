#include "export/diff.h"
#include "report/flame.h"
#include "report/target.h"

#define DEFAULT_LEAST_CHANGE 0.1
#define REGRESSION_STATUS 1

enum {
	OPTION_ALL = CLI_LONG_ONLY,
	OPTION_FAIL_OVER,
	OPTION_FLAMEGRAPH,
	OPTION_JSON,
	OPTION_MIN_CHANGE,
	OPTION_TOTALS,
};

static const struct cli_option options[] = {
	{ OPTION_TOTALS, "totals", NULL,
	  "compare whole runs that did the same work, and not each second of them" },
	{ OPTION_MIN_CHANGE, "min-change", "PERCENT", "pass over smaller changes (default: 10)" },
	{ OPTION_FAIL_OVER, "fail-over", "PERCENT",
	  "exit with status 1 if a time or a latency grew by more, beyond noise" },
	{ OPTION_ALL, "all", NULL, "list every measure, also those that are alike" },
	{ OPTION_JSON, "json", NULL, "print JSON" },
	{ OPTION_FLAMEGRAPH, "flamegraph", "FILE", "also draw a differential flame graph, as SVG" },
	{ 0 },
};

struct comparison {
	struct reading readings[TC_SIDES];
	struct tc_measures runs[TC_SIDES];
	struct tc_flame flames[TC_SIDES];
	struct tc_diff diff;
	struct tc_flame_request request;
	const char *picture;
	double fail_over; /* negative if it was not given */
	bool all, json;
};

static void comparison_free(struct comparison *comparison)
{
	tc_diff_free(&comparison->diff);
	for (int side = 0; side < TC_SIDES; side++) {
		tc_flame_free(&comparison->flames[side]);
		tc_measures_free(&comparison->runs[side]);
		reading_free(&comparison->readings[side]);
	}
}

static int parse_share(struct cli *cli, double *share)
{
	char *end;

	*share = strtod(cli->value, &end) / 100;
	if (end == cli->value || end[*end == '%'] || !(*share >= 0 && *share < 1e9))
		return cli_bad_value(cli, "a percentage, such as 10 or 2.5");
	return 0;
}

static int parse(struct comparison *comparison, struct cli *cli)
{
	double *least = &comparison->diff.least_change;

	*least = comparison->fail_over = -1;
	for (int id; (id = cli_next(cli)) != CLI_END;) {
		comparison->all |= id == OPTION_ALL;
		comparison->json |= id == OPTION_JSON;
		comparison->diff.totals |= id == OPTION_TOTALS;
		comparison->picture = id == OPTION_FLAMEGRAPH ? cli->value : comparison->picture;
		if ((id == OPTION_MIN_CHANGE && parse_share(cli, least)) ||
		    (id == OPTION_FAIL_OVER && parse_share(cli, &comparison->fail_over)) ||
		    flame_option(&comparison->request, cli, id) ||
		    reading_option(&comparison->readings[TC_BEFORE], cli, id) ||
		    reading_option(&comparison->readings[TC_AFTER], cli, id))
			return -1;
	}
	if (*least < 0)
		*least = DEFAULT_LEAST_CHANGE;
	if (comparison->fail_over >= 0)
		*least = TC_MIN(*least, comparison->fail_over);
	if (cli->operand_count != TC_SIDES)
		return cli_usage_error(cli, "name two traces: the one before, and the one after");
	if (strcmp(cli->operands[0], "-") == 0 && strcmp(cli->operands[1], "-") == 0)
		return cli_usage_error(cli, "only one of the traces can be on standard input");
	if (comparison->json && comparison->picture && strcmp(comparison->picture, "-") == 0)
		return cli_usage_error(
			cli, "--json and --flamegraph - would both write to standard output");
	if (!comparison->picture && (comparison->request.weight || comparison->request.everything))
		return cli_usage_error(cli, "--weight and --all-stacks need --flamegraph");
	return 0;
}

/* Each run is a stream of its own, whose times have nothing to do with the other's. */
static int measure(struct comparison *comparison, struct cli *cli, int side, char **path)
{
	struct reading *reading = &comparison->readings[side];

	cli->operands = path;
	cli->operand_count = 1;
	reading->from_first_event = true;
	comparison->diff.runs[side] = &comparison->runs[side];
	if (reading_open(reading, cli))
		return cli->err.code == ENOENT
			       ? tc_hint(&cli->err, "Make a trace with 'trace-cmd record -o FILE'.")
			       : -1;
	if (reading_check_output(reading, cli, comparison->picture) ||
	    reading_start_model(reading, cli) ||
	    tc_measures_start(&comparison->runs[side], reading->model, &cli->err))
		return -1;
	if (comparison->picture ? tc_flame_read(&comparison->flames[side], reading->model,
						comparison->request, &cli->err)
				: tc_model_run(reading->model, &cli->err)) {
		tc_error_prefix(&cli->err, "%s", *path);
		return -1;
	}
	return reading_finish(reading, cli);
}

/* The picture is no more open than the more private of the traces. */
static int draw(struct comparison *comparison, struct cli *cli)
{
	struct reading_input inputs[TC_SIDES] = { *comparison->readings[TC_BEFORE].inputs.items,
						  *comparison->readings[TC_AFTER].inputs.items };
	const struct reading both = { .inputs = { inputs, TC_SIDES } };
	TC_AUTO_BUF struct tc_buf svg = { 0 };

	return tc_diff_flame_svg(&comparison->diff, comparison->flames, &svg, &cli->err)
		       ? -1
		       : target_write(&both, cli, comparison->picture, &svg);
}

static int print(const struct comparison *comparison, struct cli *cli)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (comparison->json)
		tc_diff_json(&comparison->diff, &text);
	else
		tc_diff_text(&comparison->diff, comparison->all, &text);
	return target_write(comparison->readings, cli, NULL, &text);
}

static int judge(const struct comparison *comparison, struct cli *cli)
{
	const struct tc_diff *diff = &comparison->diff;
	const struct tc_diff_row *worst = tc_diff_regression(diff, comparison->fail_over);
	TC_AUTO_BUF struct tc_buf words = { 0 };

	if (!tc_diff_has_compared(diff, comparison->fail_over >= 0)) {
		tc_error_set(&cli->err, ENODATA, "the two runs have %s that can be compared",
			     tc_diff_has_compared(diff, false) ? "no times" : "nothing");
		return tc_hint(&cli->err, "Record both with the same options, such as -e sched.");
	}
	if (comparison->fail_over < 0 || !worst)
		return 0;
	tc_diff_row_words(worst, &words);
	fprintf(stderr, "trace-cmd: over the limit of %g%%: %s\n", 100 * comparison->fail_over,
		tc_buf_text(&words));
	return REGRESSION_STATUS;
}

static int run(struct cli *cli)
{
	TC_AUTO(comparison_free) struct comparison comparison = { 0 };
	char **paths;

	if (parse(&comparison, cli) || target_check_file(comparison.picture, &cli->err))
		return -1;
	paths = cli->operands;
	if (measure(&comparison, cli, TC_BEFORE, paths) ||
	    measure(&comparison, cli, TC_AFTER, paths + 1) ||
	    tc_diff_compare(&comparison.diff, &cli->err) ||
	    (comparison.picture && draw(&comparison, cli)))
		return -1;
	if ((!comparison.picture || strcmp(comparison.picture, "-") != 0) &&
	    print(&comparison, cli))
		return -1;
	return judge(&comparison, cli);
}

const struct cli_command diff_command = {
	.name = "diff",
	.group = CLI_GROUP_READ,
	.summary = "say what changed between two runs",
	.operands = "BEFORE AFTER",
	/* The first time option, --ts-offset, would change nothing here. */
	.options = { options, flame_options, reading_selection_options, reading_time_options + 1 },
	.run = run,
};
