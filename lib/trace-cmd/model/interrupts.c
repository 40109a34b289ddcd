/* Hard and soft interrupts, from entry to exit on one CPU. */
#include <inttypes.h>

#include "base/hash.h"
#include "model/trackers.h"

enum tc_interrupt_level tc_level_of(const struct tc_cpu *cpu, enum tc_role role)
{
	if (role == TC_ROLE_SOFT_ENTRY || role == TC_ROLE_SOFT_EXIT)
		return TC_LEVEL_SOFT;
	if (role > TC_ROLE_HANDLER_EXIT)
		return TC_LEVEL_VECTOR;
	return cpu->interrupts[TC_LEVEL_INNER_HANDLER].name ? TC_LEVEL_INNER_HANDLER
							    : TC_LEVEL_HANDLER;
}

static const char *name_of(const struct tc_scene *scene, enum tc_interrupt_level level,
			   uint64_t number)
{
	struct tc_machine *machine = scene->machine;
	const struct tc_event *event = scene->event;
	const struct tc_bytes device =
		level >= TC_LEVEL_HANDLER
			? tc_field_string(scene->kind->fields[1], event->data, event->size)
			: (struct tc_bytes){ 0 };
	const uint64_t key = tc_hash(number << 16 | event->format->id, device.data, device.size);
	struct tc_buf *text = &machine->model->text;
	const char *name = tc_map_get(&machine->interrupt_names, key);

	if (TC_LIKELY(name))
		return name;
	text->size = 0;
	if (level == TC_LEVEL_VECTOR)
		tc_buf_add(text, event->format->name,
			   strlen(event->format->name) - strlen("_entry"));
	else if (level == TC_LEVEL_SOFT)
		tc_buf_printf(text, "softirq %s",
			      tc_softirq_name(number) ? tc_softirq_name(number) : "?");
	else
		tc_buf_printf(text, "irq %" PRIu64 " %.*s", number, (int)device.size, device.data);
	return tc_name_for_key(&machine->model->names, &machine->interrupt_names, key,
			       tc_buf_text(text), text->size);
}

void tc_track_interrupt_entry(struct tc_scene *scene)
{
	const struct tc_open_interrupt *outer = &scene->cpu->interrupts[TC_LEVEL_HANDLER];
	enum tc_interrupt_level level = tc_level_of(scene->cpu, scene->kind->role);
	const uint64_t number = tc_scene_field(scene, 0);
	struct tc_open_interrupt *open;

	if (level >= TC_LEVEL_HANDLER) {
		scene->cpu->interrupts[TC_LEVEL_INNER_HANDLER].name = NULL;
		level = outer->name && outer->number != number && scene->machine->has_handler_exits
				? TC_LEVEL_INNER_HANDLER
				: TC_LEVEL_HANDLER;
	}
	/* One that is open here has no exit in the trace, so nothing says how long it took. */
	open = &scene->cpu->interrupts[level];
	open->name = name_of(scene, level, number);
	open->number = number;
	open->format = scene->event->format->index;
	open->nested_time = 0;
	tc_mark_now(&open->entered, scene);
}

void tc_track_interrupt_exit(struct tc_scene *scene)
{
	const enum tc_interrupt_level level = tc_level_of(scene->cpu, scene->kind->role);
	struct tc_open_interrupt *all = scene->cpu->interrupts, *open = &all[level];

	scene->machine->has_handler_exits |= level >= TC_LEVEL_HANDLER;
	if (open->name && open->number == tc_scene_field(scene, 0)) {
		struct tc_interrupt interrupt;

		tc_set_interval_until(&interrupt.is, scene, &open->entered, true);
		interrupt.level = level;
		interrupt.open = open;
		TC_TELL(scene->machine->model, interrupt, &interrupt);
		for (size_t outer = level; outer--;) {
			if (all[outer].name) {
				all[outer].nested_time += tc_interval_length(&interrupt.is);
				break;
			}
		}
	}
	open->name = NULL;
}

const char *tc_interrupt_of(const struct tc_scene *scene)
{
	const struct tc_open_interrupt *open = scene->cpu->interrupts;
	const uint8_t flags = tc_common_flags(scene->event->data);

	if (flags & TC_FLAG_NMI)
		return "NMI";
	if (flags & TC_FLAG_HARD_INTERRUPT && open[TC_LEVEL_INNER_HANDLER].name)
		return open[TC_LEVEL_INNER_HANDLER].name;
	if (flags & TC_FLAG_HARD_INTERRUPT)
		return open[TC_LEVEL_HANDLER].name  ? open[TC_LEVEL_HANDLER].name
		       : open[TC_LEVEL_VECTOR].name ? open[TC_LEVEL_VECTOR].name
						    : "interrupt";
	if (flags & TC_FLAG_SOFT_INTERRUPT)
		return open[TC_LEVEL_SOFT].name ? open[TC_LEVEL_SOFT].name : "softirq";
	return NULL;
}

void tc_interrupts_cut(struct tc_machine *machine, struct tc_cpu *cpu)
{
	for (size_t level = TC_LEVELS; level--;) {
		struct tc_open_interrupt *open = &cpu->interrupts[level];

		if (open->name && cpu->current) {
			struct tc_interrupt interrupt = { .level = (enum tc_interrupt_level)level,
							  .open = open };

			tc_set_interval(&interrupt.is, machine, cpu->current, &open->entered,
					open->entered.time, cpu->number, false,
					open->entered.passes_filters);
			TC_TELL(machine->model, interrupt, &interrupt);
		}
		open->name = NULL;
	}
}
