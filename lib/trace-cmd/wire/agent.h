/* TRACE_REQ, TRACE_PROXY and TRACE_RESP: how a recording is asked of an agent. */
#pragma once

#include "base/array.h"
#include "wire/setup.h"

#define TC_AGENT_PORT 823
#define TC_AGENT_PAGE_PORT "trace-pipe-cpu%u"
#define TC_SYNC_NAME_SIZE 16

/* The ways to compare clocks, as bits. */
enum tc_sync_method {
	TC_SYNC_NONE,
	TC_SYNC_PTP,
	TC_SYNC_KVM,
};

const char *tc_sync_name(enum tc_sync_method method);
/* Appends the name, padded to TC_SYNC_NAME_SIZE. */
void tc_sync_add_name(enum tc_sync_method method, struct tc_buf *out);

struct tc_trace_request {
	bool fifos;
	uint64_t trace_id;
	uint32_t proxy_cpus; /* not 0: the requester is a guest of the agent's, with so many CPUs */
	unsigned sync_methods;
	struct tc_strings arguments;
	struct tc_terms terms;
};

struct tc_trace_response {
	bool fifos;
	uint64_t trace_id;
	enum tc_sync_method sync_method;
	uint32_t sync_port;
};

/* The encoders append one whole message. Free the arguments after decoding, whatever its result. */
int tc_request_encode(const struct tc_trace_request *request, struct tc_buf *out,
		      struct tc_error *err);
int tc_request_decode(struct tc_message *message, struct tc_trace_request *request,
		      struct tc_error *err);
int tc_response_encode(const struct tc_trace_response *response, const struct tc_wire_setup *setup,
		       struct tc_buf *out, struct tc_error *err);
int tc_response_decode(struct tc_message *message, struct tc_trace_response *response,
		       struct tc_wire_setup *setup, struct tc_error *err);
