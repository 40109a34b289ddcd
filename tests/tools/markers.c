/*
 * Writes numbered markers on every CPU, and checks them in the text of a report.
 *
 * usage: markers write [-n PER_CPU] [-B INSTANCE] [-p PAUSE_US] [-w] [-c COUNT_FILE]
 *        markers check [-n PER_CPU] [-C CPUS] [-l] [-t] [-g] [-c COUNT_FILE] <REPORT
 *
 * write: one thread for each CPU writes "marker CPU NUMBER" to trace_marker, numbering from 0. It
 * stops after PER_CPU (default 1000; 0 is no limit) or once tracing is off. COUNT_FILE holds at
 * every moment how many each CPU has written, whatever kills the writer. -w waits for tracing to
 * come on.
 *
 * check: each CPU's markers must come in order, on that CPU, each exactly once. If PER_CPU or
 * COUNT_FILE is given, they must be all that were written. -l allows gaps where the report shows
 * a loss on that CPU, of just that size if it gives one; -t allows the first ones to be missing; -g
 * allows one gap of up to a pipeful. It prints "received R missing M".
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_CPUS 1024
#define USAGE 2
#define PIPEFUL_OF_MARKERS (1024 * 1024 / 32)

static struct {
	uint64_t per_cpu;
	bool has_per_cpu, losses, tail, gap, wait;
	unsigned cpus, pause_us;
	const char *instance, *count_file;
} given = { .per_cpu = 1000 };

static volatile uint64_t *written;
static int marker_fd;

static int map_counts(void)
{
	const size_t size = MOST_CPUS * sizeof(*written);
	const int fd = given.count_file ? open(given.count_file, O_RDWR | O_CREAT, 0644) : -1;

	if (given.count_file && (fd < 0 || ftruncate(fd, (off_t)size))) {
		perror(given.count_file);
		return -1;
	}
	written = mmap(NULL, size, PROT_READ | PROT_WRITE,
		       MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	return written == MAP_FAILED ? -1 : 0;
}

static void *write_on_cpu(void *argument)
{
	const unsigned cpu = *(const unsigned *)argument;
	char text[64];

	for (uint64_t number = 0; !given.per_cpu || number < given.per_cpu; number++) {
		const int size =
			snprintf(text, sizeof(text), "marker %u %" PRIu64 "\n", cpu, number);

		while (write(marker_fd, text, (size_t)size) != size) {
			if (number || !given.wait)
				return NULL;
			usleep(1000);
		}
		written[cpu] = number + 1;
		if (given.pause_us)
			usleep(given.pause_us);
	}
	return NULL;
}

static int write_markers(void)
{
	static pthread_t threads[MOST_CPUS];
	static unsigned numbers[MOST_CPUS];
	char path[512];
	int status = 0;

	snprintf(path, sizeof(path), "/sys/kernel/tracing/%s%s/trace_marker",
		 given.instance ? "instances/" : ".", given.instance ? given.instance : "");
	marker_fd = open(path, O_WRONLY);
	if (marker_fd < 0) {
		perror(path);
		return 1;
	}
	for (unsigned cpu = 0; cpu < given.cpus; cpu++) {
		pthread_attr_t attributes;
		cpu_set_t only;

		CPU_ZERO(&only);
		CPU_SET(cpu, &only);
		numbers[cpu] = cpu;
		written[cpu] = 0;
		pthread_attr_init(&attributes);
		pthread_attr_setaffinity_np(&attributes, sizeof(only), &only);
		if (pthread_create(&threads[cpu], &attributes, write_on_cpu, &numbers[cpu]))
			return 1;
	}
	for (unsigned cpu = 0; cpu < given.cpus; cpu++) {
		pthread_join(threads[cpu], NULL);
		status |= given.per_cpu && written[cpu] != given.per_cpu;
	}
	return status;
}

struct tally {
	uint64_t next, received;
	uint64_t loss_shown; /* since the last marker */
	bool loss_uncounted;
};

static bool is_excused(const struct tally *tally, uint64_t gap)
{
	if (!gap || (given.tail && !tally->received))
		return true;
	if (given.gap && gap <= PIPEFUL_OF_MARKERS) {
		given.gap = false;
		return true;
	}
	return given.losses && (tally->loss_uncounted || tally->loss_shown == gap);
}

/* "CPU:1 [34 EVENTS DROPPED]", or the same without the number. */
static void note_loss(struct tally *tallies, const char *line)
{
	const char *at = strstr(line, "CPU:");
	char *rest;
	const unsigned long cpu = at ? strtoul(at + 4, &rest, 10) : MOST_CPUS;
	uint64_t count;

	if (cpu >= MOST_CPUS)
		return;
	count = strtoull(rest + strspn(rest, " ["), NULL, 10);
	tallies[cpu].loss_shown += count;
	tallies[cpu].loss_uncounted |= !count;
}

static bool note_marker(struct tally *tallies, const char *line, const char *marker)
{
	const char *column = strstr(line, " [");
	char *rest;
	const unsigned long cpu = strtoul(marker, &rest, 10);
	const uint64_t number = strtoull(rest, NULL, 10);
	struct tally *tally = &tallies[cpu % MOST_CPUS];

	if (cpu >= given.cpus || !column || strtoul(column + 2, NULL, 10) != cpu ||
	    number < tally->next || !is_excused(tally, number - tally->next)) {
		printf("expected number %" PRIu64 " on its own CPU, but read: %s", tally->next,
		       line);
		return false;
	}
	*tally = (struct tally){ .next = number + 1, .received = tally->received + 1 };
	return true;
}

/* The last marker may have been under way when the writer was killed, or tracing went off. */
static bool is_complete(const struct tally *tally, unsigned cpu, uint64_t *total)
{
	*total = given.count_file ? written[cpu] : given.has_per_cpu ? given.per_cpu : tally->next;
	if (given.count_file && (tally->next == *total + 1 || tally->next + 1 == *total))
		*total = tally->next;
	if (tally->next == *total ||
	    (tally->next < *total && tally->received && is_excused(tally, *total - tally->next)))
		return true;
	printf("CPU %u wrote %" PRIu64 " markers, but they end at %" PRIu64 "\n", cpu, *total,
	       tally->next);
	return false;
}

static int check_markers(void)
{
	static struct tally tallies[MOST_CPUS];
	uint64_t received = 0, missing = 0, total;
	char line[4096];
	bool good = true;

	while (fgets(line, sizeof(line), stdin)) {
		const char *marker = strstr(line, ": marker ");

		if (marker && !note_marker(tallies, line, marker + strlen(": marker ")))
			return 1;
		if (strstr(line, "EVENTS DROPPED]"))
			note_loss(tallies, line);
	}
	for (unsigned cpu = 0; cpu < given.cpus; cpu++) {
		good &= is_complete(&tallies[cpu], cpu, &total);
		received += tallies[cpu].received;
		missing += total - tallies[cpu].received;
	}
	printf("received %" PRIu64 " missing %" PRIu64 "\n", received, missing);
	return !good;
}

int main(int argc, char **argv)
{
	int option;

	given.cpus = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
	while ((option = getopt(argc, argv, "n:B:p:c:C:ltgw")) != -1) {
		if (option == '?')
			return USAGE;
		given.has_per_cpu |= option == 'n';
		given.losses |= option == 'l';
		given.gap |= option == 'g';
		given.wait |= option == 'w';
		given.tail |= option == 't';
		if (option == 'n')
			given.per_cpu = strtoull(optarg, NULL, 10);
		else if (option == 'B')
			given.instance = optarg;
		else if (option == 'p')
			given.pause_us = (unsigned)strtoul(optarg, NULL, 10);
		else if (option == 'c')
			given.count_file = optarg;
		else if (option == 'C')
			given.cpus = (unsigned)strtoul(optarg, NULL, 10);
	}
	if (optind != argc - 1 || given.cpus > MOST_CPUS || map_counts())
		return USAGE;
	if (strcmp(argv[optind], "write") == 0)
		return write_markers();
	return strcmp(argv[optind], "check") == 0 ? check_markers() : USAGE;
}
