/*
 * churn-descriptors: for ever, brief threads replace each other's descriptors while the first one
 * forks. The files are named by numbers, and each seek goes to its own file's number, so a tracer
 * that shows a wrong path gives itself away.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/io.h"

#define SLOTS 8
#define FILES 50
#define STEPS 400

static struct slot {
	pthread_mutex_t lock;
	int fd, file;
} slots[SLOTS];
static int own_pidfd;
static unsigned seeds;

enum way {
	BY_OPEN,
	BY_DUP2,
	BY_COPY, /* which tells no path */
	WAYS
};

static void replace(struct slot *slot, enum way way, int file)
{
	char name[16];
	int fd;

	if (slot->fd && way != BY_DUP2)
		tc_close(&slot->fd);
	snprintf(name, sizeof(name), "%d", slot->file = file);
	fd = open(name, O_RDWR | O_CREAT, 0600);
	if (way == BY_DUP2 && slot->fd)
		dup2(fd, slot->fd);
	else if (way == BY_COPY)
		slot->fd = syscall(SYS_pidfd_getfd, own_pidfd, fd, 0);
	else
		slot->fd = tc_take_fd(&fd);
	tc_close(&fd);
}

static void *churn(void *unused)
{
	unsigned seed = __atomic_add_fetch(&seeds, 1, __ATOMIC_RELAXED);

	for (int step = 0; step < STEPS; step++) {
		struct slot *slot = &slots[rand_r(&seed) % SLOTS];
		const int choice = rand_r(&seed) % 10;

		pthread_mutex_lock(&slot->lock);
		if (choice < WAYS)
			replace(slot, choice, rand_r(&seed) % FILES);
		else if (slot->fd)
			lseek(slot->fd, slot->file, SEEK_SET);
		pthread_mutex_unlock(&slot->lock);
		if (choice == WAYS)
			usleep(300);
	}
	return unused;
}

static void *keep_spawning(void *unused)
{
	for (pthread_t thread; pthread_create(&thread, NULL, churn, NULL) == 0;)
		pthread_join(thread, NULL);
	return unused;
}

/* A child asks /proc what it has inherited. */
static void seek_in_all(void)
{
	for (int fd = own_pidfd + 1; fd <= own_pidfd + SLOTS + 2; fd++) {
		char link[32], path[256] = "";

		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		if (readlink(link, path, sizeof(path) - 1) > 0)
			lseek(fd, strtol(basename(path), NULL, 10), SEEK_SET);
	}
}

int main(void)
{
	pthread_t thread;

	own_pidfd = syscall(SYS_pidfd_open, getpid(), 0);
	for (int i = 0; i < SLOTS; i++)
		pthread_mutex_init(&slots[i].lock, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&thread, NULL, keep_spawning, NULL);
	do {
		churn(NULL);
		if (fork() == 0) {
			seek_in_all();
			_exit(0);
		}
	} while (wait(NULL) > 0);
	return 1;
}
