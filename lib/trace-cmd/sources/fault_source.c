#include "sources/fault_source.h"

#include "recorder/hotplug.h"
#include "sources/fault_notes.h"
#include "sources/synthetic_buffer.h"

#define DEFAULT_RING_KB 2048
#define STACKS_RING_KB 8192

struct fault_source {
	struct tc_source base;
	struct tc_fault_source_options options;
	struct tc_synthetic_buffer buffer;
	struct tc_address_spaces spaces;
	struct tc_sampler *sampler;
	struct tc_sampler_options sampling;
	int hotplug;
	struct tc_stack_notes *stacks; /* or NULL */
	bool roster_is_fresh;
};

static int describe(struct tc_source *base, struct tc_error *err)
{
	struct fault_source *self = (struct fault_source *)base;

	/* Faults in the kernel are named when they are read, and no kernel event asks for this. */
	if (!tc_metadata_part(base->session->meta, TC_PART_KALLSYMS, err))
		return -1;
	return tc_synthetic_buffer_open(&self->buffer, base->session, TC_FAULTS_BUFFER, err);
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct fault_source *self = (struct fault_source *)base;
	const struct tc_targets *targets = self->options.targets;
	struct tc_sources *session = base->session;
	const struct tc_sampler_options options = {
		.purpose = "sample page faults",
		.major = self->options.major,
		.minor = self->options.minor,
		.command = tc_targets_are_command(targets) ? session->command : 0,
		.inherit = !targets->no_inherit,
		.tracefs = session->fs,
		.cpus = tc_sources_kernel_buffer(session)->cpus,
		.ring_kb = self->options.ring_kb ? self->options.ring_kb
			   : self->stacks	 ? STACKS_RING_KB
						 : DEFAULT_RING_KB,
		.stacks = self->stacks != NULL,
		.stack_bytes = self->stacks ? tc_stack_bytes(&session->plan->stacks) : 0,
	};
	const enum tc_process_reach reach =
		options.command || session->roster     ? TC_REACH_ALL_SAMPLED
		: options.inherit || targets->everyone ? TC_REACH_DESCENDANTS
						       : TC_REACH_FOLLOWED;

	self->spaces = tc_fault_notes_start(self->buffer.notes, reach);
	self->spaces.opens_code = true;
	if (options.command)
		tc_address_spaces_expect(&self->spaces, options.command);
	self->sampling = options;
	if ((self->hotplug = tc_hotplug_open()) >= 0 &&
	    tc_sources_watch(session, self->hotplug, err))
		return -1;
	self->sampler = tc_sampler_open(&options, err);
	return self->sampler ? tc_sources_watch(session, tc_sampler_fd(self->sampler), err) : -1;
}

void tc_fault_source_follow(struct tc_source *source, pid_t pid)
{
	tc_address_spaces_follow(&((struct fault_source *)source)->spaces, pid);
}

void tc_fault_source_add_stacks(struct tc_source *source, struct tc_stack_notes *stacks)
{
	((struct fault_source *)source)->stacks = stacks;
}

static void take(void *context, const struct tc_sample *sample)
{
	struct fault_source *self = context;
	struct tc_stack_note note = { self->buffer.notes, sample, sample->time,
				      &self->spaces.objects,
				      .depth = self->base.session->plan->stacks.depth };
	struct tc_roster *roster = self->base.session->roster;

	/* The mappings of a task that has left are kept up, in case it comes back. */
	self->spaces.is_silent =
		roster && sample->tid &&
		!tc_roster_has(roster, &self->roster_is_fresh, sample->tid, sample->time);
	if (self->spaces.is_silent && sample->kind == TC_SAMPLE_FAULT)
		return;
	tc_fault_notes_take(&self->spaces, sample);
	if (self->stacks && sample->kind == TC_SAMPLE_FAULT &&
	    (note.space = tc_address_space_of(&self->spaces, sample)))
		tc_stack_notes_add_chain(self->stacks, &note);
}

static int take_samples(struct tc_source *base, bool last, struct tc_error *err)
{
	struct fault_source *self = (struct fault_source *)base;

	self->roster_is_fresh = false;
	if (self->sampler && tc_sampler_drain(self->sampler, last, take, self, err))
		return -1;
	return self->spaces.out_of_memory ? tc_fail_memory(err)
					  : tc_notes_flush(self->buffer.notes, err);
}

/* A command's events outlast a CPU's time offline, but its children can be given no new ones. */
static int add_cpu(void *context, uint32_t cpu, struct tc_error *err)
{
	struct fault_source *self = context;

	if (!self->sampling.command)
		return tc_sampler_renew_cpu(self->sampler, &self->sampling, cpu, err) < 0 ? -1 : 0;
	if (!tc_sampler_has_cpu(self->sampler, cpu))
		tc_warn(self->base.session->log,
			"page faults on CPU %u are missing: it was offline at the start", cpu);
	return 0;
}

static int attend(struct tc_source *base, struct tc_error *err)
{
	struct fault_source *self = (struct fault_source *)base;

	if (self->sampler &&
	    tc_hotplug_take(self->hotplug, self->sampling.cpus, add_cpu, self, err))
		return -1;
	return take_samples(base, false, err);
}

static int stop(struct tc_source *base, struct tc_error *err)
{
	return take_samples(base, true, err);
}

static int close_sampler(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	tc_sampler_close(TC_TAKE(((struct fault_source *)base)->sampler));
	tc_close(&((struct fault_source *)base)->hotplug);
	return 0;
}

static void free_source(struct tc_source *base)
{
	struct fault_source *self = (struct fault_source *)base;

	tc_address_spaces_free(&self->spaces);
	tc_notes_free(self->buffer.notes);
	free(self);
}

struct tc_source *tc_fault_source_new(const struct tc_fault_source_options *options,
				      struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = {
			[TC_SOURCE_DESCRIBE] = describe,
			[TC_SOURCE_START] = start,
			[TC_SOURCE_ATTEND] = attend,
			[TC_SOURCE_FLUSH] = attend,
			[TC_SOURCE_STOP] = stop,
			[TC_SOURCE_CLOSE] = close_sampler,
		},
		.free = free_source,
	};
	struct fault_source *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	*self = (struct fault_source){ .base.ops = &ops, .options = *options, .hotplug = -1 };
	return &self->base;
}
