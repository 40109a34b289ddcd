/* What the servers share: their settings, and a process for each client. */
#pragma once

#include "remote/store.h"
#include "transport/peers.h"

struct tc_server {
	const char *stem;	      /* the start of each file's path */
	const char *folder;	      /* that they are in */
	mode_t mode;		      /* of the files; 0 is private */
	bool as_owner;		      /* see tc_confine */
	const struct tc_peers *peers; /* who may connect; NULL is whoever reaches the socket */
	uint32_t max_clients;
	uint32_t max_cpus;
	int timeout_ms;	     /* of one silence before and after the recording */
	uint64_t max_idle_s; /* of a silence while recording; 0 takes the defaults */
	struct tc_disk_limits disk;
	bool synchronises; /* moves the times of clients that offer it to this machine's clock */
	const char *clock; /* as tc_host_clock_open takes it */
	/* A signalfd for SIGTERM and others, which thus stops the clients' processes too. */
	int stop_fd;
	const struct tc_log *log;
	/* Not NULL: undoes the work of a client's process that was killed. */
	void (*undo)(const struct tc_log *log);
};

/* Sets `stop_fd`. From then on the signals that stop a server only make that readable. */
int tc_server_take_signals(struct tc_server *server, struct tc_error *err);

/* Runs in the client's own process. False if a recording could not be stored. */
typedef bool tc_serve_client(const struct tc_server *server, int connection, const void *context);

/*
 * Tells systemd that it is ready, and serves LISTENER until a stop is asked for, and then until
 * every file is finished. It takes over the process's children, and fails if any recording could
 * not be stored.
 */
int tc_server_run(const struct tc_server *server, int listener, tc_serve_client *serve,
		  const void *context, struct tc_error *err);
