#include "servers/service.h"

#include <fcntl.h>
#include <grp.h>
#include <libgen.h>

#include "base/text.h"
#include "container/output.h"
#include "transport/link.h"
#include "wire/setup.h"

#define LONGEST_WAIT_NS (20 * 24 * 3600 * TC_NS_PER_SECOND)
#define LARGEST_SIZE (UINT32_MAX * TC_MIB)

enum {
	OPTION_DEBUG = CLI_IDS_SERVICE,
	OPTION_MODE,
	OPTION_AS_OWNER,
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
	{ OPTION_MODE, "mode", "MODE", "give the files this mode, in octal (0600)" },
	{ 'l', NULL, "FILE", "append the log to this file" },
	{ 'D', NULL, NULL, "detach, and run as a daemon" },
	{ OPTION_AS_OWNER, "as-owner", NULL, "serve clients as the owner of the output folder" },
	{ OPTION_MAX_CLIENTS, "max-clients", "N", "serve at most so many at once (256)" },
	{ OPTION_MAX_CPUS, "max-cpus", "N", "refuse a client with more CPUs (1024)" },
	{ OPTION_MAX_SIZE, "max-size", "SIZE", "end a recording at so many MiB of pages" },
	{ OPTION_MIN_FREE, "min-free", "SIZE",
	  "end recordings when fewer MiB are free (a tenth of the disk)" },
	{ OPTION_TIMEOUT, "timeout", "TIME",
	  "the longest silence as a client starts or ends (30s)" },
	{ OPTION_MAX_IDLE, "max-idle", "TIME", "the longest silence while it records" },
	{ OPTION_DEBUG, "debug", NULL, "log each client's protocol too" },
	{ 0 },
};

void service_init(struct service *service, struct cli *cli)
{
	*service = (struct service){
		.server = { .max_clients = 256,
			    .max_cpus = 1024,
			    .timeout_ms = TC_TIMEOUT_MS,
			    .disk.min_free = TC_TENTH_OF_DISK },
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
		return cli_size(cli, TC_MIB, TC_MIB, LARGEST_SIZE, &server->disk.max_bytes);
	case OPTION_MIN_FREE:
		return cli_size(cli, TC_MIB, 0, LARGEST_SIZE, &server->disk.min_free);
	default:
		result = cli_duration(cli, TC_NS_PER_SECOND, TC_NS_PER_SECOND, LONGEST_WAIT_NS,
				      &value);
		if (id == OPTION_TIMEOUT)
			server->timeout_ms = (int)(value / TC_NS_PER_MS);
		else
			server->max_idle_s = (value + TC_NS_PER_SECOND - 1) / TC_NS_PER_SECOND;
		return result;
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
	else if (id == OPTION_MODE)
		return cli_mode(cli, &service->server.mode);
	else if (id == OPTION_AS_OWNER)
		service->server.as_owner = true;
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

static int check_stem(struct service *service, struct tc_error *err)
{
	const bool in_folder = service->folder && service->stem[0] != '/';
	char sample[PATH_MAX];

	snprintf(service->path_stem, sizeof(service->path_stem), "%s%s%s",
		 in_folder ? service->folder : "", in_folder ? "/" : "", service->stem);
	snprintf(sample, sizeof(sample), "%s.CLIENT.dat", service->path_stem);
	if (tc_output_check(sample, err))
		return -1;
	snprintf(service->path_folder, sizeof(service->path_folder), "%s", dirname(sample));
	return 0;
}

int service_prepare(struct service *service, struct cli *cli)
{
	if (service->stem && check_stem(service, &cli->err))
		return -1;
	service->log = (struct tc_log){ cli->log.level, write_line };
	if (service->log_path) {
		const int fd =
			open(service->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

		service->log.context = fd < 0 ? NULL : fdopen(fd, "a");
		if (!service->log.context)
			return tc_fail_errno(&cli->err, "cannot open the log %s",
					     service->log_path);
	}
	service->server.stem = service->path_stem;
	service->server.folder = service->path_folder;
	service->server.log = &service->log;
	return tc_server_take_signals(&service->server, &cli->err);
}

int service_start(struct service *service, struct cli *cli, const char *where, const char *pid_path)
{
	struct tc_error full;

	if (service->stem &&
	    tc_check_free_space(service->path_folder, &service->server.disk, &full))
		tc_warn(&service->log, "%s, so recordings will be refused. %s", full.message,
			full.hint);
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
	tc_strings_free(&service->allowed);
	tc_peers_free(&service->peers);
	if (service->log.context)
		fclose(service->log.context);
}

int service_take_allowed(struct service *service, struct cli *cli)
{
	if (!*cli->value)
		return cli_bad_value(cli, "an address, a network, a host's name, a CID or any");
	return tc_strings_add(&service->allowed, cli->value, &cli->err);
}

int service_admit_allowed(struct service *service, struct cli *cli, bool vsock)
{
	service->server.peers = &service->peers;
	for (size_t i = 0; i < service->allowed.count; i++)
		if (tc_peers_add(&service->peers, service->allowed.items[i], vsock, &cli->err))
			return tc_context(&cli->err, "--allow");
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
