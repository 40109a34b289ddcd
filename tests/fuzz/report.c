/* Any bytes as a trace.dat, rendered in each layout with our plugins built in. */
#include <stdio.h>
#include <sys/mman.h>

#include "base/io.h"
#include "render/renderer.h"
#include "stream/selection.h"

#define MOST_EVENTS 2000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_printable(const struct tc_buf *text)
{
	for (size_t i = 0; i < text->size; i++)
		if ((uint8_t)text->data[i] < ' ' && text->data[i] != '\n' && text->data[i] != '\t')
			abort();
}

static void render_all(struct tc_stream *stream, const struct tc_render_options *options)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	const struct tc_criteria everything = { 0 };
	struct tc_error err;
	struct tc_selection *selection = tc_selection_new(stream, &everything, &err);
	struct tc_renderer *renderer = tc_renderer_new(options, stream, &err);
	const struct tc_event *event;

	for (int i = 0; i < MOST_EVENTS && (event = tc_selection_next(selection)); i++) {
		text.size = 0;
		tc_render_event(renderer, event, &text);
		require_printable(&text);
	}
	tc_render_ending(renderer, &text);
	tc_renderer_free(renderer);
	tc_selection_free(selection);
}

static void render(const char *path, struct tc_render_options options)
{
	struct tc_error err;
	struct tc_stream *stream = tc_stream_new(NULL, &err);

	options.for_terminal = true;
	if (tc_stream_add_file(stream, path, NULL, &err))
		render_all(stream, &options);
	tc_stream_free(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	TC_AUTO(tc_plugins_free) struct tc_plugins plugins = { 0 };
	TC_AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);
	struct tc_error err;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (tc_write_all(fd, data, size) ||
	    tc_plugins_load(&plugins, &(struct tc_plugin_settings){ 0 }, NULL, &err) ||
	    !plugins.count)
		abort();
	render(path, (struct tc_render_options){ .plugins = &plugins });
	render(path, (struct tc_render_options){ .time_deltas = true, .latency_layout = true });
	render(path, (struct tc_render_options){
			     .raw = true, .page_starts = true, .record_places = true });
	return 0;
}
