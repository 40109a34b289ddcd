#include "targets/task_list.h"

const char *tc_task_list_file(const struct tc_task_list *list, enum tc_task_list_file file)
{
	static const char *const names[2][3] = {
		{ "set_event_pid", "set_event_notrace_pid", "options/event-fork" },
		{ "set_ftrace_pid", "set_ftrace_notrace_pid", "options/function-fork" },
	};

	return names[list->of_tracer][file];
}

int tc_task_list_read(const struct tc_task_list *list, enum tc_task_list_file file,
		      struct tc_pids *tasks, struct tc_error *err)
{
	TC_AUTO_FREE char *text =
		tc_tracefs_get(list->fs, list->instance, tc_task_list_file(list, file), err);

	if (!text)
		return err->code == ENOENT ? 0 : -1;
	return tc_pids_parse(tasks, text, err);
}

static int put(const struct tc_task_list *list, enum tc_task_list_file file,
	       const struct tc_pids *tasks, typeof(tc_tracefs_write) *writer, struct tc_error *err)
{
	const char *const name = tc_task_list_file(list, file);
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (list->without_idle && file == TC_UNTRACED_TASKS)
		tc_buf_add_text(&text, "0\n");
	for (size_t i = 0; i < tasks->count; i++)
		tc_buf_printf(&text, "%d\n", tasks->items[i]);
	if (text.failed || !tc_tracefs_has(list->fs, list->instance, name))
		return tc_buf_check(&text, err);
	return writer(list->fs, list->instance, name, tc_buf_text(&text), err);
}

int tc_task_list_add(const struct tc_task_list *list, enum tc_task_list_file file,
		     const struct tc_pids *tasks, struct tc_error *err)
{
	return tasks->count ? put(list, file, tasks, tc_tracefs_append, err) : 0;
}

int tc_task_list_readmit(const struct tc_task_list *list, const struct tc_pids *tasks,
			 struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids untraced = { 0 };
	size_t before;

	if (tasks->count && tc_task_list_read(list, TC_UNTRACED_TASKS, &untraced, err))
		return -1;
	before = untraced.count;
	if (tc_pids_subtract(&untraced, tasks, err))
		return -1;
	return untraced.count < before
		       ? put(list, TC_UNTRACED_TASKS, &untraced, tc_tracefs_write, err)
		       : 0;
}

ssize_t tc_task_list_complete(const struct tc_task_list *list, const struct tc_pids *tasks,
			      struct tc_error *err)
{
	TC_AUTO_PIDS struct tc_pids listed = { 0 }, missing = { 0 };

	if (!tasks->count)
		return 0;
	if (tc_pids_add_all(&missing, tasks, err) ||
	    tc_task_list_read(list, TC_TRACED_TASKS, &listed, err) ||
	    tc_pids_subtract(&missing, &listed, err) ||
	    tc_task_list_add(list, TC_TRACED_TASKS, &missing, err))
		return -1;
	return (ssize_t)missing.count;
}
