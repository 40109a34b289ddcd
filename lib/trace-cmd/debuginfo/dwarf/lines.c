/* From source lines to the addresses where they start, and back. */
#include "base/text.h"
#include "debuginfo/dwarf/internal.h"
#include "debuginfo/dwarf/statements.h"
#include "debuginfo/names.h"

struct row {
	uint64_t address;
	const char *file;
	int line, column;
	bool statement, ends_sequence, ends_prologue;
};

struct table {
	Dwarf_Lines *lines;
	size_t count;
};

struct line_search {
	struct tc_dwarf *dwarf;
	const char *file;
	int first, last;
	const struct tc_sites *copies; /* of the function to keep to; or NULL */
	size_t limit;
	struct tc_sites *sites;
};

static struct table read_table(struct tc_unit *unit)
{
	struct table table;

	return tc_dw.getsrclines(&unit->die, &table.lines, &table.count) ? (struct table){ 0 }
									 : table;
}

static struct row read_row(const struct table *table, size_t index)
{
	Dwarf_Line *line = tc_dw.onesrcline(table->lines, index);
	struct row row = { .file = tc_dw.linesrc(line, NULL, NULL) };

	tc_dw.lineaddr(line, &row.address);
	tc_dw.lineno(line, &row.line);
	tc_dw.linecol(line, &row.column);
	tc_dw.linebeginstatement(line, &row.statement);
	tc_dw.lineendsequence(line, &row.ends_sequence);
	tc_dw.lineprologueend(line, &row.ends_prologue);
	if (!row.file || row.line < 0 || row.ends_sequence)
		row.line = 0;
	row.statement &= row.line > 0;
	return row;
}

/* The index of the first row past ADDRESS. */
static size_t row_after(const struct table *table, uint64_t address)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (read_row(table, middle).address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void tc_site_find_line(struct tc_site *site)
{
	const struct table table = read_table(site->frame.scope->unit);
	const struct tc_frame *frame = &site->frame;

	site->file = frame->file;
	site->line = frame->line;
	for (size_t i = row_after(&table, site->address); site->address != frame->entry && i--;) {
		const struct row row = read_row(&table, i);

		if (row.ends_sequence && row.address < site->address)
			break;
		if (row.statement && row.line >= frame->line &&
		    tc_paths_match(row.file, frame->file)) {
			site->line = row.line;
			break;
		}
	}
}

uint64_t tc_frame_body(const struct tc_frame *frame)
{
	const struct table table = read_table(frame->scope->unit);
	Dwarf_Die die = frame->scope->die;
	uint64_t second = 0;

	for (size_t i = row_after(&table, frame->entry); i < table.count; i++) {
		const struct row row = read_row(&table, i);

		if (tc_dw.haspc(&die, row.address) <= 0)
			break;
		if (row.ends_prologue)
			return row.address;
		second = second ? second : row.address;
	}
	return second ? second : frame->entry;
}

/*
 * The frame whose text holds the row: of those at its address, the last that is declared before it.
 * gcc puts a statement that left no code at the very end of its frame's range. NULL if none fits.
 */
static const struct tc_scope *find_owner(const struct tc_scope_range *ranges, size_t count,
					 const struct row *row)
{
	const struct tc_scope *best = NULL;
	int64_t best_rank = 0;

	for (size_t i = 0; i < count; i++) {
		const struct tc_scope *scope = ranges[i].scope;
		const bool inside = row->address >= ranges[i].start && row->address < ranges[i].end;
		Dwarf_Die die = scope->die;
		int64_t line, rank;

		if (scope->frame != scope ||
		    !(inside || row->address == ranges[i].end || row->address == scope->entry))
			continue;
		line = tc_die_line(&die, DW_AT_decl_line);
		rank = (2 * line + inside) * (TC_MAX_SCOPE_DEPTH + 1) + scope->depth;
		if (line <= row->line && rank > best_rank &&
		    tc_paths_match(tc_die_file(&die, DW_AT_decl_file), row->file)) {
			best = scope;
			best_rank = rank;
		}
	}
	return best;
}

/* The lines of a function that a macro declares, such as a system call, are in an inner one. */
static bool is_searched(const struct line_search *search, const struct tc_scope *frame)
{
	Dwarf_Die die = frame->die;
	const int line = tc_die_line(&die, DW_AT_decl_line);

	for (; search->copies && frame; frame = frame->parent ? frame->parent->frame : NULL)
		for (size_t i = 0; i < search->copies->count; i++)
			if (search->copies->items[i].frame.scope == frame)
				return search->copies->items[i].frame.line == line;
	return !search->copies;
}

static int add_statement(struct tc_statements *statements, const struct tc_scope *frame,
			 const struct row *row, struct tc_error *err)
{
	struct tc_statement *statement = TC_PUSH(statements);

	if (!statement)
		return tc_fail_memory(err);
	*statement =
		(struct tc_statement){ frame,	    row->address,    row->file,	       row->line,
				       row->column, !row->statement, statements->count };
	return 0;
}

/* Optimising gcc is known by its rows that start no statement: without -O it writes none. */
static bool has_exact_rows(struct tc_unit *unit, const struct table *table)
{
	const char *producer = tc_die_text(&unit->die, DW_AT_producer);

	for (size_t i = 0; producer && tc_starts_with(producer, "GNU ") && i < table->count; i++) {
		const struct row row = read_row(table, i);

		if (row.line && !row.statement)
			return true;
	}
	return false;
}

static int gather_rows(const struct line_search *search, struct tc_unit *unit,
		       struct tc_statements *statements, struct tc_error *err)
{
	const struct table table = read_table(unit);

	statements->exact = has_exact_rows(unit, &table);
	for (size_t i = 0; i < table.count; i++) {
		const struct row row = read_row(&table, i);
		const struct tc_scope_range *ranges;
		const struct tc_scope *owner;
		size_t count;

		if (!(statements->exact ? row.statement : row.line) ||
		    !tc_paths_match(row.file, search->file) ||
		    !(count = tc_unit_ranges_at(unit, row.address, &ranges)))
			continue;
		owner = find_owner(ranges, count, &row);
		/* A stray row at a function's entry is the end of the function before it. */
		if (!owner && row.address != ranges[0].start)
			owner = ranges[0].scope;
		if (owner && is_searched(search, owner) &&
		    add_statement(statements, owner, &row, err))
			return -1;
	}
	return 0;
}

static bool has_line(const struct tc_statements *statements, const struct tc_scope *frame, int line)
{
	for (size_t i = 0; i < statements->count; i++)
		if (statements->items[i].line == line && statements->items[i].frame == frame &&
		    !statements->items[i].minor)
			return true;
	return false;
}

/* A line that is all one inlined call may have no row. It starts where the copy does. */
static int gather_calls(const struct line_search *search, const struct tc_unit *unit,
			struct tc_statements *statements, struct tc_error *err)
{
	for (size_t i = 0; i < unit->scopes.count; i++) {
		const struct tc_scope *scope = unit->scopes.items[i];
		Dwarf_Die die = scope->die;
		struct row row = { .address = scope->entry, .statement = true };

		if (scope->tag != DW_TAG_inlined_subroutine || !scope->entry ||
		    !is_searched(search, scope->parent->frame))
			continue;
		row.line = tc_die_line(&die, DW_AT_call_line);
		row.file = tc_die_file(&die, DW_AT_call_file);
		if (row.line >= search->first && row.line <= search->last &&
		    tc_paths_match(row.file, search->file) &&
		    !has_line(statements, scope->parent->frame, row.line) &&
		    !tc_scope_frame(scope).split &&
		    add_statement(statements, scope->parent->frame, &row, err))
			return -1;
	}
	return 0;
}

static int search_unit(const struct line_search *search, struct tc_unit *unit, struct tc_error *err)
{
	struct tc_statements statements = { 0 };
	const bool failed =
		gather_rows(search, unit, &statements, err) ||
		gather_calls(search, unit, &statements, err) ||
		tc_choose_line_starts(&statements, search->first, search->last, search->sites, err);

	free(statements.items);
	return failed ? -1 : 0;
}

static int compare_sites(const void *left, const void *right)
{
	const struct tc_site *a = left, *b = right;

	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	return (a->address > b->address) - (a->address < b->address);
}

static void sort_sites(struct tc_sites *sites)
{
	if (sites->count)
		qsort(sites->items, sites->count, sizeof(*sites->items), compare_sites);
}

int tc_dwarf_function_lines(const struct tc_sites *entries, int first, int last,
			    struct tc_sites *sites, struct tc_error *err)
{
	struct line_search search = {
		.first = first, .last = last, .copies = entries, .sites = sites
	};

	for (size_t i = 0; i < entries->count; i++) {
		const struct tc_frame *frame = &entries->items[i].frame;
		size_t earlier = 0;

		while (entries->items[earlier].frame.scope->unit != frame->scope->unit)
			earlier++;
		search.file = frame->file;
		if (earlier == i && search_unit(&search, frame->scope->unit, err))
			return -1;
	}
	sort_sites(sites);
	return 0;
}

static int visit_unit(Dwarf_Die *die, void *context, struct tc_error *err)
{
	const struct line_search *search = context;
	struct tc_unit *unit;
	Dwarf_Files *files;
	size_t count = 0;

	tc_dw.getsrcfiles(die, &files, &count);
	for (size_t i = 0; i < count; i++) {
		const char *name = tc_dw.filesrc(files, i, NULL, NULL);

		if (!name || !tc_paths_match(name, search->file))
			continue;
		if (!(unit = tc_unit_load(search->dwarf, die, err)) ||
		    search_unit(search, unit, err))
			return -1;
		break;
	}
	return search->sites->count > search->limit;
}

int tc_dwarf_file_lines(struct tc_dwarf *dwarf, const char *file, int first, int last, size_t limit,
			struct tc_sites *sites, struct tc_error *err)
{
	struct line_search search = { dwarf, file, first, last, NULL, limit, sites };

	if (tc_dwarf_search_file(dwarf, file, visit_unit, &search, err) < 0)
		return -1;
	sort_sites(sites);
	return 0;
}
