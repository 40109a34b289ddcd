#include "remote/confine.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <linux/capability.h>
#include <linux/securebits.h>
#if __has_include(<linux/landlock.h>)
#include <linux/landlock.h>
#endif

#include "base/permissions.h"

#ifdef LANDLOCK_ACCESS_FS_REFER
/* Later versions of Landlock than the headers may know. */
#define TRUNCATE_VERSION 3
#define ACCESS_TRUNCATE (UINT64_C(1) << 14)
#define SCOPE_VERSION 6
#define SCOPE_SOCKETS_AND_SIGNALS 3

#define ACCESS_READ (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define ACCESS_STORE                                                                               \
	(ACCESS_READ | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |               \
	 LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |                            \
	 LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REFER | ACCESS_TRUNCATE)

static int allow(int rules, const char *folder, uint64_t access)
{
	TC_AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	const struct landlock_path_beneath_attr rule = { access, fd };

	return (int)syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static int restrict_files(const char *folder)
{
	const long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	const struct {
		uint64_t files, network, scopes;
	} handled = {
		.files =
			(ACCESS_TRUNCATE - 1) | (version >= TRUNCATE_VERSION ? ACCESS_TRUNCATE : 0),
		.scopes = version >= SCOPE_VERSION ? SCOPE_SOCKETS_AND_SIGNALS : 0,
	};
	TC_AUTO_CLOSE int rules = -1;

	/* The first version forbids moving a finished file out of its spool. */
	if (version < 2)
		return 0;
	rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	if (rules < 0 || allow(rules, folder, ACCESS_STORE & handled.files))
		return -1;
	/* A chroot may lack these. */
	allow(rules, "/proc", ACCESS_READ);
	allow(rules, "/sys", ACCESS_READ);
	return (int)syscall(SYS_landlock_restrict_self, rules, 0);
}
#else
static int restrict_files(const char *folder TC_UNUSED)
{
	return 0;
}
#endif

static int set_capabilities(uint32_t effective, uint32_t permitted)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	const struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { { effective,
										 permitted } };

	return (int)syscall(SYS_capset, &header, sets);
}

/* A folder that only root's capabilities can write in leaves the process one of them. */
static int drop_capabilities(const char *folder)
{
	const uint32_t override = CAP_TO_MASK(CAP_DAC_OVERRIDE);

	if (set_capabilities(0, override) == 0 &&
	    faccessat(AT_FDCWD, folder, R_OK | W_OK | X_OK, AT_EACCESS))
		return set_capabilities(override, override);
	return set_capabilities(0, 0);
}

static int change_user(const struct tc_server *server)
{
	struct stat owner = { 0 };

	if (geteuid())
		return 0;
	if (server->as_owner) {
		if (stat(server->folder, &owner))
			return -1;
	} else if (!tc_sudo_user(&owner.st_uid, &owner.st_gid)) {
		return 0;
	}
	if (!owner.st_uid)
		return 0;
	/* The capabilities outlast this, for drop_capabilities to choose from. */
	return prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) || setgroups(0, NULL) ||
	       setresgid(owner.st_gid, owner.st_gid, owner.st_gid) ||
	       setresuid(owner.st_uid, owner.st_uid, owner.st_uid);
}

int tc_confine(const struct tc_server *server, struct tc_error *err)
{
	const pid_t parent = getppid();

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || change_user(server) ||
	    drop_capabilities(server->folder) || restrict_files(server->folder))
		return tc_fail_errno(err, "cannot give up the server's privileges");
	/* A change of user clears the signal that tells of the server's death. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		raise(SIGTERM);
	return 0;
}
