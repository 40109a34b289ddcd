#include "remote/virt_channels.h"

#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/io.h"
#include "base/text.h"
#include "proc/proc.h"
#include "remote/domain.h"
#include "remote/store.h"
#include "wire/setup.h"

#define FOLDER_NAME "trace-cmd-virt"
#define FOLDER_MODE 0710
#define CHANNEL_MODE 0660
#define PORT_NAME_SIZE 32
/* QEMU tries to connect once a second. */
#define RECONNECT_MS 10000

void tc_virt_default_folder(char folder[static PATH_MAX])
{
	const char *own = secure_getenv("XDG_RUNTIME_DIR");

	if (!geteuid() || own)
		snprintf(folder, PATH_MAX, "%s/" FOLDER_NAME, geteuid() ? own : "/run");
	else
		snprintf(folder, PATH_MAX, "/run/user/%u/" FOLDER_NAME, geteuid());
}

gid_t tc_virt_default_group(void)
{
	static const char *const names[] = { "qemu", "libvirt-qemu", "kvm" };

	for (size_t i = 0; i < TC_COUNT(names) && geteuid() == 0; i++) {
		const struct group *group = getgrnam(names[i]);

		if (group)
			return group->gr_gid;
	}
	return (gid_t)-1;
}

/* As in /tmp: anybody could have made it, and could later swap what it holds. */
static bool lies_in_public(const char *path)
{
	TC_AUTO_FREE char *copy = strdup(path);
	struct stat status;

	return copy && strcmp(basename(copy), ".") != 0 && stat(dirname(copy), &status) == 0 &&
	       (status.st_mode & S_IWOTH);
}

int tc_virt_make_folder(const char *folder, gid_t group, struct tc_error *err)
{
	const struct tc_access passage = { FOLDER_MODE, group };
	TC_AUTO_FREE char *copy = strdup(folder);
	TC_AUTO_CLOSE int outer = -1, inner = -1;
	const char *parent;

	if (!copy)
		return tc_fail_memory(err);
	parent = dirname(copy);
	if ((access(parent, F_OK) || lies_in_public(parent)) &&
	    (outer = tc_channel_folder(parent, &passage, err)) < 0)
		return -1;
	inner = tc_channel_folder(folder, &passage, err);
	return inner < 0 ? -1 : 0;
}

static int socket_address(const char *folder, const char *name, struct sockaddr_un *address,
			  struct tc_error *err)
{
	*address = (struct sockaddr_un){ AF_UNIX };
	if (snprintf(address->sun_path, sizeof(address->sun_path), "%s/%s", folder, name) <
	    (int)sizeof(address->sun_path))
		return 0;
	return tc_fail(err, ENAMETOOLONG, "the path %s is too long to hold a socket", folder);
}

int tc_virt_make_domain(const char *folder, const struct tc_domain *domain, struct tc_error *err)
{
	const struct tc_access fifo_access = { CHANNEL_MODE, domain->access.group };
	char path[PATH_MAX], port[PORT_NAME_SIZE];
	struct sockaddr_un address;
	TC_AUTO_CLOSE int fd = -1;

	if (tc_domain_check_name(domain->name, err))
		return -1;
	snprintf(path, sizeof(path), "%s/%s", folder, domain->name);
	fd = tc_channel_folder(path, &domain->access, err);
	if (fd < 0)
		return -1;
	for (uint32_t cpu = 0; cpu < domain->cpus; cpu++) {
		snprintf(port, sizeof(port), TC_VIRT_PAGE_PORT, cpu);
		if (socket_address(path, port, &address, err))
			return tc_hint(err, "--channels names a folder with a shorter path.");
		if (tc_fifo_make(path, port, &fifo_access, err))
			return -1;
	}
	return 0;
}

static int open_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int listen_at(const struct sockaddr_un *address, gid_t group, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open_socket();
	const char *path = address->sun_path;

	unlink(path);
	if (fd < 0 || bind(fd, (const struct sockaddr *)address, sizeof(*address)) ||
	    chown(path, (uid_t)-1, group) || chmod(path, CHANNEL_MODE) || listen(fd, SOMAXCONN))
		return tc_fail_errno(err, "cannot listen on %s", path);
	return tc_take_fd(&fd);
}

int tc_virt_listen(const char *folder, gid_t group, struct tc_error *err)
{
	TC_AUTO_CLOSE int probe = open_socket();
	struct sockaddr_un address;

	if (socket_address(folder, TC_VIRT_CONTROL_PORT, &address, err))
		return -1;
	if (connect(probe, (const struct sockaddr *)&address, sizeof(address)))
		return listen_at(&address, group, err);
	tc_error_set(err, EADDRINUSE, "another virt-server is listening on %s", address.sun_path);
	return tc_hint(err, "One server takes every guest; --channels names another folder.");
}

/* One more than the highest CPU whose port QEMU's command line connects to a socket. */
static uint32_t count_sockets(pid_t qemu)
{
	TC_AUTO_BUF struct tc_buf words = { 0 };
	struct tc_error ignored;
	uint32_t count = 0, cpu;

	tc_proc_read(&words, &ignored, "%d/cmdline", qemu);
	for (const char *word = tc_buf_text(&words), *end = word + words.size; word < end;
	     word += strlen(word) + 1) {
		const char *name = strrchr(word, '/');

		if (name && !tc_starts_with(word, "pipe,") && strstr(word, "socket") &&
		    sscanf(name, "/" TC_VIRT_PAGE_PORT, &cpu) == 1 && cpu < TC_WIRE_MAX_CPUS)
			count = TC_MAX(count, cpu + 1);
	}
	return count;
}

/* A guest that no --dom named gets a folder in the group of the control socket. */
static int open_guest_folder(struct tc_guest_ports *ports, const char *folder, struct tc_error *err)
{
	struct sockaddr_un control;
	struct stat status;

	if (socket_address(folder, TC_VIRT_CONTROL_PORT, &control, err))
		return -1;
	if (stat(control.sun_path, &status))
		return tc_fail_errno(err, "cannot find %s", control.sun_path);
	ports->folder = tc_channel_folder(ports->path,
					  &(struct tc_access){ FOLDER_MODE, status.st_gid }, err);
	return ports->folder < 0 ? -1 : 0;
}

static int listen_for_port(struct tc_guest_ports *ports, uint32_t cpu, struct tc_error *err)
{
	struct sockaddr_un address;
	char name[PORT_NAME_SIZE];
	struct stat status;

	snprintf(name, sizeof(name), TC_VIRT_PAGE_PORT, cpu);
	if (socket_address(ports->path, name, &address, err))
		return -1;
	if (fstat(ports->folder, &status))
		return tc_fail_errno(err, "cannot find %s", ports->path);
	ports->cpus.items[cpu].listener = listen_at(&address, status.st_gid, err);
	return ports->cpus.items[cpu].listener < 0 ? -1 : 0;
}

/* Returns 1 for a CPU that has neither a socket on QEMU's command line nor FIFOs. */
static int add_port(struct tc_guest_ports *ports, uint32_t cpu, struct tc_error *err)
{
	TC_AUTO_CLOSE int fifo = -1;
	struct tc_guest_port *port;
	char name[PORT_NAME_SIZE];

	snprintf(name, sizeof(name), TC_VIRT_PAGE_PORT, cpu);
	if (cpu >= ports->sockets && (fifo = tc_fifo_open(ports->path, name, err)) < 0)
		return err->code == ENOENT ? 1 : -1;
	if (!(port = TC_PUSH(&ports->cpus)))
		return tc_fail_memory(err);
	*port = (struct tc_guest_port){ -1, -1, tc_take_fd(&fifo) };
	return 0;
}

/*
 * Ports that were plugged in later are on no command line. So a CPU that has FIFOs gets a socket
 * too, unless descriptors are short, and QEMU shows which it uses.
 */
static int listen_for_ports(struct tc_guest_ports *ports, struct tc_error *err)
{
	const uint32_t cpus = (uint32_t)ports->cpus.count;
	const uint32_t count = tc_store_spare_descriptors(cpus) ? cpus : ports->sockets;

	for (uint32_t cpu = 0; cpu < count; cpu++)
		if (listen_for_port(ports, cpu, err))
			return -1;
	return 0;
}

int tc_guest_ports_open(struct tc_guest_ports *ports, const char *folder, const char *name,
			pid_t qemu, struct tc_error *err)
{
	struct tc_error trouble = { 0 };
	int result = 0;

	*ports =
		(struct tc_guest_ports){ name, qemu, .folder = -1, .sockets = count_sockets(qemu) };
	snprintf(ports->path, sizeof(ports->path), "%s/%s", folder, name);
	if (!ports->sockets && access(ports->path, F_OK))
		return 0;
	if (open_guest_folder(ports, folder, err))
		return -1;
	for (uint32_t cpu = 0; !result && cpu < TC_WIRE_MAX_CPUS; cpu++)
		result = add_port(ports, cpu, &trouble);
	if (result >= 0)
		return listen_for_ports(ports, err);
	*err = trouble;
	return -1;
}

void tc_guest_ports_close(struct tc_guest_ports *ports)
{
	for (size_t i = 0; i < ports->cpus.count; i++) {
		tc_close(&ports->cpus.items[i].listener);
		tc_close(&ports->cpus.items[i].connection);
		tc_close(&ports->cpus.items[i].fifo);
	}
	free(ports->cpus.items);
	if (ports->name)
		tc_close(&ports->folder);
	*ports = (struct tc_guest_ports){ 0 };
}

/* Keeps the latest connection of this guest's QEMU. Another QEMU may have been given the path. */
static void accept_waiting(struct tc_guest_port *port, pid_t qemu)
{
	for (int fd;
	     (fd = accept4(port->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
		struct ucred peer = { 0 };

		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
		if (peer.pid == qemu) {
			tc_close(&port->connection);
			port->connection = fd;
		} else {
			close(fd);
		}
	}
}

/* Lends the descriptor that the pages of CPU will come from. */
static int await_channel(struct tc_guest_ports *ports, uint32_t cpu, int stop_fd,
			 struct tc_error *err)
{
	const struct tc_timeouts timeouts = { RECONNECT_MS, stop_fd,
					      tc_monotonic_ns() + RECONNECT_MS * TC_NS_PER_MS };
	struct tc_guest_port *port = &ports->cpus.items[cpu];

	do {
		accept_waiting(port, ports->qemu);
		if (port->connection >= 0 || port->fifo >= 0)
			return port->connection >= 0 ? port->connection : port->fifo;
	} while (tc_wait_for(port->listener, POLLIN, &timeouts, err) > 0);
	if (err->code != ETIMEDOUT)
		return -1;
	tc_error_set(err, ENOTCONN, "QEMU has not connected to %s/" TC_VIRT_PAGE_PORT, ports->path,
		     cpu);
	return tc_hint(err,
		       "The guest's definition must name that path, and no other guest's may.");
}

int tc_guest_ports_claim(struct tc_guest_ports *ports, uint32_t cpus,
			 struct tc_page_receiver *receiver, const struct tc_timeouts *timeouts,
			 struct tc_error *err)
{
	if (cpus > ports->cpus.count) {
		tc_error_set(err, ENOENT,
			     "cannot open the FIFO %s/" TC_VIRT_PAGE_PORT
			     ".out, and QEMU names no socket for that CPU",
			     ports->path, (uint32_t)ports->cpus.count);
		return tc_hint(err, "'virt-server --dom %s -c %u' makes the FIFOs.", ports->name,
			       cpus);
	}
	/* Two readers of a FIFO would each get some of the pages. */
	if (flock(ports->folder, LOCK_EX | LOCK_NB))
		return tc_fail(err, EBUSY, "another guest named '%s' is recording", ports->name);
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		const int fd = await_channel(ports, cpu, timeouts->stop_fd, err);

		if (fd < 0 || tc_page_receiver_lend_fifo(receiver, cpu, fd, err))
			return -1;
	}
	return 0;
}

void tc_guest_ports_release(struct tc_guest_ports *ports)
{
	if (ports->cpus.count)
		flock(ports->folder, LOCK_UN);
}
