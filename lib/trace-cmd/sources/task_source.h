/* The source that keeps the task log of event/task_log.h. */
#pragma once

#include "session/source.h"

/* If the kernel cannot give what it needs, it warns, and the recording goes on without a log. */
struct tc_source *tc_task_source_new(struct tc_error *err);
