#include "symbols/stand_ins.h"

#include <inttypes.h>

#include "base/hash.h"
#include "event/symbols.h"

/* So far apart that the distance to the next is not taken for a symbol's size. */
#define SPACING (2 * TC_MOST_SYMBOL_SIZE)
#define NEAR (16 * TC_KIB)
#define LONGEST_NAME 1024
#define LONGEST_MODULE 255

struct stand_in {
	uint64_t address;
	uint64_t size;
	size_t name_size, module_size;
	struct stand_in *next; /* of those with the same hash */
	char text[];	       /* the name, then the module */
};

static bool is_same(const struct stand_in *known, const struct tc_named_place *place)
{
	return known->size == place->size && known->name_size == place->name_size &&
	       known->module_size == place->module_size &&
	       memcmp(known->text, place->name, place->name_size) == 0 &&
	       memcmp(known->text + place->name_size, place->module, place->module_size) == 0;
}

/* A line of the table ends at a newline, and its module is whatever the last brackets hold. */
static void add_word(struct tc_buf *table, const char *word, size_t size, bool no_brackets)
{
	for (size_t i = 0; i < size; i++) {
		char c = (uint8_t)word[i] < ' ' ? (char)'?' : word[i];

		if (no_brackets && (c == '[' || c == ']'))
			c = c == '[' ? '(' : ')';
		tc_buf_add_char(table, c);
	}
}

static void add_line(struct tc_buf *table, uint64_t address, const struct tc_named_place *place)
{
	tc_buf_printf(table, "%016" PRIx64 " t ", address);
	add_word(table, place->name, place->name_size,
		 !place->module_size && place->name_size &&
			 place->name[place->name_size - 1] == ']');
	if (place->module_size) {
		tc_buf_add_text(table, "\t[");
		add_word(table, place->module, place->module_size, true);
		tc_buf_add_char(table, ']');
	}
	tc_buf_add_char(table, '\n');
}

/* A symbol reaches to the next one of its module, so its end takes a symbol too. */
static void add_end(struct tc_buf *table, uint64_t address, const char *module, size_t module_size)
{
	add_line(table, address,
		 &(struct tc_named_place){ ".end", module, strlen(".end"), module_size });
}

static struct stand_in *add(struct tc_stand_ins *set, uint64_t hash,
			    const struct tc_named_place *place)
{
	struct stand_in *made = malloc(sizeof(*made) + place->name_size + place->module_size);

	if (made)
		*made = (struct stand_in){ TC_FIRST_STAND_IN + set->count * SPACING, place->size,
					   place->name_size, place->module_size,
					   tc_map_get(&set->by_hash, hash) };
	if (!made || !tc_map_put(&set->by_hash, hash, made)) {
		free(made);
		set->table.failed = true;
		return NULL;
	}
	memcpy(made->text, place->name, place->name_size);
	memcpy(made->text + place->name_size, place->module, place->module_size);
	set->count++;
	add_line(&set->table, made->address, place);
	if (place->size)
		add_end(&set->table, made->address + place->size, place->module,
			place->module_size);
	return made;
}

static uint64_t size_to_note(const struct tc_named_place *place)
{
	if (place->offset < place->size && place->size <= TC_MOST_SYMBOL_SIZE)
		return place->size;
	/* A symbol without a size covers only the addresses near its start. */
	return place->offset > NEAR ? TC_MOST_SYMBOL_SIZE : 0;
}

uint64_t tc_stand_in(struct tc_stand_ins *set, const struct tc_named_place *given)
{
	const struct tc_named_place place = {
		given->name,
		given->module_size ? given->module : "",
		TC_MIN(given->name_size, LONGEST_NAME),
		TC_MIN(given->module_size, LONGEST_MODULE),
		given->offset < TC_MOST_SYMBOL_SIZE ? given->offset : 0,
		size_to_note(given),
	};
	const uint64_t hash = tc_hash(tc_hash(place.size, place.name, place.name_size),
				      place.module, place.module_size);
	const struct stand_in *found = tc_map_get(&set->by_hash, hash);

	while (found && !is_same(found, &place))
		found = found->next;
	if (!found && set->count < TC_MOST_STAND_INS)
		found = add(set, hash, &place);
	return found ? found->address + place.offset : 0;
}

int tc_stand_ins_write(const struct tc_stand_ins *set, struct tc_buf *kallsyms,
		       struct tc_error *err)
{
	if (set->count) {
		tc_buf_add(kallsyms, set->table.data, set->table.size);
		/* Not at the next one's address, which a killed recording may have used. */
		add_end(kallsyms, TC_FIRST_STAND_IN + set->count * SPACING - 1, "", 0);
	}
	return tc_buf_check(&set->table, err) ? -1 : tc_buf_check(kallsyms, err);
}

static void free_chain(void *first)
{
	for (struct stand_in *item = first, *next; item; item = next) {
		next = item->next;
		free(item);
	}
}

void tc_stand_ins_free(struct tc_stand_ins *set)
{
	tc_buf_free(&set->table);
	tc_map_free(&set->by_hash, free_chain);
	set->count = 0;
}
