/* The destination of `record -N`, `record -V` and `record --virt`. */
#pragma once

#include "session/destination.h"
#include "session/plan.h"
#include "transport/address.h"

struct tc_client_options {
	bool virt;
	struct tc_endpoint server; /* unless `virt` */
	bool udp;
	bool no_timeout;
	/* With `virt`, between clock samples. 0: only at the start and the end. Negative: none. */
	int64_t sync_interval_ms;
	bool samples_on_ping; /* also whenever the server asks for a sign of life */
	/* Of the server's file. 0 and NULL: the best that it is known to take. */
	unsigned file_version;
	const char *compression;
	/* With `virt`: if it names no clock, it gets the TSC where that keeps the host's time best.
	 */
	struct tc_plan *plan;
	const struct tc_log *log;
};

/* It fails at once if the server is not there or the guest has no control port. */
struct tc_destination *tc_client_create(const struct tc_client_options *options,
					struct tc_error *err);
