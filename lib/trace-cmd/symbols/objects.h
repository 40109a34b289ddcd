/* The files that are mapped, and their symbols. */
#pragma once

#include <sys/types.h>

#include "base/map.h"

/* The kernel's name, in perf's records, for memory that has no other. */
#define TC_ANONYMOUS "//anon"
#define TC_VDSO "[vdso]"

/* What was worked out for one place in an object's code. */
struct tc_known_frame {
	uint64_t stand_in;
	struct tc_frame_rule *rule; /* NULL if it has none */
	char *symbol; /* with `offset`, as in struct tc_frame_name; NULL until a sample falls here
		       */
	uint64_t offset;
	const char *path;
};

struct tc_object {
	uint64_t inode; /* 0 for memory that has no file */
	bool has_code;	/* it was mapped executable somewhere */
	bool has_symbols;
	/* The file was written over in place, so it no longer has what was mapped, and is not read.
	 */
	bool is_stale;
	uint64_t modified;   /* the file's time when it was opened */
	uint64_t checked_in; /* the round of symbols/frames.h in which that was last compared */
	pid_t tried_in;	     /* the process through which it last could not be opened */
	struct tc_elf *elf, *debug;
	struct tc_frame_rules *rules; /* these two are filled by symbols/frames.c */
	struct tc_map frames;	      /* by offset */
	struct tc_object *next;	      /* of those with the same hash */
	char path[];
};

/* The zero value is an empty set. */
struct tc_objects {
	struct tc_map by_hash;
	size_t open_count;
};

void tc_objects_free(struct tc_objects *objects);
/* Lends the one object of this path and inode that is not stale. NULL when memory runs out. */
struct tc_object *tc_objects_obtain(struct tc_objects *objects, const char *path, uint64_t inode);

/*
 * Opens the file, which process PID has mapped at START to END, so that it can be read after both
 * have gone. PARENT may be 0. False if it cannot be found.
 */
bool tc_object_open(struct tc_objects *objects, struct tc_object *object, pid_t pid, pid_t parent,
		    uint64_t start, uint64_t end);
/* Sets `is_stale` if the open file has changed since it was opened, or since the time of day THEN.
 */
void tc_object_check(struct tc_object *object, uint64_t then);
/* Lends the symbol at the file's ADDRESS, or gives NULL. The object is open. */
const struct tc_symtab_entry *tc_object_symbol_at(struct tc_object *object, uint64_t address);

/* A name and the distance from its start. The name is NULL if there is none. */
struct tc_place {
	const char *name;
	uint64_t offset;
};

/* The symbol at OFFSET in the file, which process PID has mapped. */
struct tc_place tc_object_symbol(struct tc_objects *objects, struct tc_object *object, pid_t pid,
				 uint64_t offset);
