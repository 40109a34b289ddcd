#include "base/tally.h"

void tc_tally_merge(struct tc_tally *into, const struct tc_tally *from)
{
	if (!from->count)
		return;
	if (!into->count || from->max > into->max) {
		into->max = from->max;
		into->max_at = from->max_at;
	}
	if (!into->count || from->min < into->min) {
		into->min = from->min;
		into->min_at = from->min_at;
	}
	into->count += from->count;
	into->total += from->total;
}
