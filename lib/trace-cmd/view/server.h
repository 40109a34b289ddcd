/* Serves a view to a browser on this machine, while it builds the index between requests. */
#pragma once

#include "view/view.h"

#define TC_TOKEN_DIGITS 32

struct tc_view_server {
	struct tc_viewer *view;
	struct MHD_Daemon *daemon;
	uint16_t port;
	char token[TC_TOKEN_DIGITS + 1];
	/* Leads to the token, once. Other users can read a browser's command line, so it gets this.
	 */
	char ticket[TC_TOKEN_DIGITS + 1];
	uint64_t ticket_expires;
};

/* PORT is 0 for a free one. SERVER must stay in place. Stop it after a failure too. */
int tc_view_server_start(struct tc_view_server *server, struct tc_viewer *view, uint16_t port,
			 struct tc_error *err);
/* Makes `ticket` good for a minute. */
int tc_view_server_issue_ticket(struct tc_view_server *server, struct tc_error *err);
/* Returns only on failure. */
int tc_view_server_run(struct tc_view_server *server, struct tc_error *err);
void tc_view_server_stop(struct tc_view_server *server);
