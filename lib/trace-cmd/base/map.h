/*
 * A hash table from numbers to pointers; the zero value is an empty one. To visit every entry, walk
 * `slots` up to `capacity` and pass over those whose value is NULL.
 */
#pragma once

#include "base/common.h"

struct tc_map_slot {
	uint64_t key;
	void *value;
};

struct tc_map {
	struct tc_map_slot *slots;
	size_t count, capacity;
};

/* A number of BITS, from 1 to 63. The product's top bits depend on every bit of the key. */
static inline size_t tc_fibonacci_hash(uint64_t key, int bits)
{
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

static inline size_t tc_map_home(const struct tc_map *map, uint64_t key)
{
	return tc_fibonacci_hash(key, 63 - __builtin_clzll(map->capacity));
}

static inline struct tc_map_slot *tc_map_slot(const struct tc_map *map, uint64_t key)
{
	size_t at = tc_map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static inline void *tc_map_get(const struct tc_map *map, uint64_t key)
{
	return map->count ? tc_map_slot(map, key)->value : NULL;
}

/*
 * Makes room for COUNT entries. Filling a table in the order of another's slots takes quadratic
 * time without it, since those keys crowd into one end while it is small. False when memory runs
 * out.
 */
bool tc_map_reserve(struct tc_map *map, size_t count);
/* Adds or replaces. VALUE is not NULL. False when memory runs out. */
bool tc_map_put(struct tc_map *map, uint64_t key, void *value);
void *tc_map_add_zeroed(struct tc_map *map, uint64_t key, size_t size);

/* The value of KEY, added as SIZE zeroed bytes from calloc if absent. NULL when memory runs out. */
static inline void *tc_map_obtain(struct tc_map *map, uint64_t key, size_t size)
{
	void *value = tc_map_get(map, key);

	return TC_LIKELY(value) ? value : tc_map_add_zeroed(map, key, size);
}

/* Gives back the value that was removed, or NULL. */
void *tc_map_remove(struct tc_map *map, uint64_t key);
/* FREE_VALUE may be NULL. */
void tc_map_free(struct tc_map *map, void (*free_value)(void *));
