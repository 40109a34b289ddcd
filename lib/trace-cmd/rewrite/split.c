#include "rewrite/split.h"

#include <dirent.h>
#include <libgen.h>
#include <stdio.h>

#include "base/losses.h"
#include "base/text.h"
#include "rewrite/split_cpu.h"

#define COMMAND "split"
#define PIECE_NAME "%s.%04u"

struct splitting {
	const struct tc_split_options *options;
	const struct tc_log *log;
	struct tc_track_input input;
	struct tc_clock *clock;
	struct tc_buffer_list buffers;
	TC_ARRAY(struct tc_split_cpu) cpus; /* by buffer, then CPU */
	struct tc_losses losses;	    /* of the whole input */
	unsigned pieces;
};

static void end_splitting(struct splitting *split)
{
	for (size_t i = 0; i < split->cpus.count; i++) {
		tc_track_close(&split->cpus.items[i].track);
		tc_track_close(&split->cpus.items[i].scout);
	}
	free(split->cpus.items);
	tc_losses_free(&split->losses);
	tc_buffer_list_free(&split->buffers);
	tc_clock_free(split->clock);
}

static int keep_buffer(struct splitting *split, size_t buffer, const char *name,
		       struct tc_error *err)
{
	for (size_t i = 0; i < split->buffers.count; i++)
		if (split->buffers.sources[i] != buffer &&
		    strcmp(split->buffers.infos[i].name, name) == 0)
			return *name ? tc_fail(err, EINVAL, "two buffers would be named '%s'", name)
				     : tc_fail(err, EINVAL, "only one buffer can be the top one");
	return tc_pass_damage(
		&split->input.damage,
		tc_buffer_list_add(&split->buffers, split->input.reader, buffer, name, err), err);
}

static int keep_named_buffer(struct splitting *split, const struct tc_split_buffer *wanted,
			     struct tc_error *err)
{
	const struct tc_reader *reader = split->input.reader;
	struct tc_suggestion suggestion = { wanted->name };

	for (size_t i = 0; i < tc_reader_buffer_count(reader); i++) {
		if (strcmp(tc_reader_buffer(reader, i)->name, wanted->name) == 0)
			return keep_buffer(split, i, wanted->new_name, err);
		if (i)
			tc_suggestion_offer(&suggestion, tc_reader_buffer(reader, i)->name);
	}
	tc_error_set(err, ENOENT, "%s has no instance '%s'", split->input.path, wanted->name);
	if (suggestion.best)
		return tc_hint(err, "Did you mean '%s'?", suggestion.best);
	return tc_hint(err, "'trace-cmd dump' lists its buffers.");
}

static int choose_buffers(struct splitting *split, struct tc_error *err)
{
	const struct tc_split_options *options = split->options;
	const struct tc_reader *reader = split->input.reader;

	for (size_t i = 0; !options->buffer_count && i < tc_reader_buffer_count(reader); i++)
		if (keep_buffer(split, i, tc_reader_buffer(reader, i)->name, err))
			return -1;
	for (size_t i = 0; i < options->buffer_count; i++)
		if (keep_named_buffer(split, &options->buffers[i], err))
			return -1;
	for (size_t i = 0; i < split->buffers.count; i++)
		if (split->buffers.texts[i].size)
			return tc_fail(err, EINVAL,
				       "%s holds a latency tracer's text, which cannot be split",
				       split->input.path);
	return 0;
}

static bool counts_cpus_together(const struct tc_split_options *options)
{
	return options->unit == TC_SPLIT_EVENTS && !options->per_cpu;
}

/* What the whole input says that this CPU lost. */
static struct tc_loss loss_of(const struct splitting *split, size_t source, uint32_t cpu)
{
	const char *name = tc_reader_buffer(split->input.reader, source)->name;

	for (size_t i = 0; i < split->losses.count; i++)
		if (split->losses.items[i].cpu == cpu &&
		    strcmp(split->losses.items[i].buffer, name) == 0)
			return split->losses.items[i];
	return (struct tc_loss){ 0 };
}

static int open_cpus(struct splitting *split, size_t buffer, struct tc_error *err)
{
	const struct tc_split_options *options = split->options;
	const size_t source = split->buffers.sources[buffer];

	for (uint32_t cpu = 0; cpu < split->buffers.infos[buffer].cpus; cpu++) {
		struct tc_split_cpu *added;

		if ((options->one_cpu && cpu != options->cpu) ||
		    (!tc_reader_span(split->input.reader, source, cpu).size &&
		     !loss_of(split, source, cpu).buffer))
			continue;
		added = TC_PUSH(&split->cpus);
		if (!added)
			return tc_fail_memory(err);
		added->buffer = buffer;
		if (tc_track_open(&added->track, &split->input, source, cpu, options->from, err) ||
		    (counts_cpus_together(options) &&
		     tc_track_open(&added->scout, &split->input, source, cpu, options->from, err)))
			return -1;
	}
	return 0;
}

static int begin_splitting(struct splitting *split, struct tc_error *err)
{
	const struct tc_split_options *options = split->options;
	struct tc_metadata *meta;

	meta = tc_reader_metadata(split->input.reader);
	if (options->one_cpu && options->cpu >= meta->cpus)
		return tc_fail(err, EINVAL, "%s has %u CPUs, so no CPU %u", split->input.path,
			       meta->cpus, options->cpu);
	tc_pass_damage(&split->input.damage, tc_reader_check(split->input.reader, err), err);
	split->input.clock = split->clock =
		tc_clock_new(meta, &(struct tc_trace_options){ 0 }, split->log, err);
	if (!split->clock || tc_losses_read(meta, &split->losses, err) ||
	    tc_note_made_by(meta, COMMAND, err) || choose_buffers(split, err))
		return -1;
	if (split->losses.count)
		tc_metadata_remove_options(meta, TC_OPTION_LOSSES);
	for (size_t i = 0; i < split->buffers.count; i++)
		if (open_cpus(split, i, err))
			return -1;
	return 0;
}

/* The time of the next event that is wanted; false if there is none. */
static bool next_time(const struct splitting *split, uint64_t *time)
{
	bool found = false;

	*time = split->options->to;
	for (size_t i = 0; i < split->cpus.count; i++) {
		const struct tc_track *track = &split->cpus.items[i].track;

		if (track->has_event && track->time <= *time) {
			*time = track->time;
			found = true;
		}
	}
	return found;
}

/* For a piece whose first event comes at FIRST, which it always takes. */
static uint64_t last_time(const struct splitting *split, uint64_t first)
{
	const struct tc_split_options *options = split->options;
	const uint64_t start = !split->pieces && options->from ? options->from : first;

	if (options->unit != TC_SPLIT_NANOSECONDS || start > options->to ||
	    options->to - start < options->limit)
		return options->to;
	return TC_MIN(options->to, TC_MAX(first, start + options->limit));
}

static int set_shares(struct splitting *split, struct tc_error *err)
{
	const struct tc_split_options *options = split->options;
	struct tc_split_cpu *cpus = split->cpus.items;
	uint64_t first;

	next_time(split, &first);
	for (size_t i = 0; i < split->cpus.count; i++)
		cpus[i].share = (struct tc_share){
			.last_time =
				last_time(split, options->per_cpu ? cpus[i].track.time : first),
			.events = options->unit == TC_SPLIT_EVENTS ? options->limit : UINT64_MAX,
			.pages = options->unit == TC_SPLIT_PAGES ? options->limit : UINT64_MAX,
		};
	for (size_t i = 0, end = 0; counts_cpus_together(options) && i < split->cpus.count;
	     i = end) {
		while (end < split->cpus.count && cpus[end].buffer == cpus[i].buffer)
			end++;
		if (tc_split_cpus_deal(&cpus[i], end - i, options->limit, options->to, err))
			return -1;
	}
	return 0;
}

/* A piece owns up to its own marks. What no mark counts goes with the CPU's last event. */
static int copy_cpu(struct splitting *split, struct tc_split_cpu *cpu, struct tc_writer *writer,
		    struct tc_buf *losses, struct tc_error *err)
{
	const bool was_open = cpu->track.has_event || !split->pieces;
	const uint64_t marked_before = cpu->marked;
	struct tc_loss loss = { split->buffers.infos[cpu->buffer].name, cpu->track.cpu };

	if (tc_split_cpu_copy(cpu, writer, err))
		return -1;
	loss.in_kernel = cpu->marked - marked_before;
	loss.more = cpu->uncounted;
	if (was_open && !cpu->track.has_event && !split->options->from) {
		const struct tc_loss all =
			loss_of(split, split->buffers.sources[cpu->buffer], cpu->track.cpu);
		const uint64_t rest =
			TC_MAX(all.in_kernel + all.on_the_way, cpu->marked) - marked_before;

		loss.on_the_way = TC_MIN(rest, all.on_the_way);
		loss.in_kernel = rest - loss.on_the_way;
		loss.more = all.more || (loss.more && !all.buffer);
	}
	if (loss.in_kernel || loss.on_the_way || loss.more)
		tc_loss_encode(&loss, cpu->track.layout.big_endian, losses);
	return 0;
}

static uint32_t room_for_losses(const struct splitting *split)
{
	size_t room = TC_AMENDMENT_OVERHEAD;

	for (size_t i = 0; i < split->cpus.count; i++)
		room += tc_loss_size(split->buffers.infos[split->cpus.items[i].buffer].name);
	return split->losses.count ? (uint32_t)room : 0;
}

/* A piece is less than the whole, so it never takes the place of the input. */
static bool is_earlier_piece(const struct splitting *split, const char *path)
{
	return !tc_same_file(path, split->input.path) && tc_was_made_by(path, COMMAND, NULL);
}

static int write_piece(struct splitting *split, const char *path, struct tc_error *err)
{
	const struct tc_writer_plan plan = {
		.format = tc_reader_format(split->input.reader),
		.meta = tc_reader_metadata(split->input.reader),
		.buffers = split->buffers.infos,
		.buffer_count = split->buffers.count,
		.amendment_room = room_for_losses(split),
	};
	TC_AUTO_BUF struct tc_buf losses = { 0 };
	struct tc_output_options options = {
		.existing = is_earlier_piece(split, path) ? TC_EXISTING_REPLACE
							  : TC_EXISTING_SPARE_TRACE,
		.log = split->log,
	};
	TC_AUTO_NEW_FILE(file);

	tc_permissions_derive(&options.permissions, split->input.path);
	if (set_shares(split, err) || tc_new_file_start(&file, path, plan, &options, err))
		return -1;
	for (size_t i = 0; i < split->cpus.count; i++)
		if (copy_cpu(split, &split->cpus.items[i], file.writer, &losses, err))
			return -1;
	if (plan.amendment_room && tc_writer_amend(file.writer, TC_OPTION_LOSSES, &losses, err))
		return -1;
	split->pieces++;
	return tc_new_file_end(&file, err);
}

/* A trace named like a piece beyond our last would be taken for one of ours. */
static int clear_later_piece(const struct splitting *split, const char *name, struct tc_error *err)
{
	const char *dot = strrchr(name, '.');
	char path[PATH_MAX];
	uint64_t number;

	if (!dot || !tc_parse_unsigned(dot + 1, 10, &number) || number <= split->pieces ||
	    number > UINT_MAX)
		return 0;
	snprintf(path, sizeof(path), PIECE_NAME, split->options->output, (unsigned)number);
	if (tc_same_file(path, split->input.path))
		return 0;
	if (!is_earlier_piece(split, path))
		return tc_spare_trace(path, split->log, err);
	return unlink(path) ? tc_fail_errno(err, "cannot remove the old piece %s", path) : 0;
}

static int clear_later_pieces(const struct splitting *split, struct tc_error *err)
{
	char first[PATH_MAX];
	DIR *folder;
	int result = 0;

	snprintf(first, sizeof(first), PIECE_NAME, split->options->output, 1);
	folder = opendir(dirname(first));
	if (!folder)
		return tc_fail_errno(err, "cannot look for old pieces of %s",
				     split->options->output);
	for (const struct dirent *entry; !result && (entry = readdir(folder));)
		result = clear_later_piece(split, entry->d_name, err);
	closedir(folder);
	return result;
}

/* The option names the clock of the input's top buffer, which the pieces may not have on top. */
static void forget_top_clock(struct splitting *split)
{
	for (size_t i = 0; i < split->buffers.count; i++)
		if (split->buffers.sources[i] && !*split->buffers.infos[i].name)
			tc_metadata_remove_options(tc_reader_metadata(split->input.reader),
						   TC_OPTION_TRACECLOCK);
}

int tc_split(struct tc_reader *input, const struct tc_split_options *options,
	     const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO(end_splitting)
	struct splitting split = { options, log, .input = { input, tc_reader_name(input) } };
	uint64_t time;

	if (begin_splitting(&split, err))
		return -1;
	forget_top_clock(&split);
	if (!next_time(&split, &time))
		tc_warn(log, "no event of %s is chosen, so the piece is empty", split.input.path);
	do {
		char path[PATH_MAX];

		if (options->repeats)
			snprintf(path, sizeof(path), PIECE_NAME, options->output, split.pieces + 1);
		else
			snprintf(path, sizeof(path), "%s", options->output);
		if (write_piece(&split, path, err))
			return -1;
		if (options->written)
			options->written(path);
	} while (options->repeats && next_time(&split, &time));
	if (options->repeats && clear_later_pieces(&split, err))
		return -1;
	tc_pass_damage(&split.input.damage, tc_reader_check(split.input.reader, err), err);
	if (!tc_check_damage(&split.input.damage, err))
		return 0;
	return tc_hint(err, "The pieces hold what could be read.");
}
