#include "remote/agent/fifos.h"

#include <stdio.h>
#include <sys/stat.h>

#include "remote/agent/machine.h"
#include "remote/guest_definition.h"
#include "remote/hypervisor.h"
#include "wire/agent.h"

#define FOLDER_MODE 0750
#define PARENT_MODE 0755

static void make_parents(char *folder)
{
	for (char *slash = folder; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(folder, PARENT_MODE);
		*slash = '/';
	}
}

/* QEMU does not start with two ports of one name. */
static int attach_once(const char *name, const char *definition, const char *folder,
		       const char *port, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf attribute = { 0 }, xml = { 0 };

	tc_buf_printf(&attribute, "name='%s'", port);
	if (strstr(definition, tc_buf_text(&attribute)))
		return 0;
	tc_definition_of_fifo(folder, port, &xml);
	return tc_buf_check(&xml, err) ? -1 : tc_libvirt_attach(name, tc_buf_text(&xml), err);
}

int tc_agent_fifos_make(const char *name, uint32_t cpus, const struct tc_access *access,
			bool to_attach, struct tc_error *err)
{
	const struct tc_access passage = { FOLDER_MODE, access->group, access->typed };
	TC_AUTO_BUF struct tc_buf definition = { 0 };
	char folder[PATH_MAX], port[32];
	TC_AUTO_CLOSE int made = -1;

	if (to_attach && tc_libvirt_definition(name, &definition, err))
		return -1;
	tc_agent_machine_folder(name, folder);
	make_parents(folder);
	if ((made = tc_channel_folder(folder, &passage, err)) < 0)
		return -1;
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		snprintf(port, sizeof(port), TC_AGENT_PAGE_PORT, cpu);
		if (tc_fifo_make(folder, port, access, err) ||
		    (to_attach && attach_once(name, tc_buf_text(&definition), folder, port, err)))
			return -1;
	}
	return 0;
}
