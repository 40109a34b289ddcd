#include "session/extract.h"

#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "session/capture.h"
#include "session/local.h"
#include "session/persistent.h"
#include "session/reset.h"

struct extraction {
	const struct tc_plan *plan;
	const struct tc_extract_options *options;
	struct tc_tracefs fs;
	struct tc_journal *journal;
	struct tc_strings names;
	struct tc_capture capture;
	struct tc_earlier_boot earlier; /* if the one buffer holds such; else it has no instance */
};

/* After a snapshot is saved, the live buffer still holds events that were not. */
static bool resets(const struct extraction *job)
{
	return !job->plan->keep && !job->options->snapshot;
}

static int choose_buffers(struct extraction *job, struct tc_error *err)
{
	const struct tc_plan *plan = job->plan;
	const bool names_instances = job->options->all_instances || plan->instances.count > 1;

	if ((job->options->top || !names_instances) && tc_strings_add(&job->names, TC_TOP, err))
		return -1;
	if (job->options->all_instances && tc_tracefs_instances(&job->fs, &job->names, err))
		return -1;
	for (size_t i = 1; i < plan->instances.count; i++) {
		const char *name = plan->instances.items[i].name;

		if (tc_tracefs_require_instance(&job->fs, name, err) ||
		    (!tc_strings_contain(&job->names, name) &&
		     tc_strings_add(&job->names, name, err)))
			return -1;
	}
	if (job->names.count)
		return 0;
	tc_error_set(err, ENOENT, "there is no instance to extract");
	return tc_hint(err, "Add -t for the top buffer.");
}

/* "FOLDER/NAME.last-boot.dat" in the folder of BESIDE, with a number if that is taken. */
static void name_file(const char *beside, const char *instance, char path[static PATH_MAX])
{
	const char *slash = beside ? strrchr(beside, '/') : NULL;
	const int folder = slash ? (int)(slash + 1 - beside) : 0;

	snprintf(path, PATH_MAX, "%.*s%s.last-boot.dat", folder, slash ? beside : "", instance);
	for (unsigned int i = 1; access(path, F_OK) == 0; i++)
		snprintf(path, PATH_MAX, "%.*s%s.last-boot.%u.dat", folder, slash ? beside : "",
			 instance, i);
}

int tc_extract_earlier_boot(const char *instance, const struct tc_output_plan *output,
			    bool is_beside, const struct tc_log *log,
			    struct tc_recording_result *summary, struct tc_error *err)
{
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct tc_destination *destination;
	struct tc_session_result result;
	char path[PATH_MAX];
	int status;

	if (tc_plan_init(&plan, TC_PLAN_RECORD, err) || tc_plan_select(&plan, instance, err))
		return -1;
	plan.output = *output;
	plan.output.date = false;
	if (is_beside) {
		name_file(output->path, instance, path);
		plan.output.path = path;
	}
	destination = tc_local_destination(&plan.output, NULL, log, err);
	if (!destination)
		return -1;
	status = tc_session_extract(&plan, &(struct tc_extract_options){ 0 }, destination, log,
				    &result, err);
	destination->ops->free(destination);
	*summary = result.summary;
	return status;
}

/* A file has one set of symbols and one timeline, so an earlier boot gets its own. */
static int separate_boots(struct extraction *job, const struct tc_log *log, struct tc_error *err)
{
	struct tc_strings *names = &job->names;

	for (size_t i = names->count; i-- && !job->options->snapshot;) {
		struct tc_recording_result summary;

		if (!tc_persistent_holds_earlier_boot(&job->fs, names->items[i]))
			continue;
		if (names->count == 1 && job->plan->output.date)
			return tc_fail(
				err, EINVAL,
				"--date cannot be used: %s holds an earlier boot, whose clock "
				"has stopped",
				names->items[i]);
		if (names->count == 1)
			return tc_earlier_boot_read(&job->earlier, &job->fs, names->items[i], log,
						    err);
		if (tc_extract_earlier_boot(names->items[i], &job->plan->output, true, log,
					    &summary, err))
			return -1;
		tc_warn(log, "%s held an earlier boot, which has a file of its own: %s",
			names->items[i], summary.path);
		free(names->items[i]);
		memmove((void *)&names->items[i], (void *)&names->items[i + 1],
			(--names->count - i) * sizeof(*names->items));
	}
	return 0;
}

/* What was typed for this buffer, or else before any -B. */
static const struct tc_instance_plan *plan_of(const struct extraction *job, const char *name)
{
	const struct tc_instance_plan *instances = job->plan->instances.items;

	for (size_t i = 1; i < job->plan->instances.count; i++)
		if (strcmp(instances[i].name, name) == 0 &&
		    (instances[i].tracer || instances[i].options.count))
			return &instances[i];
	return instances;
}

static int set_option(struct extraction *job, const char *name, const char *word,
		      struct tc_error *err)
{
	const bool clears = tc_starts_with(word, "no");
	char file[NAME_MAX];

	snprintf(file, sizeof(file), "options/%s", clears ? word + 2 : word);
	if (!strchr(word, '/') && tc_tracefs_has(&job->fs, name, file))
		return tc_journal_set(job->journal, name, file, clears ? "0" : "1", err);
	tc_error_set(err, ENOENT, "there is no trace option '%s'", word);
	return tc_hint(err, "See 'trace-cmd list -o'.");
}

static int take_buffer(struct extraction *job, const char *name, struct tc_error *err)
{
	const struct tc_instance_plan *typed = plan_of(job, name);
	TC_AUTO_FREE char *clock = NULL, *tracer = NULL;

	if (tc_journal_claim(job->journal, name, err) ||
	    !(clock = tc_tracefs_clock(&job->fs, name, err)) ||
	    !(tracer = tc_tracefs_get(&job->fs, name, "current_tracer", err)))
		return -1;
	if (job->options->snapshot && !tc_tracefs_has(&job->fs, name, "snapshot"))
		return tc_fail(err, ENOENT, "this kernel was built without snapshot buffers");
	for (size_t i = 0; i < typed->options.count; i++)
		if (set_option(job, name, typed->options.items[i], err))
			return -1;
	/* Else the extraction would chase its own events. */
	if (resets(job) && tc_journal_set(job->journal, name, "tracing_on", "0", err))
		return -1;
	return tc_capture_add_buffer(
		&job->capture, name, *job->earlier.clock ? job->earlier.clock : clock,
		tc_is_latency_tracer(typed->tracer ? typed->tracer : tracer), err);
}

static int prepare(struct extraction *job, struct tc_error *err)
{
	const struct tc_recorder_options recorders = {
		.no_splice = job->plan->readers.no_splice,
		.snapshot = job->options->snapshot,
		.already_over = true,
	};

	job->journal = tc_journal_open(&job->fs, "trace-cmd extract", job->capture.log, err);
	if (!job->journal)
		return -1;
	for (size_t i = 0; i < job->names.count; i++)
		if (take_buffer(job, job->names.items[i], err))
			return -1;
	/* The buffers may hold any event that was ever enabled. */
	job->capture.collection.all_formats = true;
	if (tc_capture_describe(&job->capture, job->plan, err) ||
	    (job->earlier.instance &&
	     tc_earlier_boot_describe(&job->earlier, &job->capture.collection, err)))
		return -1;
	return tc_capture_start(&job->capture, &recorders, err);
}

static int save(struct extraction *job, struct tc_session_result *result, struct tc_error *err)
{
	struct tc_ending ending;

	tc_capture_drain(&job->capture, false);
	tc_capture_texts(&job->capture, job->options->snapshot ? "snapshot" : "trace");
	ending = tc_capture_ending(&job->capture);
	/* The kernel's statistics are those of the live buffer only. */
	if (job->options->snapshot)
		ending.cpu_count = 0;
	return tc_capture_finish(&job->capture, &ending, &result->summary, &result->finished, err);
}

/* Undoing the journal afterwards gives tracing_on its earlier value. */
static int reset_buffers(struct extraction *job, struct tc_error *err)
{
	for (size_t i = 0; i < job->names.count; i++)
		if (tc_reset_tracing(&job->fs, job->names.items[i], err))
			return -1;
	return tc_journal_undo(TC_TAKE(job->journal), err);
}

static int extract(struct extraction *job, struct tc_destination *destination,
		   const struct tc_log *log, struct tc_session_result *result, struct tc_error *err)
{
	struct tc_error undo_err;
	const bool failed =
		tc_capture_open(&job->capture, &job->fs, destination, log, err) ||
		prepare(job, err) || save(job, result, err) ||
		(job->earlier.instance && tc_earlier_boot_forget(&job->earlier, &job->fs, err)) ||
		(resets(job) && reset_buffers(job, err));

	tc_capture_close(&job->capture);
	if (tc_journal_undo(job->journal, &undo_err))
		tc_warn(log, "%s", undo_err.message);
	return failed ? -1 : 0;
}

int tc_session_extract(const struct tc_plan *plan, const struct tc_extract_options *options,
		       struct tc_destination *destination, const struct tc_log *log,
		       struct tc_session_result *result, struct tc_error *err)
{
	struct extraction job = { .plan = plan, .options = options };
	bool failed;

	*result = (struct tc_session_result){ .command_status = -1 };
	failed = tc_tracefs_open(&job.fs, err) || choose_buffers(&job, err) ||
		 separate_boots(&job, log, err) || extract(&job, destination, log, result, err);
	tc_earlier_boot_free(&job.earlier);
	tc_strings_free(&job.names);
	tc_tracefs_close(&job.fs);
	return failed ? -1 : 0;
}
