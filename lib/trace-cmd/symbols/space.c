#include "symbols/space.h"

#include <string.h>

void tc_space_free(struct tc_space *space)
{
	free(space->mappings.items);
	free(space->recent);
	tc_jit_map_free(&space->jit);
	*space = (struct tc_space){ 0 };
}

/* The index of the first mapping that ends after ADDRESS. */
static size_t first_beyond(const struct tc_space *space, uint64_t address)
{
	size_t low = 0, high = space->mappings.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (space->mappings.items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct tc_mapping *tc_space_find(const struct tc_space *space, uint64_t address)
{
	const size_t index = first_beyond(space, address);

	return index < space->mappings.count && space->mappings.items[index].start <= address
		       ? &space->mappings.items[index]
		       : NULL;
}

struct tc_place tc_space_symbol(const struct tc_space *space, struct tc_objects *objects, pid_t pid,
				uint64_t address)
{
	const struct tc_mapping *mapping = tc_space_find(space, address);

	if (!mapping)
		return (struct tc_place){ 0 };
	return tc_object_symbol(objects, mapping->object, pid, tc_mapping_offset(mapping, address));
}

bool tc_space_map(struct tc_space *space, const struct tc_mapping *mapping)
{
	const size_t count = space->mappings.count, first = first_beyond(space, mapping->start);
	struct tc_mapping pieces[3], *items = space->mappings.items;
	size_t past = first, made = 0;

	if (mapping->end <= mapping->start)
		return true;
	free(TC_TAKE(space->recent));
	while (past < count && items[past].start < mapping->end)
		past++;
	if (past > first && items[first].start < mapping->start) {
		pieces[made] = items[first];
		pieces[made++].end = mapping->start;
	}
	pieces[made++] = *mapping;
	if (past > first && items[past - 1].end > mapping->end) {
		pieces[made] = items[past - 1];
		pieces[made].offset += mapping->end - pieces[made].start;
		pieces[made++].start = mapping->end;
	}
	for (size_t needed = past - first; needed < made; needed++) {
		if (!TC_PUSH(&space->mappings)) {
			space->mappings.count = count;
			return false;
		}
	}
	items = space->mappings.items;
	memmove(items + first + made, items + past, (count - past) * sizeof(*items));
	memcpy(items + first, pieces, made * sizeof(*items));
	space->mappings.count = count + made - (past - first);
	return true;
}

bool tc_space_unmap(struct tc_space *space, uint64_t start, uint64_t end)
{
	size_t index;

	if (end <= start)
		return true;
	if (!tc_space_map(space, &(struct tc_mapping){ .start = start, .end = end }))
		return false;
	index = first_beyond(space, start);
	memmove(space->mappings.items + index, space->mappings.items + index + 1,
		(--space->mappings.count - index) * sizeof(*space->mappings.items));
	return true;
}

bool tc_space_copy(struct tc_space *copy, const struct tc_space *space)
{
	free(TC_TAKE(copy->recent));
	copy->program = space->program;
	copy->mappings.count = 0;
	for (size_t i = 0; i < space->mappings.count; i++) {
		struct tc_mapping *mapping = TC_PUSH(&copy->mappings);

		if (!mapping)
			return false;
		*mapping = space->mappings.items[i];
	}
	return true;
}
