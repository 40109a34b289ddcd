#include "files/pid_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

void pid_file_claim(struct pid_file *file, const char *path, const struct tc_log *log)
{
	TC_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);

	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) || ftruncate(fd, 0))
		tc_warn(log, "cannot write %s: %s", path,
			errno == EWOULDBLOCK ? "another daemon holds it" : strerror(errno));
	else
		*file = (struct pid_file){ path, tc_take_fd(&fd) };
}

void pid_file_write(const struct pid_file *file)
{
	if (file->path)
		dprintf(file->fd, "%d\n", getpid());
}

void pid_file_release(struct pid_file *file)
{
	if (!file->path)
		return;
	unlink(TC_TAKE(file->path));
	tc_close(&file->fd);
}
