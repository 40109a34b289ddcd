/* When to ping a machine that records, and when to take it for silent. Times are monotonic. */
#pragma once

#include "wire/setup.h"

struct tc_liveness {
	uint64_t ping_gap_ns; /* 0: it does not answer pings */
	uint64_t silence_ns;  /* 0: it may be silent by right */
	uint64_t heard_at;
	uint64_t pinged_at;
	bool awaits_answer;
	bool is_silent;
};

struct tc_liveness tc_liveness_start(const struct tc_terms *terms, uint64_t now);

/* When the next ping is due, and when the silence becomes one. UINT64_MAX is never. */
uint64_t tc_liveness_ping_time(const struct tc_liveness *liveness);
uint64_t tc_liveness_silence_time(const struct tc_liveness *liveness);

/* Notes an answer. Gives its delay if the machine may have been paused meanwhile, and else 0. */
uint64_t tc_liveness_answered(struct tc_liveness *liveness, uint64_t now);
