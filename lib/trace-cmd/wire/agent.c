#include "wire/agent.h"

#define FLAG_FIFOS 1

enum {
	PARAMETER_ARGUMENTS,
	PARAMETER_SYNC_METHODS,
	PARAMETER_TERMS = 0x7463,
};

const char *tc_sync_name(enum tc_sync_method method)
{
	return method == TC_SYNC_KVM ? "kvm" : method == TC_SYNC_PTP ? "ptp" : "none";
}

void tc_sync_add_name(enum tc_sync_method method, struct tc_buf *out)
{
	tc_buf_add_text(out, tc_sync_name(method));
	tc_buf_fill(out, '\0', TC_SYNC_NAME_SIZE - strlen(tc_sync_name(method)));
}

static enum tc_sync_method method_named(const char *name)
{
	for (enum tc_sync_method method = TC_SYNC_PTP; method <= TC_SYNC_KVM; method++)
		if (strncmp(name, tc_sync_name(method), TC_SYNC_NAME_SIZE) == 0)
			return method;
	return TC_SYNC_NONE;
}

/* Leaves VALUE empty. An empty one is not sent. */
static void move_parameter(uint32_t id, struct tc_buf *value, struct tc_buf *out)
{
	if (value->size) {
		tc_add_be32(out, id);
		tc_add_sized(out, value);
	}
	value->size = 0;
}

int tc_request_encode(const struct tc_trace_request *request, struct tc_buf *out,
		      struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf fixed = { 0 }, rest = { 0 }, value = { 0 };

	tc_add_be32(&fixed, request->fifos ? FLAG_FIFOS : 0);
	tc_add_be32(&fixed, 0);
	tc_add_be64(&fixed, request->trace_id);
	if (request->proxy_cpus) {
		tc_add_be32(&fixed, request->proxy_cpus);
		tc_add_be32(&fixed, 0);
	}
	tc_add_be32(&value, (uint32_t)request->arguments.count);
	for (size_t i = 0; i < request->arguments.count; i++)
		tc_buf_add_string(&value, request->arguments.items[i]);
	move_parameter(PARAMETER_ARGUMENTS, &value, &rest);
	for (enum tc_sync_method method = TC_SYNC_KVM; method; method--)
		if (request->sync_methods & method)
			tc_buf_add_string(&value, tc_sync_name(method));
	if (value.size)
		tc_buf_add_char(&value, '\0');
	move_parameter(PARAMETER_SYNC_METHODS, &value, &rest);
	tc_terms_encode(&request->terms, &value);
	move_parameter(PARAMETER_TERMS, &value, &rest);
	return tc_message_encode(TC_PROTOCOL_3,
				 request->proxy_cpus ? TC_MESSAGE_TRACE_PROXY
						     : TC_MESSAGE_TRACE_REQUEST,
				 &fixed, &rest, out, err);
}

static int decode_parameter(uint32_t id, struct tc_cursor *value, struct tc_trace_request *request,
			    struct tc_error *err)
{
	if (id == PARAMETER_TERMS)
		tc_terms_decode(value, &request->terms);
	while (id == PARAMETER_SYNC_METHODS && tc_cursor_left(value))
		request->sync_methods |= method_named(tc_cursor_string(value));
	if (id != PARAMETER_ARGUMENTS)
		return 0;
	for (uint32_t left = tc_cursor_u32(value); left && !value->overrun; left--)
		if (tc_strings_add(&request->arguments, tc_cursor_string(value), err))
			return -1;
	return tc_wire_check(value, "the list of arguments", err);
}

int tc_request_decode(struct tc_message *message, struct tc_trace_request *request,
		      struct tc_error *err)
{
	const bool proxy = message->type == TC_MESSAGE_TRACE_PROXY;

	*request =
		(struct tc_trace_request){ .fifos = tc_cursor_u32(&message->fixed) & FLAG_FIFOS };
	if (!proxy && message->type != TC_MESSAGE_TRACE_REQUEST)
		return tc_fail(err, EPROTO, "%s is not a request", tc_message_name(message->type));
	tc_cursor_u32(&message->fixed);
	request->trace_id = tc_cursor_u64(&message->fixed);
	request->proxy_cpus = proxy ? tc_cursor_u32(&message->fixed) : 0;
	if (proxy && (!request->proxy_cpus || request->proxy_cpus > TC_WIRE_MAX_CPUS))
		return tc_fail(err, EPROTO, "a guest cannot have %u CPUs", request->proxy_cpus);
	while (tc_cursor_left(&message->rest)) {
		const uint32_t id = tc_cursor_u32(&message->rest);
		struct tc_cursor value = tc_take_sized(&message->rest);

		if (tc_wire_check(&message->rest, "the request", err) ||
		    decode_parameter(id, &value, request, err))
			return -1;
	}
	return 0;
}

int tc_response_encode(const struct tc_trace_response *response, const struct tc_wire_setup *setup,
		       struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf fixed = { 0 }, rest = { 0 };

	tc_add_be32(&fixed, response->fifos ? FLAG_FIFOS : 0);
	tc_add_be32(&fixed, setup->cpus);
	tc_add_be32(&fixed, setup->page_size);
	tc_add_be64(&fixed, response->trace_id);
	if (response->sync_method)
		tc_sync_add_name(response->sync_method, &fixed);
	else
		tc_buf_fill(&fixed, '\0', TC_SYNC_NAME_SIZE);
	tc_add_be32(&fixed, response->sync_port);
	tc_terms_encode(&setup->terms, &fixed);
	tc_ports_encode(setup->ports, setup->cpus, '\0', &rest);
	return tc_message_encode(TC_PROTOCOL_3, TC_MESSAGE_TRACE_RESPONSE, &fixed, &rest, out, err);
}

int tc_response_decode(struct tc_message *message, struct tc_trace_response *response,
		       struct tc_wire_setup *setup, struct tc_error *err)
{
	struct tc_cursor *fixed = &message->fixed;

	if (message->type != TC_MESSAGE_TRACE_RESPONSE)
		return tc_fail(err, EPROTO, "%s is not a response", tc_message_name(message->type));
	response->fifos = tc_cursor_u32(fixed) & FLAG_FIFOS;
	setup->cpus = tc_cursor_u32(fixed);
	setup->page_size = tc_cursor_u32(fixed);
	response->trace_id = tc_cursor_u64(fixed);
	response->sync_method = method_named(tc_cursor_bytes(fixed, TC_SYNC_NAME_SIZE));
	response->sync_port = tc_cursor_u32(fixed);
	tc_terms_decode(fixed, &setup->terms);
	if (setup->cpus > TC_WIRE_MAX_CPUS)
		return tc_fail(err, EPROTO, "the agent claims %u CPUs", setup->cpus);
	return tc_ports_decode(&message->rest, setup->ports, setup->cpus, err);
}
