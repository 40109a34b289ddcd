#include "sources/record.h"

#include "sources/map_source.h"
#include "sources/missed_returns.h"
#include "sources/stack_source.h"
#include "sources/target_source.h"
#include "sources/task_source.h"

static bool wants_maps(const struct tc_plan *plan)
{
	for (size_t i = 0; i < plan->instances.count; i++)
		if (plan->instances.items[i].proc_map)
			return true;
	return false;
}

int tc_record(const struct tc_plan *plan, struct tc_destination *destination,
	      const struct tc_session_options *options, const struct tc_log *log,
	      struct tc_session_result *result, struct tc_error *err)
{
	TC_AUTO(tc_sources_free) struct tc_sources own = { 0 };
	struct tc_session_options all = *options;

	*result = (struct tc_session_result){ .command_status = -1 };
	if (!all.sources)
		all.sources = &own;
	if (tc_sources_add(all.sources, tc_task_source_new(err), err) ||
	    tc_sources_add(all.sources, tc_missed_returns_source_new(err), err) ||
	    tc_target_sources_add(all.sources, plan, err) ||
	    (wants_maps(plan) && tc_sources_add(all.sources, tc_map_source_new(err), err)))
		return -1;
	/* A caller with sources of its own has added this one, which they may share. */
	if (plan->stacks.wanted && !options->sources &&
	    tc_sources_add(all.sources, tc_stack_source_new(err), err))
		return -1;
	return tc_session_run(plan, destination, &all, log, result, err);
}
