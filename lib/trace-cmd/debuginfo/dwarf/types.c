/* DWARF's types behind struct tc_type. */
#include "debuginfo/dwarf/internal.h"

static const struct tc_type_reader reader;

struct tc_type tc_die_type(struct tc_dwarf *dwarf, Dwarf_Die *die)
{
	Dwarf_Die type;

	if (!tc_die_reference(die, DW_AT_type, &type))
		return (struct tc_type){ 0 };
	return (struct tc_type){ &reader, dwarf, (uintptr_t)type.addr };
}

static bool find_die(struct tc_type type, Dwarf_Die *die)
{
	const struct tc_dwarf *dwarf = type.source;

	return type.reader && tc_dw.die_addr_die(dwarf->handle, (void *)type.id, die);
}

static bool is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_class_type;
}

static bool peel(struct tc_type type, Dwarf_Die *die)
{
	Dwarf_Die full;

	if (!find_die(type, die) || tc_dw.peel_type(die, die))
		return false;
	if (tc_die_reference(die, DW_AT_signature, &full))
		*die = full;
	return true;
}

static bool is_signed(struct tc_dwarf *dwarf, Dwarf_Die *die)
{
	uint64_t encoding = 0;
	Dwarf_Die base;

	if (!tc_die_number(die, DW_AT_encoding, &encoding) && peel(tc_die_type(dwarf, die), &base))
		tc_die_number(&base, DW_AT_encoding, &encoding);
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

/* One DIE describes every dimension of an array. */
static void describe_array(struct tc_type type, Dwarf_Die *die, struct tc_type_info *info)
{
	const struct tc_type element = tc_die_type(type.source, die);
	unsigned dimensions = 0;
	Dwarf_Die child;

	info->size = 0;
	if (find_die(element, &child))
		tc_dw.aggregate_size(&child, &info->size);
	TC_EACH_CHILD(&child, die)
	{
		uint64_t count = 0;

		if (tc_dw.tag(&child) != DW_TAG_subrange_type || dimensions++ < type.dimension)
			continue;
		if (!tc_die_number(&child, DW_AT_count, &count) &&
		    tc_die_number(&child, DW_AT_upper_bound, &count))
			count++;
		info->size *= count;
	}
	info->kind = TC_TYPE_ARRAY;
	type.dimension++;
	info->target = type.dimension < dimensions ? type : element;
}

static struct tc_type_info describe(struct tc_type type)
{
	struct tc_dwarf *dwarf = type.source;
	struct tc_type_info info = { 0 };
	uint64_t encoding = 0;
	Dwarf_Die die;
	int tag;

	if (!peel(type, &die))
		return info;
	tag = tc_dw.tag(&die);
	tc_die_number(&die, DW_AT_byte_size, &info.size);
	tc_die_number(&die, DW_AT_encoding, &encoding);
	info.is_reference = tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
	if (tag == DW_TAG_pointer_type || info.is_reference) {
		info.kind = TC_TYPE_POINTER;
		info.size = dwarf->debug->address_size;
		info.target = tc_die_type(dwarf, &die);
	} else if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) {
		info.kind = encoding == DW_ATE_float ? TC_TYPE_FLOAT : TC_TYPE_INTEGER;
		info.is_signed = is_signed(dwarf, &die);
	} else if (tag == DW_TAG_array_type) {
		describe_array(type, &die, &info);
	} else if (is_record(tag)) {
		info.kind = TC_TYPE_RECORD;
	}
	return info;
}

/* False for a member with no fixed place: a static one, or a virtual base class. */
static bool find_member_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	*offset = 0;
	if (!tc_dw.attr(die, DW_AT_data_member_location, &attribute))
		return !tc_die_is_declaration(die);
	if (tc_dw.getlocation(&attribute, &operations, &count) || count != 1 ||
	    operations->atom != DW_OP_plus_uconst)
		return false;
	*offset = operations->number;
	return true;
}

static bool read_member(struct tc_dwarf *dwarf, Dwarf_Die *die, struct tc_member *member)
{
	uint64_t offset, bits = 0, from_top, unit_size;

	if (!find_member_offset(die, &offset))
		return false;
	tc_die_number(die, DW_AT_bit_size, &bits);
	*member = (struct tc_member){ tc_dw.diename(die), tc_die_type(dwarf, die), 8 * offset,
				      (unsigned)bits };
	if (tc_die_number(die, DW_AT_data_bit_offset, &offset)) {
		member->bit_offset += offset;
	} else if (tc_die_number(die, DW_AT_bit_offset, &from_top)) {
		/* The older form counts from the most significant bit of a storage unit. */
		if (!tc_die_number(die, DW_AT_byte_size, &unit_size))
			unit_size = tc_type_describe(member->type).size;
		member->bit_offset +=
			dwarf->debug->big_endian ? from_top : 8 * unit_size - from_top - bits;
	}
	return true;
}

static int list_members(struct tc_type type, struct tc_members *members, struct tc_error *err)
{
	Dwarf_Die die, child;
	int found;

	if (!peel(type, &die) || !is_record(tc_dw.tag(&die)))
		return 0;
	if (tc_die_is_declaration(&die) && tc_dw.diename(&die) &&
	    (found = tc_dwarf_find_definition(type.source, tc_dw.tag(&die), tc_dw.diename(&die),
					      &die, err)) <= 0)
		return found;
	TC_EACH_CHILD(&child, &die)
	{
		const int tag = tc_dw.tag(&child);
		struct tc_member member, *added;

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    !read_member(type.source, &child, &member))
			continue;
		if (!(added = TC_PUSH(members)))
			return tc_fail_memory(err);
		*added = member;
	}
	return 0;
}

static const char *prefix_of(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	case DW_TAG_subroutine_type:
		return "(function_type)";
	default:
		return "";
	}
}

/* NULL for a type that is not made from another. */
static const char *suffix_of(int tag)
{
	switch (tag) {
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return "&";
	case DW_TAG_array_type:
		return "[]";
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return "";
	default:
		return NULL;
	}
}

static void add_name(struct tc_type type, int depth, struct tc_buf *out)
{
	const char *suffix, *name;
	Dwarf_Die die;

	if (depth == TC_MAX_TYPE_DEPTH || !find_die(type, &die)) {
		tc_buf_add_text(out, "void");
	} else if ((suffix = suffix_of(tc_dw.tag(&die)))) {
		add_name(tc_die_type(type.source, &die), depth + 1, out);
		tc_buf_add_text(out, suffix);
	} else {
		name = tc_dw.diename(&die);
		tc_buf_printf(out, "%s%s", prefix_of(tc_dw.tag(&die)), name ? name : "");
	}
}

static void name_type(struct tc_type type, struct tc_buf *out)
{
	add_name(type, 0, out);
}

static const struct tc_type_reader reader = { describe, list_members, name_type };

struct tc_type tc_dwarf_result_type(const struct tc_frame *frame)
{
	Dwarf_Die die = frame->scope->die;

	return tc_die_type(frame->scope->unit->dwarf, &die);
}
