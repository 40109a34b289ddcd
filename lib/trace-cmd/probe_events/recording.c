#include "probe_events/recording.h"

#include "probe_events/file.h"
#include "probe_events/install.h"

static int install(struct tc_journal *journal, struct tc_probe_batch *batch,
		   struct tc_strings *names, const struct tc_log *log, struct tc_error *err)
{
	if (tc_probe_install(tc_journal_tracefs(journal), journal, batch, NULL, TC_PROBE_RENAME,
			     err))
		return -1;
	tc_probe_batch_log(batch, log);
	for (size_t i = 0; i < batch->requests.count; i++) {
		const struct tc_probe_request *request = &batch->requests.items[i];
		const struct tc_probe_events *events = tc_probe_request_events(request);

		for (size_t e = 0; e < events->count; e++) {
			TC_AUTO_BUF struct tc_buf name = { 0 };

			tc_buf_printf(&name, "%s/%s", events->items[e].group,
				      events->items[e].name);
			tc_log(log, TC_LOG_INFO, "%s is the probe %s", tc_buf_text(&name),
			       request->choices.items[request->held].text);
			if (tc_buf_check(&name, err) ||
			    tc_strings_add(names, tc_buf_text(&name), err))
				return -1;
		}
	}
	return 0;
}

int tc_probe_add_for_recording(struct tc_journal *journal, const char *spec,
			       struct tc_strings *events, const struct tc_log *log,
			       struct tc_error *err)
{
	TC_AUTO_TARGETS struct tc_probe_targets targets = { { .for_this_kernel = true,
							      .log = log } };
	TC_AUTO_BATCH struct tc_probe_batch batch = { 0 };

	if (tc_probe_is_file_name(spec) ? tc_probe_file_read(&batch, &targets, spec, err)
					: tc_probe_batch_add(&batch, &targets, spec, err))
		return -1;
	return install(journal, &batch, events, log, err);
}
