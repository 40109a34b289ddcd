#include "report/flame.h"

enum {
	OPTION_WEIGHT = CLI_IDS_FLAME,
	OPTION_ALL_STACKS,
};

const struct cli_option flame_options[] = {
	{ OPTION_WEIGHT, "weight", "WHAT",
	  "weigh by on-cpu, off-cpu or wall time, graph (time in functions) or stacks" },
	{ OPTION_ALL_STACKS, "all-stacks", NULL,
	  "keep idle kernel threads, trace-cmd itself and the tracer's frames" },
	{ 0 },
};

int flame_option(struct tc_flame_request *request, struct cli *cli, int id)
{
	static const char *const names[TC_FLAME_WEIGHTS] = { "auto",	"graph",  "stacks",
							     "off-cpu", "on-cpu", "wall" };
	int choice;

	request->everything |= id == OPTION_ALL_STACKS;
	if (id != OPTION_WEIGHT)
		return 0;
	if ((choice = cli_choice(cli, names, TC_COUNT(names))) < 0)
		return -1;
	request->weight = (enum tc_flame_weight)choice;
	return 0;
}
