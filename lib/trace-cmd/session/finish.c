/*
 * Pages move from the spool into a draft inside it. After every step the draft is synced, the
 * progress is stored, and only then are the copied segments removed.
 */
#include "session/finish.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/losses.h"
#include "container/layout.h"
#include "container/output.h"
#include "container/writer.h"
#include "session/loss_accounting.h"

/* The most that is on disk twice. On a full disk it shrinks, down to one segment. */
#define FIRST_STEP (64 * TC_MIB)
#define NO_STEPS UINT64_MAX
/* The error for a file that has left the spool, and cannot be found. */
#define MOVED_AWAY ENXIO
/*
 * The kernel has not yet written a younger spool to disk, so syncing its file would save nothing.
 */
#define YOUNG_SPOOL (20 * TC_NS_PER_SECOND)

struct job {
	struct tc_spool *spool;
	const struct tc_ending *ending;
	struct tc_progress progress;
	struct tc_metadata *meta; /* the ending's, or `stored_meta` */
	struct tc_metadata stored_meta;
	bool is_lean; /* the file gets the stored symbols and types, in place of the ending's */

	int fd;
	struct tc_writer *writer;
	struct tc_buf pages;
	struct tc_own_calls *own_calls;
	uint64_t step, since_checkpoint;
	bool durable;
};

static void end_job(struct job *job)
{
	tc_progress_free(&job->progress);
	tc_metadata_free(&job->stored_meta);
	tc_writer_free(job->writer);
	tc_buf_free(&job->pages);
	free(job->own_calls);
	tc_close(&job->fd);
}

static int begin_job(struct job *job, struct tc_error *err)
{
	struct tc_spool *spool = job->spool;

	job->meta = job->ending->meta ? job->ending->meta : &job->stored_meta;
	job->durable = !spool->created || tc_monotonic_ns() - spool->created > YOUNG_SPOOL;
	if (!job->ending->meta && tc_spool_load_metadata(spool, &job->stored_meta, err))
		return -1;
	job->own_calls = tc_allocate(sizeof(*job->own_calls), err);
	if (!job->own_calls || tc_own_calls_load(job->own_calls, job->meta, err))
		return -1;
	return tc_progress_load(spool, &job->progress, err);
}

/* VIEW borrows from both, and is not freed. */
static int view_lean_metadata(struct job *job, struct tc_metadata *view, struct tc_error *err)
{
	if (tc_spool_load_metadata(job->spool, &job->stored_meta, err))
		return -1;
	*view = *job->meta;
	view->deferred = 0;
	view->parts[TC_PART_KALLSYMS] = job->stored_meta.parts[TC_PART_KALLSYMS];
	view->parts[TC_PART_BTF] = job->stored_meta.parts[TC_PART_BTF];
	return 0;
}

static int start_writer(struct job *job, int fd, struct tc_error *err)
{
	struct tc_spool *spool = job->spool;
	TC_AUTO(tc_metadata_free) struct tc_metadata more = { 0 };
	TC_AUTO_FREE struct tc_buf *texts =
		tc_allocate((spool->buffer_count + 1) * sizeof(*texts), err);
	struct tc_writer_plan plan = {
		.format = spool->format,
		.meta = job->meta,
		.more = &more,
		.buffers = spool->buffers,
		.buffer_count = spool->buffer_count,
		.texts = texts,
	};
	struct tc_metadata lean;
	int result;

	if (job->is_lean) {
		if (view_lean_metadata(job, &lean, err))
			return -1;
		plan.meta = &lean;
	}
	if (!texts || tc_loss_accounting_plan(spool, job->ending, &job->progress, err))
		return -1;
	plan.amendment_room = tc_loss_accounting_losses_room(spool, &job->progress);
	result = tc_loss_accounting_options(spool, job->ending, &more, err);
	for (size_t i = 0; !result && i < spool->buffer_count; i++) {
		result = tc_spool_load_text(spool, i, &texts[i], err);
		/*
		 * Version 6 has no place for an instance's text, and the recording is already made.
		 */
		if (texts[i].size && (spool->buffer_count > 1 || *spool->buffers[i].name))
			plan.format.version = 7;
		for (uint32_t cpu = 0; texts[i].size && cpu < spool->buffers[i].cpus; cpu++)
			job->progress.runs[spool->first_run[i] + cpu] =
				(struct tc_run_progress){ 0 };
	}
	if (!result)
		job->writer = tc_writer_start(fd, job->progress.path, &plan, err);
	for (size_t i = 0; i < spool->buffer_count; i++)
		tc_buf_free(&texts[i]);
	return job->writer ? 0 : -1;
}

static void release_segments(struct job *job)
{
	struct tc_spool *spool = job->spool;
	struct tc_run_progress *run = job->progress.runs;

	for (size_t buffer = 0; buffer < spool->buffer_count; buffer++) {
		for (uint32_t cpu = 0; cpu < spool->buffers[buffer].cpus; cpu++, run++) {
			uint64_t to = run->at;

			/* Nobody writes to a run's last segment any more. */
			if (job->progress.is_last && run->at == run->end)
				to = tc_round_up(to, tc_segment_size(spool, buffer));
			tc_spool_release(spool, buffer, cpu, run->released, to);
			run->released = to;
		}
	}
}

static int commit(struct job *job, enum tc_stage stage, struct tc_error *err)
{
	job->progress.stage = stage;
	if (job->durable && fdatasync(job->fd))
		return tc_fail_errno(err, "cannot write %s", job->progress.path);
	if (tc_progress_save(job->spool, &job->progress, job->durable, err))
		return -1;
	release_segments(job);
	job->since_checkpoint = 0;
	return 0;
}

static int checkpoint(struct job *job, struct tc_error *err)
{
	job->durable = true;
	job->progress.writer_state.size = 0;
	if (tc_writer_checkpoint(job->writer, &job->progress.writer_state, err))
		return -1;
	return commit(job, TC_STAGE_WRITING, err);
}

static int copy_run(struct job *job, size_t buffer, uint32_t cpu, struct tc_error *err)
{
	struct tc_spool *spool = job->spool;
	struct tc_run_progress *run = &job->progress.runs[spool->first_run[buffer] + cpu];
	const uint64_t segment = tc_segment_size(spool, buffer);
	const struct tc_page_layout layout = { spool->buffers[buffer].page_size,
					       tc_metadata_kernel_long_size(job->meta),
					       job->meta->big_endian };

	while (run->at < run->end) {
		const size_t size = (size_t)TC_MIN(run->end - run->at, segment - run->at % segment);

		if (job->since_checkpoint > job->step && checkpoint(job, err))
			return -1;
		if (tc_segment_read(spool, buffer, cpu, run->at, size, &job->pages, err))
			return -1;
		if (job->pages.size < size)
			run->flags |= TC_RUN_GAP;
		tc_loss_accounting_own_calls(run, job->own_calls, &layout, &job->pages);
		if (tc_writer_add_pages(job->writer, buffer, cpu, job->pages.data, job->pages.size,
					err))
			return -1;
		tc_loss_accounting_pages(run, &layout, &job->pages);
		run->at += size;
		job->since_checkpoint += size;
	}
	return 0;
}

static int write_rest(struct job *job, struct tc_error *err)
{
	struct tc_spool *spool = job->spool;
	TC_AUTO_BUF struct tc_buf losses = { 0 };

	for (size_t buffer = 0; buffer < spool->buffer_count; buffer++)
		for (uint32_t cpu = 0; cpu < spool->buffers[buffer].cpus; cpu++)
			if (copy_run(job, buffer, cpu, err))
				return -1;
	tc_loss_accounting_losses(spool, &job->progress, job->meta->big_endian, &losses);
	if (tc_loss_accounting_losses_room(spool, &job->progress) &&
	    tc_writer_amend(job->writer, TC_OPTION_LOSSES, &losses, err))
		return -1;
	return tc_writer_end(job->writer, &job->progress.size, err);
}

static int write_draft(struct job *job, struct tc_error *err)
{
	struct tc_progress *progress = &job->progress;
	const bool resumes = progress->stage == TC_STAGE_WRITING;

	job->fd = openat(job->spool->dir, TC_SPOOL_DRAFT,
			 O_RDWR | O_CLOEXEC | O_NOFOLLOW | (resumes ? 0 : O_CREAT | O_TRUNC), 0600);
	if (job->fd < 0)
		return tc_fail_errno(err, "cannot open %s/" TC_SPOOL_DRAFT, job->spool->path);
	if (resumes) {
		job->durable = true;
		release_segments(job);
		job->writer =
			tc_writer_resume(job->fd, progress->path, &progress->writer_state, err);
	}
	if (resumes ? !job->writer : start_writer(job, job->fd, err))
		return -1;
	return write_rest(job, err) ? -1 : commit(job, TC_STAGE_WHOLE, err);
}

/* A file that another process began goes where this one's output goes. */
static void redirect(struct job *job)
{
	const char *output = job->spool->output, *folder_end = strrchr(output, '/');
	const char *slash = strrchr(job->progress.path, '/');
	char path[PATH_MAX];

	if (job->progress.is_last)
		snprintf(path, sizeof(path), "%s", output);
	else if (!job->spool->created)
		snprintf(path, sizeof(path), "%.*s%s",
			 folder_end ? (int)(folder_end + 1 - output) : 0, output,
			 slash ? slash + 1 : job->progress.path);
	else
		return;
	memcpy(job->progress.path, path, sizeof(path));
}

/* Only the recording's last file takes the place of an older one. */
static struct tc_output_options output_options(const struct job *job)
{
	const bool replaces = job->progress.is_last && !job->spool->never_replace;

	return (struct tc_output_options){
		.permissions.mode = job->spool->mode,
		.existing = replaces ? TC_EXISTING_KEEP_OLD : TC_EXISTING_AVOID,
	};
}

static bool is_in_place(const struct tc_progress *progress, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && (uint64_t)status.st_size == progress->size;
}

/*
 * Returns 1 if the file is in place, and 0 if a process that died has moved it out of the spool to
 * where it cannot be found. STORED is the path which that process had chosen.
 */
static int move_draft(struct job *job, const char *stored, struct tc_error *err)
{
	const struct tc_output_options options = output_options(job);
	struct tc_progress *progress = &job->progress;
	char draft[PATH_MAX];

	snprintf(draft, sizeof(draft), "%s/" TC_SPOOL_DRAFT, job->spool->path);
	if (job->fd >= 0 || faccessat(job->spool->dir, TC_SPOOL_DRAFT, F_OK, AT_EACCESS) == 0 ||
	    errno != ENOENT)
		return tc_output_move(draft, progress->path, &options, err) ? -1 : 1;
	if (is_in_place(progress, progress->path))
		return 1;
	snprintf(progress->path, sizeof(progress->path), "%s", stored);
	return is_in_place(progress, progress->path);
}

static int publish(struct job *job, const char *stored, struct tc_recording_result *summary,
		   struct tc_error *err)
{
	struct tc_spool *spool = job->spool;
	struct tc_progress *progress = &job->progress;
	const int found = move_draft(job, stored, err);

	if (found < 0)
		return -1;
	tc_loss_accounting_result(spool, progress, summary);
	if (progress->is_last) {
		tc_spool_remove(spool);
	} else {
		tc_loss_accounting_close(spool, progress);
		if (tc_progress_save(spool, progress, job->durable, err))
			return -1;
	}
	if (found)
		return 0;
	tc_error_set(err, MOVED_AWAY, "%s was finished earlier, and is no longer under that name",
		     stored);
	return tc_hint(err, "If the name was taken, the file has a number added to it.");
}

struct request {
	struct tc_spool *spool;
	const struct tc_ending *ending;
	const char *path;
	bool is_last;
	uint64_t step;
	bool is_lean;
};

/* Makes one file. Returns 1 if that was an interrupted rotation's, and not the one asked for. */
static int make_file(const struct request *request, struct tc_recording_result *summary,
		     struct tc_error *err)
{
	TC_AUTO(end_job)
	struct job job = { request->spool, request->ending, .fd = -1, .step = request->step,
			   .is_lean = request->is_lean };
	char stored[PATH_MAX];
	bool is_other;

	if (begin_job(&job, err))
		return -1;
	snprintf(stored, sizeof(stored), "%s", job.progress.path);
	if (job.progress.stage == TC_STAGE_IDLE) {
		job.progress.is_last = request->is_last;
		snprintf(job.progress.path, sizeof(job.progress.path), "%s", request->path);
	} else {
		redirect(&job);
	}
	is_other = !job.progress.is_last &&
		   (request->is_last || strcmp(job.progress.path, request->path) != 0);
	if (job.progress.stage == TC_STAGE_WHOLE)
		release_segments(&job);
	else if (write_draft(&job, err))
		return -1;
	return publish(&job, stored, summary, err) ? -1 : is_other;
}

/* Gives back the space of a draft that nothing depends on; false if something does. */
static bool drop_unused_draft(struct tc_spool *spool)
{
	TC_AUTO(tc_progress_free) struct tc_progress progress = { 0 };
	struct tc_error err;

	if (tc_progress_load(spool, &progress, &err) || progress.stage != TC_STAGE_IDLE)
		return false;
	unlinkat(spool->dir, TC_SPOOL_DRAFT, 0);
	return true;
}

/* After a full disk: false if there is no way left to need less. */
static bool ask_for_less(struct request *request, bool starts_anew)
{
	if (request->step) {
		request->step = request->step > TC_MIB ? request->step / 8 : 0;
		return true;
	}
	if (request->is_lean || !request->is_last || !request->ending->meta || !starts_anew)
		return false;
	request->is_lean = true;
	return true;
}

static int fulfil(struct request *request, const struct tc_log *log,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	int result;

	while ((result = make_file(request, summary, err))) {
		bool starts_anew;

		if (result > 0) {
			tc_warn(log, "finished %s, whose rotation was interrupted", summary->path);
			continue;
		}
		starts_anew = drop_unused_draft(request->spool);
		if ((err->code != ENOSPC && err->code != EDQUOT) ||
		    !ask_for_less(request, starts_anew))
			return -1;
	}
	if (request->is_lean)
		tc_warn(log,
			"the disk had no room for the kernel's symbols, so %s may show addresses",
			summary->path);
	return 0;
}

int tc_finish(struct tc_spool *spool, const struct tc_ending *ending, const struct tc_log *log,
	      struct tc_recording_result *summary, struct tc_error *err)
{
	struct request request = { spool, ending, spool->output, true, FIRST_STEP };

	unlinkat(spool->dir, TC_SPOOL_RESERVE, 0);
	if (fulfil(&request, log, summary, err) == 0)
		return 0;
	if (err->code == MOVED_AWAY)
		return -1;
	if (access(spool->path, F_OK) && errno == ENOENT)
		return tc_fail(err, ENOENT, "%s, which held the pages, has been removed",
			       spool->path);
	if (err->code == ENODATA || err->code == EBADMSG)
		return -1;
	return tc_hint(err, "No page is lost: once that is put right, run 'trace-cmd recover %s'.",
		       spool->path);
}

int tc_rotate(struct tc_spool *spool, const char *path, const struct tc_ending *ending,
	      const struct tc_log *log, struct tc_recording_result *summary, struct tc_error *err)
{
	struct request request = { spool, ending, path, false, FIRST_STEP };

	return tc_output_check(path, err) ? -1 : fulfil(&request, log, summary, err);
}

int tc_snapshot(struct tc_spool *spool, const char *path, const struct tc_ending *ending,
		TC_UNUSED const struct tc_log *log, struct tc_recording_result *summary,
		struct tc_error *err)
{
	TC_AUTO(end_job) struct job job = { spool, ending, .fd = -1, .step = NO_STEPS };
	const struct tc_output_options options = output_options(&job);
	TC_AUTO_OUTPUT(output);

	if (begin_job(&job, err) || tc_output_open(&output, path, &options, err))
		return -1;
	snprintf(job.progress.path, sizeof(job.progress.path), "%s", path);
	if (start_writer(&job, output.draft.fd, err) || write_rest(&job, err) ||
	    tc_output_commit(&output, err))
		return -1;
	memcpy(job.progress.path, output.path, sizeof(output.path));
	tc_loss_accounting_result(spool, &job.progress, summary);
	return 0;
}
