#include "probe/change.h"

#include <signal.h>

#include "probe/show.h"
#include "probe_events/file.h"
#include "probe_events/filter.h"
#include "probe_events/install.h"

struct transaction {
	const struct probing_change *change;
	struct tc_probe_batch *additions;
	enum tc_probe_clash clash;
	struct tc_probe_batch *unloaded; /* its events are removed; or NULL */
	struct tc_strings removed;	 /* each GROUP:NAME */
};

static bool batch_has(const struct tc_probe_batch *batch, const struct tc_probe_event *listed)
{
	for (size_t i = 0; i < batch->requests.count; i++) {
		const struct tc_probe_request *request = &batch->requests.items[i];

		for (size_t c = 0; c < request->choices.count; c++) {
			const struct tc_probe_event *event = tc_probe_events_find(
				&request->choices.items[c].events, listed->group, listed->name);

			if (event && tc_probe_event_equals(event, listed))
				return true;
		}
	}
	return false;
}

static bool is_doomed(const struct transaction *transaction, const struct tc_probe_event *event)
{
	const struct tc_strings *filters = &transaction->change->removals;

	for (size_t i = 0; i < filters->count; i++)
		if (tc_name_filter_matches(filters->items[i], event->group, event->name))
			return true;
	return transaction->unloaded && batch_has(transaction->unloaded, event);
}

static int remove_events(struct transaction *transaction, const struct tc_tracefs *fs,
			 struct tc_journal *journal, struct tc_error *err)
{
	const struct probing_change *change = transaction->change;
	TC_AUTO_PROBE_EVENTS struct tc_probe_events events = { 0 };

	if ((transaction->unloaded && tc_probe_fit_to_kernel(fs, transaction->unloaded, err)) ||
	    tc_probe_list(fs, &events, err))
		return -1;
	for (size_t i = 0; i < events.count; i++) {
		TC_AUTO_BUF struct tc_buf name = { 0 };

		if (!is_doomed(transaction, &events.items[i]))
			continue;
		tc_buf_printf(&name, "%s:%s", events.items[i].group, events.items[i].name);
		if ((journal && tc_probe_remove(journal, &events.items[i], err)) ||
		    tc_strings_add(&transaction->removed, tc_buf_text(&name), err))
			return -1;
	}
	if (transaction->removed.count || !change->removals.count || change->probes.count)
		return 0;
	tc_error_set(err, ENOENT, "no probe event matches '%s'", change->removals.items[0]);
	return tc_hint(err, "'trace-cmd probe -l' lists them.");
}

static int apply(struct transaction *transaction, const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	struct tc_journal *journal = NULL;
	struct tc_error second;

	if (tc_tracefs_open(&fs, err) ||
	    (!transaction->change->dry_run &&
	     !(journal = tc_journal_open(&fs, "trace-cmd probe", log, err))))
		return -1;
	if (remove_events(transaction, &fs, journal, err) == 0 &&
	    (!transaction->additions ||
	     tc_probe_install(&fs, journal, transaction->additions, &transaction->removed,
			      transaction->clash, err) == 0)) {
		tc_journal_keep(journal);
		return 0;
	}
	if (tc_journal_undo(journal, &second))
		tc_warn(log, "%s", second.message);
	return -1;
}

/* Returns the last event that was added, or NULL. */
static const struct tc_probe_event *report_request(const struct tc_probe_batch *batch,
						   const struct tc_probe_request *request)
{
	const struct tc_probe_choice *choice = &request->choices.items[request->held];
	const struct tc_probe_events *events = &choice->events;
	const bool several = events->count > 1 || events->items[0].places.count > 1;

	fprintf(stderr, request->already_present ? "Already present%s:\n" : "Added new event%s:\n",
		several && !request->already_present ? "s" : "");
	for (size_t i = 0; i < events->count; i++) {
		const struct tc_probe_event *event = &events->items[i];
		TC_AUTO_BUF struct tc_buf name = { 0 };

		tc_buf_printf(&name, "%s:%s", event->group, event->name);
		for (size_t p = 0; p < event->places.count; p++)
			probing_print(stderr, "  %-20s (on %s)", tc_buf_text(&name),
				      event->description ? event->description
							 : event->places.items[p]);
	}
	if (request->choices.count > 1)
		probing_print(stderr, "  (alternative %zu of %zu held, at %s:%d)",
			      request->held + 1, request->choices.count, batch->path, choice->line);
	return request->already_present ? NULL : &events->items[events->count - 1];
}

static void report(const struct transaction *transaction, const struct tc_log *log)
{
	const struct tc_probe_batch *batch = transaction->additions;
	const struct tc_probe_event *last = NULL;

	if (batch)
		tc_probe_batch_log(batch, log);
	for (size_t i = 0; i < transaction->removed.count; i++)
		fprintf(stderr, "Removed event: %s\n", transaction->removed.items[i]);
	for (size_t i = 0; batch && i < batch->requests.count; i++) {
		const struct tc_probe_request *request = &batch->requests.items[i];
		const struct tc_probe_event *added = report_request(batch, request);

		last = added ? added : last;
	}
	if (transaction->change->dry_run)
		fputs("\nThis was a dry run: nothing has changed.\n", stderr);
	else if (last)
		fprintf(stderr,
			"\nYou can now use it in all tracing tools, such as:\n\n"
			"\ttrace-cmd record -e %s:%s sleep 1\n\n",
			last->group, last->name);
}

/* A signal takes effect only once the kernel has all of the change, or none. */
static int run(struct transaction transaction, const struct tc_log *log, struct tc_error *err)
{
	sigset_t all, before;
	int result;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	result = apply(&transaction, log, err);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (!result && !transaction.change->quiet)
		report(&transaction, log);
	tc_strings_free(&transaction.removed);
	return result;
}

int probing_change_events(struct tc_probe_targets *targets, const struct probing_change *change,
			  struct tc_error *err)
{
	TC_AUTO_BATCH struct tc_probe_batch batch = { 0 };

	for (size_t i = 0; i < change->probes.count; i++)
		if (tc_probe_batch_add(&batch, targets, change->probes.items[i], err))
			return -1;
	return run((struct transaction){ change, &batch,
					 change->force ? TC_PROBE_RENAME : TC_PROBE_REFUSE },
		   targets->options.log, err);
}

int probing_load_file(struct tc_probe_targets *targets, const struct probing_change *change,
		      const char *path, struct tc_error *err)
{
	TC_AUTO_BATCH struct tc_probe_batch batch = { 0 };

	if (tc_probe_file_read(&batch, targets, path, err))
		return -1;
	if (!batch.requests.count)
		tc_warn(targets->options.log, "%s has no probes", path);
	return run((struct transaction){ change, &batch,
					 change->force ? TC_PROBE_REPLACE : TC_PROBE_KEEP },
		   targets->options.log, err);
}

int probing_unload_file(struct tc_probe_targets *targets, const struct probing_change *change,
			const char *path, struct tc_error *err)
{
	TC_AUTO_BATCH struct tc_probe_batch batch = { 0 };

	if (tc_probe_file_read(&batch, targets, path, err))
		return -1;
	return run((struct transaction){ change, .unloaded = &batch }, targets->options.log, err);
}
