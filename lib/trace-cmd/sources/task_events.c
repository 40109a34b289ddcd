#include "sources/task_events.h"

#include <sched.h>
#include <stdio.h>

#include "kernel/events.h"
#include "proc/proc.h"

/* More pages than a buffer of the default size has: reading ends even while tasks fork on. */
#define MOST_PAGES 1024

enum {
	BIRTH,
	RENAME
};

static const char *const names[] = { [BIRTH] = "task/task_newtask", [RENAME] = "task/task_rename" };

int tc_task_events_create(struct tc_task_events *events, struct tc_journal *journal,
			  struct tc_error *err)
{
	const struct tc_tracefs *fs = tc_journal_tracefs(journal);

	snprintf(events->instance, sizeof(events->instance), "trace-cmd-%d-tasks", getpid());
	if (tc_journal_claim(journal, events->instance, err) ||
	    tc_journal_create_instance(journal, events->instance, err) < 0)
		return -1;
	events->fs = fs;
	/* Only overwritten events leave a mark, and record-cmd would add work to every switch. */
	if (tc_tracefs_set(fs, events->instance, "options/overwrite", "1", err))
		return -1;
	return tc_tracefs_write(fs, events->instance, "trace_options", "norecord-cmd", err);
}

int tc_task_events_enable(struct tc_task_events *events, const char *clock,
			  const struct tc_metadata *meta, struct tc_error *err)
{
	const struct tc_tracefs *fs = events->fs;
	const char *instance = events->instance;
	TC_AUTO_FREE char *current = tc_tracefs_clock(fs, instance, err);
	const int page_size = current ? tc_tracefs_page_size(fs, instance, err) : -1;

	if (page_size < 0 || (strcmp(current, clock) != 0 &&
			      tc_tracefs_write(fs, instance, "trace_clock", clock, err)))
		return -1;
	events->cpus = meta->cpus;
	events->layout =
		(struct tc_page_layout){ (uint32_t)page_size, tc_metadata_kernel_long_size(meta),
					 TC_HOST_BIG_ENDIAN };
	for (size_t i = 0; i < TC_COUNT(names); i++) {
		events->texts[i] =
			tc_tracefs_get(fs, instance, tc_event_file(names[i], "format").name, err);
		if (!events->texts[i] ||
		    tc_format_parse(&events->formats[i], "task", events->texts[i],
				    TC_HOST_BIG_ENDIAN, events->layout.long_size, err) ||
		    tc_tracefs_write(fs, instance, tc_event_file(names[i], "enable").name, "1",
				     err))
			return -1;
	}
	return 0;
}

void tc_task_events_free(struct tc_task_events *events)
{
	for (size_t i = 0; i < TC_COUNT(names); i++) {
		tc_format_free(&events->formats[i]);
		free(events->texts[i]);
	}
}

static uint64_t number_in(const struct tc_format *format, const char *name,
			  const struct tc_page_record *event)
{
	const struct tc_field *field = tc_format_field(format, name);

	return field ? tc_field_number(field, event->data, event->size) : 0;
}

static bool is_named(pid_t tid, const char *name)
{
	struct tc_proc_task task;

	return tc_proc_task(tid, &task) && strcmp(task.name, name) == 0;
}

/*
 * From Linux 6.14 on, some kernels tell only who renamed, and not whom. That is the renamer itself
 * unless the name is now another's among its threads, as after pthread_setname_np.
 */
static void add_rename_by(struct tc_task_record record, struct tc_buf *records)
{
	TC_AUTO_PIDS struct tc_pids threads = { 0 };
	const size_t before = records->size;
	struct tc_task_record other = record;
	struct tc_error ignored;

	if (!is_named(record.pid, record.name))
		tc_proc_threads_of(record.pid, &threads, &ignored);
	for (size_t i = 0; i < threads.count; i++) {
		other.pid = threads.items[i];
		if (is_named(other.pid, record.name))
			tc_task_record_encode(&other, TC_HOST_BIG_ENDIAN, records);
	}
	if (records->size == before)
		tc_task_record_encode(&record, TC_HOST_BIG_ENDIAN, records);
}

static void add_event(const struct tc_task_events *events, const struct tc_page_record *event,
		      struct tc_buf *records)
{
	const uint16_t id = tc_common_type(event->data, TC_HOST_BIG_ENDIAN);
	const bool is_birth = id == events->formats[BIRTH].id;
	const struct tc_format *format = &events->formats[is_birth ? BIRTH : RENAME];
	const struct tc_field *name_field = tc_format_field(format, is_birth ? "comm" : "newcomm");
	struct tc_task_record record = {
		.time = event->time,
		.pid = (int32_t)number_in(format, "pid", event),
		.relative = tc_common_pid(event->data, TC_HOST_BIG_ENDIAN),
		.kind = TC_TASK_RECORD_RENAME,
	};
	struct tc_bytes name;

	if (id != format->id || !name_field)
		return;
	name = tc_field_string(name_field, event->data, event->size);
	memcpy(record.name, name.data, TC_MIN(name.size, sizeof(record.name) - 1));
	if (is_birth)
		record.kind = number_in(format, "clone_flags", event) & CLONE_THREAD
				      ? TC_TASK_RECORD_NEW_THREAD
				      : TC_TASK_RECORD_NEW_PROCESS;
	if (record.pid) {
		tc_task_record_encode(&record, TC_HOST_BIG_ENDIAN, records);
	} else if (!is_birth) {
		record.pid = record.relative;
		add_rename_by(record, records);
	}
}

/* The file is not kept open: forked recorders would inherit it, and CPUs come and go. */
static int read_cpu(struct tc_task_events *events, uint32_t cpu, uint8_t *page,
		    struct tc_buf *records, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = -1;
	bool lost = false;
	char file[64];

	snprintf(file, sizeof(file), "per_cpu/cpu%u/trace_pipe_raw", cpu);
	fd = tc_tracefs_open_file(events->fs, events->instance, file, O_RDONLY | O_NONBLOCK, err);
	if (fd < 0)
		return err->code == ENODEV || err->code == ENOENT ? 0 : -1;
	for (int i = 0; i < MOST_PAGES && read(fd, page, events->layout.page_size) > 0; i++) {
		struct tc_page_record event;
		struct tc_page_walk walk;

		tc_page_walk_start(&walk, &events->layout, page);
		lost |= walk.lost != 0;
		while (tc_page_next(&walk, &event)) {
			events->newest = TC_MAX(events->newest, event.time);
			if (event.size >= TC_COMMON_SIZE)
				add_event(events, &event, records);
		}
	}
	return lost;
}

int tc_task_events_read(struct tc_task_events *events, struct tc_buf *records, struct tc_error *err)
{
	TC_AUTO_FREE uint8_t *page = tc_allocate(events->layout.page_size, err);
	int result = page ? 0 : -1;

	for (uint32_t cpu = 0; cpu < events->cpus && result >= 0; cpu++)
		result |= read_cpu(events, cpu, page, records, err);
	return result;
}
