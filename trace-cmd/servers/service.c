#include "servers/service.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/text.h"
#include "container/output.h"
#include "session/signals.h"
#include "transport/link.h"
#include "wire/setup.h"

#define LONGEST_WAIT_S (20 * 24 * 3600)

enum {
	OPTION_DEBUG = CLI_IDS_SERVICE,
	OPTION_MAX_CLIENTS,
	OPTION_MAX_CPUS,
	OPTION_MAX_IDLE,
	OPTION_MAX_SIZE,
	OPTION_MIN_FREE,
	OPTION_TIMEOUT,
};

const struct cli_option service_options[] = {
	{ 'd', NULL, "DIR", "write the files to this folder" },
	{ 'o', NULL, "NAME", "start each file's name with this (trace)" },
	{ 'l', NULL, "FILE", "append the log to this file" },
	{ 'D', NULL, NULL, "detach, and run as a daemon" },
	{ OPTION_MAX_CLIENTS, "max-clients", "N", "serve at most so many at once (256)" },
	{ OPTION_MAX_CPUS, "max-cpus", "N", "refuse a client with more CPUs (1024)" },
	{ OPTION_MAX_SIZE, "max-size", "MIB", "end a recording at so many MiB of pages" },
	{ OPTION_MIN_FREE, "min-free", "MIB", "end recordings when less is free on the disk (32)" },
	{ OPTION_TIMEOUT, "timeout", "SECONDS",
	  "the longest silence as a client starts or ends (30)" },
	{ OPTION_MAX_IDLE, "max-idle", "SECONDS", "the longest silence while it records" },
	{ OPTION_DEBUG, "debug", NULL, "log each client's protocol too" },
	{ 0 },
};

void service_init(struct service *service, struct cli *cli)
{
	*service = (struct service){
		.server = { .max_clients = 256,
			    .max_cpus = 1024,
			    .timeout_ms = TC_TIMEOUT_MS,
			    .disk.min_free = 32 * TC_MIB },
		.stem = "trace",
	};
	cli->log.level = TC_LOG_INFO;
}

static int take_limit(struct tc_server *server, struct cli *cli, int id)
{
	uint64_t value = 0;
	int result;

	switch (id) {
	case OPTION_MAX_CLIENTS:
		result = cli_unsigned(cli, 1, UINT16_MAX, &value);
		server->max_clients = (uint32_t)value;
		return result;
	case OPTION_MAX_CPUS:
		result = cli_unsigned(cli, 1, TC_WIRE_MAX_CPUS, &value);
		server->max_cpus = (uint32_t)value;
		return result;
	case OPTION_MAX_SIZE:
		result = cli_unsigned(cli, 1, UINT32_MAX, &value);
		server->disk.max_bytes = value * TC_MIB;
		return result;
	case OPTION_MIN_FREE:
		result = cli_unsigned(cli, 0, UINT32_MAX, &value);
		server->disk.min_free = value * TC_MIB;
		return result;
	case OPTION_TIMEOUT:
		result = cli_unsigned(cli, 1, LONGEST_WAIT_S, &value);
		server->timeout_ms = (int)(value * 1000);
		return result;
	default:
		return cli_unsigned(cli, 1, LONGEST_WAIT_S, &server->max_idle_s);
	}
}

int service_take_option(struct service *service, struct cli *cli, int id)
{
	if (id == 'd')
		service->folder = cli->value;
	else if (id == 'o')
		service->stem = cli->value;
	else if (id == 'l')
		service->log_path = cli->value;
	else if (id == 'D')
		service->detach = true;
	else if (id == OPTION_DEBUG)
		cli->log.level = TC_LOG_DEBUG;
	else
		return take_limit(&service->server, cli, id);
	return 0;
}

/* Every client's process writes here, so a line is one write, and one line whatever it quotes. */
static void write_line(void *file, enum tc_log_level level, const char *message)
{
	const bool trouble = level <= TC_LOG_WARNING;
	FILE *to = file ? file : trouble ? stderr : stdout;
	TC_AUTO_BUF struct tc_buf line = { 0 };

	tc_buf_add_text(&line, trouble ? "trace-cmd: " : "");
	tc_add_printable(&line, message, strlen(message));
	for (size_t i = 0; i < line.size; i++)
		if (line.data[i] == '\n')
			line.data[i] = ' ';
	tc_buf_add_char(&line, '\n');
	fputs(tc_buf_text(&line), to);
	fflush(to);
}

static int take_signals(struct tc_server *server, struct tc_error *err)
{
	const sigset_t stops = tc_stop_signals();

	sigprocmask(SIG_BLOCK, &stops, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	server->stop_fd = signalfd(-1, &stops, SFD_CLOEXEC);
	return server->stop_fd < 0 ? tc_fail_errno(err, "cannot watch for signals") : 0;
}

static int check_stem(struct service *service, struct tc_error *err)
{
	const bool in_folder = service->folder && service->stem[0] != '/';
	char sample[PATH_MAX];

	snprintf(service->path_stem, sizeof(service->path_stem), "%s%s%s",
		 in_folder ? service->folder : "", in_folder ? "/" : "", service->stem);
	snprintf(sample, sizeof(sample), "%s.CLIENT.dat", service->path_stem);
	return tc_output_check(sample, err);
}

int service_prepare(struct service *service, struct cli *cli)
{
	if (service->stem && check_stem(service, &cli->err))
		return -1;
	service->log = (struct tc_log){ cli->log.level, write_line };
	if (service->log_path) {
		service->log.context = fopen(service->log_path, "ae");
		if (!service->log.context)
			return tc_fail_errno(&cli->err, "cannot open the log %s",
					     service->log_path);
	}
	service->server.stem = service->path_stem;
	service->server.log = &service->log;
	return take_signals(&service->server, &cli->err);
}

int service_start(struct service *service, struct cli *cli, const char *where, const char *pid_path)
{
	tc_log(&service->log, TC_LOG_INFO, "listening on %s", where);
	if (!service->detach)
		return 0;
	pid_file_claim(&service->pid_file, pid_path, &cli->log);
	if (daemon(true, false))
		return tc_fail_errno(&cli->err, "cannot detach");
	pid_file_write(&service->pid_file);
	return 0;
}

void service_end(struct service *service)
{
	pid_file_release(&service->pid_file);
	if (service->log.context)
		fclose(service->log.context);
}

int service_take_mode(struct cli *cli, mode_t *mode)
{
	uint64_t value;

	if (!tc_parse_unsigned(cli->value, 8, &value) || value > 0777)
		return cli_bad_value(cli, "a mode in octal, such as 0750");
	*mode = (mode_t)value;
	return 0;
}

int service_take_group(struct cli *cli, gid_t *id)
{
	const struct group *group = getgrnam(cli->value);
	uint64_t value;

	if (!group && (!tc_parse_unsigned(cli->value, 10, &value) || value >= UINT32_MAX))
		return cli_bad_value(cli, "a group of this machine");
	*id = group ? group->gr_gid : (gid_t)value;
	return 0;
}
