#include "stream/clock.h"

#include "base/cursor.h"
#include "base/text.h"

#define TIME_SHIFT_INTERPOLATES 1

uint64_t tc_multiply_shift(uint64_t a, uint64_t b, uint64_t shift)
{
	const uint64_t a_low = a & UINT32_MAX, a_high = a >> 32, b_low = b & UINT32_MAX,
		       b_high = b >> 32;
	const uint64_t first = a_high * b_low + (a_low * b_low >> 32);
	const uint64_t second = a_low * b_high + (first & UINT32_MAX);
	const uint64_t high = a_high * b_high + (first >> 32) + (second >> 32);

	if (shift >= 64)
		return shift < 128 ? high >> (shift - 64) : 0;
	return shift ? high << (64 - shift) | (a * b) >> shift : a * b;
}

static int compare_samples(const void *a, const void *b)
{
	const struct tc_clock_sample *left = a, *right = b;

	return left->time < right->time ? -1 : left->time > right->time;
}

static void free_samples(struct tc_clock *clock)
{
	while (clock->cpus.count)
		free(clock->cpus.items[--clock->cpus.count].items);
}

static bool read_cpu_samples(struct tc_clock_samples *samples, struct tc_cursor *in)
{
	const uint32_t count = tc_cursor_u32(in);

	if (count > tc_cursor_left(in) / (3 * sizeof(uint64_t)))
		return false;
	samples->items = calloc(count + 1U, sizeof(*samples->items));
	if (!samples->items)
		return false;
	samples->count = count;
	for (size_t i = 0; i < count; i++)
		samples->items[i].time = tc_cursor_u64(in);
	for (size_t i = 0; i < count; i++)
		samples->items[i].offset = (int64_t)tc_cursor_u64(in);
	for (size_t i = 0; i < count; i++)
		samples->items[i].scaling = tc_cursor_u64(in);
	return !in->overrun;
}

static bool read_time_shift(struct tc_clock *clock, struct tc_cursor *in)
{
	uint32_t cpus;

	free_samples(clock);
	clock->peer = tc_cursor_u64(in);
	clock->interpolates = tc_cursor_u32(in) & TIME_SHIFT_INTERPOLATES;
	cpus = tc_cursor_u32(in);
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct tc_clock_samples *samples =
			cpus <= TC_MAX_CPUS ? TC_PUSH(&clock->cpus) : NULL;

		if (!samples || !read_cpu_samples(samples, in)) {
			free_samples(clock);
			return false;
		}
	}
	if (in->overrun)
		return false;
	/* Older files end before the fractions, which then read as 0. */
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct tc_clock_samples *samples = &clock->cpus.items[cpu];

		for (size_t i = 0; i < samples->count; i++)
			samples->items[i].fraction_bits = tc_cursor_u64(in);
		qsort(samples->items, samples->count, sizeof(*samples->items), compare_samples);
	}
	return true;
}

static bool add_offset(struct tc_clock *clock, const struct tc_buf *text, uint64_t unit)
{
	uint64_t magnitude;
	int64_t value;

	/* A negative offset is stored with a minus sign, or as its 64 bits in hex. */
	if (tc_parse_signed(tc_buf_text(text), 0, &value))
		magnitude = (uint64_t)value;
	else if (!tc_parse_unsigned(tc_buf_text(text), 0, &magnitude))
		return false;
	clock->offset += magnitude * unit;
	return true;
}

static bool read_option(struct tc_clock *clock, const struct tc_option *option, bool big_endian,
			bool ignore_date)
{
	struct tc_cursor in = tc_cursor(option->payload.data, option->payload.size, big_endian);

	switch (option->id) {
	case TC_OPTION_DATE:
		clock->has_date = !ignore_date;
		return ignore_date || add_offset(clock, &option->payload, TC_NS_PER_US);
	case TC_OPTION_OFFSET:
		clock->is_adjusted |= !ignore_date;
		return ignore_date || add_offset(clock, &option->payload, 1);
	case TC_OPTION_TIME_SHIFT:
		return read_time_shift(clock, &in);
	case TC_OPTION_TSC2NSEC:
		if (in.size < 2 * sizeof(uint32_t))
			return false;
		clock->tsc_multiplier = tc_cursor_u32(&in);
		clock->tsc_shift = tc_cursor_u32(&in);
		clock->tsc_offset = tc_cursor_u64(&in);
		return true;
	default:
		return true;
	}
}

struct tc_clock *tc_clock_new(const struct tc_metadata *meta,
			      const struct tc_trace_options *options, const struct tc_log *log,
			      struct tc_error *err)
{
	struct tc_clock *clock = tc_allocate(sizeof(*clock), err);

	if (!clock)
		return NULL;
	clock->is_adjusted = options->raw_times || options->offset || options->ticks_per_second;
	if (options->raw_times)
		return clock;
	clock->offset = (uint64_t)options->offset;
	clock->ticks_per_second = options->ticks_per_second;
	for (size_t i = 0; i < meta->options.count; i++)
		if (!read_option(clock, &meta->options.items[i], meta->big_endian,
				 options->ignore_date))
			tc_warn(log,
				"a clock correction (option %u) is damaged, and is not applied",
				meta->options.items[i].id);
	return clock;
}

void tc_clock_free(struct tc_clock *clock)
{
	if (!clock)
		return;
	free_samples(clock);
	free(clock->cpus.items);
	free(clock);
}

bool tc_clock_gives_nanoseconds(const struct tc_clock *clock, const char *name)
{
	static const char *const names[] = { "",     "local",	 "global", "uptime", "perf",
					     "mono", "mono_raw", "boot",   "tai",    "tsc2nsec" };

	for (size_t i = 0; i < TC_COUNT(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return clock->ticks_per_second || clock->tsc_multiplier;
}

/* The last sample at or before TIME, or else the first. */
static size_t sample_before(const struct tc_clock_samples *samples, uint64_t time)
{
	size_t low = 0, high = samples->count;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		if (samples->items[middle].time <= time)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* How far the offset has moved since FROM, on the line through FROM and TO. */
static uint64_t drift(const struct tc_clock_sample *from, const struct tc_clock_sample *to,
		      uint64_t time)
{
	const double change = (double)(int64_t)((uint64_t)to->offset - (uint64_t)from->offset);
	double moved;

	if (to->time == from->time)
		return 0;
	moved = (double)(int64_t)(time - from->time) * change / (double)(to->time - from->time);
	if (moved <= (double)INT64_MIN / 2 || moved >= (double)INT64_MAX / 2)
		return 0;
	return (uint64_t)(int64_t)(moved + (moved < 0 ? -0.5 : 0.5));
}

/* A time that wrapped below zero would sort last, and defeat a search by time. */
static uint64_t move(uint64_t time, uint64_t offset)
{
	return (int64_t)offset < 0 && time < -offset ? 0 : time + offset;
}

static uint64_t to_peer(const struct tc_clock *clock, const struct tc_clock_samples *samples,
			uint64_t time)
{
	const bool interpolates = clock->interpolates && samples->count > 1;
	const size_t index = sample_before(samples, time);
	const struct tc_clock_sample *sample =
		&samples->items[interpolates ? TC_MIN(index, samples->count - 2) : index];
	const uint64_t scaled =
		sample->scaling ? tc_multiply_shift(time, sample->scaling, sample->fraction_bits)
				: time;

	return move(scaled, (uint64_t)sample->offset +
				    (interpolates ? drift(sample, sample + 1, time) : 0));
}

static uint64_t ticks_to_nanoseconds(uint64_t ticks, uint64_t per_second)
{
	const uint64_t rest = ticks % per_second;
	const uint64_t fraction =
		per_second <= UINT64_MAX / TC_NS_PER_SECOND
			? rest * TC_NS_PER_SECOND / per_second
			: (uint64_t)((double)rest / (double)per_second * (double)TC_NS_PER_SECOND);

	return ticks / per_second * TC_NS_PER_SECOND + fraction;
}

uint64_t tc_clock_convert(const struct tc_clock *clock, uint64_t ticks)
{
	if (clock->ticks_per_second)
		return ticks_to_nanoseconds(ticks, clock->ticks_per_second);
	return clock->tsc_multiplier
		       ? tc_multiply_shift(ticks, clock->tsc_multiplier, clock->tsc_shift)
		       : ticks;
}

uint64_t tc_clock_correct(const struct tc_clock *clock, uint32_t cpu, uint64_t time)
{
	if (cpu < clock->cpus.count && clock->cpus.items[cpu].count)
		time = to_peer(clock, &clock->cpus.items[cpu], time);
	return move(tc_clock_convert(clock, time), clock->offset);
}
