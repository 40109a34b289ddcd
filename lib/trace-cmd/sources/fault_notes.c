#include "sources/fault_notes.h"

static void note_mapping(void *notes, const struct tc_sample *cause,
			 const struct tc_mapping *mapping)
{
	const struct tc_note note = {
		TC_NOTE_MAPPING,
		cause->cpu,
		cause->time,
		cause->tid,
		{
			{ mapping->start },
			{ mapping->end - mapping->start },
			{ mapping->offset },
			{ mapping->executable },
			{ .text = mapping->object->path },
		},
	};

	tc_notes_add(notes, &note);
}

struct tc_address_spaces tc_fault_notes_start(struct tc_notes *notes, enum tc_process_reach reach)
{
	return (struct tc_address_spaces){ .reach = reach,
					   .mapped = note_mapping,
					   .context = notes };
}

static void note_fault(struct tc_address_spaces *spaces, const struct tc_space *space,
		       const struct tc_sample *sample)
{
	const uint64_t ip = sample->fault.ip, address = sample->fault.address;
	const struct tc_mapping *touched = tc_space_find(space, address);
	const struct tc_place code = tc_space_symbol(space, &spaces->objects, sample->pid, ip);
	const struct tc_place data = tc_space_symbol(space, &spaces->objects, sample->pid, address);
	const struct tc_note note = {
		TC_NOTE_FAULT,
		sample->cpu,
		sample->time,
		sample->tid,
		{
			{ sample->fault.major },
			{ sample->fault.kernel },
			{ ip },
			{ .text = code.name },
			{ code.offset },
			{ address },
			{ !touched		? '?'
			  : touched->executable ? 'x'
						: 'd' },
			{ .text = touched ? touched->object->path : NULL },
			{ touched ? tc_mapping_offset(touched, address) : 0 },
			{ .text = data.name },
			{ data.offset },
		},
	};

	tc_notes_add(spaces->context, &note);
}

void tc_fault_notes_take(void *context, const struct tc_sample *sample)
{
	struct tc_address_spaces *spaces = context;
	const struct tc_space *space;

	if (sample->kind == TC_SAMPLE_LOSS)
		tc_notes_lose(spaces->context, sample->cpu, sample->time, sample->lost);
	if (sample->kind != TC_SAMPLE_FAULT)
		tc_address_spaces_take(spaces, sample);
	else if ((space = tc_address_space_of(spaces, sample)))
		note_fault(spaces, space, sample);
}
