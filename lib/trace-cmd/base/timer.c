#include "base/timer.h"

#include <sys/timerfd.h>

int tc_timer_open(struct tc_error *err)
{
	const int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

	if (fd < 0)
		return tc_fail_errno(err, "cannot create a timer");
	tc_timer_set(fd, 0);
	return fd;
}

void tc_timer_set(int fd, uint64_t microseconds)
{
	/* A time of 0 would disarm it. */
	const uint64_t ns = TC_MAX(microseconds * TC_NS_PER_US, 1);
	const struct itimerspec once = {
		.it_value = { (time_t)(ns / TC_NS_PER_SECOND), (long)(ns % TC_NS_PER_SECOND) },
	};

	timerfd_settime(fd, 0, &once, NULL);
}
