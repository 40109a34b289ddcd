/*
 * daily-load MODE: workloads whose buffers, structures and signals are known.
 *
 * serve: a server on the loopback address, which answers three clients that it forks.
 *
 * crash: children that end in every way.
 *
 * absent FILE: hands the kernel a buffer, a time and arguments in pages that it has not touched.
 *
 * astride PROGRAM: runs it with each cut of its argument list between two pages, and last with the
 * list's end in a page that it has not touched.
 *
 * every-call: makes each system call once, under a filter that refuses them all.
 *
 * into CGROUP: starts a child in this cgroup, which writes "born" and runs cat.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CLIENTS 3
#define CALL_NUMBERS 451

static long must(long result)
{
	if (result < 0)
		err(1, "a call failed");
	return result;
}

static void reap(pid_t child, int options)
{
	int status;

	must(wait4(child, &status, options, NULL));
}

static void ask(const struct sockaddr_in *server, int turn)
{
	static const char request[] =
		"GET /\0\xff\"quoted\" HTTP/1.0\r\nHost: beyond the first bytes\r\n";
	const int fd = (int)must(socket(AF_INET, SOCK_STREAM, 0));
	char answer[64];

	must(nanosleep(&(struct timespec){ 0, 1000000L * (turn + 1) }, NULL));
	must(connect(fd, (const struct sockaddr *)server, sizeof(*server)));
	must(send(fd, request, sizeof(request) - 1 - 15 * (size_t)turn, 0));
	must(turn ? read(fd, answer, sizeof(answer))
		  : recvmsg(fd,
			    &(struct msghdr){ .msg_iov = &(struct iovec){ answer, sizeof(answer) },
					      .msg_iovlen = 1 },
			    0));
	_exit(turn);
}

static int serve(void)
{
	struct sockaddr_in own = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } }, peer;
	const int listener = (int)must(socket(AF_INET, SOCK_STREAM, 0));
	const struct iovec answer[] = { { (char[]){ "200 OK\n" }, 7 }, { (char[]){ "body" }, 4 } };
	socklen_t size = sizeof(own);
	char request[128];

	must(bind(listener, (struct sockaddr *)&own, size));
	must(listen(listener, CLIENTS));
	must(getsockname(listener, (struct sockaddr *)&own, &size));
	for (int turn = 0; turn < CLIENTS; turn++) {
		struct pollfd watched[]
			__attribute__((aligned(16))) = { { listener, POLLOUT | POLLPRI },
							 { listener, POLLIN } };
		const pid_t child = (pid_t)must(fork());
		int fd;

		if (!child)
			ask(&own, turn);
		must(turn ? poll(watched, 2, -1)
			  : ppoll(watched, 2, &(struct timespec){ 50, 7 }, NULL));
		fd = (int)must(accept(listener, (struct sockaddr *)&peer, &size));
		must(recv(fd, request, sizeof(request), 0));
		must(writev(fd, answer, 2));
		close(fd);
		reap(child, 0);
	}
	return 0;
}

static void on_signal(int signal)
{
	_exit(signal);
}

static int crash(void)
{
	enum {
		FAULT,
		ABORT,
		TERMINATE,
		KILL,
		HANDLE,
		STOP,
		WAYS
	};

	for (int way = 0; way < WAYS; way++) {
		const pid_t child = (pid_t)must(fork());
		char *volatile nowhere = (char *)0x10;

		if (child && way == STOP) {
			reap(child, WUNTRACED);
			kill(child, SIGKILL);
		}
		if (child) {
			reap(child, 0);
			continue;
		}
		if (way == FAULT)
			*nowhere = 0;
		if (way == ABORT)
			abort();
		signal(SIGUSR1, on_signal);
		kill(getpid(), way == TERMINATE ? SIGTERM
			       : way == KILL	? SIGKILL
			       : way == HANDLE	? SIGUSR1
						: SIGSTOP);
		_exit(1);
	}
	return 0;
}

/* Each mapping of the file is untouched at first. */
static void *map_anew(int fd)
{
	return mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0);
}

static int absent(const char *path)
{
	static const struct {
		struct timespec time;
		char text[8];
	} stored = { { 0, 4321 }, "hidden" };
	const int fd = (int)must(open(path, O_RDWR | O_CREAT, 0600));
	const int null = (int)must(open("/dev/null", O_WRONLY));
	const size_t text = sizeof(stored.time);

	must(pwrite(fd, &stored, sizeof(stored), 0));
	must(nanosleep(&(struct timespec){ 0, 1234 }, NULL));
	must(nanosleep(map_anew(fd), NULL));
	must(write(1, (char *)map_anew(fd) + text, 6));
	must(write(null, (char *)map_anew(fd) + text, 5));
	return execl("/bin/true", "true", (char *)map_anew(fd) + text, NULL);
}

static int astride(const char *program)
{
	/* Constants would lie in absent pages. As on a new program's stack, a variable follows. */
	char first[] = "first", second[] = "second", variable[] = "NAME=value";
	const char *const list[] = { program, first, second, NULL, variable, NULL };
	const size_t page = (size_t)getpagesize(), arguments = 3;

	for (size_t cut = 0; cut <= arguments + 1; cut++) {
		const pid_t child = (pid_t)must(fork());
		char **argv;

		if (child) {
			reap(child, 0);
			continue;
		}
		argv = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			    0);
		argv += page / sizeof(*argv) - (cut > arguments ? 2 : cut);
		memcpy(argv, list, cut > arguments ? 2 * sizeof(*argv) : sizeof(list));
		must(execv(program, argv));
	}
	return 0;
}

static int every_call(void)
{
	struct sock_filter refuse[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, refuse }));
	/* No ABI has a common call between these two, and x86's for uprobes pass every filter. */
	for (long number = 0; number < CALL_NUMBERS; number++)
		if (number != SYS_exit_group && (number < 335 || number > 423))
			syscall(number, 0L, 0L, 0L, 0L, 0L, 0L);
	_exit(0);
}

static int into(const char *cgroup)
{
	struct clone_args arguments = { .flags = CLONE_INTO_CGROUP,
					.exit_signal = SIGCHLD,
					.cgroup = (uint64_t)must(open(cgroup, O_PATH)) };
	const pid_t child = (pid_t)must(syscall(SYS_clone3, &arguments, sizeof(arguments)));

	if (!child) {
		must(write(1, "born", 4));
		return execlp("cat", "cat", NULL);
	}
	reap(child, 0);
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "serve") == 0)
		return serve();
	if (strcmp(mode, "crash") == 0)
		return crash();
	if (strcmp(mode, "every-call") == 0)
		return every_call();
	if (argc > 2 && strcmp(mode, "absent") == 0)
		return absent(argv[2]);
	if (argc > 2 && strcmp(mode, "astride") == 0)
		return astride(argv[2]);
	if (argc > 2 && strcmp(mode, "into") == 0)
		return into(argv[2]);
	errx(2, "see the top of daily-load.c for its usage");
}
