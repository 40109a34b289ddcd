/* What the extension adds to the channels that carry pages. */
#pragma once

#include "base/buf.h"
#include "ring/page.h"

/* On virtio-serial this comes before a CPU's first page. Whatever precedes it is stale. */
#define TC_START_MARK_SIZE 16
void tc_start_mark(uint64_t token, uint8_t mark[static TC_START_MARK_SIZE]);

/* On UDP a trailer follows the page in each datagram, so that the receiver can count a gap. */
#define TC_TRAILER_SIZE 24

/* One CPU's datagrams, at either end. */
struct tc_sequence {
	struct tc_page_layout layout;
	uint64_t token;
	uint64_t pages;	 /* so far, sent or passed */
	uint64_t events; /* in those pages, and marked in them as lost */
};

/* Counts PAGE as sent. */
void tc_sequence_send(struct tc_sequence *sequence, const void *page,
		      uint8_t trailer[static TC_TRAILER_SIZE]);
/*
 * DATAGRAM is a page and its trailer. Appends the pages to store: none for one that is foreign,
 * late or repeated; after a gap, the page rebuilt as one or two with the loss marked.
 */
void tc_sequence_receive(struct tc_sequence *sequence, const uint8_t *datagram, struct tc_buf *out);
