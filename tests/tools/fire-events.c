/*
 * fire-events system | network | machine | files DIR...
 *
 * Makes the kernel fire as many kinds of event as one process can. Many calls are meant to fail,
 * and none is checked: whoever runs this counts the kinds that appeared. For test guests only.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <linux/kvm.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#include "base/common.h"

#pragma GCC diagnostic ignored "-Wunused-result"

static _Alignas(4096) char block[1 << 16];

static char *map(size_t size, int flags, int fd, off_t offset)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, offset);

	if (memory == MAP_FAILED) {
		perror("mmap");
		exit(1);
	}
	return memory;
}

static void use_memory(void)
{
	const size_t size = 4 << 20;
	char *memory = map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_HUGEPAGE);
	memory[size / 2] = memory[0] = 1;
	mprotect(memory + size / 2, 4096, PROT_READ);
	madvise(memory, 4096, MADV_PAGEOUT);
	mlock(memory, 4096);
	munmap(memory, size);
}

static void use_ring(void)
{
	struct io_uring_params ring = { 0 };
	const int fd = (int)syscall(SYS_io_uring_setup, 4, &ring);
	struct io_uring_sqe *requests;
	char *queue;

	if (fd < 0)
		return;
	queue = map(4096, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	requests = (void *)map(4096, MAP_SHARED, fd, IORING_OFF_SQES);
	requests[0] = (struct io_uring_sqe){ .opcode = IORING_OP_NOP, .flags = IOSQE_IO_LINK };
	requests[1] = (struct io_uring_sqe){ .opcode = IORING_OP_FSYNC, .fd = 1 };
	requests[2] = (struct io_uring_sqe){ .opcode = 200 };
	for (uint32_t i = 0; i < 3; i++)
		((uint32_t *)(queue + ring.sq_off.array))[i] = i;
	*(uint32_t *)(queue + ring.sq_off.tail) = 3;
	syscall(SYS_io_uring_enter, fd, 3, 3, IORING_ENTER_GETEVENTS, NULL, 0);
	syscall(SYS_io_uring_register, fd, IORING_UNREGISTER_FILES, NULL, 0);
}

static void use_system(void)
{
	const struct itimerspec soon = { .it_value.tv_nsec = 1000000 };
	const int timer = timerfd_create(CLOCK_BOOTTIME_ALARM, 0);
	cpu_set_t cpus;

	use_memory();
	use_ring();
	signal(SIGALRM, SIG_IGN);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 100 }, NULL);
	timerfd_settime(timer, 0, &soon, NULL);
	read(timer, block, 8);
	syscall(SYS_futex, block + 64, FUTEX_WAIT, 0, &soon.it_value, NULL, 0);
	for (size_t cpu = 0; cpu < 2; cpu++) {
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		sched_setaffinity(0, sizeof(cpus), &cpus);
	}
	if (fork() == 0) {
		unshare(CLONE_NEWNS | CLONE_NEWUTS);
		raise(SIGTERM);
	}
	wait(NULL);
}

static void converse(const void *address, socklen_t size, int type, int protocol)
{
	const int family = ((const struct sockaddr *)address)->sa_family;
	const int server = socket(family, type, protocol), client = socket(family, type, protocol);
	const int refused = socket(family, type, protocol);
	int peer = server;

	(void)connect(refused, address, size);
	if (bind(server, address, size) || (type == SOCK_STREAM && listen(server, 1)) ||
	    connect(client, address, size))
		return;
	if (type == SOCK_STREAM)
		peer = accept(server, NULL, NULL);
	for (int i = 0; i < 3; i++) {
		write(client, block, 30000);
		read(peer, block, sizeof(block));
	}
	/* Unread data turns the close into a reset. */
	write(client, block, 1);
	close(peer);
	close(client);
}

static void use_network(void)
{
	const int protocols[] = { IPPROTO_TCP, IPPROTO_UDP, IPPROTO_SCTP, IPPROTO_MPTCP };

	for (size_t i = 0; i < TC_COUNT(protocols); i++) {
		const int type = protocols[i] == IPPROTO_UDP ? SOCK_DGRAM : SOCK_STREAM;
		const struct sockaddr_in four = { AF_INET,
						  htons(7000 + i),
						  { htonl(INADDR_LOOPBACK) } };
		const struct sockaddr_in6 six = { AF_INET6, htons(7100 + i), 0,
						  IN6ADDR_LOOPBACK_INIT };

		converse(&four, sizeof(four), type, protocols[i]);
		converse(&six, sizeof(six), type, protocols[i]);
	}
}

static void use_machine(void)
{
#ifdef __x86_64__
	/*
	 * cpuid; in and out at port 0x80; rdmsr; a store and a load beyond the memory; vmmcall; hlt
	 */
	static const char code[] = "\x0f\xa2\xe4\x80\xe6\x80\xb9\x10\x00\x0f\x32"
				   "\xa3\x00\x90\xa1\x02\x90\x0f\x01\xd9\xf4";
	const int machine = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	struct kvm_userspace_memory_region memory = { .memory_size = sizeof(block) / 2,
						      .userspace_addr = (uintptr_t)block };
	struct kvm_sregs segments;
	const struct kvm_run *state;
	int cpu;

	memcpy(block, code, sizeof(code));
	ioctl(machine, KVM_SET_USER_MEMORY_REGION, &memory);
	cpu = ioctl(machine, KVM_CREATE_VCPU, 0);
	state = (void *)map(4096, MAP_SHARED, cpu, 0);
	ioctl(cpu, KVM_GET_SREGS, &segments);
	segments.cs.base = segments.cs.selector = 0;
	ioctl(cpu, KVM_SET_SREGS, &segments);
	ioctl(cpu, KVM_SET_REGS, &(struct kvm_regs){ .rflags = 2, .rsp = 0x2000 });
	for (int exits = 0; exits < 20 && state->exit_reason != KVM_EXIT_HLT; exits++)
		ioctl(cpu, KVM_RUN, 0);
#endif
}

static void use_file(int fd)
{
	struct flock lock = { .l_type = F_WRLCK, .l_len = 10 };
	char *mapped;

	write(fd, block, sizeof(block));
	fsync(fd);
	fallocate(fd, 0, 0, 1 << 20);
	fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 4096, 8192);
	fallocate(fd, FALLOC_FL_ZERO_RANGE, 20000, 9000);
	fallocate(fd, FALLOC_FL_COLLAPSE_RANGE, 0, 4096);
	fallocate(fd, FALLOC_FL_INSERT_RANGE, 0, 4096);
	mapped = map(8192, MAP_SHARED, fd, 0);
	mapped[5000] = 1;
	msync(mapped, 8192, MS_SYNC);
	munmap(mapped, 8192);
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	pread(fd, block, sizeof(block), 0);
	lseek(fd, 0, SEEK_HOLE);
	fcntl(fd, F_SETFL, O_DIRECT);
	pwrite(fd, block, 8192, 1 << 21);
	pread(fd, block, 8192, 1 << 21);
	fcntl(fd, F_SETLK, &lock);
	fcntl(fd, F_SETLEASE, F_WRLCK);
	flock(fd, LOCK_EX);
	fsetxattr(fd, "user.small", block, 10, 0);
	fsetxattr(fd, "user.large", block, 3000, 0);
	flistxattr(fd, block, 100);
	fremovexattr(fd, "user.large");
	fchmod(fd, 0640);
	ftruncate(fd, 5000);
}

static void use_folder(const char *path)
{
	const int dir = open(path, O_RDONLY),
		  fd = openat(dir, "a \"file\"", O_RDWR | O_CREAT, 0600);

	use_file(fd);
	close(fd);
	mkdirat(dir, "folder", 0700);
	linkat(dir, "a \"file\"", dir, "folder/link", 0);
	symlinkat("folder/link", dir, "symbolic");
	readlinkat(dir, "symbolic", block, 100);
	renameat(dir, "a \"file\"", dir, "renamed");
	syscall(SYS_getdents64, dir, block, sizeof(block));
	syncfs(dir);
	unlinkat(dir, "renamed", 0);
	unlinkat(dir, "folder/link", 0);
	unlinkat(dir, "folder", AT_REMOVEDIR);
	syncfs(dir);
	ioctl(dir, FITRIM, &(struct fstrim_range){ .len = 8 << 20 });
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	if (strcmp(what, "system") == 0)
		use_system();
	else if (strcmp(what, "network") == 0)
		use_network();
	else if (strcmp(what, "machine") == 0)
		use_machine();
	else if (strcmp(what, "files") != 0)
		return 2;
	for (int i = 2; i < argc; i++)
		use_folder(argv[i]);
	return 0;
}
