#include "remote/agent/machine.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/guest.h"
#include "base/io.h"
#include "proc/proc.h"
#include "remote/domain.h"
#include "wire/agent.h"

#define CID_KEY "guest-cid"

/*
 * A shell or sudo that started QEMU has its arguments too, but not its devices. Only root may see
 * those of another user, so the usual names count as well.
 */
static bool is_monitor(pid_t pid, const char *program)
{
	return tc_proc_has_open(pid, "/dev/vhost-vsock") ||
	       tc_proc_has_open(pid, "anon_inode:kvm-vm") || strcasestr(program, "qemu") ||
	       strcmp(program, "kvm") == 0;
}

/* Of the vsock device on a QEMU's command line, as a key or in JSON; 0 if it has none. */
static unsigned long cid_of(pid_t pid)
{
	TC_AUTO_BUF struct tc_buf words = { 0 };
	struct tc_error ignored;
	const char *at;

	if (tc_proc_read(&words, &ignored, "%d/cmdline", pid))
		return 0;
	at = memmem(tc_buf_text(&words), words.size, CID_KEY, strlen(CID_KEY));
	if (!at || !is_monitor(pid, basename(tc_buf_text(&words))))
		return 0;
	at += strlen(CID_KEY);
	return strtoul(at + strspn(at, "=\": "), NULL, 10);
}

/* Looks for the QEMU whose CID or name is the agent's host, and completes MACHINE from it. */
static pid_t find_qemu(struct tc_agent_machine *machine)
{
	TC_AUTO_PIDS struct tc_pids found = { 0 };
	struct tc_error ignored;
	pid_t qemu = 0;

	tc_proc_list(&found, &ignored, ".");
	for (size_t i = 0; i < found.count && !qemu; i++) {
		const pid_t pid = found.items[i];
		const unsigned long cid = cid_of(pid);
		char name[NAME_MAX + 1] = "", number[24];

		if (!cid)
			continue;
		snprintf(number, sizeof(number), "%lu", cid);
		tc_domain_of(pid, name, &ignored);
		if (strcmp(machine->agent.host, machine->agent.vsock ? number : name) != 0)
			continue;
		qemu = pid;
		machine->agent.vsock = true;
		snprintf(machine->agent.host, sizeof(machine->agent.host), "%s", number);
	}
	return qemu;
}

int tc_agent_machine_find(struct tc_agent_machine *machine, const char *text, struct tc_error *err)
{
	const char *at = strchr(text, '@'), *address = at ? at + 1 : text;
	const char *colon = strrchr(address, ':');
	const bool vsock =
		isdigit(address[0]) && strchr(":", address[strspn(address, "0123456789")]);
	char whole[2 * TC_HOST_SIZE];

	*machine = (struct tc_agent_machine){ 0 };
	snprintf(whole, sizeof(whole), colon && !strchr(colon, ']') ? "%s" : "%s:%d", address,
		 TC_AGENT_PORT);
	if (tc_endpoint_parse(&machine->agent, whole, vsock, err))
		return -1;
	if (!machine->agent.host[0])
		return tc_fail(err, EINVAL, "'%s' names no guest", text);
	if (at && at > text)
		snprintf(machine->name, sizeof(machine->name), "%.*s", (int)(at - text), text);
	else
		snprintf(machine->name, sizeof(machine->name), "%s", machine->agent.host);
	if (tc_domain_check_name(machine->name, err))
		return -1;
	return tc_vcpus_find(&machine->vcpus, find_qemu(machine), err);
}

void tc_agent_machine_free(struct tc_agent_machine *machine)
{
	tc_vcpus_free(&machine->vcpus);
}

int tc_agent_machine_describe(const struct tc_agent_machine *machine, uint64_t trace_id,
			      uint32_t cpus, struct tc_metadata *meta, struct tc_error *err)
{
	TC_AUTO_FREE int32_t *threads = tc_allocate((cpus + 1) * sizeof(*threads), err);

	if (!threads)
		return -1;
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		threads[cpu] = TC_NO_THREAD;
	tc_vcpus_threads(&machine->vcpus, threads, cpus);
	return tc_guest_store(&(struct tc_guest){ machine->name, trace_id, cpus, threads }, meta,
			      err);
}

void tc_agent_machine_folder(const char *name, char path[static PATH_MAX])
{
	const char *chosen = secure_getenv("TRACE_CMD_FIFO_DIR");

	snprintf(path, PATH_MAX, "%s%s%s", chosen ? chosen : "/var/lib/trace-cmd/virt",
		 name[0] ? "/" : "", name);
}
