#include "kernel/buffers.h"

#include "kernel/journal.h"

void tc_buffer_choice_free(struct tc_buffer_choice *choice)
{
	tc_strings_free(&choice->named);
}

int tc_buffers_choose(const struct tc_tracefs *fs, const struct tc_buffer_choice *choice,
		      struct tc_strings *buffers, struct tc_error *err)
{
	if ((choice->top || choice->all_instances || !choice->named.count) &&
	    tc_strings_add(buffers, TC_TOP, err))
		return -1;
	for (size_t i = 0; i < choice->named.count; i++)
		if (tc_tracefs_require_instance(fs, choice->named.items[i], err) ||
		    (!choice->all_instances &&
		     tc_strings_add(buffers, choice->named.items[i], err)))
			return -1;
	return choice->all_instances ? tc_tracefs_instances(fs, buffers, err) : 0;
}

int tc_buffers_check_free(const struct tc_tracefs *fs, const struct tc_strings *buffers,
			  struct tc_error *err)
{
	for (size_t i = 0; i < buffers->count; i++)
		if (tc_journal_check_free(fs, buffers->items[i], err))
			return -1;
	return 0;
}

static int write_to_each(const struct tc_tracefs *fs, const struct tc_strings *buffers,
			 const char *file, const char *text, struct tc_error *err)
{
	for (size_t i = 0; i < buffers->count; i++)
		if (tc_tracefs_write(fs, buffers->items[i], file, text, err))
			return -1;
	return 0;
}

int tc_buffers_stop(const struct tc_tracefs *fs, const struct tc_strings *buffers,
		    struct tc_error *err)
{
	return write_to_each(fs, buffers, "tracing_on", "0", err);
}

int tc_buffers_restart(const struct tc_tracefs *fs, const struct tc_strings *buffers,
		       struct tc_error *err)
{
	return write_to_each(fs, buffers, "tracing_on", "1", err);
}

int tc_buffers_clear(const struct tc_tracefs *fs, const struct tc_strings *buffers,
		     struct tc_error *err)
{
	if (tc_buffers_check_free(fs, buffers, err))
		return -1;
	return write_to_each(fs, buffers, "trace", "", err);
}

int tc_buffer_snapshot(const struct tc_tracefs *fs, const char *instance, const char *file,
		       enum tc_snapshot_action action, struct tc_error *err)
{
	const char text[] = { (char)('0' + action), '\0' };

	/* Taking one swaps the events away, and a latency tracer keeps its result in it. */
	if (tc_journal_check_free(fs, instance, err))
		return -1;
	return tc_tracefs_append(fs, instance, file, text, err);
}
