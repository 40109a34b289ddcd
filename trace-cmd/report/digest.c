#include "report/digest.h"

#include "base/text.h"

void digest_free(struct digest *digest)
{
	reading_free(&digest->reading);
	tc_buf_free(&digest->text);
}

int digest_open(struct digest *digest, struct cli *cli)
{
	return reading_open(&digest->reading, cli) ? -1
						   : reading_start_model(&digest->reading, cli);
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
