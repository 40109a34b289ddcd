#include "remote/guest_definition.h"

#include <ctype.h>
#include <stdio.h>

#include "remote/hypervisor.h"
#include "wire/setup.h"

/*
 * A controller has room for 30, but its control queue holds 32 messages. With more ports than this,
 * the news that the host is connected is dropped as the guest boots, and writes block for ever.
 */
#define PORTS_PER_CONTROLLER 15
/* libvirt fills its first controller, where the guest's own channels are too. */
#define MOST_CPUS_ON_FIRST_CONTROLLER 8
#define PORT_NAME_SIZE 32
/* This release brought reconnect-ms, and a later one took reconnect away. */
#define QEMU_WITH_RECONNECT_MS 902

/* Inside a QEMU option, on a shell's command line. */
static void add_qemu_text(struct tc_buf *out, const char *text)
{
	for (; *text; text++) {
		if (*text == ',')
			tc_buf_add_char(out, ',');
		else if (isascii(*text) && !isalnum(*text) && !strchr("/._-:+@", *text))
			tc_buf_add_char(out, '\\');
		tc_buf_add_char(out, *text);
	}
}

/* The control port is number 0, and each CPU's follows. Fills the folder and name of its socket. */
static void name_port(const char *folder, const struct tc_domain *domain, uint32_t number,
		      char path[static PATH_MAX], char port[static PORT_NAME_SIZE])
{
	snprintf(path, PATH_MAX, "%s%s%s", folder, number ? "/" : "", number ? domain->name : "");
	if (number)
		snprintf(port, PORT_NAME_SIZE, TC_VIRT_PAGE_PORT, number - 1);
	else
		snprintf(port, PORT_NAME_SIZE, TC_VIRT_CONTROL_PORT);
}

void tc_definition_for_qemu(const char *folder, const struct tc_domain *domain, struct tc_buf *out)
{
	const unsigned version = tc_qemu_version();
	const bool in_seconds = version && version < QEMU_WITH_RECONNECT_MS;
	char path[PATH_MAX], port[PORT_NAME_SIZE];

	tc_buf_add_text(out, "-name guest=");
	add_qemu_text(out, domain->name);
	tc_buf_add_char(out, '\n');
	for (uint32_t bus = 0; bus <= domain->cpus / PORTS_PER_CONTROLLER; bus++)
		tc_buf_printf(out, "-device virtio-serial-pci,id=trace-bus%u\n", bus);
	for (uint32_t number = 0; number <= domain->cpus; number++) {
		name_port(folder, domain, number, path, port);
		tc_buf_printf(out, "-chardev socket,id=%s,path=", port);
		add_qemu_text(out, path);
		tc_buf_printf(out, "/%s,%s\n", port,
			      in_seconds ? "reconnect=1" : "reconnect-ms=1000");
		tc_buf_printf(out, "-device virtserialport,bus=trace-bus%u.0,chardev=%s,name=%s\n",
			      number / PORTS_PER_CONTROLLER, port, port);
	}
}

static void add_path_attribute(struct tc_buf *out, const char *folder, const char *port)
{
	tc_buf_add_text(out, "path='");
	for (; *folder; folder++)
		tc_buf_printf(out, strchr("<>&'\"", *folder) ? "&#%d;" : "%c", *folder);
	tc_buf_printf(out, "/%s'", port);
}

static void end_channel(struct tc_buf *out, const char *port)
{
	tc_buf_printf(out, "  <target type='virtio' name='%s'/>\n</channel>\n", port);
}

void tc_definition_of_fifo(const char *folder, const char *port, struct tc_buf *out)
{
	tc_buf_add_text(out, "<channel type='pipe'>\n  <source ");
	add_path_attribute(out, folder, port);
	tc_buf_add_text(out, "/>\n");
	end_channel(out, port);
}

void tc_definition_for_libvirt(const char *folder, const struct tc_domain *domain,
			       struct tc_buf *out)
{
	/* libvirt refuses a label of a security model that the host does not use. */
	const bool selinux = access("/sys/fs/selinux/enforce", F_OK) == 0;
	char path[PATH_MAX], port[PORT_NAME_SIZE];

	for (uint32_t number = 0; number <= domain->cpus; number++) {
		name_port(folder, domain, number, path, port);
		tc_buf_add_text(out, "<channel type='unix'>\n  <source mode='connect' ");
		add_path_attribute(out, path, port);
		/* Left to relabel a socket, libvirt does not start a guest while it is absent. */
		tc_buf_printf(out,
			      ">\n    <reconnect enabled='yes' timeout='1'/>\n"
			      "    <seclabel model='dac' relabel='no'/>\n%s  </source>\n",
			      selinux ? "    <seclabel model='selinux' relabel='no'/>\n" : "");
		if (domain->cpus > MOST_CPUS_ON_FIRST_CONTROLLER)
			tc_buf_printf(
				out,
				"  <address type='virtio-serial' controller='%u' port='%u'/>\n",
				1 + number / PORTS_PER_CONTROLLER,
				1 + number % PORTS_PER_CONTROLLER);
		end_channel(out, port);
	}
}
