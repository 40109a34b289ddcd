#include "session/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "base/bytes.h"
#include "base/io.h"
#include "base/privilege.h"
#include "base/text.h"

#define DATE_TRIES 20
#define NOW_LABEL "now ts:"

int tc_clock_tsc_rate(struct tc_tick_rate *rate, struct tc_error *err)
{
	uint64_t zero;

	if (tc_tsc_kernel_rate(rate, &zero, err) == 0)
		return 0;
	/* There the kernel takes its time from the host, which keeps the TSC steady too. */
	if (tc_is_kvm_guest() && (*rate = tc_tsc_measure_rate()).multiplier)
		return 0;
	tc_error_prefix(err, "--tsc2nsec");
	return tc_hint(err, "It must be stable. '-C mono_raw' counts nanoseconds on any machine.");
}

int tc_clock_store_rate(const struct tc_tick_rate *rate, struct tc_metadata *meta,
			struct tc_error *err)
{
	uint8_t payload[16] = { 0 }; /* the offset that ends it stays 0 */

	tc_metadata_remove_options(meta, TC_OPTION_TSC2NSEC);
	if (!rate->multiplier)
		return 0;
	tc_store(payload, 4, meta->big_endian, rate->multiplier);
	tc_store(payload + 4, 4, meta->big_endian, rate->shift);
	return tc_metadata_add_option(meta, TC_OPTION_TSC2NSEC, payload, sizeof(payload), err);
}

struct tc_tick_rate tc_clock_rate_of(const struct tc_metadata *meta)
{
	const struct tc_buf *option = tc_metadata_option(meta, TC_OPTION_TSC2NSEC);
	struct tc_tick_rate rate = { 0 };

	if (option && option->size >= 8)
		rate = (struct tc_tick_rate){ tc_load32(option->data, meta->big_endian),
					      tc_load32(option->data + 4, meta->big_endian) };
	return rate.shift <= 32 ? rate : (struct tc_tick_rate){ 0 };
}

/* A CPU's statistics show the buffer's clock: in seconds, or as a bare count. */
static bool parse_now(char *stats, const struct tc_tick_rate *rate, uint64_t *now)
{
	char *value = strstr(stats, NOW_LABEL);

	if (!value)
		return false;
	value += strlen(NOW_LABEL);
	value += strspn(value, " ");
	value[strcspn(value, "\n")] = '\0';
	if (strchr(value, '.'))
		return tc_parse_seconds(value, now);
	if (!rate->multiplier || !tc_parse_unsigned(value, 10, now))
		return false;
	*now = tc_ticks_to_ns(*now, rate);
	return true;
}

static int refuse_clock(struct tc_error *err)
{
	tc_error_set(err, EINVAL, "--date needs a trace clock that tells time");
	return tc_hint(err, "Choose another with -C, such as local or mono.");
}

int tc_clock_check(const struct tc_plan *plan, struct tc_error *err)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; plan->output.date && i < plan->instances.count; i++) {
		const struct tc_instance_plan *instance = &plan->instances.items[i];

		for (size_t k = 0; instance->clock && !instance->tsc2nsec && k < TC_COUNT(counters);
		     k++)
			if (strcmp(instance->clock, counters[k]) == 0)
				return refuse_clock(err);
	}
	return 0;
}

int tc_clock_store_date(const struct tc_tracefs *fs, const char *instance,
			const struct tc_tick_rate *rate, struct tc_metadata *meta,
			struct tc_error *err)
{
	TC_AUTO_CLOSE int fd =
		tc_tracefs_open_file(fs, instance, "per_cpu/cpu0/stats", O_RDONLY, err);
	uint64_t shortest = UINT64_MAX, offset = 0;
	char text[1024];

	if (fd < 0)
		return -1;
	for (int i = 0; i < DATE_TRIES; i++) {
		const uint64_t before = tc_clock_ns(CLOCK_REALTIME);
		const ssize_t size = pread(fd, text, sizeof(text) - 1, 0);
		const uint64_t taken = tc_clock_ns(CLOCK_REALTIME) - before;
		uint64_t now;

		text[TC_MAX(size, 0)] = '\0';
		if (!parse_now(text, rate, &now))
			return refuse_clock(err);
		if (taken < shortest) {
			shortest = taken;
			offset = before + taken / 2 - now;
		}
	}
	snprintf(text, sizeof(text), "0x%" PRIx64, (uint64_t)((int64_t)offset / 1000));
	return tc_metadata_add_text_option(meta, TC_OPTION_DATE, text, err);
}
