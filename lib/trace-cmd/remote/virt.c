#include "remote/virt.h"

#include <stdio.h>

#include "remote/confine.h"
#include "remote/domain.h"
#include "remote/server_session.h"
#include "remote/virt_channels.h"
#include "session/announcement.h"

/* One running QEMU. */
struct guest {
	const struct tc_server *server;
	struct tc_channel channel;
	pid_t pid;
	char name[NAME_MAX + 1];
	struct tc_guest_ports ports;
	struct tc_helper host;
	struct tc_error unfit; /* why it cannot be served, which its client is told */
};

static int claim_ports(struct guest *guest, struct tc_server_session *session, struct tc_error *err)
{
	if (tc_guest_ports_claim(&guest->ports, session->setup.cpus, session->receiver,
				 &guest->channel.link.timeouts, err))
		return -1;
	if (session->setup.terms.version)
		return 0;
	return tc_page_receiver_flush(session->receiver, &guest->channel.link.timeouts, err);
}

/* 1 if the client only made an inquiry. */
static int receive(struct guest *guest, struct tc_server_session *session, struct tc_error *err)
{
	int result = tc_link_write(&guest->channel.link, TC_RCONNECT, TC_RCONNECT_SIZE, err);

	if (result || (result = tc_server_session_greet(session, err)))
		return result;
	if (guest->unfit.code) {
		*err = guest->unfit;
		return -1;
	}
	if (claim_ports(guest, session, err))
		return -1;
	return tc_server_session_run(session, err);
}

static bool serve_recording(struct guest *guest)
{
	struct tc_server_session session;
	struct tc_error err = { 0 };
	bool stored;
	int result;

	tc_server_session_init(&session, guest->server, &guest->channel, guest->name,
			       (uint32_t)guest->pid);
	session.host = &guest->host;
	result = receive(guest, &session, &err);
	if (result > 0)
		return true;
	stored = tc_server_session_end(&session, result ? &err : NULL);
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

/* The helper and the ports keep what needs privileges, which this process then gives up. */
static int prepare(struct guest *guest, int connection, const struct tc_virt_options *options,
		   struct tc_error *err)
{
	const bool is_named = tc_domain_of(guest->pid, guest->name, &guest->unfit) == 0;
	char name[TC_HOST_SIZE], host_file[PATH_MAX];
	const struct tc_host_helper_plan plan = { guest->server, guest->name, guest->pid,
						  options->records_host ? host_file : NULL,
						  connection };

	tc_client_name(guest->name, (uint32_t)guest->pid, name);
	snprintf(host_file, sizeof(host_file), "%s-host.%s.dat", guest->server->stem, name);
	if (tc_host_helper_start(&guest->host, &plan, err))
		return -1;
	if (is_named)
		tc_guest_ports_open(&guest->ports, options->folder, guest->name, guest->pid,
				    &guest->unfit);
	return tc_confine(guest->server, err);
}

static bool serve_guest(const struct tc_server *server, int connection, const void *options)
{
	struct guest guest = { .server = server };
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);
	struct tc_error err;
	bool is_ready, stored = true;

	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	guest.pid = peer.pid;
	is_ready = prepare(&guest, connection, options, &err) == 0;
	if (!is_ready)
		tc_log(server->log, TC_LOG_ERROR, "%s: %s", guest.name, err.message);
	tc_channel_init(&guest.channel, connection, TC_PROTOCOL_2, (struct tc_timeouts){ 0 });
	guest.channel.clients_share = true;
	while (is_ready && await_client(&guest))
		stored &= serve_recording(&guest);
	tc_guest_ports_close(&guest.ports);
	tc_channel_close(&guest.channel);
	tc_helper_reap(&guest.host, false);
	return is_ready && stored;
}

int tc_virt_serve(const struct tc_server *server, int listener,
		  const struct tc_virt_options *options, struct tc_error *err)
{
	char path[PATH_MAX];
	int result;

	if (server->synchronises)
		tc_announcements_invite();
	result = tc_server_run(server, listener, serve_guest, options, err);
	snprintf(path, sizeof(path), "%s/" TC_VIRT_CONTROL_PORT, options->folder);
	unlink(path);
	return result;
}
