/* How a recording is agreed on: the words of the handshakes, then TINIT and RINIT. */
#pragma once

#include "wire/message.h"

/* Those that end in a NUL of their own are sent with their sizeof. */
#define TC_GREETING "tracecmd"
#define TC_VERSION_PREFIX "-1V"
#define TC_MAGIC_2 "677768\0"
#define TC_MAGIC_3 "766679\0"
#define TC_MAGIC_ACCEPTED "OK"
#define TC_V1_TCP_OPTION "TCP"

/* Two whole messages, which the ends of a virtio-serial port look for among stale bytes. */
#define TC_TCONNECT "\0\0\0\x08\0\0\0\x02"
#define TC_TCONNECT_SIZE 8
#define TC_RCONNECT "\0\0\0\x18\0\0\0\x03\0\0\0\x0ctracecmd-V2"
#define TC_RCONNECT_SIZE 24

#define TC_VIRT_CONTROL_PORT "agent-ctl-path"
#define TC_VIRT_PAGE_PORT "trace-path-cpu%u"

/* So many ports of five digits fit one RINIT. */
#define TC_WIRE_MAX_CPUS 1300

#define TC_EXTENSION_VERSION 1

enum {
	TC_FEATURE_HEARTBEAT = 1,
	TC_FEATURE_CLOCK_SYNC = 2,
	TC_FEATURE_KVM_OFFSETS = 4, /* the client traces with its TSC, and need not measure */
	TC_FEATURE_PING = 8,
	TC_FEATURE_INQUIRY = 16, /* no recording follows: the client only asks what it would get */
	TC_FEATURE_SYNTHETIC = 32, /* see remote/synthetic.h */
};

/* What a client offers in TINIT and a server accepts in RINIT, where other programs do not look. */
struct tc_terms {
	uint32_t version; /* 0: the other end does not know the extension */
	uint32_t features;
	uint64_t token; /* random, and names this recording */
	uint32_t file_version;
	char compression[16];
	char clock[32];
};

/* Terms of version 0 take no bytes, and bytes that are not terms give those. */
void tc_terms_encode(const struct tc_terms *terms, struct tc_buf *out);
void tc_terms_decode(struct tc_cursor *cursor, struct tc_terms *terms);

enum tc_carrier {
	TC_CARRIER_UDP, /* and virtio-serial, which names none */
	TC_CARRIER_TCP,
	TC_CARRIER_VSOCK,
};

struct tc_wire_setup {
	uint32_t cpus;
	uint32_t page_size;
	enum tc_carrier carrier;
	struct tc_terms terms;
	uint32_t ports[TC_WIRE_MAX_CPUS];
};

/* These append one whole message. */
int tc_tinit_encode(enum tc_protocol protocol, const struct tc_wire_setup *setup,
		    struct tc_buf *out, struct tc_error *err);
int tc_rinit_encode(enum tc_protocol protocol, const struct tc_wire_setup *setup,
		    struct tc_buf *out, struct tc_error *err);

/* Fills all but the ports. The numbers are as the client gave them. */
int tc_tinit_decode(enum tc_protocol protocol, struct tc_message *message,
		    struct tc_wire_setup *setup, struct tc_error *err);
/* Fills the ports of setup->cpus CPUs, and replaces the terms. */
int tc_rinit_decode(enum tc_protocol protocol, struct tc_message *message,
		    struct tc_wire_setup *setup, struct tc_error *err);

/* Ports in decimal, with SEPARATOR between them and a NUL at the end. */
void tc_ports_encode(const uint32_t *ports, uint32_t count, char separator, struct tc_buf *out);
int tc_ports_decode(struct tc_cursor *cursor, uint32_t *ports, uint32_t count,
		    struct tc_error *err);
