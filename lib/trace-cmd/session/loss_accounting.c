#include "session/loss_accounting.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/losses.h"
#include "container/writer.h"

static uint64_t excess(uint64_t value, uint64_t over)
{
	return value > over ? value - over : 0;
}

static bool is_in_spool(const struct tc_spool *spool, const struct tc_cpu_ending *cpu)
{
	return cpu->buffer < spool->buffer_count && cpu->cpu < spool->buffers[cpu->buffer].cpus;
}

static void plan_run(struct tc_run_progress *run, struct tc_run_extent extent, uint32_t page_size,
		     bool is_bounded, bool is_last)
{
	const uint64_t torn = extent.end % page_size;

	*run = (struct tc_run_progress){ run->taken, run->events_taken, run->lost_taken,
					 .flags = run->flags & TC_RUN_TRIMMED };
	run->released = extent.first;
	run->at = TC_MAX(run->taken, extent.first);
	run->end = TC_MAX(run->at, extent.end - torn);
	if (!extent.end)
		run->released = run->at;
	if (extent.first > run->taken)
		run->flags |= is_bounded ? TC_RUN_TRIMMED : TC_RUN_GAP;
	if (torn && is_last)
		run->flags |= TC_RUN_GAP;
}

int tc_loss_accounting_plan(struct tc_spool *spool, const struct tc_ending *ending,
			    struct tc_progress *progress, struct tc_error *err)
{
	TC_AUTO_FREE struct tc_run_extent *extents = tc_spool_survey(spool, err);
	size_t index = 0;

	if (!extents)
		return -1;
	for (size_t buffer = 0; buffer < spool->buffer_count; buffer++)
		for (uint32_t cpu = 0; cpu < spool->buffers[buffer].cpus; cpu++, index++)
			plan_run(&progress->runs[index], extents[index],
				 spool->buffers[buffer].page_size, spool->bytes_per_cpu,
				 progress->is_last);
	for (size_t i = 0; i < ending->cpu_count; i++) {
		const struct tc_cpu_ending *cpu = &ending->cpus[i];
		struct tc_run_progress *run;

		if (!is_in_spool(spool, cpu))
			continue;
		run = &progress->runs[spool->first_run[cpu->buffer] + cpu->cpu];
		run->flags |= TC_RUN_ENDED;
		if (cpu->stats && tc_statistic(cpu->stats, "\n" TC_STATISTIC_ERASED))
			run->flags |= TC_RUN_ERASED;
		run->bytes_sent = cpu->bytes;
		run->events_read = cpu->events_read;
		run->events_lost = cpu->events_lost;
	}
	progress->cut_short = ending->cut_short;
	return 0;
}

void tc_loss_accounting_own_calls(struct tc_run_progress *run, const struct tc_own_calls *calls,
				  const struct tc_page_layout *layout, struct tc_buf *pages)
{
	run->events_taken +=
		tc_own_calls_remove(calls, layout, (uint8_t *)pages->data, &pages->size);
}

void tc_loss_accounting_pages(struct tc_run_progress *run, const struct tc_page_layout *layout,
			      const struct tc_buf *pages)
{
	for (size_t at = 0; at < pages->size; at += layout->page_size) {
		int64_t lost;

		run->events += tc_page_count(layout, pages->data + at, &lost);
		if (lost == TC_PAGE_LOST_UNKNOWN)
			run->flags |= TC_RUN_UNCOUNTED;
		else
			run->marked_lost += (uint64_t)lost;
	}
}

/* The top buffer's come first, as only an instance's have a heading. */
static int add_statistics(const struct tc_spool *spool, const struct tc_ending *ending, bool of_top,
			  struct tc_metadata *options, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	size_t headed = SIZE_MAX;

	for (size_t i = 0; i < ending->cpu_count; i++) {
		const struct tc_cpu_ending *cpu = &ending->cpus[i];

		if (!is_in_spool(spool, cpu) || !cpu->stats ||
		    !*spool->buffers[cpu->buffer].name != of_top)
			continue;
		if (!of_top && headed != cpu->buffer) {
			headed = cpu->buffer;
			text.size = 0;
			tc_buf_printf(&text, "\nBuffer: %s\n\n", spool->buffers[headed].name);
			if (tc_metadata_add_text_option(options, TC_OPTION_CPUSTAT,
							tc_buf_text(&text), err))
				return -1;
		}
		text.size = 0;
		tc_buf_printf(&text, "CPU: %u\n%s", cpu->cpu, cpu->stats);
		if (tc_metadata_add_text_option(options, TC_OPTION_CPUSTAT, tc_buf_text(&text),
						err))
			return -1;
	}
	return tc_buf_check(&text, err);
}

int tc_loss_accounting_options(const struct tc_spool *spool, const struct tc_ending *ending,
			       struct tc_metadata *options, struct tc_error *err)
{
	if (add_statistics(spool, ending, true, options, err) ||
	    add_statistics(spool, ending, false, options, err))
		return -1;
	if (!ending->cut_short)
		return 0;
	return tc_metadata_add_text_option(options, TC_OPTION_CUT_SHORT, ending->cut_short, err);
}

static struct tc_loss loss_of(const struct tc_run_progress *run, bool is_last)
{
	struct tc_loss loss = {
		.in_kernel = run->marked_lost,
		.more = run->flags & (TC_RUN_UNCOUNTED | TC_RUN_GAP | TC_RUN_ERASED),
	};
	const uint64_t unreported = excess(run->events_lost, run->lost_taken);
	uint64_t missing, total;

	/* The totals also cover the pages that were dropped on purpose, so they say nothing. */
	if (!(run->flags & TC_RUN_ENDED) || run->flags & TC_RUN_TRIMMED)
		return loss;
	if (!is_last) {
		/* The kernel's total runs ahead of the marks, which a later file will get. */
		if (run->flags & TC_RUN_UNCOUNTED && unreported > run->marked_lost) {
			loss.in_kernel = unreported;
			loss.more = run->flags & (TC_RUN_GAP | TC_RUN_ERASED);
		}
		return loss;
	}
	missing = excess(run->events_read, run->events_taken + run->events);
	total = excess(run->events_lost + missing, run->lost_taken);
	if (!run->lost_taken)
		total = TC_MAX(total, run->marked_lost);
	loss.on_the_way = TC_MIN(missing, total);
	loss.in_kernel = total - loss.on_the_way;
	/* A receiver packs pages, so sizes count only where there is no count of events. */
	loss.more = (run->flags & TC_RUN_UNCOUNTED && !run->events_lost && !missing) ||
		    (!loss.on_the_way && run->flags & TC_RUN_GAP) ||
		    (!run->events_read && run->bytes_sent > run->end);
	/* More events than the kernel counts: it began again, as after a snapshot trigger. */
	loss.more |= run->flags & TC_RUN_ERASED ||
		     (run->events_read && run->events_taken + run->events > run->events_read);
	return loss;
}

uint32_t tc_loss_accounting_losses_room(const struct tc_spool *spool,
					const struct tc_progress *progress)
{
	size_t room = TC_AMENDMENT_OVERHEAD;
	bool any_ended = false;

	for (size_t i = 0; i < spool->run_count; i++)
		any_ended |= progress->runs[i].flags & TC_RUN_ENDED;
	for (size_t i = 0; i < spool->buffer_count; i++)
		room += spool->buffers[i].cpus * tc_loss_size(spool->buffers[i].name);
	return any_ended ? (uint32_t)room : 0;
}

void tc_loss_accounting_losses(const struct tc_spool *spool, const struct tc_progress *progress,
			       bool big_endian, struct tc_buf *payload)
{
	const struct tc_run_progress *run = progress->runs;

	for (size_t buffer = 0; buffer < spool->buffer_count; buffer++) {
		for (uint32_t cpu = 0; cpu < spool->buffers[buffer].cpus; cpu++) {
			struct tc_loss loss = loss_of(run++, progress->is_last);

			loss.buffer = spool->buffers[buffer].name;
			loss.cpu = cpu;
			if (loss.in_kernel || loss.on_the_way || loss.more)
				tc_loss_encode(&loss, big_endian, payload);
		}
	}
}

/* The heading has "# latency: 42 us, #37/40, CPU#0": 37 entries are left of the 40 written. */
static void count_text(struct tc_spool *spool, size_t buffer, struct tc_recording_result *summary)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;
	const char *heading;
	uint64_t kept;
	char *rest;

	if (tc_spool_load_text(spool, buffer, &text, &ignored) || !text.size)
		return;
	heading = strstr(tc_buf_text(&text), " us, #");
	if (!heading)
		return;
	kept = strtoull(heading + strlen(" us, #"), &rest, 10);
	summary->events += kept;
	if (*rest == '/')
		summary->lost += excess(strtoull(rest + 1, NULL, 10), kept);
}

void tc_loss_accounting_result(struct tc_spool *spool, const struct tc_progress *progress,
			       struct tc_recording_result *summary)
{
	*summary = (struct tc_recording_result){ .size = progress->size,
						 .cut_short = progress->cut_short };
	snprintf(summary->path, sizeof(summary->path), "%s", progress->path);
	for (size_t i = 0; i < spool->run_count; i++) {
		const struct tc_loss loss = loss_of(&progress->runs[i], progress->is_last);

		summary->events += progress->runs[i].events;
		summary->lost += loss.in_kernel + loss.on_the_way;
		summary->lost_unknown |= loss.more;
	}
	for (size_t i = 0; i < spool->buffer_count; i++)
		count_text(spool, i, summary);
}

void tc_loss_accounting_close(const struct tc_spool *spool, struct tc_progress *progress)
{
	for (size_t i = 0; i < spool->run_count; i++) {
		struct tc_run_progress *run = &progress->runs[i];
		const uint64_t lost = loss_of(run, false).in_kernel;

		*run = (struct tc_run_progress){ run->end, run->events_taken + run->events,
						 run->lost_taken + lost,
						 .flags = run->flags & TC_RUN_TRIMMED };
	}
	progress->stage = TC_STAGE_IDLE;
}

static void describe_size(uint64_t bytes, struct tc_buf *out)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double size = (double)bytes / 1024;
	size_t unit = 0;

	for (; size >= 1024 && unit + 1 < TC_COUNT(units); unit++)
		size /= 1024;
	tc_buf_printf(out, "%.1f %s", size, units[unit]);
}

void tc_recording_result_describe(const struct tc_recording_result *summary, struct tc_buf *out)
{
	tc_buf_printf(out, "%" PRIu64 " event%s, ", summary->events,
		      summary->events == 1 ? "" : "s");
	if (summary->lost_unknown && !summary->lost)
		tc_buf_add_text(out, "an unknown number lost, ");
	else
		tc_buf_printf(out, "%s%" PRIu64 " lost, ",
			      summary->lost_unknown ? "more than " : "", summary->lost);
	describe_size(summary->size, out);
	tc_buf_printf(out, " in %s%s", summary->path, summary->cut_short ? " (cut short)" : "");
}
