/* The files that are mapped, and their symbols. */
#pragma once

#include <sys/types.h>

#include "base/map.h"

/* The kernel's name, in perf's records, for memory that has no other. */
#define TC_ANONYMOUS "//anon"

struct tc_object {
	uint64_t inode; /* 0 for memory that has no file */
	bool has_code;	/* it was mapped executable somewhere */
	bool tried;	/* its symbols were looked for */
	struct tc_elf *elf, *debug;
	struct tc_object *next; /* of those with the same hash */
	char path[];
};

/* The zero value is an empty set. */
struct tc_objects {
	struct tc_map by_hash;
	size_t open_count;
};

void tc_objects_free(struct tc_objects *objects);
/* Lends the one object of this path and inode. NULL when memory runs out. */
struct tc_object *tc_objects_obtain(struct tc_objects *objects, const char *path, uint64_t inode);

/* A name and the distance from its start. The name is NULL if there is none. */
struct tc_place {
	const char *name;
	uint64_t offset;
};

/* The symbol at OFFSET in the file, which process PID has mapped. */
struct tc_place tc_object_symbol(struct tc_objects *objects, struct tc_object *object, pid_t pid,
				 uint64_t offset);
