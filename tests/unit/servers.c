#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "remote/confine.h"

#include <cmocka.h>

#define LANDLOCK_VERSION_FLAG 1

static bool can_open(const char *path, int flags)
{
	TC_AUTO_CLOSE int fd = open(path, flags | O_CLOEXEC, 0600);

	return fd >= 0;
}

/* Gives the number of the first step that went wrong. */
static int try_confined(void)
{
	const struct tc_server server = { .folder = "out" };
	struct tc_error err;

	if (tc_confine(&server, &err))
		return 1;
	if (mkdir("out/spool", 0700) || !can_open("out/spool/draft", O_WRONLY | O_CREAT) ||
	    rename("out/spool/draft", "out/trace") || rmdir("out/spool") || unlink("out/trace"))
		return 2;
	if (can_open("other", O_RDONLY) || can_open("other", O_WRONLY) || unlink("other") == 0 ||
	    can_open("new", O_WRONLY | O_CREAT))
		return 3;
	execl("/bin/false", "false", NULL);
	return 0;
}

static void a_confined_process_reaches_only_its_folder(void **state TC_UNUSED)
{
	char folder[] = "/tmp/trace-cmd-confine-XXXXXX";
	int status = -1;
	pid_t child;

	if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_VERSION_FLAG) < 2)
		skip();
	unsetenv("SUDO_UID");
	assert_non_null(mkdtemp(folder));
	assert_int_equal(chdir(folder), 0);
	assert_int_equal(mkdir("out", 0700), 0);
	assert_true(can_open("other", O_WRONLY | O_CREAT));
	child = fork();
	if (child == 0)
		_exit(try_confined());
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(WEXITSTATUS(status), 0);
	assert_true(WIFEXITED(status));
	assert_false(unlink("other") || rmdir("out") || rmdir(folder));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_confined_process_reaches_only_its_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
