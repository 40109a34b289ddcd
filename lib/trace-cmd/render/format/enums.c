#include "render/format/enums.h"

#include "base/cursor.h"

#define BTF_MAGIC 0xeb9f
#define KIND_ENUM 6
#define KIND_ENUM64 19

struct enumerator {
	const char *name;
	int64_t value;
	bool is_ambiguous;
};

/* What follows the common head of each kind of type: bytes in all, and bytes for each member. */
static const struct {
	uint8_t fixed, each;
} trailers[KIND_ENUM64 + 1] = {
	[1] = { 4, 0 },		[3] = { 12, 0 },	   [4] = { 0, 12 }, [5] = { 0, 12 },
	[KIND_ENUM] = { 0, 8 }, [13] = { 0, 8 },	   [14] = { 4, 0 }, [15] = { 0, 12 },
	[17] = { 4, 0 },	[KIND_ENUM64] = { 0, 12 },
};

/* Names that are longer than any real one are told apart by comparison alone. */
static uint64_t hash(const char *name)
{
	uint64_t value = 0;

	for (size_t i = 0; i < 128 && name[i]; i++)
		value = (value ^ (uint8_t)name[i]) * UINT64_C(0x100000001b3);
	return value;
}

static void add(struct enums *enums, const char *name, int64_t value)
{
	struct enumerator *known = tc_map_obtain(&enums->by_hash, hash(name), sizeof(*known));

	if (known && known->name)
		known->is_ambiguous |= known->value != value;
	else if (known)
		*known = (struct enumerator){ .name = name, .value = value };
}

static void add_members(struct enums *enums, struct tc_cursor *types, uint32_t info,
			const char *names, uint32_t names_size)
{
	const bool is_wide = (info >> 24 & 0x1f) == KIND_ENUM64;

	for (uint32_t left = info & 0xffff; left && !types->overrun; left--) {
		const uint32_t name = tc_cursor_u32(types), low = tc_cursor_u32(types);
		int64_t value = info >> 31 ? (int32_t)low : (int64_t)low;

		if (is_wide)
			value = (int64_t)((uint64_t)tc_cursor_u32(types) << 32 | low);
		if (name < names_size && !types->overrun)
			add(enums, names + name, value);
	}
}

/* Reads a section's offset and size from HEADER. */
static struct tc_cursor find_section(const struct tc_buf *btf, struct tc_cursor *header,
				     uint32_t header_size)
{
	const uint64_t start = (uint64_t)header_size + tc_cursor_u32(header);
	const uint32_t size = tc_cursor_u32(header);

	if (header->overrun || start + size > btf->size)
		return tc_cursor(NULL, 0, false);
	return tc_cursor(btf->data + start, size, header->big_endian);
}

void tc_fmt_load_enums(struct enums *enums, const struct tc_buf *btf)
{
	struct tc_cursor header, types, names;
	uint32_t header_size;

	if (!btf || !btf->size)
		return;
	header = tc_cursor(btf->data, btf->size, (uint8_t)btf->data[0] == BTF_MAGIC >> 8);
	if (tc_cursor_u16(&header) != BTF_MAGIC)
		return;
	tc_cursor_u16(&header);
	header_size = tc_cursor_u32(&header);
	types = find_section(btf, &header, header_size);
	names = find_section(btf, &header, header_size);
	if (!names.size || names.data[names.size - 1])
		return;

	while (tc_cursor_left(&types)) {
		const uint8_t *head = tc_cursor_bytes(&types, 12);
		const uint32_t info = head ? tc_load32(head + 4, types.big_endian) : 0;
		const uint32_t kind = info >> 24 & 0x1f;

		if (kind >= TC_COUNT(trailers))
			return;
		if (kind == KIND_ENUM || kind == KIND_ENUM64)
			add_members(enums, &types, info, (const char *)names.data,
				    (uint32_t)names.size);
		else
			tc_cursor_bytes(&types, trailers[kind].fixed +
							trailers[kind].each * (info & 0xffff));
	}
}

void tc_fmt_free_enums(struct enums *enums)
{
	tc_map_free(&enums->by_hash, free);
}

bool tc_fmt_find_enum(const struct enums *enums, const char *name, int64_t *value)
{
	const struct enumerator *known = tc_map_get(&enums->by_hash, hash(name));

	if (!known || known->is_ambiguous || strcmp(known->name, name) != 0)
		return false;
	*value = known->value;
	return true;
}
