#include "event/module_history.h"

#include <inttypes.h>

void tc_module_history_add(struct tc_buf *history, uint64_t from, uint64_t to,
			   const struct tc_buf *symbols)
{
	tc_buf_printf(history, "@%" PRIu64 " %" PRIu64 "\n", from, to);
	if (symbols)
		tc_buf_add(history, symbols->data, symbols->size);
}

static uint64_t corrected(struct tc_time_correction correction, uint64_t time)
{
	return time && time != TC_STILL_LOADED ? tc_corrected_time(correction, time) : time;
}

int tc_module_history_load(struct tc_symbols *symbols, const char *history,
			   struct tc_time_correction correction, struct tc_error *err)
{
	tc_symbols_forget_stays(symbols);
	for (size_t count = 0; *history == '@'; count++) {
		const char *next = strstr(history, "\n@");
		const char *end = next ? next + 1 : history + strlen(history);
		char *lines;
		const uint64_t from = strtoull(history + 1, &lines, 10);
		const uint64_t to = strtoull(lines, &lines, 10);

		if (count == TC_MOST_STAYS)
			return tc_fail(err, E2BIG,
				       "its history of modules has more than %d entries",
				       TC_MOST_STAYS);
		if (tc_symbols_add_stay(symbols, corrected(correction, from),
					corrected(correction, to), lines, (size_t)(end - lines),
					err))
			return -1;
		history = end;
	}
	return 0;
}
