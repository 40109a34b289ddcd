/* What the two ends tell each other once they have agreed on the extension. */
#pragma once

#include "base/ending.h"
#include "wire/message.h"

/* A kind that the receiver does not know is passed over. */
enum tc_extension_kind {
	TC_EXTENSION_UPDATE = 1,   /* client: metadata that the head lacks, or that has changed */
	TC_EXTENSION_READY,	   /* server: the metadata is on disk, and pages may come */
	TC_EXTENSION_HEARTBEAT,	   /* client */
	TC_EXTENSION_ENDING,	   /* client: what each CPU sent */
	TC_EXTENSION_RECEIPT,	   /* server: how the recording ended; its last word */
	TC_EXTENSION_CLOCK_PROBE,  /* client */
	TC_EXTENSION_CLOCK_REPLY,  /* server: its time */
	TC_EXTENSION_CLOCK_SAMPLE, /* client: the offset that a round of probes gave */
	TC_EXTENSION_PING,	   /* server: 32 bits of flags */
	TC_EXTENSION_PONG,	   /* client: its time, or 0 */
	TC_EXTENSION_PAGE,	   /* client: one that a source wrote, after its buffer and CPU */
};

/* No page has come of late, so the clock needs no check. */
#define TC_PING_QUIET 1

/* 0 if the message is not an extension. */
static inline uint32_t tc_extension_kind(const struct tc_message *message)
{
	return message->type == TC_MESSAGE_EXTENSION ? tc_load32(message->fixed.data, true) : 0;
}

/* What a server has been told, so that an update carries only what is news to it. */
struct tc_sent_metadata {
	uint64_t parts[TC_PART_COUNT];
	size_t formats;
};

/* Notes what a version 6 head of META says. */
int tc_sent_metadata_of_head(struct tc_sent_metadata *sent, struct tc_metadata *meta,
			     struct tc_error *err);
int tc_update_encode(struct tc_metadata *meta, struct tc_sent_metadata *sent, struct tc_buf *out,
		     struct tc_error *err);
/* An update of only the options. */
int tc_update_encode_options(const struct tc_metadata *meta, struct tc_buf *out,
			     struct tc_error *err);
int tc_update_apply(struct tc_cursor *update, struct tc_metadata *meta, struct tc_error *err);

/* Takes the CPUs of one BUFFER. */
void tc_ending_encode(const struct tc_ending *ending, size_t buffer, struct tc_buf *out);
/* CPUS has room for CPU_COUNT, and ENDING comes to point to it. The texts are lent by PAYLOAD. */
int tc_ending_decode(struct tc_cursor *payload, struct tc_cpu_ending *cpus, uint32_t cpu_count,
		     struct tc_ending *ending, struct tc_error *err);

struct tc_receipt {
	struct tc_recording_result summary; /* its path is "" if no file was made */
	char trouble[512];		    /* "" if the server had none */
};

void tc_receipt_encode(const struct tc_receipt *receipt, struct tc_buf *out);
int tc_receipt_decode(struct tc_cursor *payload, struct tc_receipt *receipt, struct tc_error *err);
