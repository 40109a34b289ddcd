/*
 * When to ping a machine that records, and when to take it for silent. Each ping wakes it, so one
 * that is quiet, having sent no page of late, gets few. Times are monotonic.
 */
#pragma once

#include "wire/setup.h"

struct tc_liveness {
	uint64_t ping_gap_ns;  /* 0: it does not answer pings */
	uint64_t quiet_gap_ns; /* the same while it is quiet */
	uint64_t silence_ns;   /* 0: it may be silent by right */
	uint64_t heard_at;
	uint64_t stirred_at; /* by a page, or by a sign that its clock has stepped */
	uint64_t pinged_at;
	bool awaits_answer;
	bool is_silent;
	bool is_quiet, was_quiet; /* at the latest ping, and at the one before */
};

struct tc_liveness tc_liveness_start(const struct tc_terms *terms, uint64_t now);

/* When the next ping is due, and when the silence becomes one. UINT64_MAX is never. */
uint64_t tc_liveness_ping_time(const struct tc_liveness *liveness);
uint64_t tc_liveness_silence_time(const struct tc_liveness *liveness);

/* Notes a ping. */
void tc_liveness_pinged(struct tc_liveness *liveness, uint64_t now);
/* Notes an answer. Gives its delay if the machine may have been paused meanwhile, and else 0. */
uint64_t tc_liveness_answered(struct tc_liveness *liveness, uint64_t now);
