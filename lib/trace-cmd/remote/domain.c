#include "remote/domain.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>

#include "base/io.h"
#include "base/text.h"
#include "proc/proc.h"

#define LIBVIRT_FOLDER "/run/libvirt/qemu/"
#define PID_SUFFIX ".pid"

int tc_domain_check_name(const char *name, struct tc_error *err)
{
	if (!name[0] || strchr(name, '/') || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
	    strlen(name) > NAME_MAX)
		return tc_fail(err, EINVAL, "'%s' cannot be a guest's name, which names a folder",
			       name);
	return 0;
}

static void ask_libvirt(pid_t qemu, struct tc_buf *name)
{
	glob_t found;

	if (glob(LIBVIRT_FOLDER "*" PID_SUFFIX, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc && !name->size; i++) {
		const char *file = basename(found.gl_pathv[i]);
		TC_AUTO_BUF struct tc_buf text = { 0 };
		struct tc_error ignored;

		if (tc_read_file(AT_FDCWD, found.gl_pathv[i], TC_KIB, &text, &ignored) == 0 &&
		    strtol(tc_buf_text(&text), NULL, 10) == qemu)
			tc_buf_add(name, file, strlen(file) - strlen(PID_SUFFIX));
	}
	globfree(&found);
}

/* VALUE is [guest=]NAME among other KEY=VALUE pairs, with commas between, and ",," for a comma. */
static void parse_name_option(const char *value, struct tc_buf *name)
{
	for (const char *at = value; *at; at += *at == ',') {
		const bool bare = at == value && at[strcspn(at, ",=")] != '=';
		const bool wanted = bare || tc_starts_with(at, "guest=");

		if (wanted) {
			name->size = 0;
			at += bare ? 0 : strlen("guest=");
		}
		for (; *at && (*at != ',' || at[1] == ','); at += *at == ',' ? 2 : 1)
			if (wanted)
				tc_buf_add_char(name, *at);
	}
}

static int ask_command_line(pid_t qemu, struct tc_buf *name, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf words = { 0 };
	const char *previous = "";

	if (tc_proc_read(&words, err, "%d/cmdline", qemu))
		return -1;
	for (const char *word = tc_buf_text(&words), *end = word + words.size; word < end;
	     previous = word, word += strlen(word) + 1)
		if (strcmp(previous, "-name") == 0 || strcmp(previous, "--name") == 0)
			parse_name_option(word, name);
	return 0;
}

int tc_domain_of(pid_t qemu, char name[static NAME_MAX + 1], struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf found = { 0 };

	ask_libvirt(qemu, &found);
	if (!found.size && ask_command_line(qemu, &found, err))
		return -1;
	if (!found.size)
		return tc_fail(err, ESRCH,
			       "the guest of process %d has no name: start QEMU with -name NAME",
			       qemu);
	if (tc_domain_check_name(tc_buf_text(&found), err))
		return -1;
	snprintf(name, NAME_MAX + 1, "%s", tc_buf_text(&found));
	return 0;
}
