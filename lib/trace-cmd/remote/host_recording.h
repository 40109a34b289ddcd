/* Records this host's KVM and scheduler events in a process of its own, while a guest records. */
#pragma once

#include "remote/agent/helper.h"
#include "remote/server.h"

/* What the process is told. tc_helper_cancel sends the first, and tc_helper_ask_to_end stops it. */
enum tc_host_recording_command {
	TC_HOST_RECORDING_CANCEL,
	TC_HOST_RECORDING_CHECK_DISK,
	TC_HOST_RECORDING_SAVE,	    /* the guest is silent: make an interim file */
	TC_HOST_RECORDING_WITHDRAW, /* it has gone on: remove that */
};

/*
 * Returns once tracing is on. CLOCK is a trace clock, or tsc2nsec. The file takes a free name near
 * PATH, and only the server's log hears how the recording ended.
 */
int tc_host_recording_start(struct tc_helper *process, const struct tc_server *server,
			    const char *path, const char *clock, struct tc_error *err);
/* It does nothing if there is no process. */
void tc_host_recording_tell(const struct tc_helper *process,
			    enum tc_host_recording_command command);
