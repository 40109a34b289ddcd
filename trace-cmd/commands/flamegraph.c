#include "report/digest.h"
#include "report/flame.h"
#include "report/target.h"
#include "stream/lost.h"

static const char default_path[] = "flame.svg";

static const struct cli_option options[] = {
	{ 'o', "output", "FILE",
	  "write to FILE, or with - to standard output (default: flame.svg)" },
	{ 0 },
};

static const char *make_title(const struct reading *reading, struct tc_buf *title)
{
	bool is_partial = false;
	struct tc_error why;

	for (size_t i = 0; i < tc_stream_trace_count(reading->stream); i++)
		is_partial |= tc_trace_is_partial(tc_stream_trace(reading->stream, i), &why);
	tc_buf_printf(title, "%s%s", basename(reading->inputs.items[0].path),
		      is_partial ? " (cut short)" : "");
	return tc_buf_text(title);
}

static int run(struct cli *cli)
{
	TC_AUTO(digest_free) struct digest digest = { 0 };
	TC_AUTO(tc_flame_free) struct tc_flame flame = { 0 };
	TC_AUTO_BUF struct tc_buf title = { 0 };
	struct tc_flame_request request = { 0 };
	const char *path = default_path;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		path = id == 'o' ? cli->value : path;
		if (flame_option(&request, cli, id) || reading_option(&digest.reading, cli, id))
			return -1;
	}
	if (target_check_file(path, &cli->err) || digest_open(&digest, cli) ||
	    reading_check_output(&digest.reading, cli, path) ||
	    tc_flame_read(&flame, digest.reading.model, request, &cli->err))
		return -1;
	tc_flame_svg(&flame, make_title(&digest.reading, &title), &digest.text);
	if (target_write(&digest.reading, cli, path, &digest.text))
		return -1;
	if (path == default_path)
		fprintf(stderr, "Wrote %s\n", path);
	return reading_finish(&digest.reading, cli);
}

const struct cli_command flamegraph_command = {
	.name = "flamegraph",
	.group = CLI_GROUP_READ,
	.summary = "draw a trace's call stacks as an SVG that zooms and searches",
	.operands = "[FILE...]",
	.options = { reading_input_options, options, flame_options, reading_selection_options,
		     reading_time_options },
	.run = run,
};
