#include "sources/stack_source.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/io.h"
#include "base/timer.h"
#include "debuginfo/libraries.h"
#include "proc/proc.h"
#include "recorder/hotplug.h"
#include "session/capture.h"
#include "sources/address_spaces.h"
#include "sources/stack_events.h"
#include "sources/synthetic_buffer.h"

/* The ring of each CPU, and less where that would add up to more than the second figure. */
#define RING_KB (8 * TC_KIB)
#define ALL_RINGS_KB (256 * TC_KIB)
#define LEAST_RING_KB 512
/* A program's files are opened within this time, while they and its namespace still exist. */
#define READ_INTERVAL_US 50000

struct stack_source {
	struct tc_source base;
	struct tc_synthetic_buffer buffer;
	struct tc_stack_notes stacks;
	struct tc_stack_events events;
	struct tc_address_spaces spaces;
	struct tc_sampler_options options; /* for what is added later, so without the command */
	bool is_by_thread;		   /* and not for every task */
	struct tc_sampler *sampler;
	struct tc_perf_clock clock;
	int timer, hotplug;

	bool cpus[TC_MAX_CPUS];
	struct tc_pids hidden;
	/* Every task is sampled, but only those are kept that the kernel traces. */
	bool sifts;
	struct tc_map traced;
	bool roster_is_fresh;
	uint64_t lost;
	bool lost_more;
};

static struct stack_source *self_of(struct tc_source *base)
{
	return (struct stack_source *)base;
}

static const struct tc_setup_buffer *first_buffer(const struct stack_source *self)
{
	return tc_setup_buffer(self->base.session->setup, 0);
}

static int prepare(struct tc_source *base, struct tc_error *err)
{
	const struct tc_plan *plan = base->session->plan;

	if (tc_load_libelf(err) || (tc_stack_bytes(&plan->stacks) && tc_load_libdw(err)))
		return tc_context(err, "cannot name the frames of programs");
	/* perf would give the ids of our namespace, and ftrace gives the machine's. */
	if (tc_tracefs_check_pids(base->session->fs, err))
		return tc_context(err, "cannot take samples or user stacks");
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].clock &&
		    tc_perf_clock_choose(&self_of(base)->clock, plan->instances.items[i].clock,
					 err))
			return -1;
	return 0;
}

static int describe(struct tc_source *base, struct tc_error *err)
{
	struct stack_source *self = self_of(base);

	if (tc_perf_clock_choose(&self->clock, first_buffer(self)->clock, err) ||
	    tc_stack_events_find(&self->events, base->session, err) ||
	    tc_synthetic_buffer_open(&self->buffer, base->session, TC_SAMPLES_BUFFER, err))
		return -1;
	return tc_stack_notes_open(&self->stacks, base->session, err);
}

static int read_cpu_mask(struct stack_source *self, struct tc_error *err)
{
	TC_AUTO_FREE char *mask = tc_tracefs_get(self->base.session->fs, first_buffer(self)->name,
						 "tracing_cpumask", err);
	size_t cpu = 0;

	for (size_t at = mask ? strlen(mask) : 0; at-- && cpu < TC_MAX_CPUS;) {
		const unsigned long bits = strtoul((char[]){ mask[at], '\0' }, NULL, 16);

		for (int bit = 0; isxdigit((unsigned char)mask[at]) && bit < 4; bit++)
			self->cpus[cpu++] = bits >> bit & 1;
	}
	return mask ? 0 : -1;
}

static int read_traced(const struct stack_source *self, struct tc_pids *threads,
		       struct tc_error *err)
{
	TC_AUTO_FREE char *list = tc_tracefs_get(self->base.session->fs, first_buffer(self)->name,
						 "set_event_pid", err);

	return list ? tc_pids_parse(threads, list, err) : -1;
}

static int list_ourselves(struct stack_source *self, struct tc_error *err)
{
	const struct tc_recorders *recorders = self->base.session->capture->recorders;

	if (self->base.session->plan->readers.visible)
		return 0;
	for (size_t i = 0; i < tc_recorders_count(recorders); i++)
		if (tc_pids_add(&self->hidden, tc_recorders_pid(recorders, i), err))
			return -1;
	return tc_pids_add(&self->hidden, getpid(), err);
}

/* Read later, /proc might show another program than the one that was sampled, or none. */
static int follow_running(struct stack_source *self, const struct tc_pids *threads,
			  struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids all = { 0 };

	for (size_t i = 0; i < threads->count; i++) {
		const pid_t process = tc_proc_process_of(threads->items[i]);

		if (process > 0)
			tc_address_spaces_follow(&self->spaces, process);
	}
	if (!threads->count && tc_proc_list(&all, err, "."))
		return -1;
	for (size_t i = 0; i < all.count; i++)
		if (!tc_pids_contain(&self->hidden, all.items[i]))
			tc_address_spaces_follow(&self->spaces, all.items[i]);
	return 0;
}

static uint64_t ring_kb_of(const struct tc_instance_plan *instance, uint32_t cpus)
{
	return TC_MAX(TC_MAX(TC_MIN(RING_KB, ALL_RINGS_KB / cpus), LEAST_RING_KB),
		      TC_MIN(instance->buffer_kb, TC_MIB));
}

/* The other threads of a named process are known only once tracing is on. */
static bool names_threads(const struct stack_source *self)
{
	return first_buffer(self)->plan->pids.count > 0;
}

/* The kernel lowers its limit by itself where sampling is slow. */
static uint32_t rate_of(const struct tc_sources *session)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const uint32_t hz = session->plan->stacks.hz;
	const unsigned long most =
		strtoul(tc_proc_text(&text, "sys/kernel/perf_event_max_sample_rate"), NULL, 10);

	if (hz != TC_DEFAULT_SAMPLE_HZ || !most || most >= hz)
		return hz;
	tc_warn(session->log,
		"taking %lu samples a second, the limit of kernel.perf_event_max_sample_rate",
		most);
	return (uint32_t)most;
}

static void warn_of_other_threads(const struct stack_source *self)
{
	const struct tc_instance_plan *instance = first_buffer(self)->plan;
	TC_AUTO_BUF struct tc_buf status = { 0 };

	for (size_t i = 0;
	     !instance->children && !instance->only_new_children && i < instance->pids.count; i++)
		if (tc_proc_value(tc_proc_text(&status, "%d/status", instance->pids.items[i]),
				  "Threads", 10) > 1)
			tc_warn(self->base.session->log,
				"-P %d is only one thread of its process: -c takes the others too",
				instance->pids.items[i]);
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct stack_source *self = self_of(base);
	struct tc_sources *session = base->session;
	const struct tc_plan *plan = session->plan;
	const struct tc_instance_plan *instance = first_buffer(self)->plan;
	const uint32_t cpus = tc_sources_kernel_buffer(session)->cpus;
	TC_AUTO_PIDS struct tc_pids threads = { 0 };
	const struct tc_sampler_options options = {
		.purpose = plan->stacks.hz ? "take samples" : "take user stacks",
		.command = plan->follow_command && !instance->pids.count ? session->command : 0,
		.inherit = instance->children,
		.cpus = cpus,
		.ring_kb = ring_kb_of(instance, cpus),
		.stacks = true,
		.stack_bytes = tc_stack_bytes(&plan->stacks),
		.clock = self->clock.id,
		.hz = rate_of(session),
		.events = self->events.events,
		.event_count = self->events.count,
		.without_ours = !plan->readers.visible,
	};

	if (!options.hz && !options.event_count)
		return 0;
	if (read_cpu_mask(self, err) || list_ourselves(self, err) ||
	    read_traced(self, &threads, err))
		return -1;
	/* A list that the plan does not name is kept up by another source, and changes. */
	self->sifts = threads.count && !plan->follow_command && !instance->pids.count;
	if (self->sifts)
		threads.count = 0;
	self->options = options;
	self->options.command = 0;
	self->is_by_thread = options.command || names_threads(self);
	if ((self->hotplug = tc_hotplug_open()) >= 0 &&
	    tc_sources_watch(session, self->hotplug, err))
		return -1;
	warn_of_other_threads(self);
	self->spaces = (struct tc_address_spaces){ TC_REACH_ALL_SAMPLED, .opens_code = true };
	if (!(self->sampler = tc_sampler_open(&options, err)) ||
	    (!names_threads(self) &&
	     tc_sampler_add_stacks(self->sampler, &options, options.command, err)) ||
	    follow_running(self, &threads, err) ||
	    tc_sources_watch(session, tc_sampler_fd(self->sampler), err))
		return -1;
	if (tc_sources_are_live(session))
		return 0;
	self->timer = tc_timer_open(err);
	return self->timer < 0 ? -1 : tc_sources_watch(session, self->timer, err);
}

/* Appends the THREADS that the kernel traces. */
static int sample_traced(struct stack_source *self, struct tc_pids *threads, struct tc_error *err)
{
	if (read_traced(self, threads, err))
		return -1;
	for (size_t i = 0; i < threads->count; i++)
		if (threads->items[i] != getpid() &&
		    tc_sampler_add_stacks(self->sampler, &self->options, threads->items[i], err))
			return -1;
	return 0;
}

static int started(struct tc_source *base, struct tc_error *err)
{
	struct stack_source *self = self_of(base);
	TC_AUTO_PIDS struct tc_pids threads = { 0 };

	if (!self->sampler)
		return 0;
	if (names_threads(self) && sample_traced(self, &threads, err))
		return -1;
	tc_sampler_start(self->sampler);
	return threads.count ? follow_running(self, &threads, err) : 0;
}

static int sample_new_cpu(void *context, uint32_t cpu, struct tc_error *err)
{
	struct stack_source *self = context;
	const int renewed = tc_sampler_renew_cpu(self->sampler, &self->options, cpu, err);
	TC_AUTO_PIDS struct tc_pids threads = { 0 };

	if (renewed <= 0)
		return renewed;
	if (self->is_by_thread ? sample_traced(self, &threads, err)
			       : tc_sampler_add_stacks(self->sampler, &self->options, 0, err))
		return -1;
	tc_sampler_start(self->sampler);
	return 0;
}

static bool is_wanted(struct stack_source *self, const struct tc_sample *sample, uint64_t time)
{
	struct tc_roster *roster = self->base.session->roster;

	if (roster && !tc_roster_has(roster, &self->roster_is_fresh, sample->tid, time))
		return false;
	return sample->tid > 0 && sample->cpu < TC_MAX_CPUS && self->cpus[sample->cpu] &&
	       !tc_pids_contain(&self->hidden, sample->pid) &&
	       (!self->sifts || tc_map_get(&self->traced, (uint32_t)sample->tid));
}

/* Leaves the depth 0 if this event is to have no stack. */
static void shape_for_event(const struct stack_source *self, struct tc_stack_note *note)
{
	const struct tc_bytes event = note->sample->fault.event;
	const struct tc_event_plan *plan;
	uint64_t call;

	note->event = (uint16_t)tc_load(event.data, 2, TC_HOST_BIG_ENDIAN);
	note->flags = tc_common_flags(event.data);
	plan = tc_stack_events_plan(&self->events, note->event);
	note->depth = plan ? plan->stack_depth : 0;
	if (!plan || !plan->call_depths || event.size < TC_COMMON_SIZE + sizeof(long))
		return;
	call = tc_load(event.data + TC_COMMON_SIZE, sizeof(long), TC_HOST_BIG_ENDIAN);
	note->depth =
		plan->call_depths[note->sample->stack.is_32_bit][TC_MIN(call, TC_SYSCALL_LIMIT)];
	note->user_only = true;
}

static void note_stack(struct stack_source *self, const struct tc_sample *sample, uint64_t time)
{
	struct tc_stack_note note = {
		.notes = self->buffer.notes,
		.sample = sample,
		.time = time,
		.objects = &self->spaces.objects,
		.space = tc_address_space_of(&self->spaces, sample),
		.flags = TC_FLAG_HARD_INTERRUPT,
		.depth = self->base.session->plan->stacks.depth,
	};

	if (sample->kind == TC_SAMPLE_CPU) {
		tc_stack_notes_add_sample(&self->stacks, &note, tc_sampler_counter(self->sampler));
		return;
	}
	shape_for_event(self, &note);
	tc_stack_notes_add_chain(&self->stacks, &note);
}

static void set_traced(struct stack_source *self, pid_t thread)
{
	self->spaces.out_of_memory |= !tc_map_put(&self->traced, (uint32_t)thread, self);
}

static void take(void *context, const struct tc_sample *sample)
{
	struct stack_source *self = context;
	const uint64_t time = tc_perf_clock_convert(&self->clock, sample->time);

	if (sample->kind == TC_SAMPLE_LOSS) {
		self->lost += (uint64_t)TC_MAX(sample->lost, 0);
		self->lost_more |= sample->lost < 0;
		tc_notes_lose(self->buffer.notes, sample->cpu, time, sample->lost);
	}
	if (self->sifts && sample->kind == TC_SAMPLE_FORK &&
	    tc_map_get(&self->traced, (uint32_t)sample->parent))
		set_traced(self, sample->tid);
	if (sample->kind != TC_SAMPLE_CPU && sample->kind != TC_SAMPLE_EVENT)
		tc_address_spaces_take(&self->spaces, sample);
	else if (is_wanted(self, sample, time))
		note_stack(self, sample, time);
}

/* A batch is sifted by the kernel's lists from before it and after it. */
static int drain(struct stack_source *self, bool last, struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids threads = { 0 };

	if (self->sifts && read_traced(self, &threads, err))
		return -1;
	for (size_t i = 0; i < threads.count; i++)
		set_traced(self, threads.items[i]);
	tc_perf_clock_compare(&self->clock);
	self->roster_is_fresh = false;
	if (tc_sampler_drain(self->sampler, last, take, self, err))
		return -1;
	tc_map_free(&self->traced, NULL);
	for (size_t i = 0; i < threads.count; i++)
		set_traced(self, threads.items[i]);
	return self->spaces.out_of_memory ? tc_fail_memory(err) : 0;
}

static int hand_over(struct stack_source *self, enum tc_source_step step, struct tc_error *err)
{
	if (self->timer >= 0)
		tc_timer_set(self->timer, READ_INTERVAL_US);
	if ((self->sampler && drain(self, step == TC_SOURCE_STOP, err)) ||
	    tc_stack_notes_save(&self->stacks, step != TC_SOURCE_ATTEND, err))
		return -1;
	return tc_notes_flush(self->buffer.notes, err);
}

static int attend(struct tc_source *base, struct tc_error *err)
{
	struct stack_source *self = self_of(base);

	return self->sampler && tc_hotplug_take(self->hotplug, self->options.cpus, sample_new_cpu,
						self, err)
		       ? -1
		       : hand_over(self, TC_SOURCE_ATTEND, err);
}

static int flush(struct tc_source *base, struct tc_error *err)
{
	return hand_over(self_of(base), TC_SOURCE_FLUSH, err);
}

static int stop(struct tc_source *base, struct tc_error *err)
{
	struct stack_source *self = self_of(base);
	const struct tc_stack_notes *stacks = &self->stacks;

	if (hand_over(self, TC_SOURCE_STOP, err))
		return -1;
	if (self->lost || self->lost_more)
		tc_warn(base->session->log,
			"%s%" PRIu64 " samples or stacks were lost: try a larger buffer, or "
			"--call-graph dwarf,4096",
			self->lost_more ? "more than " : "", self->lost);
	if (stacks->truncated > stacks->user_stacks / 10)
		tc_warn(base->session->log,
			"%" PRIu64 " of %" PRIu64 " user stacks lack their outer frames: "
			"--call-graph dwarf,%d copies the most of each",
			stacks->truncated, stacks->user_stacks, TC_MOST_STACK_BYTES);
	return 0;
}

static int close_sampler(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	tc_sampler_close(TC_TAKE(self_of(base)->sampler));
	tc_close(&self_of(base)->timer);
	tc_close(&self_of(base)->hotplug);
	return 0;
}

static void free_source(struct tc_source *base)
{
	struct stack_source *self = self_of(base);

	tc_address_spaces_free(&self->spaces);
	tc_stack_events_free(&self->events);
	tc_stack_notes_free(&self->stacks);
	tc_notes_free(self->buffer.notes);
	tc_pids_free(&self->hidden);
	tc_map_free(&self->traced, NULL);
	free(self);
}

struct tc_stack_notes *tc_stack_source_notes(struct tc_source *source)
{
	return &self_of(source)->stacks;
}

struct tc_source *tc_stack_source_new(struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = {
			[TC_SOURCE_PREPARE] = prepare,
			[TC_SOURCE_DESCRIBE] = describe,
			[TC_SOURCE_START] = start,
			[TC_SOURCE_STARTED] = started,
			[TC_SOURCE_ATTEND] = attend,
			[TC_SOURCE_FLUSH] = flush,
			[TC_SOURCE_STOP] = stop,
			[TC_SOURCE_CLOSE] = close_sampler,
		},
		.free = free_source,
	};
	struct stack_source *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	self->base.ops = &ops;
	self->timer = self->hotplug = -1;
	return &self->base;
}
