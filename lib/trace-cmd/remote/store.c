#include "remote/store.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "base/io.h"

#define SPARE_DESCRIPTORS 64
#define BYTES_BETWEEN_CHECKS TC_MIB

struct tc_store {
	struct tc_spool *spool;
	struct tc_disk_limits limits;
	uint32_t cpus, page_size;
	uint64_t bytes, checked_at;
	enum tc_store_state state;
	/* The sinks of CPUs from here up are closed after each write: descriptors are short. */
	uint32_t first_closed;
	struct tc_sink sinks[];
};

uint32_t tc_store_spare_descriptors(uint32_t cpus)
{
	/* A guest's CPU can have a FIFO, a listening socket and a connection. */
	const rlim_t taken = 3 * (rlim_t)cpus + SPARE_DESCRIPTORS;
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	return files.rlim_cur > taken ? (uint32_t)TC_MIN(files.rlim_cur - taken, cpus) : 0;
}

struct tc_store *tc_store_create(struct tc_spool *spool, uint32_t cpus, uint32_t page_size,
				 const struct tc_disk_limits *limits, struct tc_error *err)
{
	struct tc_store *store = tc_allocate(sizeof(*store) + cpus * sizeof(struct tc_sink), err);

	if (!store)
		return NULL;
	*store = (struct tc_store){
		.spool = spool,
		.limits = *limits,
		.cpus = cpus,
		.page_size = page_size,
		.first_closed = tc_store_spare_descriptors(cpus),
	};
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		store->sinks[cpu].fd = -1;
	return store;
}

static void close_sink(struct tc_sink *sink)
{
	if (sink->fd >= 0 || sink->context)
		tc_spool_close_sink(sink);
	*sink = (struct tc_sink){ .fd = -1 };
}

void tc_store_free(struct tc_store *store)
{
	for (uint32_t cpu = 0; store && cpu < store->cpus; cpu++)
		close_sink(&store->sinks[cpu]);
	free(store);
}

int tc_check_free_space(const char *path, const struct tc_disk_limits *limits, struct tc_error *err)
{
	const bool tenth = limits->min_free == TC_TENTH_OF_DISK;
	struct statvfs space;
	uint64_t least;

	if (statvfs(path, &space))
		return tc_fail_errno(err, "cannot learn the free space at %s", path);
	least = tenth ? (uint64_t)space.f_blocks * space.f_frsize / 10 : limits->min_free;
	if (!space.f_blocks || (uint64_t)space.f_bavail * space.f_frsize >= least)
		return 0;
	tc_error_set(err, ENOSPC, "the server's disk has less than %" PRIu64 " MiB free%s",
		     least / TC_MIB, tenth ? ", a tenth of its size" : "");
	return tc_hint(err, "Make room, or lower --min-free.");
}

static int write_pages(struct tc_sink *sink, const char *pages, size_t size, struct tc_error *err)
{
	while (size) {
		size_t step;

		if (!sink->room && sink->renew(sink, err))
			return -1;
		step = (size_t)TC_MIN(size, sink->room);
		if (tc_write_all(sink->fd, pages, step))
			return tc_fail_errno(err, "cannot store the pages");
		sink->room -= step;
		pages += step;
		size -= step;
	}
	return 0;
}

static int give_up(struct tc_store *store, enum tc_store_state state)
{
	store->state = TC_MAX(store->state, state);
	return -1;
}

static int add(struct tc_store *store, size_t buffer, uint32_t cpu, struct tc_sink *sink,
	       const void *pages, size_t size, struct tc_error *err)
{
	const uint64_t left =
		store->limits.max_bytes ? store->limits.max_bytes - store->bytes : UINT64_MAX;
	const size_t fitting = (size_t)TC_MIN(size, left - left % store->page_size);

	if (!size)
		return 0;
	if ((sink->fd < 0 && tc_spool_open_sink(store->spool, buffer, cpu, sink, err)) ||
	    write_pages(sink, pages, fitting, err))
		return give_up(store, TC_STORE_FAILED);
	if (cpu >= store->first_closed)
		close_sink(sink);
	store->bytes += fitting;
	if (fitting < size) {
		tc_error_set(err, EDQUOT, "the server takes at most %" PRIu64 " MiB (--max-size)",
			     store->limits.max_bytes / TC_MIB);
		return give_up(store, TC_STORE_AT_LIMIT);
	}
	if (store->bytes - store->checked_at < BYTES_BETWEEN_CHECKS)
		return 0;
	store->checked_at = store->bytes;
	if (tc_check_free_space(tc_spool_path(store->spool), &store->limits, err))
		return give_up(store, TC_STORE_FAILED);
	return 0;
}

enum tc_store_state tc_store_state(const struct tc_store *store)
{
	return store->state;
}

int tc_store_add(struct tc_store *store, uint32_t cpu, const void *pages, size_t size,
		 struct tc_error *err)
{
	return add(store, 0, cpu, &store->sinks[cpu], pages, size, err);
}

int tc_store_add_to_buffer(struct tc_store *store, size_t buffer, uint32_t cpu, const void *page,
			   struct tc_error *err)
{
	TC_AUTO(close_sink) struct tc_sink sink = { .fd = -1 };

	return add(store, buffer, cpu, &sink, page, store->page_size, err);
}
