#include "rewrite/attach.h"

#include "base/text.h"
#include "cli.h"

static const struct cli_option options[] = {
	{ 'c', NULL, "CPUS", "the guest has so many CPUs (default: as its file says)" },
	{ 's', NULL, "SHIFT",
	  "OFFSET[,SCALE[,FRACTION[,TIME]]]: the next CPU's way to the host's clock" },
	{ 0 },
};

struct request {
	TC_ARRAY(struct tc_shift_sample) shifts;
	TC_ARRAY(int32_t) pids;
};

static void free_request(struct request *request)
{
	free(request->shifts.items);
	free(request->pids.items);
}

static int take_shift(struct request *request, struct cli *cli)
{
	struct tc_shift_sample *shift = TC_PUSH(&request->shifts);
	TC_AUTO_FREE char *copy = strdup(cli->value);
	char *rest = copy;
	bool valid;

	if (!shift || !copy)
		return tc_fail_memory(&cli->err);
	shift->scaling = 1;
	valid = tc_parse_signed(strsep(&rest, ","), 0, &shift->offset) &&
		(!rest || tc_parse_unsigned(strsep(&rest, ","), 0, &shift->scaling)) &&
		(!rest || tc_parse_unsigned(strsep(&rest, ","), 0, &shift->fraction_bits)) &&
		(!rest || tc_parse_unsigned(rest, 0, &shift->time));
	if (valid && shift->scaling && shift->fraction_bits < 64)
		return 0;
	return cli_bad_value(
		cli,
		"OFFSET[,SCALE[,FRACTION[,TIME]]], with a scale above 0 and a fraction below 64");
}

static int take_pids(struct request *request, struct cli *cli, char *list)
{
	for (const char *word; (word = strsep(&list, ","));) {
		int32_t *pid = TC_PUSH(&request->pids);
		uint64_t value;

		if (!pid)
			return tc_fail_memory(&cli->err);
		if (!tc_parse_unsigned(word, 10, &value) || value > INT32_MAX)
			return cli_usage_error(cli, "'%s' is not a PID", word);
		*pid = (int32_t)value;
	}
	return 0;
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request) struct request request = { 0 };
	uint64_t cpus = 0;

	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (id == 'c' ? cli_unsigned(cli, 1, TC_MAX_CPUS, &cpus)
			      : take_shift(&request, cli))
			return -1;
	if (cli->operand_count < 3)
		return cli_usage_error(
			cli, "name the host's trace, the guest's, and the guest's threads");
	for (int i = 2; i < cli->operand_count; i++)
		if (take_pids(&request, cli, cli->operands[i]))
			return -1;
	return tc_attach(&(struct tc_attachment){ cli->operands[0], cli->operands[1],
						  request.pids.items, request.pids.count,
						  (uint32_t)cpus, request.shifts.items,
						  request.shifts.count },
			 &cli->log, &cli->err);
}

const struct cli_command attach_command = {
	.name = "attach",
	.group = CLI_GROUP_FILES,
	.summary = "link a guest's trace to its host's, for one timeline",
	.operands = "HOST GUEST PID...",
	.options = { options },
	.run = run,
};
