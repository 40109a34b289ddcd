#include "remote/host_helper.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/io.h"
#include "proc/proc.h"
#include "remote/host_recording.h"
#include "session/announcement.h"
#include "timesync/anchor.h"
#include "timesync/kvm.h"
#include "wire/setup.h"

#define DISK_CHECK_MS 1000
#define FILE_WAIT_MS (TC_TIMEOUT_MS / 2)

enum request_kind {
	REQUEST_ASK,
	REQUEST_BEGIN,
	REQUEST_NOW,
	REQUEST_CHECK_CLOCK,
	REQUEST_OFFSETS,
	REQUEST_LINK,
	REQUEST_NOTICE,
};

struct request {
	uint32_t kind, cpus;
	uint64_t value; /* a trace id, or a notice */
};

struct host {
	const struct tc_host_helper_plan *plan;
	struct tc_vcpus vcpus;
	struct tc_helper recording;
	uint64_t silent_since; /* the guest, by the monotonic clock; or 0 */
	bool has_given_up;     /* the recording was ended for that */

	/* The clock, and the recording that uses it if one is known. */
	struct tc_announced chosen;
	struct tc_now now;
	struct tc_tsc_formula formula;
	struct tc_host_facts facts;

	int32_t threads[TC_WIRE_MAX_CPUS];
	TC_ARRAY(uint64_t) linked; /* the recordings that know these threads */
	uint64_t first_linked;
};

static bool suits_better(const struct host *host, const struct tc_announced *candidate)
{
	const char *wanted = host->plan->server->clock;

	if (host->recording.pid)
		return candidate->pid == host->recording.pid;
	if (wanted && strcmp(wanted, candidate->clock) != 0)
		return false;
	return !host->chosen.trace_id || candidate->has_kvm_events > host->chosen.has_kvm_events;
}

/* For the helper's own recording of the host. */
static const char *best_clock(const struct host *host)
{
	struct tc_tick_rate rate;
	struct tc_error ignored;
	uint64_t zero;

	if (host->plan->server->clock)
		return host->plan->server->clock;
	return host->vcpus.folders.count && tc_tsc_kernel_rate(&rate, &zero, &ignored) == 0
		       ? "tsc2nsec"
		       : "mono";
}

static void choose_clock(struct host *host)
{
	struct tc_announcements running = tc_announcements_list();
	struct tc_announced *chosen = &host->chosen;
	struct tc_error ignored;

	*chosen = (struct tc_announced){ 0 };
	for (size_t i = 0; i < running.count; i++)
		if (suits_better(host, &running.items[i]))
			*chosen = running.items[i];
	free(running.items);
	tc_now_close(&host->now);
	if (!chosen->trace_id && host->plan->host_file)
		snprintf(chosen->clock, sizeof(chosen->clock), "%s",
			 host->plan->server->clock ?: "mono");
	else if (!chosen->trace_id && host->plan->server->clock)
		snprintf(chosen->clock, sizeof(chosen->clock), "%s", host->plan->server->clock);
	if (tc_now_is_public(chosen->clock))
		return;
	/* A guest must not make the host mount tracefs. */
	if (!chosen->clock[0] && !tc_tracefs_is_at_hand()) {
		snprintf(chosen->clock, sizeof(chosen->clock), "mono");
		return;
	}
	/* Without the right to read tracefs, mono is the clock that a host's trace can be given. */
	if (tc_now_open(&host->now, TC_TOP, NULL, &ignored) == 0 && !chosen->clock[0])
		memcpy(chosen->clock, host->now.name, sizeof(chosen->clock));
	else if (!chosen->clock[0])
		snprintf(chosen->clock, sizeof(chosen->clock), "mono");
	if (strcmp(host->now.name, chosen->clock) != 0)
		tc_now_close(&host->now);
}

static int open_clock(struct host *host, struct tc_error *err)
{
	if (host->now.name[0])
		return 0;
	if (!host->chosen.clock[0])
		return tc_fail(err, EINVAL, "no clock has been chosen");
	if (tc_now_open(&host->now, host->chosen.instance, host->chosen.clock, err))
		return -1;
	host->now.rate = host->chosen.rate;
	return 0;
}

/* An instance cannot be removed while one of its files is open. */
static void release_instance(struct host *host)
{
	if (host->now.fs.path && host->now.instance[0])
		tc_now_close(&host->now);
}

static void study_kvm(struct host *host)
{
	const struct tc_tick_rate *rate = &host->formula.rate;
	struct tc_vcpu_tsc tsc;
	struct tc_error ignored;

	if (tc_vcpus_tsc(&host->vcpus, 0, &tsc, &ignored))
		return;
	host->formula = tc_tsc_formula(&host->now, host->vcpus.debugfs);
	host->facts.has_kvm_offsets =
		host->now.is_tsc || (rate->multiplier && tc_now_comparable(host->now.name, "mono"));
	host->facts.rate = *rate;
	if (tsc.ratio != 1)
		host->facts.rate = tc_tick_rate_of(tc_vcpu_tick_length(&tsc) * rate->multiplier /
						   (double)(UINT64_C(1) << rate->shift));
}

static void start_recording(struct host *host)
{
	const struct tc_host_helper_plan *plan = host->plan;
	struct tc_error err;

	tc_helper_reap(&host->recording, false);
	host->silent_since = 0;
	host->has_given_up = false;
	if (tc_host_recording_start(&host->recording, plan->server, plan->host_file,
				    best_clock(host), &err))
		tc_log(plan->server->log, TC_LOG_ERROR, "the host is not recorded beside %s: %s",
		       plan->guest_name, err.message);
}

static int gather_facts(struct host *host, bool begins, struct tc_error *err)
{
	const struct tc_host_helper_plan *plan = host->plan;
	TC_AUTO_BUF struct tc_buf boot = { 0 };
	struct tc_error ignored;

	host->facts = (struct tc_host_facts){ 0 };
	host->linked.count = 0;
	for (size_t i = 0; i < TC_COUNT(host->threads); i++)
		host->threads[i] = TC_NO_THREAD;
	if (!plan->server->synchronises)
		return 0;
	tc_vcpus_free(&host->vcpus);
	if (tc_vcpus_find(&host->vcpus, plan->monitor, err))
		return -1;
	if (begins && plan->host_file)
		start_recording(host);
	choose_clock(host);
	host->first_linked = host->chosen.trace_id;
	if (open_clock(host, err))
		return -1;
	study_kvm(host);
	memcpy(host->facts.clock, host->chosen.clock, sizeof(host->facts.clock));
	if (tc_proc_read(&boot, &ignored, "sys/kernel/random/boot_id") == 0)
		sscanf(tc_buf_text(&boot), "%39s", host->facts.boot_id);
	return 0;
}

static int add_offsets(struct host *host, uint32_t cpus, struct tc_buf *reply, struct tc_error *err)
{
	const struct tc_tick_rate *rate = &host->facts.rate;
	struct tc_anchor anchor;

	if (open_clock(host, err) || tc_now_check(&host->now, err) ||
	    tc_anchor_take(&host->now, &host->formula, &anchor, err))
		return -1;
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct tc_shift_sample sample;
		struct tc_vcpu_tsc tsc;

		if (tc_vcpus_tsc(&host->vcpus, cpu, &tsc, err))
			return -1;
		sample = tc_vcpu_sample(&tsc, anchor.tsc);
		/* The rate takes care of KVM's scaling, which not every reader can. */
		if (rate->multiplier)
			sample = (struct tc_shift_sample){
				.time = sample.time,
				.offset =
					(int64_t)(tc_ns_to_ticks(anchor.time, rate) - sample.time),
				.scaling = 1,
				.error = tc_ns_to_ticks(anchor.error, rate),
			};
		tc_buf_add(reply, &sample, sizeof(sample));
	}
	return 0;
}

/* False if it was noted before. */
static bool note_link(struct host *host, uint64_t trace_id)
{
	uint64_t *added;

	for (size_t i = 0; i < host->linked.count; i++)
		if (host->linked.items[i] == trace_id)
			return false;
	added = TC_PUSH(&host->linked);
	if (added)
		*added = trace_id;
	host->first_linked = host->first_linked ?: trace_id;
	return added;
}

static void link_guest(struct host *host, const struct request *request)
{
	const struct tc_guest guest = { host->plan->guest_name, request->value, request->cpus,
					host->threads };
	struct tc_announcements running = tc_announcements_list();
	int32_t before[TC_COUNT(host->threads)];
	struct tc_error err;

	memcpy(before, host->threads, sizeof(before));
	tc_vcpus_refresh(&host->vcpus, &err);
	if (running.count)
		tc_vcpus_threads(&host->vcpus, host->threads, guest.cpus);
	if (memcmp(before, host->threads, sizeof(before)) != 0)
		host->linked.count = 0;
	for (const struct tc_announced *other = running.items;
	     running.count && other < running.items + running.count; other++)
		if (strcmp(other->clock, host->facts.clock) == 0 &&
		    note_link(host, other->trace_id) &&
		    tc_announcement_add_guest(other->trace_id, &guest, &err))
			tc_warn(host->plan->server->log, "%s: %s", guest.name, err.message);
	free(running.items);
}

static void take_notice(struct host *host, uint64_t notice)
{
	struct tc_helper *recording = &host->recording;

	host->silent_since = notice == TC_HOST_GUEST_SILENT ? tc_monotonic_ns() : 0;
	if (notice == TC_HOST_GUEST_SILENT)
		tc_host_recording_tell(recording, TC_HOST_RECORDING_SAVE);
	else if (notice == TC_HOST_GUEST_BACK && host->has_given_up)
		start_recording(host);
	else if (notice == TC_HOST_GUEST_BACK)
		tc_host_recording_tell(recording, TC_HOST_RECORDING_WITHDRAW);
	else if (notice == TC_HOST_CANCEL)
		tc_helper_cancel(recording);
	else if (notice == TC_HOST_STOP)
		tc_helper_ask_to_end(recording);
	else if (recording->pid && tc_is_readable(recording->fd, FILE_WAIT_MS))
		tc_helper_reap(recording, false);
}

static int answer(struct host *host, const struct request *request, struct tc_buf *reply,
		  struct tc_error *err)
{
	uint64_t time;

	if (request->cpus > TC_WIRE_MAX_CPUS)
		return tc_fail(err, E2BIG, "a guest cannot have %u CPUs", request->cpus);
	switch (request->kind) {
	case REQUEST_ASK:
	case REQUEST_BEGIN:
		if (gather_facts(host, request->kind == REQUEST_BEGIN, err))
			return -1;
		tc_buf_add(reply, &host->facts, sizeof(host->facts));
		return 0;
	case REQUEST_NOW:
		if (open_clock(host, err) || tc_now_read(&host->now, &time, err))
			return -1;
		tc_buf_add(reply, &time, sizeof(time));
		return 0;
	case REQUEST_CHECK_CLOCK:
		return open_clock(host, err) ? -1 : tc_now_check(&host->now, err);
	case REQUEST_OFFSETS:
		return add_offsets(host, request->cpus, reply, err);
	case REQUEST_LINK:
		link_guest(host, request);
		tc_buf_add(reply, &host->first_linked, sizeof(host->first_linked));
		return 0;
	default:
		take_notice(host, request->value);
		return 0;
	}
}

/* A guest that has rebooted looks like a paused one for days, in which the disk would fill. */
static void give_up_if_due(struct host *host)
{
	const struct tc_server *server = host->plan->server;

	if (!host->recording.pid || !host->silent_since ||
	    (tc_monotonic_ns() - host->silent_since) / TC_NS_PER_MS < (uint64_t)server->timeout_ms)
		return;
	tc_log(server->log, TC_LOG_INFO, "the host is not recorded until %s goes on",
	       host->plan->guest_name);
	tc_helper_reap(&host->recording, false);
	host->has_given_up = true;
}

static void await_request(const struct tc_helper *self, struct host *host, uint64_t *checked_at)
{
	do {
		if (tc_monotonic_ns() - *checked_at >= DISK_CHECK_MS * TC_NS_PER_MS) {
			*checked_at = tc_monotonic_ns();
			tc_host_recording_tell(&host->recording, TC_HOST_RECORDING_CHECK_DISK);
			give_up_if_due(host);
		}
	} while (!tc_is_readable(self->fd, host->recording.pid ? DISK_CHECK_MS : TC_FOREVER));
}

static _Noreturn void serve(const struct tc_helper *self, const struct tc_host_helper_plan *plan)
{
	struct host host = { .plan = plan };

	close(plan->connection);
	for (uint64_t checked_at = 0;;) {
		TC_AUTO_BUF struct tc_buf reply = { 0 };
		struct request request;
		struct tc_error err;
		int failed;

		await_request(self, &host, &checked_at);
		if (tc_read_all(self->fd, &request, sizeof(request)) != sizeof(request))
			break;
		failed = answer(&host, &request, &reply, &err);
		release_instance(&host);
		tc_helper_report(self, failed ? &err : NULL, &reply);
	}
	tc_helper_reap(&host.recording, false);
	_exit(EXIT_SUCCESS);
}

int tc_host_helper_start(struct tc_helper *helper, const struct tc_host_helper_plan *plan,
			 struct tc_error *err)
{
	const int forked = tc_helper_fork(helper, err);

	if (forked > 0)
		serve(helper, plan);
	return forked;
}

/* REPLY gets exactly SIZE bytes. */
static int call(const struct tc_helper *helper, struct request request, void *reply, size_t size,
		struct tc_error *err)
{
	const struct tc_timeouts forever = { TC_FOREVER, -1 };
	TC_AUTO_BUF struct tc_buf bytes = { 0 };

	if (tc_write_all(helper->fd, &request, sizeof(request)))
		return tc_fail_errno(err, "cannot reach the server's process %d", helper->pid);
	if (tc_helper_hear(helper, &forever, &bytes, err))
		return -1;
	if (bytes.size != size)
		return tc_fail_memory(err);
	if (size)
		memcpy(reply, bytes.data, size);
	return 0;
}

int tc_host_helper_ask(const struct tc_helper *helper, struct tc_host_facts *facts,
		       struct tc_error *err)
{
	return call(helper, (struct request){ REQUEST_ASK }, facts, sizeof(*facts), err);
}

int tc_host_helper_begin(const struct tc_helper *helper, struct tc_host_facts *facts,
			 struct tc_error *err)
{
	return call(helper, (struct request){ REQUEST_BEGIN }, facts, sizeof(*facts), err);
}

int tc_host_helper_now(const struct tc_helper *helper, uint64_t *time, struct tc_error *err)
{
	return call(helper, (struct request){ REQUEST_NOW }, time, sizeof(*time), err);
}

int tc_host_helper_check_clock(const struct tc_helper *helper, struct tc_error *err)
{
	return call(helper, (struct request){ REQUEST_CHECK_CLOCK }, NULL, 0, err);
}

int tc_host_helper_offsets(const struct tc_helper *helper, struct tc_shift_sample *samples,
			   uint32_t cpus, struct tc_error *err)
{
	return call(helper, (struct request){ REQUEST_OFFSETS, cpus }, samples,
		    cpus * sizeof(*samples), err);
}

uint64_t tc_host_helper_link(const struct tc_helper *helper, uint64_t trace_id, uint32_t cpus)
{
	struct tc_error ignored;
	uint64_t host_id = 0;

	call(helper, (struct request){ REQUEST_LINK, cpus, trace_id }, &host_id, sizeof(host_id),
	     &ignored);
	return host_id;
}

void tc_host_helper_notify(const struct tc_helper *helper, enum tc_host_notice notice)
{
	struct tc_error ignored;

	call(helper, (struct request){ REQUEST_NOTICE, 0, notice }, NULL, 0, &ignored);
}
