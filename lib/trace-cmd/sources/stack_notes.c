#include "sources/stack_notes.h"

#include <time.h>

#include "base/io.h"
#include "event/symbols.h"
#include "perf/registers.h"
#include "synthetic/sample.h"

#define SAVE_INTERVAL_NS (250 * TC_NS_PER_MS)
#define REST_PER_SAVE 100
/* One slow save must not leave later names unsaved for long. */
#define LONGEST_REST_NS (2 * TC_NS_PER_SECOND)

static int add_format(struct tc_metadata *meta, const struct tc_format_plan *plan,
		      struct tc_format *format, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	tc_format_plan_describe(plan, &text);
	if (tc_buf_check(&text, err) ||
	    tc_metadata_add_format(meta, TC_SAMPLE_SYSTEM, text.data, text.size, err))
		return -1;
	return tc_format_parse(format, TC_SAMPLE_SYSTEM,
			       tc_buf_text(&meta->formats.items[meta->formats.count - 1].text),
			       TC_HOST_BIG_ENDIAN, sizeof(long), err);
}

int tc_stack_notes_open(struct tc_stack_notes *stacks, struct tc_sources *session,
			struct tc_error *err)
{
	stacks->session = session;
	/* Files' times come from a coarser clock. */
	stacks->namer = (struct tc_frame_namer){ .round = 1, .since = time(NULL) - 1 };
	/* The kernel's frames are named when they are read. */
	if (!tc_metadata_part(session->meta, TC_PART_KALLSYMS, err) ||
	    add_format(session->meta, &tc_sample_plan, &stacks->sample, err))
		return -1;
	return add_format(session->meta, &tc_call_chain_plan, &stacks->chain, err);
}

void tc_stack_notes_free(struct tc_stack_notes *stacks)
{
	tc_format_free(&stacks->sample);
	tc_format_free(&stacks->chain);
	tc_stand_ins_free(&stacks->namer.stand_ins);
	tc_buf_free(&stacks->leaf.symbol);
	tc_buf_free(&stacks->record);
}

static struct tc_frame_scope scope_of(struct tc_stack_notes *stacks,
				      const struct tc_stack_note *note)
{
	return (struct tc_frame_scope){ &stacks->namer, note->objects, note->space,
					note->sample->pid };
}

static void add_record(struct tc_stack_notes *stacks, const struct tc_stack_note *note,
		       const struct tc_format *format, const struct tc_field_value *values)
{
	tc_record_encode(format, (struct tc_common_fields){ note->sample->tid, note->flags },
			 values, tc_notes_largest_record(note->notes), &stacks->record);
	tc_notes_add_record(note->notes, note->sample->cpu, note->time, &stacks->record);
}

static size_t add_user_frames(struct tc_stack_notes *stacks, const struct tc_stack_note *note,
			      uint64_t *frames, size_t most)
{
	const struct tc_sampled_stack *stack = &note->sample->stack;
	const struct tc_frame_scope scope = scope_of(stacks, note);
	struct tc_unwinding state;
	size_t count;

	if (!note->space || !most)
		return 0;
	if (stack->user.size)
		return tc_frames_name(&scope, stack->user, frames, most);
	/* A task that has given up its memory, or is replacing it, has registers but no stack. */
	if (!stack->registers || !stack->memory.size ||
	    !tc_unwinding_start(&state, stack->registers, stack->is_32_bit))
		return 0;
	state.stack = stack->memory.data;
	state.stack_size = stack->memory.size;
	count = tc_frames_unwind(&scope, &state, frames, most);
	stacks->user_stacks++;
	stacks->truncated += state.ran_out;
	return count;
}

void tc_stack_notes_add_chain(struct tc_stack_notes *stacks, const struct tc_stack_note *note)
{
	const struct tc_bytes kernel = note->sample->stack.kernel;
	const size_t most = TC_MIN(note->depth, TC_MOST_STACK_DEPTH);
	const size_t kernel_count =
		note->user_only ? 0 : TC_MIN(kernel.size / sizeof(uint64_t), most);
	uint64_t frames[TC_MOST_STACK_DEPTH];
	const size_t count = kernel_count + add_user_frames(stacks, note, frames + kernel_count,
							    most - kernel_count);
	const struct tc_field_value values[TC_CALL_CHAIN_FIELDS] = {
		[TC_CALL_CHAIN_FIELD_SIZE] = { count },
		[TC_CALL_CHAIN_FIELD_KERNEL_SIZE] = { kernel_count },
		[TC_CALL_CHAIN_FIELD_EVENT] = { note->event },
		[TC_CALL_CHAIN_FIELD_CALLER] = { 0, frames, count * sizeof(*frames) },
	};

	if (kernel_count)
		memcpy(frames, kernel.data, kernel_count * sizeof(*frames));
	if (count)
		add_record(stacks, note, &stacks->chain, values);
}

void tc_stack_notes_add_sample(struct tc_stack_notes *stacks, const struct tc_stack_note *note,
			       const char *counter)
{
	const struct tc_sample *sample = note->sample;
	const struct tc_frame_scope scope = scope_of(stacks, note);
	struct tc_field_value values[TC_SAMPLE_FIELDS] = {
		[TC_SAMPLE_FIELD_IP] = { sample->fault.ip },
		[TC_SAMPLE_FIELD_PERIOD] = { sample->fault.period },
		[TC_SAMPLE_FIELD_EVENT] = tc_string_value(counter),
		[TC_SAMPLE_FIELD_OBJECT] = tc_string_value(sample->fault.kernel ? "[kernel]" : ""),
		[TC_SAMPLE_FIELD_KERNEL] = { sample->fault.kernel },
	};

	if (!sample->fault.kernel && note->space) {
		const struct tc_leaf leaf = tc_frame_leaf(&scope, sample->fault.ip, &stacks->leaf);

		values[TC_SAMPLE_FIELD_OFFSET].number = leaf.offset;
		values[TC_SAMPLE_FIELD_SYMBOL] = tc_string_value(leaf.symbol);
		values[TC_SAMPLE_FIELD_OBJECT] = tc_string_value(leaf.object);
	}
	add_record(stacks, note, &stacks->sample, values);
	tc_stack_notes_add_chain(stacks, note);
}

int tc_stack_notes_save(struct tc_stack_notes *stacks, bool urgent, struct tc_error *err)
{
	const struct tc_stand_ins *names = &stacks->namer.stand_ins;
	struct tc_metadata *meta = stacks->session->meta;
	const uint64_t start = tc_monotonic_ns();
	TC_AUTO_BUF struct tc_buf table = { 0 };
	struct tc_error ignored;
	uint64_t took;

	stacks->namer.round++;
	if (names->count == stacks->names_stored ||
	    (!urgent && !tc_sources_are_live(stacks->session) && start < stacks->save_after))
		return 0;
	tc_metadata_remove_options(meta, TC_OPTION_USER_SYMBOLS);
	if (tc_stand_ins_write(names, &table, err) ||
	    tc_metadata_add_text_option(meta, TC_OPTION_USER_SYMBOLS, tc_buf_text(&table), err))
		return -1;
	/* A destination that fails here will also fail where that matters, and say so then. */
	tc_sources_save_options(stacks->session, &ignored);
	stacks->names_stored = names->count;
	took = tc_monotonic_ns() - start;
	stacks->save_after =
		start + took +
		TC_MIN(TC_MAX(REST_PER_SAVE * took, SAVE_INTERVAL_NS), LONGEST_REST_NS);
	return 0;
}
