#include "base/io.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <time.h>

#define READ_STEP 4096

int tc_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t count =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (count < 0)
			return -1;
		done += (size_t)count;
	}
	return 0;
}

int tc_pwrite_all(int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		const ssize_t count = TEMP_FAILURE_RETRY(
			pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done)));

		if (count < 0)
			return -1;
		done += (size_t)count;
	}
	return 0;
}

ssize_t tc_read_all(int fd, void *data, size_t size)
{
	size_t done = 0;

	while (done < size) {
		const ssize_t count =
			TEMP_FAILURE_RETRY(read(fd, (char *)data + done, size - done));

		if (count < 0)
			return -1;
		if (count == 0)
			break;
		done += (size_t)count;
	}
	return (ssize_t)done;
}

ssize_t tc_pread_all(int fd, void *data, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		const ssize_t count = TEMP_FAILURE_RETRY(
			pread(fd, (char *)data + done, size - done, (off_t)(offset + done)));

		if (count < 0)
			return -1;
		if (count == 0)
			break;
		done += (size_t)count;
	}
	return (ssize_t)done;
}

int tc_read_fd(int fd, const char *name, size_t limit, struct tc_buf *out, struct tc_error *err)
{
	const size_t start = out->size;

	for (;;) {
		char *end = tc_buf_reserve(out, READ_STEP);
		ssize_t count;

		if (!end)
			return tc_fail_memory(err);
		count = TEMP_FAILURE_RETRY(read(fd, end, out->capacity - out->size - 1));
		if (count < 0)
			return tc_fail_errno(err, "cannot read %s", name);
		if (count == 0)
			return 0;
		out->size += (size_t)count;
		if (out->size - start > limit)
			return tc_fail(err, EFBIG, "%s is over the limit of %zu bytes", name,
				       limit);
	}
}

int tc_read_file(int dir, const char *path, size_t limit, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return tc_fail_errno(err, "cannot open %s", path);
	return tc_read_fd(fd, path, limit, out, err);
}

uint64_t tc_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * TC_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t tc_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return tc_timespec_ns(now);
}

uint64_t tc_monotonic_ns(void)
{
	return tc_clock_ns(CLOCK_MONOTONIC);
}

uint64_t tc_thread_cpu_ns(void)
{
	return tc_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void tc_allow_more_descriptors(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}
