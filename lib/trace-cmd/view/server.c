#include "view/server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"
#include "debuginfo/libraries.h"
#include "view/requests.h"

#define TICKET_NS (60 * TC_NS_PER_SECOND)
#define MOST_CONNECTIONS 64u
#define IDLE_SECONDS 60u
#define REQUEST_BYTES ((size_t)128 * TC_KIB)
/* The page loads nothing from anywhere else, and no other site may frame it. */
#define POLICY                                                                                     \
	"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src "  \
	"'self'; frame-src 'self'; img-src data:; frame-ancestors 'self'"

static int make_secret(char text[static TC_TOKEN_DIGITS + 1], struct tc_error *err)
{
	uint8_t bytes[TC_TOKEN_DIGITS / 2];

	if (getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		return tc_fail_errno(err, "cannot make a secret address");
	for (size_t i = 0; i < sizeof(bytes); i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return 0;
}

int tc_view_server_issue_ticket(struct tc_view_server *server, struct tc_error *err)
{
	server->ticket_expires = tc_monotonic_ns() + TICKET_NS;
	return make_secret(server->ticket, err);
}

#if TC_HAVE_MICROHTTPD

/* Lends what follows "/SECRET/" in PATH, or NULL. It takes as long for any wrong secret. */
static const char *behind(const char *path, const char *secret)
{
	int differs = 0;

	if (strlen(path) < TC_TOKEN_DIGITS + 2 || path[TC_TOKEN_DIGITS + 1] != '/')
		return NULL;
	for (size_t i = 0; i < TC_TOKEN_DIGITS; i++)
		differs |= path[i + 1] ^ secret[i];
	return differs ? NULL : path + TC_TOKEN_DIGITS + 2;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return tc_mhd.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *argument(void *connection, const char *name)
{
	return tc_mhd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

/* Another site could point a name of its own at this machine. Through ssh, the port may be any. */
static bool is_own_site(struct MHD_Connection *connection)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };
	const char *host = header(connection, "Host"), *origin = header(connection, "Origin"),
		   *site = header(connection, "Sec-Fetch-Site");

	if (!host || (site && strcmp(site, "none") != 0 && strcmp(site, "same-origin") != 0) ||
	    (origin &&
	     (!tc_starts_with(origin, "http://") || strcmp(origin + strlen("http://"), host) != 0)))
		return false;
	for (size_t i = 0; i < TC_COUNT(names); i++)
		if (tc_starts_with(host, names[i]) &&
		    (!host[strlen(names[i])] || host[strlen(names[i])] == ':'))
			return true;
	return false;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, unsigned status,
				  struct tc_reply *reply, const char *location)
{
	const char *const headers[][2] = {
		{ "Content-Type", reply->type },
		{ "Content-Security-Policy", POLICY },
		{ "Cache-Control", "no-store" },
		{ "Referrer-Policy", "no-referrer" },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Cross-Origin-Resource-Policy", "same-origin" },
		{ "Location", location },
	};
	struct MHD_Response *response;
	enum MHD_Result result;
	char disposition[64];
	struct stat file;

	if (reply->fd >= 0)
		response = fstat(reply->fd, &file) ? NULL
						   : tc_mhd.create_response_from_fd64(
							     (uint64_t)file.st_size, reply->fd);
	else
		response = tc_mhd.create_response_from_buffer(reply->body.size, reply->body.data,
							      MHD_RESPMEM_MUST_COPY);
	tc_buf_free(&reply->body);
	if (!response) {
		tc_close(&reply->fd);
		return MHD_NO;
	}
	for (size_t i = 0; i < TC_COUNT(headers); i++)
		if (headers[i][1])
			tc_mhd.add_response_header(response, headers[i][0], headers[i][1]);
	if (reply->file_name) {
		snprintf(disposition, sizeof(disposition), "attachment; filename=%s",
			 reply->file_name);
		tc_mhd.add_response_header(response, "Content-Disposition", disposition);
	}
	result = tc_mhd.queue_response(connection, status, response);
	tc_mhd.destroy_response(response);
	return result;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status,
				 const char *text, const char *hint)
{
	struct tc_reply reply = { .fd = -1, .type = "text/plain; charset=utf-8" };

	tc_buf_printf(&reply.body, "%s%s%s\n", text, *hint ? ". " : "", hint);
	tc_make_printable(&reply.body);
	return send_reply(connection, status, &reply, NULL);
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, TC_UNUSED const char *version,
			      TC_UNUSED const char *upload, TC_UNUSED size_t *upload_size,
			      void **state)
{
	struct tc_view_server *server = context;
	const struct tc_request request = { behind(path, server->token), argument, connection };
	struct tc_reply reply = { .fd = -1 };
	char location[TC_TOKEN_DIGITS + 3];
	struct tc_error err = { 0 };

	if (strcmp(method, "GET") != 0 || !is_own_site(connection))
		return send_text(connection, MHD_HTTP_FORBIDDEN,
				 "Open the address that trace-cmd view printed.", "");
	/* An answer at the first call, which has only the headers, would close the connection. */
	if (!*state) {
		*state = server;
		return MHD_YES;
	}
	if (tc_monotonic_ns() < server->ticket_expires && behind(path, server->ticket)) {
		server->ticket_expires = 0;
		snprintf(location, sizeof(location), "/%s/", server->token);
		return send_reply(connection, MHD_HTTP_SEE_OTHER, &reply, location);
	}
	if (!request.name)
		return send_text(connection, MHD_HTTP_FORBIDDEN,
				 "Open the address that trace-cmd view printed.", "");
	if (tc_view_answer(server->view, &request, &reply, &err) == 0)
		return send_reply(connection, MHD_HTTP_OK, &reply, NULL);
	tc_buf_free(&reply.body);
	return send_text(connection, MHD_HTTP_BAD_REQUEST, err.message, err.hint);
}

int tc_view_server_start(struct tc_view_server *server, struct tc_viewer *view, uint16_t port,
			 struct tc_error *err)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };

	server->view = view;
	if (tc_load_microhttpd(err) || make_secret(server->token, err))
		return -1;
	server->daemon = tc_mhd.start_daemon(
		MHD_USE_EPOLL, port, NULL, NULL, answer, server, MHD_OPTION_SOCK_ADDR, &address,
		MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
		IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES, MHD_OPTION_END);
	if (!server->daemon) {
		tc_error_set_errno(err, "cannot listen on port %u of 127.0.0.1", port);
		return tc_hint(err, "Without --port, a free one is taken.");
	}
	server->port = tc_mhd.get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
	return 0;
}

int tc_view_server_run(struct tc_view_server *server, struct tc_error *err)
{
	struct tc_index *index = &server->view->index;

	for (;;) {
		if (!index->is_whole && tc_index_advance(index, err))
			return -1;
		/* A request takes a few turns to be accepted, read and answered. */
		for (int turn = 0; turn < 4; turn++)
			if (tc_mhd.run_wait(server->daemon, index->is_whole ? -1 : 0) != MHD_YES)
				return tc_fail(err, EIO, "the server has failed");
	}
}

void tc_view_server_stop(struct tc_view_server *server)
{
	if (server->daemon)
		tc_mhd.stop_daemon(TC_TAKE(server->daemon));
}

#else

int tc_view_server_start(TC_UNUSED struct tc_view_server *server, TC_UNUSED struct tc_viewer *view,
			 TC_UNUSED uint16_t port, struct tc_error *err)
{
	return tc_load_microhttpd(err);
}

int tc_view_server_run(TC_UNUSED struct tc_view_server *server, struct tc_error *err)
{
	return tc_load_microhttpd(err);
}

void tc_view_server_stop(TC_UNUSED struct tc_view_server *server)
{
}

#endif
