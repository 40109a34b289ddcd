#include "recorder/pump.h"

#include <fcntl.h>

#include "base/io.h"
#include "base/privilege.h"
#include "recorder/append.h"

static void close_pipe(struct tc_pump *pump)
{
	tc_close(&pump->pipe[0]);
	tc_close(&pump->pipe[1]);
}

static int open_pipe(struct tc_pump *pump, struct tc_error *err)
{
	int size;

	if (pipe2(pump->pipe, O_CLOEXEC))
		return tc_fail_errno(err, "cannot make a pipe");
	size = fcntl(pump->pipe[0], F_SETPIPE_SZ, (int)pump->pipe_size);
	if (size < 0)
		size = fcntl(pump->pipe[0], F_GETPIPE_SZ);
	if (size < (int)pump->layout.page_size)
		close_pipe(pump);
	else
		pump->pipe_size = (size_t)size - (size_t)size % pump->layout.page_size;
	return 0;
}

int tc_pump_open(struct tc_pump *pump, const char *path, bool splice, struct tc_error *err)
{
	pump->pipe[0] = pump->pipe[1] = -1;
	pump->pipe_size = TC_MAX(pump->pipe_size, pump->layout.page_size);
	pump->sink_splices = !pump->sink->send_page && !pump->sifter && !pump->trimmer;
	pump->source = tc_privileged_open(path, O_RDONLY | O_NONBLOCK);
	if (pump->source < 0)
		return tc_fail_errno(err, "cannot open %s", path);
	pump->page = tc_allocate(pump->layout.page_size, err);
	if (!pump->page)
		return -1;
	return splice ? open_pipe(pump, err) : 0;
}

void tc_pump_close(struct tc_pump *pump)
{
	tc_close(&pump->source);
	close_pipe(pump);
	free(pump->page);
	pump->page = NULL;
}

static bool refuses_splice(int code)
{
	return code == EINVAL || code == ENOSYS || code == EOPNOTSUPP || code == EPERM;
}

/* ENODEV comes from a CPU that has never been online. After ENOMEM the events are still there. */
static bool means_empty(int code)
{
	return code == EAGAIN || code == EINTR || code == ENODEV || code == ENOMEM;
}

static int write_page(struct tc_pump *pump, struct tc_error *err)
{
	struct tc_pump_counts *counts = pump->counts;
	size_t size = pump->layout.page_size;
	uint64_t removed = 0;
	const int left =
		tc_sift_page(pump->sifter, &pump->sifted, &pump->layout, pump->page, &removed, err);
	ssize_t grown;

	counts->own_calls += removed;
	if (left <= 0)
		return left;
	tc_trim_page(pump->trimmer, &pump->layout, pump->page);
	counts->own_calls += tc_own_calls_remove(pump->own_calls, &pump->layout, pump->page, &size);
	grown = tc_sink_append(pump->sink, &pump->layout, pump->page, size,
			       counts->bytes > pump->sealed, err);
	if (grown < 0)
		return -1;
	counts->bytes += (uint64_t)grown;
	return 0;
}

static int copy_from_pipe(struct tc_pump *pump, size_t left, struct tc_error *err)
{
	const size_t size = pump->layout.page_size;

	for (; left; left -= size) {
		errno = EIO;
		if (left < size || tc_read_all(pump->pipe[0], pump->page, size) != (ssize_t)size)
			return tc_fail_errno(err, "cannot read a whole page from its pipe");
		if (write_page(pump, err))
			return -1;
	}
	return 0;
}

static int empty_pipe(struct tc_pump *pump, size_t left, struct tc_error *err)
{
	struct tc_sink *sink = pump->sink;

	while (left && pump->sink_splices) {
		ssize_t count;

		if (tc_sink_make_room(sink, err))
			return -1;
		count = splice(pump->pipe[0], NULL, sink->fd, NULL,
			       (size_t)TC_MIN(left, sink->room), SPLICE_F_MOVE);
		if (count < 0 && refuses_splice(errno)) {
			pump->sink_splices = false;
			break;
		}
		count = tc_sink_account(sink, count, err);
		if (count < 0)
			return -1;
		pump->counts->bytes += (uint64_t)count;
		left -= (size_t)count;
	}
	return copy_from_pipe(pump, left, err);
}

enum tc_pump_result tc_pump_read(struct tc_pump *pump, struct tc_error *err)
{
	const uint32_t size = pump->layout.page_size;
	const ssize_t count = read(pump->source, pump->page, size);
	struct tc_page_walk walk;

	pump->no_buffer = count < 0 && errno == ENODEV;
	if (count == 0 || (count < 0 && means_empty(errno)))
		return TC_PUMP_EMPTY;
	if (count < 0)
		return tc_fail_errno(err, "cannot read the kernel's buffer");
	memset(pump->page + count, 0, size - (size_t)count);
	pump->taken += size;
	tc_page_walk_start(&walk, &pump->layout, pump->page);
	if (write_page(pump, err))
		return TC_PUMP_FAILED;
	return walk.end > size / 2 ? TC_PUMP_MORE : TC_PUMP_CAUGHT_UP;
}

static enum tc_pump_result move_by_reading(struct tc_pump *pump, struct tc_error *err)
{
	for (size_t done = 0; done < pump->pipe_size; done += pump->layout.page_size) {
		const enum tc_pump_result result = tc_pump_read(pump, err);

		if (result != TC_PUMP_MORE)
			return result == TC_PUMP_EMPTY && done ? TC_PUMP_CAUGHT_UP : result;
	}
	return TC_PUMP_MORE;
}

enum tc_pump_result tc_pump_move(struct tc_pump *pump, struct tc_error *err)
{
	ssize_t count;

	if (pump->pipe[1] < 0)
		return move_by_reading(pump, err);
	count = splice(pump->source, NULL, pump->pipe[1], NULL, pump->pipe_size,
		       SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
	/* The kernel needs a new page for each that it splices, but none to read. */
	if (count < 0 && errno == ENOMEM)
		return move_by_reading(pump, err);
	if (count == 0 || (count < 0 && means_empty(errno)))
		return TC_PUMP_EMPTY;
	if (count < 0 && refuses_splice(errno)) {
		close_pipe(pump);
		return move_by_reading(pump, err);
	}
	if (count < 0)
		return tc_fail_errno(err, "cannot splice from the kernel's buffer");
	pump->taken += (uint64_t)count;
	if (empty_pipe(pump, (size_t)count, err))
		return TC_PUMP_FAILED;
	return (size_t)count == pump->pipe_size ? TC_PUMP_MORE : TC_PUMP_CAUGHT_UP;
}

int tc_pump_flush(struct tc_pump *pump, uint64_t bytes, uint64_t partial_pages,
		  struct tc_error *err)
{
	const uint64_t start = pump->taken;
	enum tc_pump_result result = TC_PUMP_MORE;

	/* The two alternate because older kernels splice nothing after a partly read page. */
	while (result > TC_PUMP_EMPTY && partial_pages && pump->taken - start < bytes) {
		result = tc_pump_move(pump, err);
		if (result == TC_PUMP_EMPTY || result == TC_PUMP_CAUGHT_UP) {
			result = tc_pump_read(pump, err);
			partial_pages--;
		}
	}
	return result == TC_PUMP_FAILED ? -1 : 0;
}
