#include "trace/text.h"

#include <limits.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/io.h"

#define LAST_CHANCE_MS 1000

int text_open(struct text *text, const char *path, int usual, const char *input,
	      const struct tc_log *log, struct tc_error *err)
{
	struct tc_output_options options = { .log = log };
	struct stat status;

	*text = (struct text){ .fd = path ? STDOUT_FILENO : usual, .name = "the output" };
	if (path && strcmp(path, "-") != 0) {
		text->name = path;
		text->is_own = true;
		if (input)
			tc_permissions_derive(&options.permissions, input);
		if (tc_output_open_stream(&text->file, path, &options, err) ||
		    (!input && tc_output_publish(&text->file, err)))
			return -1;
		text->fd = text->file.draft.fd;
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

int text_commit(struct text *text, struct tc_error *err)
{
	return text->is_own ? tc_output_commit(&text->file, err) : 0;
}

void text_close(struct text *text)
{
	tc_buf_free(&text->lines);
	if (text->is_own)
		tc_output_close(&text->file);
}
