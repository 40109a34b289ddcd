#include "stream/lost.h"

#include "event/last_boot.h"
#include "stream/state.h"

/* A file's options list the losses of all its boots. */
static int keep_own_boot(const struct tc_trace *trace, struct tc_losses *losses,
			 struct tc_error *err)
{
	size_t kept = 0;

	for (size_t i = 0; i < losses->count; i++) {
		TC_AUTO(tc_last_boot_free) struct tc_last_boot boot = { 0 };

		if (tc_last_boot_of(&boot, trace->meta, losses->items[i].buffer, err))
			return -1;
		if (tc_last_boot_id(&boot) == trace->catalog->earlier_boot)
			losses->items[kept++] = losses->items[i];
	}
	losses->count = kept;
	return 0;
}

int tc_trace_lost(const struct tc_trace *trace, struct tc_lost *lost, struct tc_error *err)
{
	if (tc_losses_read(trace->meta, &lost->by_cpu, err) ||
	    ((trace->is_further_boot || trace->next_boot) &&
	     keep_own_boot(trace, &lost->by_cpu, err)))
		return -1;
	if (!lost->by_cpu.count) {
		lost->total = trace->marked_lost;
		lost->uncounted_marks = trace->uncounted_marks;
		lost->more = trace->uncounted_marks;
	}
	for (size_t i = 0; i < lost->by_cpu.count; i++) {
		const struct tc_loss *loss = &lost->by_cpu.items[i];

		lost->total += loss->in_kernel + loss->on_the_way;
		lost->more |= loss->more;
	}
	return 0;
}

void tc_lost_free(struct tc_lost *lost)
{
	tc_losses_free(&lost->by_cpu);
}

void tc_trace_note_damage(struct tc_trace *trace)
{
	__atomic_store_n(&((struct tc_stream_trace *)trace)->has_damaged_pages, true,
			 __ATOMIC_RELAXED);
}

bool tc_trace_is_partial(const struct tc_trace *trace, struct tc_error *why)
{
	const struct tc_buf *cut = tc_metadata_option(trace->meta, TC_OPTION_CUT_SHORT);
	const struct tc_stream_trace *own = (const struct tc_stream_trace *)trace;

	if (cut)
		tc_error_set(why, EBADMSG, "%s", tc_buf_text(cut));
	else if (trace->reader && tc_reader_check(trace->reader, why))
		return true;
	else if (__atomic_load_n(&own->has_damaged_pages, __ATOMIC_RELAXED))
		tc_error_set(why, EBADMSG, "some pages are damaged or missing");
	else
		return false;
	return true;
}
