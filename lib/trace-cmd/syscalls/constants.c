#include "syscalls/constants.h"

#include "render/number.h"

/* clang-format off */
#define IS(name, value) { #name, value, UINT32_MAX }
#define BITS(name, bits) { #name, bits, bits }
#define FIELD(name, value, mask) { #name, value, mask }
/* clang-format on */
#define SET(set, are_flags, close_on_exec, ...)                                                    \
	static const struct tc_constant set##_items[] = { __VA_ARGS__ };                           \
	const struct tc_constants tc_##set##_constants = { set##_items, TC_COUNT(set##_items),     \
							   are_flags, close_on_exec };
#define CHOICE(set, ...) SET(set, false, 0, __VA_ARGS__)
#define FLAGS(set, close_on_exec, ...) SET(set, true, close_on_exec, __VA_ARGS__)
#include "base/errno_names.h"
#include "syscalls/constants.def"

const char *tc_constant_name(const struct tc_constants *set, uint32_t value)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->items[i].value == value)
			return set->items[i].name;
	return NULL;
}

static bool add_flags(struct tc_buf *out, const struct tc_constants *set, uint32_t value)
{
	uint32_t named = 0;
	bool any = false;

	for (const struct tc_constant *flag = set->items; flag < set->items + set->count; flag++) {
		if ((value & flag->mask) != flag->value || (named & flag->mask))
			continue;
		if (any)
			tc_buf_add_char(out, '|');
		tc_buf_add_text(out, flag->name);
		named |= flag->mask;
		any = true;
	}
	if (value & ~named) {
		tc_buf_add_text(out, any ? "|0x" : "0x");
		tc_add_hex(out, value & ~named);
	}
	return any || value;
}

bool tc_add_constant(struct tc_buf *out, const struct tc_constants *set, uint32_t value)
{
	const char *name;

	if (set->are_flags)
		return add_flags(out, set, value);
	name = tc_constant_name(set, value);
	if (name)
		tc_buf_add_text(out, name);
	else
		tc_add_signed(out, (int32_t)value);
	return true;
}

void tc_add_errno(struct tc_buf *out, int code, bool explained)
{
	const char *name = tc_code_name(code), *meaning = explained ? tc_code_meaning(code) : NULL;

	if (name)
		tc_buf_add_text(out, name);
	else
		tc_buf_printf(out, "E%d", code);
	if (meaning) {
		tc_buf_add_text(out, " (");
		tc_buf_add_text(out, meaning);
		tc_buf_add_char(out, ')');
	}
}
