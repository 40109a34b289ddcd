#include "analysis/mem.h"
#include "report/digest.h"

static int run(struct cli *cli)
{
	TC_AUTO(digest_free) struct digest digest = { 0 };

	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (reading_option(&digest.reading, cli, id))
			return -1;
	if (digest_open(&digest, cli) || tc_mem(digest.reading.model, &digest.text, &cli->err))
		return -1;
	return digest_finish(&digest, cli);
}

const struct cli_command mem_command = {
	.name = "mem",
	.group = CLI_GROUP_READ,
	.summary = "show the kernel's slab allocations and their waste, by calling function",
	.operands = "[FILE...]",
	.options = { reading_input_options, reading_selection_options, reading_time_options },
	.run = run,
};
