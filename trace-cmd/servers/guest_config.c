#include "servers/guest_config.h"

#include <ctype.h>
#include <limits.h>

#include "wire/setup.h"

/* Of a controller's 31 ports, the first is kept for a console. */
#define PORTS_PER_CONTROLLER 30

/* Inside a QEMU option, on a shell's command line. */
static void print_qemu_text(const char *text)
{
	for (; *text; text++) {
		if (*text == ',')
			putchar(',');
		else if (isascii(*text) && !isalnum(*text) && !strchr("/._-:+@", *text))
			putchar('\\');
		putchar(*text);
	}
}

void guest_config_print_qemu(const char *folder, const struct tc_domain *domain)
{
	printf("-name guest=");
	print_qemu_text(domain->name);
	for (uint32_t bus = 0; bus <= domain->cpus / PORTS_PER_CONTROLLER; bus++)
		printf("\n-device virtio-serial-pci,id=trace-bus%u", bus);
	printf("\n-chardev socket,id=trace-ctl,path=");
	print_qemu_text(folder);
	printf("/" TC_VIRT_CONTROL_PORT
	       "\n-device virtserialport,bus=trace-bus0.0,chardev=trace-ctl,"
	       "name=" TC_VIRT_CONTROL_PORT "\n");
	for (uint32_t cpu = 0; cpu < domain->cpus; cpu++) {
		printf("-chardev pipe,id=trace-cpu%u,path=", cpu);
		print_qemu_text(folder);
		putchar('/');
		print_qemu_text(domain->name);
		printf("/" TC_VIRT_PAGE_PORT, cpu);
		printf("\n-device virtserialport,bus=trace-bus%u.0,chardev=trace-cpu%u,"
		       "name=" TC_VIRT_PAGE_PORT "\n",
		       (cpu + 1) / PORTS_PER_CONTROLLER, cpu, cpu);
	}
}

static void print_xml_text(FILE *to, const char *text)
{
	for (; *text; text++)
		fprintf(to, strchr("<>&'\"", *text) ? "&#%d;" : "%c", *text);
}

void guest_config_print_channel(FILE *to, const char *folder, const char *port)
{
	fputs("<channel type='pipe'>\n  <source path='", to);
	print_xml_text(to, folder);
	fprintf(to, "/%s'/>\n  <target type='virtio' name='%s'/>\n</channel>\n", port, port);
}

void guest_config_print_libvirt(const char *folder, const struct tc_domain *domain)
{
	printf("<channel type='unix'>\n  <source mode='connect' path='");
	print_xml_text(stdout, folder);
	printf("/" TC_VIRT_CONTROL_PORT
	       "'>\n    <reconnect enabled='yes' timeout='1'/>\n  </source>\n"
	       "  <target type='virtio' name='" TC_VIRT_CONTROL_PORT "'/>\n</channel>\n");
	for (uint32_t cpu = 0; cpu < domain->cpus; cpu++) {
		char own_folder[PATH_MAX], port[32];

		snprintf(own_folder, sizeof(own_folder), "%s/%s", folder, domain->name);
		snprintf(port, sizeof(port), TC_VIRT_PAGE_PORT, cpu);
		guest_config_print_channel(stdout, own_folder, port);
	}
}
