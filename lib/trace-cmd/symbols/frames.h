/* Walks a program's stack, and gives each frame a stand-in address that has its name. */
#pragma once

#include "debuginfo/unwind.h"
#include "event/format.h"
#include "symbols/space.h"
#include "symbols/stand_ins.h"

/* The last frame of a stack whose outer callers could not be found. */
#define TC_TRUNCATED_FRAME "(truncated)"

/* The zero value will do, with `since` set. */
struct tc_frame_namer {
	struct tc_stand_ins stand_ins;
	uint64_t round; /* raise it when files, such as JIT compilers' maps, may have changed */
	time_t since;	/* the time of day at which the recording began */
};

/* A process at one moment. */
struct tc_frame_scope {
	struct tc_frame_namer *namer;
	struct tc_objects *objects;
	struct tc_space *space;
	pid_t pid;
};

struct tc_frame_name {
	struct tc_buf symbol; /* demangled; empty if there is none */
	uint64_t offset;      /* from that, or else in the object */
	uint64_t size;
	const char *object; /* lent; "" if nothing is mapped there */
};

/* Its texts are lent, perhaps by ROOM, and are as in struct tc_frame_name. */
struct tc_leaf {
	const char *symbol, *object;
	uint64_t offset;
};

struct tc_leaf tc_frame_leaf(const struct tc_frame_scope *scope, uint64_t address,
			     struct tc_frame_name *room);

/* These two put up to MOST stand-ins into FRAMES, the innermost first, and give their number. */
size_t tc_frames_unwind(const struct tc_frame_scope *scope, struct tc_unwinding *state,
			uint64_t *frames, size_t most);
/* ADDRESSES are of 64 bits, and come from following frame pointers. */
size_t tc_frames_name(const struct tc_frame_scope *scope, struct tc_bytes addresses,
		      uint64_t *frames, size_t most);
