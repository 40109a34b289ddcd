/* The attributes of one debugging information entry. */
#include <limits.h>

#include "debuginfo/dwarf/internal.h"

bool tc_die_number(Dwarf_Die *die, unsigned attribute, uint64_t *value)
{
	Dwarf_Attribute found;

	return tc_dw.formudata(tc_dw.attr_integrate(die, attribute, &found), value) == 0;
}

int tc_die_line(Dwarf_Die *die, unsigned attribute)
{
	uint64_t line;

	return tc_die_number(die, attribute, &line) && line < INT_MAX / 2 ? (int)line : 0;
}

const char *tc_die_text(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return tc_dw.formstring(tc_dw.attr_integrate(die, attribute, &found));
}

/*
 * The number is unsigned, may be 0 in DWARF 5, and counts in the unit where the attribute stands.
 */
const char *tc_die_file(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;
	const char *name;

	if (tc_dw.formudata(tc_dw.attr_integrate(die, attribute, &found), &number) ||
	    !tc_dw.cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    tc_dw.getsrcfiles(&unit, &files, NULL))
		return "";
	name = tc_dw.filesrc(files, (size_t)number, NULL, NULL);
	return name ? name : "";
}

const char *tc_die_linkage_name(Dwarf_Die *die)
{
	const char *name = tc_die_text(die, DW_AT_linkage_name);

	if (!name)
		name = tc_die_text(die, DW_AT_MIPS_linkage_name);
	if (!name)
		name = tc_dw.diename(die);
	return name ? name : "";
}

bool tc_die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return tc_dw.formref_die(tc_dw.attr_integrate(die, attribute, &found), target);
}

bool tc_die_is_declaration(Dwarf_Die *die)
{
	return tc_dw.hasattr(die, DW_AT_declaration);
}

Dwarf_Die tc_die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die, next;

	for (int depth = 0;
	     depth < TC_MAX_TYPE_DEPTH && tc_die_reference(&origin, DW_AT_abstract_origin, &next);
	     depth++)
		origin = next;
	return origin;
}
