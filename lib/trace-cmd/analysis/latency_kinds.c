#include "analysis/latency_kinds.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"

static const struct tc_latency_info infos[TC_LATENCY_KINDS] = {
	[TC_LATENCY_WAKEUP] = { "wakeup", "from a task's wake-up until it runs", NULL,
				"-e sched_switch -e sched_wakeup -e sched_wakeup_new" },
	[TC_LATENCY_RUNQUEUE] = { "runqueue",
				  "each wait for a CPU, after a wake-up or a preemption", "after",
				  "-e sched_switch -e sched_wakeup -e sched_wakeup_new" },
	[TC_LATENCY_IRQ] = { "irq", "from entry to exit of an interrupt handler", "interrupt",
			     "-e irq_handler_entry -e irq_handler_exit -i -e irq_vectors" },
	[TC_LATENCY_SOFTIRQ] = { "softirq", "from entry to exit of a soft interrupt", "interrupt",
				 "-e softirq_entry -e softirq_exit" },
	[TC_LATENCY_SOFTIRQ_WAIT] = { "softirq-wait",
				      "from the first raise of a soft interrupt until it runs",
				      "interrupt", "-e softirq_raise -e softirq_entry" },
	[TC_LATENCY_WORK] = { "workqueue", "from start to end of a work item", "function",
			      "-e workqueue_execute_start -e workqueue_execute_end" },
	[TC_LATENCY_WORK_WAIT] = { "workqueue-wait",
				   "from the queueing of a work item until it starts", "function",
				   "-e workqueue_queue_work -e workqueue_execute_start" },
	[TC_LATENCY_SYSCALL] = { "syscall", "from entry to return of a system call", "call",
				 "-e raw_syscalls" },
	[TC_LATENCY_FUNCTION] = { "function", "from call to return of a kernel function",
				  "function", "-p function_graph -l FUNCTION" },
	[TC_LATENCY_BLOCK] = { "block", "from the issue of a block request to its completion",
			       "device", "-e block_rq_issue -e block_rq_complete" },
	[TC_LATENCY_LOCK] = { "lock", "each wait for a contended kernel lock", "lock",
			      "-e contention_begin -e contention_end" },
	[TC_LATENCY_KVM] = { "kvm",
			     "the handling of an exit from a guest, without time halted or stolen",
			     "reason",
			     "-e kvm_entry -e kvm_exit -e kvm_userspace_exit -e kvm_vcpu_wakeup -e "
			     "sched_switch -e sched_wakeup" },
	[TC_LATENCY_TIMERLAT] = { "timerlat",
				  "from the expiry of the tracer's timer until each context runs",
				  "context", "-p timerlat" },
	[TC_LATENCY_OSNOISE] = { "osnoise",
				 "each interference with the tracer's loop, without those inside "
				 "it",
				 "source", "-p osnoise -e osnoise" },
	[TC_LATENCY_SPAN] = { "span", "from one event or marker to another", NULL, "-e EVENT" },
};

const struct tc_latency_info *tc_latency_info(enum tc_latency_kind kind)
{
	return &infos[kind];
}

int tc_latency_kind_named(const char *name, enum tc_latency_kind *kind, struct tc_error *err)
{
	static const struct {
		const char *name;
		enum tc_latency_kind kind;
	} synonyms[] = {
		{ "wake-up", TC_LATENCY_WAKEUP },     { "sched", TC_LATENCY_RUNQUEUE },
		{ "run-queue", TC_LATENCY_RUNQUEUE }, { "interrupt", TC_LATENCY_IRQ },
		{ "work", TC_LATENCY_WORK },	      { "io", TC_LATENCY_BLOCK },
		{ "locks", TC_LATENCY_LOCK },	      { "kvm-exit", TC_LATENCY_KVM },
		{ "pair", TC_LATENCY_SPAN },
	};
	struct tc_suggestion suggestion = { name };
	TC_AUTO_BUF struct tc_buf all = { 0 };

	for (size_t i = 0; i < TC_COUNT(synonyms); i++)
		if (strcasecmp(name, synonyms[i].name) == 0)
			name = infos[synonyms[i].kind].name;
	for (*kind = 0; *kind < TC_LATENCY_KINDS; (*kind)++) {
		if (strcasecmp(name, infos[*kind].name) == 0)
			return 0;
		tc_suggestion_offer(&suggestion, infos[*kind].name);
		tc_buf_printf(&all, "%s%s", *kind ? ", " : "", infos[*kind].name);
	}
	tc_error_set(err, EINVAL, "'%s' is no kind of latency", name);
	return suggestion.best ? tc_hint(err, "Did you mean %s?", suggestion.best)
			       : tc_hint(err, "The kinds are %s.", tc_buf_text(&all));
}

static inline bool wants(const struct tc_latency_probe *probe, enum tc_latency_kind kind)
{
	return probe->kinds >> kind & 1;
}

/* In place, for the reason given at tc_set_mark. */
static inline void fill(struct tc_latency_sample *sample, enum tc_latency_kind kind,
			const struct tc_interval *is)
{
	sample->kind = kind;
	sample->is = is;
	sample->task.id = is->task->id;
	sample->task.pid = is->task->pid;
	sample->task.comm = is->task->name->now;
	sample->duration = tc_interval_length(is);
	sample->self = sample->number = sample->detail = 0;
	sample->name = NULL;
}

static inline void give(struct tc_latency_probe *probe, const struct tc_latency_sample *sample)
{
	if (!sample->is->whole || !wants(probe, sample->kind))
		return;
	probe->has_any = true;
	if (sample->is->selected)
		probe->take(probe->context, sample);
}

static void on_wait(void *probe, const struct tc_wait *wait)
{
	struct tc_latency_sample sample;

	if (wait->state != TC_STATE_RUNNABLE)
		return;
	fill(&sample, TC_LATENCY_WAKEUP, &wait->is);
	if (wait->woken)
		give(probe, &sample);
	sample.kind = TC_LATENCY_RUNQUEUE;
	sample.name = wait->woken ? "wake-up" : "preemption";
	give(probe, &sample);
}

static void on_interrupt(void *probe, const struct tc_interrupt *interrupt)
{
	struct tc_latency_sample sample;

	fill(&sample, interrupt->level == TC_LEVEL_SOFT ? TC_LATENCY_SOFTIRQ : TC_LATENCY_IRQ,
	     &interrupt->is);
	sample.self = sample.duration - TC_MIN(sample.duration, interrupt->open->nested_time);
	sample.name = interrupt->open->name;
	give(probe, &sample);
}

static void on_call(void *probe, const struct tc_function_call *call)
{
	struct tc_latency_sample sample;

	fill(&sample, TC_LATENCY_FUNCTION, &call->is);
	sample.duration = call->duration;
	sample.self = call->self_time;
	sample.number = call->frame->function;
	give(probe, &sample);
}

static void on_syscall(void *probe, const struct tc_syscall *syscall)
{
	struct tc_latency_sample sample;

	fill(&sample, TC_LATENCY_SYSCALL, &syscall->is);
	sample.number = (uint64_t)syscall->number;
	give(probe, &sample);
}

static void on_vcpu_exit(void *probe, const struct tc_vcpu_exit *exit)
{
	struct tc_latency_sample sample;

	fill(&sample, TC_LATENCY_KVM, &exit->is);
	sample.duration = exit->times[TC_VCPU_EXIT] + exit->times[TC_VCPU_MONITOR];
	sample.name = exit->reason;
	give(probe, &sample);
}

/* The first letter of `rwbs` that says what the request does; a flush before it is no such. */
static uint64_t block_operation(const struct tc_event *event)
{
	const struct tc_field *field = tc_format_field(event->format, "rwbs");
	const struct tc_bytes flags =
		field ? tc_field_string(field, event->data, event->size) : (struct tc_bytes){ 0 };

	if (flags.size > 1 && flags.data[0] == 'F')
		return flags.data[1];
	return flags.size ? flags.data[0] : 0;
}

static const enum tc_latency_kind kinds_of_pairs[] = {
	[TC_PAIR_SOFTIRQ_WAIT] = TC_LATENCY_SOFTIRQ_WAIT,
	[TC_PAIR_WORK_WAIT] = TC_LATENCY_WORK_WAIT,
	[TC_PAIR_WORK] = TC_LATENCY_WORK,
	[TC_PAIR_BLOCK] = TC_LATENCY_BLOCK,
	[TC_PAIR_LOCK] = TC_LATENCY_LOCK,
	[TC_PAIR_SPAN] = TC_LATENCY_SPAN,
};

static void on_pair(void *context, const struct tc_pair *pair)
{
	struct tc_latency_probe *probe = context;
	const struct tc_criteria *criteria = tc_model_criteria(probe->model);
	const struct tc_open_pair *open = pair->open;
	struct tc_interval is = pair->is;
	const enum tc_latency_kind kind = kinds_of_pairs[pair->rule->kind];
	const bool keyed_by_value = kind != TC_LATENCY_SOFTIRQ_WAIT && kind != TC_LATENCY_LOCK;
	struct tc_latency_sample sample;

	fill(&sample, kind, &is);
	sample.number = keyed_by_value ? open->value : open->key;
	sample.detail = sample.kind == TC_LATENCY_LOCK ? open->value : 0;
	if (sample.kind == TC_LATENCY_BLOCK) {
		/* The task that a completion interrupts has nothing to do with it. */
		sample.task = open->starter;
		sample.detail = block_operation(pair->end);
		is.selected =
			pair->passes_but_for_task &&
			tc_criteria_want_task(criteria, open->starter.pid, open->starter.comm);
	}
	give(probe, &sample);
}

static const char *timerlat_context(uint64_t context)
{
	static const char *const names[] = { "irq", "thread", "user" };

	return context < TC_COUNT(names) ? names[context] : "?";
}

static void on_measure(void *context, const struct tc_measure *measure)
{
	struct tc_latency_probe *probe = context;
	const struct tc_scene *scene = measure->scene;
	const struct tc_field *field = scene->kind->fields[1];
	const char *event = scene->event->format->name;
	struct tc_buf *text = &probe->text;
	struct tc_latency_sample sample;

	fill(&sample, strcmp(event, "timerlat") == 0 ? TC_LATENCY_TIMERLAT : TC_LATENCY_OSNOISE,
	     &measure->is);
	sample.duration = tc_scene_number(scene, scene->kind->fields[0]);
	text->size = 0;
	if (sample.kind == TC_LATENCY_TIMERLAT) {
		tc_buf_add_text(text, timerlat_context(tc_scene_number(scene, field)));
	} else if (strcmp(event, "osnoise") == 0) {
		tc_buf_add_text(text, "longest of each period");
	} else {
		const struct tc_bytes which =
			field && field->is_string
				? tc_field_string(field, scene->event->data, scene->event->size)
				: (struct tc_bytes){ 0 };
		const char *vector = field && !field->is_string
					     ? tc_softirq_name(tc_scene_number(scene, field))
					     : NULL;

		tc_buf_add(text, event, strcspn(event, "_"));
		tc_buf_add_text(text, which.size || vector ? " " : "");
		tc_buf_add(text, which.data, which.size);
		tc_buf_add_text(text, vector ? vector : "");
	}
	sample.name = tc_name(tc_model_names(probe->model), tc_buf_text(text), text->size);
	give(probe, &sample);
}

/* By the kernel's LCB_F_* flags. */
static const char *lock_type(uint64_t flags)
{
	enum {
		SPIN = 1,
		READ = 2,
		WRITE = 4,
		RT = 8,
		PERCPU = 16,
		MUTEX = 32
	};

	if (flags & MUTEX)
		return "mutex";
	if (!(flags & (READ | WRITE)))
		return flags & SPIN ? "spinlock" : flags & RT ? "rt_mutex" : "semaphore";
	if (flags & PERCPU)
		return flags & READ ? "percpu_rwsem:R" : "percpu_rwsem:W";
	if (flags & (SPIN | RT))
		return flags & READ ? "rwlock:R" : "rwlock:W";
	return flags & READ ? "rwsem:R" : "rwsem:W";
}

static const char *operation_name(uint64_t letter)
{
	switch (letter) {
	case 'R':
		return " read";
	case 'W':
		return " write";
	case 'D':
		return " discard";
	case 'F':
		return " flush";
	default:
		return "";
	}
}

/* A lock inside a larger object is not named after the symbol before it. */
static void spell_lock(const struct tc_latency_sample *sample, struct tc_buf *out)
{
	struct tc_symbol symbol;

	tc_buf_printf(out, "%s ", lock_type(sample->detail));
	if (tc_symbols_find(tc_catalog_symbols(sample->is->machine->trace->catalog), sample->number,
			    &symbol) &&
	    symbol.address == sample->number)
		tc_buf_add(out, symbol.name, symbol.name_size);
	else
		tc_buf_printf(out, "0x%" PRIx64, sample->number);
}

static void spell_key(const struct tc_latency_sample *sample, struct tc_buf *out)
{
	struct tc_machine *machine = sample->is->machine;
	const char *name;

	switch (sample->kind) {
	case TC_LATENCY_SOFTIRQ_WAIT:
		name = tc_softirq_name(sample->number);
		tc_buf_printf(out, "softirq %s", name ? name : "?");
		break;
	case TC_LATENCY_SYSCALL:
		tc_buf_add_text(out, tc_machine_syscall(machine, (int32_t)sample->number));
		break;
	case TC_LATENCY_BLOCK:
		tc_buf_printf(out, "%" PRIu64 ",%" PRIu64 "%s", sample->number >> 20,
			      sample->number & 0xfffff, operation_name(sample->detail));
		break;
	case TC_LATENCY_LOCK:
		spell_lock(sample, out);
		break;
	default:
		if ((name = tc_machine_function(machine, sample->number)))
			tc_buf_add_text(out, name);
		else
			tc_buf_printf(out, "0x%" PRIx64, sample->number);
	}
}

const char *tc_latency_key(struct tc_latency_probe *probe, const struct tc_latency_sample *sample)
{
	const uint64_t parts[] = { sample->number, sample->detail, sample->kind,
				   sample->is->machine->index };
	const char *name;
	uint64_t key;

	if (sample->name || !infos[sample->kind].key)
		return sample->name ? sample->name : "";
	key = tc_hash_numbers(0, parts, TC_COUNT(parts));
	if ((name = tc_map_get(&probe->key_names, key)))
		return name;
	probe->text.size = 0;
	spell_key(sample, &probe->text);
	return tc_name_for_key(tc_model_names(probe->model), &probe->key_names, key,
			       tc_buf_text(&probe->text), probe->text.size);
}

int tc_latency_probe_start(struct tc_latency_probe *probe, struct tc_model *model,
			   struct tc_error *err)
{
	const struct tc_observer observer = {
		probe,
		.wait = wants(probe, TC_LATENCY_WAKEUP) || wants(probe, TC_LATENCY_RUNQUEUE)
				? on_wait
				: NULL,
		.interrupt = wants(probe, TC_LATENCY_IRQ) || wants(probe, TC_LATENCY_SOFTIRQ)
				     ? on_interrupt
				     : NULL,
		.call = wants(probe, TC_LATENCY_FUNCTION) ? on_call : NULL,
		.syscall = wants(probe, TC_LATENCY_SYSCALL) ? on_syscall : NULL,
		.vcpu_exit = wants(probe, TC_LATENCY_KVM) ? on_vcpu_exit : NULL,
		.pair = on_pair,
		.measure = on_measure,
		/* What a task did on a CPU that lost nothing is whole, also during a gap. */
		.subjects = TC_SUBJECT_SCHEDULER | (probe->wants_stacks ? TC_SUBJECT_STACKS : 0),
	};
	const int slot = tc_model_observe(model, &observer, err);

	probe->model = model;
	if (slot < 0)
		return -1;
	for (size_t i = 0; i < tc_model_machine_count(model); i++)
		for (enum tc_known_pair pair = 0; pair <= TC_PAIR_LOCK; pair++)
			if (wants(probe, kinds_of_pairs[pair]) &&
			    tc_machine_follow(tc_model_machine(model, i), pair, slot, err))
				return -1;
	return wants(probe, TC_LATENCY_SPAN) ? tc_model_follow_spans(model, &probe->ends, slot, err)
					     : 0;
}

void tc_latency_probe_free(struct tc_latency_probe *probe)
{
	tc_map_free(&probe->key_names, NULL);
	tc_buf_free(&probe->text);
}
