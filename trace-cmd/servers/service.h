/* What the server commands share: their options, their log, their signals and detaching. */
#pragma once

#include <limits.h>

#include "cli.h"
#include "files/pid_file.h"
#include "remote/server.h"

struct service {
	struct tc_server server;
	const char *folder, *stem, *log_path; /* a server that writes no files has no stem */
	bool detach;
	struct tc_strings allowed; /* each --allow */
	struct tc_peers peers;
	/* Set by service_prepare and service_start. */
	char path_stem[PATH_MAX], path_folder[PATH_MAX];
	struct tc_log log;
	struct pid_file pid_file;
};

extern const struct cli_option service_options[];

/* Before the options are read. */
void service_init(struct service *service, struct cli *cli);
/* Takes the latest option, which is one of service_options. */
int service_take_option(struct service *service, struct cli *cli, int id);

/* Once the options are read: lets in only `peers`, to which it adds each --allow. */
int service_admit_allowed(struct service *service, struct cli *cli, bool vsock);
/* Checks the output folder, opens the log and takes over the signals that stop a server. */
int service_prepare(struct service *service, struct cli *cli);
/* Once it is listening: says where, and with -D detaches and writes its pid to PID_PATH. */
int service_start(struct service *service, struct cli *cli, const char *where,
		  const char *pid_path);
void service_end(struct service *service);

/* These parse the latest option's value. */
int service_take_allowed(struct service *service, struct cli *cli);
int service_take_group(struct cli *cli, gid_t *id);
