#include "model/names.h"

#include <string.h>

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

const char *tc_name_for_key(struct tc_names *names, struct tc_map *cache, uint64_t key,
			    const char *text, size_t size)
{
	char *name = intern(names, text, size);

	names->failed |= name && !tc_map_put(cache, key, name);
	return name ? name : "";
}

void tc_names_free(struct tc_names *names)
{
	tc_map_free(&names->by_text, free);
}

const char *tc_softirq_name(uint64_t vector)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return vector < TC_COUNT(names) ? names[vector] : NULL;
}
