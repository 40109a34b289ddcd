#include "analysis/names.h"

#include "base/hash.h"

static char *intern(struct tc_names *names, const char *text, size_t size)
{
	uint64_t hash;
	char *name;

	size = strnlen(text, size);
	for (hash = tc_hash(0, text, size); (name = tc_map_get(&names->by_text, hash)); hash++)
		if (strncmp(name, text, size) == 0 && !name[size])
			return name;
	name = tc_map_obtain(&names->by_text, hash, size + 1);
	names->failed |= !name;
	return name ? memcpy(name, text, size) : NULL;
}

const char *tc_name(struct tc_names *names, const char *text, size_t size)
{
	const char *name = intern(names, text, size);

	return name ? name : "";
}

const char *tc_name_at(struct tc_names *names, struct tc_catalog *catalog, uint64_t address)
{
	char *name = tc_map_get(&names->by_address, address);
	struct tc_symbol symbol;

	if (name || !tc_symbols_find(tc_catalog_symbols(catalog), address, &symbol))
		return name;
	name = intern(names, symbol.name, symbol.name_size);
	names->failed |= name && !tc_map_put(&names->by_address, address, name);
	return name;
}

void tc_names_free(struct tc_names *names)
{
	tc_map_free(&names->by_text, free);
	tc_map_free(&names->by_address, NULL);
}

const char *tc_softirq_name(uint64_t vector)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return vector < TC_COUNT(names) ? names[vector] : NULL;
}
