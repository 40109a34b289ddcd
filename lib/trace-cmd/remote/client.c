#include "remote/client.h"

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>

#include "remote/peer_head.h"
#include "remote/route.h"
#include "remote/synthetic.h"
#include "session/signals.h"

#define HEARTBEAT_MS 20000

struct client {
	struct tc_destination destination;
	struct tc_client_options options;
	const struct tc_route *route;
	char name[TC_HOST_SIZE + 16];
	TC_ARRAY(struct tc_upload) uploads; /* one for each buffer */
	int heartbeat_timer, clock_timer;
};

static struct client *client_of(struct tc_destination *destination)
{
	return (struct client *)destination;
}

static struct tc_upload *add_upload(struct client *client, struct tc_error *err)
{
	const struct tc_timeouts timeouts = {
		.timeout_ms = client->options.no_timeout ? TC_FOREVER : TC_TIMEOUT_MS,
		.stop_fd = -1,
		/* So that a signal during the set-up can still give a whole, empty file. */
		.grace_ms = TC_GRACE_MS,
		.log = client->options.log,
		.awaited = client->name,
	};
	struct tc_upload *upload = TC_PUSH(&client->uploads);

	if (upload)
		tc_channel_init(&upload->channel, -1, TC_PROTOCOL_3, timeouts);
	else
		tc_fail_memory(err);
	return upload;
}

static int watch(struct client *client, int fd, struct tc_error *err)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(client->destination.watch_fd, EPOLL_CTL_ADD, fd, &event))
		return tc_fail_errno(err, "cannot watch the connection");
	return 0;
}

static int start_timer(struct client *client, int *timer, int64_t period_ms, struct tc_error *err)
{
	const struct timespec period = { period_ms / 1000, period_ms % 1000 * 1000000 };

	*timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (*timer < 0 || timerfd_settime(*timer, 0, &(struct itimerspec){ period, period }, NULL))
		return tc_fail_errno(err, "cannot start a timer");
	return watch(client, *timer, err);
}

static bool is_due(int timer)
{
	uint64_t periods;

	return timer >= 0 && read(timer, &periods, sizeof(periods)) > 0;
}

static int start_upload(struct client *client, struct tc_upload *upload, struct tc_metadata *meta,
			const struct tc_buffer_info *buffer, struct tc_error *err)
{
	upload->channel.link.timeouts.stop_fd = client->destination.stop_fd;
	if (tc_upload_prepare(upload, &client->options, meta, buffer, err) ||
	    client->route->connect(&client->options, upload, err) ||
	    tc_synthetic_check_server(upload, meta, err) ||
	    tc_upload_metadata(upload, &client->options, meta, err))
		return tc_context(err, "%s", client->name);
	return watch(client, upload->channel.link.fd, err);
}

static int begin(struct tc_destination *self, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count, struct tc_error *err)
{
	struct client *client = client_of(self);
	const int64_t interval_ms = client->options.sync_interval_ms;

	buffer_count -= self->synthetic_buffers;
	if (tc_synthetic_declare(meta, buffers + buffer_count, self->synthetic_buffers, err))
		return -1;
	/* A stock server waits only five seconds for the metadata, so it is read beforehand. */
	if (tc_peer_head_prepare(meta, err))
		return -1;
	for (size_t i = 0; i < buffer_count; i++)
		if ((i && !add_upload(client, err)) ||
		    start_upload(client, &client->uploads.items[i], meta, &buffers[i], err))
			return -1;
	if (interval_ms > 0 && start_timer(client, &client->clock_timer, interval_ms, err))
		return -1;
	return start_timer(client, &client->heartbeat_timer, HEARTBEAT_MS, err);
}

static int open_sink(struct tc_destination *self, size_t buffer, uint32_t cpu, struct tc_sink *sink,
		     struct tc_error *err)
{
	struct client *client = client_of(self);
	struct tc_upload *upload = &client->uploads.items[buffer];

	/* This is the recorder's copy, and it learns of a stop in another way. */
	upload->channel.link.timeouts.stop_fd = self->stop_fd;
	upload->channel.link.timeouts.log = NULL;
	*sink = (struct tc_sink){ .fd = -1, .room = UINT64_MAX };
	return client->route->open_sink(upload, cpu, sink, err);
}

static int take_page(struct tc_destination *self, size_t buffer, uint32_t cpu, const void *page,
		     struct tc_error *err)
{
	struct client *client = client_of(self);

	if (tc_synthetic_send_page(client->uploads.items, buffer + 1 - client->uploads.count, cpu,
				   page, err))
		return tc_context(err, "%s", client->name);
	return 0;
}

static int save_options(struct tc_destination *self, struct tc_metadata *meta, struct tc_error *err)
{
	struct client *client = client_of(self);

	for (size_t i = 0; i < client->uploads.count; i++)
		if (tc_upload_options(&client->uploads.items[i], meta, err))
			return tc_context(err, "%s", client->name);
	return 0;
}

static int attend(struct tc_destination *self, struct tc_error *err)
{
	struct client *client = client_of(self);
	const bool beat = is_due(client->heartbeat_timer), sample = is_due(client->clock_timer);

	for (size_t i = 0; i < client->uploads.count; i++) {
		struct tc_upload *upload = &client->uploads.items[i];

		if ((beat && tc_upload_heartbeat(upload, err)) ||
		    (sample && tc_upload_sample_clock(upload, err)) ||
		    ((tc_channel_pending(&upload->channel) ||
		      tc_is_readable(upload->channel.link.fd, 0)) &&
		     tc_upload_attend(upload, err)))
			return tc_context(err, "%s", client->name);
	}
	return 0;
}

/* The kernel still has the recording's clock. */
static int drain(struct tc_destination *self, struct tc_error *err)
{
	struct client *client = client_of(self);

	for (size_t i = 0; i < client->uploads.count; i++)
		if (tc_upload_sample_clock(&client->uploads.items[i], err))
			return tc_context(err, "%s", client->name);
	return 0;
}

/* All that is known without a receipt. */
static struct tc_recording_result count_sent(const struct tc_ending *ending, size_t buffer)
{
	struct tc_recording_result sent = { 0 };

	for (size_t i = 0; i < ending->cpu_count; i++) {
		if (ending->cpus[i].buffer == buffer) {
			sent.size += ending->cpus[i].bytes;
			sent.events += ending->cpus[i].events_read;
			sent.lost += ending->cpus[i].events_lost;
		}
	}
	return sent;
}

static void summarize(const struct client *client, const struct tc_ending *ending,
		      struct tc_recording_result *summary)
{
	TC_AUTO_BUF struct tc_buf files = { 0 };

	*summary = (struct tc_recording_result){ .cut_short = ending->cut_short };
	for (size_t i = 0; i < client->uploads.count; i++) {
		const struct tc_upload *upload = &client->uploads.items[i];
		const struct tc_recording_result part =
			upload->has_receipt ? upload->receipt.summary : count_sent(ending, i);

		summary->size += part.size;
		summary->events += part.events;
		summary->lost += part.lost;
		summary->lost_unknown |= part.lost_unknown;
		summary->cut_short |= part.cut_short;
		if (part.path[0])
			tc_buf_printf(&files, "%s%s", files.size ? ", " : "", part.path);
	}
	snprintf(summary->path, sizeof(summary->path), "%s%s%s", tc_buf_text(&files),
		 files.size ? " at " : "", client->name);
}

static int finish(struct tc_destination *self, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct client *client = client_of(self);
	struct tc_upload *uploads = client->uploads.items;
	int failed = 0;

	/* Every ending goes first, so that the server writes the files side by side. */
	for (size_t i = 0; i < client->uploads.count; i++)
		failed |= tc_upload_end(&uploads[i], ending, i, err);
	for (size_t i = 0; i < client->uploads.count; i++)
		failed |= tc_upload_await_receipt(&uploads[i], count_sent(ending, i).size, err);
	summarize(client, ending, summary);
	return failed ? tc_context(err, "%s", client->name) : 0;
}

static void free_client(struct tc_destination *self)
{
	struct client *client = client_of(self);

	for (size_t i = 0; i < client->uploads.count; i++) {
		tc_channel_close(&client->uploads.items[i].channel);
		tc_now_close(&client->uploads.items[i].clock);
	}
	free(client->uploads.items);
	tc_close(&client->heartbeat_timer);
	tc_close(&client->clock_timer);
	tc_close(&self->watch_fd);
	free(client);
}

/*
 * KVM knows the offset of a guest's TSC, which also runs on through a pause as the host's clocks
 * do. The clock must be chosen before the kernel is set up, so the server is asked beforehand.
 */
static int prefer_tsc(struct client *client, struct tc_error *err)
{
	const sigset_t stops = tc_stop_signals();
	TC_AUTO_CLOSE int stop_fd = signalfd(-1, &stops, SFD_CLOEXEC);
	struct tc_plan *plan = client->options.plan;
	struct tc_instance_plan *top = &plan->instances.items[0];
	struct tc_upload *upload = &client->uploads.items[0];
	uint32_t features;

	if (top->clock || plan->output.date || client->options.sync_interval_ms < 0 ||
	    !tc_is_kvm_guest())
		return 0;
	upload->channel.link.timeouts.stop_fd = stop_fd;
	tc_upload_prepare_inquiry(upload);
	if (client->route->connect(&client->options, upload, err))
		return tc_context(err, "%s", client->name);
	upload->channel.link.timeouts.stop_fd = -1;
	features = upload->setup.terms.features;
	/* A measured offset serves all CPUs, so their counters must agree. */
	if (features & TC_FEATURE_INQUIRY &&
	    (features & TC_FEATURE_KVM_OFFSETS ||
	     (features & TC_FEATURE_CLOCK_SYNC && tc_tsc_is_trusted()))) {
		top->clock = "x86-tsc";
		top->tsc2nsec = true;
	}
	return 0;
}

static int prepare(struct client *client, struct tc_error *err)
{
	const struct tc_endpoint *server = &client->options.server;

	if (client->options.virt)
		snprintf(client->name, sizeof(client->name), "virt-server");
	else
		snprintf(client->name, sizeof(client->name), "%s:%u",
			 server->host[0] ? server->host : "localhost", server->port);
	if (client->destination.watch_fd < 0)
		return tc_fail_errno(err, "cannot prepare the connection");
	if (!add_upload(client, err))
		return -1;
	if (client->route->check(&client->options, &client->uploads.items[0].channel, err))
		return -1;
	return client->options.virt && client->options.plan ? prefer_tsc(client, err) : 0;
}

struct tc_destination *tc_client_create(const struct tc_client_options *options,
					struct tc_error *err)
{
	static const struct tc_destination_ops ops = { begin,
						       open_sink,
						       attend,
						       finish,
						       free_client,
						       .drain = drain,
						       .take_page = take_page,
						       .save_options = save_options };
	struct client *client = tc_allocate(sizeof(*client), err);

	if (!client)
		return NULL;
	*client = (struct client){
		.destination = { &ops, epoll_create1(EPOLL_CLOEXEC), -1 },
		.options = *options,
		.route = options->virt ? &tc_route_virtio : &tc_route_network,
		.heartbeat_timer = -1,
		.clock_timer = -1,
	};
	if (prepare(client, err) == 0)
		return &client->destination;
	free_client(&client->destination);
	return NULL;
}
