#include "report/viewing.h"

int viewing_open(struct viewing *viewing, struct reading *reading, struct cli *cli,
		 const struct timespec *opened)
{
	TC_AUTO_BUF struct tc_buf identity = { 0 };
	bool may_cache = opened;

	if (tc_plugins_load(&viewing->plugins, &(struct tc_plugin_settings){ 0 }, &cli->log,
			    &cli->err))
		return -1;
	viewing->layout = (struct tc_render_options){ &viewing->plugins, .nanoseconds = true,
						      .log = &cli->log };
	for (size_t i = 0; may_cache && i < reading->inputs.count; i++) {
		const struct reading_input *input = &reading->inputs.items[i];

		may_cache = tc_identify_file(input->path, opened, &identity);
	}
	reading_add_inputs(reading, &identity);
	if (!may_cache ||
	    (reading->kallsyms && !tc_identify_file(reading->kallsyms, opened, &identity)))
		identity.size = 0;
	tc_stream_set_readers(reading->stream, tc_usable_cpus() - 1);
	return tc_view_open(&viewing->view, reading->stream, &identity, &viewing->layout, &cli->log,
			    &cli->err);
}

void viewing_close(struct viewing *viewing)
{
	tc_view_close(&viewing->view);
	tc_plugins_free(&viewing->plugins);
}
