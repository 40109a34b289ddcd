#include "remote/interim.h"

#include <stdio.h>
#include <sys/stat.h>

int tc_interim_write(struct tc_interim *interim, struct tc_spool *spool,
		     const struct tc_ending *ending, const struct tc_disk_limits *disk,
		     const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf line = { 0 };
	struct tc_recording_result result;
	struct stat status = { 0 };

	tc_interim_withdraw(interim);
	if (tc_check_free_space(tc_spool_path(spool), disk, err) ||
	    tc_snapshot(spool, tc_spool_output(spool), ending, log, &result, err))
		return -1;
	stat(result.path, &status);
	interim->file.inode = status.st_ino;
	snprintf(interim->file.path, sizeof(interim->file.path), "%s", result.path);
	tc_recording_result_describe(&result, &line);
	tc_log(log, TC_LOG_INFO, "so far %s", tc_buf_text(&line));
	return 0;
}

void tc_interim_start(struct tc_interim *interim, struct tc_spool *spool,
		      const struct tc_ending *ending, const struct tc_disk_limits *disk,
		      const struct tc_log *log)
{
	TC_AUTO_BUF struct tc_buf report = { 0 };
	struct tc_helper self = { 0 };
	struct tc_error err;
	int forked;

	tc_interim_await(interim);
	forked = tc_helper_fork(&self, &err);
	if (forked < 0 || (forked && tc_interim_write(interim, spool, ending, disk, log, &err)))
		tc_warn(log, "cannot save what has arrived so far: %s", err.message);
	if (forked > 0) {
		tc_buf_add(&report, &interim->file, sizeof(interim->file));
		tc_helper_report(&self, NULL, &report);
		_exit(EXIT_SUCCESS);
	}
	interim->writer = self;
}

void tc_interim_await(struct tc_interim *interim)
{
	const struct tc_timeouts forever = { TC_FOREVER, -1 };
	TC_AUTO_BUF struct tc_buf report = { 0 };
	struct tc_error ignored;

	if (!interim->writer.pid)
		return;
	if (tc_helper_hear(&interim->writer, &forever, &report, &ignored) == 0 &&
	    report.size == sizeof(interim->file))
		memcpy(&interim->file, report.data, report.size);
	tc_helper_reap(&interim->writer, false);
	if (interim->is_outdated)
		tc_interim_withdraw(interim);
}

void tc_interim_withdraw(struct tc_interim *interim)
{
	struct tc_interim_file *file = &interim->file;
	struct stat status;

	interim->is_outdated = interim->writer.pid;
	/* Someone may have moved the file, and put another there. */
	if (file->path[0] && lstat(file->path, &status) == 0 && status.st_ino == file->inode)
		unlink(file->path);
	file->path[0] = '\0';
}
