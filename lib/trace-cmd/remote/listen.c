#include "remote/listen.h"

#include "base/text.h"
#include "remote/confine.h"
#include "remote/server_session.h"

#define LONGEST_WORD 32
#define MAX_VERSION_OFFERS 4
#define V1_MAX_OPTIONS 16
#define V1_HEAD_QUIET_MS 50

/* Opening them may take root's rights, which end here: the metadata and the pages come next. */
static int open_ports(struct tc_server_session *session, uint32_t first_port, struct tc_error *err)
{
	struct tc_wire_setup *setup = &session->setup;
	const int control = session->channel->link.fd;
	struct tc_address local;

	if (tc_address_local(control, &local, err))
		return -1;
	if (local.any.sa_family == AF_VSOCK)
		setup->carrier = TC_CARRIER_VSOCK;
	else if (setup->carrier == TC_CARRIER_VSOCK)
		return tc_fail(err, EPROTO, "the client asks for vsock, but came over TCP");
	if (setup->carrier != TC_CARRIER_UDP)
		tc_log(session->server->log, TC_LOG_INFO, "Using %s for live connection",
		       setup->carrier == TC_CARRIER_TCP ? "TCP" : "vsocket");
	else if (!setup->terms.version)
		tc_warn(session->server->log,
			"%s sends by UDP, and pages lost on the way cannot be counted: give its "
			"record -t",
			session->name);
	if (tc_page_receiver_listen(session->receiver, control,
				    setup->carrier == TC_CARRIER_UDP ? SOCK_DGRAM : SOCK_STREAM,
				    first_port, setup->ports, err))
		return -1;
	return tc_confine(session->server, err);
}

static int parse_number(const char *word, uint32_t *number, struct tc_error *err)
{
	uint64_t value;

	if (!word)
		return -1;
	if (!tc_parse_unsigned(word, 10, &value) || value > UINT32_MAX)
		return tc_fail(err, EPROTO, "the client does not speak a trace-cmd protocol");
	*number = (uint32_t)value;
	return 0;
}

static int read_number(struct tc_link *link, uint32_t *number, struct tc_error *err)
{
	return parse_number(tc_link_word(link, LONGEST_WORD, err), number, err);
}

/* Sets the channel's protocol. The first word of protocol 1 is already the count of CPUs. */
static int agree_on_protocol(struct tc_server_session *session, struct tc_error *err)
{
	struct tc_channel *channel = session->channel;
	struct tc_link *link = &channel->link;
	char unknown[LONGEST_WORD + 1] = "";

	if (tc_link_write(link, TC_GREETING, strlen(TC_GREETING), err))
		return -1;
	for (int offers = 0; offers < MAX_VERSION_OFFERS; offers++) {
		const char *word = tc_link_word(link, LONGEST_WORD, err);
		bool second, known;

		channel->protocol = TC_PROTOCOL_1;
		if (!word || !tc_starts_with(word, TC_VERSION_PREFIX))
			return parse_number(word, &session->setup.cpus, err);
		if (strcmp(word, unknown) == 0)
			break;
		second = strcmp(word, TC_VERSION_PREFIX "2") == 0;
		known = second || strcmp(word, TC_VERSION_PREFIX "3") == 0;
		memcpy(unknown, word, strlen(word) + 1);
		if (tc_link_write(link, second ? "V2" : "V3", sizeof("V3"), err))
			return -1;
		if (!known)
			continue;
		channel->protocol = second ? TC_PROTOCOL_2 : TC_PROTOCOL_3;
		if (tc_link_expect(link, second ? TC_MAGIC_2 : TC_MAGIC_3, sizeof(TC_MAGIC_3), err))
			return -1;
		return tc_link_write(link, TC_MAGIC_ACCEPTED, strlen(TC_MAGIC_ACCEPTED), err);
	}
	return tc_fail(err, EPROTO, "the client insists on the unknown protocol '%s'",
		       unknown + strlen("-1"));
}

static int read_v1_setup(struct tc_link *link, struct tc_wire_setup *setup, struct tc_error *err)
{
	uint32_t options, size;

	if (read_number(link, &setup->page_size, err) || read_number(link, &options, err))
		return -1;
	while (options--) {
		if (read_number(link, &size, err))
			return -1;
		if (size != sizeof(TC_V1_TCP_OPTION) || options >= V1_MAX_OPTIONS)
			return tc_fail(err, EPROTO, "the client sent an unknown option");
		if (tc_link_expect(link, TC_V1_TCP_OPTION, size, err))
			return -1;
		setup->carrier = TC_CARRIER_TCP;
	}
	return 0;
}

static int read_v1_head(struct tc_link *link, struct tc_buf *head, struct tc_error *err)
{
	if (tc_link_need(link, 1, err) ||
	    tc_add_metadata_bytes(head, tc_link_data(link), tc_link_available(link), err))
		return -1;
	tc_link_consume(link, tc_link_available(link));
	return 0;
}

/* Nothing marks the end of the metadata, so each pause is a time to see whether it is whole. */
static int await_v1_head(struct tc_server_session *session, struct tc_buf *head,
			 struct tc_error *err)
{
	struct tc_link *link = &session->channel->link;

	while (read_v1_head(link, head, err) == 0)
		if (!tc_is_readable(link->fd, V1_HEAD_QUIET_MS) &&
		    tc_server_session_take_head(session, head, err) == 0)
			return 0;
	if (err->code == EPIPE && head->size)
		return tc_server_session_take_head(session, head, err);
	return tc_context(err, "waiting for the metadata");
}

static int serve_v1(struct tc_server_session *session, uint32_t first_port, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf ports = { 0 }, head = { 0 };
	struct tc_link *link = &session->channel->link;
	struct tc_error ignored;
	size_t decoded;

	if (read_v1_setup(link, &session->setup, err) || tc_server_session_admit(session, err) ||
	    open_ports(session, first_port, err))
		return -1;
	tc_ports_encode(session->setup.ports, session->setup.cpus, ',', &ports);
	if (tc_channel_write(session->channel, &ports, err) || await_v1_head(session, &head, err) ||
	    tc_server_session_open_spool(session, err))
		return -1;
	/* The head may end before the task names, so they may yet come. */
	decoded = head.size;
	while (tc_server_session_collect(session, err) == 0 && read_v1_head(link, &head, err) == 0)
		;
	if (head.size > decoded)
		tc_server_session_take_head(session, &head, &ignored);
	return err->code == EPIPE ? 0 : -1;
}

static int receive(struct tc_server_session *session, uint32_t first_port, struct tc_error *err)
{
	if (agree_on_protocol(session, err))
		return tc_context(err, "in the handshake");
	if (session->channel->protocol == TC_PROTOCOL_1)
		return serve_v1(session, first_port, err);
	if (tc_server_session_greet(session, err) || open_ports(session, first_port, err))
		return -1;
	return tc_server_session_run(session, err);
}

static bool serve_client(const struct tc_server *server, int connection, const void *first_port)
{
	struct tc_server_session session;
	struct tc_channel channel;
	struct tc_error err = { 0 };
	struct tc_address peer;
	char host[TC_HOST_SIZE];
	bool stored;

	if (tc_address_peer(connection, &peer, &err))
		return true;
	tc_address_host(&peer, true, host);
	tc_channel_init(&channel, connection, TC_PROTOCOL_3, (struct tc_timeouts){ 0 });
	tc_server_session_init(&session, server, &channel, host, tc_address_port(&peer));
	tc_log(server->log, TC_LOG_INFO, "Connected with %s", session.name);
	stored = tc_server_session_end(
		&session, receive(&session, *(const uint32_t *)first_port, &err) ? &err : NULL);
	tc_channel_close(&channel);
	return stored;
}

int tc_listen_serve(const struct tc_server *server, int listener, uint32_t first_port,
		    struct tc_error *err)
{
	return tc_server_run(server, listener, serve_client, &first_port, err);
}
