#include "recorder/hotplug.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>

#include "base/common.h"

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

int tc_hotplug_next(int fd)
{
	static const char prefix[] = "online@/devices/system/cpu/cpu";
	char text[sizeof(prefix) + 16] = "";

	while (recv(fd, text, sizeof(text) - 1, 0) >= 0 || errno == ENOBUFS)
		if (strncmp(text, prefix, strlen(prefix)) == 0)
			return (int)strtol(text + strlen(prefix), NULL, 10);
	return -1;
}

void tc_hotplug_clear(int fd)
{
	while (tc_hotplug_next(fd) >= 0)
		;
}
