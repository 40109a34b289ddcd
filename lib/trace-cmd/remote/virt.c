#include "remote/virt.h"

#include <stdio.h>

#include "remote/domain.h"
#include "remote/server_session.h"
#include "remote/virt_channels.h"

/* One running QEMU. */
struct guest {
	const struct tc_server *server;
	struct tc_channel channel;
	pid_t pid;
	char name[NAME_MAX + 1];
	struct tc_guest_ports ports;
	struct tc_error unfit; /* why it cannot be served, which its client is told */
};

static int claim_ports(struct guest *guest, struct tc_server_session *reception,
		       struct tc_error *err)
{
	if (tc_guest_ports_claim(&guest->ports, reception->setup.cpus, reception->collector,
				 &guest->channel.link.timeouts, err))
		return -1;
	if (reception->setup.terms.version)
		return 0;
	return tc_page_receiver_flush(reception->collector, &guest->channel.link.timeouts, err);
}

static int receive(struct guest *guest, struct tc_server_session *reception, struct tc_error *err)
{
	if (tc_link_write(&guest->channel.link, TC_RCONNECT, TC_RCONNECT_SIZE, err) ||
	    tc_server_session_greet(reception, err))
		return -1;
	if (guest->unfit.code) {
		*err = guest->unfit;
		return -1;
	}
	if (claim_ports(guest, reception, err))
		return -1;
	return tc_server_session_run(reception, err);
}

static bool serve_recording(struct guest *guest)
{
	struct tc_server_session reception;
	struct tc_error err = { 0 };
	bool stored;

	tc_server_session_init(&reception, guest->server, &guest->channel, guest->name,
			       (uint32_t)guest->pid);
	stored = tc_server_session_end(&reception, receive(guest, &reception, &err) ? &err : NULL);
	tc_guest_ports_release(&guest->ports);
	return stored;
}

/* False once QEMU is gone or the server stops. */
static bool await_client(struct guest *guest)
{
	struct tc_link *link = &guest->channel.link;
	struct tc_error ignored;

	link->timeouts = (struct tc_timeouts){ TC_FOREVER, guest->server->stop_fd };
	if (tc_link_skip_to(link, TC_TCONNECT, TC_TCONNECT_SIZE, &ignored))
		return false;
	tc_link_consume(link, TC_TCONNECT_SIZE);
	return true;
}

static bool serve_guest(const struct tc_server *server, int connection, const void *folder)
{
	struct guest guest = { .server = server };
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);
	bool stored = true;

	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	guest.pid = peer.pid;
	if (tc_domain_of(guest.pid, guest.name, &guest.unfit) == 0)
		tc_guest_ports_open(&guest.ports, folder, guest.name, guest.pid, &guest.unfit);
	tc_channel_init(&guest.channel, connection, TC_PROTOCOL_2, (struct tc_timeouts){ 0 });
	guest.channel.clients_share = true;
	while (await_client(&guest))
		stored &= serve_recording(&guest);
	tc_guest_ports_close(&guest.ports);
	tc_channel_close(&guest.channel);
	return stored;
}

int tc_virt_serve(const struct tc_server *server, int listener, const char *folder,
		  struct tc_error *err)
{
	const int result = tc_server_run(server, listener, serve_guest, folder, err);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/" TC_VIRT_CONTROL_PORT, folder);
	unlink(path);
	return result;
}
