/*
 * What is known of a process's descriptors and working folder. In doubt a path is forgotten: no
 * path is better than a wrong one.
 */
#pragma once

#include "base/map.h"
#include "syscalls/calls.h"

/* Over all processes. Descriptors beyond it show no path. */
#define TC_MAX_TRACKED_DESCRIPTORS (4 * TC_MIB)

#define TC_CLONE_FS 0x200
#define TC_CLONE_FILES 0x400
#define TC_CLONE_THREAD 0x10000

/* What all tables of one trace share. */
struct tc_files_common {
	size_t descriptors;
	uint64_t changes; /* numbers the paths, lookups and doubts, in the order they came */
	/* When a task of unknown origin last changed a descriptor, by number, or its folder. */
	uint64_t doubts[256], folder_doubt;
	/* The same for the tasks that may share with each other. */
	uint64_t shared_doubts[256], shared_folder_doubt;
	bool surveying; /* /proc is still being read, and nothing is shown yet */
	uint64_t epoch; /* it grows when events were lost, which voids all that was known */
};

struct tc_descriptors;
struct tc_folder;

/* One thread's hold on the two, which threads may share. It starts with only `common` set. */
struct tc_files {
	struct tc_files_common *common;
	struct tc_descriptors *descriptors;
	struct tc_folder *folder;
	uint64_t settled; /* `common->changes` when the thread entered its call */
};

void tc_files_release(struct tc_files *files);
/* Gives CHILD what clone would with these flags, except what changed during the parent's call. */
void tc_files_inherit(struct tc_files *child, struct tc_files *parent, uint64_t clone_flags);
void tc_files_exec(struct tc_files *files);
/* For a task whose birth was lost. Until it is joined, what it changes may be any task's. */
void tc_files_unplace(struct tc_files *files);
/*
 * For a task whose other threads may not be traced yet. Until it is joined, it learns no path. If
 * the survey misses it, it counts as unplaced.
 */
void tc_files_await_survey(struct tc_files *files);
/* For a task that was there before the trace. Until it is joined, it may share with any such. */
void tc_files_may_be_shared(struct tc_files *files);
/*
 * The two, which may be one, turn out to share what this one flag says. If each had its own,
 * neither is to be trusted. True if others still hold what FILES had.
 */
bool tc_files_join(struct tc_files *files, struct tc_files *owner, uint64_t clone_flag);
/* A task that is not traced shares what these flags say, so no more is known of that. */
void tc_files_lose_sight(struct tc_files *files, uint64_t clone_flags);

/* Those tasks are traced again, so it starts afresh with what it had lost sight of. */
void tc_files_regain_sight(struct tc_files *files);

/* FD may be TC_AT_FDCWD. This takes over the reference to PATH; NULL forgets the descriptor. */
void tc_files_set(struct tc_files *files, int fd, struct tc_label *path, bool close_on_exec);
/* /proc is about to be asked for this path. */
void tc_files_look_up(struct tc_files *files, int fd);
/*
 * Takes over its answer, which counts if no path is known and nothing has happened to FD since the
 * question. True if it was taken.
 */
bool tc_files_suggest(struct tc_files *files, int fd, struct tc_label *path, bool close_on_exec);

/* For a dup that has given FD a new meaning. */
void tc_files_end_dup(struct tc_files *files, int fd);

/* Labels the call's descriptors, and takes account of what it does before it can return. */
void tc_files_enter(struct tc_files *files, struct tc_call *call);
/* Takes account of what it did. RESULT may be an error. */
void tc_files_exit(struct tc_files *files, const struct tc_call *call, int64_t result);
