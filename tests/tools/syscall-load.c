/*
 * syscall-load MODE: workloads whose system calls and page faults are known.
 *
 * threads: three threads that each work on a file of their own.
 *
 * descriptors: opens, duplicates, forks and runs itself again.
 *
 * faults FILE: touches pages, and prints their addresses and getrusage's counts.
 *
 * i386 FILE: writes a 32-bit x86 or ARM program that reads a byte, moves a page to 0x50000000,
 * touches it there, and prints "hi".
 *
 * busy: 200 threads that all make calls at once.
 *
 * uring: has io_uring close a descriptor, and then syncs that number.
 *
 * rename: one thread names another, which then writes the marker "by NAME".
 *
 * forks N: each of N children takes a name of its own and writes that marker.
 *
 * flood: stops its parent, and makes more calls than a small buffer holds.
 *
 * hidden: floods, makes a thread and receives a descriptor; then syncs both files for ever.
 *
 * idle FILE: seeks in FILE for ever, from two threads; prints the second's id.
 *
 * apart: as idle, but the first thread ends, and of two others one has descriptors of its own.
 *
 * remap FILE: moves memory to where FILE was mapped, and FILE elsewhere; touches both.
 *
 * relay COMMAND...: copies the command's output from a pseudo-terminal, as sshd does.
 *
 * latency FIFO: prints the median milliseconds until a call's line arrives there.
 */
#include <arpa/inet.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/io.h"

#define PAGE ((size_t)getpagesize())
#define TOUCHED 16
#define BUSY_CALLS 1500

static long must(long result)
{
	if (result < 0)
		err(1, "a call failed");
	return result;
}

static void *work_on_file(void *name)
{
	for (int i = 0; i < 5; i++) {
		const int fd = must(open(name, O_WRONLY | O_CREAT | O_APPEND, 0600));

		must(write(fd, "abc", 1 + i % 3));
		close(fd);
	}
	must(unlink(name));
	return NULL;
}

static int threads(void)
{
	char *names[] = { "one", "two", "three" };
	pthread_t ids[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&ids[i], NULL, work_on_file, names[i]);
	for (int i = 0; i < 3; i++)
		pthread_join(ids[i], NULL);
	return 0;
}

static void *run_again(void *self)
{
	execl(self, self, "after-exec", NULL);
	err(1, "exec");
}

static int descriptors(char *self)
{
	const struct sockaddr_in inet = { AF_INET, htons(9), { htonl(INADDR_LOOPBACK) } };
	const struct sockaddr_un local = { AF_UNIX, "/no/socket" };
	const int names = must(open("name", O_RDWR | O_CREAT, 0600));
	pthread_t thread;
	int ends[2];

	/* A path on a page that this task has never touched. */
	must(write(names, "untouched", 10));
	must(dup2(must(open(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, names, 0), O_CREAT, 0600)),
		  20));
	must(rename("name", "renamed"));
	if (access("", F_OK) == 0)
		return 1;
	must(dup3(20, 21, O_CLOEXEC));
	must(fcntl(20, F_DUPFD, 22));
	close(20);
	must(pipe(ends));
	must(dup2(ends[1], 23));
	must(dup2(must(socket(AF_INET, SOCK_DGRAM, 0)), 24));
	must(connect(24, (const struct sockaddr *)&inet, sizeof(inet)));
	if (connect(socket(AF_UNIX, SOCK_STREAM, 0), (const struct sockaddr *)&local,
		    sizeof(local)) == 0)
		return 1;
	if (must(fork()) == 0) {
		fdatasync(21);
		close(22);
		_exit(0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, run_again, self);
	return pthread_join(thread, NULL);
}

static int after_exec(void)
{
	for (int fd = 20; fd <= 24; fd++)
		fsync(fd);
	return 0;
}

void touch_pages(const volatile char *file, volatile char *memory);

/* Not static, so that it keeps its name. */
__attribute__((noinline)) void touch_pages(const volatile char *file, volatile char *memory)
{
	for (size_t i = 0; i < TOUCHED; i++)
		memory[i * PAGE] = file[i * 2 * PAGE];
}

static int faults(const char *path)
{
	const int fd = must(open(path, O_RDONLY));
	char *file = mmap(NULL, 2 * TOUCHED * PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
	char *memory = mmap(NULL, TOUCHED * PAGE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rusage before = { 0 }, after = { 0 };

	must(madvise(file, 2 * TOUCHED * PAGE, MADV_RANDOM));
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	getrusage(RUSAGE_SELF, &before);
	touch_pages(file, memory);
	getrusage(RUSAGE_SELF, &after);
	printf("%p %ld %ld\n", (void *)memory, after.ru_majflt - before.ru_majflt,
	       after.ru_minflt - before.ru_minflt);
	return 0;
}

static int write_i386_program(const char *path)
{
	enum {
		BASE = 0x8048000,
		CODE = sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr)
	};
#ifdef __aarch64__
	/* The same calls as below, each with its number in r7. */
	static const uint32_t code[] = {
		0xe52d0004, 0xe3a00000, 0xe1a0100d, 0xe3a02001, 0xe3a07003, 0xef000000, 0xe3a00000,
		0xe3a01a01, 0xe3a02003, 0xe3a03022, 0xe3e04000, 0xe3a05000, 0xe3a070c0, 0xef000000,
		0xe1a02001, 0xe3a03003, 0xe3a04205, 0xe3a070a3, 0xef000000, 0xe5c43000, 0xe3060968,
		0xe340000a, 0xe52d0004, 0xe3a00001, 0xe1a0100d, 0xe3a02003, 0xe3a07004, 0xef000000,
		0xe3a00007, 0xe3a07001, 0xef000000,
	};
	const Elf32_Half machine = EM_ARM;
	const Elf32_Word flags = EF_ARM_EABI_VER5;
#else
	static const char code[] =
		/* push eax; read(0, esp, 1) */
		"\x50\x89\xe1\x6a\x03\x58\x31\xdb\x6a\x01\x5a\xcd\x80"
		/* mmap2(0, 4096, READ | WRITE, PRIVATE | ANONYMOUS, -1, 0) */
		"\xb8\xc0\0\0\0\xb9\0\x10\0\0\x6a\x03\x5a\x6a\x22\x5e\x83\xcf\xff\x31\xed\xcd\x80"
		/* mremap(eax, 4096, 4096, MAYMOVE | FIXED, edi = 0x50000000); *edi = 1 */
		"\x89\xc3\xb8\xa3\0\0\0\x89\xca\x6a\x03\x5e\xbf\0\0\0\x50\xcd\x80\xc6\x07\x01"
		/* push "hi\n"; write(1, esp, 3); exit(7) */
		"\x68hi\n\0\x89\xe1\x6a\x04\x58\x6a\x01\x5b\x6a\x03\x5a\xcd\x80"
		"\x6a\x01\x58\x6a\x07\x5b\xcd\x80";
	const Elf32_Half machine = EM_386;
	const Elf32_Word flags = 0;
#endif
	const Elf32_Ehdr header = {
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
		ET_EXEC,
		machine,
		EV_CURRENT,
		BASE + CODE,
		sizeof(Elf32_Ehdr),
		.e_flags = flags,
		.e_ehsize = sizeof(Elf32_Ehdr),
		.e_phentsize = sizeof(Elf32_Phdr),
		.e_phnum = 1,
	};
	const Elf32_Phdr segment = {
		PT_LOAD, 0, BASE, BASE, CODE + sizeof(code), CODE + sizeof(code), PF_R | PF_X, PAGE,
	};
	const int fd = must(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755));

	return tc_write_all(fd, &header, sizeof(header)) ||
	       tc_write_all(fd, &segment, sizeof(segment)) || tc_write_all(fd, code, sizeof(code));
}

static void seek_on_cpu(int fd, int cpu, long first, long count)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
	for (long offset = first; offset < first + count; offset++)
		lseek(fd, offset, SEEK_SET);
}

/* Each seek's result is its argument, so a wrong pair shows. */
static int flood(void)
{
	const int fd = must(open("flood", O_RDWR | O_CREAT, 0600));

	kill(getppid(), SIGSTOP);
	for (long round = 0; round < 20; round++)
		seek_on_cpu(fd, round % 2, 1000 * round, round % 2 ? 500 : 3);
	kill(getppid(), SIGCONT);
	return 0;
}

static void *sync_for_ever(void *fd)
{
	while (usleep(50000) == 0)
		fsync(*(int *)fd);
	return NULL;
}

/* The flood drives the thread's birth out of the buffer. No call names the copy's path. */
static int hidden(void)
{
	int early = must(open("early", O_RDWR | O_CREAT, 0600)), copy;
	pthread_t thread;

	seek_on_cpu(early, 1, 0, 1);
	kill(getppid(), SIGSTOP);
	pthread_create(&thread, NULL, sync_for_ever, &early);
	flood();
	copy = must(syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, getpid(), 0),
			    must(open("copied", O_RDWR | O_CREAT, 0600)), 0));
	return sync_for_ever(&copy) != NULL;
}

static void *seek_for_ever(void *fd)
{
	if (gettid() != getpid())
		dprintf(STDOUT_FILENO, "%d\n", gettid());
	while (usleep(50000) == 0)
		lseek(*(int *)fd, 0, SEEK_SET);
	return NULL;
}

static int idle(const char *path)
{
	int fd = must(open(path, O_RDONLY));
	pthread_t thread;

	pthread_create(&thread, NULL, seek_for_ever, &fd);
	return seek_for_ever(&fd) != NULL;
}

static void *seek_apart(void *fd)
{
	must(unshare(CLONE_FILES));
	must(dup2(must(open("own", O_RDWR | O_CREAT, 0600)), *(int *)fd));
	return seek_for_ever(fd);
}

static int apart(void)
{
	static int fd;
	pthread_t thread;

	fd = must(open("shared", O_RDWR | O_CREAT, 0600));
	pthread_create(&thread, NULL, sync_for_ever, &fd);
	pthread_create(&thread, NULL, seek_apart, &fd);
	pthread_exit(NULL);
}

static int remap(const char *path)
{
	const size_t size = 2 * TOUCHED * PAGE;
	const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS, to = MREMAP_MAYMOVE | MREMAP_FIXED;
	char *file = mmap(NULL, PAGE + size, PROT_READ, MAP_PRIVATE, must(open(path, O_RDONLY)), 0);
	char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, anonymous, -1, 0);
	char *moved = mremap(file + PAGE, size, size, to, mmap(NULL, size, 0, anonymous, -1, 0));

	memory = mremap(memory, PAGE, size, to, file + PAGE);
	touch_pages(moved, memory);
	printf("%p\n", (void *)memory);
	return 0;
}

static void *call_and_call(void *barrier)
{
	pthread_barrier_wait(barrier);
	for (int i = 0; i < BUSY_CALLS; i++)
		getppid();
	return NULL;
}

static int busy(void)
{
	pthread_barrier_t barrier;
	pthread_t ids[200];

	pthread_barrier_init(&barrier, NULL, TC_COUNT(ids));
	for (size_t i = 0; i < TC_COUNT(ids); i++)
		pthread_create(&ids[i], NULL, call_and_call, &barrier);
	for (size_t i = 0; i < TC_COUNT(ids); i++)
		pthread_join(ids[i], NULL);
	return 0;
}

static int uring(void)
{
	struct io_uring_params ring = { 0 };
	const int fd = must(open("closed", O_RDWR | O_CREAT, 0600));
	const int ring_fd = must(syscall(SYS_io_uring_setup, 1, &ring));
	char *queue =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, IORING_OFF_SQES);

	must(fsync(fd));
	*entry = (struct io_uring_sqe){ .opcode = IORING_OP_CLOSE, .fd = fd };
	*(volatile uint32_t *)(queue + ring.sq_off.tail) = 1;
	must(syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	return fsync(fd) == 0;
}

static void write_own_name(void)
{
	char name[16];

	prctl(PR_GET_NAME, name);
	dprintf(must(open("/sys/kernel/tracing/trace_marker", O_WRONLY)), "by %s\n", name);
}

static void *write_name_when_told(void *barrier)
{
	pthread_barrier_wait(barrier);
	write_own_name();
	return sync_for_ever(&(int){ -1 });
}

/* It goes on until it is killed: on some kernels only /proc tells which thread was named. */
static int rename_thread(void)
{
	pthread_barrier_t barrier;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, write_name_when_told, &barrier);
	pthread_setname_np(thread, "worker");
	write_own_name();
	pthread_barrier_wait(&barrier);
	return pause();
}

static int forks(long count)
{
	char name[16];

	for (long i = 0; i < count; i++) {
		if (must(fork()) == 0) {
			snprintf(name, sizeof(name), "child%ld", i);
			prctl(PR_SET_NAME, name);
			write_own_name();
			_exit(0);
		}
		wait(NULL);
	}
	return 0;
}

static int relay(char **command)
{
	char bytes[4096];
	int terminal, status;
	ssize_t size;

	if (must(forkpty(&terminal, NULL, NULL, NULL)) == 0)
		must(execvp(command[0], command));
	while ((size = read(terminal, bytes, sizeof(bytes))) > 0)
		must(tc_write_all(STDOUT_FILENO, bytes, size));
	wait(&status);
	return status != 0;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int latency(const char *path)
{
	const int fd = must(open(path, O_RDONLY));
	uint64_t times[21];
	char line[4096];

	for (size_t i = 0; i < TC_COUNT(times); i++) {
		usleep(3000 * i);
		times[i] = tc_monotonic_ns();
		getppid();
		must(read(fd, line, sizeof(line)));
		times[i] = tc_monotonic_ns() - times[i];
	}
	qsort(times, TC_COUNT(times), sizeof(*times), compare_times);
	printf("%d\n", (int)(times[TC_COUNT(times) / 2] / TC_NS_PER_MS));
	return 0;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "threads") == 0)
		return threads();
	if (strcmp(mode, "descriptors") == 0)
		return descriptors(argv[0]);
	if (strcmp(mode, "after-exec") == 0)
		return after_exec();
	if (strcmp(mode, "flood") == 0)
		return flood();
	if (strcmp(mode, "hidden") == 0)
		return hidden();
	if (strcmp(mode, "apart") == 0)
		return apart();
	if (strcmp(mode, "busy") == 0)
		return busy();
	if (strcmp(mode, "uring") == 0)
		return uring();
	if (strcmp(mode, "rename") == 0)
		return rename_thread();
	if (argc > 2 && strcmp(mode, "forks") == 0)
		return forks(strtol(argv[2], NULL, 10));
	if (argc > 2 && strcmp(mode, "remap") == 0)
		return remap(argv[2]);
	if (argc > 2 && strcmp(mode, "faults") == 0)
		return faults(argv[2]);
	if (argc > 2 && strcmp(mode, "i386") == 0)
		return write_i386_program(argv[2]);
	if (argc > 2 && strcmp(mode, "idle") == 0)
		return idle(argv[2]);
	if (argc > 2 && strcmp(mode, "relay") == 0)
		return relay(argv + 2);
	if (argc > 2 && strcmp(mode, "latency") == 0)
		return latency(argv[2]);
	errx(2, "see the top of syscall-load.c for its usage");
}
