/* Task switches and wakeups, in a short form. */
#include "event/value_names.h"
#include "support/print.h"

/* A task's fields come in this order. */
enum {
	COMM,
	PID,
	PRIO
};
enum {
	PREVIOUS = 0,
	NEXT = 3,
	PREVIOUS_STATE = 6
};
enum {
	WOKEN = 0,
	TARGET_CPU = 3,
	SUCCESS
};

#define STATE_BITS 16

struct states {
	char letters[STATE_BITS];
	uint32_t named; /* the bits that have a letter */
};

/* The letters have changed places over the years, so the traced kernel's own are used. */
static int learn_states(const struct tc_binding *binding, struct tc_error *err TC_UNUSED)
{
	static const struct states recent = { "SDTtXZPI", 0xff };
	struct states *states = binding->state;
	const char *text = binding->format->print_fmt;
	struct tc_value_name pair;

	while (tc_next_value_name(&text, &pair)) {
		if (__builtin_popcountll(pair.value) == 1 && pair.value >> STATE_BITS == 0) {
			states->letters[__builtin_ctzll(pair.value)] = pair.name[0];
			states->named |= (uint32_t)pair.value;
		}
	}
	if (!states->named)
		*states = recent;
	return 0;
}

static void add_state(struct tc_buf *out, const struct states *states, uint64_t state)
{
	char separator = ' ';

	state &= states->named;
	if (!state)
		tc_buf_add_text(out, " R");
	for (; state; state &= state - 1, separator = '|') {
		tc_buf_add_char(out, separator);
		tc_buf_add_char(out, states->letters[__builtin_ctzll(state)]);
	}
}

static void add_task(struct tc_buf *out, const struct tc_binding *binding,
		     const struct tc_record *record, size_t task)
{
	add_string(out, binding, record, task + COMM);
	add_signed(out, ":", number(binding, record, task + PID));
	add_signed(out, " [", number(binding, record, task + PRIO));
	tc_buf_add_char(out, ']');
}

static void print_switch(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	add_task(out, binding, record, PREVIOUS);
	add_state(out, binding->state, number(binding, record, PREVIOUS_STATE));
	tc_buf_add_text(out, " ==> ");
	add_task(out, binding, record, NEXT);
}

static void print_wakeup(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	add_task(out, binding, record, WOKEN);
	if (binding->fields[SUCCESS])
		add_signed(out, " success=", number(binding, record, SUCCESS));
	tc_buf_add_text(out, " CPU:");
	tc_add_unsigned_padded(out, (uint32_t)number(binding, record, TARGET_CPU), 3, '0');
}

#define WAKEUP_FIELDS "comm", "pid", "prio", "target_cpu", "?success"

static const struct tc_handler handlers[] = {
	{ "sched",
	  "sched_switch",
	  { "prev_comm", "prev_pid", "prev_prio", "next_comm", "next_pid", "next_prio",
	    "prev_state" },
	  print_switch,
	  .state_size = sizeof(struct states),
	  .start = learn_states },
	{ "sched", "sched_wakeup", { WAKEUP_FIELDS }, print_wakeup },
	{ "sched", "sched_wakeup_new", { WAKEUP_FIELDS }, print_wakeup },
	{ 0 },
};

TC_PLUGIN = { .version = TC_PLUGIN_VERSION, .name = "sched_switch", .handlers = handlers };
