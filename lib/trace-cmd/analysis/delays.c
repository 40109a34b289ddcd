#include "analysis/delays.h"

/* A task that its timer has woken so often in a row is periodic. */
#define PERIODS_NEEDED 2
/* More are kept than are wanted, since some turn out to be part of another's chain. */
#define SPARE_FACTOR 3

struct lag {
	uint64_t start, end, lost;
};

struct task_note {
	struct lag stall; /* its present time off the CPUs */
	struct lag cycle; /* of a periodic task: since its timer was due */
	unsigned periods;
	struct tc_stretch rest; /* its latest sleep until its timer */
	struct tc_delay *span;	/* the one that was asked for, while it grows */
};

static void free_delay(struct tc_delay *delay)
{
	if (delay)
		tc_causes_free(&delay->causes);
	free(delay);
}

static void explain(struct tc_delays *delays, struct tc_delay *delay)
{
	const uint64_t from = TC_MAX(delay->start, delay->explained_until);

	if (from >= delay->end)
		return;
	delay->outlasts_history |=
		from < delays->history.forgotten_until && !delay->explained_until;
	tc_causes_add(&delay->causes, &delays->history, delay->machine, delay->task.id, from,
		      delay->end);
	delay->explained_until = delay->end;
}

static void drop(struct tc_delays *delays, size_t index)
{
	struct tc_delay **items = delays->worst.items;

	free_delay(items[index]);
	memmove(&items[index], &items[index + 1], (--delays->worst.count - index) * sizeof(void *));
}

/* Takes DELAY. Of two of one task that overlap, the worse stands for both. */
static void rank(struct tc_delays *delays, struct tc_delay *delay)
{
	const size_t room = delays->options.most * SPARE_FACTOR;
	size_t place;

	for (size_t i = delays->options.ends.begin ? 0 : delays->worst.count; i--;) {
		const struct tc_delay *other = delays->worst.items[i];

		if (other->task.id != delay->task.id || other->start >= delay->end ||
		    delay->start >= other->end)
			continue;
		if (other->lost > delay->lost) {
			free_delay(delay);
			return;
		}
		drop(delays, i);
	}
	if (!TC_PUSH(&delays->worst)) {
		tc_model_fail(delays->history.model);
		free_delay(delay);
		return;
	}
	for (place = delays->worst.count - 1;
	     place && delays->worst.items[place - 1]->lost < delay->lost; place--)
		delays->worst.items[place] = delays->worst.items[place - 1];
	delays->worst.items[place] = delay;
	if (delays->worst.count > room)
		drop(delays, room);
	if (delays->worst.count == room)
		delays->threshold = delays->worst.items[room - 1]->lost;
}

static struct tc_delay *new_delay(struct tc_delays *delays, const struct tc_task *task,
				  struct lag lag)
{
	struct tc_delay *delay = calloc(1, sizeof(*delay));

	if (delay)
		*delay = (struct tc_delay){ task->machine, tc_who_of(task), lag.start, lag.end,
					    lag.lost };
	else
		tc_model_fail(delays->history.model);
	return delay;
}

static bool names_tasks(const struct tc_criteria *criteria)
{
	return criteria->pids.count || criteria->comms.count;
}

static bool is_chosen(const struct tc_delays *delays, const struct tc_task *task)
{
	const struct tc_criteria *criteria = delays->options.criteria;

	if (delays->options.task)
		return task->id == delays->options.task;
	if (names_tasks(criteria) || delays->options.ends.begin)
		return tc_criteria_want_task(criteria, task->pid, task->name->now);
	return !tc_is_housekeeping(task->name->now);
}

static __attribute__((noinline)) void consider(struct tc_delays *delays, const struct tc_task *task,
					       struct lag lag)
{
	const struct tc_criteria *criteria = delays->options.criteria;
	struct tc_delay *delay;

	if ((criteria->has_from && lag.end < criteria->from) ||
	    (criteria->has_to && lag.start > criteria->to) || !is_chosen(delays, task))
		return;
	delays->longest = TC_MAX(delays->longest, lag.lost);
	if (lag.lost >= delays->options.least && (delay = new_delay(delays, task, lag)))
		rank(delays, delay);
}

static inline void offer(struct tc_delays *delays, const struct tc_task *task, struct lag lag)
{
	if (TC_UNLIKELY(lag.lost > delays->threshold &&
			(lag.lost >= delays->options.least || lag.lost > delays->longest)))
		consider(delays, task, lag);
}

static inline struct task_note *note_of(struct tc_delays *delays, struct tc_task_history *task)
{
	if (TC_UNLIKELY(!task->note)) {
		if (!(task->note = calloc(1, sizeof(struct task_note))))
			tc_model_fail(delays->history.model);
	}
	delays->has_task = delays->has_task || is_chosen(delays, task->living);
	return task->note;
}

static inline void extend(struct lag *lag, const struct tc_stretch *stretch, bool is_lost)
{
	if (!lag->end)
		lag->start = stretch->start;
	lag->end = stretch->end;
	lag->lost += is_lost ? stretch->end - stretch->start : 0;
}

static inline void close_lag(struct tc_delays *delays, const struct tc_task_history *task,
			     struct lag *lag)
{
	offer(delays, task->living, *lag);
	*lag = (struct lag){ 0 };
}

/* Where timers are not traced, or are hidden with the task that they hit, any interrupt may be one.
 */
static bool is_timer_sleep(const struct tc_delays *delays, const struct tc_task_history *task,
			   const struct tc_stretch *sleep)
{
	const struct task_note *note = task->note;

	if (sleep->state != TC_STATE_SLEEPING || !sleep->name || sleep->via)
		return sleep->via == TC_VIA_OWN_TIMER;
	return note->periods ? sleep->call == note->rest.call
			     : !delays->history.origins[task->machine->index].has_timers;
}

static uint64_t time_held_up(const struct tc_delays *delays, const struct tc_stretch *sleep)
{
	struct tc_timeline_walk walk = tc_history_states(
		tc_map_get(&delays->history.tasks, sleep->by.id), sleep->start, sleep->end);
	struct tc_stretch piece;
	uint64_t time = 0;

	while (tc_timeline_next(&walk, &piece))
		if (piece.state == TC_STATE_RUNNABLE || piece.state == TC_STATE_BLOCKED)
			time += piece.end - piece.start;
	return time;
}

/*
 * Whether a periodic task's SLEEP is another than its rest, which something ended early. A rest is
 * made in one place and cannot outlast its timer. Failing those signs, the waker's own delay tells.
 */
static bool breaks_period(const struct tc_delays *delays, const struct task_note *note,
			  const struct tc_stretch *sleep)
{
	const uint64_t length = sleep->end - sleep->start;

	if (note->periods < PERIODS_NEEDED || (!sleep->by.id && !sleep->name))
		return false;
	if (sleep->call && note->rest.call)
		return sleep->call != note->rest.call;
	if (sleep->stack && note->rest.stack)
		return sleep->stack != note->rest.stack;
	return length > note->rest.end - note->rest.start ||
	       time_held_up(delays, sleep) > length / 2;
}

/* A short wait for another task: part of a cycle's work, or an early end of its rest. */
static bool is_within_cycle(const struct task_note *note, const struct tc_stretch *sleep)
{
	const bool calls_are_known = sleep->call && note->rest.call;

	if (!note->periods || !sleep->by.id)
		return false;
	if (note->periods >= PERIODS_NEEDED)
		return !calls_are_known;
	return sleep->end - sleep->start < note->rest.end - note->rest.start &&
	       (!calls_are_known || sleep->call != note->rest.call);
}

static void search_stretch(void *context, struct tc_task_history *task,
			   const struct tc_stretch *stretch)
{
	struct tc_delays *delays = context;
	struct task_note *note = note_of(delays, task);
	const bool sleeps =
		stretch->state == TC_STATE_SLEEPING || stretch->state == TC_STATE_BLOCKED;

	if (!note)
		return;
	if (stretch->state == TC_STATE_RUNNING) {
		close_lag(delays, task, &note->stall);
		extend(&note->cycle, stretch, false);
	} else if (stretch->state == TC_STATE_RUNNABLE || stretch->late || stretch->for_lock ||
		   (stretch->state == TC_STATE_BLOCKED && stretch->via != TC_VIA_OWN_TIMER)) {
		extend(&note->stall, stretch, true);
		extend(&note->cycle, stretch, true);
	} else if (sleeps && is_timer_sleep(delays, task, stretch)) {
		if (note->periods >= PERIODS_NEEDED)
			offer(delays, task->living, note->cycle);
		note->cycle = (struct lag){ 0 };
		note->periods++;
		note->rest = *stretch;
	} else if (sleeps && breaks_period(delays, note, stretch)) {
		extend(&note->cycle, stretch, true);
	} else if (sleeps && is_within_cycle(note, stretch)) {
		extend(&note->cycle, stretch, false);
	} else {
		close_lag(delays, task, &note->stall);
		if (note->periods >= PERIODS_NEEDED)
			offer(delays, task->living, note->cycle);
		note->cycle = (struct lag){ 0 };
		note->periods = 0;
	}
}

static void search_held_up(void *context, struct tc_task_history *task, uint64_t start,
			   uint64_t end, uint64_t lost)
{
	struct task_note *note = note_of(context, task);

	if (note)
		note->cycle.lost += lost;
	offer(context, task->living, (struct lag){ start, end, lost });
}

static void on_task_gone(void *context, struct tc_task_history *task)
{
	struct tc_delays *delays = context;
	struct task_note *note = task->note;

	if (!note)
		return;
	close_lag(context, task, &note->stall);
	if (note->periods >= PERIODS_NEEDED)
		close_lag(context, task, &note->cycle);
	if (!note->span)
		return;
	delays->has_span = true;
	delays->longest = TC_MAX(delays->longest, note->span->lost);
	if (note->span->lost >= delays->options.least)
		rank(delays, TC_TAKE(note->span));
	free_delay(TC_TAKE(note->span));
}

static void span_stretch(void *context, struct tc_task_history *task,
			 const struct tc_stretch *stretch)
{
	struct tc_delays *delays = context;
	const struct tc_criteria *criteria = delays->options.criteria;
	const uint64_t from = TC_MAX(stretch->start, criteria->has_from ? criteria->from : 0);
	const uint64_t to = TC_MIN(stretch->end, criteria->has_to ? criteria->to : UINT64_MAX);
	struct task_note *note = note_of(delays, task);

	if (from >= to || !note)
		return;
	if (!note->span && is_chosen(delays, task->living))
		note->span = new_delay(delays, task->living, (struct lag){ from });
	if (!note->span)
		return;
	note->span->end = to;
	note->span->task = tc_who_of(task->living);
	if (stretch->state != TC_STATE_RUNNING &&
	    (stretch->via != TC_VIA_OWN_TIMER || stretch->late))
		note->span->lost += to - from;
}

static void ignore_stretch(TC_UNUSED void *context, TC_UNUSED struct tc_task_history *task,
			   TC_UNUSED const struct tc_stretch *stretch)
{
}

static void on_span(void *context, const struct tc_pair *pair)
{
	struct tc_delays *delays = context;

	delays->has_span = delays->has_task = true;
	offer(delays, pair->is.task,
	      (struct lag){ pair->is.start, pair->is.end, tc_interval_length(&pair->is) });
}

/* Those that end later are left, since more of their causes will have been told by then. */
static void on_forgetting(void *context, uint64_t time)
{
	struct tc_delays *delays = context;
	const struct tc_map *tasks = &delays->history.tasks;

	for (size_t i = 0; i < delays->worst.count; i++)
		if (delays->worst.items[i]->start < time)
			explain(delays, delays->worst.items[i]);
	for (size_t i = 0; i < tasks->capacity; i++) {
		const struct tc_task_history *task = tasks->slots[i].value;
		const struct task_note *note = task ? task->note : NULL;

		if (note && note->span)
			explain(delays, note->span);
	}
}

bool tc_delays_are_spans(const struct tc_delay_options *options)
{
	const struct tc_criteria *criteria = options->criteria;

	return options->ends.begin || options->task ||
	       (names_tasks(criteria) && (criteria->has_from || criteria->has_to));
}

int tc_delays_start(struct tc_delays *delays, struct tc_model *model,
		    const struct tc_delay_options *options, struct tc_error *err)
{
	struct tc_history_listener *listener = &delays->history.listener;
	int slot;

	delays->options = *options;
	delays->history.most_stretches =
		options->most_stretches ? options->most_stretches : TC_MOST_STRETCHES;
	*listener = (struct tc_history_listener){ delays, search_stretch, search_held_up,
						  on_task_gone, on_forgetting };
	if (tc_delays_are_spans(options)) {
		listener->stretch = options->ends.begin ? ignore_stretch : span_stretch;
		listener->held_up = NULL;
	}
	if (tc_history_start(&delays->history, model, err))
		return -1;
	if (!options->ends.begin)
		return 0;
	slot = tc_model_observe(model, &(struct tc_observer){ delays, .pair = on_span }, err);
	return slot < 0 ? -1 : tc_model_follow_spans(model, &options->ends, slot, err);
}

/* Whether most of DELAY is told already, as what a waker of WORSE was doing. */
static bool is_part_of(const struct tc_delay *delay, const struct tc_delay *worse)
{
	const uint64_t from = TC_MAX(delay->start, worse->start),
		       to = TC_MIN(delay->end, worse->end);

	if (from >= to || to - from < (delay->end - delay->start) / 2)
		return false;
	for (const struct tc_node *node = &worse->causes.root;
	     (node = tc_node_walk(node, &worse->causes.root));)
		if (node->first_child && tc_cause_of(node)->by.id == delay->task.id &&
		    node->tally.total >= (to - from) / 2)
			return true;
	return false;
}

/* The task that others wait for is the cause of their delay, and not a delay of its own. */
static void drop_links(struct tc_delays *delays)
{
	for (size_t i = delays->worst.count; i--;) {
		bool is_link = false;

		for (size_t other = 0; other < delays->worst.count && !is_link; other++)
			is_link = other != i &&
				  is_part_of(delays->worst.items[i], delays->worst.items[other]);
		if (is_link)
			drop(delays, i);
	}
}

static int check_answerable(const struct tc_delays *delays, struct tc_error *err)
{
	bool has_switches = false;

	for (size_t i = 0; i < delays->history.machine_count; i++)
		has_switches |= tc_model_machine(delays->history.model, i)->has_switches;
	if (!has_switches) {
		tc_error_set(err, ENODATA,
			     "the trace has no sched_switch, so it cannot tell who ran");
		return tc_hint(err, "Record with: trace-cmd record --for latency");
	}
	if (delays->options.ends.begin && !delays->has_span)
		return tc_fail_no_span(&delays->options.ends, err);
	if ((!names_tasks(delays->options.criteria) && !delays->options.task) ||
	    (delays->has_task &&
	     (delays->has_span || delays->history.listener.stretch != span_stretch)))
		return 0;
	tc_error_set(err, ENOENT, "no such task was scheduled in %s",
		     delays->has_task ? "that span" : "the trace");
	return tc_hint(err, "trace-cmd summary gives the trace's span and its busiest tasks.");
}

int tc_delays_finish(struct tc_delays *delays, struct tc_error *err)
{
	for (size_t i = 0; i < delays->worst.count; i++) {
		explain(delays, delays->worst.items[i]);
		tc_causes_finish(&delays->worst.items[i]->causes);
		if (tc_tree_check(&delays->worst.items[i]->causes, err))
			return -1;
	}
	if (delays->history.listener.stretch == search_stretch)
		drop_links(delays);
	while (delays->worst.count > delays->options.most)
		drop(delays, delays->worst.count - 1);
	return check_answerable(delays, err);
}

void tc_delays_free(struct tc_delays *delays)
{
	for (size_t i = 0; i < delays->history.tasks.capacity; i++) {
		const struct tc_task_history *task = delays->history.tasks.slots[i].value;

		if (task && task->note)
			free_delay(((struct task_note *)task->note)->span);
	}
	while (delays->worst.count)
		drop(delays, delays->worst.count - 1);
	free(delays->worst.items);
	tc_history_free(&delays->history);
}
