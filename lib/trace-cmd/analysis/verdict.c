#include "analysis/verdict.h"

#define FIRST_NORMAL_PRIORITY 100
/* A cause under this part of a delay is no finding. */
#define SMALL_PART 5
/* Beside a sleep that was meant, less than this is no delay. */
#define SHORTEST_DELAY_NS 1000000

static bool is_rest(const struct tc_cause *cause)
{
	return cause->via == TC_VIA_OWN_TIMER && !cause->late;
}

/* The largest part in the state that took longest. The task's own rest is passed over. */
static const struct tc_node *heaviest_part(const struct tc_node *node, uint64_t *state_time,
					   size_t *count)
{
	const struct tc_node *largest[TC_CAUSE_STATES] = { 0 };
	uint64_t times[TC_CAUSE_STATES] = { 0 };
	size_t counts[TC_CAUSE_STATES] = { 0 }, best = 0;

	for (const struct tc_node *part = node->first_child; part; part = part->next_sibling) {
		const enum tc_cause_state state = tc_cause_of(part)->state;

		if (!node->parent && is_rest(tc_cause_of(part)))
			continue;
		largest[state] = largest[state] ? largest[state] : part;
		times[state] += part->tally.total;
		counts[state]++;
	}
	for (size_t state = 0; state < TC_CAUSE_STATES; state++)
		best = times[state] > times[best] ? state : best;
	*state_time = times[best];
	*count = counts[best];
	return largest[best];
}

static void find_culprit(const struct tc_delay *delay, struct tc_verdict *verdict)
{
	const struct tc_node *first = delay->causes.root.first_child;
	const struct tc_node *node = &delay->causes.root;
	uint64_t time;
	size_t count;

	node = heaviest_part(node, &time, &count);
	verdict->is_delay = node && tc_cause_of(node)->state != TC_CAUSE_RUNNING;
	if (is_rest(tc_cause_of(first)) &&
	    (!verdict->is_delay || time < TC_MIN(SHORTEST_DELAY_NS, first->tally.total))) {
		*verdict = (struct tc_verdict){ first, first->tally.total };
		return;
	}
	while (node && node->first_child)
		node = heaviest_part(node, &time, &count);
	verdict->culprit = node ? node : first;
	verdict->time = verdict->culprit->tally.total;
	if (verdict->time < time - time / 3 &&
	    tc_cause_of(verdict->culprit)->state != TC_CAUSE_SLEEPING &&
	    tc_cause_of(verdict->culprit)->state != TC_CAUSE_BLOCKED) {
		verdict->time = time;
		verdict->others = count - 1;
	}
}

static bool is_inversion(const struct tc_node *node)
{
	const struct tc_cause *cause = tc_cause_of(node);

	if (cause->state != TC_CAUSE_RUNNABLE || !cause->by.pid || cause->throttled)
		return false;
	while ((node = node->parent)->note)
		if (tc_cause_of(node)->priority <
			    TC_MIN(cause->by_priority, FIRST_NORMAL_PRIORITY) &&
		    !tc_cause_of(node)->before_asking && tc_cause_of(node)->via != TC_VIA_FORK)
			return true;
	return false;
}

/* A file may have the formats of events that were not recorded, but --for takes timers too. */
static bool records_requests(const struct tc_machine *machine,
			     const struct tc_wake_origins *origins)
{
	return origins->has_requests ||
	       (origins->has_timers && origins->has_sleep_stacks &&
		tc_catalog_find(machine->trace->catalog, NULL, "block_rq_complete"));
}

static unsigned lacks_of(const struct tc_delays *delays, const struct tc_node *node)
{
	const struct tc_cause *cause = tc_cause_of(node);
	const struct tc_machine *machine = cause->machine;
	const struct tc_wake_origins *origins = &delays->history.origins[machine->index];
	const bool by_interrupt = cause->name && !cause->via;
	unsigned lacks = cause->maybe_late ? TC_LACKS_TIMERS : 0;

	if (!node->first_child && !is_rest(cause) && !machine->host &&
	    tc_metadata_option(machine->trace->meta, TC_OPTION_TIME_SHIFT))
		lacks |= TC_LACKS_HOST;
	if (cause->state == TC_CAUSE_UNKNOWN)
		return machine->epoch > 1 || machine->lacks_switches || machine->lacks_cpus
			       ? TC_LACKS_EVENTS
			       : 0;
	if (cause->state == TC_CAUSE_RUNNABLE && cause->cpu == TC_NO_CPU)
		lacks |= TC_LACKS_MIGRATIONS;
	if ((cause->state != TC_CAUSE_SLEEPING && cause->state != TC_CAUSE_BLOCKED) ||
	    cause->before_asking || cause->via == TC_VIA_FORK || cause->in_transit)
		return lacks;
	if (!cause->by.id && !cause->name && !origins->has_wakings)
		lacks |= TC_LACKS_WAKERS;
	if (by_interrupt &&
	    (strcmp(cause->name, "interrupt") == 0 || strcmp(cause->name, "softirq") == 0))
		lacks |= TC_LACKS_INTERRUPTS;
	if (by_interrupt && cause->state == TC_CAUSE_SLEEPING && !origins->has_timers)
		lacks |= TC_LACKS_TIMERS;
	if (by_interrupt && cause->state == TC_CAUSE_BLOCKED && !records_requests(machine, origins))
		lacks |= TC_LACKS_REQUESTS;
	return lacks | (!cause->call && !origins->has_sleep_stacks && !machine->has_syscall_exits &&
					!is_rest(cause)
				? TC_LACKS_CALLS
				: 0);
}

static const struct tc_node *larger(const struct tc_node *a, const struct tc_node *b)
{
	return a && a->tally.total >= b->tally.total ? a : b;
}

struct tc_verdict tc_verdict_of(const struct tc_delays *delays, const struct tc_delay *delay)
{
	const struct tc_node *root = &delay->causes.root;
	struct tc_verdict verdict = { 0 };
	uint64_t whole = root->tally.total;

	find_culprit(delay, &verdict);
	for (const struct tc_node *part = root->first_child; part; part = part->next_sibling)
		whole -= is_rest(tc_cause_of(part)) ? part->tally.total : 0;
	for (const struct tc_node *node = root;
	     verdict.is_delay && (node = tc_node_walk(node, root));) {
		const struct tc_cause *cause = tc_cause_of(node);

		if (node->parent == root && !cause->in_host &&
		    (cause->state == TC_CAUSE_INTERRUPTED ||
		     (cause->state == TC_CAUSE_RUNNABLE &&
		      (cause->name || tc_is_housekeeping(cause->by.comm)))))
			verdict.noise += node->tally.total;
		if (node->tally.total < whole / SMALL_PART && node != verdict.culprit)
			continue;
		if (is_inversion(node))
			verdict.inversion = larger(verdict.inversion, node);
		if (cause->throttled)
			verdict.throttling = larger(verdict.throttling, node);
		verdict.lacks |= lacks_of(delays, node);
	}
	verdict.noise = verdict.noise >= whole / 2 ? verdict.noise : 0;
	return verdict;
}
