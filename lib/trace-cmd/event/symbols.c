#include "event/symbols.h"

#include <endian.h>
#include <string.h>

#include "base/array.h"
#include "base/huge.h"

struct entry {
	uint64_t address;
	uint32_t name; /* its offset in the text */
	uint16_t name_size;
	uint8_t module_size; /* the module's name follows the symbol's, after a tab and a bracket */
};

/* A report meets the same few thousand addresses again and again. */
#define CACHE_BITS 14
/* A little under the average, so that the table seldom has to grow. */
#define USUAL_LINE 36

struct tc_symbols {
	const char *text;
	TC_ARRAY(struct entry) entries;
	/* Guesses of an entry's index. A guess is checked before use, so threads need no lock. */
	uint32_t *cache;
};

/* Eight hex digits at once: this is most of the cost of loading a kernel's table. */
static bool parse_eight_digits(const char *text, uint64_t *value)
{
	const uint64_t ones = UINT64_C(0x0101010101010101), tops = 0x80 * ones;
	uint64_t word, digits, letters;

	memcpy(&word, text, sizeof(word));
	word = be64toh(word);
	digits = (word + (0x80 - '0') * ones) & ~(word + (0x7f - '9') * ones);
	letters = (word + (0x80 - 'a') * ones) & ~(word + (0x7f - 'f') * ones);
	if (word & tops || ((digits | letters) & tops) != tops)
		return false;
	word = (word & 0x0f * ones) + ((letters & tops) >> 7) * 9;
	word = (word | word >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	word = (word | word >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = *value << 32 | ((word | word >> 16) & UINT32_MAX);
	return true;
}

static const char *parse_address(const char *at, const char *end, uint64_t *address)
{
	static const char digits[] = "0123456789abcdef";
	const char *digit;

	*address = 0;
	while (end - at >= 8 && parse_eight_digits(at, address))
		at += 8;
	for (; at != end && *at > ' ' && (digit = strchr(digits, *at | 0x20)); at++)
		*address = *address << 4 | (uint64_t)(digit - digits);
	return at;
}

/* A line is "ADDRESS TYPE NAME", then for a module a tab and "[MODULE]". */
static bool parse_line(const char *text, const char *line, const char *end, struct entry *entry)
{
	const char *at = parse_address(line, end, &entry->address), *name, *name_end;

	end -= end > line && end[-1] == '\r';
	if (end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return false;
	name = at + 3;
	/* Absolute symbols and Arm's mapping symbols are not places; 0 is a hidden address. */
	if ((at[1] | 0x20) == 'a' || *name == '$' || !entry->address)
		return false;
	name_end = end[-1] == ']' ? memrchr(name, '[', (size_t)(end - name)) : NULL;
	if (name_end && name_end > name) {
		entry->module_size = (uint8_t)TC_MIN(end - name_end - 2, UINT8_MAX);
		name_end--;
	} else {
		entry->module_size = 0;
		name_end = end;
	}
	entry->name = (uint32_t)(name - text);
	entry->name_size = (uint16_t)(name_end - name);
	return name_end - name <= UINT16_MAX;
}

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

static bool add_entries(struct tc_symbols *symbols, const char *text, const char *end)
{
	const size_t guess = (size_t)(end - text) / USUAL_LINE + 1;

	symbols->entries.items = reallocarray(NULL, guess, sizeof(struct entry));
	if (!symbols->entries.items)
		return false;
	symbols->entries.capacity = guess;
	tc_expect_filled(symbols->entries.items, guess * sizeof(struct entry));
	for (const char *line = text, *line_end; line < end; line = line_end + 1) {
		struct entry parsed, *entry;

		line_end = memchr(line, '\n', (size_t)(end - line));
		if (!line_end)
			line_end = end;
		if (!parse_line(text, line, line_end, &parsed))
			continue;
		if (symbols->entries.count < symbols->entries.capacity)
			entry = &symbols->entries.items[symbols->entries.count++];
		else if (!(entry = TC_PUSH(&symbols->entries)))
			return false;
		*entry = parsed;
	}
	return true;
}

struct tc_symbols *tc_symbols_new(const char *text, size_t size, struct tc_error *err)
{
	struct tc_symbols *symbols = calloc(1, sizeof(*symbols));

	if (symbols) {
		symbols->text = text ? text : "";
		symbols->cache = calloc(1U << CACHE_BITS, sizeof(*symbols->cache));
	}
	if (!symbols || !symbols->cache ||
	    !add_entries(symbols, symbols->text, symbols->text + TC_MIN(size, UINT32_MAX))) {
		tc_symbols_free(symbols);
		tc_fail_memory(err);
		return NULL;
	}
	sort_entries(symbols->entries.items, symbols->entries.count);
	return symbols;
}

void tc_symbols_free(struct tc_symbols *symbols)
{
	if (!symbols)
		return;
	free(symbols->entries.items);
	free(symbols->cache);
	free(symbols);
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

struct tc_symbol tc_symbols_at(const struct tc_symbols *symbols, size_t index)
{
	const struct entry *entries = symbols->entries.items, *entry = &entries[index];
	const char *name = symbols->text + entry->name;
	size_t next = index + 1;

	if (next < symbols->entries.count && entries[next].address == entry->address)
		next = count_up_to(symbols, entry->address);
	return (struct tc_symbol){
		.address = entry->address,
		.size = next < symbols->entries.count ? entries[next].address - entry->address : 0,
		.name = name,
		.name_size = entry->name_size,
		.module = entry->module_size ? name + entry->name_size + 2 : "",
		.module_size = entry->module_size,
	};
}

/* The last symbol's end is not known, so it covers only its own address. */
static bool covers(const struct tc_symbol *symbol, uint64_t address)
{
	return address - symbol->address < symbol->size || address == symbol->address;
}

bool tc_symbols_find(const struct tc_symbols *symbols, uint64_t address, struct tc_symbol *symbol)
{
	uint32_t *guess;
	size_t index;

	if (!tc_symbols_count(symbols))
		return false;
	guess = &symbols->cache[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
	*symbol = tc_symbols_at(symbols, __atomic_load_n(guess, __ATOMIC_RELAXED));
	if (TC_LIKELY(covers(symbol, address)))
		return true;

	index = count_up_to(symbols, address);
	if (!index)
		return false;
	index = count_up_to(symbols, symbols->entries.items[index - 1].address - 1);
	__atomic_store_n(guess, (uint32_t)index, __ATOMIC_RELAXED);
	*symbol = tc_symbols_at(symbols, index);
	return covers(symbol, address);
}
