/* The kernel's announcements that a CPU has come online. */
#pragma once

/* A descriptor that is readable after each, and after a few for other devices; or -1. */
int tc_hotplug_open(void);
/* Takes those that have come, up to the next of a CPU. Gives its number, or -1. */
int tc_hotplug_next(int fd);
/* Forgets those that have come. */
void tc_hotplug_clear(int fd);
