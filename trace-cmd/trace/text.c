#include "trace/text.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/io.h"

#define LAST_CHANCE_MS 1000

int text_open(struct text *text, const char *path, int usual, struct tc_error *err)
{
	struct stat status;

	*text = (struct text){ .fd = path ? STDOUT_FILENO : usual, .name = "the output" };
	if (path && strcmp(path, "-") != 0) {
		text->name = path;
		text->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
		if (text->fd < 0)
			return tc_fail_errno(err, "cannot create %s", path);
		text->is_own = true;
	}
	text->can_stall =
		isatty(text->fd) || (fstat(text->fd, &status) == 0 &&
				     (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
	return 0;
}

static bool takes_more(int fd, int stop_fd)
{
	struct pollfd watch[] = { { fd, POLLOUT }, { stop_fd, POLLIN } };

	poll(watch, TC_COUNT(watch), -1);
	return watch[0].revents || poll(watch, 1, LAST_CHANCE_MS) > 0;
}

/* Whole lines if possible, so that what the command prints falls between them. */
static size_t piece_that_fits(const char *data, size_t size)
{
	const char *end = size > PIPE_BUF ? memrchr(data, '\n', PIPE_BUF) : NULL;

	return end ? (size_t)(end + 1 - data) : TC_MIN(size, PIPE_BUF);
}

int text_write(struct text *text, int stop_fd, struct tc_error *err)
{
	const size_t size = text->lines.size;
	const bool careful = text->can_stall && stop_fd >= 0;

	text->lines.size = 0;
	for (size_t at = 0, piece; at < size && !text->unwanted; at += piece) {
		piece = careful ? piece_that_fits(text->lines.data + at, size - at) : size;
		text->unwanted = careful && !takes_more(text->fd, stop_fd);
		if (!text->unwanted && tc_write_all(text->fd, text->lines.data + at, piece)) {
			text->unwanted = true;
			if (errno != EPIPE)
				return tc_fail_errno(err, "cannot write %s", text->name);
		}
	}
	return tc_buf_check(&text->lines, err);
}

int text_close(struct text *text, struct tc_error *err)
{
	tc_buf_free(&text->lines);
	return text->is_own && close(text->fd) ? tc_fail_errno(err, "cannot write %s", text->name)
					       : 0;
}
