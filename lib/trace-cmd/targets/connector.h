/* The process connector, through which the kernel tells of forks and of changes of user. */
#pragma once

#include <linux/cn_proc.h>
#include <stdbool.h>

/* -1 if the kernel refuses. */
int tc_connector_open(void);
void tc_connector_close(int *fd);
/* False if no message waits. Sets *LOST if some were. */
bool tc_connector_next(int fd, struct proc_event *event, bool *lost);
