#include "targets/connector.h"

#include <linux/connector.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include "base/io.h"

#define RECEIVE_BYTES (4 * TC_MIB)
#define PAYLOAD_AT (NLMSG_HDRLEN + sizeof(struct cn_msg))

static bool subscribe(int fd, enum proc_cn_mcast_op operation)
{
	uint8_t message[PAYLOAD_AT + sizeof(operation)];
	const struct nlmsghdr header = { .nlmsg_len = sizeof(message), .nlmsg_type = NLMSG_DONE };
	const struct cn_msg to = { .id = { CN_IDX_PROC, CN_VAL_PROC }, .len = sizeof(operation) };

	memcpy(message, &header, sizeof(header));
	memcpy(message + NLMSG_HDRLEN, &to, sizeof(to));
	memcpy(message + PAYLOAD_AT, &operation, sizeof(operation));
	return send(fd, message, sizeof(message), 0) == sizeof(message);
}

int tc_connector_open(void)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = CN_IDX_PROC };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_CONNECTOR);

	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ RECEIVE_BYTES }, sizeof(int));
	if (fd >= 0 && (bind(fd, (const struct sockaddr *)&address, sizeof(address)) ||
			!subscribe(fd, PROC_CN_MCAST_LISTEN)))
		tc_close(&fd);
	return fd;
}

void tc_connector_close(int *fd)
{
	if (*fd >= 0)
		subscribe(*fd, PROC_CN_MCAST_IGNORE);
	tc_close(fd);
}

bool tc_connector_next(int fd, struct proc_event *event, bool *lost)
{
	uint8_t message[PAYLOAD_AT + sizeof(*event)];
	struct sockaddr_nl from = { 0 };
	const ssize_t size = recvfrom(fd, message, sizeof(message), 0, (struct sockaddr *)&from,
				      &(socklen_t){ sizeof(from) });
	const bool overflowed = size < 0 && errno == ENOBUFS;

	*lost |= overflowed;
	*event = (struct proc_event){ .what = PROC_EVENT_NONE };
	if (size > (ssize_t)PAYLOAD_AT && !from.nl_pid)
		memcpy(event, message + PAYLOAD_AT, (size_t)size - PAYLOAD_AT);
	return size >= 0 || overflowed;
}
