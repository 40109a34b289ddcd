/* What KVM shows of a virtual machine in debugfs, or in TRACE_CMD_KVM_DIR as a stand-in. */
#pragma once

#include <sys/types.h>

#include "timesync/shift.h"

/* The folder of each vCPU. Their numbers may have gaps: the guest's CPU N is the Nth in order. */
struct tc_vcpus {
	struct tc_strings folders;
	pid_t qemu;
};

/* It finds none if KVM does not run that process, or debugfs may not be read. */
int tc_vcpus_find(struct tc_vcpus *vcpus, pid_t qemu, struct tc_error *err);
void tc_vcpus_free(struct tc_vcpus *vcpus);

/* The host's thread that runs the guest's CPU, or -1. */
pid_t tc_vcpus_thread(const struct tc_vcpus *vcpus, uint32_t cpu);
/*
 * Fills all but the time: how the CPU's TSC leads to the host's. A CPU that could be plugged
 * in has no vCPU yet, and is taken to be like the last that has.
 */
int tc_vcpus_tsc(const struct tc_vcpus *vcpus, uint32_t cpu, struct tc_shift_sample *sample,
		 struct tc_error *err);
