#include "stream/lost.h"

int tc_trace_lost(const struct tc_trace *trace, struct tc_lost *lost, struct tc_error *err)
{
	if (tc_losses_read(trace->meta, &lost->by_cpu, err))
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
