#include "remote/hypervisor.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/io.h"
#include "wire/setup.h"

#define LONGEST_ANSWER (16 * TC_MIB)

/* Runs WORDS with INPUT as its standard input, and appends its output to ANSWER, unless NULL. */
static int ask(const char *const *words, const char *input, struct tc_buf *answer,
	       struct tc_error *err)
{
	TC_AUTO_CLOSE int in = memfd_create("input", MFD_CLOEXEC);
	TC_AUTO_CLOSE int out = memfd_create("answer", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	int code, status;
	pid_t pid;

	if (in < 0 || out < 0 || tc_pwrite_all(in, input, strlen(input), 0))
		return tc_fail_errno(err, "cannot run %s", words[0]);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
	if (answer)
		posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	code = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)(uintptr_t)words,
			    environ);
	posix_spawn_file_actions_destroy(&actions);
	if (code)
		return tc_fail(err, code, "cannot run %s: %s", words[0], strerror(code));
	if (waitpid(pid, &status, 0) < 0 || status)
		return tc_fail(err, EIO, "'%s %s' failed", words[0], words[1]);
	lseek(out, 0, SEEK_SET);
	return answer ? tc_read_fd(out, words[0], LONGEST_ANSWER, answer, err) : 0;
}

unsigned tc_qemu_version(void)
{
	struct utsname system = { 0 };
	char native[sizeof(system.machine) + 16];
	const char *const programs[] = { native, "/usr/libexec/qemu-kvm", "kvm" };

	uname(&system);
	snprintf(native, sizeof(native), "qemu-system-%s", system.machine);
	for (size_t i = 0; i < TC_COUNT(programs); i++) {
		const char *const words[] = { programs[i], "-version", NULL };
		TC_AUTO_BUF struct tc_buf answer = { 0 };
		struct tc_error ignored;
		unsigned major, minor;

		if (ask(words, "", &answer, &ignored) == 0 &&
		    sscanf(tc_buf_text(&answer), "QEMU emulator version %3u.%2u", &major, &minor) ==
			    2)
			return major * 100 + minor;
	}
	return 0;
}

int tc_libvirt_cpus(const char *name, uint32_t *cpus, struct tc_error *err)
{
	const char *const words[] = { "virsh",	  "vcpucount", "--maximum", "--config",
				      "--domain", name,	       NULL };
	TC_AUTO_BUF struct tc_buf answer = { 0 };
	unsigned long count;

	if (ask(words, "", &answer, err))
		return -1;
	count = strtoul(tc_buf_text(&answer), NULL, 10);
	if (!count || count > TC_WIRE_MAX_CPUS)
		return tc_fail(err, EINVAL, "virsh gives no number of CPUs for %s", name);
	*cpus = (uint32_t)count;
	return 0;
}

int tc_libvirt_definition(const char *name, struct tc_buf *xml, struct tc_error *err)
{
	const char *const words[] = { "virsh", "dumpxml", "--inactive", "--domain", name, NULL };

	return ask(words, "", xml, err);
}

int tc_libvirt_attach(const char *name, const char *xml, struct tc_error *err)
{
	const char *const words[] = { "virsh", "attach-device", "--config",   "--domain",
				      name,    "--file",	"/dev/stdin", NULL };

	return ask(words, xml, NULL, err);
}
