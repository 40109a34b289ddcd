#include "remote/agent/destination.h"

#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "container/head.h"
#include "remote/agent/client.h"
#include "remote/domain.h"
#include "session/clock.h"
#include "transport/link.h"

struct member {
	struct tc_agent_machine machine;
	struct tc_helper helper;
	struct tc_agent_client_news news;
};

struct agents {
	struct tc_destination destination;
	struct tc_destination *local;
	const struct tc_plan *plan;
	const struct tc_log *log;
	struct tc_metadata *meta;
	void (*saved)(void *, const struct tc_recording_result *);
	void *context;
	bool failed;
	struct tc_error failure; /* the first of any agent */
	size_t count;
	struct member members[];
};

static struct agents *agents_of(struct tc_destination *destination)
{
	return (struct agents *)destination;
}

/* The helper keeps the time limits itself. */
static struct tc_timeouts timeouts_with(const struct agents *agents, const struct member *member)
{
	return (struct tc_timeouts){ .timeout_ms = TC_FOREVER,
				     .stop_fd = agents->destination.stop_fd,
				     .log = agents->log,
				     .awaited = member->machine.name };
}

static int hear(struct agents *agents, struct member *member, struct tc_error *err)
{
	struct tc_timeouts timeouts = timeouts_with(agents, member);
	TC_AUTO_BUF struct tc_buf bytes = { 0 };
	const size_t start = sizeof(member->news);
	int failed;

	timeouts.grace_ms = TC_GRACE_MS;
	failed = tc_helper_hear(&member->helper, &timeouts, &bytes, err);
	member->news.ended = true;
	if (bytes.size >= start) {
		memcpy(&member->news, bytes.data, start);
		failed |= tc_options_decode(bytes.data + start, bytes.size - start, agents->meta,
					    err);
	}
	if (member->news.ended)
		epoll_ctl(agents->destination.watch_fd, EPOLL_CTL_DEL, member->helper.fd, NULL);
	return failed ? tc_context(err, "%s", member->machine.name) : 0;
}

static int start_members(struct agents *agents, const struct tc_buffer_info *buffer,
			 struct tc_error *err)
{
	for (size_t i = 0; i < agents->count; i++) {
		struct member *member = &agents->members[i];
		const struct tc_agent_client_plan plan = {
			.plan = agents->plan,
			.agent = &agents->plan->remote.agents.items[i],
			.machine = &member->machine,
			.meta = agents->meta,
			.buffer = buffer,
			.log = agents->log
		};
		const int forked = tc_helper_fork(&member->helper, err);

		if (forked > 0)
			tc_agent_client_run(&member->helper, &plan);
		if (forked < 0)
			return -1;
		if (epoll_ctl(agents->destination.watch_fd, EPOLL_CTL_ADD, member->helper.fd,
			      &(struct epoll_event){ .events = EPOLLIN }))
			return tc_fail_errno(err, "cannot watch an agent");
	}
	for (size_t i = 0; i < agents->count; i++) {
		struct member *member = &agents->members[i];
		const struct tc_timeouts timeouts = timeouts_with(agents, member);

		if (tc_wait_for(member->helper.fd, POLLIN, &timeouts, err) < 0)
			return tc_context(err, "waiting for %s", member->machine.name);
		if (hear(agents, member, err))
			return -1;
	}
	return 0;
}

static void hear_ending(struct agents *agents, struct member *member)
{
	struct tc_error err;

	if (hear(agents, member, &err) && !agents->failed) {
		agents->failed = true;
		agents->failure = err;
	}
}

/* A failure is kept for `drain`: told here, it would cost this machine its last pages. */
static int attend(struct tc_destination *self, struct tc_error *err TC_UNUSED)
{
	struct agents *agents = agents_of(self);

	for (struct member *member = agents->members; member < agents->members + agents->count;
	     member++)
		if (!member->news.ended && tc_is_readable(member->helper.fd, 0))
			hear_ending(agents, member);
	return agents->failed;
}

/* The last comparison of clocks needs this kernel as the recording had it. */
static int drain(struct tc_destination *self, struct tc_error *err)
{
	struct agents *agents = agents_of(self);

	for (size_t i = 0; i < agents->count; i++)
		tc_helper_ask_to_end(&agents->members[i].helper);
	for (struct member *member = agents->members; member < agents->members + agents->count;
	     member++)
		while (member->helper.pid && !member->news.ended)
			hear_ending(agents, member);
	if (agents->failed)
		*err = agents->failure;
	return agents->failed ? -1 : 0;
}

static int begin(struct tc_destination *self, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count, struct tc_error *err)
{
	struct agents *agents = agents_of(self);
	struct tc_destination *local = agents->local;
	struct tc_error ignored;

	agents->meta = meta;
	if (local)
		local->stop_fd = self->stop_fd;
	if (start_members(agents, local && buffer_count ? buffers : NULL, err) == 0 &&
	    (!local || local->ops->begin(local, meta, buffers, buffer_count, err) == 0))
		return 0;
	/* A recording that never began must not take the place of any agent's last file. */
	for (size_t i = 0; i < agents->count; i++)
		tc_helper_cancel(&agents->members[i].helper);
	drain(self, &ignored);
	return -1;
}

static int finish(struct tc_destination *self, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct agents *agents = agents_of(self);
	const struct tc_recording_result *last = NULL;

	for (size_t i = 0; i < agents->count; i++) {
		if (!agents->members[i].news.summary.path[0])
			continue;
		if (last)
			agents->saved(agents->context, last);
		last = &agents->members[i].news.summary;
	}
	if (!agents->local) {
		if (last)
			*summary = *last;
		return last ? 0 : tc_fail(err, EIO, "no agent's recording could be stored");
	}
	if (last)
		agents->saved(agents->context, last);
	return agents->local->ops->finish(agents->local, ending, summary, err);
}

static int open_sink(struct tc_destination *self, size_t buffer, uint32_t cpu, struct tc_sink *sink,
		     struct tc_error *err)
{
	struct tc_destination *local = agents_of(self)->local;

	return local->ops->open_sink(local, buffer, cpu, sink, err);
}

static int take_text(struct tc_destination *self, size_t buffer, const struct tc_buf *text,
		     struct tc_error *err)
{
	struct tc_destination *local = agents_of(self)->local;

	return local->ops->take_text(local, buffer, text, err);
}

static void started(struct tc_destination *self)
{
	struct tc_destination *local = agents_of(self)->local;

	if (local)
		local->ops->started(local);
}

static int save_options(struct tc_destination *self, struct tc_metadata *meta, struct tc_error *err)
{
	struct tc_destination *local = agents_of(self)->local;

	return local ? local->ops->save_options(local, meta, err) : 0;
}

static void free_agents(struct tc_destination *self)
{
	struct agents *agents = agents_of(self);

	for (size_t i = 0; i < agents->count; i++) {
		tc_helper_reap(&agents->members[i].helper, false);
		tc_agent_machine_free(&agents->members[i].machine);
	}
	if (agents->local)
		agents->local->ops->free(agents->local);
	tc_close(&self->watch_fd);
	free(agents);
}

static int find_machine(struct agents *agents, size_t index, struct tc_error *err)
{
	const struct tc_agent_plan *agent = &agents->plan->remote.agents.items[index];
	struct tc_agent_machine *machine = &agents->members[index].machine;

	if (tc_agent_machine_find(machine, agent->address, err) ||
	    (agent->name && tc_domain_check_name(agent->name, err)))
		return -1;
	if (agent->name)
		snprintf(machine->name, sizeof(machine->name), "%s", agent->name);
	for (size_t i = 0; i < index; i++)
		if (strcmp(agents->members[i].machine.name, machine->name) == 0)
			return tc_fail(err, EINVAL, "two agents are named %s: give one a --name",
				       machine->name);
	return 0;
}

static void prefer_tsc(const struct agents *agents, struct tc_plan *plan)
{
	bool exact = agents->local,
	     chosen = plan->output.date || plan->remote.tsync_interval_ms < 0;
	struct tc_tick_rate rate;
	struct tc_error ignored;

	for (size_t i = 0; i < agents->count; i++) {
		exact &= agents->members[i].machine.vcpus.folders.count > 0;
		chosen |= tc_strings_contain(&plan->remote.agents.items[i].arguments, "-C");
	}
	for (size_t i = 0; i < plan->instances.count; i++)
		chosen |= plan->instances.items[i].clock != NULL;
	if (!exact || chosen || tc_clock_tsc_rate(&rate, &ignored))
		return;
	for (size_t i = 0; i < plan->instances.count; i++) {
		plan->instances.items[i].clock = "x86-tsc";
		plan->instances.items[i].tsc2nsec = true;
	}
}

struct tc_destination *
tc_agent_destination_create(struct tc_plan *plan, struct tc_destination *local,
			    void (*saved)(void *, const struct tc_recording_result *),
			    void *context, const struct tc_log *log, struct tc_error *err)
{
	static const struct tc_destination_ops ops = {
		begin,	open_sink,	    attend,
		finish, free_agents,	    take_text,
		drain,	.started = started, .save_options = save_options
	};
	const size_t count = plan->remote.agents.count;
	struct agents *agents = tc_allocate(sizeof(*agents) + count * sizeof(struct member), err);
	int failed = 0;

	if (!agents) {
		if (local)
			local->ops->free(local);
		return NULL;
	}
	*agents = (struct agents){
		.destination = { &ops, epoll_create1(EPOLL_CLOEXEC), -1, .can_reopen_sink = true,
				 .patient = true },
		.local = local,
		.plan = plan,
		.log = log,
		.saved = saved,
		.context = context,
		.count = count,
	};
	for (size_t i = 0; i < count && !failed; i++)
		failed = find_machine(agents, i, err);
	if (failed) {
		free_agents(&agents->destination);
		return NULL;
	}
	prefer_tsc(agents, plan);
	return &agents->destination;
}
