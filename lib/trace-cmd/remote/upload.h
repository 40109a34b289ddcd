/* One buffer's recording on its way to a server, once the handshake has given a channel. */
#pragma once

#include "remote/channel.h"
#include "remote/client.h"
#include "timesync/bracket.h"
#include "timesync/now.h"
#include "wire/extension.h"
#include "wire/pages.h"
#include "wire/setup.h"

struct tc_upload {
	struct tc_channel channel;
	struct tc_wire_setup setup; /* its terms are those offered, and after RINIT those agreed */
	struct tc_sent_metadata sent_metadata;
	struct tc_now clock;	  /* open if synchronising was offered */
	struct tc_tick_rate rate; /* of that clock, if its ticks are shown as nanoseconds */
	bool samples_on_ping, was_pinged;
	bool is_quiet; /* the latest ping said that no page has come of late */
	struct tc_bracket last_round;
	uint64_t first_round_ns, last_round_ns;
	uint64_t rests_until;	     /* no ping starts a round before this monotonic time */
	bool has_said_all;	     /* the ending has been sent */
	struct tc_sequence sequence; /* each recorder counts in its own copy */
	bool ended;		     /* nothing more is to be said or heard */
	bool has_receipt;
	struct tc_receipt receipt;
};

/* Fills the set-up that is to be offered. */
int tc_upload_prepare(struct tc_upload *upload, const struct tc_client_options *options,
		      const struct tc_metadata *meta, const struct tc_buffer_info *buffer,
		      struct tc_error *err);

/* Fills a set-up that only asks what a recording on the clock tsc2nsec would be given. */
void tc_upload_prepare_inquiry(struct tc_upload *upload);

/* TINIT and RINIT. */
int tc_upload_agree(struct tc_upload *upload, struct tc_error *err);
/* In the form that this server takes. It refuses to drop an offset that the user asked for. */
int tc_upload_metadata(struct tc_upload *upload, const struct tc_client_options *options,
		       struct tc_metadata *meta, struct tc_error *err);
/* While recording: options that have changed, for a server that can take them. */
int tc_upload_options(struct tc_upload *upload, const struct tc_metadata *meta,
		      struct tc_error *err);

/* The server has spoken while recording. It fails if that ends the recording. */
int tc_upload_attend(struct tc_upload *upload, struct tc_error *err);
/* These two do nothing unless the server has agreed to them. */
int tc_upload_heartbeat(struct tc_upload *upload, struct tc_error *err);
int tc_upload_sample_clock(struct tc_upload *upload, struct tc_error *err);

int tc_upload_end(struct tc_upload *upload, const struct tc_ending *ending, size_t buffer,
		  struct tc_error *err);
/* After the end. BYTES is how much the server has to file, which takes its time. */
int tc_upload_await_receipt(struct tc_upload *upload, uint64_t bytes, struct tc_error *err);
