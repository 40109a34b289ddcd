/* One recording at a server, from the client's set-up to the finished file. */
#pragma once

#include "container/format.h"
#include "remote/channel.h"
#include "remote/host_clock.h"
#include "remote/interim.h"
#include "remote/liveness.h"
#include "remote/page_receiver.h"
#include "remote/server.h"
#include "wire/extension.h"
#include "wire/setup.h"

struct tc_server_session {
	const struct tc_server *server;
	struct tc_channel *channel;
	char name[TC_HOST_SIZE]; /* of the client, and safe in a file name */
	/* For messages: what the other end is called, and the option that bears on its silences. */
	const char *sender, *idle_option;
	const char *output; /* not NULL: the file, in place of a new one after that name */
	const char *temp_dir;
	bool unwanted; /* no file is to be made */
	struct tc_wire_setup setup;
	struct tc_page_receiver *receiver;
	struct tc_metadata meta;
	struct tc_file_format format;
	struct tc_spool *spool;
	size_t buffer_count; /* of the spool */
	const struct tc_helper
		*host; /* of remote/host_helper.h; NULL unless the client is a guest */
	struct tc_host_clock clock;
	struct tc_liveness liveness;
	struct tc_interim interim;
	bool has_fallen_silent;		  /* and has not answered since */
	const struct tc_log *silence_log; /* hears of silences and interim files */

	/* What a client of ours said at its end; `cpus` is NULL until then. */
	struct tc_ending ending;
	struct tc_cpu_ending *cpu_endings;
	struct tc_buf ending_bytes;

	bool store_failed;
	struct tc_receipt receipt; /* once it has ended */
};

/* Makes HOST, which the client may have chosen, and NUMBER safe in a file's name. */
void tc_client_name(const char *host, uint32_t number, char name[static TC_HOST_SIZE]);

/* The file is named after HOST and NUMBER. */
void tc_server_session_init(struct tc_server_session *session, const struct tc_server *server,
			    struct tc_channel *channel, const char *host, uint32_t number);

/*
 * Ends it, on every path: finishes the file if there is one, tells the client and the log, and
 * frees all. FAILURE is why the recording did not run to its end, or NULL. False if the server is
 * at fault.
 */
bool tc_server_session_end(struct tc_server_session *session, const struct tc_error *failure);

/*
 * Protocols 2 and 3: the server opens the channels of the pages between these two. The first
 * returns 1 if a guest only made an inquiry, which it has answered.
 */
int tc_server_session_greet(struct tc_server_session *session, struct tc_error *err);
int tc_server_session_run(struct tc_server_session *session, struct tc_error *err);

/*
 * The steps of those two, for protocol 1 and agents. The first checks `setup` and makes the
 * receiver of the pages.
 */
int tc_server_session_admit(struct tc_server_session *session, struct tc_error *err);
/* Replaces `meta`, unless HEAD cannot be decoded. */
int tc_server_session_take_head(struct tc_server_session *session, const struct tc_buf *head,
				struct tc_error *err);
int tc_server_session_open_spool(struct tc_server_session *session, struct tc_error *err);
/* Stores pages until the control connection has something to read. */
int tc_server_session_collect(struct tc_server_session *session, struct tc_error *err);
/* Stores pages and takes messages, until one ends the recording. */
int tc_server_session_follow(struct tc_server_session *session, struct tc_error *err);
