#include "transport/virtio.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/io.h"

#define PORT_LINKS "/dev/virtio-ports"
#define PORT_CLASS "/sys/class/virtio-ports/"
#define FIFO_BYTES (1 << 20)

/* Replaces PATH with the device that sysfs knows by NAME, if there is one. */
static void find_device(const char *name, char path[static PATH_MAX])
{
	glob_t found;

	if (glob(PORT_CLASS "*/name", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *device = found.gl_pathv[i] + strlen(PORT_CLASS);
		TC_AUTO_BUF struct tc_buf text = { 0 };
		struct tc_error ignored;

		if (tc_read_file(AT_FDCWD, found.gl_pathv[i], PATH_MAX, &text, &ignored) == 0 &&
		    text.size == strlen(name) + 1 && memcmp(text.data, name, text.size - 1) == 0)
			snprintf(path, PATH_MAX, "/dev/%.*s", (int)strcspn(device, "/"), device);
	}
	globfree(&found);
}

int tc_virtio_open(const char *name, int flags, struct tc_error *err)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), PORT_LINKS "/%s", name);
	if (access(path, F_OK))
		find_device(name, path);
	fd = open(path, flags | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	tc_error_set_errno(err, "Cannot open %s", path);
	if (err->code == EBUSY)
		tc_error_set_hint(err, "Another recording is using the port.");
	else if (err->code == EACCES)
		tc_error_set_hint(err, "Run this as root.");
	return -1;
}

static int grant(const char *path, const struct tc_access *access, struct tc_error *err)
{
	if (lchown(path, (uid_t)-1, access->group) || chmod(path, access->mode))
		return tc_fail_errno(err, "cannot set the group and mode of %s", path);
	return 0;
}

int tc_channel_folder(const char *path, const struct tc_access *access, struct tc_error *err)
{
	const bool made = mkdir(path, S_IRWXU) == 0;
	TC_AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!made && errno != EEXIST)
		return tc_fail_errno(err, "cannot make the folder %s", path);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status))
		return tc_fail_errno(err, "cannot open the folder %s", path);
	if (status.st_uid != geteuid())
		return tc_fail(err, EPERM, "the folder %s belongs to another user", path);
	if ((made || access->typed) && grant(path, access, err))
		return -1;
	return tc_take_fd(&fd);
}

static int require_fifo(const char *path, const struct stat *status, struct tc_error *err)
{
	return S_ISFIFO(status->st_mode) ? 0 : tc_fail(err, EINVAL, "%s is not a FIFO", path);
}

int tc_fifo_make(const char *folder, const char *name, const struct tc_access *access,
		 struct tc_error *err)
{
	static const char *const ends[] = { "in", "out" };

	for (size_t i = 0; i < TC_COUNT(ends); i++) {
		char path[PATH_MAX];
		struct stat status;

		snprintf(path, sizeof(path), "%s/%s.%s", folder, name, ends[i]);
		if ((mkfifo(path, S_IRUSR | S_IWUSR) && errno != EEXIST) || lstat(path, &status))
			return tc_fail_errno(err, "cannot make the FIFO %s", path);
		if (require_fifo(path, &status, err) || grant(path, access, err))
			return -1;
	}
	return 0;
}

int tc_fifo_open(const char *folder, const char *name, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/%s.out", folder, name);
	/* Being a writer too, this end sees no end of file when the real one comes and goes. */
	fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status))
		return tc_fail_errno(err, "cannot open the FIFO %s", path);
	if (require_fifo(path, &status, err))
		return -1;
	fcntl(fd, F_SETPIPE_SZ, FIFO_BYTES);
	return tc_take_fd(&fd);
}

int tc_fifos_claim(const char *folder, int *claim, struct tc_error *err)
{
	*claim = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*claim >= 0 && flock(*claim, LOCK_EX | LOCK_NB))
		return tc_fail(err, EBUSY, "another recording is using the FIFOs in %s", folder);
	return 0;
}
