/*
 * The recent past of every task and CPU, from which the causes of a delay are worked out. When it
 * is full, its older half is forgotten.
 */
#pragma once

#include "analysis/timeline.h"
#include "analysis/wake_origins.h"

/* About half a million context switches, in 150 MB. */
#define TC_MOST_STRETCHES 2000000
#define TC_MOST_MOVES 6

struct tc_task_history {
	struct tc_machine *machine;
	struct tc_task *living; /* NULL once it has gone */
	struct tc_timeline states;
	/* For those of its sleeps that ended on another task's request: who asked, and when. */
	struct tc_timeline origins;
	struct tc_cpu_history *guest_cpu; /* that it runs, if that guest's trace is read too */
	void *note;			  /* free for the listener */

	struct tc_origin woken_by, work;
	uint64_t usual_sleep; /* the latest that an interrupt ended in time */
	bool boosts_holder;
	/* The run queues that it has been on since it last ran. */
	size_t move_count;
	struct {
		uint64_t time;
		uint16_t cpu;
	} moves[TC_MOST_MOVES];
};

struct tc_cpu_history {
	struct tc_machine *machine;
	uint32_t number;
	struct tc_timeline runs;
	struct tc_timeline interrupts; /* the innermost at each time */
	struct tc_timeline host;       /* of a guest's CPU: its time out of the guest */
	/* The latest exits in a row that had time stolen. */
	uint64_t stolen_from, stolen_until, stolen;
};

struct tc_history_listener {
	void *context;
	/* Each stretch of a task's states, as it is added. */
	void (*stretch)(void *context, struct tc_task_history *task,
			const struct tc_stretch *stretch);
	/* Interrupts or the host took LOST from a task on its CPU, between these times. May be
	 * NULL. */
	void (*held_up)(void *context, struct tc_task_history *task, uint64_t start, uint64_t end,
			uint64_t lost);
	void (*task_gone)(void *context, struct tc_task_history *task);
	/* What ends by TIME is about to go. */
	void (*forgetting)(void *context, uint64_t time);
};

struct tc_history {
	/* The caller sets these. */
	struct tc_history_listener listener;
	size_t most_stretches;

	struct tc_model *model;
	int slot;
	struct tc_map tasks;		 /* by id */
	struct tc_cpu_history **cpus;	 /* by machine, and then by CPU */
	struct tc_wake_origins *origins; /* by machine */
	size_t machine_count;
	size_t stretches;
	uint64_t half_time; /* when it became half full, or 0 */
	uint64_t forgotten_until;
};

/* HISTORY must stay in place. Free it after a failure too. */
int tc_history_start(struct tc_history *history, struct tc_model *model, struct tc_error *err);
void tc_history_free(struct tc_history *history);

static inline struct tc_cpu_history *tc_history_cpu(const struct tc_history *history,
						    const struct tc_machine *machine, uint32_t cpu)
{
	return &history->cpus[machine->index][cpu];
}

/* These take in the run that is still going on. TASK may be NULL, for one that is forgotten. */
struct tc_timeline_walk tc_history_states(const struct tc_task_history *task, uint64_t from,
					  uint64_t to);
struct tc_timeline_walk tc_history_runs(const struct tc_cpu_history *cpu, uint64_t from,
					uint64_t to);
