#include "render/pipe_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/huge.h"

#define LEAST_TEXT (32 * TC_KIB)

/* One touch brings in all of a huge page. */
static bool is_huge(char *region)
{
	const size_t page = (size_t)getpagesize();
	unsigned char resident = 0;

	*(volatile char *)region = 0;
	return mincore(region + TC_HUGE_PAGE - page, page, &resident) == 0 && resident & 1;
}

void tc_pipe_pages_open(struct tc_pipe_pages *pages, int fd)
{
	char *mapping = fcntl(fd, F_GETPIPE_SZ) < 0
				? MAP_FAILED
				: mmap(NULL, 2 * TC_HUGE_PAGE, PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED)
		return;
	*pages = (struct tc_pipe_pages){ mapping,
					 mapping + (-(uintptr_t)mapping & (TC_HUGE_PAGE - 1)),
					 TC_HUGE_PAGE };
	if (madvise(pages->region, TC_HUGE_PAGE, MADV_HUGEPAGE))
		tc_pipe_pages_close(pages);
}

void tc_pipe_pages_close(struct tc_pipe_pages *pages)
{
	if (pages->mapping)
		munmap(pages->mapping, 2 * TC_HUGE_PAGE);
	*pages = (struct tc_pipe_pages){ 0 };
}

char *tc_pipe_pages_copy(struct tc_pipe_pages *pages, const struct tc_buf *text)
{
	if (!pages->region || text->failed || text->size < LEAST_TEXT || text->size > TC_HUGE_PAGE)
		return NULL;
	if (text->size > TC_HUGE_PAGE - pages->used) {
		/* The pipe keeps the old pages, and we get new ones. */
		if (madvise(pages->region, TC_HUGE_PAGE, MADV_DONTNEED) ||
		    !is_huge(pages->region)) {
			tc_pipe_pages_close(pages);
			return NULL;
		}
		pages->used = 0;
	}
	pages->used += text->size;
	return memcpy(pages->region + pages->used - text->size, text->data, text->size);
}

void tc_pipe_pages_send(int fd, char *copy, struct tc_buf *text)
{
	size_t sent = 0;
	ssize_t count;

	while (sent < text->size &&
	       (count = vmsplice(fd, &(struct iovec){ copy + sent, text->size - sent }, 1, 0)) > 0)
		sent += (size_t)count;
	memmove(text->data, text->data + sent, text->size - sent);
	text->size -= sent;
}
