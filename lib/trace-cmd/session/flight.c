#include "session/flight.h"

#include <stdio.h>

#include "base/io.h"

#define SIZE_CHECK_MS 100
/* An event that fires without end must not fill the disk at full speed. */
#define SNAPSHOT_GAP_NS TC_NS_PER_SECOND
#define WATCH_BUFFER_KB 8
/* With no tripwire, a quiet trace is examined this often. */
#define EXAMINATION_GAP_NS (30 * TC_NS_PER_SECOND)

static int watch_event(struct tc_flight *flight, const struct tc_capture *capture,
		       struct tc_error *err)
{
	const struct tc_flight_plan *wanted = &flight->options->flight;
	struct tc_plan *plan = &flight->watch_plan;
	struct tc_event_plan *event;

	snprintf(flight->watch_name, sizeof(flight->watch_name), "trace-cmd-%d-snapshot", getpid());
	if (tc_plan_init(plan, TC_PLAN_RECORD, err) ||
	    tc_plan_select(plan, flight->watch_name, err) ||
	    !(event = tc_plan_add_event(tc_plan_current(plan), wanted->snapshot_event, err)) ||
	    (wanted->snapshot_filter &&
	     tc_strings_add(&event->filters, wanted->snapshot_filter, err)))
		return -1;
	tc_plan_current(plan)->buffer_kb = WATCH_BUFFER_KB;
	flight->watch_setup = tc_setup_prepare(capture->fs, plan, capture->log, err);
	if (!flight->watch_setup || tc_setup_enable(flight->watch_setup, err))
		return tc_context(err, "--snapshot-on");
	return 0;
}

static bool catches(const struct tc_flight *flight)
{
	return flight->options->flight.catching.examine;
}

/* The recording goes on without it, at the price of examining everything. */
static void give_up_tripwire(struct tc_flight *flight, const struct tc_log *log,
			     struct tc_error *why)
{
	tc_warn(log, "--catch will read the whole trace, since the kernel cannot watch for it: %s",
		why->message);
	tc_close(&flight->watch_fd);
	if (tc_tripwire_close(&flight->tripwire, why))
		tc_warn(log, "%s", why->message);
}

int tc_flight_open(struct tc_flight *flight, const struct tc_capture *capture,
		   const struct tc_session_options *options, struct tc_error *err)
{
	const struct tc_flight_plan *wanted = &options->flight;

	*flight = (struct tc_flight){ .options = options, .watch_fd = -1 };
	if ((wanted->rotate_bytes || wanted->rotate_ns || wanted->snapshot_event ||
	     catches(flight)) &&
	    !capture->destination->ops->checkpoint)
		return tc_fail(err, EINVAL, "rotation and snapshots need a local file");
	return wanted->snapshot_event ? watch_event(flight, capture, err) : 0;
}

int tc_flight_close(struct tc_flight *flight, struct tc_error *err)
{
	int result;

	if (!flight->options)
		return 0;
	tc_close(&flight->watch_fd);
	result = tc_setup_finish(flight->watch_setup, err);
	result |= tc_tripwire_close(&flight->tripwire, err);
	free(flight->examined_bytes);
	tc_plan_free(&flight->watch_plan);
	*flight = (struct tc_flight){ .watch_fd = -1 };
	return result;
}

static int start_catching(struct tc_flight *flight, const struct tc_capture *capture,
			  struct tc_error *err)
{
	const struct tc_tripwire_plan *plan = &flight->options->flight.catching.tripwire;
	struct tc_tripwire *wire = &flight->tripwire;
	struct tc_error why;

	flight->examined_bytes =
		tc_allocate((tc_recorders_count(capture->recorders) + 1) * sizeof(uint64_t), err);
	if (!flight->examined_bytes)
		return -1;
	if (plan->kind &&
	    (tc_tripwire_open(wire, capture->fs, plan, capture->log, &why) ||
	     (flight->watch_fd = tc_tracefs_open_file(capture->fs, wire->name, "trace_pipe",
						      O_RDONLY | O_NONBLOCK, &why)) < 0))
		give_up_tripwire(flight, capture->log, &why);
	if (flight->watch_fd < 0)
		flight->snapshot_at = tc_monotonic_ns();
	return 0;
}

int tc_flight_start(struct tc_flight *flight, const struct tc_capture *capture,
		    struct tc_error *err)
{
	const pid_t self = getpid();

	flight->rotated_at = tc_monotonic_ns();
	if (catches(flight))
		return start_catching(flight, capture, err);
	if (!flight->watch_setup)
		return 0;
	/* Opened after the recorders were forked: an orphan would keep the instance busy. */
	flight->watch_fd =
		tc_tracefs_open_file(tc_journal_tracefs(tc_setup_journal(flight->watch_setup)),
				     flight->watch_name, "trace_pipe", O_RDONLY | O_NONBLOCK, err);
	if (flight->watch_fd < 0 || tc_setup_hide(flight->watch_setup, &self, 1, err))
		return -1;
	return tc_setup_tracing(flight->watch_setup, true, err);
}

static int milliseconds_until(uint64_t time)
{
	const uint64_t now = tc_monotonic_ns();

	return time <= now ? 0 : (int)TC_MIN((time - now) / TC_NS_PER_MS + 1, INT32_MAX);
}

int tc_flight_fd(const struct tc_flight *flight)
{
	return flight->snapshot_wanted ? -1 : flight->watch_fd;
}

int tc_flight_timeout(const struct tc_flight *flight)
{
	const struct tc_flight_plan *plan = &flight->options->flight;
	int timeout = plan->rotate_bytes ? SIZE_CHECK_MS : INT32_MAX;

	if (catches(flight))
		timeout = TC_MIN(timeout,
				 flight->tripwire.journal ? TC_TRIPWIRE_TEND_MS : SIZE_CHECK_MS);
	if (plan->rotate_ns)
		timeout = TC_MIN(timeout, milliseconds_until(flight->rotated_at + plan->rotate_ns));
	if (flight->snapshot_wanted)
		timeout =
			TC_MIN(timeout, milliseconds_until(flight->snapshot_at + SNAPSHOT_GAP_NS));
	return timeout == INT32_MAX ? -1 : timeout;
}

static void hold(struct tc_destination *destination)
{
	if (destination->ops->hold)
		destination->ops->hold(destination);
}

static void examine(struct tc_flight *flight, const struct tc_capture *capture, const char *path)
{
	const struct tc_catch_plan *plan = &flight->options->flight.catching;
	const uint64_t threshold = plan->examine(plan->context, path, flight->measured);
	struct tc_tripwire *wire = &flight->tripwire;
	struct tc_error why;

	if (wire->journal && threshold != wire->plan.threshold &&
	    tc_tripwire_set_threshold(wire, threshold, &why))
		give_up_tripwire(flight, capture->log, &why);
}

static void save(struct tc_flight *flight, struct tc_capture *capture, enum tc_checkpoint kind,
		 struct tc_capture_news *news)
{
	struct tc_destination *destination = capture->destination;
	struct tc_recording_result summary = { 0 };
	struct tc_ending ending;
	struct tc_error err;

	hold(destination);
	if (kind == TC_CHECKPOINT_ROTATE)
		tc_sources_notify(capture->extra_sources, TC_SOURCE_ROTATING);
	tc_recorders_flush(capture->recorders);
	while (!tc_recorders_ready(capture->recorders) && !capture->cut_short)
		tc_capture_wait(capture, -1, -1, news);
	if (kind == TC_CHECKPOINT_ROTATE)
		flight->rotated_bytes = tc_recorders_total_bytes(capture->recorders);
	for (size_t i = 0;
	     kind == TC_CHECKPOINT_INCIDENT && i < tc_recorders_count(capture->recorders); i++)
		flight->examined_bytes[i] = tc_recorders_bytes(capture->recorders, i);
	tc_sources_notify(capture->extra_sources, TC_SOURCE_FLUSH);
	ending = tc_capture_ending(capture);
	if (capture->cut_short)
		return;
	if (!destination->ops->checkpoint(destination, kind, &ending, &summary, &err)) {
		if (kind == TC_CHECKPOINT_ROTATE) {
			tc_erasures_restart(&capture->erasures);
			tc_sources_notify(capture->extra_sources, TC_SOURCE_ROTATED);
		}
		if (kind == TC_CHECKPOINT_INCIDENT)
			examine(flight, capture, summary.path);
		else if (flight->options->saved)
			flight->options->saved(flight->options->context, &summary);
	} else if (kind != TC_CHECKPOINT_ROTATE) {
		tc_warn(capture->log, "no snapshot was made: %s", err.message);
	} else {
		tc_capture_cut_short(capture, &err);
	}
}

/* Whatever has fired so far is in the snapshot about to be made. */
static bool take_firings(struct tc_flight *flight)
{
	char text[16384];
	int reads = 0;
	ssize_t size;

	flight->measured = 0;
	while (flight->watch_fd >= 0 && reads < 256 &&
	       (size = read(flight->watch_fd, text, sizeof(text) - 1)) > 0) {
		text[size] = '\0';
		flight->measured =
			TC_MAX(flight->measured, tc_tripwire_longest(&flight->tripwire, text));
		reads++;
	}
	return reads;
}

/* Whether half of what a CPU keeps is new, so that each shorter span lies whole in a snapshot. */
static bool has_much_unexamined(const struct tc_flight *flight, const struct tc_capture *capture)
{
	for (size_t i = 0; i < tc_recorders_count(capture->recorders); i++)
		if (tc_recorders_bytes(capture->recorders, i) - flight->examined_bytes[i] >=
		    flight->options->flight.catching.bytes_per_cpu / 2)
			return true;
	return false;
}

static void attend_catching(struct tc_flight *flight, struct tc_capture *capture,
			    struct tc_capture_news *news)
{
	const uint64_t now = tc_monotonic_ns();
	const uint64_t since = now - flight->snapshot_at;
	struct tc_error why;

	if (flight->tripwire.journal &&
	    now - flight->tended_at >= TC_TRIPWIRE_TEND_MS * TC_NS_PER_MS) {
		const int missed = tc_tripwire_tend(&flight->tripwire, &why);

		flight->tended_at = now;
		flight->snapshot_wanted |= missed != 0;
		if (missed < 0)
			give_up_tripwire(flight, capture->log, &why);
	}
	if (flight->snapshot_wanted)
		hold(capture->destination);
	if ((flight->snapshot_wanted && since >= SNAPSHOT_GAP_NS) ||
	    (!flight->tripwire.journal &&
	     (since >= EXAMINATION_GAP_NS || has_much_unexamined(flight, capture)))) {
		flight->snapshot_wanted = false;
		take_firings(flight);
		save(flight, capture, TC_CHECKPOINT_INCIDENT, news);
		flight->snapshot_at = tc_monotonic_ns();
	}
}

void tc_flight_end(struct tc_flight *flight, struct tc_capture *capture,
		   struct tc_capture_news *news)
{
	if (flight->examined_bytes && !capture->cut_short &&
	    (take_firings(flight) || flight->snapshot_wanted || !flight->tripwire.journal))
		save(flight, capture, TC_CHECKPOINT_INCIDENT, news);
}

static bool rotation_is_due(const struct tc_flight *flight, const struct tc_capture *capture)
{
	const struct tc_flight_plan *plan = &flight->options->flight;

	if (plan->rotate_ns && tc_monotonic_ns() - flight->rotated_at >= plan->rotate_ns)
		return true;
	return plan->rotate_bytes &&
	       tc_recorders_total_bytes(capture->recorders) - flight->rotated_bytes >=
		       plan->rotate_bytes;
}

void tc_flight_attend(struct tc_flight *flight, struct tc_capture *capture,
		      struct tc_capture_news *news)
{
	const bool signalled = news->user_signal && capture->destination->ops->checkpoint;

	flight->snapshot_wanted |= news->extra_ready;
	news->user_signal = news->extra_ready = false;
	if (signalled || flight->snapshot_wanted)
		hold(capture->destination);
	if (catches(flight)) {
		if (signalled)
			save(flight, capture, TC_CHECKPOINT_SNAPSHOT, news);
		attend_catching(flight, capture, news);
	} else if (signalled || (flight->snapshot_wanted &&
				 tc_monotonic_ns() - flight->snapshot_at >= SNAPSHOT_GAP_NS)) {
		flight->snapshot_wanted = false;
		take_firings(flight);
		save(flight, capture, TC_CHECKPOINT_SNAPSHOT, news);
		flight->snapshot_at = tc_monotonic_ns();
	}
	if (rotation_is_due(flight, capture) && !news->stop_signal) {
		flight->rotated_at = tc_monotonic_ns();
		save(flight, capture, TC_CHECKPOINT_ROTATE, news);
	}
}
