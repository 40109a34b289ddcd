/*
 * The undo journal. Before each change to the kernel, the step that takes it back is written to a
 * file, so the change can be undone even after kill -9. Steps are undone newest first.
 * Documentation/journal.md gives the format.
 */
#pragma once

#include "kernel/tracefs.h"

struct tc_journal;

/* FS and LOG must outlive the journal. PURPOSE, such as the command line, names it to others. */
struct tc_journal *tc_journal_open(const struct tc_tracefs *fs, const char *purpose,
				   const struct tc_log *log, struct tc_error *err);
/*
 * Each of these two ends and frees the journal, which may be NULL. A step that cannot be undone
 * does not stop the others; the first such is the error.
 */
int tc_journal_undo(struct tc_journal *journal, struct tc_error *err);
void tc_journal_keep(struct tc_journal *journal);

const struct tc_tracefs *tc_journal_tracefs(const struct tc_journal *journal);

/*
 * Takes a buffer for this journal's lifetime. EBUSY, naming the holder, if a live journal has it.
 * If its holder was killed, that journal is undone first, with a warning.
 */
int tc_journal_claim(struct tc_journal *journal, const char *instance, struct tc_error *err);
/* Fails with EBUSY if the buffer is claimed. Ask before anything that erases or consumes events. */
int tc_journal_check_free(const struct tc_tracefs *fs, const char *instance, struct tc_error *err);

/* Changes a file that reads back as it is written. Does nothing if it holds TEXT already. */
int tc_journal_set(struct tc_journal *journal, const char *instance, const char *file,
		   const char *text, struct tc_error *err);
/*
 * The same for a setting that all buffers share. Journals that want the same value hold it together
 * and the last to end puts it back; one that wants another value fails with EBUSY.
 */
int tc_journal_set_shared(struct tc_journal *journal, const char *instance, const char *file,
			  const char *text, struct tc_error *err);
/* Notes the file's value, for one that changes as a side effect of another. */
int tc_journal_save(struct tc_journal *journal, const char *instance, const char *file,
		    struct tc_error *err);
/* Writes TEXT; to undo, writes UNDO. */
int tc_journal_write(struct tc_journal *journal, const char *instance, const char *file,
		     const char *text, const char *undo, struct tc_error *err);
/*
 * Appends LINE; to undo, appends UNDO. If the kernel refuses LINE, there is nothing to undo. For a
 * dynamic event: (journal, TC_TOP, "dynamic_events", "p:group/name f", "-:group/name", err).
 */
int tc_journal_append(struct tc_journal *journal, const char *instance, const char *file,
		      const char *line, const char *undo, struct tc_error *err);
/* Appends TEXT to a list. This change is undone even if the journal is kept. */
int tc_journal_append_briefly(struct tc_journal *journal, const char *instance, const char *file,
			      const char *text, struct tc_error *err);
/* Creates the instance unless it exists. Returns 1 if it did, 0 if not, or -1. */
int tc_journal_create_instance(struct tc_journal *journal, const char *name, struct tc_error *err);

/* False if there is certainly no journal. This neither opens nor mounts tracefs. */
bool tc_journal_any(void);
/* Appends a line, "pid N (PURPOSE)", for each journal of this boot whose owner has died. */
int tc_journal_leftovers(const struct tc_tracefs *fs, struct tc_strings *owners,
			 struct tc_error *err);
/* Undoes those journals. Returns how many there were, or -1. */
int tc_journal_recover(const struct tc_tracefs *fs, const struct tc_log *log, struct tc_error *err);
