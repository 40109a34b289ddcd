/*
 * A kernel has thousands of units and no index of their names. Rather than parse each, these
 * searches look through the raw bytes for a name, or for a reference to it, and parse only the
 * units with a hit. A false hit costs time and nothing else.
 */
#include "base/cursor.h"
#include "debuginfo/dwarf/internal.h"
#include "debuginfo/names.h"

#define MAX_REFERENCES 8
#define WINDOW (1 * TC_MIB)
/* A compiler moves a longer name to .debug_str, as a reference is shorter. */
#define LONGEST_INLINE_NAME 7

struct needles {
	struct tc_cursor items[MAX_REFERENCES + 1];
	uint8_t references[MAX_REFERENCES][4];
	size_t count;
};

static int visit_all(struct tc_dwarf *dwarf, tc_unit_visitor *visit, void *context,
		     struct tc_error *err)
{
	Dwarf_Die unit;
	int result = 0;

	for (size_t i = 0; !result && tc_dwarf_unit_die(dwarf, i, &unit); i++)
		result = visit(&unit, context, err);
	return result;
}

/* The next place from FROM where a string ends in NAME, or NULL. */
static const char *find_ending(const Elf_Data *strings, const char *from, const char *name)
{
	const char *end = (const char *)strings->d_buf + strings->d_size;

	return memmem(from, (size_t)(end - from), name, strlen(name) + 1);
}

/* False where a unit can use a name that stands elsewhere: LTO, dwz, string tables, split DWARF. */
static bool units_hold_their_names(const struct tc_dwarf *dwarf)
{
	static const uint8_t far_origin[] = { DW_AT_abstract_origin, DW_FORM_ref_addr };
	const Elf_Data *abbreviations = tc_dwarf_section(dwarf, ".debug_abbrev");

	return abbreviations && !tc_elf_section(dwarf->debug, ".debug_str_offsets") &&
	       !tc_elf_section(dwarf->debug, ".debug_addr") &&
	       !tc_elf_section(dwarf->debug, ".gnu_debugaltlink") &&
	       !memmem(abbreviations->d_buf, abbreviations->d_size, far_origin, sizeof(far_origin));
}

bool tc_dwarf_stays_in_unit(const struct tc_frame *frame)
{
	struct tc_unit *unit = frame->scope->unit;
	const char *unit_file = tc_dw.diename(&unit->die);

	return unit_file && tc_paths_match(unit_file, frame->file) &&
	       units_hold_their_names(unit->dwarf);
}

static bool gather_needles(const struct tc_dwarf *dwarf, const char *name, struct needles *needles)
{
	const Elf_Data *strings = tc_dwarf_section(dwarf, ".debug_str");

	if (!strings || !tc_is_identifier(name) || strncmp(name, "_Z", 2) == 0 ||
	    !units_hold_their_names(dwarf))
		return false;
	for (const char *at = strings->d_buf; (at = find_ending(strings, at, name)); at++) {
		uint8_t *reference = needles->references[needles->count];

		if (needles->count == MAX_REFERENCES)
			return false;
		tc_store(reference, 4, dwarf->debug->big_endian,
			 (uint64_t)(at - (const char *)strings->d_buf));
		needles->items[needles->count++] = tc_cursor(reference, 4, false);
	}
	if (strlen(name) <= LONGEST_INLINE_NAME)
		needles->items[needles->count++] = tc_cursor(name, strlen(name) + 1, false);
	return true;
}

typedef uint8_t block __attribute__((vector_size(16), aligned(1), may_alias));

/* The first place before LIMIT where NEEDLE starts, or LIMIT. Several times as fast as memmem. */
static size_t find_needle(const Elf_Data *data, size_t at, size_t limit,
			  const struct tc_cursor *needle)
{
	const uint8_t *bytes = data->d_buf;

	for (; at < limit; at += sizeof(block)) {
		if (data->d_size - at > sizeof(block)) {
			const block pairs =
				(block)((*(const block *)(bytes + at) == needle->data[0]) &
					(*(const block *)(bytes + at + 1) == needle->data[1]));
			uint64_t halves[2];

			memcpy(halves, &pairs, sizeof(halves));
			if (TC_LIKELY(!(halves[0] | halves[1])))
				continue;
		}
		for (size_t i = at; i < TC_MIN(limit, at + sizeof(block)); i++)
			if (bytes[i] == needle->data[0] && data->d_size - i >= needle->size &&
			    memcmp(bytes + i, needle->data, needle->size) == 0)
				return i;
	}
	return limit;
}

int tc_dwarf_search_name(struct tc_dwarf *dwarf, const char *name, tc_unit_visitor *visit,
			 void *context, struct tc_error *err)
{
	const Elf_Data *info = tc_dwarf_section(dwarf, ".debug_info");
	struct needles needles = { 0 };
	int result = 0;

	if (!info || !gather_needles(dwarf, name, &needles))
		return visit_all(dwarf, visit, context, err);
	for (size_t at = 0, next; !result && needles.count && at < info->d_size; at = next) {
		const size_t limit = (size_t)TC_MIN(info->d_size, at + WINDOW);
		size_t hit = limit;
		uint64_t end = limit;
		Dwarf_Die unit;

		for (size_t i = 0; i < needles.count; i++)
			hit = find_needle(info, at, hit, &needles.items[i]);
		if (hit < limit && tc_dwarf_unit_holding(dwarf, hit, &unit, &end))
			result = visit(&unit, context, err);
		next = (size_t)TC_MIN(end, info->d_size);
		tc_dwarf_release(dwarf, (const char *)info->d_buf + at, next - at);
	}
	return result;
}

/* The part of a line table before its program: it holds the names of the files. */
static struct tc_cursor line_table_header(const struct tc_dwarf *dwarf, const Elf_Data *tables,
					  uint64_t offset)
{
	struct tc_cursor cursor =
		tc_cursor(tables->d_buf, tables->d_size, dwarf->debug->big_endian);
	size_t word = 4;
	uint64_t size;
	const void *header;

	tc_cursor_bytes(&cursor, offset);
	if (tc_cursor_u32(&cursor) == UINT32_MAX)
		tc_cursor_bytes(&cursor, word = 8);
	if (tc_cursor_u16(&cursor) >= 5)
		tc_cursor_bytes(&cursor, 2); /* the sizes of addresses and segment selectors */
	size = tc_cursor_integer(&cursor, word);
	header = tc_cursor_bytes(&cursor, size);
	return tc_cursor(header, header ? (size_t)size : 0, cursor.big_endian);
}

struct file_search {
	struct tc_dwarf *dwarf;
	const char *base_name;
	const Elf_Data *tables;
	size_t released;	  /* the pages of `tables` before this were given back */
	struct tc_map references; /* the offsets in .debug_line_str of what ends in the name */
	tc_unit_visitor *visit;
	void *context;
};

static int gather_file_references(struct file_search *search, struct tc_error *err)
{
	const Elf_Data *strings = tc_dwarf_section(search->dwarf, ".debug_line_str");
	const char *first = strings ? strings->d_buf : NULL;

	for (const char *at = first; at && (at = find_ending(strings, at, search->base_name)); at++)
		for (size_t start = (size_t)(at - first) + 1; start-- && first[start];)
			if (!tc_map_put(&search->references, start, search))
				return tc_fail_memory(err);
	return 0;
}

static int visit_if_file_is_named(Dwarf_Die *unit, void *context, struct tc_error *err)
{
	struct file_search *search = context;
	struct tc_cursor header;
	uint64_t offset;
	bool named;

	if (!search->tables || !tc_die_number(unit, DW_AT_stmt_list, &offset))
		return search->visit(unit, search->context, err);
	if (offset > search->released + WINDOW && offset < search->tables->d_size) {
		tc_dwarf_release(search->dwarf,
				 (const char *)search->tables->d_buf + search->released,
				 (size_t)offset - search->released);
		search->released = (size_t)offset;
	}
	header = line_table_header(search->dwarf, search->tables, offset);
	named = memmem(header.data, header.size, search->base_name, strlen(search->base_name) + 1);
	for (size_t at = 0; !named && at + 4 <= header.size; at++)
		named = tc_map_get(&search->references,
				   tc_load32(header.data + at, header.big_endian));
	return named ? search->visit(unit, search->context, err) : 0;
}

int tc_dwarf_search_file(struct tc_dwarf *dwarf, const char *name, tc_unit_visitor *visit,
			 void *context, struct tc_error *err)
{
	struct file_search search = {
		.dwarf = dwarf,
		.base_name = basename(name),
		.tables = tc_dwarf_section(dwarf, ".debug_line"),
		.visit = visit,
		.context = context,
	};
	int result = search.base_name[0] ? gather_file_references(&search, err) : 0;

	if (!result && search.base_name[0])
		result = visit_all(dwarf, visit_if_file_is_named, &search, err);
	tc_map_free(&search.references, NULL);
	return result;
}

struct definition_search {
	int tag;
	const char *name;
	Dwarf_Die *found;
};

/* Another unit's static variable is out of reach, however well its name fits. */
static bool serves_other_units(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return tc_dw.tag(die) == DW_TAG_variable
		       ? tc_dw.attr_integrate(die, DW_AT_external, &attribute) != NULL
		       : !tc_die_is_declaration(die);
}

static int look_for_definition(Dwarf_Die *unit, void *context, struct tc_error *err TC_UNUSED)
{
	const struct definition_search *search = context;
	const char *name;

	TC_EACH_CHILD(search->found, unit)
	{
		if (tc_dw.tag(search->found) == search->tag &&
		    (name = tc_dw.diename(search->found)) && strcmp(name, search->name) == 0 &&
		    serves_other_units(search->found))
			return 1;
	}
	return 0;
}

int tc_dwarf_find_definition(struct tc_dwarf *dwarf, int tag, const char *name, Dwarf_Die *found,
			     struct tc_error *err)
{
	struct definition_search search = { tag, name, found };

	return tc_dwarf_search_name(dwarf, name, look_for_definition, &search, err);
}
