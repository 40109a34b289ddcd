/* A file is a struct tc_announced, then for each guest a 32-bit size and its option GUEST. */
#include "session/announcement.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/io.h"
#include "session/clock.h"

/* A guest could start recordings without end. */
#define LARGEST_FILE (4 * TC_MIB)

static void path_of(const char *name, char path[static PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/trace-cmd-recordings/%s",
		 secure_getenv(TC_TRACING_DIR_VARIABLE) ?: "/run", name);
}

static void path_of_id(const char *prefix, uint64_t trace_id, char path[static PATH_MAX])
{
	char name[32];

	snprintf(name, sizeof(name), "%s%016" PRIx64 ".1", prefix, trace_id);
	path_of(name, path);
}

void tc_announcements_invite(void)
{
	char folder[PATH_MAX];

	path_of("", folder);
	mkdir(folder, S_IRWXU);
}

void tc_announcement_open(struct tc_announcement *announcement, const struct tc_metadata *meta,
			  const struct tc_buffer_info *buffer)
{
	struct tc_announced about = { tc_metadata_trace_id(meta), getpid(),
				      tc_metadata_has_system(meta, "kvm"), tc_clock_rate_of(meta) };
	char draft[PATH_MAX];

	if (!secure_getenv(TC_TRACING_DIR_VARIABLE) && access("/sys/module/kvm", F_OK) == 0)
		tc_announcements_invite();
	snprintf(about.clock, sizeof(about.clock), "%s", buffer->clock);
	snprintf(about.instance, sizeof(about.instance), "%s", buffer->name);
	/* A file that is not locked counts as abandoned, so it gets its name last. */
	path_of_id(".", about.trace_id, draft);
	announcement->fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (announcement->fd < 0)
		return;
	path_of_id("", about.trace_id, announcement->path);
	if (flock(announcement->fd, LOCK_EX) ||
	    tc_write_all(announcement->fd, &about, sizeof(about)) ||
	    rename(draft, announcement->path)) {
		unlink(draft);
		tc_announcement_close(announcement);
	}
}

int tc_announcement_collect(const struct tc_announcement *announcement, struct tc_metadata *meta,
			    struct tc_error *err)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata added = { .big_endian = TC_HOST_BIG_ENDIAN };
	TC_AUTO(tc_guests_free) struct tc_guests guests = { 0 };
	TC_AUTO_BUF struct tc_buf bytes = { 0 };
	struct tc_cursor in;

	if (!announcement->path[0])
		return 0;
	lseek(announcement->fd, sizeof(struct tc_announced), SEEK_SET);
	if (tc_read_fd(announcement->fd, announcement->path, 2 * LARGEST_FILE, &bytes, err))
		return -1;
	for (in = tc_cursor(bytes.data, bytes.size, true); tc_cursor_left(&in) && !in.overrun;) {
		const uint32_t size = tc_cursor_u32(&in);
		const void *payload = tc_cursor_bytes(&in, size);

		if (!in.overrun &&
		    tc_metadata_add_option(&added, TC_OPTION_GUEST, payload, size, err))
			return -1;
	}
	if (tc_guests_read(&added, &guests, err))
		return -1;
	for (size_t i = 0; i < guests.count; i++)
		if (tc_guest_store(&guests.items[i], meta, err))
			return -1;
	return 0;
}

void tc_announcement_close(struct tc_announcement *announcement)
{
	if (!announcement->path[0])
		return;
	unlink(announcement->path);
	tc_close(&announcement->fd);
	announcement->path[0] = '\0';
}

struct tc_announcements tc_announcements_list(void)
{
	TC_AUTO(globfree) glob_t found = { 0 };
	struct tc_announcements list = { 0 };
	char pattern[PATH_MAX];

	path_of("*.1", pattern);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		TC_AUTO_CLOSE int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
		struct tc_announced about, *added;

		if (flock(fd, LOCK_SH | LOCK_NB) == 0)
			unlink(found.gl_pathv[i]);
		else if (tc_read_all(fd, &about, sizeof(about)) == sizeof(about) &&
			 (added = TC_PUSH(&list)))
			*added = about;
	}
	return list;
}

int tc_announcement_add_guest(uint64_t trace_id, const struct tc_guest *guest, struct tc_error *err)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { .big_endian = TC_HOST_BIG_ENDIAN };
	TC_AUTO_BUF struct tc_buf record = { 0 };
	const struct tc_buf *payload;
	TC_AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	if (tc_guest_store(guest, &meta, err))
		return -1;
	payload = tc_metadata_option(&meta, TC_OPTION_GUEST);
	tc_buf_add_integer(&record, payload->size, 4, true);
	tc_buf_add(&record, payload->data, payload->size);
	path_of_id("", trace_id, path);
	fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (fd >= 0 && lseek(fd, 0, SEEK_END) > (off_t)LARGEST_FILE)
		return tc_fail(err, EFBIG, "the host's recording has too many guests");
	if (fd < 0 || tc_write_all(fd, record.data, record.size))
		return tc_fail_errno(err, "cannot write to %s", path);
	return tc_buf_check(&record, err);
}
