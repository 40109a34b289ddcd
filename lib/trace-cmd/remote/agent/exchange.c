#include "remote/agent/exchange.h"

#include <poll.h>
#include <sched.h>

#include "base/io.h"
#include "timesync/bracket.h"

enum {
	CONTROL_PROBE = 1,
	CONTROL_STOP
};
enum {
	KVM_REQUEST = 1,
	KVM_RESPONSE
};
enum {
	PTP_START = 1,
	PTP_PROBE,
	PTP_PROBES,
	PTP_OFFSET,
	PTP_END
};

#define PTP_FASTEST_BY_TRACE_CLOCK 3
#define PTP_SLOTS 678
#define PTP_SLOT_SIZE 12
#define PTP_OUR_PROBES 32
#define KVM_PAYLOAD_SIZE 32

static int send_step(struct tc_exchange *exchange, enum tc_sync_method method, uint32_t id,
		     const struct tc_buf *payload, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf fixed = { 0 };

	tc_sync_add_name(method, &fixed);
	tc_add_be32(&fixed, id);
	return tc_channel_send(&exchange->channel, TC_MESSAGE_TIME_SYNC, &fixed, payload, err);
}

static int send_numbers(struct tc_exchange *exchange, enum tc_sync_method method, uint32_t id,
			const uint64_t *numbers, size_t count, size_t size, bool big_endian,
			struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };

	for (size_t i = 0; i < count; i++)
		tc_buf_add_integer(&payload, numbers[i], size, big_endian);
	return send_step(exchange, method, id, &payload, err);
}

/* Gives the step's id. Only ptp's payloads are big-endian, not in the machines' own order. */
static int receive_step(struct tc_exchange *exchange, enum tc_sync_method method,
			struct tc_cursor *payload, struct tc_error *err)
{
	struct tc_message message;
	const char *name;

	if (tc_channel_expect(&exchange->channel, TC_MESSAGE_TIME_SYNC, &message, err))
		return -1;
	name = tc_cursor_bytes(&message.fixed, TC_SYNC_NAME_SIZE);
	if (strncmp(name, tc_sync_name(method), TC_SYNC_NAME_SIZE) != 0)
		return tc_fail(err, EPROTO, "a step of '%.16s' came in place of one of '%s'", name,
			       tc_sync_name(method));
	*payload = message.rest;
	payload->big_endian = method == TC_SYNC_PTP || TC_HOST_BIG_ENDIAN;
	return (int)(tc_cursor_u32(&message.fixed) & INT32_MAX);
}

static int expect_step(struct tc_exchange *exchange, int wanted, struct tc_cursor *payload,
		       struct tc_error *err)
{
	const int id = receive_step(exchange, exchange->method, payload, err);

	if (id >= 0 && id != wanted)
		return tc_fail(err, EPROTO, "step %d came in place of step %d", id, wanted);
	return id < 0 ? -1 : 0;
}

static int measure_kvm(struct tc_exchange *exchange, uint32_t cpu, struct tc_shift_sample *sample,
		       struct tc_error *err)
{
	struct tc_cursor payload;
	struct tc_vcpu_tsc tsc;

	if (expect_step(exchange, KVM_REQUEST, &payload, err) ||
	    tc_vcpus_tsc(exchange->vcpus, cpu, &tsc, err))
		return -1;
	*sample = tc_vcpu_sample(&tsc, tc_tsc_read());
	sample->time = tc_cursor_u64(&payload);
	return send_numbers(exchange, TC_SYNC_KVM, KVM_RESPONSE,
			    (uint64_t[]){ sample->time, (uint64_t)sample->offset, sample->scaling,
					  sample->fraction_bits },
			    4, 8, TC_HOST_BIG_ENDIAN, err);
}

static int answer_kvm(struct tc_exchange *exchange, struct tc_error *err)
{
	uint64_t numbers[KVM_PAYLOAD_SIZE / 8] = { 0 };
	struct tc_cursor payload;

	if (tc_now_read(&exchange->now, &numbers[0], err) ||
	    send_numbers(exchange, TC_SYNC_KVM, KVM_REQUEST, numbers, TC_COUNT(numbers), 8,
			 TC_HOST_BIG_ENDIAN, err))
		return -1;
	return expect_step(exchange, KVM_RESPONSE, &payload, err);
}

static int send_ptp_words(struct tc_exchange *exchange, uint32_t id, const uint64_t *words,
			  size_t count, struct tc_error *err)
{
	return send_numbers(exchange, TC_SYNC_PTP, id, words, count, 4, true, err);
}

/*
 * Echoes each probe, and appends to SLOTS when it came. The time between two is a round trip, and
 * half of the quickest bounds the guest's ERROR.
 */
static int echo_probes(struct tc_exchange *exchange, struct tc_buf *slots, uint64_t *error,
		       struct tc_error *err)
{
	uint64_t previous = 0;

	*error = 0;
	for (size_t count = 0; count <= PTP_SLOTS; count++) {
		struct tc_cursor payload;
		const int id = receive_step(exchange, TC_SYNC_PTP, &payload, err);
		uint64_t time, counter;

		if (id == PTP_END)
			return 0;
		if (id < 0 || tc_now_read(&exchange->now, &time, err))
			return -1;
		if (count == 1 || (time - previous) / 2 < *error)
			*error = (time - previous) / 2;
		previous = time;
		counter = tc_cursor_u32(&payload);
		if (send_ptp_words(exchange, PTP_PROBE, &counter, 1, err))
			return -1;
		tc_add_be64(slots, time);
		tc_add_be32(slots, (uint32_t)counter);
	}
	return tc_fail(err, EPROTO, "the probes do not end");
}

static int await_ptp_start(struct tc_exchange *exchange, struct tc_cursor *payload,
			   struct tc_error *err)
{
	const uint64_t since = tc_monotonic_ns();

	if (expect_step(exchange, PTP_START, payload, err))
		return -1;
	if (tc_monotonic_ns() - since <= exchange->longest_wait_ns)
		return 0;
	exchange->longest_wait_ns = tc_monotonic_ns() - since;
	return tc_now_read(&exchange->now, &exchange->answered_at, err);
}

static int measure_ptp(struct tc_exchange *exchange, struct tc_shift_sample *sample,
		       struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf slots = { 0 }, probes = { 0 };
	struct tc_cursor payload;
	uint64_t start[2];

	if (await_ptp_start(exchange, &payload, err))
		return -1;
	start[0] = tc_cursor_u32(&payload);
	start[1] = tc_cursor_u32(&payload);
	if (send_ptp_words(exchange, PTP_START, start, 2, err) ||
	    echo_probes(exchange, &slots, &sample->error, err))
		return -1;
	tc_add_be32(&probes, (uint32_t)start[0]);
	tc_add_be32(&probes, (uint32_t)(slots.size / PTP_SLOT_SIZE));
	tc_buf_add(&probes, slots.data, slots.size);
	tc_buf_fill(&probes, '\0', PTP_SLOTS * PTP_SLOT_SIZE - slots.size);
	if (send_step(exchange, TC_SYNC_PTP, PTP_PROBES, &probes, err) ||
	    expect_step(exchange, PTP_OFFSET, &payload, err))
		return -1;
	sample->scaling = 1;
	sample->time = tc_cursor_u64(&payload);
	sample->offset = (int64_t)tc_cursor_u64(&payload);
	return tc_wire_check(&payload, "the offset", err);
}

static int answer_ptp(struct tc_exchange *exchange, struct tc_error *err)
{
	const uint64_t start[] = { ++exchange->series, PTP_FASTEST_BY_TRACE_CLOCK };
	uint64_t sent[PTP_OUR_PROBES], received[PTP_OUR_PROBES];
	struct tc_bracket bracket = { 0 };
	struct tc_cursor payload;

	if (send_ptp_words(exchange, PTP_START, start, 2, err) ||
	    expect_step(exchange, PTP_START, &payload, err))
		return -1;
	for (uint64_t i = 0; i < PTP_OUR_PROBES; i++)
		if (tc_now_read(&exchange->now, &sent[i], err) ||
		    send_ptp_words(exchange, PTP_PROBE, &(uint64_t){ i + 1 }, 1, err) ||
		    expect_step(exchange, PTP_PROBE, &payload, err) ||
		    tc_now_read(&exchange->now, &received[i], err))
			return -1;
	if (send_step(exchange, TC_SYNC_PTP, PTP_END, NULL, err) ||
	    expect_step(exchange, PTP_PROBES, &payload, err))
		return -1;
	tc_cursor_u32(&payload);
	for (uint32_t left = tc_cursor_u32(&payload); left && !payload.overrun; left--) {
		const uint64_t time = tc_cursor_u64(&payload);
		const uint32_t i = tc_cursor_u32(&payload) - 1;

		if (time && i < PTP_OUR_PROBES)
			tc_bracket_add(&bracket, sent[i], time, received[i]);
	}
	return send_numbers(
		exchange, TC_SYNC_PTP, PTP_OFFSET,
		(uint64_t[]){ tc_bracket_time(&bracket), (uint64_t)tc_bracket_offset(&bracket) }, 2,
		8, true, err);
}

int tc_exchange_measure(struct tc_exchange *exchange, uint32_t cpu, struct tc_shift_sample *sample,
			struct tc_error *err)
{
	if (send_numbers(exchange, TC_SYNC_NONE, CONTROL_PROBE, &(uint64_t){ cpu }, 1, 2,
			 TC_HOST_BIG_ENDIAN, err))
		return -1;
	return exchange->method == TC_SYNC_KVM ? measure_kvm(exchange, cpu, sample, err)
					       : measure_ptp(exchange, sample, err);
}

int tc_exchange_stop(struct tc_exchange *exchange, struct tc_error *err)
{
	return send_step(exchange, TC_SYNC_NONE, CONTROL_STOP, NULL, err);
}

/* A CPU that is offline is measured on whichever this process is on. */
static void move_to(uint16_t cpu)
{
	cpu_set_t only[TC_MAX_CPUS / CPU_SETSIZE] = { 0 };

	CPU_SET_S(cpu, sizeof(only), only);
	sched_setaffinity(0, sizeof(only), only);
}

int tc_exchange_answer(struct tc_exchange *exchange, struct tc_error *err)
{
	const struct tc_link *link = &exchange->channel.link;
	/* The next round may be as far off as the end of the recording. */
	const struct tc_timeouts between_rounds = { TC_FOREVER, link->timeouts.stop_fd };

	for (struct tc_cursor payload;;) {
		int id;

		if (!tc_channel_pending(&exchange->channel) &&
		    tc_wait_for(link->fd, POLLIN, &between_rounds, err) < 0)
			return -1;
		id = receive_step(exchange, TC_SYNC_NONE, &payload, err);
		if (id != CONTROL_PROBE)
			return id < 0 ? -1 : 0;
		move_to(tc_cursor_u16(&payload));
		if (exchange->method == TC_SYNC_KVM ? answer_kvm(exchange, err)
						    : answer_ptp(exchange, err))
			return -1;
	}
}
