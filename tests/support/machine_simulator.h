/* A seeded machine whose every state is known, and the trace that a kernel would give of it. */
#pragma once

#include "model/machine.h"
#include "support/trace_builder.h"

#define SIMULATED_CPUS 3
/* Pids from 1 up to here are used, again and again. The first runs a virtual CPU. */
#define SIMULATED_PIDS 9
#define SIMULATED_VCPU 1
/* Times are nanoseconds from SIMULATED_START. */
#define SIMULATED_TICKS 6000
#define SIMULATED_START UINT64_C(1000000000)

struct simulated_event {
	uint32_t cpu;
	uint64_t time;
	int pid;
	const char *name;
	char values[6][32];
};

/* Each array tells what held from one tick to the next. */
struct simulation {
	int occupant[SIMULATED_CPUS][SIMULATED_TICKS];
	enum tc_state state[SIMULATED_PIDS][SIMULATED_TICKS];
	enum tc_vcpu_state vcpu[SIMULATED_TICKS];
	/* The start of the system call that the pid is in, or 0. */
	uint64_t in_syscall[SIMULATED_PIDS][SIMULATED_TICKS];
	TC_ARRAY(struct simulated_event) events;
};

struct simulation *simulate(unsigned seed);
void simulation_free(struct simulation *simulation);

/* What a trace lacks: the events of one CPU from one time to another, with a mark of the loss. */
struct simulated_loss {
	uint32_t cpu;
	uint64_t from, to; /* both included; 0 for no loss */
};

/* Its pages are small, so that there are many. */
struct trace_builder *simulation_trace(const struct simulation *simulation,
				       struct simulated_loss loss);
