/* Journals as they lie on disk. Only journal.c uses this. */
#pragma once

#include "kernel/tracefs.h"

enum tc_step_kind {
	TC_STEP_DONE = '-',
	TC_STEP_CLAIM = 'c',
	TC_STEP_SET = 's',
	TC_STEP_BRIEF = 'b',
	TC_STEP_SHARED = 'g',
	TC_STEP_ASKED =
		'v', /* a shared setting as it was asked for; the kernel may show it otherwise */
	TC_STEP_WRITE = 'w',
	TC_STEP_APPEND = 'a',
	TC_STEP_REMOVE_INSTANCE = 'r',
};

struct tc_step {
	enum tc_step_kind kind;
	const char *instance, *file, *text;
	uint64_t offset;
};

/* A journal that has been read. Its strings point into `bytes`. */
struct tc_journal_file {
	char name[48];
	int fd;
	bool abandoned;
	const char *boot_id, *owner;
	struct tc_buf bytes;
	TC_ARRAY(struct tc_step) steps;
};

/* The folder of journals, locked, so that no other trace-cmd reads or changes one meanwhile. */
struct tc_journal_folder {
	int dir; /* -1 if there is nowhere to write: a journal then lives in memory */
	TC_ARRAY(struct tc_journal_file) files; /* of this boot, newest first */
};

#define TC_JOURNAL_FOLDER(name)                                                                    \
	TC_AUTO(tc_journal_folder_close) struct tc_journal_folder name = { .dir = -1 }

int tc_journal_folder_open(struct tc_journal_folder *folder, const struct tc_tracefs *fs,
			   struct tc_error *err);
void tc_journal_folder_close(struct tc_journal_folder *folder);

/* Fills in the name and the descriptor, which marks the journal as live while it is open. */
int tc_journal_file_create(const struct tc_journal_folder *folder, const char *purpose,
			   struct tc_journal_file *file, struct tc_error *err);
/* Reads the header and the steps through the descriptor. A torn header leaves `boot_id` NULL. */
int tc_journal_file_read(struct tc_journal_file *file, struct tc_error *err);
void tc_journal_file_close(struct tc_journal_file *file);
/* Sets the step's offset. */
int tc_journal_file_add(int fd, struct tc_step *step, struct tc_error *err);
void tc_journal_file_mark_done(int fd, struct tc_step *step);
void tc_journal_file_remove(const struct tc_journal_folder *folder, struct tc_journal_file *file);
