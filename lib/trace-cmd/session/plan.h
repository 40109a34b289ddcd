/*
 * Everything that the user asked of a recording, as plain data. The zero value of each member is
 * its default. A `const char *` is lent, as a rule by the argument vector; lists are owned.
 */
#pragma once

#include <sys/types.h>

#include "base/array.h"
#include "session/stack_plan.h"

/* Between the items of a list that is typed as one word. */
#define TC_LIST_SEPARATORS ", \t\r\n"

/* One -e or --probe, with its -f and -R. */
struct tc_event_plan {
	const char *pattern; /* or a list of them */
	bool probe;	     /* `pattern` specifies a probe, to be made for this recording */
	bool exclude;	     /* after -v */
	bool optional;	     /* a kernel that lacks it is no error */
	struct tc_strings filters;
	struct tc_strings triggers;

	bool typed;	      /* the user named it, and no preset did */
	uint16_t stack_depth; /* of its stacks, which reach into the program; 0: it has none */
	/* For sys_enter: the calls that have stacks, and their depths in 64-bit and 32-bit tasks.
	 */
	const char *stack_filter;
	tc_call_depths *call_depths;
};

/* One ring buffer. */
struct tc_instance_plan {
	const char *name; /* "" for the top one */
	bool remove;	  /* set -v -B */
	TC_ARRAY(struct tc_event_plan) events;
	const char *tracer;
	bool tracer_optional; /* not the user's choice: a buffer that lacks it goes without */
	struct tc_strings functions;	     /* -l, as the kernel takes them */
	struct tc_strings notrace_functions; /* -n */
	const char *module;		     /* the latest --module */
	bool module_unused;		     /* and no -l, -n or -g has followed it */
	const char *max_graph_depth;
	struct tc_strings options; /* -O, -T, -d, --func-stack */
	TC_ARRAY(pid_t) pids;	   /* -P */
	bool children;		   /* -c */
	bool only_new_children;	   /* not the threads and descendants that `pids` have already */
	const char *clock;
	bool tsc2nsec; /* the clock is then x86-tsc */
	uint64_t buffer_kb;
	uint64_t subbuffer_kb;
	const char *cpu_mask;
	bool proc_map;
	bool profile;
	struct tc_strings hooks; /* -H */
};

struct tc_output_plan {
	const char *path;	 /* -o; NULL: trace.dat */
	const char *temp_dir;	 /* --temp */
	mode_t mode;		 /* --mode; 0: private */
	unsigned file_version;	 /* 6 or 7; 0: not given */
	const char *compression; /* as typed */
	bool all_formats;	 /* -a */
	bool date;
	bool has_ts_offset;
	int64_t ts_offset;
};

struct tc_reader_plan {
	bool has_sleep;
	uint64_t sleep_us; /* -s */
	int priority;	   /* -r */
	bool poll;
	bool no_splice;
	bool visible; /* --no-filter */
};

struct tc_profile_plan {
	bool manual;	  /* -S */
	bool global_irqs; /* -G */
	bool by_comm;
	bool to_stderr;
};

/* One -A or --proxy. */
struct tc_agent_plan {
	const char *address;
	const char *name;
	bool proxy;
	struct tc_strings arguments;
};

struct tc_remote_plan {
	bool no_fifos;
	bool no_timeout;
	int64_t tsync_interval_ms;
	TC_ARRAY(struct tc_agent_plan) agents;
};

enum tc_plan_kind {
	TC_PLAN_RECORD, /* from a clean state, and undone at the end */
	TC_PLAN_START,	/* from a clean state, and left in place */
	TC_PLAN_SET,	/* on top of what is there, and left in place */
};

struct tc_plan {
	enum tc_plan_kind kind;
	/* The first is the top buffer, whether or not it takes part. */
	TC_ARRAY(struct tc_instance_plan) instances;
	size_t current;		 /* the instance of the latest -B */
	bool excluding;		 /* -v is in force */
	bool exclusion_unused;	 /* and no -e has followed it */
	struct tc_strings texts; /* what the plan lends to itself */

	struct tc_strings graph_functions; /* -g */
	bool ignore_missing;		   /* -i */
	bool disable_ftrace;		   /* -D */
	uint64_t cmdlines_size;
	bool keep;	    /* -k or -K: nothing is undone at the end */
	bool keep_existing; /* -K: nothing is cleared at the start */

	char **command;		   /* ended by NULL; NULL if there is none */
	bool follow_command;	   /* -F */
	struct tc_strings cgroups; /* --cgroup, as typed */
	const char *user;
	bool quiet;
	char **arguments; /* from the subcommand's name on, ended by NULL; may be NULL */

	struct tc_output_plan output;
	struct tc_reader_plan readers;
	struct tc_profile_plan profile;
	struct tc_remote_plan remote;
	struct tc_stack_plan stacks;
};

#define TC_AUTO_PLAN TC_AUTO(tc_plan_free)

/* Gives the plan its top instance. */
int tc_plan_init(struct tc_plan *plan, enum tc_plan_kind kind, struct tc_error *err);
void tc_plan_free(struct tc_plan *plan);

static inline struct tc_instance_plan *tc_plan_current(const struct tc_plan *plan)
{
	return &plan->instances.items[plan->current];
}

/* Makes NAME the current instance, adding it if it is new. */
int tc_plan_select(struct tc_plan *plan, const char *name, struct tc_error *err);
/* Lends the new event until the next is added. NULL on failure. */
struct tc_event_plan *tc_plan_add_event(struct tc_instance_plan *instance, const char *pattern,
					struct tc_error *err);

/* Adds the events of each preset in LIST: latency, kvm, io or locks. */
int tc_plan_add_presets(struct tc_instance_plan *instance, const char *list, struct tc_error *err);

/* Adds the events of `profile` and `hooks`. Call it once, when the plan is otherwise complete. */
int tc_plan_add_profile_events(struct tc_plan *plan, struct tc_error *err);

/*
 * Every named instance takes part. The top one does if it has an event, a tracer or a profile, or
 * if the plan names no other instance and no agent, and always for `set`.
 */
bool tc_plan_uses(const struct tc_plan *plan, const struct tc_instance_plan *instance);
/* Whether any instance has an event or a tracer, or samples are taken. */
bool tc_plan_traces(const struct tc_plan *plan);
/* True for irqsoff, wakeup and their kin, whose result is the kernel's text. TRACER may be NULL. */
bool tc_is_latency_tracer(const char *tracer);
