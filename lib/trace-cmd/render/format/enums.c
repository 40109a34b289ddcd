#include "render/format/enums.h"

#include "event/btf.h"

struct enumerator {
	const char *name;
	int64_t value;
	bool is_ambiguous;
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

static void add_members(struct enums *enums, const struct tc_btf_walk *walk,
			struct tc_btf_entry *type)
{
	for (uint32_t i = 0; i < type->member_count; i++) {
		const uint32_t name = tc_cursor_u32(&type->detail),
			       low = tc_cursor_u32(&type->detail);
		int64_t value = type->flag ? (int32_t)low : (int64_t)low;

		if (type->kind == TC_BTF_ENUM64)
			value = (int64_t)((uint64_t)tc_cursor_u32(&type->detail) << 32 | low);
		add(enums, tc_btf_walk_name(walk, name), value);
	}
}

void tc_fmt_load_enums(struct enums *enums, const struct tc_buf *btf)
{
	struct tc_btf_walk walk = tc_btf_walk(btf);
	struct tc_btf_entry type;

	while (tc_btf_walk_next(&walk, &type))
		if (type.kind == TC_BTF_ENUM || type.kind == TC_BTF_ENUM64)
			add_members(enums, &walk, &type);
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
