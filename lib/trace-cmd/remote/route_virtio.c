/* To `virt-server`, through the guest's virtio-serial ports. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

#include "base/io.h"
#include "remote/route.h"
#include "transport/virtio.h"

/* QEMU tries to reach the server once a second. */
#define RECONNECT_MS 3000
#define PAUSE_MS 50
/* The server has answered by then, so only a slow host needs any of this. */
#define PAGE_PORT_MS 10000
#define CROWDED_CONTROLLER                                                                         \
	"a virtio-serial controller has over 15 ports, replace this guest's ports with those "     \
	"that 'trace-cmd virt-server --dom NAME -c CPUS --print qemu' (or --print libvirt) shows " \
	"on the host, and start the guest again."

static int open_port(const char *name, int flags, struct tc_error *err)
{
	const int fd = tc_virtio_open(name, flags, err);

	if (fd < 0 && err->code == ENOENT)
		tc_error_set_hint(err,
				  "Give this guest a virtio-serial port named %s. On the host, "
				  "'trace-cmd virt-server --dom NAME -c CPUS --print qemu' (or "
				  "--print libvirt) shows what to add.",
				  name);
	return fd;
}

static int open_page_port(uint32_t cpu, struct tc_error *err)
{
	char name[32];

	snprintf(name, sizeof(name), TC_VIRT_PAGE_PORT, cpu);
	return open_port(name, O_WRONLY, err);
}

static int open_control_port(const struct tc_client_options *options TC_UNUSED,
			     struct tc_channel *channel, struct tc_error *err)
{
	const int fd = open_port(TC_VIRT_CONTROL_PORT, O_RDWR | O_NONBLOCK, err);

	tc_channel_init(channel, fd, TC_PROTOCOL_2, channel->link.timeouts);
	return fd < 0 ? -1 : 0;
}

/* A port shows POLLHUP while nothing is at the host's end, and gives no way to wait for a change.
 */
static bool await_host(int fd, int most_ms, int stop_fd)
{
	struct pollfd port = { fd };

	for (int waited = 0; poll(&port, 1, 0) > 0; waited += PAUSE_MS)
		if (waited >= most_ms || tc_is_readable(stop_fd, PAUSE_MS))
			return false;
	return true;
}

/* A write to a port whose host end the guest has not heard of would block for ever. */
static int await_page_ports(const struct tc_upload *upload, struct tc_error *err)
{
	for (uint32_t cpu = 0; cpu < upload->setup.cpus; cpu++) {
		TC_AUTO_CLOSE int port = open_page_port(cpu, err);

		if (port < 0)
			return -1;
		if (await_host(port, PAGE_PORT_MS, upload->channel.link.timeouts.stop_fd))
			continue;
		tc_error_set(err, ENOTCONN,
			     "this guest sees nothing at the host's end of " TC_VIRT_PAGE_PORT,
			     cpu);
		return tc_hint(err, "If " CROWDED_CONTROLLER);
	}
	return 0;
}

static int connect_to_server(const struct tc_client_options *options TC_UNUSED,
			     struct tc_upload *upload, struct tc_error *err)
{
	struct tc_link *link = &upload->channel.link;

	for (uint32_t cpu = 0; cpu < upload->setup.cpus; cpu++) {
		TC_AUTO_CLOSE int port = open_page_port(cpu, err);

		if (port < 0)
			return -1;
	}
	await_host(link->fd, RECONNECT_MS, link->timeouts.stop_fd);
	if (tc_link_write(link, TC_TCONNECT, TC_TCONNECT_SIZE, err) ||
	    tc_link_skip_to(link, TC_RCONNECT, TC_RCONNECT_SIZE, err)) {
		if (err->code == EPIPE)
			tc_error_set(err, ENOTCONN, "nothing is at the host's end of the port");
		tc_error_prefix(err, "no answer on " TC_VIRT_CONTROL_PORT);
		return tc_hint(err, "Start 'trace-cmd virt-server' on the host. If it runs, "
				    "and " CROWDED_CONTROLLER);
	}
	tc_link_consume(link, TC_RCONNECT_SIZE);
	return tc_upload_agree(upload, err) ? -1 : await_page_ports(upload, err);
}

static int open_sink(struct tc_upload *upload, uint32_t cpu, struct tc_sink *sink,
		     struct tc_error *err)
{
	uint8_t mark[TC_START_MARK_SIZE];

	sink->fd = open_page_port(cpu, err);
	if (sink->fd < 0)
		return -1;
	tc_start_mark(upload->setup.terms.token, mark);
	if (upload->setup.terms.version && tc_write_all(sink->fd, mark, sizeof(mark)))
		return tc_fail_errno(err, "cannot write to the port of CPU %u", cpu);
	return 0;
}

const struct tc_route tc_route_virtio = { open_control_port, connect_to_server, open_sink };
