#include "reading/flame.h"

enum {
	OPTION_WEIGHT = 0x1900
};

const struct cli_option flame_options[] = {
	{ OPTION_WEIGHT, "weight", "WHAT",
	  "weigh stacks by graph (time in functions), stacks (their number) or off-cpu (time "
	  "switched out)" },
	{ 0 },
};

int flame_option(enum tc_flame_weight *weight, struct cli *cli, int id)
{
	static const char *const names[TC_FLAME_WEIGHTS] = { "auto", "graph", "stacks", "off-cpu" };

	if (id != OPTION_WEIGHT)
		return 0;
	for (*weight = 0; *weight < TC_FLAME_WEIGHTS; ++*weight)
		if (strcasecmp(cli->value, names[*weight]) == 0)
			return 0;
	return cli_bad_value(cli, "graph, stacks or off-cpu");
}
