#include "session/recover.h"

#include "base/io.h"
#include "container/spool_folder.h"
#include "kernel/journal.h"
#include "session/persistent.h"
#include "session/plan.h"

/* Recorders outlive a killed parent for as long as it takes them to empty the kernel's buffers. */
#define PATIENCE_NS (3 * TC_NS_PER_SECOND)

int tc_recover_find(const char *path, struct tc_strings *spools, struct tc_error *err)
{
	if (tc_spool_find(path, false, spools, err))
		return tc_hint(err,
			       "Give a folder named FILE.spool-XXXXXX, or one that holds such.");
	return tc_is_spool_name(path) ? tc_strings_add(spools, path, err) : 0;
}

int tc_recover_find_boots(const struct tc_tracefs *fs, struct tc_strings *instances,
			  struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings all = { 0 };

	if (tc_tracefs_instances(fs, &all, err))
		return -1;
	for (size_t i = 0; i < all.count; i++)
		if (tc_persistent_holds_earlier_boot(fs, all.items[i]) &&
		    tc_strings_add(instances, all.items[i], err))
			return -1;
	return 0;
}

static struct tc_spool *open_patiently(const char *path, struct tc_error *err)
{
	const uint64_t deadline = tc_monotonic_ns() + PATIENCE_NS;
	struct tc_spool *spool;

	while (!(spool = tc_spool_open(path, err)) && err->code == EBUSY &&
	       tc_monotonic_ns() < deadline)
		usleep(20000);
	return spool;
}

/* If no recorder outlived the recording, a latency tracer's text is still in the kernel. */
static int rescue_texts(struct tc_spool *spool, const struct tc_tracefs *fs, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings dead = { 0 };

	if (tc_journal_leftovers(fs, &dead, err))
		return -1;
	for (size_t i = 0; dead.count && i < spool->buffer_count; i++) {
		const char *name = spool->buffers[i].name;
		TC_AUTO_FREE char *tracer = tc_tracefs_get(fs, name, "current_tracer", err);
		TC_AUTO_BUF struct tc_buf text = { 0 };

		if (tc_is_latency_tracer(tracer) && tc_spool_awaits_text(spool, i) &&
		    (tc_tracefs_read(fs, name, "trace", &text, err) ||
		     tc_spool_save_text(spool, i, &text, err)))
			return -1;
	}
	return 0;
}

static int finish(struct tc_spool *spool, const struct tc_tracefs *fs, const struct tc_log *log,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	TC_AUTO(tc_collection_free) struct tc_collection collection = { .fs = fs, .log = log };
	struct tc_ending ending = { .cut_short =
					    "it was recovered after trace-cmd had been killed" };

	if (fs) {
		const int same_boot = tc_spool_load_metadata(spool, &collection.meta, err)
					      ? -1
					      : tc_collect_for_recovery(&collection, err);

		if (same_boot < 0 || (same_boot && rescue_texts(spool, fs, err)))
			return -1;
		ending.meta = &collection.meta;
	}
	return tc_finish(spool, &ending, log, summary, err);
}

int tc_recover_spool(const char *path, const char *output, const struct tc_tracefs *fs,
		     const struct tc_log *log, struct tc_recording_result *summary,
		     struct tc_error *err)
{
	struct tc_spool *spool = open_patiently(path, err);
	TC_AUTO_FREE char *target = NULL;
	int result = -1;

	if (!spool)
		return -1;
	if (!tc_spool_has_metadata(spool)) {
		tc_spool_discard(spool);
		return 0;
	}
	target = strdup(output ? output : tc_spool_output(spool));
	if (!target)
		tc_fail_memory(err);
	else if (!tc_spool_set_output(spool, target, true, err) &&
		 !finish(spool, fs, log, summary, err))
		result = 1;
	tc_spool_free(spool);
	return result;
}
