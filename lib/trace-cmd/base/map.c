#include "base/map.h"

static bool grow(struct tc_map *map)
{
	struct tc_map bigger = { .count = map->count, .capacity = TC_MAX(map->capacity * 2, 16) };

	bigger.slots = calloc(bigger.capacity, sizeof(*bigger.slots));
	if (!bigger.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->slots[i].value)
			*tc_map_slot(&bigger, map->slots[i].key) = map->slots[i];
	free(map->slots);
	*map = bigger;
	return true;
}

bool tc_map_reserve(struct tc_map *map, size_t count)
{
	while (count * 2 > map->capacity)
		if (!grow(map))
			return false;
	return true;
}

bool tc_map_put(struct tc_map *map, uint64_t key, void *value)
{
	struct tc_map_slot *slot;

	if (map->count * 2 >= map->capacity && !grow(map))
		return false;
	slot = tc_map_slot(map, key);
	map->count += !slot->value;
	*slot = (struct tc_map_slot){ key, value };
	return true;
}

void *tc_map_add_zeroed(struct tc_map *map, uint64_t key, size_t size)
{
	void *value = calloc(1, size);

	if (value && tc_map_put(map, key, value))
		return value;
	free(value);
	return NULL;
}

void *tc_map_remove(struct tc_map *map, uint64_t key)
{
	const size_t mask = map->capacity - 1;
	void *removed = tc_map_get(map, key);
	size_t hole;

	if (!removed)
		return NULL;
	/* Later entries of the same run move back, so that no search stops short at the hole. */
	hole = (size_t)(tc_map_slot(map, key) - map->slots);
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - tc_map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return removed;
}

void tc_map_free(struct tc_map *map, void (*free_value)(void *))
{
	for (size_t i = 0; free_value && i < map->capacity; i++)
		if (map->slots[i].value)
			free_value(map->slots[i].value);
	free(map->slots);
	*map = (struct tc_map){ 0 };
}
