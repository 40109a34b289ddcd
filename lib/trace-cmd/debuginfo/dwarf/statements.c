#include "debuginfo/dwarf/statements.h"

#include "debuginfo/dwarf/internal.h"
#include "debuginfo/passes.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The statements of one frame, by address. */
struct frame_view {
	const struct tc_statement *begin, *end;
	bool exact;
	struct tc_sites *sites;
	struct tc_flow flow;
	const struct tc_scope *decoded; /* the function that `flow` was read for */
};

static int compare_statements(const void *left, const void *right)
{
	const struct tc_statement *a = left, *b = right;

	if (a->frame != b->frame)
		return COMPARE((uintptr_t)a->frame->die.addr, (uintptr_t)b->frame->die.addr);
	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->order, b->order);
}

/* The last of the statements at the same address: the instruction there is its own. */
static const struct tc_statement *last_at_address(const struct frame_view *view,
						  const struct tc_statement *statement)
{
	while (statement + 1 < view->end && statement[1].address == statement->address)
		statement++;
	return statement;
}

static int add_site(const struct frame_view *view, const struct tc_statement *statement,
		    bool repeats, struct tc_error *err)
{
	const int owner = last_at_address(view, statement)->line;
	const struct tc_site site = {
		.address = statement->address,
		.frame = tc_scope_frame(statement->frame),
		.file = statement->file,
		.line = statement->line,
		.shared_with = owner == statement->line ? 0 : owner,
		.repeats = repeats,
	};

	return tc_sites_add(view->sites, &site, err);
}

static bool read_flow(struct frame_view *view)
{
	const struct tc_scope *function = tc_scope_function(view->begin->frame);
	struct tc_address_ranges ranges = { 0 };
	struct tc_error ignored;

	if (view->decoded != function) {
		view->decoded = function;
		tc_flow_free(&view->flow);
		if (tc_scope_ranges(function, &ranges, &ignored) == 0)
			tc_flow_read(&view->flow, function->unit->dwarf->code, &ranges);
		free(ranges.items);
	}
	return view->flow.instructions.count;
}

static void mark_rows(const struct frame_view *view, int line, uint8_t *marks)
{
	const uint32_t entry = tc_flow_find(&view->flow, view->begin->frame->entry);

	if (entry != TC_NO_INSTRUCTION && view->exact)
		marks[entry] = TC_MARK_OTHER_BEFORE;
	for (const struct tc_statement *each = view->begin; each < view->end; each++) {
		const uint32_t at = tc_flow_find(&view->flow, each->address);

		if (at == TC_NO_INSTRUCTION)
			continue;
		if (each->line == line)
			marks[at] = (marks[at] | TC_MARK_LINE) & (uint8_t)~TC_MARK_OTHER_AFTER;
		else if (view->exact)
			marks[at] |= marks[at] & TC_MARK_LINE ? TC_MARK_OTHER_AFTER
							      : TC_MARK_OTHER_BEFORE;
	}
}

static int choose_by_flow(struct frame_view *view, int line, struct tc_error *err)
{
	TC_AUTO_FREE uint8_t *marks = tc_allocate(view->flow.instructions.count, err);

	if (!marks)
		return -1;
	mark_rows(view, line, marks);
	if (!tc_find_passes(&view->flow, marks, !view->exact))
		return tc_fail_memory(err);
	for (const struct tc_statement *each = view->begin; each < view->end; each++) {
		const uint32_t at = each->line == line ? tc_flow_find(&view->flow, each->address)
						       : TC_NO_INSTRUCTION;

		if (at == TC_NO_INSTRUCTION || !(marks[at] & TC_MARK_START))
			continue;
		if (add_site(view, each, marks[at] & TC_MARK_REPEATS, err))
			return -1;
		marks[at] = 0;
	}
	return 0;
}

/* How many statements of its line start where HEAD does; 0 unless it begins a run of that line. */
static size_t run_signature(const struct frame_view *view, const struct tc_statement *head,
			    int line)
{
	size_t count = 0;

	if (head->line != line || head->minor || (head > view->begin && head[-1].line == line))
		return 0;
	while (head + count < view->end && head[count].line == line &&
	       head[count].address == head->address)
		count++;
	return count;
}

/* Without the code: the first run of the line, and with exact rows those that look like copies. */
static int choose_by_rows(const struct frame_view *view, const struct tc_statement *first,
			  struct tc_error *err)
{
	const size_t signature = run_signature(view, first, first->line);

	for (const struct tc_statement *each = view->begin; each < view->end; each++)
		if ((each == first || (view->exact && signature && each->column == first->column &&
				       run_signature(view, each, first->line) == signature)) &&
		    add_site(view, each, false, err))
			return -1;
	return 0;
}

/* Does nothing unless CANDIDATE is the first of its line, counting from the frame's entry. */
static int choose_for_line(struct frame_view *view, const struct tc_statement *candidate,
			   struct tc_error *err)
{
	const uint64_t entry = candidate->frame->entry;
	const size_t before = view->sites->count;
	bool scattered = false;

	for (const struct tc_statement *each = view->begin; each < view->end; each++) {
		if (each->line != candidate->line)
			continue;
		if (!each->minor && (each->address == candidate->address
					     ? each < candidate
					     : each->address - entry < candidate->address - entry))
			return 0;
		scattered |= each->address != candidate->address;
	}
	if (scattered && read_flow(view) && choose_by_flow(view, candidate->line, err))
		return -1;
	return view->sites->count > before ? 0 : choose_by_rows(view, candidate, err);
}

int tc_choose_line_starts(struct tc_statements *statements, int first, int last,
			  struct tc_sites *sites, struct tc_error *err)
{
	struct frame_view view = { .end = statements->items,
				   .exact = statements->exact,
				   .sites = sites };
	int result = 0;

	if (statements->count)
		qsort(statements->items, statements->count, sizeof(*statements->items),
		      compare_statements);
	for (size_t i = 0; !result && i < statements->count; i++) {
		const struct tc_statement *each = &statements->items[i];

		if (each == view.end)
			view.begin = each;
		while (view.end < statements->items + statements->count &&
		       view.end->frame == each->frame)
			view.end++;
		if (!each->minor && each->line >= first && each->line <= last)
			result = choose_for_line(&view, each, err);
	}
	tc_flow_free(&view.flow);
	return result;
}
