#include "import/scratch.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/io.h"

#define ASK_EVERY (64 * TC_MIB)
/* Left free: a twentieth of the disk, but no more than this. */
#define MOST_KEPT_FREE TC_GIB
#define ANY_GROWTH_BELOW (256 * TC_MIB)
#define MOST_GROWTH 1000
#define ELSEWHERE "Set TMPDIR to a folder that can be written to and has room."

static int create_in(const char *folder)
{
	int fd = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
	char path[PATH_MAX];

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;
	snprintf(path, sizeof(path), "%s/trace-cmd.XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

/* /tmp comes second, since it is often held in memory. */
static int create(struct tc_scratch *scratch, struct tc_error *err)
{
	const char *chosen = secure_getenv("TMPDIR");
	const bool is_chosen = chosen && *chosen;

	scratch->fd = create_in(scratch->folder = is_chosen ? chosen : "/var/tmp");
	if (scratch->fd < 0 && !is_chosen)
		scratch->fd = create_in(scratch->folder = "/tmp");
	if (scratch->fd >= 0)
		return 0;
	tc_error_set_errno(err, "cannot make a temporary file in %s", scratch->folder);
	return tc_hint(err, ELSEWHERE);
}

static uint64_t usable_space(int fd)
{
	struct statvfs disk;
	uint64_t available, kept;

	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return UINT64_MAX;
	available = (uint64_t)disk.f_bavail * disk.f_frsize;
	kept = TC_MIN((uint64_t)disk.f_blocks * disk.f_frsize / 20, MOST_KEPT_FREE);
	return available - TC_MIN(available, kept);
}

int tc_scratch_reserve(struct tc_scratch *scratch, uint64_t size, struct tc_error *err)
{
	if (scratch->fd < 0 && create(scratch, err))
		return -1;
	if (size > scratch->room) {
		const uint64_t usable = usable_space(scratch->fd);

		if (size > usable) {
			tc_error_set(err, ENOSPC, "to read it would fill the disk of %s",
				     scratch->folder);
			return tc_hint(err, ELSEWHERE);
		}
		scratch->room = TC_MIN(usable, TC_MAX(size, ASK_EVERY));
	}
	scratch->room -= size;
	return 0;
}

int tc_scratch_write(struct tc_scratch *scratch, const void *data, size_t size,
		     struct tc_error *err)
{
	if (tc_scratch_reserve(scratch, size, err))
		return -1;
	if (tc_pwrite_all(scratch->fd, data, size, scratch->size)) {
		tc_error_set_errno(err, "cannot write a temporary file in %s", scratch->folder);
		return tc_hint(err, ELSEWHERE);
	}
	scratch->size += size;
	return 0;
}

void tc_scratch_close(struct tc_scratch *scratch)
{
	tc_close(&scratch->fd);
	*scratch = (struct tc_scratch){ .fd = -1 };
}

int tc_check_growth(uint64_t packed, uint64_t plain, struct tc_error *err)
{
	if (plain <= ANY_GROWTH_BELOW || plain / MOST_GROWTH <= packed)
		return 0;
	tc_error_set(err, EFBIG, "%" PRIu64 " bytes of it grow to more than %d times their size",
		     packed, MOST_GROWTH);
	return tc_hint(err, "No real trace does. If you trust a packed file, unpack it first.");
}

int tc_map_file(struct tc_mapped_file *file, int fd, struct tc_error *err)
{
	struct stat status;
	void *data;

	*file = (struct tc_mapped_file){ 0 };
	if (fstat(fd, &status))
		return tc_fail_errno(err, "cannot examine it");
	if (!status.st_size)
		return 0;
	if ((uint64_t)status.st_size > SIZE_MAX / 2)
		return tc_fail(err, EFBIG, "it is too big for a 32-bit program to read");
	data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return tc_fail_errno(err, "cannot map it into memory");
	*file = (struct tc_mapped_file){ data, (size_t)status.st_size };
	return 0;
}

void tc_unmap_file(struct tc_mapped_file *file)
{
	if (file->size)
		munmap((void *)(uintptr_t)file->data, file->size);
	*file = (struct tc_mapped_file){ 0 };
}
