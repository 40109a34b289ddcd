#include "debuginfo/type.h"

#define MAX_MEMBERS 100000

struct tc_type_info tc_type_describe(struct tc_type type)
{
	return type.reader ? type.reader->describe(type) : (struct tc_type_info){ 0 };
}

void tc_type_name(struct tc_type type, struct tc_buf *out)
{
	if (type.reader)
		type.reader->name(type, out);
	else
		tc_buf_add_text(out, "void");
}

int tc_type_members(struct tc_type type, struct tc_members *members, struct tc_error *err)
{
	size_t next = members->count, kept = next;

	if (type.reader && type.reader->members(type, members, err))
		return -1;
	/* Breadth first, so that a member comes before any that it hides. */
	for (; next < members->count; next++) {
		const struct tc_member member = members->items[next];
		const size_t first_inner = members->count;

		if (members->count > MAX_MEMBERS)
			return tc_fail(err, EINVAL, "a type has over %d members", MAX_MEMBERS);
		if (member.name)
			members->items[kept++] = member;
		else if (member.type.reader &&
			 member.type.reader->members(member.type, members, err))
			return -1;
		for (size_t i = first_inner; i < members->count; i++)
			members->items[i].bit_offset += member.bit_offset;
	}
	members->count = kept;
	return 0;
}
