/*
 * A workload for measuring what a tracer costs: CALLS times, it computes for about 5,000
 * instructions and makes one system call. It prints the nanoseconds that this took, which under
 * QEMU's -icount shift=0 are the instructions of the whole machine.
 *
 * usage: paced-calls CALLS
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/io.h"

#define STEPS_PER_CALL 1250

int main(int argc, char **argv)
{
	const uint64_t start = tc_monotonic_ns();
	uint64_t state = start;

	if (argc != 2)
		return 2;
	for (uint64_t left = strtoull(argv[1], NULL, 10); left; left--) {
		for (unsigned step = 0; step < STEPS_PER_CALL; step++)
			state = state * 6364136223846793005U + 1;
		syscall(SYS_getuid, state);
	}
	printf("%" PRIu64 "\n", tc_monotonic_ns() - start);
	return 0;
}
