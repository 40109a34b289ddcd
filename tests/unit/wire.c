#include <setjmp.h>
#include <stdarg.h>

#include "ring/builder.h"
#include "wire/pages.h"
#include "wire/setup.h"

#include <cmocka.h>

#define PAGE 4096
#define RECORD 12

static struct tc_error err;

static void assert_bytes(const struct tc_buf *got, const char *wanted, size_t size)
{
	assert_int_equal(got->size, size);
	assert_memory_equal(got->data, wanted, size);
}

/* As captured between upstream's client and server. */
static void set_up_messages_are_upstreams(void **state)
{
	static const char tinit[] = "\0\0\0\x1c\0\0\0\1\0\0\0\x0c\0\0\0\2\0\0\x10\0\0\0\0\1tcp";
	static const char rinit[] = "\0\0\0\x1a\0\0\0\2\0\0\0\4\0\0\0\2"
				    "1500\0"
				    "1501";
	const struct tc_wire_setup setup = { 2, PAGE, TC_CARRIER_TCP, .ports = { 1500, 1501 } };
	TC_AUTO_BUF struct tc_buf out = { 0 };

	assert_int_equal(tc_tinit_encode(TC_PROTOCOL_3, &setup, &out, &err), 0);
	assert_bytes(&out, tinit, sizeof(tinit));
	out.size = 0;
	assert_int_equal(tc_rinit_encode(TC_PROTOCOL_3, &setup, &out, &err), 0);
	assert_bytes(&out, rinit, sizeof(rinit));
	out.size = 0;
	assert_int_equal(tc_rinit_encode(TC_PROTOCOL_2, &setup, &out, &err), 0);
	assert_int_equal(out.size, 1036);
	(void)state;
}

static void the_most_cpus_and_the_terms_fit_one_rinit(void **state)
{
	struct tc_wire_setup sent = { TC_WIRE_MAX_CPUS,
				      .terms = { 1, 3, 99, 7, "zstd", "x86-tsc" } };

	for (uint32_t cpu = 0; cpu < sent.cpus; cpu++)
		sent.ports[cpu] = 60000 + cpu;
	for (enum tc_protocol protocol = TC_PROTOCOL_2; protocol <= TC_PROTOCOL_3; protocol++) {
		TC_AUTO_BUF struct tc_buf out = { 0 };
		struct tc_wire_setup got = { sent.cpus };
		struct tc_message message;

		assert_int_equal(tc_rinit_encode(protocol, &sent, &out, &err), 0);
		assert_int_equal(tc_message_decode(protocol, out.data, out.size, &message, &err),
				 0);
		assert_int_equal(tc_rinit_decode(protocol, &message, &got, &err), 0);
		assert_memory_equal(got.ports, sent.ports, sizeof(sent.ports));
		assert_int_equal(got.terms.token, 99);
		assert_string_equal(got.terms.clock, "x86-tsc");
	}
	(void)state;
}

static void filler_after_protocol_2_data_is_dropped(void **state)
{
	static const char data[] = "\0\0\0\x11\0\0\0\6\0\0\0\2abXXX";
	struct tc_message message;

	assert_int_equal(tc_message_decode(TC_PROTOCOL_2, data, 17, &message, &err), 0);
	assert_int_equal(message.rest.size, 2);
	assert_int_equal(tc_message_decode(TC_PROTOCOL_2, data, 13, &message, &err), -1);
	assert_string_equal(err.message, "SEND_DATA is too short");
	(void)state;
}

/* Fills a datagram to its last byte with numbered records, and gives the next number. */
static uint32_t send_full_page(struct tc_sequence *sender, uint32_t number, uint8_t *datagram)
{
	struct tc_page_builder builder;

	tc_page_builder_start(&builder, &sender->layout, datagram, 0);
	while (tc_page_builder_add(&builder, number, (uint32_t[RECORD / 4]){ number }, RECORD))
		number++;
	tc_page_builder_end(&builder);
	tc_sequence_send(sender, datagram, datagram + PAGE);
	return number;
}

/* The records' numbers must run on from NEXT, across the losses that the pages mark. */
static uint32_t follow(const struct tc_page_layout *layout, const struct tc_buf *pages,
		       uint32_t next)
{
	for (size_t at = 0; at < pages->size; at += PAGE) {
		struct tc_page_record record;
		struct tc_page_walk walk;

		tc_page_walk_start(&walk, layout, pages->data + at);
		assert_true(walk.lost >= 0);
		for (next += (uint32_t)walk.lost; tc_page_next(&walk, &record); next++) {
			assert_int_equal(record.time, next);
			assert_memory_equal(record.data, &next, sizeof(next));
		}
	}
	return next;
}

static void lost_datagrams_are_marked_exactly_even_on_full_pages(void **state)
{
	srand(1);
	for (int kind = 0; kind < 4; kind++) {
		struct tc_sequence sender = { { PAGE, kind & 1 ? 4 : 8, kind & 2 }, 5 };
		struct tc_sequence receiver = sender;
		uint8_t datagram[PAGE + TC_TRAILER_SIZE];
		uint32_t sent = 0, accounted = 0, split = 0;

		for (int i = 0; i < 200; i++) {
			TC_AUTO_BUF struct tc_buf pages = { 0 };

			sent = send_full_page(&sender, sent, datagram);
			if (rand() % 3 == 0)
				continue;
			tc_sequence_receive(&receiver, datagram, &pages);
			tc_sequence_receive(&receiver, datagram, &pages);
			accounted = follow(&sender.layout, &pages, accounted);
			assert_int_equal(accounted, sent);
			split += pages.size > PAGE;
		}
		assert_true(split > 0 || sender.layout.long_size == 4);
	}
	(void)state;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(set_up_messages_are_upstreams),
		cmocka_unit_test(the_most_cpus_and_the_terms_fit_one_rinit),
		cmocka_unit_test(filler_after_protocol_2_data_is_dropped),
		cmocka_unit_test(lost_datagrams_are_marked_exactly_even_on_full_pages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
