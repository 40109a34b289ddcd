#include "debuginfo/dwarf/passes.h"

#include "debuginfo/dwarf/internal.h"

/* Statements of one line that follow each other in one frame. */
struct run {
	const struct tc_statement *head;
	size_t at_head;	 /* how many share the head's address */
	int shared_with; /* the later line that owns the run's only address, or 0 */
};

struct runs {
	struct run *items;
	size_t count, capacity;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_frames(const struct tc_statement *a, const struct tc_statement *b)
{
	return COMPARE((uintptr_t)a->frame->die.addr, (uintptr_t)b->frame->die.addr);
}

static int compare_statements(const void *left, const void *right)
{
	const struct tc_statement *a = left, *b = right;

	if (a->frame != b->frame)
		return compare_frames(a, b);
	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->order, b->order);
}

/* By frame and line; then those in the frame's main body before those that were moved away. */
static int compare_runs(const void *left, const void *right)
{
	const struct tc_statement *a = ((const struct run *)left)->head;
	const struct tc_statement *b = ((const struct run *)right)->head;

	if (a->frame != b->frame)
		return compare_frames(a, b);
	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	return a->address != b->address
		       ? COMPARE(a->address - a->frame->entry, b->address - b->frame->entry)
		       : COMPARE(a->order, b->order);
}

static int gather_runs(const struct tc_statements *statements, int first, int last,
		       struct runs *runs, struct tc_error *err)
{
	const struct tc_statement *next = statements->items, *end = next + statements->count;

	while (next < end) {
		struct run run = { next }, *added;
		const struct tc_statement *head = next;

		for (; next < end && next->frame == head->frame && next->line == head->line; next++)
			run.at_head += next->address == head->address;
		for (const struct tc_statement *later = next;
		     later < end && later->frame == head->frame && later->address == head->address;
		     later++)
			run.shared_with = later->line == head->line ? 0 : later->line;
		if (head->line < first || head->line > last)
			continue;
		if (!(added = TC_PUSH(runs)))
			return tc_fail_memory(err);
		*added = run;
	}
	return 0;
}

static int add_site(const struct run *run, struct tc_sites *sites, struct tc_error *err)
{
	struct tc_site *site = TC_PUSH(sites);

	if (!site)
		return tc_fail_memory(err);
	*site = (struct tc_site){ run->head->address, tc_scope_frame(run->head->frame),
				  run->head->file, run->head->line, run->shared_with };
	return 0;
}

static int choose_for_line(const struct run *runs, size_t count, struct tc_sites *sites,
			   struct tc_error *err)
{
	const struct run *leader = runs;

	for (size_t i = 1; i < count; i++)
		if (runs[i].head->column < leader->head->column)
			leader = &runs[i];
	for (size_t i = 0; i < count; i++)
		if (runs[i].head->column == leader->head->column &&
		    runs[i].at_head == leader->at_head && add_site(&runs[i], sites, err))
			return -1;
	return 0;
}

int tc_choose_line_starts(struct tc_statements *statements, int first, int last,
			  struct tc_sites *sites, struct tc_error *err)
{
	struct runs runs = { 0 };
	int result;

	if (!statements->count)
		return 0;
	qsort(statements->items, statements->count, sizeof(*statements->items), compare_statements);
	result = gather_runs(statements, first, last, &runs, err);
	if (runs.count)
		qsort(runs.items, runs.count, sizeof(*runs.items), compare_runs);
	for (size_t start = 0, end = 0; !result && start < runs.count; start = end) {
		const struct tc_statement *head = runs.items[start].head;

		while (end < runs.count && runs.items[end].head->frame == head->frame &&
		       runs.items[end].head->line == head->line)
			end++;
		result = choose_for_line(&runs.items[start], end - start, sites, err);
	}
	free(runs.items);
	return result;
}
