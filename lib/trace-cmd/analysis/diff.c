#include "analysis/diff.h"

#include <math.h>

/* Wide enough that thousands of comparisons give no chance finding. */
#define STANDARD_ERRORS 5
#define FEWEST_SAMPLES 10
#define FEWEST_FOR_P99 1000
#define FEWEST_CLEAN_SLICES 8
/* A sum of time must move by this share of the run. */
#define LEAST_TIME_SHARE 0.001
#define SECOND 1e9

struct estimate {
	double value, variance;
};

static const struct tc_measured nothing;

static double square(double value)
{
	return value * value;
}

static bool is_clean(const struct tc_measures *run, unsigned slice)
{
	return !(run->lossy_slices >> slice & 1);
}

static unsigned clean_slices(const struct tc_measures *run)
{
	return TC_SLICES - (unsigned)__builtin_popcount(run->lossy_slices);
}

double tc_diff_scale(const struct tc_diff *diff, int side)
{
	return diff->totals ? 1 : SECOND / (double)diff->runs[side]->length;
}

/*
 * The sum over the whole run, from the slices that lost nothing. Its variance comes from the steps
 * between neighbours, so a run that has phases does not count as noisy throughout. It is at least
 * what amounts that came at random would give.
 */
static struct estimate estimate_sum(const struct tc_measures *run, const struct tc_measured *of)
{
	const double clean = clean_slices(run), stretch = TC_SLICES / clean;
	const struct tc_slice *previous = NULL;
	double sum = 0, steps = 0;

	for (unsigned i = 0; i < TC_SLICES; i++) {
		if (!is_clean(run, i))
			continue;
		sum += of->slices[i].sum;
		steps += previous ? square(of->slices[i].sum - previous->sum) : 0;
		previous = &of->slices[i];
	}
	return (struct estimate){ sum * stretch,
				  square(stretch) *
					  fmax(clean * steps / (2 * (clean - 1)),
					       of->sum != 0 ? of->squares * sum / of->sum : 0) };
}

/* A variance that was estimated from few values is uncertain itself: Student's t, to first order.
 */
static double widened(double variance, double values)
{
	return values > 1
		       ? variance * square(1 + (square(STANDARD_ERRORS) + 1) / (4 * (values - 1)))
		       : 0;
}

/* Slow samples come in bursts, which the slices show and the single samples do not. */
static struct estimate estimate_mean(const struct tc_measured *of)
{
	const double count = (double)of->count, mean = of->sum / count;
	const double by_samples = (of->squares / count - square(mean)) / (count - 1);
	double residuals = 0, used = 0;

	for (unsigned i = 0; i < TC_SLICES; i++) {
		residuals += square(of->slices[i].sum - mean * of->slices[i].count);
		used += of->slices[i].count > 0;
	}
	return (struct estimate){
		mean, fmax(widened(residuals / square(count) * used / fmax(used - 1, 1), used),
			   widened(by_samples, count))
	};
}

static double difference(const struct tc_diff_row *row)
{
	return row->values[TC_AFTER] - row->values[TC_BEFORE];
}

double tc_diff_change(const struct tc_diff_row *row)
{
	return row->values[TC_BEFORE] != 0 ? difference(row) / row->values[TC_BEFORE]
	       : difference(row) != 0	   ? INFINITY
					   : 0;
}

static bool stands_out(const struct tc_diff *diff, const struct tc_diff_row *row)
{
	return fabs(difference(row)) > row->noise &&
	       fabs(tc_diff_change(row)) >= diff->least_change;
}

static void set_estimates(struct tc_diff_row *row, enum tc_statistic statistic,
			  const struct estimate sides[TC_SIDES])
{
	row->statistic = statistic;
	row->values[TC_BEFORE] = sides[TC_BEFORE].value;
	row->values[TC_AFTER] = sides[TC_AFTER].value;
	row->noise = STANDARD_ERRORS * sqrt(sides[TC_BEFORE].variance + sides[TC_AFTER].variance);
}

static double permille_of(const struct tc_measured *of, int permille)
{
	return of->distribution
		       ? (double)tc_distribution_permille(of->distribution, (unsigned)permille)
		       : 0;
}

/*
 * Each side's percentile may be as far off as its rank may be, towards the other side. LEAST_MARGIN
 * allows for samples that are not independent.
 */
static void set_percentiles(struct tc_diff_row *row, const struct tc_measured *const of[TC_SIDES],
			    int permille, int least_margin)
{
	for (int side = 0; side < TC_SIDES; side++)
		row->values[side] = permille_of(of[side], permille);
	row->noise = 0;
	for (int side = 0; side < TC_SIDES; side++) {
		const int margin = (int)fmax(
			least_margin, ceil(STANDARD_ERRORS * sqrt(permille * (1000.0 - permille) /
								  (double)of[side]->count)));
		const int rank = row->values[side] < row->values[!side] ? permille + margin
									: permille - margin;
		const double bound = permille_of(of[side], TC_MIN(TC_MAX(rank, 0), 1000));

		/* A percentile is known to half a bucket. */
		row->noise +=
			fabs(bound - row->values[side]) + row->values[side] / (2 << TC_BUCKET_BITS);
	}
}

/* A callee that one run did not trace is part of its caller's self time there. */
static bool has_other_callees(const struct tc_diff *diff, const char *name)
{
	for (int side = 0; side < TC_SIDES; side++) {
		const struct tc_measured *of =
			tc_measures_find(diff->runs[side], TC_TOPIC_SELF_TIME, name);
		double unshared = 0;

		for (size_t i = 0; of && i < of->callees.capacity; i++) {
			const struct tc_map_slot *slot = &of->callees.slots[i];
			const struct tc_measured *callee = tc_map_get(
				&diff->runs[side]->topics[TC_TOPIC_SELF_TIME], slot->key);

			if (slot->value && callee &&
			    !tc_measures_find(diff->runs[!side], TC_TOPIC_SELF_TIME, callee->name))
				unshared += *(const double *)slot->value;
		}
		if (of && unshared > of->sum * diff->least_change / 2)
			return true;
	}
	return false;
}

static enum tc_outcome compare_latency(const struct tc_diff *diff, struct tc_diff_row *row,
				       const struct tc_measured *const of[TC_SIDES])
{
	const uint64_t fewer = TC_MIN(of[TC_BEFORE]->count, of[TC_AFTER]->count);
	double often = INFINITY, own[TC_SIDES];
	struct estimate means[TC_SIDES];
	struct tc_diff_row other;

	if (fewer < FEWEST_SAMPLES)
		return TC_TOO_FEW;
	for (int side = 0; side < TC_SIDES; side++) {
		means[side] = estimate_mean(of[side]);
		own[side] = of[side]->self_sum / (double)of[side]->count;
		often = fmin(often, (double)of[side]->count * tc_diff_scale(diff, side));
	}
	set_estimates(row, TC_STATISTIC_MEAN, means);
	other = *row;
	if (!stands_out(diff, &other)) {
		other.statistic = TC_STATISTIC_MEDIAN;
		set_percentiles(&other, of, 500, 100);
	}
	if (!stands_out(diff, &other) && fewer >= FEWEST_FOR_P99) {
		other.statistic = TC_STATISTIC_P99;
		set_percentiles(&other, of, 990, 7);
	}
	*row = stands_out(diff, &other) ? other : *row;
	row->effect = difference(row) * often / (row->statistic == TC_STATISTIC_P99 ? 100 : 1);
	/* So that a slow function comes before all those that only call it. */
	if (row->topic == (enum tc_topic)TC_LATENCY_FUNCTION && !has_other_callees(diff, row->name))
		row->effect = copysign(
			fmin(fabs(row->effect), fabs(own[TC_AFTER] - own[TC_BEFORE]) * often),
			row->effect);
	return stands_out(diff, row) ? TC_CHANGED : TC_ALIKE;
}

static enum tc_outcome compare_sum(const struct tc_diff *diff, struct tc_diff_row *row,
				   const struct tc_measured *const of[TC_SIDES])
{
	struct estimate sums[TC_SIDES];
	double whole = 0;

	if (row->topic == TC_TOPIC_SELF_TIME && has_other_callees(diff, row->name))
		return TC_OTHER_CALLEES;
	for (int side = 0; side < TC_SIDES; side++) {
		const double scale = tc_diff_scale(diff, side);

		if (clean_slices(diff->runs[side]) <
		    (diff->totals ? TC_SLICES : FEWEST_CLEAN_SLICES))
			return TC_LOSSY;
		sums[side] = estimate_sum(diff->runs[side], of[side]);
		sums[side].value *= scale;
		sums[side].variance *= square(scale);
		whole = fmax(whole, (double)diff->runs[side]->length * scale);
	}
	set_estimates(row, diff->totals ? TC_STATISTIC_TOTAL : TC_STATISTIC_RATE, sums);
	if (tc_topic_is_time(row->topic))
		row->noise = fmax(row->noise, whole * LEAST_TIME_SHARE);
	row->effect = difference(row);
	return stands_out(diff, row) ? TC_CHANGED : TC_ALIKE;
}

static bool has_option(const struct tc_diff *diff, int side, uint16_t option)
{
	return tc_metadata_option(diff->runs[side]->machine->trace->meta, option);
}

static bool only_one_has(const struct tc_diff *diff, uint16_t option)
{
	return has_option(diff, TC_BEFORE, option) != has_option(diff, TC_AFTER, option);
}

/* Switches and samples show whatever ran. Anything else may just not have been asked for. */
static bool absence_is_zero(const struct tc_diff *diff, int side, enum tc_topic topic)
{
	return (topic == TC_TOPIC_TASK_TIME || topic == TC_TOPIC_SAMPLED_TIME ||
		topic == TC_TOPIC_SAMPLED_COUNT) &&
	       diff->runs[side]->topics[topic].count && !only_one_has(diff, TC_OPTION_CHOSEN_TASKS);
}

static enum tc_outcome compare(const struct tc_diff *diff, struct tc_diff_row *row)
{
	const enum tc_topic topic = row->topic;
	const bool is_of_a_task = topic == TC_TOPIC_TASK_TIME ||
				  topic == (enum tc_topic)TC_LATENCY_WAKEUP ||
				  topic == (enum tc_topic)TC_LATENCY_RUNQUEUE;
	const struct tc_measured *of[TC_SIDES];

	for (int side = 0; side < TC_SIDES; side++) {
		of[side] = tc_measures_find(diff->runs[side], topic, row->name);
		of[side] = of[side] ? of[side] : &nothing;
		row->counts[side] = of[side]->count;
	}
	for (int side = 0; side < TC_SIDES; side++)
		if (of[side] == &nothing && !absence_is_zero(diff, side, topic))
			return side == TC_BEFORE ? TC_ONLY_AFTER : TC_ONLY_BEFORE;
	if (topic == TC_TOPIC_SAMPLED_COUNT &&
	    strcmp(diff->runs[TC_BEFORE]->counter, diff->runs[TC_AFTER]->counter) != 0)
		return TC_OTHER_COUNTER;
	if (only_one_has(diff, TC_OPTION_CHOSEN_TASKS) && !is_of_a_task)
		return TC_OTHER_TASKS;
	if (tc_topic_is_latency(topic))
		return compare_latency(diff, row, of);
	return only_one_has(diff, TC_OPTION_CHOSEN_CPUS) ? TC_OTHER_CPUS
							 : compare_sum(diff, row, of);
}

static int order(double a, double b)
{
	return (a > b) - (a < b);
}

static int compare_rows(const void *left, const void *right)
{
	const struct tc_diff_row *a = left, *b = right;
	const int keys[] = {
		order(a->outcome, b->outcome),
		order(tc_topic_is_time(b->topic), tc_topic_is_time(a->topic)),
		order(fabs(b->effect), fabs(a->effect)),
		order(a->topic, b->topic),
		order((double)(b->counts[TC_BEFORE] + b->counts[TC_AFTER]),
		      (double)(a->counts[TC_BEFORE] + a->counts[TC_AFTER])),
	};

	for (size_t i = 0; i < TC_COUNT(keys); i++)
		if (keys[i])
			return keys[i];
	return strcmp(a->name, b->name);
}

static int add_rows(struct tc_diff *diff, int side, enum tc_topic topic, struct tc_error *err)
{
	const struct tc_map *all = &diff->runs[side]->topics[topic];

	for (size_t i = 0; i < all->capacity; i++) {
		const struct tc_measured *measured = all->slots[i].value;
		struct tc_diff_row *row;

		if (!measured || (side == TC_AFTER &&
				  tc_measures_find(diff->runs[TC_BEFORE], topic, measured->name)))
			continue;
		if (!(row = TC_PUSH(&diff->rows)))
			return tc_fail_memory(err);
		*row = (struct tc_diff_row){ topic, measured->name };
		row->outcome = compare(diff, row);
		diff->outcomes[row->outcome]++;
	}
	return 0;
}

int tc_diff_compare(struct tc_diff *diff, struct tc_error *err)
{
	for (enum tc_topic topic = 0; topic < TC_TOPICS; topic++)
		if (add_rows(diff, TC_BEFORE, topic, err) || add_rows(diff, TC_AFTER, topic, err))
			return -1;
	if (diff->rows.count)
		qsort(diff->rows.items, diff->rows.count, sizeof(*diff->rows.items), compare_rows);
	return 0;
}

bool tc_diff_has_compared(const struct tc_diff *diff, bool beside_events)
{
	for (size_t i = 0; i < diff->outcomes[TC_CHANGED] + diff->outcomes[TC_ALIKE]; i++)
		if (!beside_events || diff->rows.items[i].topic != TC_TOPIC_EVENT)
			return true;
	return false;
}

const struct tc_diff_row *tc_diff_regression(const struct tc_diff *diff, double share)
{
	for (size_t i = 0; i < diff->outcomes[TC_CHANGED]; i++)
		if (diff->rows.items[i].topic != TC_TOPIC_EVENT &&
		    tc_diff_change(&diff->rows.items[i]) > share)
			return &diff->rows.items[i];
	return NULL;
}

void tc_diff_free(struct tc_diff *diff)
{
	free(diff->rows.items);
}
