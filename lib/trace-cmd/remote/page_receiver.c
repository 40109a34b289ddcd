#include "remote/page_receiver.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/epoll.h>

#include "base/io.h"
#include "wire/pages.h"

#define READ_SIZE TC_MIB
#define MAX_PAGE_MEMORY (256 * TC_MIB)
#define INLETS_PER_PUMP 64
#define DATAGRAMS_PER_TURN 64
#define QUIET_MS 1000
#define FLUSH_QUIET_MS 100

enum inlet_kind {
	INLET_CLOSED,
	INLET_LISTENER,
	INLET_STREAM,
	INLET_FIFO,
	INLET_DATAGRAMS,
};

/* One CPU's channel. */
struct inlet {
	enum inlet_kind kind;
	int fd;
	bool awaits_mark;
	uint64_t bytes;	     /* of the sender's pages that have arrived or been passed over */
	struct tc_buf carry; /* the start of a page, or of the mark */
	struct tc_sequence sequence;
};

struct tc_page_receiver {
	int poller;
	uint32_t cpus, page_size;
	struct tc_address peer;
	bool has_token;
	uint64_t token;
	struct tc_store *store;
	uint8_t *scratch; /* a page and READ_SIZE */
	struct inlet inlets[];
};

static int check_size(uint32_t cpus, uint32_t page_size, struct tc_error *err)
{
	if (!cpus || cpus > TC_MAX_CPUS)
		return tc_fail(err, EPROTO, "a machine cannot have %u CPUs", cpus);
	if (page_size < TC_MIN_PAGE_SIZE || page_size > TC_MAX_PAGE_SIZE ||
	    (page_size & (page_size - 1)))
		return tc_fail(err, EPROTO, "a page cannot have %u bytes", page_size);
	if ((uint64_t)cpus * page_size > MAX_PAGE_MEMORY)
		return tc_fail(err, EPROTO,
			       "a page of %u bytes for each of %u CPUs is over the limit of %u MiB",
			       page_size, cpus, (unsigned)(MAX_PAGE_MEMORY / TC_MIB));
	return 0;
}

struct tc_page_receiver *tc_page_receiver_create(uint32_t cpus, uint32_t page_size,
						 struct tc_error *err)
{
	struct tc_page_receiver *collector;

	if (check_size(cpus, page_size, err))
		return NULL;
	collector = tc_allocate(sizeof(*collector) + cpus * sizeof(struct inlet), err);
	if (!collector)
		return NULL;
	collector->cpus = cpus;
	collector->page_size = page_size;
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		collector->inlets[cpu].fd = -1;
	collector->scratch = malloc(page_size + READ_SIZE);
	collector->poller = epoll_create1(EPOLL_CLOEXEC);
	if (collector->scratch && collector->poller >= 0)
		return collector;
	tc_error_set_errno(err, "cannot prepare to receive pages");
	tc_page_receiver_free(collector);
	return NULL;
}

void tc_page_receiver_free(struct tc_page_receiver *collector)
{
	if (!collector)
		return;
	for (uint32_t cpu = 0; cpu < collector->cpus; cpu++) {
		tc_close(&collector->inlets[cpu].fd);
		tc_buf_free(&collector->inlets[cpu].carry);
	}
	tc_store_free(collector->store);
	tc_close(&collector->poller);
	free(collector->scratch);
	free(collector);
}

static void close_inlet(struct tc_page_receiver *collector, struct inlet *inlet)
{
	/* A forked process may hold the descriptor too, which would keep it in the set. */
	if (inlet->fd >= 0)
		epoll_ctl(collector->poller, EPOLL_CTL_DEL, inlet->fd, NULL);
	tc_close(&inlet->fd);
	inlet->kind = INLET_CLOSED;
}

static int open_inlet(struct tc_page_receiver *collector, uint32_t cpu, enum inlet_kind kind,
		      int fd, struct tc_error *err)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = cpu };
	struct inlet *inlet = &collector->inlets[cpu];

	close_inlet(collector, inlet);
	inlet->kind = kind;
	inlet->fd = fd;
	if (epoll_ctl(collector->poller, EPOLL_CTL_ADD, fd, &event))
		return tc_fail_errno(err, "cannot watch the channel of CPU %u", cpu);
	return 0;
}

int tc_page_receiver_listen(struct tc_page_receiver *collector, int control, int type,
			    uint32_t first_port, uint32_t *ports, struct tc_error *err)
{
	const enum inlet_kind kind = type == SOCK_DGRAM ? INLET_DATAGRAMS : INLET_LISTENER;
	struct tc_address local;

	if (tc_address_local(control, &local, err) ||
	    tc_address_peer(control, &collector->peer, err))
		return -1;
	for (uint32_t cpu = 0, port = first_port; cpu < collector->cpus; cpu++, port++) {
		const int fd = tc_listen_from(&local, type, &port, err);

		if (fd < 0 || open_inlet(collector, cpu, kind, fd, err))
			return -1;
		ports[cpu] = port;
	}
	return 0;
}

int tc_page_receiver_add_stream(struct tc_page_receiver *collector, uint32_t cpu, int fd,
				struct tc_error *err)
{
	return open_inlet(collector, cpu, INLET_STREAM, fd, err);
}

int tc_page_receiver_add_fifo(struct tc_page_receiver *collector, uint32_t cpu, int fd,
			      struct tc_error *err)
{
	return open_inlet(collector, cpu, INLET_FIFO, fd, err);
}

int tc_page_receiver_flush(struct tc_page_receiver *collector, const struct tc_timeouts *timeouts,
			   struct tc_error *err)
{
	/* QEMU may hold more, which it writes once there is room. */
	for (int wait = 0; tc_is_readable(collector->poller, wait); wait = FLUSH_QUIET_MS) {
		if (tc_wait_for(collector->poller, POLLIN, timeouts, err) < 0)
			return tc_context(err, "dropping stale pages");
		for (uint32_t cpu = 0; cpu < collector->cpus; cpu++)
			if (read(collector->inlets[cpu].fd, collector->scratch, READ_SIZE) < 0 &&
			    errno != EAGAIN)
				return tc_fail_errno(err, "cannot read the FIFO of CPU %u", cpu);
	}
	return 0;
}

void tc_page_receiver_expect_token(struct tc_page_receiver *collector, uint64_t token)
{
	collector->has_token = true;
	collector->token = token;
}

int tc_page_receiver_start(struct tc_page_receiver *collector, struct tc_spool *spool,
			   const struct tc_metadata *meta, const struct tc_disk_limits *limits,
			   struct tc_error *err)
{
	const struct tc_sequence sequence = {
		{ collector->page_size, tc_metadata_kernel_long_size(meta), meta->big_endian },
		collector->token,
	};

	for (uint32_t cpu = 0; cpu < collector->cpus; cpu++) {
		struct inlet *inlet = &collector->inlets[cpu];

		inlet->sequence = sequence;
		inlet->awaits_mark = collector->has_token && inlet->kind == INLET_FIFO;
	}
	collector->store =
		tc_store_create(spool, collector->cpus, collector->page_size, limits, err);
	return collector->store ? 0 : -1;
}

int tc_page_receiver_fd(const struct tc_page_receiver *collector)
{
	return collector->poller;
}

static int take_connection(struct tc_page_receiver *collector, uint32_t cpu, struct tc_error *err)
{
	const int fd = tc_accept(collector->inlets[cpu].fd, &collector->peer, err);

	if (fd < 0)
		return err->code == EAGAIN ? 0 : -1;
	return open_inlet(collector, cpu, INLET_STREAM, fd, err);
}

/* Where in the scratch space the pages start, or where what may be part of the mark does. */
static size_t pass_stale_bytes(const struct tc_page_receiver *collector, struct inlet *inlet,
			       size_t size)
{
	uint8_t mark[TC_START_MARK_SIZE];
	const uint8_t *found;

	tc_start_mark(collector->token, mark);
	found = memmem(collector->scratch, size, mark, sizeof(mark));
	if (!found)
		return size - TC_MIN(size, sizeof(mark) - 1);
	inlet->awaits_mark = false;
	return (size_t)(found - collector->scratch) + sizeof(mark);
}

static int take_bytes(struct tc_page_receiver *collector, uint32_t cpu, struct tc_error *err)
{
	struct inlet *inlet = &collector->inlets[cpu];
	const ssize_t count = read(inlet->fd, collector->scratch + inlet->carry.size, READ_SIZE);
	size_t size, start, whole;

	if (count <= 0) {
		if (count == 0 || (errno != EAGAIN && errno != EINTR))
			close_inlet(collector, inlet);
		return 0;
	}
	memcpy(collector->scratch, tc_buf_text(&inlet->carry), inlet->carry.size);
	size = inlet->carry.size + (size_t)count;
	start = inlet->awaits_mark ? pass_stale_bytes(collector, inlet, size) : 0;
	whole = (size - start) / collector->page_size * collector->page_size;
	inlet->bytes += whole;
	inlet->carry.size = 0;
	tc_buf_add(&inlet->carry, collector->scratch + start + whole, size - start - whole);
	if (tc_buf_check(&inlet->carry, err))
		return -1;
	return tc_store_add(collector->store, cpu, collector->scratch + start, whole, err);
}

static void add_datagram(const struct tc_page_receiver *collector, struct inlet *inlet, size_t size,
			 struct tc_buf *pages)
{
	if (!collector->has_token && size % collector->page_size == 0) {
		tc_buf_add(pages, collector->scratch, size);
	} else if (collector->has_token && size == collector->page_size + TC_TRAILER_SIZE) {
		tc_sequence_receive(&inlet->sequence, collector->scratch, pages);
		inlet->bytes = inlet->sequence.pages * collector->page_size;
	}
}

static int take_datagrams(struct tc_page_receiver *collector, uint32_t cpu, struct tc_error *err)
{
	struct inlet *inlet = &collector->inlets[cpu];
	TC_AUTO_BUF struct tc_buf pages = { 0 };

	for (int i = 0; i < DATAGRAMS_PER_TURN; i++) {
		struct tc_address from = { .size = sizeof(from.v6) };
		const ssize_t size = recvfrom(inlet->fd, collector->scratch, READ_SIZE, 0,
					      &from.any, &from.size);

		if (size < 0)
			break;
		if (tc_address_same_host(&from, &collector->peer))
			add_datagram(collector, inlet, (size_t)size, &pages);
	}
	if (tc_buf_check(&pages, err))
		return -1;
	return tc_store_add(collector->store, cpu, pages.data, pages.size, err);
}

static int take(struct tc_page_receiver *collector, uint32_t cpu, struct tc_error *err)
{
	if (collector->inlets[cpu].kind == INLET_LISTENER)
		return take_connection(collector, cpu, err);
	if (collector->inlets[cpu].kind == INLET_DATAGRAMS)
		return take_datagrams(collector, cpu, err);
	return take_bytes(collector, cpu, err);
}

int tc_page_receiver_pump(struct tc_page_receiver *collector, struct tc_error *err)
{
	struct epoll_event ready[INLETS_PER_PUMP];
	const int count = epoll_wait(collector->poller, ready, INLETS_PER_PUMP, 0);

	for (int i = 0; i < count; i++)
		if (take(collector, ready[i].data.u32, err))
			return -1;
	return 0;
}

/*
 * How long more pages are worth waiting for: the sender owes them, or may have sent them, or not.
 */
enum prospect {
	PROSPECT_NONE,
	PROSPECT_POSSIBLE,
	PROSPECT_OWED,
};

/* For PROSPECT_OWED, and for pages that can no longer come, MISSING says which. */
static enum prospect counted_prospect(const struct tc_page_receiver *collector,
				      const struct tc_ending *ending, struct tc_error *missing)
{
	enum prospect prospect = PROSPECT_NONE;

	for (size_t i = 0; i < ending->cpu_count; i++) {
		const struct tc_cpu_ending *sent = &ending->cpus[i];
		const struct inlet *inlet = &collector->inlets[sent->cpu];

		if (inlet->bytes >= sent->bytes - sent->bytes % collector->page_size)
			continue;
		if (inlet->kind == INLET_DATAGRAMS) {
			prospect = PROSPECT_POSSIBLE;
			continue;
		}
		tc_error_set(missing, EPIPE,
			     "only %" PRIu64 " of %" PRIu64 " bytes of CPU %u arrived",
			     inlet->bytes, sent->bytes, sent->cpu);
		if (inlet->kind != INLET_CLOSED)
			return PROSPECT_OWED;
	}
	return prospect;
}

static enum prospect uncounted_prospect(const struct tc_page_receiver *collector,
					struct tc_error *missing)
{
	enum prospect prospect = PROSPECT_NONE;

	for (uint32_t cpu = 0; cpu < collector->cpus; cpu++) {
		const struct inlet *inlet = &collector->inlets[cpu];

		if (inlet->kind == INLET_STREAM) {
			tc_error_set(missing, EPIPE, "the pages of CPU %u never ended", cpu);
			return PROSPECT_OWED;
		}
		if (inlet->carry.size && !inlet->awaits_mark)
			tc_error_set(missing, EPIPE, "the last page of CPU %u is incomplete", cpu);
		if (inlet->kind != INLET_CLOSED)
			prospect = PROSPECT_POSSIBLE;
	}
	return prospect;
}

int tc_page_receiver_drain(struct tc_page_receiver *collector, const struct tc_ending *ending,
			   const struct tc_timeouts *timeouts, struct tc_error *err)
{
	struct tc_timeouts limit = *timeouts;

	for (;;) {
		struct tc_error missing = { 0 }, ended;
		const enum prospect prospect =
			ending ? counted_prospect(collector, ending, &missing)
			       : uncounted_prospect(collector, &missing);

		limit.timeout_ms = prospect == PROSPECT_OWED && !limit.deadline_ns
					   ? timeouts->timeout_ms
					   : QUIET_MS;
		if (prospect != PROSPECT_NONE &&
		    tc_wait_for(collector->poller, POLLIN, &limit, &ended) > 0) {
			if (tc_page_receiver_pump(collector, err))
				return -1;
		} else if (prospect != PROSPECT_NONE && ended.code == ECANCELED) {
			/* After a stop, what is on its way still gets a moment. */
			limit.stop_fd = -1;
			limit.deadline_ns = tc_monotonic_ns() + QUIET_MS * TC_NS_PER_MS;
		} else {
			if (missing.code)
				*err = missing;
			return missing.code != 0;
		}
	}
}
