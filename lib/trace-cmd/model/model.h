/*
 * The model of the traced machines: it turns events into intervals that say who was doing what,
 * when. It sees every event; a selection only marks what comes out. Observers subscribe to the
 * subjects that they need, and a subject that nobody needs is not followed.
 *
 *	model = tc_model_new(stream, selection, err);
 *	slot = tc_model_observe(model, &observer, err);
 *	tc_model_run(model, err);
 *
 * What a loss, a filter or the start of the trace hides is unknown, and never put down to a cause.
 */
#pragma once

#include "model/machine.h"

/* One event, as the model has understood it. */
struct tc_scene {
	const struct tc_event *event;
	const struct tc_kind *kind;
	struct tc_machine *machine;
	struct tc_cpu *cpu;
	struct tc_task *task;	  /* in whose context it fired; NULL for a loss */
	struct tc_latest *latest; /* for a stack, its event; else where this one is noted */
	bool passes_filters, selected;
	/* It happened once and was told before: by another instance, or by another kind of event.
	 */
	bool is_copy, is_repeat;

	/* Of a kernel stack, if stacks are followed. */
	const uint64_t *frames; /* the innermost first */
	size_t frame_count;
	const struct tc_node *stack;
};

struct tc_interval {
	struct tc_machine *machine;
	struct tc_task *task;
	uint64_t start, end;
	uint32_t cpu;
	/* Both of its ends were seen. If not, it was at least so long, and is no sample of a
	 * length. */
	bool whole;
	/* Its task and CPU are chosen, it passes the filters, and it ends in the chosen span. */
	bool selected;
	/* For sums: the part of it that lies in the chosen span, or nothing if it is not chosen. */
	uint64_t from, to;
	const struct tc_mark *began;
};

/* A time off the CPUs, or of unknown state. A task's runs and waits add up to its life. */
struct tc_wait {
	/* The CPU that it left or, if it is runnable, that it got. */
	struct tc_interval is;
	enum tc_state state;
	/* A wake-up ended this wait or, if it is `woken`, began it. */
	const struct tc_wake *wake;
	bool woken;
	/* The task's switch-out, if all is known since then; else NULL. */
	const struct tc_mark *left;
};

struct tc_interrupt {
	struct tc_interval is; /* its task is the one interrupted */
	enum tc_interrupt_level level;
	const struct tc_open_interrupt *open;
};

struct tc_function_call {
	struct tc_interval is;
	const struct tc_open_call *frame;
	/*
	 * The kernel times a call by a clock of its own, a little apart from the two events. These
	 * follow that, as the graph does, unless the kernel did not tell it.
	 */
	uint64_t duration, self_time;
};

struct tc_syscall {
	struct tc_interval is;
	int32_t number, exit_number; /* they differ after an exec or a signal handler */
	bool has_entry;
	const struct tc_event *exit; /* NULL if it was not seen to return */
};

struct tc_vcpu_interval {
	struct tc_interval is;
	enum tc_vcpu_state state;
	const char *reason; /* of the exit that it is part of, or NULL */
	struct tc_who by;   /* of stolen time: who had the CPU, if that is known */
	bool after_running; /* of stolen time: it was preempted, and not woken */
};

/* From kvm_exit to the next kvm_entry. */
struct tc_vcpu_exit {
	struct tc_interval is;
	const char *reason;
	const uint64_t *times; /* by enum tc_vcpu_state */
};

enum tc_pair_scope {
	TC_PAIR_IN_TASK,
	TC_PAIR_ON_CPU,
	TC_PAIR_ANYWHERE,
};

/* What a second start of one key does. */
enum tc_pair_repeat {
	TC_PAIR_NESTS,
	TC_PAIR_KEEPS_FIRST,
	TC_PAIR_KEEPS_LAST,
};

/* If it has a field, an event counts only when that holds the text. */
struct tc_pair_text {
	const struct tc_field *field;
	const char *text;
};

/* Two kinds of event that begin and end something. They match by their keys. */
struct tc_pair_rule {
	const struct tc_format *start, *end;
	/* Up to two numeric fields at each end; the rest are NULL. */
	const struct tc_field *start_key[2], *end_key[2];
	const struct tc_field *start_task;  /* names the task that will end it; NULL: the same */
	const struct tc_field *start_value; /* is kept with the open pair; may be NULL */
	struct tc_pair_text start_text, end_text;
	enum tc_pair_scope scope;
	enum tc_pair_repeat repeats;
	bool minus_one_is_zero; /* in keys: a flush is issued at sector 0, and completes at -1 */
	int slot;		/* of the observer that is told */
	unsigned kind;		/* free for it, but see known_pairs.h */
	const void *note;	/* likewise */
};

struct tc_pair {
	struct tc_interval is; /* its task is the one that ended it */
	const struct tc_pair_rule *rule;
	const struct tc_open_pair *open;
	const struct tc_event *end;
	bool passes_but_for_task; /* it would be selected if its task were chosen */
};

/* An event of the timerlat or osnoise tracer, which tells how long something has just taken. */
struct tc_measure {
	struct tc_interval is;
	const struct tc_scene *scene;
};

/* Any function may be NULL. What it is given is lent for the call. */
struct tc_observer {
	void *context;
	/* Each event and loss, after the intervals that it ends. */
	void (*event)(void *context, const struct tc_scene *scene);
	/* A task's time on a CPU. Its task is NULL where nobody knows who ran. */
	void (*run)(void *context, const struct tc_interval *run);
	void (*wait)(void *context, const struct tc_wait *wait);
	void (*interrupt)(void *context, const struct tc_interrupt *interrupt);
	void (*call)(void *context, const struct tc_function_call *call);
	void (*syscall)(void *context, const struct tc_syscall *syscall);
	void (*vcpu)(void *context, const struct tc_vcpu_interval *interval);
	void (*vcpu_exit)(void *context, const struct tc_vcpu_exit *exit);
	void (*pair)(void *context, const struct tc_pair *pair);
	void (*measure)(void *context, const struct tc_measure *measure);
	/* The last word on a task, after all its intervals: the time to free its note. */
	void (*task_gone)(void *context, struct tc_task *task);
	/* Further TC_SUBJECT_* to follow, beside those that the functions imply. */
	uint32_t subjects;
};

struct tc_model;

/* STREAM has all its traces. It and SELECTION, which may be NULL, must outlive the model. */
struct tc_model *tc_model_new(struct tc_stream *stream, struct tc_selection *selection,
			      struct tc_error *err);
/* Observers hear nothing of it: see tc_model_finish. */
void tc_model_free(struct tc_model *model);

/* Before the first event. Copies OBSERVER, and gives its index in every `notes`, or -1. */
int tc_model_observe(struct tc_model *model, const struct tc_observer *observer,
		     struct tc_error *err);
int tc_machine_add_pair(struct tc_machine *machine, const struct tc_pair_rule *rule,
			struct tc_error *err);

struct tc_stream *tc_model_stream(const struct tc_model *model);
/* Lends criteria that keep everything if there is no selection. */
const struct tc_criteria *tc_model_criteria(const struct tc_model *model);
/* Whether it has a selection that leaves something out. */
bool tc_model_selects(const struct tc_model *model);
/* One for each of the stream's traces, in their order. */
size_t tc_model_machine_count(const struct tc_model *model);
struct tc_machine *tc_model_machine(const struct tc_model *model, size_t index);
/* Holds every name that intervals give. Observers may add theirs. */
struct tc_names *tc_model_names(struct tc_model *model);

/* Takes the stream's items: to its end, as far as the selection needs, or all that are ready. */
void tc_model_read(struct tc_model *model);
/*
 * The same, but it stops before time UNTIL, or where the model can first be saved after LEAST
 * items. False at the end; else NEXT is the time of the next item. Until the model is freed or has
 * come to the end, nothing else may use the stream.
 */
bool tc_model_read_part(struct tc_model *model, uint64_t least, uint64_t until, uint64_t *next);
/* The same, one at a time: lends the next item that is selected, or NULL. */
const struct tc_scene *tc_model_next(struct tc_model *model);
/* For a caller that walks the stream itself. */
const struct tc_scene *tc_model_add(struct tc_model *model, const struct tc_event *event);
/* Ends all that is open, and every task. Fails if memory ran out on the way. */
int tc_model_finish(struct tc_model *model, struct tc_error *err);
/* tc_model_read and tc_model_finish. */
int tc_model_run(struct tc_model *model, struct tc_error *err);
/* For an observer that has run out of memory. */
void tc_model_fail(struct tc_model *model);

/*
 * A model's state between two events of different times, without the observers' notes. It can be
 * restored into a model of the same stream, with the same subjects, that has seen no
 * event. Open pairs are dropped unless it has the same rules. The stream is moved to TIME, which is
 * that of the later event.
 */
int tc_model_save(const struct tc_model *model, uint64_t time, struct tc_buf *out,
		  struct tc_error *err);
/* SAVED is trusted to come from tc_model_save of this build. */
int tc_model_restore(struct tc_model *model, const struct tc_buf *saved, struct tc_error *err);

/* The name of a scene's task at that very event. */
static inline const struct tc_comm *tc_scene_comm(const struct tc_scene *scene)
{
	const struct tc_task_name *name = scene->task->name;

	return TC_LIKELY(name->sure) ? name->now
				     : tc_naming_look_ahead(scene->event, scene->task->pid);
}

static inline uint64_t tc_scene_number(const struct tc_scene *scene, const struct tc_field *field)
{
	return field ? tc_field_number(field, scene->event->data, scene->event->size) : 0;
}

/* For a stack: false if it says that it is of another kind of event than the `latest`. */
bool tc_stack_fits_event(const struct tc_scene *scene);

static inline uint64_t tc_interval_length(const struct tc_interval *interval)
{
	return interval->end - interval->start;
}
