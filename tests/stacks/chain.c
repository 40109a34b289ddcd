/*
 * A program whose call chains and shares of time are known. It is also built as a library.
 *
 * usage: chain ROUNDS MODE...
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define STEPS 100000

static volatile unsigned long sink;
static long rounds;

static inline __attribute__((always_inline)) void spin(long steps)
{
	while (steps--)
		sink++;
}

FRAME static void heavy(void)
{
	spin(3 * STEPS);
}

FRAME static void light(void)
{
	spin(STEPS);
}

FRAME static void middle(void)
{
	heavy();
	light();
}

FRAME static void outer(void)
{
	/* Spelled in two parts, so that only the stack holds the whole. */
	char secret[64];

	snprintf(secret, sizeof(secret), "%s-%s", "password", getenv("SECRET"));
	for (long i = 0; i < rounds; i++)
		middle();
	sink += strlen(secret);
}

FRAME static void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 300000000 }, NULL);
}

/* The calls of getppid mark the places whose stacks the tests look at. */
FRAME static void mark(void)
{
	getppid();
}

FRAME void rust_new(void) __asm__("_RNvNtCs1234_5shelf4book4read");
FRAME void rust_old(void) __asm__("_ZN5shelf12Box$LT$T$GT$4open17h0123456789abcdefE");
FRAME void cxx(void) __asm__("_ZN5shelf4Book4findEi");
FRAME void plugin_entry(void);

void rust_new(void)
{
	mark();
}

void rust_old(void)
{
	rust_new();
}

void cxx(void)
{
	rust_old();
}

void plugin_entry(void)
{
	mark();
}

FRAME static void load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	((void (*)(void))dlsym(library, "plugin_entry"))();
	dlclose(library);
}

FRAME static void handler(int number)
{
	sink += (unsigned long)number;
	mark();
}

FRAME static void interrupted(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
}

FRAME static void deep(int levels)
{
	volatile char room[1000] = { 1 };

	if (levels)
		deep(levels - 1);
	else
		mark();
	sink += (unsigned long)room[0];
}

FRAME static void touch(void)
{
	*(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

FRAME static void *worker(void *unused)
{
	for (;;) {
		middle();
		mark();
		usleep(10000);
	}
	return unused;
}

/* Code with a frame pointer that calls its argument. */
FRAME static void compile(void)
{
#ifdef __x86_64__
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
	static const unsigned code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd,
					 0xd65f03c0 };
#endif
	char *place = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[40];
	FILE *map;

	memcpy(place, code, sizeof(code));
	__builtin___clear_cache(place, place + sizeof(code));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	fprintf(map, "%lx %zx JS:*compiled app.js:1\r\n", (unsigned long)place, sizeof(code));
	fclose(map);
	((void (*)(void (*)(void)))place)(mark);
}

int main(int argc, char **argv)
{
	struct timespec start, end;
	pthread_t thread;

	rounds = atol(argv[1]);
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 2; i < argc; i++) {
		const char *mode = argv[i];

		if (!strcmp(mode, "work"))
			outer();
		else if (!strcmp(mode, "nap"))
			nap();
		else if (!strcmp(mode, "stay"))
			sink += (unsigned long)read(STDIN_FILENO, &(char){ 0 }, 1);
		else if (!strcmp(mode, "names"))
			cxx();
		else if (!strcmp(mode, "signal"))
			interrupted();
		else if (!strcmp(mode, "deep"))
			deep(30);
		else if (!strcmp(mode, "touch"))
			touch();
		else if (!strcmp(mode, "jit"))
			compile();
		else if (!strcmp(mode, "thread"))
			return pthread_create(&thread, NULL, worker, NULL) || pause();
		else if (!strcmp(mode, "time") && !clock_gettime(CLOCK_MONOTONIC, &end))
			printf("took %ld\n", (end.tv_sec - start.tv_sec) * 1000000000 +
						     end.tv_nsec - start.tv_nsec);
		else
			load(mode);
	}
	return 0;
}
