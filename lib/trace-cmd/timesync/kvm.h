/* What KVM shows of a virtual machine in debugfs, or in TRACE_CMD_KVM_DIR as a stand-in. */
#pragma once

#include <sys/types.h>

#include "base/metadata.h"
#include "timesync/series.h"

/* The folder of each vCPU. Their numbers may have gaps: the guest's CPU N is the Nth in order. */
struct tc_vcpus {
	struct tc_strings folders;
	pid_t monitor;	  /* the process that runs the machine, such as QEMU */
	char debugfs[32]; /* a path to it, or "" */
	int mount;	  /* what that path leads through, if it is not "" */
};

/*
 * It finds none if KVM does not run that process, or debugfs may not be read. If that is not
 * mounted, it gets a mount that is attached nowhere, and goes with VCPUS.
 */
int tc_vcpus_find(struct tc_vcpus *vcpus, pid_t monitor, struct tc_error *err);
/* Takes in vCPUs that were plugged in since. */
int tc_vcpus_refresh(struct tc_vcpus *vcpus, struct tc_error *err);
void tc_vcpus_free(struct tc_vcpus *vcpus);

/* Of the host's THREADS for the guest's CPUS, fills those that are TC_NO_THREAD, if it can. */
void tc_vcpus_threads(const struct tc_vcpus *vcpus, int32_t *threads, uint32_t cpus);

/* guest TSC = ((host TSC * ratio) >> fraction_bits) + offset */
struct tc_vcpu_tsc {
	uint64_t offset, ratio, fraction_bits;
};

/* A CPU that could be plugged in has no vCPU yet, and is taken to be like the last that has. */
int tc_vcpus_tsc(const struct tc_vcpus *vcpus, uint32_t cpu, struct tc_vcpu_tsc *tsc,
		 struct tc_error *err);
/* The host's ticks in one of the guest's. */
double tc_vcpu_tick_length(const struct tc_vcpu_tsc *tsc);
/* The way from the guest's TSC to the host's, at the moment HOST_TSC. */
struct tc_shift_sample tc_vcpu_sample(const struct tc_vcpu_tsc *tsc, uint64_t host_tsc);
