#include "rewrite/restore.h"

#include <stdio.h>

#include "base/io.h"
#include "base/text.h"
#include "container/head.h"
#include "container/layout.h"
#include "kernel/tracefs.h"
#include "proc/proc.h"
#include "rewrite/new_file.h"
#include "ring/page.h"

static int read_if_there(const struct tc_tracefs *fs, const char *file, struct tc_buf *out,
			 struct tc_error *err)
{
	return tc_tracefs_read(fs, TC_TOP, file, out, err) && err->code != ENOENT ? -1 : 0;
}

static int read_system(const struct tc_tracefs *fs, const char *system, struct tc_metadata *meta,
		       struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings events = { 0 };
	TC_AUTO_BUF struct tc_buf text = { 0 };
	char file[PATH_MAX];

	snprintf(file, sizeof(file), "events/%s", system);
	if (tc_tracefs_list(fs, TC_TOP, file, true, &events, err))
		return -1;
	for (size_t i = 0; i < events.count; i++) {
		snprintf(file, sizeof(file), "events/%s/%s/format", system, events.items[i]);
		text.size = 0;
		if (read_if_there(fs, file, &text, err) ||
		    (text.size && tc_metadata_add_format(meta, system, text.data, text.size, err)))
			return -1;
	}
	return 0;
}

/* A page ends where its `data` field does. */
static int read_page_size(const struct tc_tracefs *fs, struct tc_metadata *meta,
			  struct tc_error *err)
{
	const char *data = strstr(tc_buf_text(&meta->parts[TC_PART_HEADER_PAGE]), " data;");
	const char *offset = data ? strstr(data, "offset:") : NULL;
	const char *size = offset ? strstr(offset, "size:") : NULL;

	if (!size) {
		tc_error_set(err, EINVAL, "%s/events/header_page does not describe a page",
			     fs->path);
		return tc_hint(err, "Copy tracefs with cp or cat: tar takes its files for empty.");
	}
	meta->page_size = (uint32_t)(strtoul(offset + strlen("offset:"), NULL, 10) +
				     strtoul(size + strlen("size:"), NULL, 10));
	meta->long_size = tc_metadata_kernel_long_size(meta);
	meta->big_endian = TC_HOST_BIG_ENDIAN;
	return 0;
}

static int open_folder(struct tc_tracefs *fs, const char *folder, struct tc_error *err)
{
	TC_AUTO_CLOSE int dir = -1;

	if (!folder)
		return tc_tracefs_open(fs, err);
	dir = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0)
		return tc_fail_errno(err, "cannot open %s", folder);
	fs->path = strdup(folder);
	if (!fs->path)
		return tc_fail_memory(err);
	fs->dir = tc_take_fd(&dir);
	fs->stand_in = true;
	return 0;
}

int tc_restore_read_folder(const char *folder, const char *kallsyms, struct tc_metadata *meta,
			   struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings systems = { 0 };
	TC_AUTO_TRACEFS struct tc_tracefs fs = { 0 };
	TC_AUTO_BUF struct tc_buf clock = { 0 };
	struct tc_buf *parts = meta->parts;

	if (open_folder(&fs, folder, err) ||
	    tc_tracefs_read(&fs, TC_TOP, "events/header_page", &parts[TC_PART_HEADER_PAGE], err) ||
	    read_page_size(&fs, meta, err) ||
	    read_if_there(&fs, "events/header_event", &parts[TC_PART_HEADER_EVENT], err) ||
	    read_if_there(&fs, "printk_formats", &parts[TC_PART_PRINTK], err) ||
	    read_if_there(&fs, "saved_cmdlines", &parts[TC_PART_CMDLINES], err) ||
	    read_if_there(&fs, "trace_clock", &clock, err) ||
	    tc_tracefs_list(&fs, TC_TOP, "events", true, &systems, err))
		return -1;
	for (size_t i = 0; i < systems.count; i++)
		if (read_system(&fs, systems.items[i], meta, err))
			return -1;
	if (clock.size &&
	    tc_metadata_add_text_option(meta, TC_OPTION_TRACECLOCK, tc_buf_text(&clock), err))
		return -1;
	return tc_read_file(AT_FDCWD, kallsyms ? kallsyms : TC_PROC_KALLSYMS, TC_MAX_METADATA / 2,
			    &parts[TC_PART_KALLSYMS], err);
}

int tc_restore_read_head(const char *path, struct tc_metadata *meta, struct tc_file_format *format,
			 struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };

	if (tc_read_file(AT_FDCWD, path, TC_MAX_METADATA, &head, err))
		return -1;
	return tc_head_decode(head.data, head.size, meta, format, err) ? tc_context(err, "%s", path)
								       : 0;
}

int tc_restore_write_head(struct tc_metadata *meta, const char *path, const struct tc_log *log,
			  struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };
	TC_AUTO_OUTPUT(output);

	if (tc_head_encode(meta, TC_HEAD_V7_STRINGS, TC_COMPRESSION_NONE, &head, err) ||
	    tc_output_open(&output, path, &(struct tc_output_options){ .log = log }, err))
		return -1;
	if (tc_write_all(output.draft.fd, head.data, head.size))
		return tc_fail_errno(err, "cannot write %s", path);
	return tc_output_commit(&output, err);
}

static bool names_its_cpu(const char *file, uint64_t *cpu)
{
	const char *digits = file + strlen(file);

	while (digits > file && digits[-1] >= '0' && digits[-1] <= '9')
		digits--;
	return digits - file >= 3 && tc_starts_with(digits - 3, "cpu") &&
	       tc_parse_unsigned(digits, 10, cpu) && *cpu < TC_MAX_CPUS;
}

/* Fills BY_CPU, and returns the number of CPUs. */
static int assign_cpus(char *const *files, size_t count, const char *by_cpu[static TC_MAX_CPUS],
		       struct tc_error *err)
{
	uint64_t cpu, cpus = 0;
	bool named = true;

	if (count > TC_MAX_CPUS)
		return tc_fail(err, EINVAL, "a file holds at most %d CPUs", TC_MAX_CPUS);
	for (size_t i = 0; i < count; i++)
		named = named && names_its_cpu(files[i], &cpu);
	for (size_t i = 0; i < count; i++) {
		if (!named || !names_its_cpu(files[i], &cpu))
			cpu = i;
		if (by_cpu[cpu]) {
			tc_error_set(err, EINVAL, "%s and %s are both of CPU %u", by_cpu[cpu],
				     files[i], (unsigned)cpu);
			return tc_hint(err, "Restore one buffer's files at a time.");
		}
		by_cpu[cpu] = files[i];
		cpus = TC_MAX(cpus, cpu + 1);
	}
	return (int)cpus;
}

static bool walks(const struct tc_page_layout *layout, const void *page)
{
	struct tc_page_record record;
	struct tc_page_walk walk;
	bool any = false;

	tc_page_walk_start(&walk, layout, page);
	while (tc_page_next(&walk, &record))
		any = true;
	return any && !walk.damage;
}

/* Nothing in a copy of tracefs tells the machine's byte order, but its pages do. */
static int check_first_page(const char *file, struct tc_metadata *meta, struct tc_error *err)
{
	struct tc_page_layout layout = { meta->page_size, tc_metadata_kernel_long_size(meta),
					 meta->big_endian };
	TC_AUTO_FREE void *page = tc_allocate(meta->page_size, err);
	TC_AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return tc_fail_errno(err, "cannot open %s", file);
	if (!page)
		return -1;
	if (tc_pread_all(fd, page, meta->page_size, 0) != (ssize_t)meta->page_size ||
	    walks(&layout, page))
		return 0;
	layout.big_endian = !layout.big_endian;
	if (walks(&layout, page)) {
		meta->big_endian = layout.big_endian;
		return 0;
	}
	tc_error_set(err, EINVAL, "%s does not start with a ring-buffer page of %u bytes", file,
		     meta->page_size);
	return tc_hint(err, "Name files that hold what per_cpu/cpuN/trace_pipe_raw gave.");
}

static int copy_file(const char *file, uint32_t cpu, uint32_t page_size, struct tc_writer *writer,
		     const struct tc_log *log, struct tc_error *err)
{
	const size_t room = (size_t)tc_round_up(TC_MIB, page_size);
	TC_AUTO_FREE void *pages = tc_allocate(room, err);
	TC_AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (!pages)
		return -1;
	do {
		size = fd < 0 ? -1 : tc_read_all(fd, pages, room);
		if (size < 0)
			return tc_fail_errno(err, "cannot read %s", file);
		if (tc_writer_add_pages(writer, 0, cpu, pages, (size_t)(size - size % page_size),
					err))
			return -1;
	} while ((size_t)size == room);
	if (size % page_size)
		tc_warn(log, "%s ends within a page, which is left out", file);
	return 0;
}

int tc_restore(struct tc_metadata *meta, struct tc_file_format format, char *const *files,
	       size_t count, const char *path, const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO_FREE const char **by_cpu = tc_allocate(TC_MAX_CPUS * sizeof(*by_cpu), err);
	const struct tc_buf *clocks = tc_metadata_option(meta, TC_OPTION_TRACECLOCK);
	TC_AUTO_FREE char *clock = clocks ? tc_chosen_clock(tc_buf_text(clocks)) : NULL;
	const int cpus = by_cpu ? assign_cpus(files, count, by_cpu, err) : -1;
	const struct tc_buffer_info top = { "", clock, meta->page_size, (uint32_t)cpus };
	TC_AUTO_NEW_FILE(file);

	if (cpus < 0 || tc_writer_check(format, &top, 1, err))
		return -1;
	for (size_t i = 0; i < count; i++)
		if (check_first_page(files[i], meta, err))
			return -1;
	if (tc_new_file_start(
		    &file, path,
		    (struct tc_writer_plan){ format, meta, .buffers = &top, .buffer_count = 1 },
		    &(struct tc_output_options){ .log = log }, err))
		return -1;
	for (uint32_t cpu = 0; cpu < top.cpus; cpu++)
		if (by_cpu[cpu] &&
		    copy_file(by_cpu[cpu], cpu, meta->page_size, file.writer, log, err))
			return -1;
	return tc_new_file_end(&file, err);
}
