/* The mappings of one process. The zero value has none. */
#pragma once

#include "base/array.h"
#include "symbols/jit_map.h"
#include "symbols/objects.h"

struct tc_mapping {
	uint64_t start, end;
	uint64_t offset; /* of `start` in the file */
	bool executable;
	struct tc_object *object;
};

static inline uint64_t tc_mapping_offset(const struct tc_mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

#define TC_RECENT_FRAMES 64

/* Where symbols/frames.c lately found an address. A change of the mappings forgets them all. */
struct tc_recent_frame {
	uint64_t address, round;
	struct tc_known_frame *known;
};

struct tc_space {
	TC_ARRAY(struct tc_mapping) mappings; /* by address; none overlap */
	const struct tc_object *program;      /* NULL if unknown */
	pid_t parent;			      /* 0 if unknown */
	struct tc_jit_map jit;
	struct tc_recent_frame *recent; /* or NULL */
};

void tc_space_free(struct tc_space *space);

/* These two are false when memory runs out. The new mapping replaces whatever it covers. */
bool tc_space_map(struct tc_space *space, const struct tc_mapping *mapping);
bool tc_space_unmap(struct tc_space *space, uint64_t start, uint64_t end);
bool tc_space_copy(struct tc_space *copy, const struct tc_space *space);

/* Lends the mapping until the next change, or gives NULL. */
const struct tc_mapping *tc_space_find(const struct tc_space *space, uint64_t address);
/* The symbol at ADDRESS. PID has this address space, and may see other files than we do. */
struct tc_place tc_space_symbol(const struct tc_space *space, struct tc_objects *objects, pid_t pid,
				uint64_t address);
