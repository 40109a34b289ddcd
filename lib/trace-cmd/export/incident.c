#include "export/incident.h"

#include "base/text.h"
#include "export/explanation.h"

int tc_incident_text(const struct tc_caught *caught, struct tc_buf *out, struct tc_error *err)
{
	int32_t pid = caught->pid;
	const struct tc_criteria criteria = {
		.pids = { .items = &pid, .count = 1 },
		.has_from = true,
		.has_to = true,
		.from = caught->start,
		.to = caught->end,
	};
	TC_AUTO_BUF struct tc_buf report = { 0 };
	struct tc_stream *stream = tc_stream_new(NULL, err);
	struct tc_delays delays = { 0 };
	struct tc_model *model = NULL;
	int result = -1;

	if (stream && tc_stream_add_file(stream, caught->path, NULL, err) &&
	    (model = tc_model_new(stream, NULL, err)) &&
	    !tc_delays_start(&delays, model, &(struct tc_delay_options){ &criteria, .most = 1 },
			     err) &&
	    !tc_model_run(model, err) && !tc_delays_finish(&delays, err)) {
		tc_buf_add_text(&report, "trace-cmd report -i ");
		tc_add_shell_word(&report, caught->path);
		tc_explanation_text(&delays, tc_buf_text(&report), out);
		result = tc_buf_check(out, err);
	}
	tc_delays_free(&delays);
	tc_model_free(model);
	tc_stream_free(stream);
	return result;
}
