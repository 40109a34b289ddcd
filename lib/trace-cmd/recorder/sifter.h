/* Keeps of a page what the kernel's pid filter would, if its list were the roster. */
#pragma once

#include "base/metadata.h"
#include "proc/roster.h"
#include "ring/page.h"

#define TC_SIFTER_STRANGERS 256

/* Each process sifts with a copy of its own. */
struct tc_sifter {
	struct tc_roster *roster;
	/* The events that concern a second task, and the stacks, which go with the event before. */
	struct {
		uint16_t id, other_task_at;
	} kinds[6];
	size_t kind_count;
	struct {
		pid_t tid;
		uint32_t events;
		uint64_t since;
	} strangers[TC_SIFTER_STRANGERS];
};

/* What carries over from one page of a CPU to its next. It starts zeroed. */
struct tc_sifted_cpu {
	int64_t lost;
	bool kept_latest;
};

int tc_sifter_init(struct tc_sifter *sifter, struct tc_roster *roster, struct tc_metadata *meta,
		   struct tc_error *err);

/* Rewrites PAGE, and adds to *REMOVED. Gives 1 if events are left, 0 if none, or -1. */
int tc_sift_page(struct tc_sifter *sifter, struct tc_sifted_cpu *cpu,
		 const struct tc_page_layout *layout, uint8_t *page, uint64_t *removed,
		 struct tc_error *err);
