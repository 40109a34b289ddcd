/* What the parts of the profile share: its rules, its pairing and its text. */
#pragma once

#include "analysis/copies.h"
#include "analysis/profile.h"
#include "analysis/tree.h"

#define TC_PROFILE_RECENT_BITS 11
#define TC_PROFILE_RECENT_CPUS 256

/* Whose time a pair of events is. The order is that of the text. */
enum tc_owner {
	TC_OWNER_ALL,
	TC_OWNER_CPU,
	TC_OWNER_TASK
};

enum tc_profile_role {
	TC_ROLE_SWITCH,
	TC_ROLE_WAKEUP,
	TC_ROLE_FUNCTION, /* its value is a function's address */
	TC_ROLE_SOFTIRQ,
	TC_ROLE_SYSCALL,
	TC_ROLE_OTHER,
	TC_ROLE_STACK,
	TC_ROLE_UNCOUNTED,
};

/* How one kind of event takes part. */
struct tc_profile_rule {
	const struct tc_format *format;
	enum tc_profile_role role;
	const struct tc_field *value; /* tells its lines apart, and its pairs; may be NULL */

	bool starts;
	const struct tc_field *start_task; /* NULL: the task that was running */
	enum tc_owner owner;
	bool pinned; /* the pair starts and ends on one CPU, under any task */

	TC_ARRAY(struct tc_profile_ending) endings;
	const struct tc_field *next_task; /* of a switch */
};

struct tc_profile_ending {
	const struct tc_profile_rule *start;
	const struct tc_field *value;
};

/* Fills RULES, which has one zeroed entry for each format. */
int tc_profile_make_rules(struct tc_profile_rule *rules, struct tc_catalog *catalog,
			  const struct tc_profile_options *options, struct tc_error *err);

/*
 * The tree's levels are owner, kind of event, value, and then stack frames, innermost first. An
 * owner's key is its enum tc_owner in the upper half, and its pid or CPU in the lower.
 */
struct tc_profile {
	struct tc_catalog *catalog;
	struct tc_profile_rule *rules;
	bool by_comm;
	const struct tc_stream *stream;
	struct tc_copies copies;
	struct tc_tree tree;
	struct tc_tree stacks; /* each distinct stack once, outermost frame first */
	struct tc_map tasks, cpus;
	struct tc_profile_owner *everything;
	struct tc_profile_owner *recent_cpus[TC_PROFILE_RECENT_CPUS];
	char idle_name[16];
	/* Lines lately used, so that most events need no search of the tree. */
	struct tc_profile_line {
		const void *owner, *rule;
		uint64_t value;
		struct tc_node *node;
	} recent_lines[1 << TC_PROFILE_RECENT_BITS];
};
