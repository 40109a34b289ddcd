#include "remote/guest_config.h"

#include <ctype.h>
#include <stdio.h>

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

static void print_xml_text(const char *text)
{
	for (; *text; text++)
		printf(strchr("<>&'\"", *text) ? "&#%d;" : "%c", *text);
}

static void print_fifo_path(void (*print_text)(const char *), const char *folder,
			    const struct tc_domain *domain, uint32_t cpu)
{
	print_text(folder);
	putchar('/');
	print_text(domain->name);
	printf("/" TC_VIRT_PAGE_PORT, cpu);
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
		print_fifo_path(print_qemu_text, folder, domain, cpu);
		printf("\n-device virtserialport,bus=trace-bus%u.0,chardev=trace-cpu%u,"
		       "name=" TC_VIRT_PAGE_PORT "\n",
		       (cpu + 1) / PORTS_PER_CONTROLLER, cpu, cpu);
	}
}

void guest_config_print_libvirt(const char *folder, const struct tc_domain *domain)
{
	printf("<channel type='unix'>\n  <source mode='connect' path='");
	print_xml_text(folder);
	printf("/" TC_VIRT_CONTROL_PORT
	       "'>\n    <reconnect enabled='yes' timeout='1'/>\n  </source>\n"
	       "  <target type='virtio' name='" TC_VIRT_CONTROL_PORT "'/>\n</channel>\n");
	for (uint32_t cpu = 0; cpu < domain->cpus; cpu++) {
		printf("<channel type='pipe'>\n  <source path='");
		print_fifo_path(print_xml_text, folder, domain, cpu);
		printf("'/>\n  <target type='virtio' name='" TC_VIRT_PAGE_PORT "'/>\n</channel>\n",
		       cpu);
	}
}
