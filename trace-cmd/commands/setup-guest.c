#include "remote/agent/fifos.h"
#include "remote/domain.h"
#include "remote/hypervisor.h"
#include "servers/service.h"
#include "wire/setup.h"

static const struct cli_option options[] = {
	{ 'c', NULL, "CPUS", "make FIFOs for so many CPUs, not for as many as libvirt says" },
	{ 'p', NULL, "MODE", "the FIFOs' mode, in octal (0660)" },
	{ 'g', NULL, "GROUP", "the group that QEMU runs in" },
	{ 'a', NULL, NULL, "add the channels to the guest's definition in libvirt" },
	{ 0 },
};

static int run(struct cli *cli)
{
	struct tc_access access = { 0660, (gid_t)-1 };
	bool to_attach = false;
	uint64_t given = 0;
	const char *name;
	uint32_t cpus;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		if ((id == 'c' && cli_unsigned(cli, 1, TC_WIRE_MAX_CPUS, &given)) ||
		    (id == 'p' && cli_mode(cli, &access.mode)) ||
		    (id == 'g' && service_take_group(cli, &access.group)))
			return -1;
		to_attach |= id == 'a';
		access.typed |= id == 'g';
	}
	if (!cli->operand_count)
		return cli_usage_error(cli, "setup-guest needs the guest's name");
	name = cli->operands[0];
	if (cli_limit_operands(cli, 1) || tc_domain_check_name(name, &cli->err))
		return -1;
	cpus = (uint32_t)given;
	if (!cpus && tc_libvirt_cpus(name, &cpus, &cli->err))
		return tc_hint(&cli->err, "Give the number of CPUs with -c.");
	return tc_agent_fifos_make(name, cpus, &access, to_attach, &cli->err);
}

const struct cli_command setup_guest_command = {
	.name = "setup-guest",
	.group = CLI_GROUP_REMOTE,
	.summary = "make the FIFOs through which a guest's agent sends its pages",
	.operands = "GUEST",
	.options = { options },
	.run = run,
};
