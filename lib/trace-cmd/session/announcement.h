/*
 * How a recording on a host and the servers of its guests find each other. The recording keeps a
 * file in /run that names its clock, and a server adds to that file what it knows of a guest.
 */
#pragma once

#include <limits.h>

#include "base/guest.h"
#include "kernel/tsc.h"

struct tc_announced {
	uint64_t trace_id;
	int32_t pid;
	bool has_kvm_events;
	struct tc_tick_rate rate; /* of the clock tsc2nsec */
	char clock[32];
	char instance[NAME_MAX + 1];
};

/* The recording's side. The zero value is a closed one. */
struct tc_announcement {
	char path[PATH_MAX];
	int fd;
};

/* It stays closed on a machine that has no guests, and for a user who may not write to /run. */
void tc_announcement_open(struct tc_announcement *announcement, const struct tc_metadata *meta,
			  const struct tc_buffer_info *buffer);
/* Stores the guests that have been added so far. */
int tc_announcement_collect(const struct tc_announcement *announcement, struct tc_metadata *meta,
			    struct tc_error *err);
void tc_announcement_close(struct tc_announcement *announcement);

/* The server's side. This lets recordings know that they may have guests, even without KVM. */
void tc_announcements_invite(void);

struct tc_announcements {
	struct tc_announced *items;
	size_t count, capacity;
};

/* Those of running recordings; free `items`. It removes what killed ones have left. */
struct tc_announcements tc_announcements_list(void);
int tc_announcement_add_guest(uint64_t trace_id, const struct tc_guest *guest,
			      struct tc_error *err);
