/* What the parts of the profile share: its rules, its sums and its text. */
#pragma once

#include "analysis/profile.h"

#define TC_PROFILE_RECENT_BITS 11

/* Whose time a line is. The order is that of the text. */
enum tc_owner {
	TC_OWNER_ALL,
	TC_OWNER_CPU,
	TC_OWNER_TASK
};

/* An owner's key: its kind, its pid or CPU, and what tells the lifetimes of a pid apart. */
static inline uint64_t tc_owner_key(enum tc_owner kind, uint32_t number, uint64_t lifetime)
{
	return (uint64_t)kind << 62 | (uint64_t)number << 30 | (lifetime & ((1U << 30) - 1));
}

static inline enum tc_owner tc_owner_kind(uint64_t key)
{
	return (enum tc_owner)(key >> 62);
}

static inline int32_t tc_owner_number(uint64_t key)
{
	return (int32_t)(uint32_t)(key >> 30);
}

/* How a line is labelled. The order is that of the text. */
enum tc_profile_label {
	TC_LABEL_SWITCH,
	TC_LABEL_WAKEUP,
	TC_LABEL_FUNCTION,
	TC_LABEL_SOFTIRQ,
	TC_LABEL_SYSCALL,
	TC_LABEL_OTHER,
};

/* How one kind of event takes part. */
struct tc_profile_rule {
	const struct tc_format *format;
	enum tc_profile_label label;
	const struct tc_field *value; /* tells its lines apart; may be NULL */
	bool counted;		      /* it neither starts nor ends anything that is timed */
	bool starts;
	enum tc_owner owner;
};

/* One machine's. The tree's levels are owner, kind of event, value, and then stack frames. */
struct tc_machine_profile {
	struct tc_machine *machine;
	struct tc_profile_rule *rules; /* by the format's index */
	/* Those under which the model's intervals stand; NULL if the trace lacks the events. */
	const struct tc_profile_rule *switches, *wakeups, *calls, *syscalls;
	bool has_raw_syscalls;
	bool by_comm;
	struct tc_tree tree;
	char idle_name[TC_COMM_SIZE];
};

struct tc_profile {
	struct tc_model *model;
	int slot;
	struct tc_machine_profile *machines;
	size_t machine_count;
	/* Lines lately used, so that most events need no search of the tree. */
	struct tc_profile_line {
		const void *owner, *rule;
		uint64_t value;
		struct tc_node *node;
	} recent_lines[1 << TC_PROFILE_RECENT_BITS];
};

/* Fills the rules, which start zeroed, and asks the model for the pairs that they time. */
int tc_profile_make_rules(struct tc_machine_profile *profile, int slot,
			  const struct tc_profile_options *options, struct tc_error *err);
