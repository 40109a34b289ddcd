#include <inttypes.h>

#include "export/explanation.h"
#include "export/sheet.h"

/* A part gets a line of its own if it is a hundredth of the delay, and a stack if a fifth. */
#define SMALLEST_LINE 100
#define SMALLEST_STACK 5
#define FRAMES_SHOWN 8
#define PIDS_LISTED 12
#define TIME_WIDTH 12

struct page {
	const struct tc_delay *delay;
	struct tc_buf *out;
	int32_t pids[PIDS_LISTED];
	size_t pid_count;
};

static void list_pid(struct page *page, struct tc_who task)
{
	for (size_t i = 0; i < page->pid_count; i++)
		if (page->pids[i] == task.pid)
			return;
	if (task.pid && page->pid_count < PIDS_LISTED)
		page->pids[page->pid_count++] = task.pid;
}

static void start_line(const struct page *page, int depth, uint64_t time)
{
	tc_buf_printf(page->out, "%*s  ", TIME_WIDTH + 4 * depth,
		      tc_duration_words(page->delay->machine, time, 3).text);
}

static void print_parts(struct page *page, const struct tc_node *node, int depth)
{
	const uint64_t whole = page->delay->end - page->delay->start;
	const struct tc_node *part = node->first_child;
	uint64_t rest = node->tally.total;
	size_t others = 0;

	for (; part && (part->tally.total >= whole / SMALLEST_LINE || !part->next_sibling ||
			part == node->first_child);
	     part = part->next_sibling) {
		const struct tc_cause *cause = tc_cause_of(part);

		start_line(page, depth, part->tally.total);
		tc_add_cause(page->out, part);
		if (part->tally.count > 1)
			tc_buf_printf(page->out, "  (%" PRIu64 " times, longest",
				      part->tally.count);
		tc_buf_printf(page->out, "%sat %s)\n", part->tally.count > 1 ? " " : "  (",
			      tc_time_words(cause->machine, part->tally.max_at).text);
		if (part->tally.total >= whole / SMALLEST_STACK &&
		    (!node->note || tc_cause_of(node)->stack != cause->stack ||
		     tc_cause_of(node)->by.id))
			tc_add_stack_lines(page->out, cause->machine, cause->stack,
					   TIME_WIDTH + 4 * depth + 4, FRAMES_SHOWN);
		list_pid(page, cause->by);
		if (part->tally.total >= whole / SMALLEST_LINE)
			print_parts(page, part, depth + 1);
		rest -= part->tally.total;
	}
	for (; part; part = part->next_sibling)
		others++;
	if (others) {
		start_line(page, depth, rest);
		tc_buf_printf(page->out, "in %zu smaller parts\n", others);
	}
}

/* The task whose time NODE is part of. */
static struct tc_who subject_of(const struct tc_delay *delay, const struct tc_node *node)
{
	while ((node = node->parent)->note)
		if (tc_cause_of(node)->by.id)
			return tc_cause_of(node)->by;
	return delay->task;
}

static void print_inversion(const struct tc_delay *delay, const struct tc_node *node,
			    struct tc_buf *out)
{
	const struct tc_cause *cause = tc_cause_of(node);
	const struct tc_node *most_urgent = node->parent;

	for (const struct tc_node *wait = node->parent; wait->note; wait = wait->parent)
		if (!tc_cause_of(wait)->before_asking &&
		    (tc_cause_of(most_urgent)->before_asking ||
		     tc_cause_of(wait)->priority < tc_cause_of(most_urgent)->priority))
			most_urgent = wait;
	tc_buf_printf(out,
		      "  Priority inversion: %s [%d] waited for %s [%d], which the less urgent %s "
		      "[%d] kept from running.\n",
		      tc_task_words(subject_of(delay, most_urgent)).text,
		      tc_cause_of(most_urgent)->priority,
		      tc_task_words(subject_of(delay, node)).text, cause->priority,
		      tc_task_words(cause->by).text, cause->by_priority);
}

static void print_findings(const struct tc_delay *delay, const struct tc_verdict *verdict,
			   struct tc_buf *out)
{
	if (verdict->inversion)
		print_inversion(delay, verdict->inversion, out);
	if (verdict->throttling)
		tc_buf_printf(out,
			      "  Throttling: %s was taken off a CPU that had nothing more urgent "
			      "to do. Look for a CPU quota or a real-time limit.\n",
			      tc_task_words(subject_of(delay, verdict->throttling)).text);
	if (verdict->noise)
		tc_buf_printf(out,
			      "  Noise: interrupts, the kernel's housekeeping or the tracing "
			      "itself took %s.\n",
			      tc_duration_words(delay->machine, verdict->noise, 1).text);
	if (delay->outlasts_history)
		tc_buf_add_text(out, "  Its start was too long ago to be remembered. With --pid, "
				     "--from and --to it is explained as it goes.\n");
}

static void print_lacks(unsigned lacks, struct tc_buf *out)
{
	static const struct {
		enum tc_lack lack;
		const char *advice;
	} advice[] = {
		{ TC_LACKS_WAKERS, "who woke a task: record -e sched_waking" },
		{ TC_LACKS_INTERRUPTS, "which interrupt it was: record -e irq -e irq_vectors" },
		{ TC_LACKS_TIMERS, "whose timer it was, and when it was due: record -e timer" },
		{ TC_LACKS_REQUESTS,
		  "which device it waited for: record -e block_rq_issue -e block_rq_complete" },
		{ TC_LACKS_CALLS, "in which call it slept: record -e raw_syscalls, or -e "
				  "sched_switch -R stacktrace" },
		{ TC_LACKS_MIGRATIONS, "which CPU it waited for: record -e sched_migrate_task" },
		{ TC_LACKS_HOST, "what the host took: give the host's trace too, with another -i" },
		{ TC_LACKS_EVENTS, "what happened in the unknown time: record all tasks and CPUs, "
				   "with a buffer that loses nothing" },
	};

	tc_buf_add_text(out, lacks ? "\nThis trace cannot tell:\n" : "");
	for (size_t i = 0; i < TC_COUNT(advice); i++)
		if (lacks & advice[i].lack)
			tc_buf_printf(out, "  %s\n", advice[i].advice);
	if (lacks & ~(unsigned)(TC_LACKS_HOST | TC_LACKS_EVENTS))
		tc_buf_add_text(out, "record --for latency takes all of these events.\n");
}

static unsigned print_delay(const struct tc_delays *delays, const struct tc_delay *delay,
			    const char *report, struct tc_buf *out)
{
	const struct tc_verdict verdict = tc_verdict_of(delays, delay);
	struct page page = { delay, out };

	tc_add_headline(out, delay, &verdict);
	tc_buf_add_char(out, '\n');
	print_findings(delay, &verdict, out);
	tc_buf_add_char(out, '\n');
	list_pid(&page, delay->task);
	print_parts(&page, &delay->causes.root, 0);
	tc_buf_printf(out, "\n  %s --from %s --to %s", report,
		      tc_time_words(delay->machine, delay->start).text,
		      tc_time_words(delay->machine, delay->end).text);
	for (size_t i = 0; i < page.pid_count; i++)
		tc_buf_printf(out, "%s%d", i ? "," : " --pid ", page.pids[i]);
	tc_buf_add_char(out, '\n');
	return verdict.lacks;
}

void tc_explanation_text(const struct tc_delays *delays, const char *report, struct tc_buf *out)
{
	const struct tc_machine *machine = tc_model_machine(delays->history.model, 0);
	unsigned lacks = 0;

	for (size_t i = 0; i < delays->worst.count; i++) {
		tc_buf_add_text(out, i ? "\n\n" : "");
		lacks |= print_delay(delays, delays->worst.items[i], report, out);
	}
	print_lacks(lacks, out);
	if (delays->worst.count)
		return;
	if (delays->longest)
		tc_buf_printf(out,
			      "No delay of %s or more. The longest was %s; --min 0 explains it.\n",
			      tc_duration_words(machine, delays->options.least, 1).text,
			      tc_duration_words(machine, delays->longest, 1).text);
	else
		tc_buf_add_text(out, "No delay was found.\n");
}
