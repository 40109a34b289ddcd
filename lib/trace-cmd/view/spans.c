/* Runs the other commands' analyses over one span, from the saved state before it. */
#include <fcntl.h>
#include <stdio.h>

#include "export/explanation.h"
#include "export/flame.h"
#include "rewrite/split.h"
#include "view/view.h"

struct walk {
	struct tc_criteria span;
	struct tc_selection *selection;
	struct tc_model *model;
};

static void end_walk(struct walk *walk)
{
	tc_model_free(walk->model);
	tc_selection_free(walk->selection);
}

static int start_walk(struct walk *walk, struct tc_index *index, uint64_t from, uint64_t to,
		      struct tc_error *err)
{
	walk->span =
		(struct tc_criteria){ .has_from = true, .has_to = true, .from = from, .to = to };
	if (tc_index_reach(index, from, 1, err) ||
	    !(walk->selection = tc_selection_new(index->stream, &walk->span, err)) ||
	    !(walk->model = tc_index_model(index, walk->selection, err)))
		return -1;
	return 0;
}

int tc_view_summary(struct tc_viewer *view, uint64_t from, uint64_t to, struct tc_buf *out,
		    struct tc_error *err)
{
	TC_AUTO(end_walk) struct walk walk = { 0 };
	TC_AUTO(tc_summary_free) struct tc_summary summary = { 0 };
	struct tc_index *index = &view->index;

	if (start_walk(&walk, index, from, to, err) ||
	    tc_summary_start(&summary, walk.model, err) ||
	    tc_index_seek(index, walk.model, tc_index_chunk_at(index, from), err) ||
	    tc_model_run(walk.model, err))
		return -1;
	tc_view_sheets(&summary, out);
	return tc_buf_check(out, err);
}

int tc_view_flame(struct tc_viewer *view, uint64_t from, uint64_t to, enum tc_flame_weight weight,
		  struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO(end_walk) struct walk walk = { 0 };
	TC_AUTO(tc_flame_free) struct tc_flame flame = { 0 };
	struct tc_index *index = &view->index;

	if (start_walk(&walk, index, from, to, err) ||
	    tc_index_seek(index, walk.model, tc_index_chunk_at(index, from), err) ||
	    tc_flame_read(&flame, walk.model, (struct tc_flame_request){ weight }, err))
		return -1;
	tc_flame_svg(&flame, "The selected span", out);
	return tc_buf_check(out, err);
}

/* A chunk more at each end has the timers that were armed before, and the wake-up that ends a
 * sleep. */
int tc_view_explain(struct tc_viewer *view, uint64_t task, uint64_t from, uint64_t to,
		    struct tc_buf *out, struct tc_error *err)
{
	struct tc_index *index = &view->index;
	const struct tc_criteria span = {
		.has_from = true, .has_to = true, .from = from, .to = to
	};
	const struct tc_delay_options options = { &span, .most = 1,
						  .most_stretches = TC_MOST_STRETCHES / 4,
						  .task = task };
	TC_AUTO(end_walk) struct walk walk = { 0 };
	TC_AUTO(tc_delays_free) struct tc_delays delays = { 0 };
	uint64_t next;

	if (tc_index_reach(index, to, 2, err) || !(walk.model = tc_index_model(index, NULL, err)) ||
	    tc_delays_start(&delays, walk.model, &options, err) ||
	    tc_index_seek(index, walk.model, TC_MAX(tc_index_chunk_at(index, from), 1) - 1, err))
		return -1;
	tc_model_read_part(walk.model, UINT64_MAX,
			   tc_index_start_of(index, tc_index_chunk_at(index, to) + 2), &next);
	if (tc_model_finish(walk.model, err) || tc_delays_finish(&delays, err))
		return -1;
	tc_explanation_json(&delays, out);
	return tc_buf_check(out, err);
}

int tc_view_cut(struct tc_viewer *view, size_t trace, uint64_t from, uint64_t to,
		struct tc_error *err)
{
	const char *base = secure_getenv("TMPDIR");
	char folder[PATH_MAX], path[PATH_MAX];
	int fd, result;

	if (trace >= tc_stream_trace_count(view->index.stream))
		return tc_fail(err, EINVAL, "there is no such file");
	snprintf(folder, sizeof(folder), "%s/trace-cmd-view-XXXXXX",
		 base && *base ? base : "/var/tmp");
	if (!mkdtemp(folder))
		return tc_fail_errno(err, "cannot make %s", folder);
	snprintf(path, sizeof(path), "%s/trace.dat", folder);
	tc_index_pause(&view->index);
	result = tc_split(tc_stream_trace(view->index.stream, trace)->reader,
			  &(struct tc_split_options){ path, from, to }, view->log, err);
	/* Of a damaged file, what could be read is still worth having. */
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && !result)
		tc_error_set(err, ENODATA, "that span holds no event");
	unlink(path);
	rmdir(folder);
	return fd;
}
