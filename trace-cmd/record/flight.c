#include "record/flight.h"

enum {
	OPTION_ROTATE_SIZE = CLI_IDS_FLIGHT,
	OPTION_ROTATE_TIME,
	OPTION_KEEP_FILES,
	OPTION_SNAPSHOT_ON,
	OPTION_SNAPSHOT_IF,
};

#define SHORTEST_ROTATION_NS (100 * TC_NS_PER_MS)

const struct cli_option flight_options[] = {
	{ OPTION_ROTATE_SIZE, "rotate-size", "KB",
	  "begin a new file after so many KB (or 10M, 1G) of pages" },
	{ OPTION_ROTATE_TIME, "rotate-time", "SECONDS", "begin a new file so often (or 10m, 1h)" },
	{ OPTION_SNAPSHOT_ON, "snapshot-on", "EVENT",
	  "save a copy when EVENT fires, as SIGUSR1 does" },
	{ OPTION_SNAPSHOT_IF, "snapshot-if", "FILTER", "only when that event matches FILTER" },
	{ OPTION_KEEP_FILES, "keep-files", "N",
	  "keep only the newest N rotated files and snapshots" },
	{ 0 },
};

static int take_option(struct cli *cli, int id, struct flight_request *request)
{
	struct tc_flight_plan *flight = &request->plan;

	switch (id) {
	case OPTION_ROTATE_SIZE:
		return cli_size(cli, TC_KIB, TC_KIB, FLIGHT_MOST_BYTES, &flight->rotate_bytes);
	case OPTION_ROTATE_TIME:
		return cli_duration(cli, TC_NS_PER_SECOND, SHORTEST_ROTATION_NS, INT64_MAX,
				    &flight->rotate_ns);
	case OPTION_KEEP_FILES:
		return cli_unsigned(cli, 1, INT32_MAX, &request->local.keep_files);
	case OPTION_SNAPSHOT_ON:
		if (flight->snapshot_event)
			return cli_usage_error(cli, "--snapshot-on can be given only once");
		flight->snapshot_event = cli->value;
		return 0;
	default:
		if (!flight->snapshot_event || flight->snapshot_filter)
			return cli_usage_error(cli,
					       "--snapshot-if comes once, after --snapshot-on");
		flight->snapshot_filter = cli->value;
		return 0;
	}
}

int flight_take_option(struct cli *cli, int id, struct flight_request *request)
{
	if (id < OPTION_ROTATE_SIZE || id > OPTION_SNAPSHOT_IF)
		return 0;
	request->option = cli->option->name;
	return take_option(cli, id, request) ? -1 : 1;
}

int flight_check(struct cli *cli, const struct flight_request *request,
		 const struct remote_request *remote)
{
	if (request->option && (remote->server || remote->vsock_server || remote->virt))
		return cli_usage_error(cli, "--%s needs a local file", request->option);
	return 0;
}
