#include "event/symbols.h"

#include <stdio.h>

#include "base/buf.h"
#include "base/huge.h"
#include "base/kallsyms.h"
#include "base/map.h"

struct entry {
	uint64_t address;
	uint32_t name; /* its offset in the text */
	uint16_t name_size;
	uint8_t module_size; /* the module's name follows the symbol's, after a tab and a bracket */
	bool is_code;
};

/* A report meets the same few thousand addresses again and again. */
#define CACHE_BITS 14
/* A little under the average, so that the table seldom has to grow. */
#define USUAL_LINE 36
#define REACH_INTO_HOLE (16 * TC_KIB)
/* Each part of a module gets whole pages, of at least this size. */
#define SMALLEST_PAGE (4 * TC_KIB)

/* A module that was loaded for only part of the trace. */
struct stay {
	uint64_t from, to;
	struct tc_symbols *symbols; /* empty if they are not known */
};

struct tc_symbols {
	const char *text;
	TC_ARRAY(struct entry) entries;
	/* Guesses of an entry's index. A guess is checked before use, so threads need no lock. */
	uint32_t *cache;
	bool is_incomplete;
	struct tc_modules modules;
	TC_ARRAY(struct stay) stays;
	struct tc_symbols *user;
	struct tc_buf user_text;
};

static int compare_entries(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	if (left->address != right->address)
		return left->address < right->address ? -1 : 1;
	return left->name < right->name ? -1 : left->name > right->name;
}

/* The kernel's own symbols come in order; only the modules' that follow them need sorting. */
static void sort_entries(struct entry *entries, size_t count)
{
	size_t sorted = 1, start;
	uint64_t lowest = UINT64_MAX;

	while (sorted < count && entries[sorted - 1].address <= entries[sorted].address)
		sorted++;
	if (sorted >= count)
		return;
	for (size_t i = sorted; i < count; i++)
		lowest = TC_MIN(lowest, entries[i].address);
	for (start = sorted; start && entries[start - 1].address > lowest;)
		start--;
	qsort(entries + start, count - start, sizeof(*entries), compare_entries);
}

/* Absolute symbols and Arm's mapping symbols are not places; 0 is a hidden address. */
static bool is_place(const struct tc_kallsyms_line *line)
{
	return (line->type | 0x20) != 'a' && *line->name != '$' && line->address &&
	       line->name_size <= UINT16_MAX;
}

static bool add_entries(struct tc_symbols *symbols, size_t size)
{
	struct tc_kallsyms_walk walk = { symbols->text, symbols->text + size };
	const size_t guess = size / USUAL_LINE + 1;
	struct tc_kallsyms_line line;

	symbols->entries.items = reallocarray(NULL, guess, sizeof(struct entry));
	if (!symbols->entries.items)
		return false;
	symbols->entries.capacity = guess;
	tc_expect_filled(symbols->entries.items, guess * sizeof(struct entry));
	while (tc_kallsyms_next(&walk, &line)) {
		struct entry *entry;

		if (!is_place(&line))
			continue;
		if (symbols->entries.count < symbols->entries.capacity)
			entry = &symbols->entries.items[symbols->entries.count++];
		else if (!(entry = TC_PUSH(&symbols->entries)))
			return false;
		*entry = (struct entry){ line.address, (uint32_t)(line.name - symbols->text),
					 (uint16_t)line.name_size,
					 (uint8_t)TC_MIN(line.module_size, UINT8_MAX),
					 tc_kallsyms_is_code(line.type) };
	}
	return true;
}

struct tc_symbols *tc_symbols_new(const char *text, size_t size, struct tc_error *err)
{
	struct tc_symbols *symbols = calloc(1, sizeof(*symbols));

	if (symbols)
		symbols->text = text ? text : "";
	if (!symbols || !add_entries(symbols, TC_MIN(size, UINT32_MAX))) {
		tc_symbols_free(symbols);
		tc_fail_memory(err);
		return NULL;
	}
	sort_entries(symbols->entries.items, symbols->entries.count);
	if (symbols->entries.count > 1U << CACHE_BITS / 2)
		symbols->cache = calloc(1U << CACHE_BITS, sizeof(*symbols->cache));
	return symbols;
}

void tc_symbols_forget_stays(struct tc_symbols *symbols)
{
	while (symbols->stays.count)
		tc_symbols_free(symbols->stays.items[--symbols->stays.count].symbols);
}

void tc_symbols_free(struct tc_symbols *symbols)
{
	if (!symbols)
		return;
	tc_symbols_forget_stays(symbols);
	tc_symbols_free(symbols->user);
	tc_buf_free(&symbols->user_text);
	tc_modules_free(&symbols->modules);
	free(symbols->stays.items);
	free(symbols->entries.items);
	free(symbols->cache);
	free(symbols);
}

int tc_symbols_set_modules(struct tc_symbols *symbols, const char *text, struct tc_error *err)
{
	return tc_modules_parse(&symbols->modules, text, err);
}

void tc_symbols_set_incomplete(struct tc_symbols *symbols)
{
	symbols->is_incomplete = true;
}

int tc_symbols_add_stay(struct tc_symbols *symbols, uint64_t from, uint64_t to, const char *text,
			size_t size, struct tc_error *err)
{
	struct tc_symbols *own = tc_symbols_new(text, size, err);
	struct stay *stay = own ? TC_PUSH(&symbols->stays) : NULL;

	if (!stay) {
		tc_symbols_free(own);
		return tc_fail_memory(err);
	}
	*stay = (struct stay){ from, to, own };
	symbols->is_incomplete = own->is_incomplete = true;
	return 0;
}

int tc_symbols_set_user(struct tc_symbols *symbols, const char *text, size_t size,
			struct tc_error *err)
{
	if (size == symbols->user_text.size)
		return 0;
	tc_symbols_free(TC_TAKE(symbols->user));
	symbols->user_text.size = 0;
	tc_buf_add(&symbols->user_text, text, size);
	if (tc_buf_check(&symbols->user_text, err))
		return -1;
	symbols->user = tc_symbols_new(tc_buf_text(&symbols->user_text), size, err);
	return symbols->user ? 0 : -1;
}

size_t tc_symbols_count(const struct tc_symbols *symbols)
{
	return symbols ? symbols->entries.count : 0;
}

/* How many entries lie at or below ADDRESS. */
static size_t count_up_to(const struct tc_symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->entries.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (symbols->entries.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const char *module_name(const struct tc_symbols *symbols, const struct entry *entry)
{
	return entry->module_size ? symbols->text + entry->name + entry->name_size + 2 : "";
}

static bool is_of_module(const struct tc_symbols *symbols, size_t index, const struct entry *other)
{
	const struct entry *entry = &symbols->entries.items[index];

	return index < symbols->entries.count && entry->module_size == other->module_size &&
	       !memcmp(module_name(symbols, entry), module_name(symbols, other),
		       other->module_size);
}

/* In place, since to copy a structure that was just built stalls the processor. */
static inline void set_symbol(struct tc_symbol *symbol, const struct tc_symbols *symbols,
			      size_t index)
{
	const struct entry *entries = symbols->entries.items, *entry = &entries[index];
	size_t next = index + 1;

	/* Many functions have one alias, and few have more. */
	next += next < symbols->entries.count && entries[next].address == entry->address;
	if (next < symbols->entries.count && entries[next].address == entry->address)
		next = count_up_to(symbols, entry->address);
	symbol->address = entry->address;
	symbol->size = next < symbols->entries.count ? entries[next].address - entry->address : 0;
	symbol->name = symbols->text + entry->name;
	symbol->name_size = entry->name_size;
	symbol->module = module_name(symbols, entry);
	symbol->module_size = entry->module_size;
	symbol->is_code = entry->is_code;
	symbol->ends_module = entry->module_size && !is_of_module(symbols, next, entry);
}

struct tc_symbol tc_symbols_at(const struct tc_symbols *symbols, size_t index)
{
	struct tc_symbol symbol;

	set_symbol(&symbol, symbols, index);
	return symbol;
}

/* Whether the symbol after SYMBOL belongs to the same part of the same module. */
static bool ends_at_next(const struct tc_symbols *symbols, const struct tc_symbol *symbol)
{
	return !symbol->ends_module &&
	       symbols->entries.items[count_up_to(symbols, symbol->address)].is_code ==
		       symbol->is_code;
}

/* NULL if the list of modules does not tell where SYMBOL's is. */
static const struct tc_module *listed_module(const struct tc_symbols *symbols,
					     const struct tc_symbol *symbol)
{
	const struct tc_module *module;
	char name[sizeof(module->name)];

	snprintf(name, sizeof(name), "%.*s", (int)symbol->module_size, symbol->module);
	module = tc_modules_find(&symbols->modules, name);
	return module && module->address ? module : NULL;
}

static uint64_t rest_of_page(uint64_t address)
{
	return SMALLEST_PAGE - address % SMALLEST_PAGE;
}

/* Since Linux 6.4 a module's data lies apart from its code, and the list does not tell where. */
static uint64_t rest_of_module(const struct tc_module *module, uint64_t address)
{
	const uint64_t offset = address - module->address;

	return offset < module->size ? module->size - offset : rest_of_page(address);
}

static bool is_within(const struct tc_symbol *symbol, uint64_t offset, uint64_t reach)
{
	return offset < reach && (!symbol->size || offset < symbol->size);
}

/* No table gives sizes, so the gap after a symbol may hold something that the table lacks. */
static inline bool covers(const struct tc_symbols *symbols, const struct tc_symbol *symbol,
			  uint64_t address)
{
	const uint64_t offset = address - symbol->address;
	const struct tc_module *module;

	if (TC_UNLIKELY(symbols->is_incomplete) && symbol->module_size &&
	    (symbol->size > TC_MOST_SYMBOL_SIZE || !ends_at_next(symbols, symbol)))
		return is_within(symbol, offset, rest_of_page(symbol->address));
	if (TC_UNLIKELY(symbol->ends_module) && (module = listed_module(symbols, symbol)))
		return is_within(symbol, offset, rest_of_module(module, symbol->address));
	if (TC_UNLIKELY(symbol->size > TC_MOST_SYMBOL_SIZE))
		return offset <= REACH_INTO_HOLE;
	return offset < symbol->size || !offset;
}

static bool find_in(const struct tc_symbols *symbols, uint64_t address, struct tc_symbol *symbol)
{
	uint32_t *guess = NULL;
	size_t index;

	/* A program's frames in a call chain come here by the million. */
	if (!symbols->entries.count || address < symbols->entries.items[0].address)
		return false;
	if (TC_LIKELY(symbols->cache)) {
		guess = &symbols->cache[tc_fibonacci_hash(address, CACHE_BITS)];
		set_symbol(symbol, symbols, __atomic_load_n(guess, __ATOMIC_RELAXED));
		if (TC_LIKELY(covers(symbols, symbol, address)))
			return true;
	}
	index = count_up_to(symbols, address);
	index = count_up_to(symbols, symbols->entries.items[index - 1].address - 1);
	if (guess)
		__atomic_store_n(guess, (uint32_t)index, __ATOMIC_RELAXED);
	*symbol = tc_symbols_at(symbols, index);
	return covers(symbols, symbol, address);
}

static bool are_same(const struct tc_symbol *a, const struct tc_symbol *b)
{
	return a->address == b->address && a->name_size == b->name_size &&
	       a->module_size == b->module_size && memcmp(a->name, b->name, a->name_size) == 0 &&
	       memcmp(a->module, b->module, a->module_size) == 0;
}

/* The times of a stay are outer bounds, so two modules can both have a claim to an address. */
static bool find_among_stays(const struct tc_symbols *symbols, uint64_t address, uint64_t time,
			     struct tc_symbol *symbol)
{
	const bool is_in_table = find_in(symbols, address, symbol);
	bool changed_hands = false, is_found = false, is_unsure = false;

	if (is_in_table && !symbol->module_size)
		return true;
	for (size_t i = 0; i < symbols->stays.count; i++) {
		const struct stay *stay = &symbols->stays.items[i];
		const bool is_then =
			time == TC_ANY_TIME || (time >= stay->from && time <= stay->to);
		struct tc_symbol claim;

		is_unsure |= is_then && !stay->symbols->entries.count;
		if (!find_in(stay->symbols, address, &claim))
			continue;
		changed_hands = true;
		if (!is_then)
			continue;
		is_unsure |= is_found && !are_same(symbol, &claim);
		is_found = true;
		*symbol = claim;
	}
	return changed_hands ? is_found && !is_unsure : is_in_table;
}

bool tc_symbols_find_at(const struct tc_symbols *symbols, uint64_t address, uint64_t time,
			struct tc_symbol *symbol)
{
	if (!symbols)
		return false;
	if (TC_UNLIKELY(symbols->user) && find_in(symbols->user, address, symbol))
		return true;
	return TC_UNLIKELY(symbols->stays.count) ? find_among_stays(symbols, address, time, symbol)
						 : find_in(symbols, address, symbol);
}

bool tc_symbols_are_fixed(const struct tc_symbols *symbols)
{
	return !symbols || !symbols->stays.count;
}

bool tc_symbols_named(const struct tc_symbols *symbols, const char *name, struct tc_symbol *symbol)
{
	const size_t size = strlen(name);
	bool is_found = false;

	for (size_t i = 0; i < tc_symbols_count(symbols); i++) {
		const struct entry *entry = &symbols->entries.items[i];

		if (entry->name_size != size ||
		    memcmp(symbols->text + entry->name, name, size) != 0)
			continue;
		if (is_found && symbol->address != entry->address)
			return false;
		*symbol = tc_symbols_at(symbols, i);
		is_found = true;
	}
	return is_found;
}
