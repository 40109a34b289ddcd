/* The sentences that tell a cause. */
#include <inttypes.h>

#include "export/explanation.h"
#include "export/sheet.h"

static struct tc_words name_of(const struct tc_cause *cause)
{
	return tc_traced_words(cause->name ? cause->name : "");
}

static void add_holder(struct tc_buf *out, const struct tc_cause *cause, size_t others)
{
	tc_buf_add_text(out, cause->by.id ? tc_task_words(cause->by).text : name_of(cause).text);
	if (others)
		tc_buf_printf(out, " and %zu other%s", others, others > 1 ? "s" : "");
}

static void add_runnable(struct tc_buf *out, const struct tc_cause *cause, size_t others)
{
	if (cause->cpu == TC_NO_CPU) {
		tc_buf_add_text(out, "runnable on an unknown CPU");
		return;
	}
	tc_buf_add_text(out, cause->throttled ? "throttled, and runnable " : "runnable ");
	if (cause->by.id && !cause->by.pid) {
		tc_buf_printf(out, "while CPU %" PRIu32 " was idle", cause->cpu);
		return;
	}
	if (cause->by.id || cause->name) {
		tc_buf_add_text(out, "behind ");
		add_holder(out, cause, others);
		tc_buf_add_char(out, ' ');
	}
	tc_buf_printf(out, "on CPU %" PRIu32, cause->cpu);
}

static void add_steal(struct tc_buf *out, const struct tc_cause *cause, size_t others)
{
	if (cause->by.id && !cause->by.pid) {
		tc_buf_printf(out, "stolen while the host's CPU %" PRIu32 " was idle", cause->cpu);
	} else if (cause->by.id) {
		tc_buf_add_text(out, "stolen by the host's ");
		add_holder(out, cause, others);
	} else {
		tc_buf_add_text(out, "stolen by the host");
	}
	if (cause->in_transit)
		tc_buf_add_text(out, ", which held up its wake-up");
	else if (cause->late)
		tc_buf_add_text(out, cause->maybe_late
					     ? ", which held up the interrupt that woke it"
					     : " after its timer was due");
}

static void add_asking(struct tc_buf *out, const struct tc_cause *cause)
{
	tc_buf_printf(out, "waiting for %s to ", tc_task_words(cause->by).text);
	tc_buf_printf(out,
		      cause->via == TC_VIA_BLOCK  ? "issue a request to block device %s"
		      : cause->via == TC_VIA_WORK ? "queue %s"
						  : "arm timer %s",
		      name_of(cause).text);
}

/* An uninterruptible sleep is the kernel's doing, so the call that led to it is worth telling. */
static void add_waiting(struct tc_buf *out, const struct tc_cause *sleep, struct tc_who other)
{
	if (sleep->state == TC_CAUSE_BLOCKED)
		tc_buf_printf(out, "blocked %s%s%s", sleep->call ? "in " : "",
			      sleep->call ? sleep->call : "", sleep->call ? " " : "");
	tc_buf_printf(out, "waiting for %s", tc_task_words(other).text);
}

/* IS_BRIEF gives the form for a headline. */
static void add_sleep(struct tc_buf *out, const struct tc_cause *cause, bool is_brief)
{
	if (cause->before_asking) {
		add_asking(out, cause);
		return;
	}
	if (cause->via == TC_VIA_FORK) {
		tc_buf_printf(out, "not yet started by %s", tc_task_words(cause->by).text);
		return;
	}
	if (cause->in_transit) {
		tc_buf_printf(out, "being woken, until CPU %" PRIu32 " took the wake-up",
			      cause->cpu);
		return;
	}
	if (is_brief && cause->by.id) {
		add_waiting(out, cause, cause->by);
		return;
	}
	tc_buf_add_text(out, cause->state == TC_CAUSE_BLOCKED ? "blocked" : "asleep");
	if (cause->call)
		tc_buf_printf(out, " in %s", cause->call);
	if (cause->for_lock)
		tc_buf_add_text(out, " on a lock");
	if (cause->late && !cause->maybe_late)
		tc_buf_add_text(out, " after its timer was due");
	else if (cause->via == TC_VIA_OWN_TIMER)
		tc_buf_add_text(out, " until its own timer");
	else if (cause->via == TC_VIA_TIMER)
		tc_buf_printf(out, " until timer %s", name_of(cause).text);
	else if (cause->via == TC_VIA_BLOCK)
		tc_buf_printf(out, " until block device %s answered", name_of(cause).text);
	else if (cause->by.id)
		tc_buf_printf(out, ", woken by %s%s%s", tc_task_words(cause->by).text,
			      cause->via == TC_VIA_WORK ? " in " : "", name_of(cause).text);
	else if (cause->name)
		tc_buf_printf(out, ", woken by %s%s",
			      strcmp(cause->name, "interrupt") == 0 ? "an " : "",
			      name_of(cause).text);
	else
		tc_buf_add_text(out, ", with no known waker");
}

static void add_words(struct tc_buf *out, const struct tc_cause *cause, size_t others,
		      bool is_brief)
{
	switch (cause->state) {
	case TC_CAUSE_RUNNING:
		tc_buf_add_text(out, "running");
		if (cause->by.id)
			tc_buf_printf(out, " %s of guest %s", tc_task_words(cause->by).text,
				      tc_traced_words(cause->by_machine->guest_name).text);
		break;
	case TC_CAUSE_INTERRUPTED:
		tc_buf_add_text(out,
				cause->in_host ? "out of the guest for exit " : "interrupted by ");
		add_holder(out, cause, others);
		tc_buf_printf(out, " on CPU %" PRIu32, cause->cpu);
		break;
	case TC_CAUSE_RUNNABLE:
		add_runnable(out, cause, others);
		break;
	case TC_CAUSE_STOLEN:
		add_steal(out, cause, others);
		break;
	case TC_CAUSE_UNKNOWN:
		tc_buf_add_text(out, "in an unknown state");
		break;
	default:
		add_sleep(out, cause, is_brief);
	}
}

void tc_add_cause(struct tc_buf *out, const struct tc_node *node)
{
	add_words(out, tc_cause_of(node), 0, false);
}

void tc_add_headline(struct tc_buf *out, const struct tc_delay *delay,
		     const struct tc_verdict *verdict)
{
	/* Each step may be a wake-up and the request behind it, and the last a steal and its guest.
	 */
	const struct tc_node *chain[2 * TC_DEEPEST_CAUSE + 4];
	const char *link = "";
	size_t count = 0;

	for (const struct tc_node *node = verdict->culprit; node->note; node = node->parent)
		chain[count++] = node;
	tc_buf_printf(out, "%s took %s: %s ", tc_task_words(delay->task).text,
		      tc_duration_words(delay->machine, delay->end - delay->start, 1).text,
		      tc_duration_words(delay->machine, verdict->time, 1).text);
	while (count--) {
		const struct tc_cause *cause = tc_cause_of(chain[count]);

		/* A timer or device is not what it waited for, until that was asked. */
		if (count && (tc_cause_of(chain[count - 1])->before_asking || !cause->by.id))
			continue;
		tc_buf_add_text(out, link);
		if (count && cause->before_asking)
			add_waiting(out, tc_cause_of(chain[count]->parent), cause->by);
		else
			add_words(out, cause, count ? 0 : verdict->others, true);
		link = ", which was ";
	}
	if (!verdict->is_delay && tc_cause_of(verdict->culprit)->via == TC_VIA_OWN_TIMER)
		tc_buf_add_text(out, ", which is no delay");
}
