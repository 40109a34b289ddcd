#include "kernel/journal.h"

#include <sys/file.h>

#include "kernel/journal_file.h"
#include "kernel/setting.h"

/* The kernel lets go of an instance or a probe a moment after its last user has. */
#define BUSY_TRIES 50
#define BUSY_WAIT_US 10000

struct tc_journal {
	const struct tc_tracefs *fs;
	const struct tc_log *log;
	struct tc_journal_file file;
	struct tc_strings created, claimed; /* instances */
	TC_ARRAY(int) locks;		    /* on the folders of the claimed ones */
};

struct tc_journal *tc_journal_open(const struct tc_tracefs *fs, const char *purpose,
				   const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_journal *journal = tc_allocate(sizeof(*journal), err);
	TC_JOURNAL_FOLDER(folder);

	if (!journal || tc_journal_folder_open(&folder, fs, err) ||
	    tc_journal_file_create(&folder, purpose, &journal->file, err))
		return NULL;
	if (folder.dir < 0)
		tc_warn(log, "none of /run, /dev/shm and /tmp can be written, so if trace-cmd is "
			     "killed, only 'trace-cmd reset' clears its settings");
	journal->fs = fs;
	journal->log = log;
	return TC_TAKE(journal);
}

static void free_journal(struct tc_journal *journal)
{
	tc_journal_file_close(&journal->file);
	for (size_t i = 0; i < journal->locks.count; i++) {
		/* A process that was forked meanwhile may still have the descriptor. */
		flock(journal->locks.items[i], LOCK_UN);
		close(journal->locks.items[i]);
	}
	free(journal->locks.items);
	tc_strings_free(&journal->claimed);
	tc_strings_free(&journal->created);
	free(journal);
}

const struct tc_tracefs *tc_journal_tracefs(const struct tc_journal *journal)
{
	return journal->fs;
}

static const struct tc_step *find_step(const struct tc_journal_file *file,
				       const struct tc_step *like)
{
	for (size_t i = 0; i < file->steps.count; i++) {
		const struct tc_step *step = &file->steps.items[i];

		/* A shared setting is the same one, through whichever instance it is reached. */
		if (step->kind == like->kind && strcmp(step->file, like->file) == 0 &&
		    (step->kind != TC_STEP_CLAIM || strcmp(step->instance, like->instance) == 0))
			return step;
	}
	return NULL;
}

/* A journal, other than OWN, that has a step of this kind on this file. */
static struct tc_journal_file *find_holder(const struct tc_journal_folder *folder,
					   const struct tc_journal_file *own,
					   const struct tc_step *like)
{
	for (size_t i = 0; i < folder->files.count; i++) {
		struct tc_journal_file *file = &folder->files.items[i];

		if (strcmp(file->name, own->name) != 0 && find_step(file, like))
			return file;
	}
	return NULL;
}

static int try_step(const struct tc_tracefs *fs, const struct tc_step *step, struct tc_error *err)
{
	switch (step->kind) {
	case TC_STEP_SET:
	case TC_STEP_BRIEF:
	case TC_STEP_SHARED:
		return tc_tracefs_set(fs, step->instance, step->file, step->text, err);
	case TC_STEP_WRITE:
		return tc_tracefs_write(fs, step->instance, step->file, step->text, err);
	case TC_STEP_APPEND:
		return tc_tracefs_append(fs, step->instance, step->file, step->text, err);
	case TC_STEP_REMOVE_INSTANCE:
		return tc_tracefs_remove_instance(fs, step->instance, err);
	default:
		return 0;
	}
}

static int undo_step(const struct tc_tracefs *fs, const struct tc_step *step, struct tc_error *err)
{
	for (int tries = 1; try_step(fs, step, err); tries++) {
		struct tc_error ignored;

		/* What is gone, with its module or by another's hand, needs no undoing. */
		if (err->code == ENOENT || err->code == ENODEV || err->code == EEXIST)
			return 0;
		if (err->code == EBUSY && tries < BUSY_TRIES) {
			usleep(BUSY_WAIT_US);
			continue;
		}
		if (step->kind == TC_STEP_REMOVE_INSTANCE) {
			tc_tracefs_write(fs, step->instance, "tracing_on", "0", &ignored);
			tc_tracefs_write(fs, step->instance, "events/enable", "0", &ignored);
		}
		return -1;
	}
	return 0;
}

/* Steps that find their file busy stay in the journal, for a later recovery. */
static int undo_file(const struct tc_tracefs *fs, const struct tc_journal_folder *folder,
		     struct tc_journal_file *file, struct tc_error *err)
{
	bool failed = false, busy = false;

	for (size_t i = file->steps.count; i--;) {
		struct tc_step *step = &file->steps.items[i];
		const bool still_held =
			step->kind == TC_STEP_SHARED && find_holder(folder, file, step);
		struct tc_error cause;

		if (!still_held && undo_step(fs, step, &cause)) {
			if (!failed)
				*err = cause;
			failed = true;
			busy |= cause.code == EBUSY;
			if (cause.code == EBUSY)
				continue;
		}
		if (step->kind != TC_STEP_CLAIM)
			tc_journal_file_mark_done(file->fd, step);
	}
	if (busy)
		tc_error_set_hint(err, "%s Once it has ended, run 'trace-cmd recover'.", err->hint);
	else
		tc_journal_file_remove(folder, file);
	return failed ? tc_context(err, "a tracing setting could not be put back") : 0;
}

/* Reads the steps through the open descriptor, so that they survive a cleaning of /run. */
static int undo_own(struct tc_journal *journal, struct tc_error *err)
{
	TC_JOURNAL_FOLDER(folder);
	struct tc_error ignored;

	/* The folder only tells of others' shared settings: trouble with it must not stop this. */
	tc_journal_folder_open(&folder, journal->fs, &ignored);
	if (tc_journal_file_read(&journal->file, err))
		return -1;
	return undo_file(journal->fs, &folder, &journal->file, err);
}

int tc_journal_undo(struct tc_journal *journal, struct tc_error *err)
{
	int result;

	if (!journal)
		return 0;
	result = undo_own(journal, err);
	free_journal(journal);
	return result;
}

void tc_journal_keep(struct tc_journal *journal)
{
	TC_JOURNAL_FOLDER(folder);
	struct tc_error err;

	if (!journal)
		return;
	tc_journal_folder_open(&folder, journal->fs, &err);
	tc_journal_file_read(&journal->file, &err);
	for (size_t i = journal->file.steps.count; i--;) {
		const struct tc_step *step = &journal->file.steps.items[i];

		if (step->kind == TC_STEP_BRIEF && undo_step(journal->fs, step, &err))
			tc_warn(journal->log, "%s", err.message);
	}
	tc_journal_file_remove(&folder, &journal->file);
	free_journal(journal);
}

static int undo_abandoned(const struct tc_tracefs *fs, const struct tc_journal_folder *folder,
			  struct tc_journal_file *file, const struct tc_log *log,
			  struct tc_error *err)
{
	tc_warn(log, "putting back the tracing settings that %s left changed", file->owner);
	return undo_file(fs, folder, file, err);
}

/* Undoes the dead journals that hold what STEP is about. *HOLDER is then a live one, or NULL. */
static int find_live_holder(const struct tc_journal *journal,
			    const struct tc_journal_folder *folder, const struct tc_step *step,
			    struct tc_journal_file **holder, struct tc_error *err)
{
	while ((*holder = find_holder(folder, &journal->file, step)) && (*holder)->abandoned)
		if (undo_abandoned(journal->fs, folder, *holder, journal->log, err))
			return -1;
	return 0;
}

static int in_use(const char *instance, const char *owner, struct tc_error *err)
{
	return tc_fail(err, EBUSY, "the %s%s is in use by %s",
		       *instance ? "instance " : "top buffer", instance, owner);
}

/*
 * The journals of other users and containers cannot be seen, but a lock on the buffer's folder can.
 * *FD gets that folder, or -1 if it is absent.
 */
static int lock_buffer(const struct tc_tracefs *fs, const char *instance, int how, int *fd,
		       struct tc_error *err)
{
	*fd = tc_tracefs_open_file(fs, instance, "", O_RDONLY | O_DIRECTORY, err);
	if (*fd < 0)
		return err->code == ENOENT ? 0 : -1;
	for (int tries = 1; flock(*fd, how | LOCK_NB) && errno == EWOULDBLOCK; tries++) {
		if (tries == BUSY_TRIES)
			return in_use(instance, "the recording of another user or container", err);
		usleep(BUSY_WAIT_US);
	}
	return 0;
}

static int hold_buffer(struct tc_journal *journal, const char *instance, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = -1;
	int *lock;

	if (lock_buffer(journal->fs, instance, LOCK_EX, &fd, err))
		return -1;
	if (fd < 0)
		return 0;
	lock = TC_PUSH(&journal->locks);
	if (!lock)
		return tc_fail_memory(err);
	*lock = tc_take_fd(&fd);
	return 0;
}

int tc_journal_claim(struct tc_journal *journal, const char *instance, struct tc_error *err)
{
	struct tc_step step = { TC_STEP_CLAIM, instance, "", "" };
	struct tc_journal_file *holder;
	TC_JOURNAL_FOLDER(folder);

	if (tc_strings_contain(&journal->claimed, instance))
		return 0;
	if (tc_journal_folder_open(&folder, journal->fs, err) ||
	    find_live_holder(journal, &folder, &step, &holder, err))
		return -1;
	if (holder ? in_use(instance, holder->owner, err) : hold_buffer(journal, instance, err))
		return err->code != EBUSY
			       ? -1
			       : tc_hint(err, "Wait for that to end, or trace into a buffer of "
					      "your own: put -B NAME, with a new name, before the "
					      "events.");
	if (tc_journal_file_add(journal->file.fd, &step, err))
		return -1;
	return tc_strings_add(&journal->claimed, instance, err);
}

int tc_journal_check_free(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	const struct tc_step claim = { TC_STEP_CLAIM, instance, "", "" };
	TC_AUTO_CLOSE int fd = -1;
	TC_JOURNAL_FOLDER(folder);
	struct tc_error ignored;

	if (lock_buffer(fs, instance, LOCK_SH, &fd, err) == 0)
		return 0;
	if (err->code != EBUSY)
		return -1;
	/* The journals only name the holder. */
	tc_journal_folder_open(&folder, fs, &ignored);
	for (size_t i = 0; i < folder.files.count; i++)
		if (!folder.files.items[i].abandoned && find_step(&folder.files.items[i], &claim))
			in_use(instance, folder.files.items[i].owner, err);
	return tc_hint(err, "It would lose the events that it has not yet saved. End it first, "
			    "with Ctrl-C or kill -INT.");
}

static void log_change(const struct tc_journal *journal, const struct tc_step *undo,
		       const char *text)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };

	tc_tracefs_path(journal->fs, undo->instance, undo->file, &path);
	tc_log(journal->log, TC_LOG_DEBUG, "echo '%s' %s %s", text,
	       undo->kind == TC_STEP_APPEND || undo->kind == TC_STEP_BRIEF ? ">>" : ">",
	       tc_buf_text(&path));
}

/* An instance that the journal will remove takes its settings with it. */
static int note(struct tc_journal *journal, struct tc_step *step, struct tc_error *err)
{
	if (step->kind == TC_STEP_SET && tc_strings_contain(&journal->created, step->instance))
		return 0;
	return tc_journal_file_add(journal->file.fd, step, err);
}

int tc_journal_save(struct tc_journal *journal, const char *instance, const char *file,
		    struct tc_error *err)
{
	TC_AUTO_FREE char *old = tc_setting_get(journal->fs, instance, file, err);

	return old ? note(journal, &(struct tc_step){ TC_STEP_SET, instance, file, old }, err) : -1;
}

int tc_journal_set(struct tc_journal *journal, const char *instance, const char *file,
		   const char *text, struct tc_error *err)
{
	TC_AUTO_FREE char *old = tc_setting_get(journal->fs, instance, file, err);
	struct tc_step step = { TC_STEP_SET, instance, file, old };

	if (!old)
		return -1;
	if (strcmp(old, text) == 0)
		return 0;
	log_change(journal, &step, text);
	return note(journal, &step, err) ? -1
					 : tc_setting_put(journal->fs, instance, file, text, err);
}

static bool asked_the_same(const struct tc_journal_file *holder, const struct tc_step *asked)
{
	const struct tc_step *theirs = find_step(holder, asked);

	return theirs && strcmp(theirs->text, asked->text) == 0;
}

int tc_journal_set_shared(struct tc_journal *journal, const char *instance, const char *file,
			  const char *text, struct tc_error *err)
{
	struct tc_step step = { TC_STEP_SHARED, instance, file, "" };
	struct tc_step asked = { TC_STEP_ASKED, instance, file, text };
	struct tc_journal_file *holder;
	TC_AUTO_FREE char *now = NULL;
	TC_JOURNAL_FOLDER(folder);

	if (tc_journal_folder_open(&folder, journal->fs, err) ||
	    find_live_holder(journal, &folder, &step, &holder, err))
		return -1;
	now = tc_setting_get(journal->fs, instance, file, err);
	if (!now)
		return -1;
	if (holder && strcmp(now, text) != 0 && !asked_the_same(holder, &asked)) {
		tc_error_set(err, EBUSY, "%s serves all buffers, and %s needs it to stay '%.80s'",
			     file, holder->owner, now);
		return tc_hint(err, "Ask for the same value, or wait for that to end.");
	}
	step.text = holder ? find_step(holder, &step)->text : now;
	if (note(journal, &step, err) || note(journal, &asked, err))
		return -1;
	if (holder || strcmp(now, text) == 0)
		return 0;
	log_change(journal, &step, text);
	return tc_setting_put(journal->fs, instance, file, text, err);
}

int tc_journal_write(struct tc_journal *journal, const char *instance, const char *file,
		     const char *text, const char *undo, struct tc_error *err)
{
	struct tc_step step = { TC_STEP_WRITE, instance, file, undo };

	log_change(journal, &step, text);
	return note(journal, &step, err) ? -1
					 : tc_tracefs_write(journal->fs, instance, file, text, err);
}

int tc_journal_append(struct tc_journal *journal, const char *instance, const char *file,
		      const char *line, const char *undo, struct tc_error *err)
{
	struct tc_step step = { TC_STEP_APPEND, instance, file, undo };

	log_change(journal, &step, line);
	if (note(journal, &step, err))
		return -1;
	if (tc_tracefs_append(journal->fs, instance, file, line, err) == 0)
		return 0;
	tc_journal_file_mark_done(journal->file.fd, &step);
	return -1;
}

int tc_journal_append_briefly(struct tc_journal *journal, const char *instance, const char *file,
			      const char *text, struct tc_error *err)
{
	TC_AUTO_FREE char *old = tc_setting_get(journal->fs, instance, file, err);
	struct tc_step step = { TC_STEP_BRIEF, instance, file, old };

	if (!old || note(journal, &step, err))
		return -1;
	log_change(journal, &step, text);
	return tc_tracefs_append(journal->fs, instance, file, text, err);
}

int tc_journal_create_instance(struct tc_journal *journal, const char *name, struct tc_error *err)
{
	struct tc_step step = { TC_STEP_REMOVE_INSTANCE, name, "", "" };

	if (tc_tracefs_check_instance_name(name, err))
		return -1;
	if (tc_tracefs_has(journal->fs, name, ""))
		return 0;
	if (note(journal, &step, err))
		return -1;
	if (tc_tracefs_create_instance(journal->fs, name, err)) {
		tc_journal_file_mark_done(journal->file.fd, &step);
		return err->code == EEXIST ? 0 : -1;
	}
	if (tc_strings_add(&journal->created, name, err) ||
	    (tc_strings_contain(&journal->claimed, name) && hold_buffer(journal, name, err)))
		return -1;
	return 1;
}

int tc_journal_leftovers(const struct tc_tracefs *fs, struct tc_strings *owners,
			 struct tc_error *err)
{
	TC_JOURNAL_FOLDER(folder);

	if (tc_journal_folder_open(&folder, fs, err))
		return -1;
	for (size_t i = 0; i < folder.files.count; i++)
		if (folder.files.items[i].abandoned &&
		    tc_strings_add(owners, folder.files.items[i].owner, err))
			return -1;
	return 0;
}

int tc_journal_recover(const struct tc_tracefs *fs, const struct tc_log *log, struct tc_error *err)
{
	TC_JOURNAL_FOLDER(folder);
	bool failed = false;
	int count = 0;

	if (tc_journal_folder_open(&folder, fs, err))
		return -1;
	for (size_t i = 0; i < folder.files.count; i++) {
		if (!folder.files.items[i].abandoned)
			continue;
		failed |= undo_abandoned(fs, &folder, &folder.files.items[i], log, err) != 0;
		count++;
	}
	return failed ? -1 : count;
}
