/*
 * The traced command: forked early, so that its pid can go into filters, and held until released.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

/* The zero value is no command. */
struct tc_command {
	pid_t pid; /* 0 once reaped */
	const char *name;
	int channel; /* open while `held` */
	bool held;
	bool ended;
	int status; /* as from waitpid, once `ended` */
};

/* ARGUMENTS is lent. USER, a name or a number, may be NULL. */
int tc_command_fork(struct tc_command *command, char *const *arguments, const char *user,
		    struct tc_error *err);
/* Lets it run. Fails if the program cannot be started. */
int tc_command_release(struct tc_command *command, struct tc_error *err);
/* Ends a command that was never released; does nothing to any other. */
void tc_command_cancel(struct tc_command *command);

/* True once it has ended. */
bool tc_command_reap(struct tc_command *command, bool wait);

/* Finds what would make the two calls above fail for certain, while nothing is changed yet. */
int tc_command_check(char *const *arguments, const char *user, struct tc_error *err);
