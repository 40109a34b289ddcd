/* Runs the merge on a thread of its own, a few blocks of events ahead of the one that uses them. */
#pragma once

#include "stream/brief.h"

struct tc_relay;

/* Takes over the rest of the walk. NULL if the stream is live, or may use no further thread. */
struct tc_relay *tc_relay_start(struct tc_stream *stream);
/* As tc_stream_next_many, but it lends the events. */
size_t tc_relay_next(struct tc_relay *relay, const struct tc_brief **events);
/* Ends the walk too. RELAY may be NULL. */
void tc_relay_stop(struct tc_relay *relay);
