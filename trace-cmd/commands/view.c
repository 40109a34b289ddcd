#include <fcntl.h>
#include <signal.h>
#include <spawn.h>

#include "report/viewing.h"
#include "view/server.h"

enum {
	OPTION_PORT = CLI_LONG_ONLY,
	OPTION_NO_BROWSER,
};

static const struct cli_option options[] = {
	{ OPTION_PORT, "port", "N", "listen on this port of 127.0.0.1 (default: a free one)" },
	{ OPTION_NO_BROWSER, "no-browser", NULL, "only print the address" },
	{ 0 },
};

/* Without a display, xdg-open would start a browser in this terminal. */
static void open_browser(struct tc_view_server *server, struct cli *cli)
{
	const char *chosen = getenv("BROWSER");
	char program[PATH_MAX], address[128];
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error;

	if ((!(chosen && *chosen) && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY")) ||
	    tc_view_server_issue_ticket(server, &cli->err))
		return;
	snprintf(program, sizeof(program), "%s", chosen && *chosen ? chosen : "xdg-open");
	snprintf(address, sizeof(address), "http://127.0.0.1:%u/%s/", server->port, server->ticket);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	/* So that the Ctrl-C which ends us spares the browser. */
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	error = posix_spawnp(NULL, program, &actions, &attributes,
			     (char *[]){ program, address, NULL }, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		tc_warn(&cli->log, "cannot start %s: %s", program, strerror(error));
}

static int run(struct cli *cli)
{
	TC_AUTO(reading_free) struct reading reading = { 0 };
	TC_AUTO(viewing_close) struct viewing viewing = { 0 };
	TC_AUTO(tc_view_server_stop) struct tc_view_server server = { 0 };
	bool wants_browser = true;
	struct timespec opened;
	uint64_t port = 0;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		wants_browser &= id != OPTION_NO_BROWSER;
		if ((id == OPTION_PORT && cli_unsigned(cli, 0, UINT16_MAX, &port)) ||
		    reading_option(&reading, cli, id))
			return -1;
	}
	clock_gettime(CLOCK_REALTIME, &opened);
	if (reading_open(&reading, cli) || viewing_open(&viewing, &reading, cli, &opened) ||
	    tc_view_server_start(&server, &viewing.view, (uint16_t)port, &cli->err))
		return -1;
	printf("http://127.0.0.1:%u/%s/\n", server.port, server.token);
	fflush(stdout);
	if (isatty(STDERR_FILENO))
		fputs("Hit Ctrl^C to stop\n", stderr);
	if (wants_browser)
		open_browser(&server, cli);
	/* A browser may go away in the middle of a download. */
	signal(SIGPIPE, SIG_IGN);
	return tc_view_server_run(&server, &cli->err);
}

const struct cli_command view_command = {
	.name = "view",
	.group = CLI_GROUP_READ,
	.summary = "explore a trace of any size in a browser",
	.operands = "[FILE...]",
	.options = { reading_input_options, options, reading_time_options },
	.run = run,
};
