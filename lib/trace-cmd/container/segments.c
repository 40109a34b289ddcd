/*
 * A run of pages is stored as numbered files of equal size. Removing the oldest frees space on any
 * file system, which serves finishing, rotation and the bound on a recording's size alike.
 */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/text.h"
#include "container/spool_folder.h"

#define LARGEST_SEGMENT (2 * TC_MIB)
/* A bounded run has at least this many, so that dropping one keeps most of it. */
#define BOUNDED_SEGMENTS 4
#define MAX_SEGMENT_NUMBER (UINT64_C(1) << 36)

struct segment {
	struct tc_spool *spool;
	size_t buffer;
	uint32_t cpu;
	uint64_t number;
};

uint64_t tc_segment_size(const struct tc_spool *spool, size_t buffer)
{
	const uint32_t page_size = spool->buffers[buffer].page_size;
	uint64_t size = LARGEST_SEGMENT;

	if (spool->bytes_per_cpu)
		size = TC_MIN(size, spool->bytes_per_cpu / BOUNDED_SEGMENTS);
	return TC_MAX(1, size / page_size) * page_size;
}

static const char *segment_name(struct segment segment, char name[static NAME_MAX])
{
	snprintf(name, NAME_MAX, TC_SPOOL_SEGMENT "%zu.%u.%" PRIu64, segment.buffer, segment.cpu,
		 segment.number);
	return name;
}

static bool parse_segment_name(const char *name, struct segment *segment)
{
	const struct tc_spool *spool = segment->spool;
	char *end, spelled[NAME_MAX];

	if (!tc_starts_with(name, TC_SPOOL_SEGMENT))
		return false;
	segment->buffer = strtoul(name + strlen(TC_SPOOL_SEGMENT), &end, 10);
	segment->cpu = *end ? (uint32_t)strtoul(end + 1, &end, 10) : 0;
	segment->number = *end ? strtoull(end + 1, &end, 10) : 0;
	return strcmp(name, segment_name(*segment, spelled)) == 0 &&
	       segment->buffer < spool->buffer_count &&
	       segment->cpu < spool->buffers[segment->buffer].cpus &&
	       segment->number < MAX_SEGMENT_NUMBER;
}

static void remove_segment(struct segment segment)
{
	char name[NAME_MAX];

	unlinkat(segment.spool->dir, segment_name(segment, name), 0);
}

static struct tc_run_state *run_of(struct segment segment)
{
	return &segment.spool->runs[segment.spool->first_run[segment.buffer] + segment.cpu];
}

/* The number of the oldest segment within the bound, once so many have been BEGUN. */
static uint64_t first_kept(struct segment any, uint64_t begun)
{
	const uint64_t bound = any.spool->bytes_per_cpu;
	const uint64_t kept = TC_MAX(2, bound / tc_segment_size(any.spool, any.buffer));

	return bound && begun > kept ? begun - kept : 0;
}

/* Removes the segments from FROM on that are beyond the bound and not held. */
static void trim(struct segment from)
{
	const struct tc_run_state *run = run_of(from);
	const uint64_t size = tc_segment_size(from.spool, from.buffer);

	for (const uint64_t end = first_kept(from, run->begun); from.number < end; from.number++)
		if (!run->held || from.number * size >= run->held_end)
			remove_segment(from);
}

static int begin_segment(struct tc_sink *sink, struct tc_error *err)
{
	struct segment *segment = sink->context, oldest = *segment;
	const struct tc_spool *spool = segment->spool;
	char name[NAME_MAX];

	tc_close(&sink->fd);
	segment->number = run_of(*segment)->begun;
	sink->fd = openat(spool->dir, segment_name(*segment, name), O_RDWR | O_CREAT | O_CLOEXEC,
			  0600);
	if (sink->fd < 0)
		return tc_fail_errno(err, "cannot create %s/%s", spool->path, name);
	/* Counted first: whoever ends a hold at this moment then trims what is spared here. */
	run_of(*segment)->begun++;
	oldest.number = first_kept(oldest, segment->number);
	trim(oldest);
	sink->room = tc_segment_size(spool, segment->buffer);
	return 0;
}

/* Goes on after the last whole page, so a page that a killed writer tore is overwritten. */
static int continue_run(struct tc_sink *sink, struct tc_error *err)
{
	struct segment *segment = sink->context;
	const struct tc_spool *spool = segment->spool;
	const uint64_t size = tc_segment_size(spool, segment->buffer);
	char name[NAME_MAX];
	off_t filled;

	if (!run_of(*segment)->begun)
		return begin_segment(sink, err);
	segment->number = run_of(*segment)->begun - 1;
	/* Not O_APPEND, which splice refuses. */
	sink->fd = openat(spool->dir, segment_name(*segment, name), O_RDWR | O_CLOEXEC);
	if (sink->fd < 0 && errno == ENOENT)
		return begin_segment(sink, err); /* it was full, and a rotation took it */
	filled = sink->fd < 0 ? -1 : lseek(sink->fd, 0, SEEK_END);
	if (filled >= 0)
		filled =
			lseek(sink->fd, filled - filled % spool->buffers[segment->buffer].page_size,
			      SEEK_SET);
	if (filled < 0)
		return tc_fail_errno(err, "cannot open %s/%s", spool->path, name);
	sink->room = size - (uint64_t)filled;
	return sink->room ? 0 : begin_segment(sink, err);
}

int tc_spool_open_sink(struct tc_spool *spool, size_t buffer, uint32_t cpu, struct tc_sink *sink,
		       struct tc_error *err)
{
	struct segment *segment;

	*sink = (struct tc_sink){ .fd = -1, .renew = begin_segment };
	if (!spool->runs || buffer >= spool->buffer_count || cpu >= spool->buffers[buffer].cpus)
		return tc_fail(err, EINVAL, "%s takes no pages of CPU %u", spool->path, cpu);
	segment = sink->context = tc_allocate(sizeof(*segment), err);
	if (!segment)
		return -1;
	*segment = (struct segment){ spool, buffer, cpu };
	if (continue_run(sink, err) == 0)
		return 0;
	tc_spool_close_sink(sink);
	return -1;
}

void tc_spool_close_sink(struct tc_sink *sink)
{
	tc_close(&sink->fd);
	free(TC_TAKE(sink->context));
}

/* Sets each extent to its first segment's number, and to one more than its last one's. */
static int list_segments(struct tc_spool *spool, struct tc_run_extent *extents,
			 struct tc_error *err)
{
	DIR *folder = tc_spool_list(spool);
	int result = 0;

	if (!folder)
		return tc_fail_errno(err, "cannot read %s", spool->path);
	for (const struct dirent *entry; errno = 0, (entry = readdir(folder));) {
		struct segment segment = { spool };
		struct tc_run_extent *extent;

		if (!parse_segment_name(entry->d_name, &segment))
			continue;
		extent = &extents[spool->first_run[segment.buffer] + segment.cpu];
		extent->first =
			extent->end ? TC_MIN(extent->first, segment.number) : segment.number;
		extent->end = TC_MAX(extent->end, segment.number + 1);
	}
	if (errno)
		result = tc_fail_errno(err, "cannot read %s", spool->path);
	closedir(folder);
	return result;
}

static int measure_run(struct segment last, struct tc_run_extent *extent, struct tc_error *err)
{
	const uint64_t size = tc_segment_size(last.spool, last.buffer);
	struct stat status = { .st_size = (off_t)size };
	char name[NAME_MAX];

	if (!extent->end)
		return 0;
	last.number = extent->end - 1;
	/* If it is gone already, a bounded recording has filled it and gone on. */
	if (fstatat(last.spool->dir, segment_name(last, name), &status, 0) && errno != ENOENT)
		return tc_fail_errno(err, "cannot examine %s/%s", last.spool->path, name);
	extent->first *= size;
	extent->end = last.number * size + TC_MIN(size, (uint64_t)status.st_size);
	if (last.spool->runs && run_of(last)->held)
		extent->end = TC_MIN(extent->end, run_of(last)->held_end);
	return 0;
}

struct tc_run_extent *tc_spool_survey(struct tc_spool *spool, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_run_extent *extents =
		tc_allocate((spool->run_count + 1) * sizeof(*extents), err);

	if (!extents || list_segments(spool, extents, err))
		return NULL;
	for (size_t buffer = 0; buffer < spool->buffer_count; buffer++)
		for (uint32_t cpu = 0; cpu < spool->buffers[buffer].cpus; cpu++)
			if (measure_run((struct segment){ spool, buffer, cpu },
					&extents[spool->first_run[buffer] + cpu], err))
				return NULL;
	return TC_TAKE(extents);
}

/* Reads whole pages from one segment. A segment that is not there fails with ENOENT. */
static ssize_t read_segment(struct segment segment, uint64_t at, void *data, size_t size,
			    struct tc_error *err)
{
	const struct tc_spool *spool = segment.spool;
	char name[NAME_MAX];
	TC_AUTO_CLOSE int fd = openat(spool->dir, segment_name(segment, name),
				      O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	const ssize_t got = fd < 0 ? -1 : tc_pread_all(fd, data, size, at);

	if (got < 0)
		return tc_fail_errno(err, "cannot read %s/%s", spool->path, name);
	return got - got % spool->buffers[segment.buffer].page_size;
}

int tc_segment_read(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t at, size_t size,
		    struct tc_buf *out, struct tc_error *err)
{
	const uint64_t segment_size = tc_segment_size(spool, buffer);
	const struct segment segment = { spool, buffer, cpu, at / segment_size };
	ssize_t got;

	if (!tc_buf_reserve(out, size))
		return tc_fail_memory(err);
	got = read_segment(segment, at % segment_size, out->data, size, err);
	out->size = got < 0 ? 0 : (size_t)got;
	return got < 0 && err->code != ENOENT ? -1 : 0;
}

ssize_t tc_spool_read(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t at, void *data,
		      size_t size, struct tc_error *err)
{
	const uint64_t segment_size = tc_segment_size(spool, buffer);
	const struct segment segment = { spool, buffer, cpu, at / segment_size };

	if (spool->runs && segment.number >= run_of(segment)->begun)
		return 0;
	return read_segment(segment, at % segment_size, data, size, err);
}

void tc_spool_release(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t from,
		      uint64_t to)
{
	const uint64_t size = tc_segment_size(spool, buffer);

	for (uint64_t number = from / size; number < to / size; number++)
		remove_segment((struct segment){ spool, buffer, cpu, number });
}

void tc_spool_hold(struct tc_spool *spool)
{
	for (struct segment any = { spool }; any.buffer < spool->buffer_count; any.buffer++) {
		for (any.cpu = 0; any.cpu < spool->buffers[any.buffer].cpus; any.cpu++) {
			struct tc_run_state *run = run_of(any);

			if (run->held)
				continue;
			run->held_end = UINT64_MAX;
			/* Read before the hold begins, so that it is not too high. */
			run->first_held = first_kept(any, TC_MAX(run->begun, 1) - 1);
			run->held = true;
		}
	}
}

void tc_spool_hold_until(struct tc_spool *spool, size_t buffer, uint32_t cpu, uint64_t end)
{
	const struct segment last = { spool, buffer, cpu, end / tc_segment_size(spool, buffer) };

	run_of(last)->held_end = end;
	trim(last);
}

void tc_spool_let_go(struct tc_spool *spool)
{
	for (struct segment first = { spool }; first.buffer < spool->buffer_count; first.buffer++) {
		for (first.cpu = 0; first.cpu < spool->buffers[first.buffer].cpus; first.cpu++) {
			run_of(first)->held = false;
			first.number = run_of(first)->first_held;
			trim(first);
		}
	}
}
