#include "recorder/hotplug.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/io.h"
#include "base/text.h"

#define KERNEL_GROUP 1

int tc_hotplug_open(void)
{
	/* A uevent starts with its action, as in "online@/devices/system/cpu/cpu2". */
	struct sock_filter only_online[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 'o' << 24 | 'n' << 16 | 'l' << 8 | 'i', 0, 1),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog filter = { TC_COUNT(only_online), only_online };
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
			NETLINK_KOBJECT_UEVENT);

	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address)))
		tc_close(&fd);
	return fd;
}

void tc_hotplug_clear(int fd)
{
	while (recv(fd, &(char){ 0 }, 1, 0) >= 0 || errno == ENOBUFS)
		;
}

/* One that cannot go offline has no such file. */
static bool is_online(uint32_t cpu)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	return tc_read_file(AT_FDCWD, path, TC_KIB, &text, &ignored) || *tc_buf_text(&text) == '1';
}

int tc_hotplug_take(int fd, uint32_t cpus, tc_hotplug_handler *handler, void *context,
		    struct tc_error *err)
{
	static const char prefix[] = "online@/devices/system/cpu/cpu";
	char text[sizeof(prefix) + 16] = "";

	while (recv(fd, text, sizeof(text) - 1, 0) >= 0)
		if (tc_starts_with(text, prefix) &&
		    handler(context, (uint32_t)strtoul(text + strlen(prefix), NULL, 10), err))
			return -1;
	if (errno != ENOBUFS)
		return 0;
	tc_hotplug_clear(fd);
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		if (is_online(cpu) && handler(context, cpu, err))
			return -1;
	return 0;
}
