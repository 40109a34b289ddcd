#include "session/erasure.h"

#include <stdio.h>
#include <sys/inotify.h>

#include "base/privilege.h"

static int add_file(struct tc_erasures *erasures, struct tc_erasing_file file, struct tc_error *err)
{
	struct tc_erasing_file *added = TC_PUSH(&erasures->files);

	if (!added)
		return tc_fail_memory(err);
	*added = file;
	return 0;
}

static int watch_file(struct tc_erasures *erasures, const struct tc_tracefs *fs,
		      struct tc_erasing_file file, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };

	tc_tracefs_path(fs, file.instance, "", &path);
	if (file.cpu != TC_EVERY_CPU)
		tc_buf_printf(&path, "per_cpu/cpu%u/", file.cpu);
	tc_buf_add_text(&path, file.name);
	{
		TC_PRIVILEGED_IF(!fs->stand_in);
		file.watch = inotify_add_watch(erasures->fd, tc_buf_text(&path), IN_MODIFY);
	}
	return file.watch < 0 ? 0 : add_file(erasures, file, err);
}

static size_t length_of(const struct tc_tracefs *fs, const struct tc_erasing_file *file)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;

	tc_tracefs_read(fs, file->instance, file->name, &text, &ignored);
	return text.size;
}

int tc_erasures_watch(struct tc_erasures *erasures, const struct tc_tracefs *fs, size_t buffer,
		      const char *instance, uint32_t cpus, struct tc_error *err)
{
	/* The first two also exist for each CPU. */
	static const char *const names[] = { "trace", "snapshot", "trace_clock",
					     "buffer_subbuf_size_kb" };
	struct tc_erasing_file events = { -1, 0, buffer, instance, TC_EVERY_CPU, "set_event" };

	if (erasures->fd < 0)
		erasures->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	for (size_t i = 0; i < TC_COUNT(names); i++) {
		struct tc_erasing_file file = { 0, 0, buffer, instance, TC_EVERY_CPU, names[i] };

		if (watch_file(erasures, fs, file, err))
			return -1;
		for (file.cpu = 0; i < 2 && file.cpu < cpus; file.cpu++)
			if (watch_file(erasures, fs, file, err))
				return -1;
	}
	events.length = length_of(fs, &events);
	return add_file(erasures, events, err);
}

void tc_erasures_close(struct tc_erasures *erasures)
{
	tc_close(&erasures->fd);
	free(erasures->files.items);
}

static void note_write(struct tc_erasing_file *file, const struct tc_log *log)
{
	if (!file->writes++)
		tc_warn(log, "another program wrote to '%s' of %s%s: unread events are lost%s",
			file->name, *file->instance ? "the instance " : "the top buffer",
			file->instance,
			strcmp(file->name, "trace_clock")
				? ""
				: ", and later times follow the new clock");
}

bool tc_erasures_attend(struct tc_erasures *erasures, const struct tc_log *log)
{
	struct inotify_event event; /* those of files carry no name */
	bool any = false;

	while (erasures->fd >= 0 && read(erasures->fd, &event, sizeof(event)) > 0) {
		for (size_t i = 0; event.mask & IN_MODIFY && i < erasures->files.count; i++)
			if (erasures->files.items[i].watch == event.wd)
				note_write(&erasures->files.items[i], log);
		any = true;
	}
	return any;
}

void tc_erasures_note_modules(struct tc_erasures *erasures, const struct tc_tracefs *fs,
			      const struct tc_log *log)
{
	for (size_t i = 0; i < erasures->files.count; i++) {
		struct tc_erasing_file *file = &erasures->files.items[i];
		const size_t before = file->length;

		if (file->watch >= 0)
			continue;
		file->length = length_of(fs, file);
		if (file->length < before && !file->writes++)
			tc_warn(log,
				"a module whose events were recorded has left, so the kernel "
				"emptied %s%s: unread events are lost",
				*file->instance ? "the instance " : "the top buffer",
				file->instance);
	}
}

uint64_t tc_erasures_count(const struct tc_erasures *erasures, size_t buffer, uint32_t cpu)
{
	uint64_t count = 0;

	for (size_t i = 0; i < erasures->files.count; i++) {
		const struct tc_erasing_file *file = &erasures->files.items[i];

		if (file->buffer == buffer && (file->cpu == cpu || file->cpu == TC_EVERY_CPU))
			count += file->writes;
	}
	return count;
}

void tc_erasures_restart(struct tc_erasures *erasures)
{
	for (size_t i = 0; i < erasures->files.count; i++)
		erasures->files.items[i].writes = 0;
}
