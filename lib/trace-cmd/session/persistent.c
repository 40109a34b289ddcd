#include "session/persistent.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/losses.h"
#include "base/privilege.h"
#include "container/head.h"
#include "event/constants.h"
#include "event/module_history.h"
#include "kernel/events.h"
#include "proc/proc.h"
#include "session/kallsyms.h"

#define INFO_FILE "last_boot_info"
#define LARGEST_SAVED (256 * TC_MIB)
#define SWAP(a, b)                                                                                 \
	({                                                                                         \
		__typeof__(a) swapped_ = (a);                                                      \
		(a) = (b);                                                                         \
		(b) = swapped_;                                                                    \
	})

struct saved_path {
	char folder[PATH_MAX], file[PATH_MAX + NAME_MAX];
};

static struct saved_path saved_path(const struct tc_tracefs *fs, const char *instance)
{
	struct saved_path path;

	snprintf(path.folder, sizeof(path.folder), "%s%s", fs->stand_in ? fs->path : "",
		 fs->stand_in ? "/saved" : TC_PERSISTENT_FOLDER);
	snprintf(path.file, sizeof(path.file), "%s/%s.boot", path.folder, instance);
	return path;
}

static int load_saved(const struct tc_tracefs *fs, const char *instance, struct tc_metadata *saved,
		      struct tc_error *err)
{
	const struct saved_path path = saved_path(fs, instance);
	TC_AUTO_BUF struct tc_buf bytes = { 0 };
	TC_PRIVILEGED;

	if (tc_read_file(AT_FDCWD, path.file, LARGEST_SAVED, &bytes, err))
		return -1;
	return tc_head_decode(bytes.data, bytes.size, saved, NULL, err)
		       ? tc_context(err, "%s", path.file)
		       : 0;
}

/* A crash may come at any moment after this, so both the file and its name are synced. */
static int store_saved(const struct saved_path *path, const struct tc_buf *bytes,
		       struct tc_error *err)
{
	TC_AUTO_CLOSE int folder = -1, fd = -1;
	char draft[sizeof(path->file) + 8];
	TC_PRIVILEGED;

	snprintf(draft, sizeof(draft), "%s.new", path->file);
	if ((mkdir(path->folder, 0755) && errno != EEXIST) ||
	    (folder = open(path->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
	    (unlink(draft) && errno != ENOENT) ||
	    (fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
		return tc_fail_errno(err, "cannot create %s", path->file);
	if (tc_write_all(fd, bytes->data, bytes->size) || fsync(fd) || rename(draft, path->file)) {
		tc_fail_errno(err, "cannot write %s", path->file);
		unlink(draft);
		return -1;
	}
	fsync(folder);
	return 0;
}

bool tc_persistent_may_exist(void)
{
	TC_AUTO_BUF struct tc_buf line = { 0 };
	struct tc_error ignored;

	tc_proc_read(&line, &ignored, "cmdline");
	return strstr(tc_buf_text(&line), "trace_instance=") ||
	       secure_getenv(TC_TRACING_DIR_VARIABLE);
}

static bool has_events(const struct tc_tracefs *fs, const char *instance)
{
	struct tc_error ignored;
	const int cpus = tc_tracefs_cpus(fs, &ignored);

	for (int cpu = 0; cpu < cpus; cpu++) {
		TC_AUTO_BUF struct tc_buf stats = { 0 };

		tc_tracefs_read_stats(fs, instance, (uint32_t)cpu, &stats, &ignored);
		if (tc_statistic(tc_buf_text(&stats), "entries:"))
			return true;
	}
	return false;
}

static bool was_set_up_in_this_boot(const struct tc_tracefs *fs, const char *instance)
{
	TC_AUTO(tc_strings_free) struct tc_strings enabled = { 0 };
	TC_AUTO(tc_metadata_free) struct tc_metadata saved = { 0 };
	struct tc_error ignored;
	TC_AUTO_FREE char *tracer = tc_tracefs_get(fs, instance, "current_tracer", &ignored);

	tc_events_enabled(fs, instance, &enabled, &ignored);
	return enabled.count || (tracer && strcmp(tracer, "nop") != 0) ||
	       (!load_saved(fs, instance, &saved, &ignored) && tc_is_of_this_boot(fs, &saved));
}

bool tc_persistent_holds_earlier_boot(const struct tc_tracefs *fs, const char *instance)
{
	TC_AUTO(tc_last_boot_free) struct tc_last_boot moves = { 0 };
	TC_AUTO_BUF struct tc_buf info = { 0 };
	struct tc_error ignored;

	if (!*instance || tc_tracefs_read(fs, instance, INFO_FILE, &info, &ignored) ||
	    !has_events(fs, instance))
		return false;
	tc_last_boot_parse(&moves, tc_buf_text(&info), &ignored);
	/* A kernel that tells only distances has none to tell if it was not moved. */
	return moves.is_earlier ||
	       (strstr(tc_buf_text(&info), "delta:") && !was_set_up_in_this_boot(fs, instance));
}

int tc_persistent_check(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	if (!tc_persistent_holds_earlier_boot(fs, instance))
		return 0;
	tc_error_set(err, EBUSY, "the instance %s holds the trace of an earlier boot", instance);
	return tc_hint(err,
		       "Tracing would wipe it. Save it with 'trace-cmd extract -B %s', or discard "
		       "it with 'trace-cmd clear -B %s'.",
		       instance, instance);
}

/* The kernel's own list has only the few tasks that were traced lately. */
static void name_living_tasks(struct tc_buf *names)
{
	TC_AUTO_PIDS struct tc_pids processes = { 0 }, threads = { 0 };
	struct tc_proc_task task;
	struct tc_error ignored;

	tc_proc_list(&processes, &ignored, ".");
	tc_proc_threads(&processes, &threads, &ignored);
	if (threads.count)
		names->size = 0;
	for (size_t i = 0; i < threads.count; i++)
		if (tc_proc_task(threads.items[i], &task))
			tc_buf_printf(names, "%d %.*s\n", threads.items[i],
				      (int)strcspn(task.name, "\n"), task.name);
}

static int save(const struct tc_tracefs *fs, const char *instance, const struct tc_log *log,
		struct tc_error *err)
{
	const struct saved_path path = saved_path(fs, instance);
	const struct tc_buffer_info buffer = { .name = instance };
	TC_AUTO(tc_collection_free)
	struct tc_collection collection = { fs, log, &buffer, 1, .all_formats = true };
	struct tc_buf *parts = collection.meta.parts;
	TC_AUTO_BUF struct tc_buf bytes = { 0 };

	if (tc_collect(&collection, NULL, err))
		return -1;
	name_living_tasks(&parts[TC_PART_CMDLINES]);
	if (tc_head_encode(&collection.meta, TC_HEAD_V7_STRINGS, TC_COMPRESSION_ZSTD, &bytes, err))
		return -1;
	return store_saved(&path, &bytes, err);
}

void tc_persistent_arm(const struct tc_tracefs *fs, const char *instance, const struct tc_log *log)
{
	struct tc_error err;

	if (*instance && tc_tracefs_has(fs, instance, INFO_FILE) && save(fs, instance, log, &err))
		tc_warn(log,
			"after a reboot, the trace of %s will lack the names of tasks and some of "
			"those in modules: %s",
			instance, err.message);
}

static const char *text_option(const struct tc_metadata *meta, uint16_t id)
{
	const struct tc_buf *payload = tc_metadata_option(meta, id);

	return payload ? tc_buf_text(payload) : "";
}

int tc_earlier_boot_read(struct tc_earlier_boot *boot, const struct tc_tracefs *fs,
			 const char *instance, const struct tc_log *log, struct tc_error *err)
{
	boot->instance = instance;
	if (tc_tracefs_read(fs, instance, INFO_FILE, &boot->info, err) ||
	    tc_last_boot_parse(&boot->moves, tc_buf_text(&boot->info), err))
		return -1;
	if (load_saved(fs, instance, &boot->saved, err)) {
		if (err->code != ENOENT)
			tc_warn(log, "what was saved for %s cannot be used: %s", instance,
				err->message);
		return 0;
	}
	boot->was_armed = true;
	sscanf(strchrnul(text_option(&boot->saved, TC_OPTION_TRACECLOCK), '['), "[%31[^]]",
	       boot->clock);
	return 0;
}

/* The option is "SYSTEM HOST RELEASE MACHINE". */
static bool are_same_release(const struct tc_metadata *a, const struct tc_metadata *b)
{
	char first[128] = "", second[128] = "";

	sscanf(text_option(a, TC_OPTION_UNAME), "%*s %*s %127s", first);
	sscanf(text_option(b, TC_OPTION_UNAME), "%*s %*s %127s", second);
	return strcmp(first, second) == 0;
}

/* A later boot may have filled the buffer again by other means. The kernel's address tells. */
static bool saved_is_of_buffer(const struct tc_earlier_boot *boot, const struct tc_metadata *now)
{
	const uint64_t saved = tc_kallsyms_address(&boot->saved.parts[TC_PART_KALLSYMS], "_text");

	if (!saved || (!boot->moves.text && !are_same_release(&boot->saved, now)))
		return true;
	return saved == tc_last_boot_text(&boot->moves, &now->parts[TC_PART_KALLSYMS]);
}

/* The kernel's list is later than ours: it also has the modules that came after arming. */
static int place_modules(struct tc_earlier_boot *boot, const struct tc_metadata *now,
			 struct tc_error *err)
{
	TC_AUTO(tc_modules_free) struct tc_modules known = { 0 }, loaded = { 0 };
	struct tc_buf *table = &boot->saved.parts[TC_PART_KALLSYMS];
	TC_AUTO_BUF struct tc_buf all = *table;
	struct tc_kallsyms_walk walk = tc_kallsyms_walk(&all);
	struct tc_kallsyms_line line;
	size_t saved_count;

	*table = (struct tc_buf){ 0 };
	while (tc_kallsyms_next(&walk, &line))
		if (!line.module_size)
			tc_kallsyms_add_line(table, &line);
	if (tc_modules_parse(&known, tc_buf_text(&boot->saved.parts[TC_PART_MODULES]), err) ||
	    tc_modules_parse(&loaded, tc_buf_text(&now->parts[TC_PART_MODULES]), err))
		return -1;
	saved_count = known.count;
	for (size_t i = 0; i < loaded.count && are_same_release(&boot->saved, now); i++)
		if (!tc_modules_find(&known, loaded.items[i].name) &&
		    tc_modules_add(&known, &loaded.items[i], err))
			return -1;
	walk = tc_kallsyms_walk(&now->parts[TC_PART_KALLSYMS]);
	while (known.count > saved_count && tc_kallsyms_next(&walk, &line))
		for (size_t i = saved_count; line.module_size && i < known.count; i++)
			if (tc_kallsyms_is_of(&line, known.items[i].name))
				tc_kallsyms_add_line(&all, &line);
	return tc_last_boot_move_modules(&boot->moves, &all, &known, table, err);
}

/* The file then needs nothing moved, so every reader shows it right. */
static int use_saved(struct tc_earlier_boot *boot, struct tc_metadata *meta, struct tc_error *err)
{
	static const uint16_t options[] = { TC_OPTION_UNAME, TC_OPTION_BOOT_ID,
					    TC_OPTION_TRACECLOCK, TC_OPTION_CONSTANTS };
	static const enum tc_part parts[] = { TC_PART_KALLSYMS, TC_PART_PRINTK, TC_PART_CMDLINES,
					      TC_PART_BTF };
	TC_AUTO_BUF struct tc_buf history = { 0 };

	if (boot->moves.text && place_modules(boot, meta, err))
		return -1;
	SWAP(meta->formats, boot->saved.formats);
	for (size_t i = 0; i < TC_COUNT(parts); i++)
		SWAP(meta->parts[parts[i]], boot->saved.parts[parts[i]]);
	meta->parts[TC_PART_MODULES].size = 0;
	meta->deferred = 0;
	for (size_t i = 0; i < TC_COUNT(options); i++) {
		const char *text = text_option(&boot->saved, options[i]);

		tc_metadata_remove_options(meta, options[i]);
		if (*text && tc_metadata_add_text_option(meta, options[i], text, err))
			return -1;
	}
	/* Modules that the table lacks may have come at any time. */
	tc_module_history_add(&history, 0, TC_STILL_LOADED, NULL);
	return tc_metadata_add_text_option(meta, TC_OPTION_MODULE_HISTORY, tc_buf_text(&history),
					   err);
}

/* As upstream's file: the present tables, and the distances by which a reader moves them. */
static int use_present(const struct tc_earlier_boot *boot, struct tc_metadata *meta,
		       struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf info = { 0 };

	meta->parts[TC_PART_CMDLINES].size = 0;
	tc_metadata_remove_options(meta, TC_OPTION_BOOT_ID);
	tc_buf_printf(&info, "%s:%s", boot->instance, tc_buf_text(&boot->info));
	if (tc_buf_check(&info, err) ||
	    tc_metadata_add_text_option(meta, TC_OPTION_LAST_BOOT_INFO, tc_buf_text(&info), err))
		return -1;
	return tc_metadata_add_text_option(meta, TC_OPTION_EARLIER_BOOT, boot->instance, err);
}

int tc_earlier_boot_describe(struct tc_earlier_boot *boot, struct tc_collection *collection,
			     struct tc_error *err)
{
	struct tc_metadata *meta = &collection->meta;

	collection->is_final = true;
	if (!tc_metadata_part(meta, TC_PART_KALLSYMS, err))
		return -1;
	if (boot->was_armed && saved_is_of_buffer(boot, meta))
		return use_saved(boot, meta, err);
	tc_warn(collection->log,
		"nothing was saved for the boot that %s holds, so its trace lacks the names "
		"of tasks and some of those in modules; 'trace-cmd start -B %s' saves them",
		boot->instance, boot->instance);
	/* The events are no longer enabled, so nothing has told whether they need types. */
	meta->deferred |= UINT32_C(1) << TC_PART_BTF;
	return use_present(boot, meta, err);
}

/* Before Linux 6.15 the distances stay until a tracer or an event is set. */
int tc_earlier_boot_forget(const struct tc_earlier_boot *boot, const struct tc_tracefs *fs,
			   struct tc_error *err)
{
	TC_PRIVILEGED;

	unlink(saved_path(fs, boot->instance).file);
	return tc_tracefs_write(fs, boot->instance, "current_tracer", "nop", err);
}

void tc_earlier_boot_free(struct tc_earlier_boot *boot)
{
	tc_buf_free(&boot->info);
	tc_last_boot_free(&boot->moves);
	tc_metadata_free(&boot->saved);
}
