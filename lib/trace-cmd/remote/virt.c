#include "remote/virt.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "remote/domain.h"
#include "remote/server_session.h"

#define FOLDER_MODE 0710
#define CHANNEL_MODE 0660
#define PORT_NAME_SIZE 32

int tc_virt_make_folder(const char *folder, gid_t group, struct tc_error *err)
{
	const struct tc_access passage = { FOLDER_MODE, group };
	TC_AUTO_FREE char *copy = strdup(folder);
	TC_AUTO_CLOSE int outer = -1, inner = -1;
	const char *parent;

	if (!copy)
		return tc_fail_memory(err);
	parent = dirname(copy);
	/* The usual parent lies in /tmp, where anybody could have made it. */
	if (strcmp(folder, TC_VIRT_FOLDER) == 0 || access(parent, F_OK)) {
		outer = tc_channel_folder(parent, &passage, err);
		if (outer < 0)
			return -1;
	}
	inner = tc_channel_folder(folder, &passage, err);
	return inner < 0 ? -1 : 0;
}

int tc_virt_make_domain(const char *folder, const struct tc_domain *domain, struct tc_error *err)
{
	const struct tc_access fifo_access = { CHANNEL_MODE, domain->access.group };
	char path[PATH_MAX], port[PORT_NAME_SIZE];
	TC_AUTO_CLOSE int fd = -1;

	if (tc_domain_check_name(domain->name, err))
		return -1;
	snprintf(path, sizeof(path), "%s/%s", folder, domain->name);
	fd = tc_channel_folder(path, &domain->access, err);
	if (fd < 0)
		return -1;
	for (uint32_t cpu = 0; cpu < domain->cpus; cpu++) {
		snprintf(port, sizeof(port), TC_VIRT_PAGE_PORT, cpu);
		if (tc_fifo_make(path, port, &fifo_access, err))
			return -1;
	}
	return 0;
}

static bool is_served(const struct sockaddr_un *address)
{
	TC_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	return connect(fd, (const struct sockaddr *)address, sizeof(*address)) == 0;
}

int tc_virt_listen(const char *folder, gid_t group, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { AF_UNIX };
	char *path = address.sun_path;

	if (snprintf(path, sizeof(address.sun_path), "%s/" TC_VIRT_CONTROL_PORT, folder) >=
	    (int)sizeof(address.sun_path))
		return tc_fail(err, ENAMETOOLONG, "the path %s is too long to hold a socket",
			       folder);
	if (is_served(&address)) {
		tc_error_set(err, EADDRINUSE, "another virt-server is listening on %s", path);
		return tc_hint(err,
			       "One server takes every guest; --channels names another folder.");
	}
	unlink(path);
	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address)) ||
	    chown(path, (uid_t)-1, group) || chmod(path, CHANNEL_MODE) || listen(fd, SOMAXCONN))
		return tc_fail_errno(err, "cannot listen on %s", path);
	return tc_take_fd(&fd);
}

/* One running QEMU. */
struct guest {
	const struct tc_server *server;
	struct tc_channel channel;
	pid_t pid;
	char name[NAME_MAX + 1];
	char folder[PATH_MAX];
	struct tc_error nameless; /* why it cannot be served, which its client is told */
};

static int open_fifos(const struct guest *guest, struct tc_server_session *reception, int *lock,
		      struct tc_error *err)
{
	if (tc_fifos_claim(guest->folder, lock, err))
		return tc_fail(err, EBUSY, "another guest named '%s' is recording", guest->name);
	for (uint32_t cpu = 0; cpu < reception->setup.cpus; cpu++) {
		char port[PORT_NAME_SIZE];
		int fd;

		snprintf(port, sizeof(port), TC_VIRT_PAGE_PORT, cpu);
		fd = tc_fifo_open(guest->folder, port, err);
		if (fd < 0)
			return tc_hint(err, "'virt-server --dom %s -c %u' makes the FIFOs.",
				       guest->name, reception->setup.cpus);
		if (tc_page_receiver_add_fifo(reception->collector, cpu, fd, err))
			return -1;
	}
	if (reception->setup.terms.version)
		return 0;
	return tc_page_receiver_flush(reception->collector, &guest->channel.link.timeouts, err);
}

static int receive(struct guest *guest, struct tc_server_session *reception, int *lock,
		   struct tc_error *err)
{
	if (tc_link_write(&guest->channel.link, TC_RCONNECT, TC_RCONNECT_SIZE, err) ||
	    tc_server_session_greet(reception, err))
		return -1;
	if (guest->nameless.code) {
		*err = guest->nameless;
		return -1;
	}
	if (open_fifos(guest, reception, lock, err))
		return -1;
	return tc_server_session_run(reception, err);
}

static bool serve_recording(struct guest *guest)
{
	struct tc_server_session reception;
	struct tc_error err = { 0 };
	TC_AUTO_CLOSE int lock = -1;

	tc_server_session_init(&reception, guest->server, &guest->channel, guest->name,
			       (uint32_t)guest->pid);
	return tc_server_session_end(&reception,
				     receive(guest, &reception, &lock, &err) ? &err : NULL);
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
	tc_domain_of(guest.pid, guest.name, &guest.nameless);
	snprintf(guest.folder, sizeof(guest.folder), "%s/%s", (const char *)folder, guest.name);
	tc_channel_init(&guest.channel, connection, TC_PROTOCOL_2, (struct tc_timeouts){ 0 });
	guest.channel.clients_share = true;
	while (await_client(&guest))
		stored &= serve_recording(&guest);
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
