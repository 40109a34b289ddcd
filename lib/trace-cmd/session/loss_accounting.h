/* The bookkeeping of a finished file: what each CPU delivered and what it lost. */
#pragma once

#include "container/progress.h"
#include "recorder/own_events.h"
#include "session/finish.h"

/* A line of ours after the kernel's statistics of a CPU: how often its buffer was emptied. */
#define TC_STATISTIC_ERASED "erased:"

/* Sets each run's part in a new file, from what is on disk and how the recording ended. */
int tc_loss_accounting_plan(struct tc_spool *spool, const struct tc_ending *ending,
			    struct tc_progress *progress, struct tc_error *err);

/* Removes the recorders' system calls from a run's next pages, which is no loss. */
void tc_loss_accounting_own_calls(struct tc_run_progress *run, const struct tc_own_calls *calls,
				  const struct tc_page_layout *layout, struct tc_buf *pages);
/* Counts the events and loss marks of a run's next pages. */
void tc_loss_accounting_pages(struct tc_run_progress *run, const struct tc_page_layout *layout,
			      const struct tc_buf *pages);

/* Adds the options that are known before any page is read: statistics, and the cut. */
int tc_loss_accounting_options(const struct tc_spool *spool, const struct tc_ending *ending,
			       struct tc_metadata *options, struct tc_error *err);

/* The room to keep for the option of losses; 0 if the file gets none. */
uint32_t tc_loss_accounting_losses_room(const struct tc_spool *spool,
					const struct tc_progress *progress);
void tc_loss_accounting_losses(const struct tc_spool *spool, const struct tc_progress *progress,
			       bool big_endian, struct tc_buf *payload);

void tc_loss_accounting_result(struct tc_spool *spool, const struct tc_progress *progress,
			       struct tc_recording_result *summary);

/* Makes the finished file one of the earlier ones. */
void tc_loss_accounting_close(const struct tc_spool *spool, struct tc_progress *progress);
