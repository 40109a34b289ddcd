/* The machine at the other end of `record -A`, and what this host knows of it as its guest. */
#pragma once

#include <limits.h>

#include "timesync/kvm.h"
#include "transport/address.h"

struct tc_agent_machine {
	char name[NAME_MAX + 1];
	struct tc_endpoint agent;
	struct tc_vcpus vcpus;
};

/* TEXT is CID, NAME@CID, a running guest's name or a host, and then perhaps :PORT. */
int tc_agent_machine_find(struct tc_agent_machine *machine, const char *text, struct tc_error *err);
void tc_agent_machine_free(struct tc_agent_machine *machine);

/* Adds the option GUEST, which ties the guest's trace to its threads here, to the host's META. */
int tc_agent_machine_describe(const struct tc_agent_machine *machine, uint64_t trace_id,
			      uint32_t cpus, struct tc_metadata *meta, struct tc_error *err);

/* Of the guest's FIFOs. TRACE_CMD_FIFO_DIR replaces /var/lib/trace-cmd/virt. NAME may be "". */
void tc_agent_machine_folder(const char *name, char path[static PATH_MAX]);
