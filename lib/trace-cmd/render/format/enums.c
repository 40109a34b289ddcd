#include "render/format/enums.h"

#include "base/hash.h"
#include "event/btf.h"
#include "render/format/lexer.h"

#define LONGEST_NAME 128

struct enumerator {
	struct token name;
	int64_t value;
	bool is_found, is_ambiguous;
};

static struct enumerator *find(const struct enums *enums, const char *name)
{
	struct enumerator *wanted =
		tc_map_get(&enums->by_hash, tc_hash(0, name, strnlen(name, LONGEST_NAME)));

	return wanted && token_is(&wanted->name, name) ? wanted : NULL;
}

static void want_names(struct enums *enums, struct lexer lexer)
{
	for (; lexer.token.kind != TOKEN_END; tc_fmt_advance(&lexer)) {
		const struct token *name = &lexer.token;
		struct enumerator *wanted;

		if (name->kind != TOKEN_NAME || name->size >= LONGEST_NAME)
			continue;
		wanted = tc_map_obtain(&enums->by_hash, tc_hash(0, name->text, name->size),
				       sizeof(*wanted));
		if (wanted)
			wanted->name = *name;
	}
}

static void add(struct enums *enums, const char *name, int64_t value)
{
	struct enumerator *wanted = find(enums, name);

	if (!wanted)
		return;
	wanted->is_ambiguous |= wanted->is_found && wanted->value != value;
	wanted->is_found = true;
	wanted->value = value;
}

void tc_fmt_load_enums(struct enums *enums, const struct tc_buf *btf, const char *text)
{
	struct tc_btf_walk walk = tc_btf_walk(btf);
	struct tc_btf_entry type;
	const char *name;
	int64_t value;

	want_names(enums, tc_fmt_lexer(text));
	while (tc_btf_walk_next(&walk, &type))
		while (tc_btf_next_enumerator(&walk, &type, &name, &value))
			add(enums, name, value);
}

void tc_fmt_free_enums(struct enums *enums)
{
	tc_map_free(&enums->by_hash, free);
}

bool tc_fmt_find_enum(const struct enums *enums, const char *name, int64_t *value)
{
	const struct enumerator *known = find(enums, name);

	if (!known || !known->is_found || known->is_ambiguous)
		return false;
	*value = known->value;
	return true;
}
