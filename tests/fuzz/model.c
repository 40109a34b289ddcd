/* Any bytes as a trace.dat, through the model and the analyses that observe it. */
#include <stdio.h>
#include <sys/mman.h>

#include "analysis/profile.h"
#include "base/io.h"
#include "export/explanation.h"
#include "export/summary.h"
#include "view/view.h"

/* A few bytes can claim more, and each costs memory in every analysis. */
#define MOST_CPUS 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void summarize(struct tc_model *model, struct tc_buf *text, struct tc_error *err)
{
	TC_AUTO(tc_summary_free) struct tc_summary summary = { 0 };
	struct tc_profile *profile = tc_profile_new(model, &(struct tc_profile_options){ 0 }, err);

	if (profile && !tc_summary_start(&summary, model, err) && !tc_model_run(model, err)) {
		tc_summary_text(&summary, text);
		tc_profile_print(profile, text, err);
	}
	tc_profile_free(profile);
}

static void explain(struct tc_model *model, struct tc_buf *text, struct tc_error *err)
{
	const struct tc_delay_options options = { &(struct tc_criteria){ 0 }, .most = 5,
						  .most_stretches = 200 };
	TC_AUTO(tc_delays_free) struct tc_delays delays = { 0 };

	if (!tc_delays_start(&delays, model, &options, err) && !tc_model_run(model, err) &&
	    !tc_delays_finish(&delays, err)) {
		tc_explanation_text(&delays, "report", text);
		tc_explanation_json(&delays, text);
	}
}

/* Chunks of a few events have the model saved and restored all along. */
static void view(struct tc_stream *stream, struct tc_error *err)
{
	TC_AUTO(tc_index_close) struct tc_index index = { 0 };
	TC_AUTO(tc_tile_free) struct tc_tile tile = { 0 };
	int result = tc_index_open(&index, stream, &(struct tc_buf){ 0 }, 12, err);

	for (int chunk = 0; !result && !index.is_whole && chunk < 8; chunk++)
		result = tc_index_advance(&index, err);
	if (!result)
		tc_index_window(&index, &(struct tc_window){ 0, UINT64_MAX }, &tile, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const analyses[])(struct tc_model *, struct tc_buf *,
					struct tc_error *) = { summarize, explain };
	TC_AUTO_CLOSE int fd = memfd_create("input", MFD_CLOEXEC);
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error err;
	struct tc_stream *stream = tc_stream_new(NULL, &err);
	bool usable;
	char path[32];

	/* The index then lies in memory. */
	unsetenv("HOME");
	unsetenv("XDG_CACHE_HOME");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (tc_write_all(fd, data, size))
		abort();
	usable = tc_stream_add_file(stream, path, NULL, &err);
	for (size_t i = 0; usable && i < tc_stream_buffer_count(stream); i++)
		usable = tc_stream_buffer(stream, i)->info.cpus <= MOST_CPUS;
	for (size_t i = 0; usable && i < TC_COUNT(analyses); i++) {
		struct tc_model *model = tc_model_new(stream, NULL, &err);

		analyses[i](model, &text, &err);
		tc_model_free(model);
		tc_stream_seek(stream, 0);
	}
	if (usable)
		view(stream, &err);
	tc_stream_free(stream);
	return 0;
}
