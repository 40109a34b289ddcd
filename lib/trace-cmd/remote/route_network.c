/* To `listen`, by TCP, UDP or vsock. */
#include <netinet/tcp.h>
#include <sys/uio.h>

#include "remote/route.h"
#include "transport/socket.h"

#define FIRST_TRY_MS 1000
#define LONGEST_VERSION 16
#define UNSENT_BYTES (256 * 1024)

static int open_link(const struct tc_client_options *options, struct tc_link *link,
		     const struct tc_timeouts *timeouts, struct tc_error *err)
{
	tc_link_init(link, tc_connect(&options->server, timeouts, err), link->timeouts);
	if (link->fd < 0 && err->code == ECONNREFUSED)
		return tc_hint(err, "Start 'trace-cmd listen -p %u' there.", options->server.port);
	return link->fd < 0 ? -1 : 0;
}

/* No signal can end this wait, so a slow server is left for later. */
static int check(const struct tc_client_options *options, struct tc_channel *channel,
		 struct tc_error *err)
{
	const struct tc_timeouts brief = { FIRST_TRY_MS, -1 };

	return open_link(options, &channel->link, &brief, err) && err->code != ETIMEDOUT ? -1 : 0;
}

static int dial(const struct tc_client_options *options, struct tc_link *link, struct tc_error *err)
{
	if (link->fd < 0 && open_link(options, link, &link->timeouts, err))
		return -1;
	if (tc_link_expect(link, TC_GREETING, strlen(TC_GREETING), err) == 0)
		return 0;
	if (err->code == EPIPE)
		tc_error_set_hint(err, "The server may not let this address in (listen --allow), "
				       "or may have all the clients that it takes. Its log tells.");
	return tc_context(err, "waiting for the greeting");
}

/* Gives the protocol that the server answers with. One of protocol 1 hangs up, or sends a NUL. */
static int offer(struct tc_link *link, enum tc_protocol protocol, struct tc_error *err)
{
	const char *word =
		protocol == TC_PROTOCOL_3 ? TC_VERSION_PREFIX "3" : TC_VERSION_PREFIX "2";
	const char *answer;

	if (tc_link_write(link, word, strlen(word) + 1, err))
		return -1;
	answer = tc_link_word(link, LONGEST_VERSION, err);
	if (answer ? !answer[0] : err->code == EPIPE)
		return TC_PROTOCOL_1;
	if (!answer)
		return tc_context(err, "agreeing on the protocol");
	if (strcmp(answer, "V2") == 0)
		return TC_PROTOCOL_2;
	if (strcmp(answer, "V3") == 0)
		return TC_PROTOCOL_3;
	return tc_fail(err, EPROTO, "the server speaks the unknown protocol '%s'", answer);
}

/* Each word goes in a write of its own, which is how old servers read them. */
static int send_number(struct tc_channel *channel, size_t number, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf word = { 0 };

	tc_buf_printf(&word, "%zu%c", number, '\0');
	return tc_channel_write(channel, &word, err);
}

static int agree_v1(struct tc_upload *upload, struct tc_error *err)
{
	struct tc_channel *channel = &upload->channel;
	struct tc_wire_setup *setup = &upload->setup;
	const bool tcp = setup->carrier != TC_CARRIER_UDP;
	struct tc_cursor ports;
	const char *list;

	if (send_number(channel, setup->cpus, err) || send_number(channel, setup->page_size, err) ||
	    send_number(channel, tcp, err))
		return -1;
	if (tcp && (send_number(channel, sizeof(TC_V1_TCP_OPTION), err) ||
		    tc_link_write(&channel->link, TC_V1_TCP_OPTION, sizeof(TC_V1_TCP_OPTION), err)))
		return -1;
	list = tc_link_word(&channel->link, TC_MESSAGE_MAX, err);
	if (!list)
		return tc_context(err, "waiting for the ports");
	ports = tc_cursor(list, strlen(list) + 1, true);
	return tc_ports_decode(&ports, setup->ports, setup->cpus, err);
}

static int connect_to_server(const struct tc_client_options *options, struct tc_upload *upload,
			     struct tc_error *err)
{
	struct tc_link *link = &upload->channel.link;
	int protocol;

	if (dial(options, link, err))
		return -1;
	protocol = offer(link, TC_PROTOCOL_3, err);
	if (protocol == TC_PROTOCOL_2)
		protocol = offer(link, TC_PROTOCOL_2, err);
	if (protocol < 0)
		return -1;
	upload->channel.protocol = (enum tc_protocol)protocol;
	if (protocol != TC_PROTOCOL_3)
		upload->setup.terms = (struct tc_terms){ 0 };
	if (protocol == TC_PROTOCOL_1) {
		tc_link_close(link);
		return dial(options, link, err) ? -1 : agree_v1(upload, err);
	}
	if (tc_link_write(link, protocol == TC_PROTOCOL_3 ? TC_MAGIC_3 : TC_MAGIC_2,
			  sizeof(TC_MAGIC_3), err) ||
	    tc_link_expect(link, TC_MAGIC_ACCEPTED, strlen(TC_MAGIC_ACCEPTED), err))
		return tc_context(err, "agreeing on the protocol");
	return tc_upload_agree(upload, err);
}

static int send_datagram(struct tc_sink *sink, const void *page, struct tc_error *err)
{
	struct tc_upload *upload = sink->context;
	uint8_t trailer[TC_TRAILER_SIZE];
	const struct iovec parts[] = { { (void *)(uintptr_t)page, upload->setup.page_size },
				       { trailer, sizeof(trailer) } };

	tc_sequence_send(&upload->sequence, page, trailer);
	/* A datagram that this machine has no room for is lost like any other. */
	if (TEMP_FAILURE_RETRY(writev(sink->fd, parts, upload->setup.terms.version ? 2 : 1)) < 0 &&
	    errno != ENOBUFS)
		return tc_fail_errno(err, "cannot send a page to the server");
	return 0;
}

static int open_sink(struct tc_upload *upload, uint32_t cpu, struct tc_sink *sink,
		     struct tc_error *err)
{
	const bool datagrams = upload->setup.carrier == TC_CARRIER_UDP;
	struct tc_address address;

	if (tc_address_peer(upload->channel.link.fd, &address, err))
		return -1;
	tc_address_set_port(&address, upload->setup.ports[cpu]);
	sink->fd = tc_connect_for_pages(&address, datagrams ? SOCK_DGRAM : SOCK_STREAM,
					&upload->channel.link.timeouts, err);
	if (sink->fd < 0)
		return tc_hint(err, "The pages need a port for each CPU: check the firewall.");
	if (datagrams) {
		sink->send_page = send_datagram;
		sink->context = upload;
	} else if (!upload->setup.terms.version) {
		/*
		 * A stock server stops reading a second after CLOSE, so little may be left to send.
		 */
		setsockopt(sink->fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){ UNSENT_BYTES },
			   sizeof(int));
	}
	return 0;
}

const struct tc_route tc_route_network = { check, connect_to_server, open_sink };
