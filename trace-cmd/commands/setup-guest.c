#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/io.h"
#include "remote/agent/machine.h"
#include "remote/domain.h"
#include "servers/guest_config.h"
#include "servers/service.h"
#include "wire/agent.h"

#define FOLDER_MODE 0750
#define PARENT_MODE 0755

static const struct cli_option options[] = {
	{ 'c', NULL, "CPUS", "make FIFOs for so many CPUs, not for as many as libvirt says" },
	{ 'p', NULL, "MODE", "the FIFOs' mode, in octal (0660)" },
	{ 'g', NULL, "GROUP", "the group that QEMU runs in" },
	{ 'a', NULL, NULL, "add the channels to the guest's definition in libvirt" },
	{ 0 },
};

/* Runs virsh with FILE as its descriptor TARGET. */
static int virsh(const char *const *words, int file, int target, struct tc_error *err)
{
	posix_spawn_file_actions_t actions;
	int status = -1;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, file, target);
	errno = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)(uintptr_t)words,
			     environ);
	if (errno)
		tc_error_set_errno(err, "cannot run virsh");
	else if (waitpid(pid, &status, 0) < 0 || status)
		tc_error_set(err, EIO, "'virsh %s' failed", words[1]);
	posix_spawn_file_actions_destroy(&actions);
	return status ? -1 : 0;
}

static int ask_cpus(const char *name, uint64_t *cpus, struct tc_error *err)
{
	const char *words[] = { "virsh",    "vcpucount", "--maximum", "--config",
				"--domain", name,	 NULL };
	TC_AUTO_CLOSE int answer = memfd_create("answer", MFD_CLOEXEC);
	char text[32] = "";

	if (virsh(words, answer, STDOUT_FILENO, err))
		return tc_hint(err, "Give the number of CPUs with -c.");
	tc_pread_all(answer, text, sizeof(text) - 1, 0);
	*cpus = strtoul(text, NULL, 10);
	if (!*cpus || *cpus > TC_WIRE_MAX_CPUS)
		return tc_fail(err, EINVAL, "virsh gives no number of CPUs for %s", name);
	return 0;
}

static int attach(const char *name, const char *folder, const char *port, struct tc_error *err)
{
	const char *words[] = { "virsh", "attach-device", "--config",	"--domain",
				name,	 "--file",	  "/dev/stdin", NULL };
	FILE *xml = tmpfile();
	int failed;

	if (!xml)
		return tc_fail_errno(err, "cannot make a temporary file");
	guest_config_print_channel(xml, folder, port);
	rewind(xml);
	failed = virsh(words, fileno(xml), STDIN_FILENO, err);
	fclose(xml);
	return failed;
}

/* Makes what is missing of FOLDER's parents. */
static void make_parents(char *folder)
{
	for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(folder, PARENT_MODE);
		*slash = '/';
	}
}

static int run(struct cli *cli)
{
	struct tc_access access = { 0660, (gid_t)-1 };
	TC_AUTO_CLOSE int made = -1;
	char folder[PATH_MAX], port[32];
	bool to_attach = false;
	uint64_t cpus = 0;
	const char *name;

	for (int id; (id = cli_next(cli)) != CLI_END; to_attach |= id == 'a')
		if ((id == 'c' && cli_unsigned(cli, 1, TC_WIRE_MAX_CPUS, &cpus)) ||
		    (id == 'p' && service_take_mode(cli, &access.mode)) ||
		    (id == 'g' && service_take_group(cli, &access.group)))
			return -1;
	if (!cli->operand_count)
		return cli_usage_error(cli, "setup-guest needs the guest's name");
	name = cli->operands[0];
	if (cli_limit_operands(cli, 1) || tc_domain_check_name(name, &cli->err) ||
	    (!cpus && ask_cpus(name, &cpus, &cli->err)))
		return -1;
	tc_machine_folder(name, folder);
	make_parents(folder);
	made = tc_channel_folder(
		folder, &(struct tc_access){ FOLDER_MODE, access.group, access.group != (gid_t)-1 },
		&cli->err);
	for (uint32_t cpu = 0; made >= 0 && cpu < cpus; cpu++) {
		snprintf(port, sizeof(port), TC_AGENT_PAGE_PORT, cpu);
		if (tc_fifo_make(folder, port, &access, &cli->err) ||
		    (to_attach && attach(name, folder, port, &cli->err)))
			return -1;
	}
	return made < 0 ? -1 : 0;
}

const struct cli_command setup_guest_command = {
	.name = "setup-guest",
	.group = CLI_GROUP_REMOTE,
	.summary = "make the FIFOs through which a guest's agent sends its pages",
	.operands = "GUEST",
	.options = { options },
	.run = run,
};
