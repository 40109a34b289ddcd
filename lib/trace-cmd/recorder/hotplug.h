/* The kernel's announcements that a CPU has come online. */
#pragma once

#include "base/error.h"

/* A descriptor that is readable after each, and after a few for other devices; or -1. */
int tc_hotplug_open(void);
/* Forgets those that have come. */
void tc_hotplug_clear(int fd);

typedef int tc_hotplug_handler(void *context, uint32_t cpu, struct tc_error *err);

/* Calls HANDLER for each that has come; if the kernel dropped any, for all CPUS that are online. */
int tc_hotplug_take(int fd, uint32_t cpus, tc_hotplug_handler *handler, void *context,
		    struct tc_error *err);
