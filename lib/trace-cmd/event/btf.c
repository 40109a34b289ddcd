#include "event/btf.h"

#define MAGIC 0xeb9f

/* The size of each kind's detail: bytes in all, and bytes for each member. */
static const struct {
	uint8_t fixed, each;
} details[] = {
	[TC_BTF_INT] = { 4, 0 },
	[TC_BTF_ARRAY] = { 12, 0 },
	[TC_BTF_STRUCT] = { 0, 12 },
	[TC_BTF_UNION] = { 0, 12 },
	[TC_BTF_ENUM] = { 0, 8 },
	[TC_BTF_PROTOTYPE] = { 0, 8 },
	[TC_BTF_VARIABLE] = { 4, 0 },
	[TC_BTF_SECTION] = { 0, 12 },
	[TC_BTF_DECLARATION_TAG] = { 4, 0 },
	[TC_BTF_ENUM64] = { 0, 12 },
};

/* Reads a section's offset and size from HEADER. */
static struct tc_cursor find_section(struct tc_cursor *header, uint32_t header_size)
{
	const uint64_t start = (uint64_t)header_size + tc_cursor_u32(header);
	const uint32_t size = tc_cursor_u32(header);

	if (header->overrun || start + size > header->size)
		return tc_cursor(NULL, 0, false);
	return tc_cursor(header->data + start, size, header->big_endian);
}

struct tc_btf_walk tc_btf_walk(const struct tc_buf *btf)
{
	const struct tc_btf_walk empty = { tc_cursor(NULL, 0, false), tc_cursor(NULL, 0, false) };
	struct tc_btf_walk walk = empty;
	struct tc_cursor header;
	uint32_t header_size;

	if (!btf || !btf->size)
		return empty;
	header = tc_cursor(btf->data, btf->size, (uint8_t)btf->data[0] == MAGIC >> 8);
	if (tc_cursor_u16(&header) != MAGIC)
		return empty;
	tc_cursor_u16(&header);
	header_size = tc_cursor_u32(&header);
	walk.types = find_section(&header, header_size);
	walk.names = find_section(&header, header_size);
	return walk.names.size && !walk.names.data[walk.names.size - 1] ? walk : empty;
}

bool tc_btf_walk_next(struct tc_btf_walk *walk, struct tc_btf_entry *entry)
{
	const uint32_t name = tc_cursor_u32(&walk->types), info = tc_cursor_u32(&walk->types);
	const uint32_t kind = info >> 24 & 0x1f;
	size_t size;

	if (kind >= TC_COUNT(details))
		return false;
	entry->name = tc_btf_walk_name(walk, name);
	entry->kind = (enum tc_btf_kind)kind;
	entry->flag = info >> 31;
	entry->member_count = info & 0xffff;
	entry->size_or_type = tc_cursor_u32(&walk->types);
	size = details[kind].fixed + details[kind].each * entry->member_count;
	entry->detail =
		tc_cursor(tc_cursor_bytes(&walk->types, size), size, walk->types.big_endian);
	return !walk->types.overrun;
}

bool tc_btf_next_enumerator(const struct tc_btf_walk *walk, struct tc_btf_entry *type,
			    const char **name, int64_t *value)
{
	uint32_t low;

	if ((type->kind != TC_BTF_ENUM && type->kind != TC_BTF_ENUM64) ||
	    !tc_cursor_left(&type->detail))
		return false;
	*name = tc_btf_walk_name(walk, tc_cursor_u32(&type->detail));
	low = tc_cursor_u32(&type->detail);
	if (type->kind == TC_BTF_ENUM64)
		*value = (int64_t)((uint64_t)tc_cursor_u32(&type->detail) << 32 | low);
	else
		*value = type->flag ? (int32_t)low : (int64_t)low;
	return true;
}
