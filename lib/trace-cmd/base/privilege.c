#include "base/privilege.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

/* The C library's own functions would change every thread. */
#ifdef SYS_setresuid32
#define SET_THREAD_USER SYS_setresuid32
#define SET_THREAD_GROUP SYS_setresgid32
#else
#define SET_THREAD_USER SYS_setresuid
#define SET_THREAD_GROUP SYS_setresgid
#endif

/* The saved ids, if they differ from the effective ones. */
static bool get_kept_ids(uid_t *user, gid_t *group)
{
	uid_t real_user, effective_user;
	gid_t real_group, effective_group;

	return getauxval(AT_SECURE) && getresuid(&real_user, &effective_user, user) == 0 &&
	       getresgid(&real_group, &effective_group, group) == 0 &&
	       (*user != effective_user || *group != effective_group);
}

int tc_privilege_drop(bool keep, struct tc_error *err)
{
	const uid_t user = getuid();
	const gid_t group = getgid();

	if (user == geteuid() && group == getegid())
		return 0;
	if (setresgid(group, group, keep ? getegid() : group) ||
	    setresuid(user, user, keep ? geteuid() : user))
		return tc_fail_errno(err, "cannot give up the rights of this setuid program");
	return 0;
}

bool tc_privilege_is_kept(void)
{
	uid_t user;
	gid_t group;

	return get_kept_ids(&user, &group);
}

bool tc_privilege_raise(void)
{
	const int cause = errno;
	uid_t user;
	gid_t group;

	if (!get_kept_ids(&user, &group))
		return false;
	/* A failure shows as a refusal of what was to be done. */
	syscall(SET_THREAD_USER, -1, user, -1);
	syscall(SET_THREAD_GROUP, -1, group, -1);
	errno = cause;
	return true;
}

void tc_privilege_lower(const bool *raised)
{
	/* Only a want of memory can refuse the real ids, and going on without them is no option. */
	while (*raised && (syscall(SET_THREAD_GROUP, -1, getgid(), -1) ||
			   syscall(SET_THREAD_USER, -1, getuid(), -1)))
		sleep(1);
}

int tc_privileged_open(const char *path, int flags)
{
	TC_PRIVILEGED;

	return open(path, flags | O_CLOEXEC);
}
