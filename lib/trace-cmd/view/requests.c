#include "view/requests.h"

#include "base/text.h"

#define WIDEST_WINDOW 16384
#define MOST_LANES 2048
#define MOST_EVENTS 5000

struct call {
	struct tc_viewer *view;
	const struct tc_request *request;
	struct tc_reply *reply;
	uint64_t from, to;
	struct tc_error *err;
};

static const char *text_of(const struct call *call, const char *name)
{
	const char *text = call->request->argument(call->request->context, name);

	return text && *text ? text : NULL;
}

/* Leaves VALUE alone if the argument is absent. */
static int number_of(const struct call *call, const char *name, uint64_t most, uint64_t *value)
{
	const char *text = text_of(call, name);

	if (text && (!tc_parse_unsigned(text, 10, value) || *value > most))
		return tc_fail(call->err, EINVAL, "'%s' must be a number up to %llu", name,
			       (unsigned long long)most);
	return 0;
}

static int answer_page(const struct call *call)
{
	call->reply->type = "text/html; charset=utf-8";
	tc_view_page(&call->reply->body);
	return 0;
}

static int answer_about(const struct call *call)
{
	return tc_view_about(call->view, 0, UINT64_MAX, &call->reply->body, call->err);
}

static int answer_window(const struct call *call)
{
	TC_AUTO_FREE char *list = strdup(text_of(call, "lanes") ? text_of(call, "lanes") : "");
	TC_AUTO(tc_tile_free) struct tc_tile tile = { 0 };
	uint64_t keys[MOST_LANES], width = 1000;
	struct tc_window window = { call->from, call->to, .keys = keys };

	if (number_of(call, "width", WIDEST_WINDOW, &width))
		return -1;
	for (char *rest = list, *word; (word = strsep(&rest, ",")) && *word;)
		if (window.key_count == MOST_LANES ||
		    !tc_parse_unsigned(word, 10, &keys[window.key_count++]))
			return tc_fail(call->err, EINVAL, "'lanes' must be at most %d numbers",
				       MOST_LANES);
	window.pixel = (window.to - window.from) / TC_MAX(width, 1);
	if (tc_index_window(&call->view->index, &window, &tile, call->err))
		return -1;
	tc_view_lanes(call->view, &tile, &call->reply->body);
	return 0;
}

static int add_cpus(const struct call *call, struct tc_criteria *criteria)
{
	TC_AUTO_FREE char *list = strdup(text_of(call, "cpu") ? text_of(call, "cpu") : "");

	for (char *rest = list, *word; (word = strsep(&rest, ", "));) {
		struct tc_cpu_range *range = *word ? TC_PUSH(&criteria->cpus) : NULL;

		if (*word && (!range || !tc_parse_cpu_range(word, range)))
			return tc_fail(call->err, EINVAL, "give a list of CPUs, such as 0,2-3");
	}
	return list ? 0 : tc_fail_memory(call->err);
}

static int add_pids(const struct call *call, struct tc_criteria *criteria)
{
	TC_AUTO_FREE char *list = strdup(text_of(call, "pid") ? text_of(call, "pid") : "");
	uint64_t pid;

	for (char *rest = list, *word; (word = strsep(&rest, ", "));) {
		if (!*word)
			continue;
		if (!tc_parse_unsigned(word, 10, &pid) || pid > INT32_MAX ||
		    !TC_PUSH(&criteria->pids))
			return tc_fail(call->err, EINVAL, "give a list of pids, such as 1,204");
		criteria->pids.items[criteria->pids.count - 1] = (int32_t)pid;
	}
	return list ? 0 : tc_fail_memory(call->err);
}

static int answer_events(const struct call *call)
{
	TC_AUTO(tc_criteria_free) struct tc_criteria criteria = { 0 };
	const char *filter = text_of(call, "filter");
	uint64_t count = 100;

	if (number_of(call, "count", MOST_EVENTS, &count) || add_cpus(call, &criteria) ||
	    add_pids(call, &criteria))
		return -1;
	if (filter && !TC_PUSH(&criteria.filters))
		return tc_fail_memory(call->err);
	if (filter)
		criteria.filters.items[0] =
			(struct tc_filter_text){ filter + (*filter == '!'), *filter == '!',
						 TC_EVERY_TRACE };
	return tc_view_events(call->view,
			      &(struct tc_event_query){
				      call->from, call->to, text_of(call, "backwards"),
				      (size_t)TC_MAX(count, 1), criteria, text_of(call, "search") },
			      &call->reply->body, call->err);
}

static int answer_why(const struct call *call)
{
	uint64_t task = 0;

	if (number_of(call, "task", UINT32_MAX, &task))
		return -1;
	return task ? tc_view_explain(call->view, task, call->from, call->to, &call->reply->body,
				      call->err)
		    : tc_fail(call->err, EINVAL, "name a task");
}

static int answer_summary(const struct call *call)
{
	return tc_view_summary(call->view, call->from, call->to, &call->reply->body, call->err);
}

static int answer_flame(const struct call *call)
{
	call->reply->type = "image/svg+xml";
	return tc_view_flame(call->view, call->from, call->to,
			     text_of(call, "off-cpu") ? TC_FLAME_OFF_CPU : TC_FLAME_AUTO,
			     &call->reply->body, call->err);
}

static int answer_trace(const struct call *call)
{
	uint64_t file = 0;

	if (number_of(call, "file", TC_VIEW_MOST_MACHINES, &file))
		return -1;
	*call->reply =
		(struct tc_reply){ .type = "application/octet-stream", .file_name = "span.dat" };
	return (call->reply->fd =
			tc_view_cut(call->view, (size_t)file, call->from, call->to, call->err)) < 0
		       ? -1
		       : 0;
}

static int answer_offline_page(const struct call *call)
{
	call->reply->type = "text/html; charset=utf-8";
	call->reply->file_name = "span.html";
	return tc_view_offline_page(call->view, call->from, call->to, NULL, &call->reply->body,
				    call->err);
}

int tc_view_answer(struct tc_viewer *view, const struct tc_request *request, struct tc_reply *reply,
		   struct tc_error *err)
{
	static const struct {
		const char *name;
		int (*answer)(const struct call *call);
	} answers[] = {
		{ "", answer_page },
		{ "about", answer_about },
		{ "window", answer_window },
		{ "events", answer_events },
		{ "why", answer_why },
		{ "summary", answer_summary },
		{ "flame.svg", answer_flame },
		{ "span.dat", answer_trace },
		{ "span.html", answer_offline_page },
	};
	const struct tc_extent *extent = &view->index.extent;
	struct call call = { view, request, reply, 0, extent->last_time - extent->first_time, err };

	if (number_of(&call, "from", INT64_MAX, &call.from) ||
	    number_of(&call, "to", INT64_MAX, &call.to))
		return -1;
	call.to = TC_MAX(call.from, call.to) + extent->first_time;
	call.from += extent->first_time;
	reply->type = "application/json";
	for (size_t i = 0; i < TC_COUNT(answers); i++)
		if (strcmp(request->name, answers[i].name) == 0)
			return answers[i].answer(&call) ? -1 : tc_buf_check(&reply->body, err);
	return tc_fail(err, ENOENT, "there is no such page");
}
