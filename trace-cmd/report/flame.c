#include "report/flame.h"

enum {
	OPTION_WEIGHT = CLI_IDS_FLAME
};

const struct cli_option flame_options[] = {
	{ OPTION_WEIGHT, "weight", "WHAT",
	  "weigh by graph (time in functions), stacks (their number) or off-cpu (time away)" },
	{ 0 },
};

int flame_option(enum tc_flame_weight *weight, struct cli *cli, int id)
{
	static const char *const names[TC_FLAME_WEIGHTS] = { "auto", "graph", "stacks", "off-cpu" };
	int choice;

	if (id != OPTION_WEIGHT)
		return 0;
	if ((choice = cli_choice(cli, names, TC_COUNT(names))) < 0)
		return -1;
	*weight = (enum tc_flame_weight)choice;
	return 0;
}
