#include "kernel/tsc.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/io.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#define HAS_TSC
#endif

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define MEASURING_US 100000
#define READS 32

uint64_t tc_ticks_to_ns(uint64_t ticks, const struct tc_tick_rate *rate)
{
	const uint64_t low = ticks & ((UINT64_C(1) << rate->shift) - 1);

	if (!rate->multiplier)
		return ticks;
	return (ticks >> rate->shift) * rate->multiplier + (low * rate->multiplier >> rate->shift);
}

uint64_t tc_ns_to_ticks(uint64_t ns, const struct tc_tick_rate *rate)
{
	if (!rate->multiplier)
		return ns;
	return (ns / rate->multiplier << rate->shift) +
	       (ns % rate->multiplier << rate->shift) / rate->multiplier;
}

/* Other readers take the multiplier for a signed number. */
struct tc_tick_rate tc_tick_rate_of(double ns_per_tick)
{
	for (uint32_t shift = 31; shift && ns_per_tick > 0; shift--) {
		const double multiplier = ns_per_tick * (double)(UINT64_C(1) << shift) + 0.5;

		if (multiplier < INT32_MAX)
			return (struct tc_tick_rate){ (uint32_t)multiplier, shift };
	}
	return (struct tc_tick_rate){ 0 };
}

#ifdef HAS_TSC
uint64_t tc_tsc_read(void)
{
	uint32_t low, high;

	__asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

/* KVM's signature moves to a later leaf when it also poses as Hyper-V. */
bool tc_is_kvm_guest(void)
{
	for (uint32_t leaf = 0x40000000; leaf <= 0x40000100; leaf += 0x100) {
		uint32_t last, signature[3];

		__cpuid(leaf, last, signature[0], signature[1], signature[2]);
		if (memcmp(signature, "KVMKVMKVM\0\0", sizeof(signature)) == 0)
			return true;
	}
	return false;
}
#else
uint64_t tc_tsc_read(void)
{
	return 0;
}

bool tc_is_kvm_guest(void)
{
	return false;
}
#endif

bool tc_tsc_is_trusted(void)
{
	TC_AUTO_BUF struct tc_buf sources = { 0 };
	struct tc_error ignored;

	tc_buf_add_char(&sources, ' ');
	return tc_read_file(AT_FDCWD, CLOCK_SOURCES, TC_KIB, &sources, &ignored) == 0 &&
	       strstr(tc_buf_text(&sources), " tsc ");
}

int tc_tsc_kernel_rate(struct tc_tick_rate *rate, uint64_t *zero, struct tc_error *err)
{
	const struct perf_event_attr dummy = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(dummy),
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
	};
	TC_AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &dummy, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	const size_t size = (size_t)getpagesize();
	struct perf_event_mmap_page *page =
		fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return tc_fail_errno(err, "cannot ask the kernel for the TSC's rate");
	*rate = (struct tc_tick_rate){ page->time_mult, page->time_shift };
	*zero = page->time_zero;
	munmap(page, size);
	if (!rate->multiplier)
		return tc_fail(err, EOPNOTSUPP, "the kernel gives no rate for this machine's TSC");
	return 0;
}

/* Both clocks at one moment, from the least disturbed of several reads. */
static void read_together(uint64_t *ticks, uint64_t *ns)
{
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < READS; i++) {
		const uint64_t before = tc_tsc_read();
		const uint64_t now = tc_clock_ns(CLOCK_MONOTONIC_RAW);
		const uint64_t taken = tc_tsc_read() - before;

		if (taken < shortest) {
			shortest = taken;
			*ticks = before + taken / 2;
			*ns = now;
		}
	}
}

struct tc_tick_rate tc_tsc_measure_rate(void)
{
	uint64_t ticks[2] = { 0 }, ns[2] = { 0 };

	read_together(&ticks[0], &ns[0]);
	usleep(MEASURING_US);
	read_together(&ticks[1], &ns[1]);
	return tc_tick_rate_of(
		ticks[1] > ticks[0] ? (double)(ns[1] - ns[0]) / (double)(ticks[1] - ticks[0]) : 0);
}
