/* TC_SIGNAL_GUARD holds this thread's signals back until the end of the scope. */
#pragma once

#include <signal.h>

#include "base/common.h"

#define TC_SIGNAL_GUARD                                                                            \
	TC_AUTO(tc_signals_restore) TC_UNUSED const sigset_t signal_mask_ = tc_signals_hold()

static inline sigset_t tc_signals_hold(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	return before;
}

static inline void tc_signals_restore(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}
