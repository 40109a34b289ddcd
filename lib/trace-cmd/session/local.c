#include "session/local.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "session/announcement.h"
#include "session/kallsyms.h"

#define DEFAULT_OUTPUT "trace.dat"
#define FLUSH_MS 2000
#define USUAL_SYMBOLS_SIZE (8 * TC_MIB)
#define SYMBOLS_BIT (UINT32_C(1) << TC_PART_KALLSYMS)

/* The numbered files of one kind of checkpoint. */
struct series {
	const char *infix;
	uint64_t last;
	struct tc_strings kept; /* oldest first */
};

struct local {
	struct tc_destination base;
	const struct tc_log *log;
	struct tc_spool_options file;
	uint64_t keep_files;
	struct tc_spool *spool;
	const struct tc_buffer_info *buffers;
	size_t buffer_count;
	struct tc_buf marker_symbols, selected_symbols;
	struct series series[3]; /* by enum tc_checkpoint */
	struct tc_announcement announcement;
	bool finishing;
};

/* META with the marker's symbols in place of the deferred table. It shares META's memory. */
static struct tc_metadata with_marker_symbols(const struct local *local,
					      const struct tc_metadata *meta)
{
	struct tc_metadata view = *meta;

	view.deferred &= ~SYMBOLS_BIT;
	view.parts[TC_PART_KALLSYMS] = local->marker_symbols;
	return view;
}

static int begin(struct tc_destination *self, struct tc_metadata *meta,
		 const struct tc_buffer_info *buffers, size_t buffer_count, struct tc_error *err)
{
	struct local *local = (struct local *)self;
	struct tc_metadata view;

	local->buffers = buffers;
	local->buffer_count = buffer_count;
	tc_announcement_open(&local->announcement, meta, buffers);
	local->spool = tc_spool_create(&local->file, buffers, buffer_count, err);
	/* Nothing may be left for a view to load, since only the original would be freed. */
	if (!local->spool || !tc_metadata_part(meta, TC_PART_BTF, err))
		return -1;
	if (meta->deferred & SYMBOLS_BIT)
		tc_kallsyms_read_marker(&local->marker_symbols);
	if (!local->marker_symbols.size)
		return tc_spool_save_metadata(local->spool, meta, err);
	view = with_marker_symbols(local, meta);
	if (tc_spool_save_metadata(local->spool, &view, err))
		return -1;
	tc_spool_expect_metadata(local->spool, USUAL_SYMBOLS_SIZE);
	return 0;
}

static int save_options(struct tc_destination *self, struct tc_metadata *meta, struct tc_error *err)
{
	return tc_spool_save_options(((struct local *)self)->spool, meta, err);
}

static void started(struct tc_destination *self)
{
	tc_spool_mark_started(((struct local *)self)->spool);
}

static int open_sink(struct tc_destination *self, size_t buffer, uint32_t cpu, struct tc_sink *sink,
		     struct tc_error *err)
{
	return tc_spool_open_sink(((struct local *)self)->spool, buffer, cpu, sink, err);
}

static int take_text(struct tc_destination *self, size_t buffer, const struct tc_buf *text,
		     struct tc_error *err)
{
	return tc_spool_save_text(((struct local *)self)->spool, buffer, text, err);
}

/* Points ENDING at VIEW if a part of the symbols will do for the pages that have arrived. */
static int choose_symbols(struct local *local, struct tc_ending *ending, struct tc_metadata *view,
			  struct tc_error *err)
{
	if (!tc_metadata_part(ending->meta, TC_PART_BTF, err))
		return -1;
	if ((ending->meta->deferred & SYMBOLS_BIT) &&
	    !tc_kallsyms_needed(local->spool, ending->meta, local->buffers, local->buffer_count,
				&local->marker_symbols)) {
		*view = with_marker_symbols(local, ending->meta);
		ending->meta = view;
	} else if (!(ending->meta->deferred & SYMBOLS_BIT) &&
		   tc_kallsyms_select(local->spool, ending->meta, local->buffers,
				      local->buffer_count, &local->selected_symbols)) {
		*view = *ending->meta;
		view->parts[TC_PART_KALLSYMS] = local->selected_symbols;
		ending->meta = view;
	}
	return 0;
}

static int finish(struct tc_destination *self, const struct tc_ending *ending,
		  struct tc_recording_result *summary, struct tc_error *err)
{
	struct local *local = (struct local *)self;
	struct tc_ending final = *ending;
	struct tc_metadata view;

	local->finishing = true;
	tc_spool_let_go(local->spool);
	if (tc_announcement_collect(&local->announcement, ending->meta, err) ||
	    choose_symbols(local, &final, &view, err))
		return -1;
	return tc_finish(local->spool, &final, local->log, summary, err);
}

/* Only files of this recording are ever removed. */
static int keep_newest(const struct local *local, struct tc_strings *kept, const char *path,
		       struct tc_error *err)
{
	if (!local->keep_files)
		return 0;
	if (tc_strings_add(kept, path, err))
		return -1;
	if (kept->count > local->keep_files) {
		if (unlink(kept->items[0]) && errno != ENOENT)
			tc_warn(local->log, "cannot remove %s: %m", kept->items[0]);
		free(kept->items[0]);
		memmove((void *)kept->items, (void *)(kept->items + 1),
			--kept->count * sizeof(*kept->items));
	}
	return 0;
}

static int make_numbered_file(struct local *local, enum tc_checkpoint kind,
			      const struct tc_ending *ending, struct tc_recording_result *summary,
			      struct tc_error *err)
{
	struct series *series = &local->series[kind];
	struct tc_ending now = *ending;
	struct tc_metadata view;
	char path[PATH_MAX];

	if (tc_announcement_collect(&local->announcement, ending->meta, err) ||
	    choose_symbols(local, &now, &view, err))
		return -1;
	do
		snprintf(path, sizeof(path), "%s%s.%" PRIu64, local->file.output, series->infix,
			 ++series->last);
	while (access(path, F_OK) == 0);
	if ((kind == TC_CHECKPOINT_ROTATE ? tc_rotate : tc_snapshot)(local->spool, path, &now,
								     local->log, summary, err))
		return -1;
	if (kind != TC_CHECKPOINT_INCIDENT)
		return keep_newest(local, &series->kept, summary->path, err);
	/* If the caller removes it at once, the next one takes its number. */
	series->last--;
	return 0;
}

static void hold(struct tc_destination *self)
{
	tc_spool_hold(((struct local *)self)->spool);
}

static int checkpoint(struct tc_destination *self, enum tc_checkpoint kind,
		      const struct tc_ending *ending, struct tc_recording_result *summary,
		      struct tc_error *err)
{
	struct local *local = (struct local *)self;
	int result;

	for (const struct tc_cpu_ending *cpu = ending->cpus; cpu < ending->cpus + ending->cpu_count;
	     cpu++)
		tc_spool_hold_until(local->spool, cpu->buffer, cpu->cpu, cpu->bytes);
	result = make_numbered_file(local, kind, ending, summary, err);
	tc_spool_let_go(local->spool);
	return result;
}

static void free_local(struct tc_destination *self)
{
	struct local *local = (struct local *)self;

	if (local->spool && !local->finishing)
		tc_spool_discard(local->spool);
	else
		tc_spool_free(local->spool);
	for (size_t i = 0; i < TC_COUNT(local->series); i++)
		tc_strings_free(&local->series[i].kept);
	tc_announcement_close(&local->announcement);
	tc_buf_free(&local->marker_symbols);
	tc_buf_free(&local->selected_symbols);
	free(local);
}

static void mention_leftovers(const struct local *local)
{
	TC_AUTO(tc_strings_free) struct tc_strings spools = { 0 };
	struct tc_error ignored;
	char output[PATH_MAX];

	snprintf(output, sizeof(output), "%s", local->file.output);
	tc_spool_find(local->file.temp_dir ? local->file.temp_dir : dirname(output), true, &spools,
		      &ignored);
	for (size_t i = 0; i < spools.count; i++)
		tc_warn(local->log,
			"an earlier recording was never finished: 'trace-cmd recover %s' saves it",
			spools.items[i]);
}

/* A trial, since the real spool can be made only once the kernel has been set up. */
static int check_output(const struct tc_spool_options *file, struct tc_error *err)
{
	const struct tc_buffer_info any = { "", "local", TC_MIN_PAGE_SIZE, 1 };
	struct tc_spool *trial = tc_spool_create(file, &any, 1, err);

	if (!trial)
		return -1;
	tc_spool_discard(trial);
	return 0;
}

struct tc_destination *tc_local_destination(const struct tc_output_plan *output,
					    const struct tc_local_options *options,
					    const struct tc_log *log, struct tc_error *err)
{
	static const struct tc_destination_ops ops = {
		.begin = begin,
		.open_sink = open_sink,
		.finish = finish,
		.free = free_local,
		.take_text = take_text,
		.started = started,
		.hold = hold,
		.checkpoint = checkpoint,
		.save_options = save_options,
	};
	const struct tc_spool_options file = {
		.output = output->path ? output->path : DEFAULT_OUTPUT,
		.temp_dir = output->temp_dir,
		.mode = output->mode,
		.file_version = output->file_version,
		.compression = output->compression,
		.bytes_per_cpu = options ? options->bytes_per_cpu : 0,
	};
	struct local *local = check_output(&file, err) ? NULL : tc_allocate(sizeof(*local), err);

	if (!local)
		return NULL;
	*local = (struct local){
		.base = { .ops = &ops,
			  .watch_fd = -1,
			  .stop_fd = -1,
			  .can_reopen_sink = true,
			  .patient = true,
			  .flush_ms = FLUSH_MS },
		.log = log,
		.file = file,
		.keep_files = options ? options->keep_files : 0,
		.series = { [TC_CHECKPOINT_ROTATE].infix = "",
			    [TC_CHECKPOINT_SNAPSHOT].infix = ".snapshot",
			    [TC_CHECKPOINT_INCIDENT].infix = ".incident" },
	};
	mention_leftovers(local);
	return &local->base;
}
