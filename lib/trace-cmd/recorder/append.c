#include "recorder/append.h"

#include <poll.h>

#include "base/io.h"
#include "ring/builder.h"

#define CANNOT_WRITE "cannot store the pages"

int tc_sink_make_room(struct tc_sink *sink, struct tc_error *err)
{
	if (sink->room)
		return 0;
	return sink->renew ? sink->renew(sink, err) : tc_fail(err, ENOSPC, CANNOT_WRITE);
}

ssize_t tc_sink_account(struct tc_sink *sink, ssize_t written, struct tc_error *err)
{
	if (written < 0 && (errno == EAGAIN || errno == EINTR)) {
		poll(&(struct pollfd){ .fd = sink->fd, .events = POLLOUT }, 1, -1);
		return 0;
	}
	if (written == 0)
		errno = EIO;
	if (written <= 0)
		return tc_fail_errno(err, CANNOT_WRITE);
	if (sink->room != UINT64_MAX)
		sink->room -= (uint64_t)written;
	return written;
}

static int write_pages(struct tc_sink *sink, const struct tc_page_layout *layout,
		       const uint8_t *pages, size_t size, struct tc_error *err)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = layout->page_size;

		if (sink->send_page ? sink->send_page(sink, pages + done, err)
				    : tc_sink_make_room(sink, err))
			return -1;
		if (!sink->send_page) {
			count = write(sink->fd, pages + done,
				      (size_t)TC_MIN(size - done, sink->room));
			count = tc_sink_account(sink, count, err);
		}
		if (count < 0)
			return -1;
		done += (size_t)count;
	}
	return 0;
}

/* Returns 1 if the last page of the file FD has taken the events of PAGE, else 0, or -1. */
static int amend_last_page(int fd, const struct tc_page_layout *layout, const uint8_t *page,
			   struct tc_error *err)
{
	const uint32_t size = layout->page_size;
	const off_t at = lseek(fd, 0, SEEK_CUR) - size;
	TC_AUTO_FREE uint8_t *last = at < 0 ? NULL : malloc(size);
	uint32_t from;

	if (!last || tc_pread_all(fd, last, size, (uint64_t)at) != (ssize_t)size)
		return 0;
	from = tc_page_merge(layout, last, page);
	if (!from)
		return 0;
	/* The header goes last, so that the page is valid whenever this process is killed. */
	if (tc_pwrite_all(fd, last + from, size - from, (uint64_t)at + from) ||
	    tc_pwrite_all(fd, last, tc_page_header_size(layout), (uint64_t)at))
		return tc_fail_errno(err, CANNOT_WRITE);
	return 1;
}

static bool is_nearly_full(const struct tc_page_layout *layout, const uint8_t *page)
{
	struct tc_page_walk walk;

	tc_page_walk_start(&walk, layout, page);
	return walk.damage || walk.end > layout->page_size / 4 * 3;
}

ssize_t tc_sink_append(struct tc_sink *sink, const struct tc_page_layout *layout, const void *pages,
		       size_t size, bool may_amend, struct tc_error *err)
{
	const uint8_t *next = pages, *end = next + size;
	const bool is_spool = sink->renew;
	size_t grown = 0;

	while (next < end) {
		size_t step = layout->page_size;
		int amended = 0;

		if (is_spool && (may_amend || grown) && !is_nearly_full(layout, next))
			amended = amend_last_page(sink->fd, layout, next, err);
		while (!amended && next + step < end && is_nearly_full(layout, next + step))
			step += layout->page_size;
		if (amended < 0 || (!amended && write_pages(sink, layout, next, step, err)))
			return -1;
		grown += amended ? 0 : step;
		next += step;
	}
	return (ssize_t)grown;
}
