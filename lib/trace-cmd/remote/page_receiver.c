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
	bool is_lent, awaits_mark;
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
	struct tc_page_receiver *receiver;

	if (check_size(cpus, page_size, err))
		return NULL;
	receiver = tc_allocate(sizeof(*receiver) + cpus * sizeof(struct inlet), err);
	if (!receiver)
		return NULL;
	receiver->cpus = cpus;
	receiver->page_size = page_size;
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		receiver->inlets[cpu].fd = -1;
	receiver->scratch = malloc(page_size + READ_SIZE);
	receiver->poller = epoll_create1(EPOLL_CLOEXEC);
	if (receiver->scratch && receiver->poller >= 0)
		return receiver;
	tc_error_set_errno(err, "cannot prepare to receive pages");
	tc_page_receiver_free(receiver);
	return NULL;
}

void tc_page_receiver_free(struct tc_page_receiver *receiver)
{
	if (!receiver)
		return;
	for (uint32_t cpu = 0; cpu < receiver->cpus; cpu++) {
		if (!receiver->inlets[cpu].is_lent)
			tc_close(&receiver->inlets[cpu].fd);
		tc_buf_free(&receiver->inlets[cpu].carry);
	}
	tc_store_free(receiver->store);
	tc_close(&receiver->poller);
	free(receiver->scratch);
	free(receiver);
}

static void close_inlet(struct tc_page_receiver *receiver, struct inlet *inlet)
{
	/* A forked process may hold the descriptor too, which would keep it in the set. */
	if (inlet->fd >= 0)
		epoll_ctl(receiver->poller, EPOLL_CTL_DEL, inlet->fd, NULL);
	if (inlet->is_lent)
		inlet->fd = -1;
	tc_close(&inlet->fd);
	inlet->is_lent = false;
	inlet->kind = INLET_CLOSED;
}

static int open_inlet(struct tc_page_receiver *receiver, uint32_t cpu, enum inlet_kind kind, int fd,
		      struct tc_error *err)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = cpu };
	struct inlet *inlet = &receiver->inlets[cpu];

	close_inlet(receiver, inlet);
	inlet->kind = kind;
	inlet->fd = fd;
	if (epoll_ctl(receiver->poller, EPOLL_CTL_ADD, fd, &event))
		return tc_fail_errno(err, "cannot watch the channel of CPU %u", cpu);
	return 0;
}

int tc_page_receiver_listen(struct tc_page_receiver *receiver, int control, int type,
			    uint32_t first_port, uint32_t *ports, struct tc_error *err)
{
	const enum inlet_kind kind = type == SOCK_DGRAM ? INLET_DATAGRAMS : INLET_LISTENER;
	struct tc_address local;

	if (tc_address_local(control, &local, err) ||
	    tc_address_peer(control, &receiver->peer, err))
		return -1;
	for (uint32_t cpu = 0, port = first_port; cpu < receiver->cpus; cpu++, port++) {
		const int fd = tc_listen_from(&local, type, &port, err);

		if (fd < 0 || open_inlet(receiver, cpu, kind, fd, err))
			return -1;
		ports[cpu] = port;
	}
	return 0;
}

int tc_page_receiver_add_stream(struct tc_page_receiver *receiver, uint32_t cpu, int fd,
				struct tc_error *err)
{
	return open_inlet(receiver, cpu, INLET_STREAM, fd, err);
}

int tc_page_receiver_add_fifo(struct tc_page_receiver *receiver, uint32_t cpu, int fd,
			      struct tc_error *err)
{
	return open_inlet(receiver, cpu, INLET_FIFO, fd, err);
}

int tc_page_receiver_lend_fifo(struct tc_page_receiver *receiver, uint32_t cpu, int fd,
			       struct tc_error *err)
{
	const int result = tc_page_receiver_add_fifo(receiver, cpu, fd, err);

	receiver->inlets[cpu].is_lent = true;
	return result;
}

int tc_page_receiver_flush(struct tc_page_receiver *receiver, const struct tc_timeouts *timeouts,
			   struct tc_error *err)
{
	/* QEMU may hold more, which it writes once there is room. */
	for (int wait = 0; tc_is_readable(receiver->poller, wait); wait = FLUSH_QUIET_MS) {
		if (tc_wait_for(receiver->poller, POLLIN, timeouts, err) < 0)
			return tc_context(err, "dropping stale pages");
		for (uint32_t cpu = 0; cpu < receiver->cpus; cpu++)
			if (read(receiver->inlets[cpu].fd, receiver->scratch, READ_SIZE) < 0 &&
			    errno != EAGAIN)
				return tc_fail_errno(err, "cannot read the FIFO of CPU %u", cpu);
	}
	return 0;
}

void tc_page_receiver_expect_token(struct tc_page_receiver *receiver, uint64_t token)
{
	receiver->has_token = true;
	receiver->token = token;
}

int tc_page_receiver_start(struct tc_page_receiver *receiver, struct tc_spool *spool,
			   const struct tc_metadata *meta, const struct tc_disk_limits *limits,
			   struct tc_error *err)
{
	const struct tc_sequence sequence = {
		{ receiver->page_size, tc_metadata_kernel_long_size(meta), meta->big_endian },
		receiver->token,
	};

	for (uint32_t cpu = 0; cpu < receiver->cpus; cpu++) {
		struct inlet *inlet = &receiver->inlets[cpu];

		inlet->sequence = sequence;
		inlet->awaits_mark = receiver->has_token && inlet->kind == INLET_FIFO;
	}
	receiver->store = tc_store_create(spool, receiver->cpus, receiver->page_size, limits, err);
	return receiver->store ? 0 : -1;
}

struct tc_store *tc_page_receiver_store(const struct tc_page_receiver *receiver)
{
	return receiver->store;
}

int tc_page_receiver_fd(const struct tc_page_receiver *receiver)
{
	return receiver->poller;
}

static int take_connection(struct tc_page_receiver *receiver, uint32_t cpu, struct tc_error *err)
{
	const int fd = tc_accept(receiver->inlets[cpu].fd, &receiver->peer, err);

	if (fd < 0)
		return err->code == EAGAIN ? 0 : -1;
	return open_inlet(receiver, cpu, INLET_STREAM, fd, err);
}

/* Where in the scratch space the pages start, or where what may be part of the mark does. */
static size_t pass_stale_bytes(const struct tc_page_receiver *receiver, struct inlet *inlet,
			       size_t size)
{
	uint8_t mark[TC_START_MARK_SIZE];
	const uint8_t *found;

	tc_start_mark(receiver->token, mark);
	found = memmem(receiver->scratch, size, mark, sizeof(mark));
	if (!found)
		return size - TC_MIN(size, sizeof(mark) - 1);
	inlet->awaits_mark = false;
	return (size_t)(found - receiver->scratch) + sizeof(mark);
}

static int take_bytes(struct tc_page_receiver *receiver, uint32_t cpu, struct tc_error *err)
{
	struct inlet *inlet = &receiver->inlets[cpu];
	const ssize_t count = read(inlet->fd, receiver->scratch + inlet->carry.size, READ_SIZE);
	size_t size, start, whole;

	if (count <= 0) {
		if (count == 0 || (errno != EAGAIN && errno != EINTR))
			close_inlet(receiver, inlet);
		return 0;
	}
	memcpy(receiver->scratch, tc_buf_text(&inlet->carry), inlet->carry.size);
	size = inlet->carry.size + (size_t)count;
	start = inlet->awaits_mark ? pass_stale_bytes(receiver, inlet, size) : 0;
	whole = (size - start) / receiver->page_size * receiver->page_size;
	inlet->bytes += whole;
	inlet->carry.size = 0;
	tc_buf_add(&inlet->carry, receiver->scratch + start + whole, size - start - whole);
	if (tc_buf_check(&inlet->carry, err))
		return -1;
	return tc_store_add(receiver->store, cpu, receiver->scratch + start, whole, err);
}

static void add_datagram(const struct tc_page_receiver *receiver, struct inlet *inlet, size_t size,
			 struct tc_buf *pages)
{
	if (!receiver->has_token && size % receiver->page_size == 0) {
		tc_buf_add(pages, receiver->scratch, size);
	} else if (receiver->has_token && size == receiver->page_size + TC_TRAILER_SIZE) {
		tc_sequence_receive(&inlet->sequence, receiver->scratch, pages);
		inlet->bytes = inlet->sequence.pages * receiver->page_size;
	}
}

static int take_datagrams(struct tc_page_receiver *receiver, uint32_t cpu, struct tc_error *err)
{
	struct inlet *inlet = &receiver->inlets[cpu];
	TC_AUTO_BUF struct tc_buf pages = { 0 };

	for (int i = 0; i < DATAGRAMS_PER_TURN; i++) {
		struct tc_address from = { .size = sizeof(from.v6) };
		const ssize_t size =
			recvfrom(inlet->fd, receiver->scratch, READ_SIZE, 0, &from.any, &from.size);

		if (size < 0)
			break;
		if (tc_address_same_host(&from, &receiver->peer))
			add_datagram(receiver, inlet, (size_t)size, &pages);
	}
	if (tc_buf_check(&pages, err))
		return -1;
	return tc_store_add(receiver->store, cpu, pages.data, pages.size, err);
}

static int take(struct tc_page_receiver *receiver, uint32_t cpu, struct tc_error *err)
{
	if (receiver->inlets[cpu].kind == INLET_LISTENER)
		return take_connection(receiver, cpu, err);
	if (receiver->inlets[cpu].kind == INLET_DATAGRAMS)
		return take_datagrams(receiver, cpu, err);
	return take_bytes(receiver, cpu, err);
}

int tc_page_receiver_pump(struct tc_page_receiver *receiver, struct tc_error *err)
{
	struct epoll_event ready[INLETS_PER_PUMP];
	const int count = epoll_wait(receiver->poller, ready, INLETS_PER_PUMP, 0);

	for (int i = 0; i < count; i++)
		if (take(receiver, ready[i].data.u32, err))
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
static enum prospect counted_prospect(const struct tc_page_receiver *receiver,
				      const struct tc_ending *ending, struct tc_error *missing)
{
	enum prospect prospect = PROSPECT_NONE;

	for (size_t i = 0; i < ending->cpu_count; i++) {
		const struct tc_cpu_ending *sent = &ending->cpus[i];
		const struct inlet *inlet = &receiver->inlets[sent->cpu];

		if (inlet->bytes >= sent->bytes - sent->bytes % receiver->page_size)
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

static enum prospect uncounted_prospect(const struct tc_page_receiver *receiver,
					struct tc_error *missing)
{
	enum prospect prospect = PROSPECT_NONE;

	for (uint32_t cpu = 0; cpu < receiver->cpus; cpu++) {
		const struct inlet *inlet = &receiver->inlets[cpu];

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

int tc_page_receiver_drain(struct tc_page_receiver *receiver, const struct tc_ending *ending,
			   const struct tc_timeouts *timeouts, struct tc_error *err)
{
	struct tc_timeouts limit = *timeouts;

	for (;;) {
		struct tc_error missing = { 0 }, ended;
		const enum prospect prospect = ending ? counted_prospect(receiver, ending, &missing)
						      : uncounted_prospect(receiver, &missing);

		limit.timeout_ms = prospect == PROSPECT_OWED && !limit.deadline_ns
					   ? timeouts->timeout_ms
					   : QUIET_MS;
		if (prospect != PROSPECT_NONE &&
		    tc_wait_for(receiver->poller, POLLIN, &limit, &ended) > 0) {
			if (tc_page_receiver_pump(receiver, err))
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
