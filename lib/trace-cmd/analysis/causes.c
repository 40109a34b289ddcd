#include "analysis/causes.h"

#include "base/hash.h"

/* A CPU needs far less than this to find a runnable task, unless it is forbidden to run it. */
#define LONGEST_PICK_NS 500000
#define FIRST_NORMAL_PRIORITY 100

struct search {
	struct tc_tree *tree;
	const struct tc_history *history;
};

const char *tc_cause_state_name(enum tc_cause_state state)
{
	static const char *const names[] = { "unknown",	 "running", "interrupted", "runnable",
					     "sleeping", "blocked", "stolen" };

	return names[state];
}

static struct tc_node *add(struct tc_tree *tree, struct tc_node *parent,
			   const struct tc_cause *cause, uint64_t start, uint64_t end)
{
	const uint64_t identity[] = {
		cause->state,
		cause->by.id,
		(uintptr_t)cause->by.comm,
		(uintptr_t)cause->name,
		cause->via,
		(uintptr_t)cause->call,
		cause->cpu,
		(uint64_t)(cause->before_asking | cause->late << 1 | cause->maybe_late << 2 |
			   cause->throttled << 3 | cause->in_transit << 4),
	};
	struct tc_node *node =
		tc_tree_child(tree, parent, tc_hash_numbers(0, identity, TC_COUNT(identity)));

	if (!tree->failed && end - start > node->tally.max) {
		struct tc_cause *kept = node->note ? (struct tc_cause *)(uintptr_t)node->note
						   : malloc(sizeof(*kept));

		tree->failed = !kept;
		if (kept)
			node->note = memcpy(kept, cause, sizeof(*kept));
	}
	tc_tally_add(&node->tally, end - start, start);
	return node;
}

static void add_piece(const struct search *search, struct tc_node *parent,
		      const struct tc_cause *cause, const struct tc_stretch *piece)
{
	add(search->tree, parent, cause, piece->start, piece->end);
}

/* If the thief runs another guest's CPU, the task there is the one to name. */
static void add_steal(const struct search *search, struct tc_node *parent,
		      const struct tc_cause *base, const struct tc_stretch *steal)
{
	const struct tc_task_history *thief = tc_map_get(&search->history->tasks, steal->by.id);
	const struct tc_cause cause = { TC_CAUSE_STOLEN,
					base->machine,
					steal->by,
					base->machine->host,
					.late = base->late,
					.maybe_late = base->maybe_late,
					.in_transit = base->in_transit,
					.cpu = steal->cpu };
	struct tc_node *node = add(search->tree, parent, &cause, steal->start, steal->end);
	struct tc_timeline_walk runs;
	struct tc_stretch run;

	if (!thief || !thief->guest_cpu)
		return;
	for (runs = tc_history_runs(thief->guest_cpu, steal->start, steal->end);
	     tc_timeline_next(&runs, &run);)
		add_piece(search, node,
			  &(struct tc_cause){ run.by.id ? TC_CAUSE_RUNNING : TC_CAUSE_UNKNOWN,
					      thief->guest_cpu->machine, run.by,
					      thief->guest_cpu->machine, .cpu = TC_NO_CPU },
			  &run);
}

static void add_with_interrupts(const struct search *search, struct tc_node *parent,
				const struct tc_cause *base, const struct tc_cpu_history *cpu,
				const struct tc_stretch *span)
{
	struct tc_timeline_walk walk = tc_timeline_walk(&cpu->interrupts, span->start, span->end);
	struct tc_cause cause = { base->state == TC_CAUSE_RUNNING ? TC_CAUSE_INTERRUPTED
								  : base->state,
				  base->machine, .cpu = cpu->number };
	struct tc_stretch piece;

	while (tc_timeline_next(&walk, &piece)) {
		cause.name = piece.name;
		add_piece(search, parent,
			  piece.name && !base->late && !base->throttled ? &cause : base, &piece);
	}
}

/* Adds SPAN as BASE, but for what the host and interrupts took from that CPU. */
static void add_on_cpu(const struct search *search, struct tc_node *parent,
		       const struct tc_cause *base, uint32_t number, const struct tc_stretch *span)
{
	const struct tc_cpu_history *cpu = tc_history_cpu(search->history, base->machine, number);
	struct tc_timeline_walk walk = tc_timeline_walk(&cpu->host, span->start, span->end);
	struct tc_stretch piece;

	while (tc_timeline_next(&walk, &piece)) {
		if (piece.state == TC_VCPU_STOLEN)
			add_steal(search, parent, base, &piece);
		else if (piece.state != TC_VCPU_UNKNOWN && piece.name &&
			 base->state == TC_CAUSE_RUNNING)
			add_piece(search, parent,
				  &(struct tc_cause){ TC_CAUSE_INTERRUPTED, base->machine,
						      .name = piece.name, .in_host = true,
						      .cpu = number },
				  &piece);
		else
			add_with_interrupts(search, parent, base, cpu, &piece);
	}
}

/* Whether its CPU, which it left runnable, then went idle or to a task that must give way to it. */
static bool is_throttled(const struct tc_cpu_history *cpu, const struct tc_stretch *wait)
{
	struct tc_timeline_walk runs = tc_history_runs(cpu, wait->start, wait->end);
	struct tc_stretch run;

	while (wait->preempted && tc_timeline_next(&runs, &run))
		if (run.by.id && run.end - run.start >= LONGEST_PICK_NS &&
		    (!run.by.pid ||
		     (wait->priority < FIRST_NORMAL_PRIORITY && run.priority > wait->priority)))
			return true;
	return false;
}

static void add_runnable(const struct search *search, struct tc_node *parent, struct tc_cause cause,
			 const struct tc_stretch *wait)
{
	const struct tc_cpu_history *cpu;
	struct tc_timeline_walk runs;
	struct tc_stretch run;

	cause.state = TC_CAUSE_RUNNABLE;
	cause.cpu = wait->cpu;
	if (wait->cpu == TC_NO_CPU) {
		add_piece(search, parent, &cause, wait);
		return;
	}
	cpu = tc_history_cpu(search->history, cause.machine, wait->cpu);
	cause.throttled = is_throttled(cpu, wait);
	for (runs = tc_history_runs(cpu, wait->start, wait->end); tc_timeline_next(&runs, &run);) {
		cause.by = run.by;
		cause.by_priority = run.priority;
		add_on_cpu(search, parent, &cause, wait->cpu, &run);
	}
}

/* A task whose time is being split, and the one that waits for it. */
struct link {
	uint64_t id;
	unsigned depth;
	const struct link *waiter;
};

static void add_task(const struct search *search, struct tc_node *parent,
		     struct tc_machine *machine, const struct link *link, uint64_t from,
		     uint64_t to);

/* A task on the chain is asleep, so what seems a wait for it is a wake-up that it has sent. */
static void add_waker(const struct search *search, struct tc_node *parent,
		      struct tc_machine *machine, const struct link *waiter, uint64_t id,
		      uint64_t from, uint64_t to)
{
	const struct link next = { id, waiter->depth + 1, waiter };

	for (const struct link *link = waiter; link; link = link->waiter)
		if (link->id == id)
			return;
	add_task(search, parent, machine, &next, from, to);
}

/* Who armed the timer, issued the request or queued the work, if that was in this piece or later.
 */
static const struct tc_stretch *origin_of(const struct tc_task_history *task,
					  const struct tc_stretch *sleep)
{
	const size_t index = tc_timeline_find(&task->origins, sleep->start);
	const struct tc_stretch *origin =
		index < task->origins.count ? &task->origins.items[index] : NULL;

	return origin && origin->start <= sleep->start && origin->asked_at > sleep->start ? origin
											  : NULL;
}

static void add_sleep(const struct search *search, struct tc_node *parent, struct tc_cause cause,
		      const struct tc_task_history *task, const struct tc_stretch *sleep,
		      const struct link *link)
{
	const struct tc_stretch *origin = origin_of(task, sleep);
	uint64_t from = sleep->start;
	struct tc_node *node;

	cause.state = sleep->state == TC_STATE_BLOCKED ? TC_CAUSE_BLOCKED : TC_CAUSE_SLEEPING;
	cause.by = sleep->by;
	cause.name = sleep->name;
	cause.via = sleep->via;
	cause.call = sleep->call;
	cause.late = sleep->late;
	cause.maybe_late = sleep->maybe_late;
	cause.in_transit = sleep->in_transit;
	cause.for_lock = sleep->for_lock;
	if (sleep->late) {
		cause.cpu = sleep->in_transit ? sleep->cpu : cause.cpu;
		add_on_cpu(search, parent, &cause, sleep->cpu, sleep);
		return;
	}
	node = add(search->tree, parent, &cause, sleep->start, sleep->end);
	if (link->depth >= TC_DEEPEST_CAUSE || search->tree->count >= TC_MOST_CAUSES)
		return;
	if (origin) {
		const struct tc_cause asking = {
			TC_CAUSE_SLEEPING, cause.machine, origin->by, cause.machine,
			sleep->name,	   sleep->via,	  true,	      .cpu = TC_NO_CPU
		};

		from = TC_MIN(origin->asked_at, sleep->end);
		add_waker(search, add(search->tree, node, &asking, sleep->start, from),
			  cause.machine, link, origin->by.id, sleep->start, from);
	}
	if (sleep->by.id)
		add_waker(search, node, cause.machine, link, sleep->by.id, from, sleep->end);
	else if (from < sleep->end && (origin || node->first_child))
		add(search->tree, node, &cause, from, sleep->end);
}

static void add_task(const struct search *search, struct tc_node *parent,
		     struct tc_machine *machine, const struct link *link, uint64_t from,
		     uint64_t to)
{
	const struct tc_task_history *task = tc_map_get(&search->history->tasks, link->id);
	struct tc_timeline_walk walk = tc_history_states(task, from, to);
	struct tc_stretch piece;

	while (tc_timeline_next(&walk, &piece)) {
		struct tc_cause cause = { .machine = machine,
					  .by_machine = machine,
					  .cpu = TC_NO_CPU,
					  .stack = piece.stack,
					  .priority = piece.priority };

		if (piece.state == TC_STATE_RUNNING) {
			cause.state = TC_CAUSE_RUNNING;
			add_on_cpu(search, parent, &cause, piece.cpu, &piece);
		} else if (piece.state == TC_STATE_RUNNABLE) {
			add_runnable(search, parent, cause, &piece);
		} else if (piece.state == TC_STATE_UNKNOWN) {
			add_piece(search, parent, &cause, &piece);
		} else {
			add_sleep(search, parent, cause, task, &piece, link);
		}
	}
}

void tc_causes_add(struct tc_tree *causes, const struct tc_history *history,
		   struct tc_machine *machine, uint64_t task_id, uint64_t from, uint64_t to)
{
	causes->root.tally.total += to - from;
	add_task(&(struct search){ causes, history }, &causes->root, machine,
		 &(struct link){ task_id }, from, to);
}

static bool is_larger(const struct tc_node *a, const struct tc_node *b)
{
	return a->tally.total != b->tally.total ? a->tally.total > b->tally.total
						: a->tally.max_at < b->tally.max_at;
}

/* Only some of a node's pieces may have been followed further. */
static void fill_up(struct tc_tree *causes, struct tc_node *node)
{
	struct tc_cause rest = *tc_cause_of(node);
	uint64_t told = 0;

	for (const struct tc_node *child = node->first_child; child; child = child->next_sibling)
		told += child->tally.total;
	if (rest.by.id)
		rest = (struct tc_cause){ .machine = rest.machine, .cpu = TC_NO_CPU };
	if (told && told < node->tally.total)
		add(causes, node, &rest, node->tally.max_at,
		    node->tally.max_at + node->tally.total - told);
}

void tc_causes_finish(struct tc_tree *causes)
{
	for (struct tc_node *node = &causes->root; node && !causes->failed;
	     node = tc_node_walk(node, &causes->root)) {
		if (node->note)
			fill_up(causes, node);
		tc_node_sort(node, is_larger);
	}
}

void tc_causes_free(struct tc_tree *causes)
{
	for (struct tc_node *node = &causes->root; node; node = tc_node_walk(node, &causes->root))
		free((void *)(uintptr_t)node->note);
	tc_tree_free(causes);
}
