#include "remote/host_recording.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "remote/interim.h"
#include "session/announcement.h"
#include "sources/record.h"

#define FLUSH_MS 2000

struct recording {
	struct tc_destination destination;
	const struct tc_helper *self;
	const struct tc_server *server;
	const char *path;
	struct tc_spool *spool;
	struct tc_announcement announcement;
	struct tc_interim interim;
	bool started, guest_is_silent, cancelled, keeps_spool;
};

static struct recording *recording_of(struct tc_destination *destination)
{
	return (struct recording *)destination;
}

/* The instance is the file's top buffer, where KernelShark looks for a host's events. */
static int begin(struct tc_destination *self, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count TC_UNUSED,
		 struct tc_error *err)
{
	struct recording *recording = recording_of(self);
	const struct tc_spool_options options = { .output = recording->path,
						  .never_replace = true,
						  .mode = recording->server->mode };
	struct tc_buffer_info top = buffers[0];

	top.name = "";
	meta->page_size = top.page_size;
	recording->spool = tc_spool_create(&options, &top, 1, err);
	if (!recording->spool ||
	    tc_check_free_space(tc_spool_path(recording->spool), &recording->server->disk, err))
		return -1;
	tc_announcement_open(&recording->announcement, meta, &buffers[0]);
	return tc_spool_save_metadata(recording->spool, meta, err);
}

static int open_sink(struct tc_destination *self, size_t buffer, uint32_t cpu, struct tc_sink *sink,
		     struct tc_error *err)
{
	return tc_spool_open_sink(recording_of(self)->spool, buffer, cpu, sink, err);
}

static int save_options(struct tc_destination *self, struct tc_metadata *meta, struct tc_error *err)
{
	return tc_spool_save_options(recording_of(self)->spool, meta, err);
}

static int check_disk(const struct recording *recording, struct tc_error *err)
{
	const struct tc_disk_limits *disk = &recording->server->disk;

	if (disk->max_bytes && tc_spool_size(recording->spool) > disk->max_bytes)
		return tc_fail(err, EDQUOT, "the server takes at most %" PRIu64 " MiB (--max-size)",
			       disk->max_bytes / TC_MIB);
	return tc_check_free_space(tc_spool_path(recording->spool), disk, err);
}

static int attend(struct tc_destination *self, struct tc_error *err)
{
	struct recording *recording = recording_of(self);
	uint8_t command;

	if (read(self->watch_fd, &command, 1) != 1)
		return 1;
	switch (command) {
	case TC_HOST_RECORDING_CHECK_DISK:
		return check_disk(recording, err);
	case TC_HOST_RECORDING_SAVE:
		recording->guest_is_silent = true;
		kill(getpid(),
		     SIGUSR1); /* the session empties the buffers, and calls `checkpoint` */
		return 0;
	case TC_HOST_RECORDING_WITHDRAW:
		recording->guest_is_silent = false;
		tc_interim_withdraw(&recording->interim);
		return 0;
	default:
		recording->cancelled = true;
		return 1;
	}
}

static int checkpoint(struct tc_destination *self, enum tc_checkpoint kind TC_UNUSED,
		      const struct tc_ending *ending, struct tc_recording_result *summary TC_UNUSED,
		      struct tc_error *err)
{
	struct recording *recording = recording_of(self);

	if (!recording->guest_is_silent)
		return 0;
	if (tc_announcement_collect(&recording->announcement, ending->meta, err))
		return -1;
	return tc_interim_write(&recording->interim, recording->spool, ending,
				&recording->server->disk, recording->server->log, err);
}

static int finish(struct tc_destination *self, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct recording *recording = recording_of(self);

	*summary = (struct tc_recording_result){ 0 };
	if (recording->cancelled)
		return 0;
	recording->keeps_spool = true;
	if (tc_announcement_collect(&recording->announcement, ending->meta, err))
		return -1;
	tc_interim_withdraw(&recording->interim);
	return tc_finish(recording->spool, ending, recording->server->log, summary, err);
}

static void free_recording(struct tc_destination *self)
{
	struct recording *recording = recording_of(self);

	tc_announcement_close(&recording->announcement);
	(recording->keeps_spool ? tc_spool_free : tc_spool_discard)(recording->spool);
}

static void announce_start(void *context)
{
	struct recording *recording = context;

	recording->started = true;
	tc_helper_report(recording->self, NULL, NULL);
}

/* A buffer of its own leaves the top one to the user, and lets several guests record at once. */
static int make_plan(struct tc_plan *plan, const char *name, const char *clock,
		     struct tc_error *err)
{
	struct tc_instance_plan *instance;
	struct tc_event_plan *kvm;

	if (tc_plan_init(plan, TC_PLAN_RECORD, err) || tc_plan_select(plan, name, err))
		return -1;
	instance = tc_plan_current(plan);
	instance->tsc2nsec = strcmp(clock, "tsc2nsec") == 0;
	instance->clock = instance->tsc2nsec ? "x86-tsc" : clock;
	if (!tc_plan_add_event(instance, "sched", err) ||
	    !(kvm = tc_plan_add_event(instance, "kvm", err)))
		return -1;
	kvm->optional = true;
	return 0;
}

static void record(const struct tc_helper *self, const struct tc_server *server, const char *path,
		   const char *clock)
{
	static const struct tc_destination_ops ops = { begin,
						       open_sink,
						       attend,
						       finish,
						       free_recording,
						       .checkpoint = checkpoint,
						       .save_options = save_options };
	struct recording recording = {
		.destination = { &ops, self->fd, -1, .can_reopen_sink = true, .patient = true,
				 .flush_ms = FLUSH_MS },
		.self = self,
		.server = server,
		.path = path,
	};
	const struct tc_session_options options = { .started = announce_start,
						    .context = &recording };
	TC_AUTO_BUF struct tc_buf line = { 0 };
	TC_AUTO_PLAN struct tc_plan plan = { 0 };
	struct tc_session_result result = { 0 };
	struct tc_error err = { .message = "the server was stopped" };
	char name[64];
	int failed;

	snprintf(name, sizeof(name), "trace-cmd-%d-host", getpid());
	failed = make_plan(&plan, name, clock, &err) ||
		 tc_record(&plan, &recording.destination, &options, server->log, &result, &err);
	free_recording(&recording.destination);
	if (!recording.started)
		tc_helper_report(self, &err, NULL);
	else if (failed)
		tc_log(server->log, TC_LOG_ERROR, "%s: %s", path, err.message);
	tc_recording_result_describe(&result.summary, &line);
	if (result.summary.path[0])
		tc_log(server->log, TC_LOG_INFO, "%s", tc_buf_text(&line));
}

int tc_host_recording_start(struct tc_helper *process, const struct tc_server *server,
			    const char *path, const char *clock, struct tc_error *err)
{
	const struct tc_timeouts forever = { TC_FOREVER, -1 };
	TC_AUTO_BUF struct tc_buf nothing = { 0 };
	const int forked = tc_helper_fork(process, err);

	if (forked > 0) {
		record(process, server, path, clock);
		_exit(EXIT_SUCCESS);
	}
	if (forked == 0 && tc_helper_hear(process, &forever, &nothing, err) == 0)
		return 0;
	tc_helper_reap(process, false);
	return -1;
}

void tc_host_recording_tell(const struct tc_helper *process, enum tc_host_recording_command command)
{
	if (process->pid)
		send(process->fd, &(uint8_t){ (uint8_t)command }, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}
