#include "control/print.h"

#include <inttypes.h>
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

int cpu_file(const struct tc_tracefs *fs, int64_t cpu, const char *name, struct tc_buf *out,
	     struct tc_error *err)
{
	const int cpus = cpu < 0 ? 0 : tc_tracefs_cpus(fs, err);

	if (cpus < 0)
		return -1;
	if (cpu >= cpus)
		return tc_fail(err, EINVAL, "there is no CPU %" PRId64 "; the last is %d", cpu,
			       cpus - 1);
	if (cpu >= 0)
		tc_buf_printf(out, "per_cpu/cpu%" PRId64 "/", cpu);
	tc_buf_add_text(out, name);
	return tc_buf_check(out, err);
}

int get_trace_options(const struct tc_tracefs *fs, const char *instance, struct tc_strings *options,
		      struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };

	if (tc_tracefs_list_unsorted(fs, instance, "options", false, &names, err))
		return -1;
	for (size_t i = 0; i < names.count; i++) {
		TC_AUTO_BUF struct tc_buf file = { 0 }, word = { 0 };
		uint64_t on;

		tc_buf_printf(&file, "options/%s", names.items[i]);
		if (tc_tracefs_get_number(fs, instance, tc_buf_text(&file), &on, err))
			return -1;
		tc_buf_printf(&word, "%s%s", on ? "" : "no", names.items[i]);
		if (tc_strings_add(options, tc_buf_text(&word), err))
			return -1;
	}
	return 0;
}
