#include <fnmatch.h>

#include "export/summary.h"
#include "report/digest.h"
#include "report/target.h"
#include "report/viewing.h"

enum {
	OPTION_HTML = CLI_LONG_ONLY
};

static const char default_page[] = "summary.html";

static const struct cli_option options[] = {
	{ OPTION_HTML, "html", NULL,
	  "write the page of view, with the worst incidents, to use offline" },
	{ 'o', "output", "FILE",
	  "write to FILE (default: summary.html for a page, else standard output)" },
	{ 0 },
};

static int read_for_page(struct viewing *viewing, struct reading *reading, struct cli *cli)
{
	if (viewing_open(viewing, reading, cli, NULL) ||
	    (tc_model_selects(reading->model) &&
	     tc_view_select(&viewing->view, &reading->criteria, &cli->err)))
		return -1;
	return tc_index_share_pass(&viewing->view.index, reading->model, &cli->err);
}

/* The tables are made first, since the page's own walks start the stream again. */
static int make_page(struct viewing *viewing, struct digest *digest,
		     const struct tc_summary *summary, struct cli *cli)
{
	const struct tc_criteria *criteria = &digest->reading.criteria;
	TC_AUTO_BUF struct tc_buf sheets = { 0 };

	tc_view_sheets(summary, &sheets);
	return tc_view_offline_page(&viewing->view, criteria->has_from ? criteria->from : 0,
				    criteria->has_to ? criteria->to : UINT64_MAX, &sheets,
				    &digest->text, &cli->err);
}

static int run(struct cli *cli)
{
	TC_AUTO(digest_free) struct digest digest = { 0 };
	TC_AUTO(tc_summary_free) struct tc_summary summary = { 0 };
	TC_AUTO(viewing_close) struct viewing viewing = { 0 };
	const char *path = NULL;
	struct tc_error damage;
	bool html = false;
	int status;

	for (int id; (id = cli_next(cli)) != CLI_END;) {
		path = id == 'o' ? cli->value : path;
		html |= id == OPTION_HTML;
		if (reading_option(&digest.reading, cli, id))
			return -1;
	}
	html |= path && (fnmatch("*.html", path, FNM_CASEFOLD) == 0 ||
			 fnmatch("*.htm", path, FNM_CASEFOLD) == 0);
	if (target_check_file(html && !path ? default_page : path, &cli->err) ||
	    digest_open(&digest, cli) || reading_check_output(&digest.reading, cli, path) ||
	    tc_summary_start(&summary, digest.reading.model, &cli->err) ||
	    (html ? read_for_page(&viewing, &digest.reading, cli)
		  : tc_model_run(digest.reading.model, &cli->err)))
		return -1;
	status = reading_finish(&digest.reading, cli);
	damage = cli->err;
	if (!html)
		tc_summary_text(&summary, &digest.text);
	if ((html && make_page(&viewing, &digest, &summary, cli)) ||
	    target_write(&digest.reading, cli, html && !path ? default_page : path, &digest.text))
		return -1;
	if (html && !path)
		fprintf(stderr, "Wrote %s\n", default_page);
	cli->err = damage;
	return status;
}

const struct cli_command summary_command = {
	.name = "summary",
	.group = CLI_GROUP_READ,
	.summary = "say what is in a trace, and what stands out",
	.operands = "[FILE...]",
	.options = { reading_input_options, options, reading_selection_options,
		     reading_time_options },
	.run = run,
};
