/*
 * The process that does for one guest what needs the server's privileges: it reads the host's trace
 * clock and KVM's offsets, links the guest to the host's recordings, and records the host. The
 * process that parses the guest's messages can ask only for these, and gives it only numbers.
 */
#pragma once

#include "remote/agent/helper.h"
#include "remote/server.h"
#include "timesync/now.h"
#include "timesync/series.h"

struct tc_host_helper_plan {
	const struct tc_server *server;
	const char *guest_name;
	pid_t monitor;
	const char *host_file; /* where to record the host, or NULL */
	int connection;	       /* to the guest, which the helper closes */
};

/* Call it before the process is confined, and end it with tc_helper_reap. */
int tc_host_helper_start(struct tc_helper *helper, const struct tc_host_helper_plan *plan,
			 struct tc_error *err);

struct tc_host_facts {
	char clock[TC_CLOCK_NAME_SIZE]; /* that guests' times are moved to; "" if none */
	char boot_id[40];
	bool has_kvm_offsets;
	/* With those: from the guest's TSC to the host's nanoseconds, unless the host counts ticks.
	 */
	struct tc_tick_rate rate;
};

/* What would hold for a recording that began now. */
int tc_host_helper_ask(const struct tc_helper *helper, struct tc_host_facts *facts,
		       struct tc_error *err);
/* The same as a guest begins to record, which starts the host's recording. The rest follow it. */
int tc_host_helper_begin(const struct tc_helper *helper, struct tc_host_facts *facts,
			 struct tc_error *err);

int tc_host_helper_now(const struct tc_helper *helper, uint64_t *time, struct tc_error *err);
/* Fails if those times are no longer on the clock of the facts. */
int tc_host_helper_check_clock(const struct tc_helper *helper, struct tc_error *err);
/* For each of the guest's CPUS, from its TSC to the host's clock, in ticks at the facts' rate. */
int tc_host_helper_offsets(const struct tc_helper *helper, struct tc_shift_sample *samples,
			   uint32_t cpus, struct tc_error *err);
/*
 * Names the guest's trace and its threads in each recording of the host on that clock. Gives the
 * trace id of the first such, or 0. Call it again for those that start later.
 */
uint64_t tc_host_helper_link(const struct tc_helper *helper, uint64_t trace_id, uint32_t cpus);

/* These bear on the host's recording. */
enum tc_host_notice {
	TC_HOST_GUEST_SILENT,
	TC_HOST_GUEST_BACK,
	TC_HOST_STOP,
	TC_HOST_CANCEL, /* stop, and make no file */
	TC_HOST_AWAIT,	/* returns when the file is whole, or else before a guest gives up */
};

void tc_host_helper_notify(const struct tc_helper *helper, enum tc_host_notice notice);
