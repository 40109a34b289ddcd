#include "remote/domain.h"
#include "remote/guest_definition.h"
#include "remote/virt.h"
#include "servers/service.h"
#include "timesync/now.h"
#include "wire/setup.h"

#define DOMAIN_MODE 0710

enum {
	OPTION_DOMAIN = CLI_LONG_ONLY,
	OPTION_CHANNELS,
	OPTION_PRINT,
	OPTION_RECORD_HOST,
};

static const struct cli_option options[] = {
	{ OPTION_DOMAIN, "dom", "NAME", "make the folder of this guest; -c, -m and -g follow it" },
	{ 'c', NULL, "CPUS", "make the guest's FIFOs, for so many CPUs" },
	{ 'm', NULL, "MODE", "the mode of the guest's folder, in octal (0710)" },
	{ 'g', NULL, "GROUP", "the group that its QEMU runs in" },
	{ OPTION_PRINT, "print", "qemu|libvirt",
	  "print what the guest's definition needs, and end" },
	{ OPTION_CHANNELS, "channels", "DIR", "the folder of the sockets and the FIFOs" },
	{ 'C', NULL, "CLOCK",
	  "move guests' times to this clock, not the one this host traces with" },
	{ OPTION_RECORD_HOST, "record-host", NULL,
	  "record this host's KVM and scheduler events while a guest records" },
	{ 0 },
};

struct request {
	struct service service;
	const char *channels;
	bool records_host;
	TC_ARRAY(struct tc_domain) domains;
	gid_t group; /* of the socket and its folder */
	void (*print)(const char *folder, const struct tc_domain *domain, struct tc_buf *out);
};

static int add_domain(struct cli *cli, struct request *request)
{
	struct tc_domain *domain = TC_PUSH(&request->domains);

	if (!domain)
		return tc_fail_memory(&cli->err);
	*domain = (struct tc_domain){ .name = cli->value,
				      .access = { DOMAIN_MODE, tc_virt_default_group() } };
	return tc_domain_check_name(domain->name, &cli->err);
}

static int describe_domain(struct cli *cli, struct request *request, int id)
{
	struct tc_domain *domain;
	uint64_t value;

	if (!request->domains.count)
		return cli_usage_error(cli, "-%c needs a --dom before it", id);
	domain = &request->domains.items[request->domains.count - 1];
	domain->access.typed |= id != 'c';
	if (id == 'm')
		return cli_mode(cli, &domain->access.mode);
	if (id == 'g') {
		if (service_take_group(cli, &request->group))
			return -1;
		domain->access.group = request->group;
	} else {
		if (cli_unsigned(cli, 1, TC_WIRE_MAX_CPUS, &value))
			return -1;
		domain->cpus = (uint32_t)value;
	}
	return 0;
}

static int choose_print(struct cli *cli, struct request *request)
{
	if (strcasecmp(cli->value, "qemu") == 0)
		request->print = tc_definition_for_qemu;
	else if (strcasecmp(cli->value, "libvirt") == 0)
		request->print = tc_definition_for_libvirt;
	else
		return cli_bad_value(cli, "qemu or libvirt");
	return 0;
}

static int choose_clock(struct cli *cli, struct tc_server *server)
{
	server->synchronises = strcmp(cli->value, "none") != 0;
	server->clock = cli->value;
	if (server->synchronises && !tc_now_is_public(cli->value))
		return cli_bad_value(cli, "mono, mono_raw, boot, tai or none");
	return 0;
}

static int parse(struct cli *cli, struct request *request)
{
	int failed = 0;

	for (int id; !failed && (id = cli_next(cli)) != CLI_END;) {
		if (id == OPTION_DOMAIN)
			failed = add_domain(cli, request);
		else if (id == 'c' || id == 'm' || id == 'g')
			failed = describe_domain(cli, request, id);
		else if (id == 'C')
			failed = choose_clock(cli, &request->service.server);
		else if (id == OPTION_PRINT)
			failed = choose_print(cli, request);
		else if (id == OPTION_RECORD_HOST)
			request->records_host = true;
		else if (id == OPTION_CHANNELS)
			request->channels = cli->value;
		else
			failed = service_take_option(&request->service, cli, id);
	}
	if (failed || cli_limit_operands(cli, 0))
		return -1;
	if (request->records_host && !request->service.server.synchronises)
		return cli_usage_error(cli, "--record-host incompatible with -C none");
	if (request->print && (request->domains.count != 1 || !request->domains.items[0].cpus))
		return cli_usage_error(cli, "--print needs one guest: --dom NAME -c CPUS");
	return 0;
}

static int make_channels(struct cli *cli, const struct request *request,
			 char folder[static PATH_MAX])
{
	if (tc_virt_make_folder(request->channels, request->group, &cli->err))
		return tc_hint(&cli->err, "--channels names another folder.");
	if (!realpath(request->channels, folder))
		return tc_fail_errno(&cli->err, "cannot find %s", request->channels);
	for (size_t i = 0; i < request->domains.count; i++)
		if (tc_virt_make_domain(folder, &request->domains.items[i], &cli->err))
			return -1;
	return 0;
}

static int print_definition(struct cli *cli, const struct request *request, const char *folder)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	request->print(folder, &request->domains.items[0], &text);
	fputs(tc_buf_text(&text), stdout);
	return tc_buf_check(&text, &cli->err);
}

static int check_tracefs(struct tc_error *err)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };

	return tc_tracefs_open(&fs, err) ? tc_context(err, "--record-host") : 0;
}

static int serve(struct cli *cli, struct request *request, const char *folder)
{
	const struct tc_virt_options virt = { folder, request->records_host };
	char socket_path[PATH_MAX], pid_path[PATH_MAX];
	TC_AUTO_CLOSE int listener = -1;
	int failed;

	snprintf(socket_path, sizeof(socket_path), "%s/" TC_VIRT_CONTROL_PORT, folder);
	snprintf(pid_path, sizeof(pid_path), "%s/virt-server.pid", folder);
	failed = (request->records_host && check_tracefs(&cli->err)) ||
		 service_prepare(&request->service, cli) ||
		 (listener = tc_virt_listen(folder, request->group, &cli->err)) < 0 ||
		 service_start(&request->service, cli, socket_path, pid_path) ||
		 tc_virt_serve(&request->service.server, listener, &virt, &cli->err);
	service_end(&request->service);
	return failed;
}

static int run(struct cli *cli)
{
	char usual[PATH_MAX], folder[PATH_MAX];
	struct request request = { .channels = usual, .group = tc_virt_default_group() };
	int failed;

	tc_virt_default_folder(usual);
	service_init(&request.service, cli);
	request.service.server.synchronises = true;
	failed = parse(cli, &request) || make_channels(cli, &request, folder);
	if (!failed && request.print)
		failed = print_definition(cli, &request, folder);
	else if (!failed)
		failed = serve(cli, &request, folder);
	free(request.domains.items);
	return failed ? -1 : 0;
}

const struct cli_command virt_server_command = {
	.name = "virt-server",
	.group = CLI_GROUP_REMOTE,
	.summary = "receive recordings from guests, through virtio-serial",
	.options = { options, service_options, cli_verbose_options },
	.run = run,
};
