#include "export/diff.h"

#include <inttypes.h>
#include <math.h>

#include "export/quote.h"
#include "export/sheet.h"

#define MOST_ROWS 20
#define MOST_NAMES 3

static const char *const side_names[TC_SIDES] = { "before", "after" };
static const char *const statistic_names[] = { "rate", "total", "mean", "median", "p99" };

static const struct {
	const char *name, *reason;
} outcomes[TC_OUTCOMES] = {
	[TC_CHANGED] = { "changed" },
	[TC_ALIKE] = { "alike" },
	[TC_ONLY_BEFORE] = { "only_before", "only before" },
	[TC_ONLY_AFTER] = { "only_after", "only after" },
	[TC_TOO_FEW] = { "too_few", "too few samples" },
	[TC_LOSSY] = { "lost_events", "events were lost" },
	[TC_OTHER_TASKS] = { "other_tasks", "one run traced chosen tasks" },
	[TC_OTHER_CPUS] = { "other_cpus", "one run traced chosen CPUs" },
	[TC_OTHER_CALLEES] = { "other_callees", "callees traced in one run" },
	[TC_OTHER_COUNTER] = { "other_counter", "different counters" },
};

static void amount_cell(struct tc_sheet *sheet, const struct tc_diff *diff,
			const struct tc_diff_row *row, const char *sign, double amount,
			bool is_rate)
{
	const char *per = is_rate ? "/s" : "";

	if (tc_topic_is_time(row->topic))
		tc_cell(sheet, "%s%s%s", sign,
			tc_duration_words(diff->runs[TC_BEFORE]->machine,
					  (uint64_t)fmin(amount + 0.5, 0x1p63), 3)
				.text,
			per);
	else
		tc_cell(sheet, "%s%.*f%s", sign, is_rate, amount, per);
}

static void add_row(struct tc_sheet *sheet, const struct tc_diff *diff,
		    const struct tc_diff_row *row)
{
	const bool is_rate = row->statistic == TC_STATISTIC_RATE;
	const bool is_latency = tc_topic_is_latency(row->topic);
	const double before = row->values[TC_BEFORE];

	tc_cell(sheet, "%s%s%s",
		row->topic == TC_TOPIC_SAMPLED_COUNT ? diff->runs[TC_BEFORE]->counter
						     : tc_topic_name(row->topic),
		is_latency ? " " : "", is_latency ? statistic_names[row->statistic] : "");
	tc_cell(sheet, "%s", row->name);
	for (int side = 0; side < TC_SIDES; side++)
		amount_cell(sheet, diff, row, "", row->values[side], is_rate);
	if (before != 0) {
		tc_cell(sheet, "%+.1f%%", 100 * tc_diff_change(row));
		tc_cell(sheet, "%.1f%%", 100 * row->noise / before);
	} else {
		tc_cell(sheet, "%s", row->values[TC_AFTER] != 0 ? "new" : "-");
		tc_cell(sheet, "-");
	}
	amount_cell(sheet, diff, row, row->effect < 0 ? "-" : "+", fabs(row->effect),
		    !diff->totals);
}

static void add_table(const struct tc_diff *diff, const char *title, enum tc_outcome outcome,
		      bool of_times, size_t most, struct tc_buf *out)
{
	struct tc_sheet sheet = {
		title,
		{ "what", "name", ">before", ">after", ">change", ">noise", ">effect" },
		7,
		.follows_another = true,
	};
	size_t rows = 0;

	for (size_t i = 0; i < diff->rows.count; i++) {
		const struct tc_diff_row *row = &diff->rows.items[i];

		if (row->outcome == outcome && tc_topic_is_time(row->topic) == of_times &&
		    rows++ < most)
			add_row(&sheet, diff, row);
	}
	tc_sheet_finish(&sheet, tc_sheet_text, out);
	if (rows > most)
		tc_buf_printf(out, "  and %zu more, which --all shows\n", rows - most);
}

/* One line for each reason and topic, or with ALL for each name. */
static void add_left_out(const struct tc_diff *diff, bool all, struct tc_buf *out)
{
	struct tc_sheet sheet = {
		"Not compared", { "why", "what", "name" }, 3, .follows_another = true
	};
	const struct tc_diff_row *rows = diff->rows.items;
	TC_AUTO_BUF struct tc_buf names = { 0 };

	for (size_t i = diff->outcomes[TC_CHANGED] + diff->outcomes[TC_ALIKE], count;
	     i < diff->rows.count; i += count) {
		count = 1;
		while (!all && i + count < diff->rows.count &&
		       rows[i + count].outcome == rows[i].outcome &&
		       rows[i + count].topic == rows[i].topic)
			count++;
		names.size = 0;
		for (size_t n = 0; n < TC_MIN(count, MOST_NAMES); n++)
			tc_buf_printf(&names, "%s%s", n ? ", " : "", rows[i + n].name);
		if (count > MOST_NAMES)
			tc_buf_printf(&names, " and %zu more", count - MOST_NAMES);
		tc_cell(&sheet, "%s", outcomes[rows[i].outcome].reason);
		tc_cell(&sheet, "%s", tc_topic_name(rows[i].topic));
		tc_cell(&sheet, "%s", tc_buf_text(&names));
	}
	tc_sheet_finish(&sheet, tc_sheet_text, out);
}

static double lossy_share(const struct tc_measures *run)
{
	return (double)__builtin_popcount(run->lossy_slices) / TC_SLICES;
}

static void add_heading(const struct tc_diff *diff, struct tc_buf *out)
{
	const double ratio =
		(double)diff->runs[TC_AFTER]->length / (double)diff->runs[TC_BEFORE]->length;

	for (int side = 0; side < TC_SIDES; side++) {
		const struct tc_measures *run = diff->runs[side];

		tc_buf_printf(out, "%-6s  %s, %s", side_names[side],
			      tc_traced_words(run->machine->trace->path).text,
			      tc_duration_words(run->machine, run->length, 3).text);
		if (run->lossy_slices)
			tc_buf_printf(out, "; rates leave out the %.0f%% of it that lost events",
				      100 * lossy_share(run));
		tc_buf_add_char(out, '\n');
	}
	if (!diff->totals && (ratio > 1.1 || ratio < 1 / 1.1))
		tc_buf_add_text(out, "Sums are for each second. If both runs did the same work, "
				     "compare them with --totals.\n");
}

void tc_diff_text(const struct tc_diff *diff, bool all, struct tc_buf *out)
{
	const size_t changed = diff->outcomes[TC_CHANGED], most = all ? SIZE_MAX : MOST_ROWS;
	const size_t compared = changed + diff->outcomes[TC_ALIKE];

	add_heading(diff, out);
	add_table(diff, "Times that changed", TC_CHANGED, true, most, out);
	add_table(diff, "Counts that changed", TC_CHANGED, false, most, out);
	if (all) {
		add_table(diff, "Times that are alike", TC_ALIKE, true, most, out);
		add_table(diff, "Counts that are alike", TC_ALIKE, false, most, out);
	}
	if (compared)
		tc_buf_printf(out, "\n%zu of %zu measures changed by %g%% or more, beyond noise.\n",
			      changed, compared, 100 * diff->least_change);
	add_left_out(diff, all, out);
}

void tc_diff_row_words(const struct tc_diff_row *row, struct tc_buf *out)
{
	tc_buf_printf(out, "%s %s", tc_topic_name(row->topic), tc_traced_words(row->name).text);
	if (row->values[TC_BEFORE] != 0)
		tc_buf_printf(out, " (%s) changed by %+.1f%%", statistic_names[row->statistic],
			      100 * tc_diff_change(row));
	else
		tc_buf_add_text(out, " is new");
}

static void add_json_row(const struct tc_diff_row *row, struct tc_buf *out)
{
	tc_buf_printf(out, "{\"what\":\"%s\",\"name\":", tc_topic_name(row->topic));
	tc_quote_json(out, tc_text_bytes(row->name));
	tc_buf_printf(out, ",\"count_before\":%" PRIu64 ",\"count_after\":%" PRIu64,
		      row->counts[TC_BEFORE], row->counts[TC_AFTER]);
	if (row->outcome > TC_ALIKE) {
		tc_buf_printf(out, ",\"why\":\"%s\"}", outcomes[row->outcome].name);
		return;
	}
	tc_buf_printf(out,
		      ",\"statistic\":\"%s\",\"unit\":\"%s\",\"before\":%.3f,\"after\":%.3f,"
		      "\"noise\":%.3f,\"effect\":%.3f,\"percent\":",
		      statistic_names[row->statistic],
		      tc_topic_is_time(row->topic) ? "ns" : "count", row->values[TC_BEFORE],
		      row->values[TC_AFTER], row->noise, row->effect);
	if (row->values[TC_BEFORE] != 0)
		tc_buf_printf(out, "%.3f}", 100 * tc_diff_change(row));
	else
		tc_buf_add_text(out, "null}");
}

static void add_json_rows(const struct tc_diff *diff, const char *name, size_t first, size_t end,
			  struct tc_buf *out)
{
	tc_buf_printf(out, ",\n\"%s\":[", name);
	for (size_t i = first; i < end; i++) {
		tc_buf_add_text(out, i > first ? ",\n" : "\n");
		add_json_row(&diff->rows.items[i], out);
	}
	tc_buf_add_char(out, ']');
}

void tc_diff_json(const struct tc_diff *diff, struct tc_buf *out)
{
	const size_t changed = diff->outcomes[TC_CHANGED];
	const size_t compared = changed + diff->outcomes[TC_ALIKE];

	tc_buf_add_text(out, "{\"version\":1");
	for (int side = 0; side < TC_SIDES; side++) {
		const struct tc_measures *run = diff->runs[side];

		tc_buf_printf(out, ",\n\"%s\":{\"file\":", side_names[side]);
		tc_quote_json(out, tc_text_bytes(run->machine->trace->path));
		tc_buf_printf(out, ",\"length_ns\":%" PRIu64 ",\"lossy_share\":%g}", run->length,
			      lossy_share(run));
	}
	add_json_rows(diff, "changed", 0, changed, out);
	add_json_rows(diff, "alike", changed, compared, out);
	add_json_rows(diff, "not_compared", compared, diff->rows.count, out);
	tc_buf_add_text(out, "}\n");
}
