#include "sources/map_source.h"

#include <inttypes.h>

#include "proc/proc.h"
#include "sources/address_spaces.h"

#define RING_KB 512

struct map_source {
	struct tc_source base;
	struct tc_address_spaces spaces;
	struct tc_sampler *sampler;
	bool has_warned;
	struct tc_map texts; /* the options' payloads, by pid */
};

/* "PID COUNT PROGRAM", and then "START END NAME" for each mapping that has a name. */
static void keep_map(void *context, pid_t pid, const struct tc_space *space)
{
	struct map_source *self = context;
	TC_AUTO_BUF struct tc_buf lines = { 0 }, whole = { 0 };
	char *text, *old = tc_map_get(&self->texts, (uint32_t)pid);
	unsigned count = 0;

	for (size_t i = 0; i < space->mappings.count; i++) {
		const struct tc_mapping *mapping = &space->mappings.items[i];
		const char *name = mapping->object->path;

		if (strcmp(name, TC_ANONYMOUS) == 0 || strchr(name, '\n'))
			continue;
		tc_buf_printf(&lines, "%" PRIx64 " %" PRIx64 " %s\n", mapping->start, mapping->end,
			      name);
		count++;
	}
	if (!space->program || strchr(space->program->path, '\n'))
		return;
	tc_buf_printf(&whole, "%x %x %s\n%s", pid, count, space->program->path,
		      tc_buf_text(&lines));
	text = lines.failed ? NULL : tc_buf_take(&whole);
	if (text && tc_map_put(&self->texts, (uint32_t)pid, text)) {
		free(old);
	} else {
		free(text);
		self->spaces.out_of_memory = true;
	}
}

static int start(struct tc_source *base, struct tc_error *err)
{
	struct map_source *self = (struct map_source *)base;
	struct tc_sources *session = base->session;
	const struct tc_plan *plan = session->plan;
	struct tc_sampler_options options = {
		.purpose = "follow the memory maps for --proc-map",
		.command = session->command,
		.inherit = true,
		.cpus = session->meta->cpus,
		.ring_kb = RING_KB,
	};
	TC_AUTO_PIDS struct tc_pids running = { 0 };

	self->spaces = (struct tc_address_spaces){ .listed = keep_map, .context = self };
	for (size_t i = 0; i < plan->instances.count; i++) {
		const struct tc_instance_plan *instance = &plan->instances.items[i];

		if (instance->children)
			self->spaces.reach = TC_REACH_DESCENDANTS;
		for (size_t k = 0; instance->proc_map && k < instance->pids.count; k++)
			if (tc_pids_add(&running, tc_proc_process_of(instance->pids.items[k]), err))
				return -1;
	}
	if (running.count)
		options.command = 0;
	else if (!session->command)
		return 0;
	self->sampler = tc_sampler_open(&options, err);
	if (!self->sampler)
		return -1;
	if (session->command)
		tc_address_spaces_expect(&self->spaces, session->command);
	for (size_t i = 0; i < running.count; i++)
		if (running.items[i] > 0)
			tc_address_spaces_follow(&self->spaces, running.items[i]);
	return tc_sources_watch(session, tc_sampler_fd(self->sampler), err);
}

static void take_sample(void *context, const struct tc_sample *sample)
{
	struct map_source *self = context;

	if (sample->kind == TC_SAMPLE_LOSS && !self->has_warned)
		tc_warn(self->base.session->log,
			"--proc-map fell behind, so the maps of some processes are missing");
	self->has_warned |= sample->kind == TC_SAMPLE_LOSS;
	tc_address_spaces_take(&self->spaces, sample);
}

static int attend(struct tc_source *base, struct tc_error *err)
{
	struct map_source *self = (struct map_source *)base;

	return self->sampler ? tc_sampler_drain(self->sampler, false, take_sample, self, err) : 0;
}

static int store_maps(struct tc_source *base, struct tc_error *err)
{
	struct map_source *self = (struct map_source *)base;
	struct tc_metadata *meta = base->session->meta;

	if (attend(base, err))
		return -1;
	tc_address_spaces_list(&self->spaces);
	tc_metadata_remove_options(meta, TC_OPTION_PROCMAPS);
	for (size_t i = 0; i < self->texts.capacity; i++) {
		const char *text = self->texts.slots[i].value;

		if (text && tc_metadata_add_text_option(meta, TC_OPTION_PROCMAPS, text, err))
			return -1;
	}
	return self->spaces.out_of_memory ? tc_fail_memory(err) : 0;
}

/* Those of the processes that still run are made again for the next file. */
static int forget_maps(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	tc_map_free(&((struct map_source *)base)->texts, free);
	return 0;
}

static int close_sampler(struct tc_source *base, TC_UNUSED struct tc_error *err)
{
	tc_sampler_close(TC_TAKE(((struct map_source *)base)->sampler));
	return 0;
}

static void free_source(struct tc_source *base)
{
	struct map_source *self = (struct map_source *)base;

	tc_address_spaces_free(&self->spaces);
	tc_map_free(&self->texts, free);
	free(self);
}

struct tc_source *tc_map_source_new(struct tc_error *err)
{
	static const struct tc_source_ops ops = {
		.on = {
			[TC_SOURCE_START] = start,
			[TC_SOURCE_ATTEND] = attend,
			[TC_SOURCE_FLUSH] = store_maps,
			[TC_SOURCE_ROTATED] = forget_maps,
			[TC_SOURCE_STOP] = store_maps,
			[TC_SOURCE_CLOSE] = close_sampler,
		},
		.free = free_source,
	};
	struct map_source *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	self->base.ops = &ops;
	return &self->base;
}
