/*
 * What the model knows of one machine at the present point of a walk: its CPUs and its living
 * tasks. Observers may read all of it, and write only their own `notes`.
 */
#pragma once

#include "base/tree.h"
#include "event/exit_reason.h"
#include "event/syscall_names.h"
#include "event/task_states.h"
#include "model/kinds.h"
#include "model/names.h"
#include "stream/naming.h"
#include "stream/selection.h"

#define TC_MOST_OBSERVERS 4
/* Stacks and call chains are cut here. */
#define TC_MOST_FRAMES 256
/* So many tasks stay known after their end, for events that still name them. */
#define TC_REMEMBERED_DEATHS 1024

/* System calls whose numbers a trace does not tell get them from here on. */
#define TC_MADE_UP_SYSCALLS (INT32_MAX - UINT16_MAX)

/* A task, in a form that outlives it. */
struct tc_who {
	uint64_t id; /* unique over all machines; 0 stands for no task */
	int32_t pid;
	const struct tc_comm *comm; /* its name then, or NULL */
};

/* The event that began something that is still going on. */
struct tc_mark {
	uint64_t time;
	uint32_t epoch; /* the machine's then */
	uint16_t cpu;
	bool passes_filters;
	/* The kernel stack that followed it, or NULL: the innermost frame, whose parent called it.
	 */
	const struct tc_node *stack;
	uint64_t stack_time;
};

/* What woke a task. With neither an interrupt nor a task, it is not known. */
struct tc_waker {
	uint64_t time;
	uint32_t cpu;
	const char *interrupt;
	struct tc_who task;
};

enum tc_wake_kind {
	TC_NOT_WOKEN,
	/* sched_waking came before the switch-out. It counts if no other wake-up comes. */
	TC_WOKEN_EARLY,
	TC_WOKEN_BY_WAKING,
	TC_WOKEN_BY_WAKEUP,
	TC_WOKEN_AS_NEW,
};

struct tc_wake {
	enum tc_wake_kind kind;
	bool sleep_is_known; /* no event of the task can be missing between its switch-out and this
			      */
	struct tc_mark at;   /* the latest of sched_waking and sched_wakeup */
	struct tc_waker waker;
};

/* A function call that has not returned. */
struct tc_open_call {
	uint64_t function;
	struct tc_mark entered;
	uint64_t callees_duration;
	uint64_t selected_self_time; /* so far, on the trace's timeline */
	uint32_t depth;		     /* as the kernel gave it */
	uint16_t buffer;	     /* each instance counts depths for itself */
	const char *inferred; /* its name, if it only follows from the function tracer's parents */
	void *notes[TC_MOST_OBSERVERS];
};

/* The system call that a task is in or, if it is not `open`, the last that it left. */
struct tc_syscall_state {
	struct tc_mark entered;
	int32_t number;
	bool open;
	/* Raw and named events may both report a call. */
	uint8_t reporter; /* the tc_role of the first report, or 0 */
	bool repeated;
	bool has_execed; /* an observer may set it too, for a trace without sched_process_exec */
};

struct tc_open_pair {
	uint32_t rule; /* its index in the machine's `pair_rules` */
	uint64_t key;
	struct tc_mark began;
	struct tc_who starter;
	uint64_t value;
	bool in_interrupt; /* so the starter was only interrupted by it */
};

struct tc_open_pairs {
	struct tc_open_pair *items; /* the oldest first */
	size_t count, capacity;
};

enum tc_vcpu_state {
	TC_VCPU_UNKNOWN,
	TC_VCPU_GUEST,
	TC_VCPU_EXIT,	 /* the kernel handles an exit */
	TC_VCPU_MONITOR, /* the monitor, such as QEMU, does */
	TC_VCPU_POLLING,
	TC_VCPU_HALTED,
	TC_VCPU_STOLEN, /* its thread waits for a host CPU */
	TC_VCPU_STATES,
};

struct tc_vcpu_piece {
	struct tc_mark began; /* of stolen time, its CPU is the one waited for */
	uint64_t end;
	enum tc_vcpu_state state;
	struct tc_who by; /* of stolen time: who had the CPU, if that is known */
	bool after_running;
};

struct tc_vcpu {
	struct tc_vcpu_piece now;
	enum tc_vcpu_state resumes; /* once its thread has a CPU again */
	enum tc_vcpu_state asleep;  /* since its thread left one */
	/* The exit that it is in. Its pieces are kept, since polling is told only afterwards. */
	const char *reason; /* NULL outside of one */
	struct tc_mark exited;
	uint64_t times[TC_VCPU_STATES];
	TC_ARRAY(struct tc_vcpu_piece) pieces;
};

/* One lifetime of a pid. Each CPU has an idle task of its own. */
struct tc_task {
	int32_t pid;
	enum tc_state state; /* off a CPU, as it left it: see `wake` */
	uint64_t id;
	struct tc_machine *machine;
	struct tc_task_name *name;
	void *notes[TC_MOST_OBSERVERS];

	uint32_t cpu; /* where it runs, or waits to run */
	int32_t priority;
	struct tc_mark since;
	uint64_t prev_state; /* of its latest switch-out */
	struct tc_wake wake;
	bool seen_starting; /* its run began with a switch */
	bool has_past;	    /* it was born, or has had a known state */
	bool has_acted;
	bool is_followed; /* the recorder took its stack at a switch, so no pid filter hides it */
	bool exiting;
	uint32_t births;    /* of its pid, by the task log */
	uint64_t parent_id; /* 0 if it was not seen being born */
	uint32_t switches, missing_switches;

	TC_ARRAY(struct tc_open_call) frames; /* the outermost first */
	uint64_t frames_time;		      /* of the latest call or return */
	uint32_t frames_epoch;		      /* the machine's, when the task last left a CPU */
	struct tc_syscall_state syscall;
	struct tc_open_pairs pairs;
	struct tc_vcpu *vcpu; /* if it runs a guest's CPU */
};

/* These can nest on a CPU. */
enum tc_interrupt_level {
	TC_LEVEL_SOFT,
	TC_LEVEL_VECTOR, /* the architecture's own, such as the local timer */
	TC_LEVEL_HANDLER,
	TC_LEVEL_INNER_HANDLER, /* called by another that serves several devices */
	TC_LEVELS,
};

struct tc_open_interrupt {
	const char *name; /* NULL: none */
	uint64_t number;
	uint32_t format; /* the index of its entry's */
	struct tc_mark entered;
	uint64_t nested_time;
};

/* The latest event of one context on a CPU. A stack trace that follows belongs to it. */
struct tc_latest {
	const struct tc_format *format;
	uint64_t time;
	int32_t subject; /* the task that it woke, or that it began a pair for */
	uint64_t key;	 /* of that pair */
	void *notes[TC_MOST_OBSERVERS];
};

/* Task, hard interrupt, soft interrupt, and a hard one over a soft one. */
#define TC_CONTEXTS 4

struct tc_cpu {
	struct tc_task *current; /* of its latest event, or switched in by that */
	uint64_t seen;		 /* the time of that event */
	struct tc_latest latest[TC_CONTEXTS];

	uint32_t number;
	struct tc_task *running; /* NULL if that is not known */
	uint64_t unknown_since;
	int32_t previous_pid; /* switched out last, or -1 */
	bool has_past;
	bool is_silent; /* the file has no page of it */
	uint32_t waiting_vcpus;
	struct tc_open_interrupt interrupts[TC_LEVELS];
	struct tc_open_pairs pairs;
	int32_t host_thread; /* in a guest whose host's trace is read too; else 0 */
};

/* Pairs that belong to no task or CPU are spread over so many lists. */
#define TC_PAIR_BUCKETS 1024

struct tc_machine {
	struct tc_model *model;
	struct tc_trace *trace;
	size_t index;	       /* a copy of trace->index, which saves a load for each event */
	struct tc_kind *kinds; /* by the format's index; the last is for records without one */
	struct tc_cpu *cpus;
	uint32_t cpu_count;

	bool in_nanoseconds; /* false if its clock only counts */
	bool started;
	uint64_t start, now;
	/*
	 * Some CPU's events are being lost, so any task may act there unseen. The epoch changes
	 * when such a gap opens or closes.
	 */
	bool in_gap;
	uint64_t late_gaps; /* those of its trace that it has taken account of */
	uint32_t epoch;

	bool schedules; /* someone follows the scheduler, and the trace describes sched_switch */
	bool has_switches, has_syscall_exits, has_handler_exits;
	bool lacks_switches; /* a task came or left unseen, as in a trace of chosen tasks */
	bool lacks_cpus;     /* tasks run on CPUs that are not traced */
	struct tc_task_states states;

	struct tc_map tasks; /* by tc_task_key */
	struct tc_death {
		uint64_t id;
		int32_t pid;
	} deaths[TC_REMEMBERED_DEATHS];
	uint64_t death_count;
	TC_ARRAY(struct tc_task *) vcpus;
	TC_ARRAY(struct tc_pair_rule) pair_rules;
	struct tc_open_pairs *shared_pairs; /* TC_PAIR_BUCKETS of them, once needed */

	struct tc_machine *host; /* if that one's trace is read too */
	const char *guest_name;	 /* as the host's trace has it */
	enum tc_abi abi;
	struct tc_map function_names, interrupt_names, syscall_names;
	struct tc_exit_reasons exit_reasons;
};

static inline uint64_t tc_task_key(int32_t pid, uint32_t cpu)
{
	return pid ? (uint32_t)pid : (uint64_t)cpu << 32;
}

static inline struct tc_task *tc_machine_task(const struct tc_machine *machine, int32_t pid,
					      uint32_t cpu)
{
	return tc_map_get(&machine->tasks, tc_task_key(pid, cpu));
}

/* The same for a task that an event only mentions, which is added if it is new. May lend NULL. */
struct tc_task *tc_machine_obtain_task(struct tc_machine *machine, int32_t pid);

static inline struct tc_who tc_who_of(const struct tc_task *task)
{
	return (struct tc_who){ task->id, task->pid, task->name->now };
}

/* Lends the name of the kernel function at ADDRESS, or NULL. Equal names have equal addresses. */
const char *tc_machine_function(struct tc_machine *machine, uint64_t address);
/* The same for a system call, but one without a name gets its number. */
const char *tc_machine_syscall(struct tc_machine *machine, int32_t number);

/* STACK, which may be NULL, from its first frame that is not the tracer's own. */
const struct tc_node *tc_stack_without_tracer(struct tc_machine *machine,
					      const struct tc_node *stack);

/* The name of the system call that STACK shows, or NULL. STACK may be NULL. */
const char *tc_stack_syscall(struct tc_machine *machine, const struct tc_node *stack);

/* Whether this names a kernel thread that does the system's chores, or one of our recorders. */
bool tc_is_housekeeping(const struct tc_comm *comm);
