#include "perf/sampler.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/array.h"
#include "base/cursor.h"
#include "base/errno_names.h"
#include "base/io.h"
#include "base/privilege.h"
#include "event/format.h"

/* With less room than this a ring may have refused a record. */
#define NEARLY_FULL 256
#define SYSCALL_ARGUMENTS 6

/* mremap's number, in 64-bit and in 32-bit tasks. */
#if defined(__x86_64__) || defined(__i386__)
static const int mremap_numbers[] = { 25, 163 };
#elif defined(__aarch64__) || defined(__arm__)
static const int mremap_numbers[] = { 216, 163 };
#else
static const int mremap_numbers[] = { SYS_mremap, SYS_mremap };
#endif

/* The perf events that share a ring. */
enum {
	TASKS, /* samples nothing, and carries the records of mappings and tasks */
	MAJOR,
	MINOR,
	REMAP_ENTRY, /* the kernel reports no mapping for what mremap moves or enlarges */
	REMAP_EXIT,
	KINDS
};

struct ring {
	int fds[KINDS];
	struct perf_event_mmap_page *control; /* NULL for a CPU that is offline */
	bool was_full;			      /* and the kernel has not yet said what that cost */
};

struct queued {
	uint64_t time;
	size_t at; /* in `records` */
	uint32_t cpu;
};

struct tc_sampler {
	int poll_fd;
	size_t page_size, ring_size;
	struct tc_format formats[KINDS]; /* of the kinds that are trace events */
	char *format_texts[KINDS];
	struct tc_buf records;
	TC_ARRAY(struct queued) queue;
	uint32_t cpus;
	struct ring rings[];
};

static int open_event(const struct tc_sampler *sampler, const struct tc_sampler_options *options,
		      int kind, uint32_t cpu)
{
	static const uint64_t software[] = { [TASKS] = PERF_COUNT_SW_DUMMY,
					     [MAJOR] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
					     [MINOR] = PERF_COUNT_SW_PAGE_FAULTS_MIN };
	/* With any register comes whether the task is a 32-bit one. */
	const bool needs_abi = kind >= REMAP_ENTRY && mremap_numbers[0] != mremap_numbers[1];
	const bool follows_tasks = kind == TASKS;
	struct perf_event_attr attributes = {
		.type = kind < REMAP_ENTRY ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
		.size = sizeof(attributes),
		.config = kind < REMAP_ENTRY ? software[kind] : sampler->formats[kind].id,
		.sample_period = 1,
		/*
		 * A major fault is known by its extra field. The event's id would not do: while
		 * others sample faults too, some kernels give every sample the first event's.
		 */
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_ADDR | (kind == MAJOR ? PERF_SAMPLE_PERIOD : 0) |
			       (kind >= REMAP_ENTRY ? PERF_SAMPLE_RAW : 0) |
			       (needs_abi ? PERF_SAMPLE_REGS_USER : 0),
		.sample_regs_user = needs_abi,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.disabled = options->command != 0,
		.enable_on_exec = options->command != 0,
		.inherit = options->command && options->inherit,
		.mmap = follows_tasks,
		.mmap2 = follows_tasks,
		.mmap_data = follows_tasks,
		.comm = follows_tasks,
		.comm_exec = follows_tasks,
		.task = follows_tasks,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)(sampler->ring_size / 4),
	};

	return (int)syscall(SYS_perf_event_open, &attributes,
			    options->command ? options->command : -1, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static int map_ring(struct tc_sampler *sampler, struct ring *ring, int fd, struct tc_error *err)
{
	/* By edge, since the events of a task that has ended stay readable. */
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	void *memory = mmap(NULL, sampler->page_size + sampler->ring_size, PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED) {
		tc_error_set_errno(err, "cannot map %zu KiB for perf's records",
				   sampler->ring_size / 1024);
		return tc_hint(err, "For page faults, ask for less with -m.");
	}
	ring->control = memory;
	return epoll_ctl(sampler->poll_fd, EPOLL_CTL_ADD, fd, &wanted)
		       ? tc_fail_errno(err, "cannot wait for perf's records")
		       : 0;
}

static int only_mremap(int fd)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "id==%d||id==%d", mremap_numbers[0], mremap_numbers[1]);
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter);
}

static int open_ring(struct tc_sampler *sampler, const struct tc_sampler_options *options,
		     uint32_t cpu, struct tc_error *err)
{
	const bool remaps = sampler->format_texts[REMAP_EXIT];
	const bool wanted[KINDS] = { true, options->major, options->minor, remaps, remaps };
	struct ring *ring = &sampler->rings[cpu];
	TC_PRIVILEGED;

	for (int kind = 0; kind < KINDS; kind++) {
		int fd;

		if (!wanted[kind])
			continue;
		fd = ring->fds[kind] = open_event(sampler, options, kind, cpu);
		if (fd < 0 && errno == ENODEV)
			return 0;
		if (fd < 0 || (kind >= REMAP_ENTRY && only_mremap(fd)) ||
		    (kind != TASKS && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fds[TASKS]))) {
			tc_error_set_errno(err, "cannot %s on CPU %u", options->purpose, cpu);
			return tc_hint(err, "That needs root or CAP_PERFMON, and a kernel with "
					    "CONFIG_PERF_EVENTS.");
		}
		if (kind == TASKS && map_ring(sampler, ring, fd, err))
			return -1;
	}
	return 0;
}

/* The raw events, since 32-bit tasks have none of the others. Without them mremap is not seen. */
static int read_formats(struct tc_sampler *sampler, const struct tc_tracefs *fs,
			struct tc_error *err)
{
	static const char *const files[] = { [REMAP_ENTRY] = "events/raw_syscalls/sys_enter/format",
					     [REMAP_EXIT] = "events/raw_syscalls/sys_exit/format" };

	for (int kind = REMAP_ENTRY; kind < KINDS && tc_tracefs_has(fs, TC_TOP, files[kind]);
	     kind++) {
		sampler->format_texts[kind] = tc_tracefs_get(fs, TC_TOP, files[kind], err);
		if (!sampler->format_texts[kind] ||
		    tc_format_parse(&sampler->formats[kind], "raw_syscalls",
				    sampler->format_texts[kind], TC_HOST_BIG_ENDIAN, sizeof(long),
				    err))
			return -1;
	}
	return 0;
}

struct tc_sampler *tc_sampler_open(const struct tc_sampler_options *options, struct tc_error *err)
{
	struct tc_sampler *sampler =
		tc_allocate(sizeof(*sampler) + options->cpus * sizeof(*sampler->rings), err);
	int failed;

	if (!sampler)
		return NULL;
	sampler->ring_size = sampler->page_size = (size_t)sysconf(_SC_PAGESIZE);
	while (sampler->ring_size < options->ring_kb * TC_KIB)
		sampler->ring_size *= 2;
	sampler->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	failed = sampler->poll_fd < 0 ? tc_fail_errno(err, "cannot wait for perf's records") : 0;
	if (!failed && options->tracefs)
		failed = read_formats(sampler, options->tracefs, err);
	/* Each CPU takes descriptors. A command is forked already, and keeps the old limit. */
	tc_allow_more_descriptors();
	while (!failed && sampler->cpus < options->cpus) {
		sampler->rings[sampler->cpus] = (struct ring){ .fds = { -1, -1, -1, -1, -1 } };
		failed = open_ring(sampler, options, sampler->cpus++, err);
	}
	if (!failed)
		return sampler;
	tc_sampler_close(sampler);
	return NULL;
}

void tc_sampler_close(struct tc_sampler *sampler)
{
	if (!sampler)
		return;
	for (struct ring *ring = sampler->rings; ring < sampler->rings + sampler->cpus; ring++) {
		if (ring->control)
			munmap(ring->control, sampler->page_size + sampler->ring_size);
		for (int kind = 0; kind < KINDS; kind++)
			tc_close(&ring->fds[kind]);
	}
	for (int kind = REMAP_ENTRY; kind < KINDS; kind++) {
		tc_format_free(&sampler->formats[kind]);
		free(sampler->format_texts[kind]);
	}
	tc_close(&sampler->poll_fd);
	tc_buf_free(&sampler->records);
	free(sampler->queue.items);
	free(sampler);
}

int tc_sampler_fd(const struct tc_sampler *sampler)
{
	return sampler->poll_fd;
}

static struct perf_event_header header_of(const void *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header;
}

static uint64_t time_of(const char *record)
{
	const struct perf_event_header header = header_of(record);

	/* In a sample it follows the ip and the task; other records end with it. */
	return tc_load64(record + (header.type == PERF_RECORD_SAMPLE ? sizeof(header) + 16
								     : header.size - 8U),
			 TC_HOST_BIG_ENDIAN);
}

/* Moves the records from before HORIZON into the queue. */
static void empty_ring(struct tc_sampler *sampler, uint32_t cpu, uint64_t horizon)
{
	struct ring *ring = &sampler->rings[cpu];
	const char *data = (const char *)ring->control + sampler->page_size;
	const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const uint64_t start = ring->control->data_tail;
	struct tc_buf *records = &sampler->records;
	uint64_t tail = start;

	while (tail < head) {
		const size_t at = tail % sampler->ring_size, place = records->size;
		const struct perf_event_header header = header_of(data + at);
		const size_t before_wrap = TC_MIN(header.size, sampler->ring_size - at);
		struct queued *queued;

		tc_buf_add(records, data + at, before_wrap);
		tc_buf_add(records, data, header.size - before_wrap);
		if (records->failed || !records->data || time_of(records->data + place) > horizon)
			break;
		queued = TC_PUSH(&sampler->queue);
		if (!queued) {
			records->failed = true;
			break;
		}
		*queued = (struct queued){ time_of(records->data + place), place, cpu };
		ring->was_full &= header.type != PERF_RECORD_LOST;
		tail += header.size;
	}
	ring->was_full |= __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - start >
			  sampler->ring_size - NEARLY_FULL;
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

static void read_task(struct tc_cursor *cursor, struct tc_sample *sample)
{
	sample->pid = (pid_t)tc_cursor_u32(cursor);
	sample->tid = (pid_t)tc_cursor_u32(cursor);
}

static void read_mapping(struct tc_cursor *cursor, struct tc_sample *sample)
{
	read_task(cursor, sample);
	sample->mapping.start = tc_cursor_u64(cursor);
	sample->mapping.size = tc_cursor_u64(cursor);
	sample->mapping.offset = tc_cursor_u64(cursor);
	tc_cursor_u64(cursor); /* the device */
	sample->mapping.inode = tc_cursor_u64(cursor);
	tc_cursor_u64(cursor); /* the inode's generation */
	sample->mapping.executable = tc_cursor_u32(cursor) & PROT_EXEC;
	tc_cursor_u32(cursor); /* the flags */
	sample->mapping.path = tc_cursor_string(cursor);
}

static uint64_t number_in(const struct tc_format *format, const char *name, struct tc_bytes event)
{
	const struct tc_field *field = tc_format_field(format, name);

	return field ? tc_field_number(field, event.data, event.size) : 0;
}

static uint64_t argument_in(const struct tc_format *entry, size_t index, struct tc_bytes event)
{
	const struct tc_field *field = tc_format_field(entry, "args");
	const struct tc_bytes all =
		field ? tc_field_bytes(field, event.data, event.size) : (struct tc_bytes){ 0 };
	const size_t size = all.size / SYSCALL_ARGUMENTS;

	return size ? tc_load(all.data + index * size, size, TC_HOST_BIG_ENDIAN) : 0;
}

/* False for the other call that has one of mremap's numbers. */
static bool read_remap(const struct tc_sampler *sampler, struct tc_cursor *cursor,
		       struct tc_sample *sample)
{
	const struct tc_format *entry = &sampler->formats[REMAP_ENTRY];
	const uint32_t size = tc_cursor_u32(cursor);
	const struct tc_bytes event = { tc_cursor_bytes(cursor, size), size };
	const bool narrow = tc_cursor_u64(cursor) == PERF_SAMPLE_REGS_ABI_32;
	const uint64_t mask = narrow ? UINT32_MAX : UINT64_MAX;
	const uint64_t result = number_in(&sampler->formats[REMAP_EXIT], "ret", event);

	if (number_in(entry, "common_type", event) == entry->id) {
		sample->kind = TC_SAMPLE_REMAPPING;
		sample->mapping.start = argument_in(entry, 0, event) & mask;
		sample->mapping.size = argument_in(entry, 2, event) & mask;
	} else {
		sample->kind = TC_SAMPLE_REMAPPED;
		sample->mapping.start =
			tc_error_of_result((int64_t)result) ? result : result & mask;
	}
	return (int)number_in(entry, "id", event) == mremap_numbers[narrow];
}

/* False for a record that is of no interest. */
static bool decode(const struct tc_sampler *sampler, const char *record, struct tc_sample *sample)
{
	const struct perf_event_header header = header_of(record);
	struct tc_cursor cursor = tc_cursor(record + sizeof(header), header.size - sizeof(header),
					    TC_HOST_BIG_ENDIAN);

	switch (header.type) {
	case PERF_RECORD_SAMPLE:
		sample->kind = TC_SAMPLE_FAULT;
		sample->fault.kernel =
			(header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
		sample->fault.ip = tc_cursor_u64(&cursor);
		read_task(&cursor, sample);
		tc_cursor_u64(&cursor); /* the time */
		sample->fault.address = tc_cursor_u64(&cursor);
		sample->fault.major = tc_cursor_left(&cursor) > 0;
		return tc_cursor_left(&cursor) <= sizeof(uint64_t) ||
		       read_remap(sampler, &cursor, sample);
	case PERF_RECORD_MMAP2:
		sample->kind = TC_SAMPLE_MAPPING;
		read_mapping(&cursor, sample);
		return true;
	case PERF_RECORD_COMM:
		sample->kind = TC_SAMPLE_EXEC;
		read_task(&cursor, sample);
		return header.misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		sample->kind = header.type == PERF_RECORD_FORK ? TC_SAMPLE_FORK : TC_SAMPLE_EXIT;
		sample->pid = (pid_t)tc_cursor_u32(&cursor);
		sample->parent = (pid_t)tc_cursor_u32(&cursor);
		sample->tid = (pid_t)tc_cursor_u32(&cursor);
		return true;
	case PERF_RECORD_LOST:
		sample->kind = TC_SAMPLE_LOSS;
		tc_cursor_u64(&cursor); /* the event's id */
		sample->lost = (int64_t)tc_cursor_u64(&cursor);
		return true;
	default:
		return false;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct queued *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->at > b->at) - (a->at < b->at);
}

static void stop(const struct tc_sampler *sampler)
{
	for (uint32_t cpu = 0; cpu < sampler->cpus; cpu++)
		for (int kind = 0; kind < KINDS; kind++)
			if (sampler->rings[cpu].fds[kind] >= 0)
				ioctl(sampler->rings[cpu].fds[kind], PERF_EVENT_IOC_DISABLE, 0);
}

int tc_sampler_drain(struct tc_sampler *sampler, bool last,
		     void (*take)(void *context, const struct tc_sample *sample), void *context,
		     struct tc_error *err)
{
	struct epoll_event wakeups[64];
	uint64_t horizon;

	if (last)
		stop(sampler);
	epoll_wait(sampler->poll_fd, wakeups, TC_COUNT(wakeups), 0);
	horizon = tc_monotonic_ns();
	sampler->records.size = sampler->queue.count = 0;
	for (uint32_t cpu = 0; cpu < sampler->cpus; cpu++)
		if (sampler->rings[cpu].control)
			empty_ring(sampler, cpu, last ? UINT64_MAX : horizon);
	if (sampler->queue.count)
		qsort(sampler->queue.items, sampler->queue.count, sizeof(struct queued), by_time);
	for (size_t i = 0; i < sampler->queue.count; i++) {
		const struct queued *queued = &sampler->queue.items[i];
		struct tc_sample sample = { .time = queued->time, .cpu = queued->cpu };

		if (decode(sampler, sampler->records.data + queued->at, &sample))
			take(context, &sample);
	}
	/* The kernel tells of a loss only with its next record, which now never comes. */
	for (uint32_t cpu = 0; last && cpu < sampler->cpus; cpu++)
		if (sampler->rings[cpu].was_full)
			take(context,
			     &(struct tc_sample){ TC_SAMPLE_LOSS, horizon, cpu, .lost = -1 });
	return tc_buf_check(&sampler->records, err);
}
