#include "perf/sampler.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/array.h"
#include "base/cursor.h"
#include "base/errno_names.h"
#include "base/guard.h"
#include "base/io.h"
#include "base/privilege.h"
#include "event/format.h"
#include "perf/registers.h"

/* With less room than this a ring may have refused a record. */
#define NEARLY_FULL 256
#define LONGEST_CHAIN 2048
#define LEAST_RECORDS 8
#define MOST_TASKS_RING_KB 1024
/* Beyond this, records stay in the rings, which then overflow. */
#define MOST_WAITING (256 * TC_MIB)
/* malloc enlarges a block of this size without a copy, during which the rings would overflow. */
#define FIRST_BATCH_ROOM (40 * TC_MIB)
/* In a sample with a stack: the ip, task, time, address and period. */
#define FIXED_FIELDS 5
#define SYSCALL_ARGUMENTS 6
#define RECORD_GAP UINT32_MAX

/* mremap's number, in 64-bit and in 32-bit tasks. */
#if defined(__x86_64__) || defined(__i386__)
static const int mremap_numbers[] = { 25, 163 };
#elif defined(__aarch64__) || defined(__arm__)
static const int mremap_numbers[] = { 216, 163 };
#else
static const int mremap_numbers[] = { SYS_mremap, SYS_mremap };
#endif

/* The perf events of a CPU. */
enum {
	TASKS,	 /* samples nothing, and carries the records of mappings and tasks */
	SAMPLES, /* samples nothing either, and only owns a ring */
	MAJOR,
	MINOR,
	REMAP_ENTRY, /* the kernel reports no mapping for what mremap moves or enlarges */
	REMAP_EXIT,
	KINDS,
	/* Of these two there may be one for each thread. */
	CPU_SAMPLES = KINDS,
	TRACE_EVENT,
};

struct ring {
	struct perf_event_mmap_page *control; /* NULL if it is not used, or the CPU is offline */
	size_t size, nearly_full;
	bool was_full; /* and the kernel has not yet said what that cost */
};

struct cpu {
	int fds[KINDS];
	/* Of TASKS and of SAMPLES: apart, so that a flood of samples costs no mapping. */
	struct ring rings[2];
	TC_ARRAY(int) stack_fds; /* of CPU_SAMPLES and TRACE_EVENT */
	bool is_started;
	bool follows_command; /* its events then outlast the time that it is offline */
};

/* A record of our own. */
struct gap_record {
	struct perf_event_header header;
	uint64_t length;
};

struct queued {
	uint64_t time;
	size_t at; /* in `records` */
	uint32_t cpu;
	bool is_of_samples; /* from that ring */
};

/* Records that have left the rings. */
struct batch {
	struct tc_buf records;
	TC_ARRAY(struct queued) queue;
};

struct tc_sampler {
	int poll_fd;
	size_t page_size;
	struct ring shapes[2];
	struct tc_format formats[KINDS]; /* of the kinds that are trace events */
	char *format_texts[KINDS];
	bool has_stacks, copies_stacks, lacks_cycles, samples_cpus, has_stack_events;
	clockid_t clock;
	pid_t dropped; /* the process whose samples are, or -1 */
	uint64_t newest, horizon;
	struct batch arrived, in_hand;
	struct tc_buf wrapped; /* a record that runs over its ring's end */
	/*
	 * Stacks fill a ring within the time that it takes to read a large program's symbols, so a
	 * thread empties the rings meanwhile. The lock is for them, `arrived` and `wrapped`.
	 */
	pthread_mutex_t lock;
	pthread_t guard;
	bool has_guard;
	int arrival_fd, quit_fd;
	uint32_t cpus;
	struct cpu all[];
};

static void ask_for_stacks(struct perf_event_attr *attributes,
			   const struct tc_sampler_options *options, int kind)
{
	const bool is_remap = kind == REMAP_ENTRY || kind == REMAP_EXIT;

	/* All have one layout, but for the field that a major fault ends with. */
	attributes->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				  PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
				  PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |
				  (options->stack_bytes ? PERF_SAMPLE_STACK_USER : 0) |
				  (kind == MAJOR ? PERF_SAMPLE_WEIGHT : 0);
	attributes->sample_regs_user = options->stack_bytes ? tc_sampled_registers() : 1;
	attributes->sample_stack_user = is_remap ? 0 : options->stack_bytes;
	attributes->exclude_callchain_user = options->stack_bytes != 0;
	attributes->mmap_data &= options->major || options->minor;
	if (options->clock) {
		attributes->use_clockid = options->clock != TC_PERF_CLOCK;
		attributes->clockid = attributes->use_clockid ? options->clock : 0;
	}
}

static struct perf_event_attr attributes_of(const struct tc_sampler *sampler,
					    const struct tc_sampler_options *options, int kind)
{
	static const uint64_t software[] = { [TASKS] = PERF_COUNT_SW_DUMMY,
					     [SAMPLES] = PERF_COUNT_SW_DUMMY,
					     [MAJOR] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
					     [MINOR] = PERF_COUNT_SW_PAGE_FAULTS_MIN };
	/* With any register comes whether the task is a 32-bit one. */
	const bool needs_abi = kind >= REMAP_ENTRY && mremap_numbers[0] != mremap_numbers[1];
	const bool follows_tasks = kind == TASKS;
	struct perf_event_attr attributes = {
		.type = kind < REMAP_ENTRY ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
		.size = sizeof(attributes),
		.config = kind < REMAP_ENTRY ? software[kind]
			  : kind < KINDS     ? sampler->formats[kind].id
					     : 0,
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
		/* A thread that is not sampled changes the mappings of those that are. */
		.inherit =
			options->command && (options->inherit || (kind != MAJOR && kind != MINOR)),
		.mmap = follows_tasks,
		.mmap2 = follows_tasks,
		.mmap_data = follows_tasks,
		.comm = follows_tasks,
		.comm_exec = follows_tasks,
		.task = follows_tasks,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)(sampler->shapes[kind != TASKS].size / 4),
	};

	if (options->stacks)
		ask_for_stacks(&attributes, options, kind);
	return attributes;
}

/* A THREAD of 0 stands for all. */
static int open_event(struct perf_event_attr attributes, pid_t thread, uint32_t cpu)
{
	return (int)syscall(SYS_perf_event_open, &attributes, thread ? thread : -1, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static int open_for_ring(struct perf_event_attr attributes,
			 const struct tc_sampler_options *options, uint32_t cpu)
{
	if (!options->cgroup)
		return open_event(attributes, options->command, cpu);
	return (int)syscall(SYS_perf_event_open, &attributes, *options->cgroup, cpu, -1,
			    PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
}

static int refusal(const struct tc_sampler_options *options, uint32_t cpu, struct tc_error *err)
{
	tc_error_set_errno(err, "cannot %s on CPU %u", options->purpose, cpu);
	if (err->code == EMFILE)
		return tc_hint(err, "Choose fewer events or threads, or raise 'ulimit -n'.");
	return tc_hint(err,
		       "That needs root or CAP_PERFMON, and a kernel with CONFIG_PERF_EVENTS.");
}

static int open_cpu_samples(struct tc_sampler *sampler, struct perf_event_attr attributes,
			    pid_t thread, uint32_t cpu)
{
	int fd;

	attributes.freq = 1;
	attributes.type = PERF_TYPE_HARDWARE;
	attributes.config = PERF_COUNT_HW_CPU_CYCLES;
	if (!sampler->lacks_cycles) {
		fd = open_event(attributes, thread, cpu);
		/* All samples count the same thing, so only the first try can fall back. */
		if (fd >= 0 || errno == ESRCH || sampler->samples_cpus) {
			sampler->samples_cpus |= fd >= 0;
			return fd;
		}
		sampler->lacks_cycles = true;
	}
	attributes.type = PERF_TYPE_SOFTWARE;
	attributes.config = PERF_COUNT_SW_CPU_CLOCK;
	attributes.exclude_idle = 1;
	return open_event(attributes, thread, cpu);
}

/* EVENT is NULL for CPU samples. */
static int add_stack_event(struct tc_sampler *sampler, const struct tc_sampler_options *options,
			   const struct tc_sampled_event *event, pid_t thread, uint32_t cpu,
			   struct tc_error *err)
{
	struct perf_event_attr attributes =
		attributes_of(sampler, options, event ? TRACE_EVENT : CPU_SAMPLES);
	int *fd = TC_PUSH(&sampler->all[cpu].stack_fds);

	if (!fd)
		return tc_fail_memory(err);
	sampler->has_stack_events = true;
	attributes.disabled = 1;
	attributes.inherit = thread && options->inherit;
	attributes.config = event ? event->id : 0;
	attributes.sample_period = event ? 1 : options->hz;
	*fd = event ? open_event(attributes, thread, cpu)
		    : open_cpu_samples(sampler, attributes, thread, cpu);
	/* The thread has ended, or the CPU has gone offline again. */
	if (*fd < 0 && (errno == ESRCH || errno == ENODEV))
		return 0;
	if (*fd < 0 && errno == EINVAL && !event) {
		tc_error_set(err, EINVAL, "the kernel refuses %u samples a second", options->hz);
		return tc_hint(err,
			       "Ask for no more than 'sysctl kernel.perf_event_max_sample_rate'.");
	}
	if (*fd < 0 && event && errno != EMFILE) {
		tc_error_set_errno(err, "the kernel gives no stacks for %s", event->name);
		return tc_hint(err, "Ask for those of the other events only, with "
				    "-e EVENT/max-stack=N/.");
	}
	/* As in ftrace, a filter passes over an event that lacks its fields. */
	if (*fd >= 0 && event && event->filter)
		ioctl(*fd, PERF_EVENT_IOC_SET_FILTER, event->filter);
	if (*fd < 0 || ioctl(*fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->all[cpu].fds[SAMPLES]))
		return refusal(options, cpu, err);
	return 0;
}

int tc_sampler_add_stacks(struct tc_sampler *sampler, const struct tc_sampler_options *options,
			  pid_t thread, struct tc_error *err)
{
	TC_PRIVILEGED;

	for (uint32_t cpu = 0; cpu < sampler->cpus; cpu++) {
		if (!sampler->all[cpu].rings[SAMPLES].control || sampler->all[cpu].is_started)
			continue;
		if (options->hz && add_stack_event(sampler, options, NULL, thread, cpu, err))
			return -1;
		for (size_t i = 0; i < options->event_count; i++)
			if (add_stack_event(sampler, options, &options->events[i], thread, cpu,
					    err))
				return -1;
	}
	return 0;
}

static int map_ring(struct tc_sampler *sampler, struct ring *ring, int fd, struct tc_error *err)
{
	/* By edge, since the events of a task that has ended stay readable. */
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	void *memory = mmap(NULL, sampler->page_size + ring->size, PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED) {
		tc_error_set_errno(err, "cannot map %zu KiB for perf's records", ring->size / 1024);
		return tc_hint(err, "Ask for less with -b or, in 'trace', with -m.");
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

static int open_cpu(struct tc_sampler *sampler, const struct tc_sampler_options *options,
		    uint32_t cpu, struct tc_error *err)
{
	const bool remaps = sampler->format_texts[REMAP_EXIT];
	const bool samples = options->major || options->minor || options->stacks;
	const bool wanted[KINDS] = {
		true, samples, options->major, options->minor, remaps, remaps
	};
	struct cpu *own = &sampler->all[cpu];
	TC_PRIVILEGED;

	*own = (struct cpu){ { -1, -1, -1, -1, -1, -1 },
			     { sampler->shapes[TASKS], sampler->shapes[SAMPLES] },
			     .follows_command = options->command != 0 };
	for (int kind = 0; kind < KINDS; kind++) {
		const int owner = kind == TASKS || kind >= REMAP_ENTRY ? TASKS : SAMPLES;
		int fd;

		if (!wanted[kind])
			continue;
		fd = own->fds[kind] =
			open_for_ring(attributes_of(sampler, options, kind), options, cpu);
		if (fd < 0 && errno == ENODEV)
			return 0;
		if (fd < 0 || (kind >= REMAP_ENTRY && only_mremap(fd)) ||
		    (kind != owner && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, own->fds[owner])))
			return refusal(options, cpu, err);
		if (kind == owner && map_ring(sampler, &own->rings[owner], fd, err))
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

static void *guard_rings(void *context);

static int start_guard(struct tc_sampler *sampler, struct tc_error *err)
{
	if (sampler->copies_stacks &&
	    (!tc_buf_reserve(&sampler->arrived.records, FIRST_BATCH_ROOM) ||
	     !tc_buf_reserve(&sampler->in_hand.records, FIRST_BATCH_ROOM)))
		return tc_fail_memory(err);
	sampler->arrival_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sampler->quit_fd = eventfd(0, EFD_CLOEXEC);
	if (sampler->arrival_fd < 0 || sampler->quit_fd < 0 ||
	    tc_guard_start(&sampler->guard, guard_rings, sampler))
		return tc_fail_errno(err, "cannot start a thread for perf's records");
	sampler->has_guard = true;
	return 0;
}

static struct ring shape_of(const struct tc_sampler *sampler, uint64_t kb, size_t nearly_full)
{
	size_t size = sampler->page_size;

	while (size < kb * TC_KIB || size < LEAST_RECORDS * nearly_full)
		size *= 2;
	return (struct ring){ NULL, size, nearly_full };
}

struct tc_sampler *tc_sampler_open(const struct tc_sampler_options *options, struct tc_error *err)
{
	struct tc_sampler *sampler =
		tc_allocate(sizeof(*sampler) + options->cpus * sizeof(*sampler->all), err);
	int failed;

	if (!sampler)
		return NULL;
	sampler->page_size = (size_t)sysconf(_SC_PAGESIZE);
	tc_guard_init_lock(&sampler->lock);
	sampler->arrival_fd = sampler->quit_fd = -1;
	sampler->has_stacks = options->stacks;
	sampler->dropped = options->without_ours ? getpid() : -1;
	sampler->copies_stacks = options->stack_bytes != 0;
	sampler->clock = options->clock ? options->clock : CLOCK_MONOTONIC;
	sampler->shapes[TASKS] =
		shape_of(sampler, TC_MIN(options->ring_kb, MOST_TASKS_RING_KB), NEARLY_FULL);
	sampler->shapes[SAMPLES] =
		shape_of(sampler, options->ring_kb,
			 options->stacks ? options->stack_bytes + LONGEST_CHAIN : NEARLY_FULL);
	sampler->poll_fd = epoll_create1(EPOLL_CLOEXEC);
	failed = sampler->poll_fd < 0 ? tc_fail_errno(err, "cannot wait for perf's records") : 0;
	if (!failed && options->tracefs)
		failed = read_formats(sampler, options->tracefs, err);
	/* Each CPU takes descriptors. A command is forked already, and keeps the old limit. */
	tc_allow_more_descriptors();
	while (!failed && sampler->cpus < options->cpus)
		failed = open_cpu(sampler, options, sampler->cpus++, err);
	if (!failed && options->stacks)
		failed = start_guard(sampler, err);
	if (!failed)
		return sampler;
	tc_sampler_close(sampler);
	return NULL;
}

static void free_batch(struct batch *batch)
{
	tc_buf_free(&batch->records);
	free(batch->queue.items);
}

static void close_cpu(const struct tc_sampler *sampler, struct cpu *cpu)
{
	for (int owner = TASKS; owner <= SAMPLES; owner++)
		if (cpu->rings[owner].control)
			munmap(cpu->rings[owner].control,
			       sampler->page_size + cpu->rings[owner].size);
	for (int kind = 0; kind < KINDS; kind++)
		tc_close(&cpu->fds[kind]);
	for (size_t i = 0; i < cpu->stack_fds.count; i++)
		tc_close(&cpu->stack_fds.items[i]);
	free(cpu->stack_fds.items);
}

void tc_sampler_close(struct tc_sampler *sampler)
{
	if (!sampler)
		return;
	if (sampler->has_guard && !eventfd_write(sampler->quit_fd, 1))
		pthread_join(sampler->guard, NULL);
	for (uint32_t cpu = 0; cpu < sampler->cpus; cpu++)
		close_cpu(sampler, &sampler->all[cpu]);
	for (int kind = REMAP_ENTRY; kind < KINDS; kind++) {
		tc_format_free(&sampler->formats[kind]);
		free(sampler->format_texts[kind]);
	}
	tc_close(&sampler->poll_fd);
	tc_close(&sampler->arrival_fd);
	tc_close(&sampler->quit_fd);
	tc_buf_free(&sampler->wrapped);
	free_batch(&sampler->arrived);
	free_batch(&sampler->in_hand);
	pthread_mutex_destroy(&sampler->lock);
	free(sampler);
}

static void switch_stack_events(const struct cpu *cpu, unsigned long request)
{
	for (size_t i = 0; i < cpu->stack_fds.count; i++)
		ioctl(cpu->stack_fds.items[i], request, 0);
}

void tc_sampler_start(struct tc_sampler *sampler)
{
	for (struct cpu *cpu = sampler->all; cpu < sampler->all + sampler->cpus; cpu++) {
		if (!cpu->is_started && !cpu->follows_command)
			switch_stack_events(cpu, PERF_EVENT_IOC_ENABLE);
		cpu->is_started = true;
	}
}

const char *tc_sampler_counter(const struct tc_sampler *sampler)
{
	return sampler->lacks_cycles ? "cpu-clock" : "cycles";
}

int tc_sampler_fd(const struct tc_sampler *sampler)
{
	return sampler->has_guard ? sampler->arrival_fd : sampler->poll_fd;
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

/* To copy the stacks of the thread that copies stacks would make more of them. */
static bool is_dropped(const struct tc_sampler *sampler, const char *record)
{
	const char *pid = record + sizeof(struct perf_event_header) + sizeof(uint64_t);

	return header_of(record).type == PERF_RECORD_SAMPLE &&
	       (pid_t)tc_load32(pid, TC_HOST_BIG_ENDIAN) == sampler->dropped;
}

/* The kernel leaves room for a whole copy of the stack, and says afterwards how much it filled. */
static void add_without_slack(struct tc_buf *out, const char *record)
{
	struct perf_event_header header = header_of(record);
	struct tc_cursor cursor = tc_cursor(record, header.size, TC_HOST_BIG_ENDIAN);
	const size_t word = sizeof(uint64_t), start = out->size;
	uint64_t room, filled;
	const char *stack;

	tc_cursor_bytes(&cursor, sizeof(header) + FIXED_FIELDS * word);
	tc_cursor_bytes(&cursor, tc_cursor_u64(&cursor) * word);
	tc_cursor_bytes(&cursor, tc_cursor_u32(&cursor));
	if (tc_cursor_u64(&cursor) != PERF_SAMPLE_REGS_ABI_NONE)
		tc_cursor_bytes(&cursor,
				(size_t)__builtin_popcountll(tc_sampled_registers()) * word);
	room = tc_cursor_u64(&cursor);
	stack = tc_cursor_bytes(&cursor, room);
	filled = room ? tc_cursor_u64(&cursor) : 0;
	filled = TC_MAX((filled + word - 1) / word * word, word);
	if (cursor.overrun || filled >= room) {
		tc_buf_add(out, record, header.size);
		return;
	}
	tc_buf_add(out, record, (size_t)(stack - record) + filled);
	tc_buf_add(out, stack + room, word + tc_cursor_left(&cursor));
	if (out->failed)
		return;
	header.size = (uint16_t)(out->size - start);
	memcpy(out->data + start, &header, sizeof(header));
	memcpy(out->data + start + (stack - record) - word, &filled, word);
}

/* Lends the record at POSITION in one piece; NULL if memory has run out. */
static const char *record_at(struct tc_sampler *sampler, const struct ring *ring, uint64_t position)
{
	const char *data = (const char *)ring->control + sampler->page_size;
	const size_t at = position % ring->size, before_wrap = ring->size - at;
	const size_t size = header_of(data + at).size;

	if (size <= before_wrap)
		return data + at;
	sampler->wrapped.size = 0;
	tc_buf_add(&sampler->wrapped, data + at, before_wrap);
	tc_buf_add(&sampler->wrapped, data, size - before_wrap);
	return sampler->wrapped.failed ? NULL : sampler->wrapped.data;
}

/* perf's own clock cannot be read, so all that has come is taken. */
static uint64_t now(clockid_t clock)
{
	return clock == TC_PERF_CLOCK ? UINT64_MAX : tc_clock_ns(clock);
}

static void add_gap(struct tc_sampler *sampler, uint32_t cpu, uint64_t from)
{
	const uint64_t end = now(sampler->clock);
	const struct gap_record gap = { { RECORD_GAP, 0, sizeof(gap) }, end - TC_MIN(from, end) };
	struct batch *batch = &sampler->arrived;
	struct queued *queued = TC_PUSH(&batch->queue);

	if (queued)
		*queued = (struct queued){ from, batch->records.size, cpu };
	batch->records.failed |= !queued;
	tc_buf_add(&batch->records, &gap, sizeof(gap));
}

/* Moves the records from before HORIZON into `arrived`. */
static void empty_ring(struct tc_sampler *sampler, uint32_t cpu, int owner, uint64_t horizon)
{
	struct ring *ring = &sampler->all[cpu].rings[owner];
	const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const uint64_t start = ring->control->data_tail;
	struct batch *batch = &sampler->arrived;
	uint64_t tail = start, latest = 0;
	bool is_full;

	while (tail < head && !batch->records.failed) {
		const char *record = record_at(sampler, ring, tail);
		struct perf_event_header header;
		struct queued *queued;

		if (record && time_of(record) > horizon)
			break;
		if (record && is_dropped(sampler, record)) {
			tail += header_of(record).size;
			continue;
		}
		if (!record || !(queued = TC_PUSH(&batch->queue))) {
			batch->records.failed = true;
			break;
		}
		header = header_of(record);
		latest = time_of(record);
		*queued = (struct queued){ latest, batch->records.size, cpu, owner == SAMPLES };
		if (sampler->copies_stacks && header.type == PERF_RECORD_SAMPLE)
			add_without_slack(&batch->records, record);
		else
			tc_buf_add(&batch->records, record, header.size);
		ring->was_full &= header.type != PERF_RECORD_LOST;
		tail += header.size;
	}
	is_full = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - start >
		  ring->size - ring->nearly_full;
	__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	ring->was_full |= is_full;
	if (is_full && latest && owner == TASKS)
		add_gap(sampler, cpu, latest);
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

uint64_t tc_sampled_number(const struct tc_format *format, const char *name, struct tc_bytes event)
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
static bool read_remap(const struct tc_sampler *sampler, struct tc_bytes event, bool narrow,
		       struct tc_sample *sample)
{
	const struct tc_format *entry = &sampler->formats[REMAP_ENTRY];
	const uint64_t mask = narrow ? UINT32_MAX : UINT64_MAX;
	const uint64_t result = tc_sampled_number(&sampler->formats[REMAP_EXIT], "ret", event);

	if (tc_sampled_number(entry, "common_type", event) == entry->id) {
		sample->kind = TC_SAMPLE_REMAPPING;
		sample->mapping.start = argument_in(entry, 0, event) & mask;
		sample->mapping.size = argument_in(entry, 2, event) & mask;
	} else {
		sample->kind = TC_SAMPLE_REMAPPED;
		sample->mapping.start =
			tc_error_of_result((int64_t)result) ? result : result & mask;
	}
	return (int)tc_sampled_number(entry, "id", event) == mremap_numbers[narrow];
}

static struct tc_bytes read_bytes(struct tc_cursor *cursor, uint64_t size)
{
	const uint8_t *data = tc_cursor_bytes(cursor, size);

	return (struct tc_bytes){ data, data ? (uint32_t)size : 0 };
}

/* Markers among the addresses say whose the following ones are. */
static void read_chain(struct tc_cursor *cursor, struct tc_sampled_stack *stack)
{
	const struct tc_bytes chain = read_bytes(cursor, tc_cursor_u64(cursor) * sizeof(uint64_t));
	struct tc_bytes *part = NULL;

	for (size_t at = 0; at < chain.size; at += sizeof(uint64_t)) {
		const uint64_t word = tc_load64(chain.data + at, TC_HOST_BIG_ENDIAN);

		if (word < (uint64_t)PERF_CONTEXT_MAX) {
			if (part)
				part->size += sizeof(word);
			continue;
		}
		part = word == (uint64_t)PERF_CONTEXT_KERNEL ? &stack->kernel
		       : word == (uint64_t)PERF_CONTEXT_USER ? &stack->user
							     : NULL;
		if (part)
			*part = (struct tc_bytes){ chain.data + at + sizeof(word), 0 };
	}
}

static bool read_with_stack(const struct tc_sampler *sampler, struct tc_cursor *cursor,
			    struct tc_sample *sample)
{
	const uint64_t registers = sampler->copies_stacks ? tc_sampled_registers() : 1;
	struct tc_sampled_stack *stack = &sample->stack;
	struct tc_bytes event;
	uint64_t abi;

	sample->fault.period = tc_cursor_u64(cursor);
	read_chain(cursor, stack);
	event = sample->fault.event = read_bytes(cursor, tc_cursor_u32(cursor));
	abi = tc_cursor_u64(cursor);
	stack->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		stack->registers = tc_cursor_bytes(
			cursor, (uint64_t)__builtin_popcountll(registers) * sizeof(uint64_t));
	if (sampler->copies_stacks)
		stack->memory = read_bytes(cursor, tc_cursor_u64(cursor));
	if (stack->memory.size) {
		const uint64_t filled = tc_cursor_u64(cursor);

		stack->memory.size = (uint32_t)TC_MIN(stack->memory.size, filled);
	}
	sample->fault.major = tc_cursor_left(cursor) > 0;
	if (event.size >= TC_COMMON_SIZE && sampler->format_texts[REMAP_EXIT])
		return read_remap(sampler, event, stack->is_32_bit, sample);
	if (sampler->has_stack_events)
		sample->kind = event.size >= TC_COMMON_SIZE ? TC_SAMPLE_EVENT : TC_SAMPLE_CPU;
	return true;
}

static bool read_without_stack(const struct tc_sampler *sampler, struct tc_cursor *cursor,
			       struct tc_sample *sample)
{
	struct tc_bytes event;

	sample->fault.major = tc_cursor_left(cursor) > 0;
	if (tc_cursor_left(cursor) <= sizeof(uint64_t))
		return true;
	event = read_bytes(cursor, tc_cursor_u32(cursor));
	return read_remap(sampler, event, tc_cursor_u64(cursor) == PERF_SAMPLE_REGS_ABI_32, sample);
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
		return sampler->has_stacks ? read_with_stack(sampler, &cursor, sample)
					   : read_without_stack(sampler, &cursor, sample);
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
	case RECORD_GAP:
		sample->kind = TC_SAMPLE_GAP;
		sample->gap_ns = tc_cursor_u64(&cursor);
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

/* As it is when only one CPU is busy. */
static bool is_in_order(const struct batch *batch)
{
	for (size_t i = 1; i < batch->queue.count; i++)
		if (batch->queue.items[i].time < batch->queue.items[i - 1].time)
			return false;
	return true;
}

static void stop(const struct tc_sampler *sampler)
{
	for (const struct cpu *cpu = sampler->all; cpu < sampler->all + sampler->cpus; cpu++) {
		switch_stack_events(cpu, PERF_EVENT_IOC_DISABLE);
		for (int kind = 0; kind < KINDS; kind++)
			if (cpu->fds[kind] >= 0)
				ioctl(cpu->fds[kind], PERF_EVENT_IOC_DISABLE, 0);
	}
}

static void empty_rings(struct tc_sampler *sampler, uint64_t horizon)
{
	for (uint32_t cpu = 0; cpu < sampler->cpus; cpu++)
		for (int owner = TASKS; owner <= SAMPLES; owner++)
			if (sampler->all[cpu].rings[owner].control)
				empty_ring(sampler, cpu, owner, horizon);
}

bool tc_sampler_has_cpu(const struct tc_sampler *sampler, uint32_t cpu)
{
	return cpu < sampler->cpus && sampler->all[cpu].rings[TASKS].control;
}

int tc_sampler_renew_cpu(struct tc_sampler *sampler, const struct tc_sampler_options *options,
			 uint32_t cpu, struct tc_error *err)
{
	const uint64_t time = now(sampler->clock);
	int result;

	if (cpu >= sampler->cpus ||
	    (sampler->all[cpu].follows_command && tc_sampler_has_cpu(sampler, cpu)))
		return 0;
	pthread_mutex_lock(&sampler->lock);
	empty_rings(sampler, time);
	close_cpu(sampler, &sampler->all[cpu]);
	result = open_cpu(sampler, options, cpu, err);
	/* What was mapped there meanwhile went untold. */
	add_gap(sampler, cpu, time == UINT64_MAX ? sampler->newest : time);
	pthread_mutex_unlock(&sampler->lock);
	return result ? -1 : 1;
}

static void forget_wakeups(const struct tc_sampler *sampler)
{
	struct epoll_event wakeups[64];

	epoll_wait(sampler->poll_fd, wakeups, TC_COUNT(wakeups), 0);
}

static void *guard_rings(void *context)
{
	struct tc_sampler *sampler = context;
	struct pollfd watch[] = { { sampler->quit_fd, POLLIN }, { sampler->poll_fd, POLLIN } };

	while (!watch[0].revents) {
		if (poll(watch, TC_COUNT(watch), -1) <= 0)
			continue;
		forget_wakeups(sampler);
		pthread_mutex_lock(&sampler->lock);
		if (sampler->arrived.records.size < MOST_WAITING)
			empty_rings(sampler, now(sampler->clock));
		pthread_mutex_unlock(&sampler->lock);
		eventfd_write(sampler->arrival_fd, 1);
	}
	return NULL;
}

/* Gives the time up to which `in_hand` now has every record. */
static uint64_t take_batch(struct tc_sampler *sampler, bool last)
{
	struct batch spent = sampler->in_hand;
	eventfd_t arrivals;
	uint64_t horizon;

	if (sampler->has_guard)
		eventfd_read(sampler->arrival_fd, &arrivals);
	else
		forget_wakeups(sampler);
	spent.records.size = spent.queue.count = 0;
	pthread_mutex_lock(&sampler->lock);
	horizon = now(sampler->clock);
	empty_rings(sampler, last ? UINT64_MAX : horizon);
	sampler->in_hand = sampler->arrived;
	sampler->arrived = spent;
	pthread_mutex_unlock(&sampler->lock);
	return horizon;
}

/* The kernel tells of a loss only with its next record, which after the last batch never comes. */
static bool may_have_lost(struct tc_sampler *sampler, uint32_t cpu, int owner)
{
	bool was_full;

	pthread_mutex_lock(&sampler->lock);
	was_full = sampler->all[cpu].rings[owner].was_full;
	pthread_mutex_unlock(&sampler->lock);
	return was_full;
}

int tc_sampler_drain(struct tc_sampler *sampler, bool last,
		     void (*take)(void *context, const struct tc_sample *sample), void *context,
		     struct tc_error *err)
{
	const struct batch *batch = &sampler->in_hand;
	const uint64_t own_now = now(sampler->clock),
		       to_time_of_day = now(CLOCK_REALTIME) - own_now;
	uint64_t horizon;

	if (last)
		stop(sampler);
	horizon = take_batch(sampler, last);
	if (tc_buf_check(&batch->records, err))
		return -1;
	if (!is_in_order(batch))
		qsort(batch->queue.items, batch->queue.count, sizeof(struct queued), by_time);
	for (size_t i = 0; i < batch->queue.count; i++) {
		const struct queued *queued = &batch->queue.items[i];
		struct tc_sample sample = { .time = queued->time,
					    .cpu = queued->cpu,
					    .spares_mappings = queued->is_of_samples };

		sample.time_of_day =
			own_now == UINT64_MAX ? UINT64_MAX : sample.time + to_time_of_day;
		if (decode(sampler, batch->records.data + queued->at, &sample))
			take(context, &sample);
		sampler->newest = TC_MAX(sampler->newest, queued->time);
	}
	if (horizon == UINT64_MAX)
		horizon = sampler->newest;
	sampler->horizon = horizon;
	for (uint32_t cpu = 0; last && cpu < sampler->cpus; cpu++)
		if (may_have_lost(sampler, cpu, TASKS) || may_have_lost(sampler, cpu, SAMPLES))
			take(context, &(struct tc_sample){ TC_SAMPLE_LOSS, horizon, cpu, .lost = -1,
							   .spares_mappings = !may_have_lost(
								   sampler, cpu, TASKS) });
	return 0;
}

uint64_t tc_sampler_horizon(const struct tc_sampler *sampler)
{
	return sampler->horizon;
}
