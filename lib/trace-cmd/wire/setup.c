#include "wire/setup.h"

#include <stdio.h>

#define TERMS_MAGIC 0x74637874 /* "tcxt" */
#define V2_OPTION_SIZE 12
#define V2_OPTION_TCP 1
#define V2_PORT_SLOTS 256

static const char *const carrier_words[] = {
	[TC_CARRIER_TCP] = "tcp", [TC_CARRIER_VSOCK] = "vsock"
};

void tc_terms_encode(const struct tc_terms *terms, struct tc_buf *out)
{
	if (!terms->version)
		return;
	tc_add_be32(out, TERMS_MAGIC);
	tc_add_be32(out, terms->version);
	tc_add_be32(out, terms->features);
	tc_add_be64(out, terms->token);
	tc_add_be32(out, terms->file_version);
	tc_buf_add_string(out, terms->compression);
	tc_buf_add_string(out, terms->clock);
}

void tc_terms_decode(struct tc_cursor *cursor, struct tc_terms *terms)
{
	const bool present = tc_cursor_u32(cursor) == TERMS_MAGIC;

	terms->version = tc_cursor_u32(cursor);
	terms->features = tc_cursor_u32(cursor);
	terms->token = tc_cursor_u64(cursor);
	terms->file_version = tc_cursor_u32(cursor);
	snprintf(terms->compression, sizeof(terms->compression), "%s", tc_cursor_string(cursor));
	snprintf(terms->clock, sizeof(terms->clock), "%s", tc_cursor_string(cursor));
	if (!present || !terms->version || cursor->overrun)
		*terms = (struct tc_terms){ 0 };
}

int tc_tinit_encode(enum tc_protocol protocol, const struct tc_wire_setup *setup,
		    struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf fixed = { 0 }, rest = { 0 };
	const bool has_option = setup->carrier != TC_CARRIER_UDP;

	tc_add_be32(&fixed, setup->cpus);
	tc_add_be32(&fixed, setup->page_size);
	tc_add_be32(&fixed, has_option);
	if (has_option && protocol == TC_PROTOCOL_2) {
		tc_add_be32(&rest, V2_OPTION_SIZE);
		tc_add_be32(&rest, V2_OPTION_TCP);
		tc_add_be32(&rest, 0);
	} else if (has_option) {
		tc_buf_add_string(&rest, carrier_words[setup->carrier]);
	}
	tc_terms_encode(&setup->terms, protocol == TC_PROTOCOL_2 ? &rest : &fixed);
	return tc_message_encode(protocol, TC_MESSAGE_TINIT, &fixed, &rest, out, err);
}

static int decode_v2_option(struct tc_cursor *cursor, struct tc_wire_setup *setup,
			    struct tc_error *err)
{
	const uint32_t size = tc_cursor_u32(cursor), id = tc_cursor_u32(cursor);

	if (id != V2_OPTION_TCP || size < V2_OPTION_SIZE)
		return tc_fail(err, EPROTO, "TINIT has the unknown option %u", id);
	tc_cursor_bytes(cursor, size - 2 * sizeof(uint32_t));
	setup->carrier = TC_CARRIER_TCP;
	return 0;
}

static void decode_v3_option(struct tc_cursor *cursor, struct tc_wire_setup *setup)
{
	const char *word = tc_cursor_string(cursor);

	for (enum tc_carrier carrier = TC_CARRIER_TCP; carrier <= TC_CARRIER_VSOCK; carrier++)
		if (strcmp(word, carrier_words[carrier]) == 0)
			setup->carrier = carrier;
}

int tc_tinit_decode(enum tc_protocol protocol, struct tc_message *message,
		    struct tc_wire_setup *setup, struct tc_error *err)
{
	uint32_t options;

	setup->cpus = tc_cursor_u32(&message->fixed);
	setup->page_size = tc_cursor_u32(&message->fixed);
	setup->carrier = TC_CARRIER_UDP;
	options = tc_cursor_u32(&message->fixed);
	for (uint32_t i = 0; i < options && !message->rest.overrun; i++) {
		if (protocol != TC_PROTOCOL_2)
			decode_v3_option(&message->rest, setup);
		else if (decode_v2_option(&message->rest, setup, err))
			return -1;
	}
	if (tc_wire_check(&message->rest, "TINIT", err))
		return -1;
	tc_terms_decode(protocol == TC_PROTOCOL_2 ? &message->rest : &message->fixed,
			&setup->terms);
	return 0;
}

int tc_rinit_encode(enum tc_protocol protocol, const struct tc_wire_setup *setup,
		    struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf fixed = { 0 }, rest = { 0 };

	tc_add_be32(&fixed, setup->cpus);
	if (protocol == TC_PROTOCOL_2)
		for (uint32_t slot = 0; slot < TC_MAX(setup->cpus, V2_PORT_SLOTS); slot++)
			tc_add_be32(&rest, slot < setup->cpus ? setup->ports[slot] : 0);
	else
		tc_ports_encode(setup->ports, setup->cpus, '\0', &rest);
	tc_terms_encode(&setup->terms, protocol == TC_PROTOCOL_2 ? &rest : &fixed);
	return tc_message_encode(protocol, TC_MESSAGE_RINIT, &fixed, &rest, out, err);
}

int tc_rinit_decode(enum tc_protocol protocol, struct tc_message *message,
		    struct tc_wire_setup *setup, struct tc_error *err)
{
	const uint32_t cpus = tc_cursor_u32(&message->fixed);

	if (cpus != setup->cpus)
		return tc_fail(err, EPROTO, "RINIT is for %u CPUs, not %u", cpus, setup->cpus);
	if (protocol != TC_PROTOCOL_2) {
		tc_terms_decode(&message->fixed, &setup->terms);
		return tc_ports_decode(&message->rest, setup->ports, cpus, err);
	}
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		setup->ports[cpu] = tc_cursor_u32(&message->rest);
	if (tc_wire_check(&message->rest, "RINIT", err))
		return -1;
	tc_cursor_bytes(&message->rest, sizeof(uint32_t) * (TC_MAX(cpus, V2_PORT_SLOTS) - cpus));
	tc_terms_decode(&message->rest, &setup->terms);
	return 0;
}

void tc_ports_encode(const uint32_t *ports, uint32_t count, char separator, struct tc_buf *out)
{
	for (uint32_t i = 0; i < count; i++) {
		if (i)
			tc_buf_add_char(out, separator);
		tc_buf_printf(out, "%u", ports[i]);
	}
	tc_buf_add_char(out, '\0');
}

int tc_ports_decode(struct tc_cursor *cursor, uint32_t *ports, uint32_t count, struct tc_error *err)
{
	for (uint32_t i = 0; i < count; i++) {
		const size_t start = cursor->at;
		uint64_t port = 0;
		uint8_t c;

		while ((c = tc_cursor_u8(cursor)) >= '0' && c <= '9' && port <= UINT32_MAX)
			port = 10 * port + (c - '0');
		if (cursor->overrun || cursor->at == start + 1 || port > UINT32_MAX ||
		    (c && c != ','))
			return tc_fail(err, EPROTO, "the list of ports has none for CPU %u", i);
		ports[i] = (uint32_t)port;
	}
	return 0;
}
