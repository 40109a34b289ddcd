/* The kernel's announcements that a CPU has come online. */
#pragma once

/* A descriptor that is readable after each, and after a few for other devices; or -1. */
int tc_hotplug_open(void);
/* Forgets those that have come. */
void tc_hotplug_clear(int fd);
