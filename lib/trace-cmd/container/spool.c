#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/io.h"
#include "base/text.h"
#include "container/head.h"
#include "container/layout.h"
#include "container/output.h"
#include "container/spool_folder.h"
#include "container/writer.h"

#define SUFFIX ".spool-"
#define START_MARK ".cpu0"
#define MAGIC "trace-cmd spool"
#define SPOOL_VERSION 1
#define DESCRIPTION "description"
#define METADATA "metadata"
#define OPTIONS "options"
#define TEXT "text."

enum {
	FLAG_NEVER_REPLACE = 1,
	FLAG_OUTPUT_ELSEWHERE = 2
};

/* In the order of their removal: once the metadata is gone, there is nothing to recover. */
static const char *const own_files[] = {
	METADATA,
	METADATA ".new",
	OPTIONS,
	OPTIONS ".new",
	TC_SPOOL_RESERVE,
	TC_SPOOL_PROGRESS,
	TC_SPOOL_PROGRESS ".new",
	DESCRIPTION ".new",
	DESCRIPTION,
};

static bool holds_recording(const char *name)
{
	return tc_starts_with(name, TC_SPOOL_SEGMENT) || tc_starts_with(name, TEXT) ||
	       strcmp(name, TC_SPOOL_DRAFT) == 0;
}

DIR *tc_spool_list(const struct tc_spool *spool)
{
	return fdopendir(openat(spool->dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

int tc_spool_put(struct tc_spool *spool, const char *name, const struct tc_buf *bytes, bool durable,
		 struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = -1;
	char next[NAME_MAX];

	if (tc_buf_check(bytes, err))
		return -1;
	snprintf(next, sizeof(next), "%s.new", name);
	fd = openat(spool->dir, next, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd < 0 || tc_write_all(fd, bytes->data, bytes->size) || (durable && fdatasync(fd)) ||
	    renameat(spool->dir, next, spool->dir, name)) {
		tc_error_set_errno(err, "cannot write %s/%s", spool->path, name);
		unlinkat(spool->dir, next, 0);
		return -1;
	}
	/* Some file systems cannot sync a folder, and then there is nothing more to do. */
	if (durable)
		fsync(spool->dir);
	return 0;
}

int tc_spool_get(struct tc_spool *spool, const char *name, struct tc_buf *out, struct tc_error *err)
{
	if (tc_read_file(spool->dir, name, TC_MAX_TEXT, out, err) == 0 || err->code == ENOENT)
		return tc_buf_check(out, err);
	return tc_context(err, "%s", spool->path);
}

static void describe(struct tc_buf *out, const struct tc_spool_options *options,
		     struct tc_file_format format, const struct tc_buffer_info *buffers,
		     size_t count)
{
	TC_AUTO_FREE char *here = options->output[0] == '/' ? NULL : get_current_dir_name();

	tc_buf_add_string(out, MAGIC);
	tc_buf_add_integer(out, SPOOL_VERSION, 4, true);
	tc_buf_add_integer(out, format.version, 1, true);
	tc_buf_add_string(out, tc_compression_name(format.compression));
	tc_buf_add_integer(out,
			   (options->never_replace ? FLAG_NEVER_REPLACE : 0) |
				   (options->temp_dir ? FLAG_OUTPUT_ELSEWHERE : 0),
			   1, true);
	if (here)
		tc_buf_printf(out, "%s/", here);
	tc_buf_add_string(out, options->output);
	tc_buf_add_integer(out, options->bytes_per_cpu, 8, true);
	tc_buf_add_integer(out, count, 2, true);
	for (size_t i = 0; i < count; i++) {
		tc_buf_add_string(out, buffers[i].name);
		tc_buf_add_string(out, buffers[i].clock ? buffers[i].clock : "");
		tc_buf_add_integer(out, buffers[i].page_size, 4, true);
		tc_buf_add_integer(out, buffers[i].cpus, 4, true);
	}
}

/* The stored folder is trusted only in a spool of our own user: anyone can leave one in /tmp. */
static void choose_output(struct tc_spool *spool, const char *stored, bool elsewhere)
{
	const int folder = (int)(basename(spool->path) - spool->path);
	struct tc_error ignored;
	struct stat status;

	if (elsewhere && fstat(spool->dir, &status) == 0 && status.st_uid == geteuid() &&
	    tc_output_check(stored, &ignored) == 0)
		snprintf(spool->output, PATH_MAX, "%s", stored);
	else
		snprintf(spool->output, PATH_MAX, "%.*s%s", folder, spool->path, basename(stored));
}

static int read_buffers(struct tc_spool *spool, struct tc_cursor *cursor, struct tc_error *err)
{
	const size_t count = tc_cursor_u16(cursor);

	spool->buffers = tc_allocate((count + 1) * sizeof(*spool->buffers), err);
	spool->first_run = tc_allocate((count + 1) * sizeof(*spool->first_run), err);
	if (!spool->buffers || !spool->first_run)
		return -1;
	spool->buffer_count = count;
	for (size_t i = 0; i < count; i++) {
		spool->buffers[i].name = tc_cursor_string(cursor);
		spool->buffers[i].clock = tc_cursor_string(cursor);
		spool->buffers[i].page_size = tc_cursor_u32(cursor);
		spool->buffers[i].cpus = tc_cursor_u32(cursor);
		spool->first_run[i] = spool->run_count;
		spool->run_count += spool->buffers[i].cpus;
	}
	if (cursor->overrun)
		return tc_fail(err, EBADMSG, "its description is cut short");
	if (tc_writer_check(spool->format, spool->buffers, count, err))
		return -1;
	if (spool->run_count > TC_MAX_RUNS)
		return tc_fail(err, EINVAL, "more than %d CPUs over all buffers", TC_MAX_RUNS);
	return 0;
}

static int read_description(struct tc_spool *spool, struct tc_error *err)
{
	struct tc_cursor cursor = tc_cursor(spool->description.data, spool->description.size, true);
	unsigned version, flags;

	if (strcmp(tc_cursor_string(&cursor), MAGIC) != 0)
		return tc_fail(err, EBADMSG, "this is not what a recording leaves behind");
	if (tc_cursor_u32(&cursor) != SPOOL_VERSION) {
		tc_error_set(err, ENOTSUP, "a later release of trace-cmd left this");
		return tc_hint(err, "Recover it with that release.");
	}
	version = tc_cursor_u8(&cursor);
	if (tc_file_format_choose(&spool->format, version, tc_cursor_string(&cursor), err))
		return -1;
	flags = tc_cursor_u8(&cursor);
	spool->never_replace = flags & FLAG_NEVER_REPLACE;
	choose_output(spool, tc_cursor_string(&cursor), flags & FLAG_OUTPUT_ELSEWHERE);
	spool->bytes_per_cpu = tc_cursor_u64(&cursor);
	return read_buffers(spool, &cursor, err);
}

/* A file system without locks leaves every spool looking abandoned, which beats not recording. */
static bool is_held(int dir, int how)
{
	return flock(dir, how) && errno == EWOULDBLOCK;
}

static int make_folder(struct tc_spool *spool, const struct tc_spool_options *options,
		       struct tc_error *err)
{
	if (options->temp_dir)
		snprintf(spool->path, PATH_MAX, "%s/%s" SUFFIX "XXXXXX", options->temp_dir,
			 basename(options->output));
	else
		snprintf(spool->path, PATH_MAX, "%s" SUFFIX "XXXXXX", options->output);
	if (!mkdtemp(spool->path))
		return tc_fail_errno(err, "cannot create a folder for the pages %s %s",
				     options->temp_dir ? "in" : "of",
				     options->temp_dir ? options->temp_dir : options->output);
	spool->dir = open(spool->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (spool->dir < 0) {
		tc_error_set_errno(err, "cannot open %s", spool->path);
		rmdir(spool->path);
		return -1;
	}
	is_held(spool->dir, LOCK_EX);
	return 0;
}

static size_t shared_size(const struct tc_spool *spool)
{
	return (spool->run_count + 1) * sizeof(*spool->runs);
}

static int share_with_sinks(struct tc_spool *spool, struct tc_error *err)
{
	void *memory = mmap(NULL, shared_size(spool), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return tc_fail_memory(err);
	spool->runs = memory;
	return 0;
}

static struct tc_spool *new_spool(struct tc_error *err)
{
	struct tc_spool *spool = tc_allocate(sizeof(*spool), err);

	if (spool)
		spool->dir = -1;
	return spool;
}

struct tc_spool *tc_spool_create(const struct tc_spool_options *options,
				 const struct tc_buffer_info *buffers, size_t buffer_count,
				 struct tc_error *err)
{
	struct tc_file_format format;
	struct tc_spool *spool;

	if (tc_file_format_choose(&format, options->file_version, options->compression, err) ||
	    tc_writer_check(format, buffers, buffer_count, err) ||
	    tc_output_check(options->output, err))
		return NULL;
	spool = new_spool(err);
	if (!spool)
		return NULL;
	spool->created = tc_monotonic_ns();
	spool->mode = options->mode;
	describe(&spool->description, options, format, buffers, buffer_count);
	if (make_folder(spool, options, err) ||
	    tc_spool_put(spool, DESCRIPTION, &spool->description, false, err) ||
	    read_description(spool, err) || share_with_sinks(spool, err)) {
		tc_spool_discard(spool);
		return NULL;
	}
	snprintf(spool->output, PATH_MAX, "%s", options->output);
	return spool;
}

bool tc_is_spool_name(const char *path)
{
	return fnmatch("?*" SUFFIX "??????*(/)", path, FNM_EXTMATCH) == 0;
}

static bool is_worthless(const struct tc_spool *spool, const char *name)
{
	struct stat status;

	for (size_t i = 0; i < TC_COUNT(own_files); i++)
		if (strcmp(name, own_files[i]) == 0)
			return true;
	if (holds_recording(name))
		return fstatat(spool->dir, name, &status, 0) == 0 && !status.st_size;
	return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* A spool without metadata gets discarded, so it must hold nothing that anyone could miss. */
static int check_worthless(const struct tc_spool *spool, struct tc_error *err)
{
	DIR *folder = tc_spool_list(spool);
	int result = 0;

	if (!folder)
		return tc_fail_errno(err, "cannot read %s", spool->path);
	for (const struct dirent *entry; !result && (entry = readdir(folder));)
		if (!is_worthless(spool, entry->d_name))
			result =
				tc_fail(err, ENODATA, "%s holds '%s', but its file '%s' is missing",
					spool->path, entry->d_name,
					spool->description.size ? METADATA : DESCRIPTION);
	closedir(folder);
	return result ? tc_hint(err,
				"Name the whole folder that a recording left; nothing was changed.")
		      : 0;
}

static int take_over(struct tc_spool *spool, struct tc_error *err)
{
	spool->dir = open(spool->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (spool->dir < 0)
		return tc_fail_errno(err, "cannot open %s", spool->path);
	if (is_held(spool->dir, LOCK_EX | LOCK_NB)) {
		tc_error_set(err, EBUSY, "%s belongs to a recording that still runs", spool->path);
		return tc_hint(err, "Stop that recording, and it finishes its own file.");
	}
	if (tc_spool_get(spool, DESCRIPTION, &spool->description, err))
		return -1;
	if (!tc_spool_has_metadata(spool) && check_worthless(spool, err))
		return -1;
	/* Killed while making or removing the folder: it has no metadata either. */
	if (!spool->description.size && tc_is_spool_name(spool->path) &&
	    !tc_spool_has_metadata(spool))
		return 0;
	return read_description(spool, err) ? tc_context(err, "%s", spool->path) : 0;
}

struct tc_spool *tc_spool_open(const char *path, struct tc_error *err)
{
	struct tc_spool *spool = new_spool(err);

	if (!spool)
		return NULL;
	snprintf(spool->path, PATH_MAX, "%s", path);
	for (size_t end = strlen(spool->path); end > 1 && spool->path[end - 1] == '/'; end--)
		spool->path[end - 1] = '\0';
	if (take_over(spool, err)) {
		tc_spool_free(spool);
		return NULL;
	}
	return spool;
}

void tc_spool_free(struct tc_spool *spool)
{
	if (!spool)
		return;
	tc_close(&spool->dir);
	tc_buf_free(&spool->description);
	free(spool->buffers);
	free(spool->first_run);
	if (spool->runs)
		munmap(spool->runs, shared_size(spool));
	free(spool);
}

static bool name_start_mark(const struct tc_spool *spool, char path[static PATH_MAX])
{
	return tc_is_spool_name(spool->path) &&
	       snprintf(path, PATH_MAX, "%.*s" START_MARK,
			(int)(strlen(spool->path) - strlen(SUFFIX "XXXXXX")), spool->path) > 0;
}

void tc_spool_mark_started(const struct tc_spool *spool)
{
	char path[PATH_MAX];

	if (name_start_mark(spool, path))
		close(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
}

/* One that is not empty holds the pages of a recording by upstream. */
static void remove_start_mark(const struct tc_spool *spool)
{
	char path[PATH_MAX];
	struct stat status;

	if (name_start_mark(spool, path) && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    !status.st_size)
		unlink(path);
}

void tc_spool_remove(struct tc_spool *spool)
{
	DIR *folder = spool->dir < 0 ? NULL : tc_spool_list(spool);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (holds_recording(entry->d_name))
			unlinkat(spool->dir, entry->d_name, 0);
	closedir(folder);
	remove_start_mark(spool);
	for (size_t i = 0; i < TC_COUNT(own_files); i++)
		unlinkat(spool->dir, own_files[i], 0);
	rmdir(spool->path);
}

void tc_spool_discard(struct tc_spool *spool)
{
	if (spool)
		tc_spool_remove(spool);
	tc_spool_free(spool);
}

static bool is_abandoned(int folder, const char *name)
{
	TC_AUTO_CLOSE int dir =
		openat(folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);

	return dir >= 0 && !is_held(dir, LOCK_SH | LOCK_NB);
}

int tc_spool_find(const char *folder, bool only_abandoned, struct tc_strings *paths,
		  struct tc_error *err)
{
	DIR *entries = opendir(folder);
	int result = 0;

	if (!entries)
		return tc_fail_errno(err, "cannot open %s", folder);
	for (const struct dirent *entry; !result && (entry = readdir(entries));) {
		char path[PATH_MAX];

		if (!tc_is_spool_name(entry->d_name) ||
		    (only_abandoned && !is_abandoned(dirfd(entries), entry->d_name)))
			continue;
		snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name);
		result =
			tc_strings_add(paths, strcmp(folder, ".") == 0 ? entry->d_name : path, err);
	}
	closedir(entries);
	tc_strings_sort(paths);
	return result;
}

const char *tc_spool_path(const struct tc_spool *spool)
{
	return spool->path;
}

const char *tc_spool_output(const struct tc_spool *spool)
{
	return spool->output;
}

int tc_spool_set_output(struct tc_spool *spool, const char *output, bool never_replace,
			struct tc_error *err)
{
	if (tc_output_check(output, err))
		return -1;
	memmove(spool->output, output, strlen(output) + 1);
	spool->never_replace = never_replace;
	return 0;
}

bool tc_spool_has_metadata(const struct tc_spool *spool)
{
	return faccessat(spool->dir, METADATA, F_OK, 0) == 0;
}

/* Metadata is mostly text, and shrinks to well under a third. */
static uint64_t stored_size(const struct tc_spool *spool, uint64_t metadata_size)
{
	return spool->format.compression == TC_COMPRESSION_NONE ? metadata_size : metadata_size / 3;
}

void tc_spool_expect_metadata(struct tc_spool *spool, uint64_t size)
{
	TC_AUTO_CLOSE int fd =
		openat(spool->dir, TC_SPOOL_RESERVE, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
	const off_t end = lseek(fd, 0, SEEK_END);

	if (end > 0 && posix_fallocate(fd, end, (off_t)stored_size(spool, size)))
		(void)!ftruncate(fd, end);
}

/*
 * Sets aside what finishing needs on a full disk: room for the head, for the progress twice over,
 * and for the one segment that is copied before the first can be freed.
 */
static int reserve_room(struct tc_spool *spool, uint64_t head_size, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = openat(spool->dir, TC_SPOOL_RESERVE,
				      O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	uint64_t size = 0;

	for (size_t i = 0; i < spool->buffer_count; i++)
		size = TC_MAX(size, tc_segment_size(spool, i) + spool->buffers[i].page_size);
	size += stored_size(spool, head_size);
	size += 256 * TC_KIB + 512 * spool->run_count;
	if (fd >= 0)
		errno = posix_fallocate(fd, 0, (off_t)size);
	if (fd >= 0 && !errno)
		return 0;
	tc_error_set_errno(err, "cannot set aside %u KiB for finishing %s",
			   (unsigned)(size / TC_KIB), spool->output);
	return tc_hint(err, "Free some space, or record to another disk.");
}

int tc_spool_save_metadata(struct tc_spool *spool, struct tc_metadata *meta, struct tc_error *err)
{
	const bool is_first = !tc_spool_has_metadata(spool);
	TC_AUTO_BUF struct tc_buf head = { 0 };

	if (tc_head_encode(meta, TC_HEAD_V7, TC_COMPRESSION_NONE, &head, err) ||
	    (is_first && reserve_room(spool, head.size, err)))
		return -1;
	if (tc_spool_put(spool, METADATA, &head, false, err))
		return -1;
	unlinkat(spool->dir, OPTIONS, 0);
	return 0;
}

int tc_spool_save_options(struct tc_spool *spool, const struct tc_metadata *meta,
			  struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf options = { 0 };

	if (tc_options_encode(meta, &options, err))
		return -1;
	return tc_spool_put(spool, OPTIONS, &options, false, err);
}

/* If a power cut has spoilt the later options, those from the start remain. */
static void load_later_options(struct tc_spool *spool, struct tc_metadata *meta)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata later = { .big_endian = meta->big_endian };
	TC_AUTO_BUF struct tc_buf stored = { 0 };
	const __typeof__(meta->options) first = meta->options;
	struct tc_error ignored;

	if (tc_spool_get(spool, OPTIONS, &stored, &ignored) || !stored.size ||
	    tc_options_decode(stored.data, stored.size, &later, &ignored))
		return;
	meta->options = later.options;
	later.options = first;
}

int tc_spool_load_metadata(struct tc_spool *spool, struct tc_metadata *meta, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };

	if (!tc_spool_has_metadata(spool))
		return tc_fail(err, ENODATA, "%s: the recording ended before it began",
			       spool->path);
	if (tc_spool_get(spool, METADATA, &head, err))
		return -1;
	if (tc_head_decode(head.data, head.size, meta, NULL, err))
		return tc_context(err, "%s", spool->path);
	load_later_options(spool, meta);
	return 0;
}

static const char *text_name(char name[static NAME_MAX], size_t buffer)
{
	snprintf(name, NAME_MAX, TEXT "%zu", buffer);
	return name;
}

int tc_spool_save_text(struct tc_spool *spool, size_t buffer, const struct tc_buf *text,
		       struct tc_error *err)
{
	char name[NAME_MAX];

	return tc_spool_put(spool, text_name(name, buffer), text, false, err);
}

int tc_spool_load_text(struct tc_spool *spool, size_t buffer, struct tc_buf *text,
		       struct tc_error *err)
{
	char name[NAME_MAX];

	return tc_spool_get(spool, text_name(name, buffer), text, err);
}

bool tc_spool_awaits_text(struct tc_spool *spool, size_t buffer)
{
	struct tc_error ignored;
	TC_AUTO_FREE struct tc_run_extent *extents = tc_spool_survey(spool, &ignored);
	char name[NAME_MAX];

	for (uint32_t cpu = 0; extents && cpu < spool->buffers[buffer].cpus; cpu++)
		if (extents[spool->first_run[buffer] + cpu].end)
			return false;
	return extents && faccessat(spool->dir, text_name(name, buffer), F_OK, 0);
}
