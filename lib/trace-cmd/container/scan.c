#include "container/scan.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/bytes.h"
#include "base/io.h"

int tc_open_trace(const char *path, struct tc_error *err)
{
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd >= 0)
		return fd;
	tc_error_set_errno(err, "cannot open %s", path);
	if (err->code != ENOENT)
		return -1;
	return tc_hint(err, "Name a trace with -i, or make one with 'trace-cmd record'.");
}

int tc_input_open(struct tc_input *source, int fd, struct tc_error *err)
{
	struct stat status;

	if (fstat(fd, &status))
		return tc_fail_errno(err, "cannot examine it");
	if (S_ISDIR(status.st_mode)) {
		tc_error_set(err, EISDIR, "this is a folder, not a trace.dat");
		return tc_hint(err, "If a recording that died left it, run 'trace-cmd recover'.");
	}
	if (!S_ISREG(status.st_mode)) {
		tc_error_set(err, ESPIPE, "a trace.dat cannot be read from a pipe or a device");
		return tc_hint(err, "Save it to a file first.");
	}
	source->size = (uint64_t)status.st_size;
	source->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return source->fd < 0 ? tc_fail_errno(err, "cannot open it") : 0;
}

bool tc_input_read(const struct tc_input *source, uint64_t offset, void *to, size_t size)
{
	errno = ENODATA;
	if (offset > source->size || size > source->size - offset)
		return false;
	if (source->fd >= 0)
		return tc_pread_all(source->fd, to, size, offset) == (ssize_t)size;
	if (size)
		memcpy(to, (const char *)source->data + offset, size);
	return true;
}

void tc_scan_start(struct tc_scan *scan, const struct tc_input *source, bool big_endian,
		   uint64_t offset, uint64_t size)
{
	scan->source = *source;
	scan->big_endian = big_endian;
	scan->overrun = offset > source->size;
	scan->read_error = 0;
	scan->at = offset;
	scan->end = scan->overrun ? offset : offset + TC_MIN(size, source->size - offset);
	scan->window_at = 0;
	scan->window_size = 0;
}

static bool read_here(struct tc_scan *scan, void *to, size_t size)
{
	if (tc_input_read(&scan->source, scan->at, to, size))
		return true;
	scan->read_error = errno;
	scan->overrun = true;
	return false;
}

/* Lends the next SIZE bytes, at most TC_MAX_NAME, without moving on. NULL if there are fewer. */
static const uint8_t *peek(struct tc_scan *scan, size_t size)
{
	if (scan->overrun || size > tc_scan_left(scan))
		return NULL;
	if (scan->at < scan->window_at || scan->at + size > scan->window_at + scan->window_size) {
		scan->window_at = scan->at;
		scan->window_size = (size_t)TC_MIN(sizeof(scan->window), tc_scan_left(scan));
		if (!read_here(scan, scan->window, scan->window_size))
			return NULL;
	}
	return scan->window + (scan->at - scan->window_at);
}

bool tc_scan_skip(struct tc_scan *scan, uint64_t size)
{
	if (size > tc_scan_left(scan))
		scan->overrun = true;
	if (!scan->overrun)
		scan->at += size;
	return !scan->overrun;
}

uint64_t tc_scan_integer(struct tc_scan *scan, size_t size)
{
	const uint8_t *bytes = peek(scan, size);

	return tc_scan_skip(scan, size) && bytes ? tc_load(bytes, size, scan->big_endian) : 0;
}

void tc_scan_string(struct tc_scan *scan, char text[static TC_MAX_NAME])
{
	const size_t most = (size_t)TC_MIN(TC_MAX_NAME, tc_scan_left(scan));
	const uint8_t *bytes = peek(scan, most);

	if (bytes && memccpy(text, bytes, '\0', most)) {
		scan->at += strlen(text) + 1;
	} else {
		text[0] = '\0';
		scan->overrun = true;
	}
}

void tc_scan_bytes(struct tc_scan *scan, uint64_t size, struct tc_buf *out)
{
	if (size <= TC_MAX_NAME) {
		const uint8_t *bytes = peek(scan, (size_t)size);

		if (bytes)
			tc_buf_add(out, bytes, (size_t)size);
	} else if (size <= tc_scan_left(scan)) {
		char *to = tc_buf_reserve(out, (size_t)TC_MIN(size, SIZE_MAX / 2));

		if (to && read_here(scan, to, (size_t)size))
			out->size += (size_t)size;
	}
	tc_scan_skip(scan, size);
}

bool tc_scan_accept(struct tc_scan *scan, const char *text)
{
	const size_t size = strlen(text) + 1;
	const uint8_t *bytes = peek(scan, size);

	return bytes && memcmp(bytes, text, size) == 0 && tc_scan_skip(scan, size);
}
