#include "report/digest.h"

#include "base/cpus.h"
#include "base/text.h"

void digest_free(struct digest *digest)
{
	reading_free(&digest->reading);
	tc_buf_free(&digest->text);
}

int digest_open(struct digest *digest, struct cli *cli)
{
	if (reading_open(&digest->reading, cli))
		return -1;
	if (digest->reading.inputs.count > 1)
		return cli_usage_error(cli, "%s reads one file at a time", cli->command->name);
	tc_stream_set_readers(digest->reading.stream, tc_usable_cpus() - 1);
	return 0;
}

int digest_finish(struct digest *digest, struct cli *cli)
{
	struct tc_buf *text = &digest->text;

	if (isatty(STDOUT_FILENO))
		tc_make_printable(text);
	fwrite(tc_buf_text(text), 1, text->size, stdout);
	fflush(stdout);
	return tc_buf_check(text, &cli->err) ? -1 : reading_finish(&digest->reading, cli);
}
