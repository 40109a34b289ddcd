#include "control/print.h"

#include <stdio.h>

#include "base/text.h"

#define BLOCK_SIZE 65536

int print_control_file(const struct tc_tracefs *fs, const char *instance, const char *file,
		       struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = tc_tracefs_open_file(fs, instance, file, O_RDONLY, err);
	TC_AUTO_BUF struct tc_buf shown = { 0 };
	const bool terminal = isatty(STDOUT_FILENO);
	char block[BLOCK_SIZE];
	ssize_t count;

	if (fd < 0)
		return err->code == ENOENT ? tc_hint(err, "This kernel does not have that feature.")
					   : -1;
	while ((count = read(fd, block, sizeof(block))) > 0) {
		/* Any task can put escape sequences in its name or in a marker. */
		shown.size = 0;
		if (terminal)
			tc_add_printable(&shown, block, (size_t)count);
		else
			tc_buf_add(&shown, block, (size_t)count);
		if (fwrite(shown.data, 1, shown.size, stdout) < shown.size || fflush(stdout))
			return tc_fail_errno(err, "cannot write to standard output");
	}
	return count < 0 ? tc_fail_errno(err, "cannot read %s", file) : tc_buf_check(&shown, err);
}
