/* The options of `record` that send a recording to another machine. */
#pragma once

#include "cli.h"
#include "session/destination.h"
#include "session/plan.h"

/* What was typed. The zero value is a local recording. */
struct remote_request {
	const char *server;	  /* -N */
	const char *vsock_server; /* -V */
	bool tcp, udp;
	bool virt;
	bool no_timeout;
	bool has_sync_interval;
	int64_t sync_interval_ms;
};

/* What the rest of the command line asks for, as far as it matters here. */
struct remote_context {
	/* `output` is NULL unless -o was given; the other members are zero unless given too. */
	struct tc_spool_options file;
	bool has_instances;	    /* -B */
	bool has_agents;	    /* -A, --proxy */
	const char *latency_tracer; /* its name, or NULL */
	struct tc_plan *plan;	    /* which may be given a clock */
};

extern const struct cli_option remote_options[];

/* 1 if the option ID, the latest, was one of remote_options; 0 if not; -1 with cli->err set. */
int remote_take_option(struct cli *cli, int id, struct remote_request *request);

/*
 * Refuses options that conflict, and then sets *DESTINATION: to NULL if the recording is local.
 * Call it before the kernel is changed. REQUEST and CLI outlive the destination.
 */
int remote_destination(struct cli *cli, const struct remote_request *request,
		       const struct remote_context *context, struct tc_destination **destination);
