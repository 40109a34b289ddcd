/*
 * Workloads in which one delay has a known cause. All threads share the last CPU.
 * usage: plant-delay SCENARIO [ARGUMENT]
 * It needs only libc, so that it can be linked statically for a virtual machine.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS INT64_C(1000000)
#define SECOND (1000 * MS)
#define PERIOD (10 * MS)
#define CYCLES 16
#define PLANTED_CYCLE 8
/* Far above the noise of an emulated machine. */
#define PLANTED (200 * MS)

static const char *argument;
static sem_t hog_go, logger_go, decoder_go, writer_go, answered;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int timer;
static bool is_planted;

static void check(bool ok, const char *what)
{
	if (ok)
		return;
	perror(what);
	exit(1);
}

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec timespec_of(int64_t time)
{
	return (struct timespec){ time / SECOND, time % SECOND };
}

static void spin(int64_t length)
{
	for (const int64_t end = now() + length; now() < end;)
		continue;
}

static void rest(int64_t length)
{
	const struct timespec time = timespec_of(length);

	nanosleep(&time, NULL);
}

/* PRIORITY is that of SCHED_FIFO, or 0 for an ordinary task. */
static void become(const char *name, int priority)
{
	prctl(PR_SET_NAME, name);
	check(!sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER,
				  &(struct sched_param){ .sched_priority = priority }),
	      "sched_setscheduler");
}

struct thread {
	const char *name;
	int priority;
	sem_t *go;
	void (*work)(void);
};

static void *serve(void *pointer)
{
	const struct thread *thread = pointer;

	become(thread->name, thread->priority);
	sem_post(&answered);
	while (!thread->go || !sem_wait(thread->go))
		thread->work();
	return NULL;
}

/* The thread does WORK at each post of GO, or without end if that is NULL. */
static void start(const char *name, int priority, sem_t *go, void (*work)(void))
{
	struct thread *thread = malloc(sizeof(*thread));
	pthread_t id;

	check(thread, "malloc");
	*thread = (struct thread){ name, priority, go, work };
	check(!(errno = pthread_create(&id, NULL, serve, thread)), "pthread_create");
	sem_wait(&answered);
}

static void control(int cycles, void (*work)(int cycle))
{
	become("control", 80);
	for (int cycle = 0; cycle < cycles; cycle++) {
		rest(PERIOD);
		is_planted = cycle == PLANTED_CYCLE;
		work(cycle);
	}
	rest(PERIOD);
}

static void hog(void)
{
	spin(PLANTED);
}

static void compute(int cycle)
{
	(void)cycle;
	spin(MS / 10);
}

static void calm(void)
{
	control(argument ? (int)strtol(argument, NULL, 10) : CYCLES, compute);
}

static void hog_soon(void)
{
	rest(PERIOD / 2);
	hog();
}

static void release_hog(int cycle)
{
	compute(cycle);
	if (is_planted)
		sem_post(&hog_go);
}

static void higher_priority(void)
{
	start("hog", 90, &hog_go, hog_soon);
	control(CYCLES, release_hog);
}

/* On a host, this takes the CPU from a guest. */
static void steal(void)
{
	become("hog", 90);
	spin(4 * PLANTED);
}

static void log_under_lock(void)
{
	pthread_mutex_lock(&mutex);
	sem_post(&hog_go);
	spin(MS);
	pthread_mutex_unlock(&mutex);
}

static void use_lock(int cycle)
{
	pthread_mutex_lock(&mutex);
	compute(cycle);
	pthread_mutex_unlock(&mutex);
	if (is_planted)
		sem_post(&logger_go);
}

static void inversion(void)
{
	start("hog", 50, &hog_go, hog);
	start("logger", 10, &logger_go, log_under_lock);
	control(CYCLES, use_lock);
}

static void decode(void)
{
	if (is_planted && !argument)
		rest(PLANTED);
	sem_post(&writer_go);
}

static void store(void)
{
	static const char block[4096];

	if (is_planted && argument) {
		const int device = open(argument, O_WRONLY);

		check(device >= 0 && write(device, block, sizeof(block)) > 0 && !fsync(device),
		      argument);
	}
	sem_post(&answered);
}

static void mark(const char *text)
{
	static int marker;

	if (!marker)
		marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY);
	/* It fails while nothing is traced. */
	if (write(marker, text, strlen(text)) < 0)
		return;
}

static void make_frame(int cycle)
{
	mark("frame start");
	compute(cycle);
	sem_post(&decoder_go);
	sem_wait(&answered);
	mark("frame done");
}

/* With a device, its writer syncs that once. Without, its decoder sleeps once. */
static void pipeline(void)
{
	start("decoder", 70, &decoder_go, decode);
	start("writer", 60, &writer_go, store);
	control(CYCLES, make_frame);
}

static void arm(void)
{
	timerfd_settime(timer, 0, &(struct itimerspec){ .it_value = timespec_of(PLANTED) }, NULL);
}

static void await_timer(int cycle)
{
	uint64_t expiries;

	compute(cycle);
	if (!is_planted)
		return;
	mark("wait start");
	sem_post(&logger_go);
	check(read(timer, &expiries, sizeof(expiries)) > 0, "read");
	mark("wait done");
}

static void timer_over_innocent(void)
{
	timer = timerfd_create(CLOCK_MONOTONIC, 0);
	start("armer", 70, &logger_go, arm);
	become("control", 80);
	start("innocent", 0, NULL, hog);
	control(CYCLES, await_timer);
}

static void quota(void)
{
	const int group = open(argument ? argument : "", O_WRONLY);

	become("control", 0);
	check(write(group, "0", 1) == 1, "cgroup.procs");
	spin(3 * PLANTED);
}

static void work_and_rest(void)
{
	spin(3 * MS);
	rest(2 * MS);
}

/* Prints its pid, and the kernel's count of its time on a CPU and waiting for one. */
static void schedstat(void)
{
	char text[128] = "";

	start("rival", 0, NULL, hog);
	if (fork()) {
		wait(NULL);
		return;
	}
	become("control", 0);
	for (int cycle = 0; cycle < 100; cycle++)
		work_and_rest();
	check(read(open("/proc/self/schedstat", O_RDONLY), text, sizeof(text) - 1) > 0,
	      "schedstat");
	mark("schedstat read");
	dprintf(STDOUT_FILENO, "%d %s", getpid(), text);
	_exit(0);
}

static void answer(void)
{
	sem_post(&answered);
}

static void wake_and_hog(void)
{
	sem_post(&logger_go);
	hog();
}

/* So many wake-ups of `control`, of which the middle one is late. */
static void spike(void)
{
	const long count = argument ? strtol(argument, NULL, 10) : 1000;

	start("control", 80, &logger_go, answer);
	start("hog", 90, &hog_go, wake_and_hog);
	become("driver", 0);
	for (long i = 0; i < count; i++) {
		sem_post(i == count / 2 ? &hog_go : &logger_go);
		sem_wait(&answered);
	}
}

static void *end_at_once(void *nothing)
{
	return nothing;
}

/* More tasks than a histogram holds at first. */
static void churn(void)
{
	become("control-churn", 0);
	for (long left = argument ? strtol(argument, NULL, 10) : 0; left > 0; left--) {
		pthread_t id;

		check(!(errno = pthread_create(&id, NULL, end_at_once, NULL)), "pthread_create");
		pthread_join(id, NULL);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "calm", calm },
		{ "hog", higher_priority },
		{ "inversion", inversion },
		{ "pipeline", pipeline },
		{ "timer", timer_over_innocent },
		{ "quota", quota },
		{ "schedstat", schedstat },
		{ "spike", spike },
		{ "churn", churn },
		{ "steal", steal },
	};
	sem_t *const semaphores[] = { &hog_go, &logger_go, &decoder_go, &writer_go, &answered };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((size_t)sysconf(_SC_NPROCESSORS_ONLN) - 1, &cpus);
	check(!sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
	for (size_t i = 0; i < sizeof(semaphores) / sizeof(void *); i++)
		sem_init(semaphores[i], 0, 0);
	argument = argc > 2 ? argv[2] : NULL;
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			scenarios[i].run();
			return 0;
		}
	}
	fputs("plant-delay: no such scenario\n", stderr);
	return 2;
}
