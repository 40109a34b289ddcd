/*
 * Appends pages to a sink. A quiet CPU sends a page for every few events, so in a spool the events
 * of such a page join those of the page before it, if they fit.
 */
#pragma once

#include <sys/types.h>

#include "base/sink.h"
#include "ring/page.h"

/*
 * SIZE is whole pages. Gives the bytes by which the sink grew, or -1. Unless MAY_AMEND is set, the
 * pages that it held before stay as they are.
 */
ssize_t tc_sink_append(struct tc_sink *sink, const struct tc_page_layout *layout, const void *pages,
		       size_t size, bool may_amend, struct tc_error *err);

/* For a writer of its own: call this before each write or splice of up to `room` bytes. */
int tc_sink_make_room(struct tc_sink *sink, struct tc_error *err);
/* And this with what that returned. Gives the bytes taken: 0 after waiting for a full sink. */
ssize_t tc_sink_account(struct tc_sink *sink, ssize_t written, struct tc_error *err);
