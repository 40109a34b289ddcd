#include "remote/server.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/io.h"
#include "session/signals.h"
#include "transport/socket.h"

#define ACCEPT_PAUSE_MS 100

struct pool {
	const struct tc_server *server;
	tc_serve_client *serve;
	const void *context;
	int listener, exits;
	TC_ARRAY(pid_t) workers;
	unsigned failures;
	uint64_t quiet_until_ns; /* refusals before then are not logged */
};

int tc_server_take_signals(struct tc_server *server, struct tc_error *err)
{
	const sigset_t stops = tc_stop_signals();

	sigprocmask(SIG_BLOCK, &stops, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	server->stop_fd = signalfd(-1, &stops, SFD_CLOEXEC);
	return server->stop_fd < 0 ? tc_fail_errno(err, "cannot watch for signals") : 0;
}

/* The message of sd_notify(3). Linking libsystemd for it would slow the start of every command. */
static void announce_readiness(const struct tc_log *log)
{
	static const char message[] = "READY=1";
	const char *path = secure_getenv("NOTIFY_SOCKET");
	const size_t length = path ? strlen(path) : 0;
	struct sockaddr_un address = { AF_UNIX };
	TC_AUTO_CLOSE int fd = -1;

	if (!length || length >= sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sendto(fd, message, strlen(message), 0, (const struct sockaddr *)&address,
		   (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) < 0)
		tc_warn(log, "cannot tell systemd that the server is ready: %s", strerror(errno));
}

static _Noreturn void work(struct pool *pool, int connection, pid_t parent)
{
	/* Even if the server is killed, this process finishes its file. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_SUCCESS);
	close(pool->listener);
	close(pool->exits);
	_exit(pool->serve(pool->server, connection, pool->context) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void note_death(const struct tc_server *server, int signal_number)
{
	tc_warn(server->log, "a client's process died (%s)%s", strsignal(signal_number),
		server->undo ? "" : "; 'trace-cmd recover' makes a file of what it had received");
	if (server->undo)
		server->undo(server->log);
}

static void reap(struct pool *pool, int flags)
{
	int status;

	for (pid_t pid; pool->workers.count && (pid = waitpid(-1, &status, flags)) > 0;) {
		for (size_t i = 0; i < pool->workers.count; i++) {
			if (pool->workers.items[i] != pid)
				continue;
			pool->workers.items[i] = pool->workers.items[--pool->workers.count];
			pool->failures += status != 0;
			if (WIFSIGNALED(status))
				note_death(pool->server, WTERMSIG(status));
		}
	}
}

/* A stranger gets no process, and cannot fill the log. */
static bool is_welcome(struct pool *pool, int connection)
{
	const struct tc_server *server = pool->server;
	char host[TC_HOST_SIZE];
	struct tc_error ignored;
	struct tc_address peer;

	if (!server->peers)
		return true;
	if (tc_address_peer(connection, &peer, &ignored))
		return false;
	if (tc_peers_contain(server->peers, &peer))
		return true;
	if (tc_monotonic_ns() >= pool->quiet_until_ns) {
		tc_address_host(&peer, false, host);
		tc_warn(server->log, "refused %s: --allow %s would let it in", host,
			host + (peer.any.sa_family == AF_VSOCK ? strlen("V") : 0));
		pool->quiet_until_ns = tc_monotonic_ns() + TC_NS_PER_SECOND;
	}
	return false;
}

static int admit(struct pool *pool, struct tc_error *err)
{
	TC_AUTO_CLOSE int connection = tc_accept(pool->listener, NULL, err);
	const pid_t parent = getpid();
	pid_t *worker;

	if (connection < 0)
		return err->code == EAGAIN ? 0 : -1;
	if (!is_welcome(pool, connection))
		return 0;
	/* A client that comes straight back may be ahead of its last process's end. */
	if (pool->workers.count >= pool->server->max_clients &&
	    tc_is_readable(pool->exits, pool->workers.count == 1 ? TC_GRACE_MS : ACCEPT_PAUSE_MS))
		reap(pool, WNOHANG);
	if (pool->workers.count >= pool->server->max_clients) {
		tc_warn(pool->server->log, "refused a client: %u are connected, which is the limit",
			pool->server->max_clients);
		return 0;
	}
	worker = TC_PUSH(&pool->workers);
	if (!worker)
		return tc_fail_memory(err);
	*worker = fork();
	if (*worker == 0)
		work(pool, connection, parent);
	if (*worker > 0)
		return 0;
	pool->workers.count--;
	return tc_fail_errno(err, "cannot start a process for a client");
}

static int accept_until_stopped(struct pool *pool, struct tc_error *err)
{
	for (;;) {
		struct pollfd watched[] = { { pool->server->stop_fd, POLLIN },
					    { pool->exits, POLLIN },
					    { pool->listener, POLLIN } };
		struct signalfd_siginfo exited;
		struct tc_error refusal;

		if (TEMP_FAILURE_RETRY(poll(watched, TC_COUNT(watched), TC_FOREVER)) < 0)
			return tc_fail_errno(err, "cannot wait for clients");
		if (watched[0].revents)
			return 0;
		if (watched[1].revents && read(pool->exits, &exited, sizeof(exited)) > 0)
			reap(pool, WNOHANG);
		if (watched[2].revents && admit(pool, &refusal)) {
			tc_warn(pool->server->log, "%s", refusal.message);
			tc_is_readable(pool->server->stop_fd, ACCEPT_PAUSE_MS);
		}
	}
}

int tc_server_run(const struct tc_server *server, int listener, tc_serve_client *serve,
		  const void *context, struct tc_error *err)
{
	struct pool pool = { server, serve, context, listener };
	sigset_t exits;
	int result;

	tc_allow_more_descriptors(); /* each CPU of a client takes one or two */
	sigemptyset(&exits);
	sigaddset(&exits, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &exits, NULL);
	pool.exits = signalfd(-1, &exits, SFD_NONBLOCK | SFD_CLOEXEC);
	if (pool.exits < 0)
		return tc_fail_errno(err, "cannot watch the clients' processes");
	announce_readiness(server->log);
	result = accept_until_stopped(&pool, err);
	for (size_t i = 0; i < pool.workers.count; i++)
		kill(pool.workers.items[i], SIGTERM);
	reap(&pool, 0);
	free(pool.workers.items);
	close(pool.exits);
	if (result == 0 && pool.failures)
		return tc_fail(err, EIO, "the recordings of %u client%s could not be stored whole",
			       pool.failures, pool.failures == 1 ? "" : "s");
	return result;
}
