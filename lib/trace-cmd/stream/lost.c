#include "stream/lost.h"

#include "base/losses.h"

int tc_trace_lost(const struct tc_trace *trace, uint64_t *lost, bool *more, struct tc_error *err)
{
	TC_AUTO(tc_losses_free) struct tc_losses losses = { 0 };

	if (tc_losses_read(trace->meta, &losses, err))
		return -1;
	*lost = losses.count ? 0 : trace->marked_lost;
	*more = !losses.count && trace->uncounted_marks;
	for (size_t i = 0; i < losses.count; i++) {
		*lost += losses.items[i].in_kernel + losses.items[i].on_the_way;
		*more |= losses.items[i].more;
	}
	return 0;
}
