#include "base/permissions.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/text.h"

#define PRIVATE (S_IRUSR | S_IWUSR)
#define UNCHANGED UINT32_MAX /* to fchown */

/* Gives the group and others only the rights that both have, so that the group does not matter. */
static mode_t for_any_group(mode_t mode)
{
	const mode_t common = mode & mode >> 3 & S_IRWXO;

	return (mode & S_IRWXU) | common << 3 | common;
}

struct tc_permissions tc_permissions_of(const char *original)
{
	struct stat status;

	if (stat(original, &status))
		return (struct tc_permissions){ PRIVATE };
	/* With an access control list, the group's bits are a mask, and not the group's rights. */
	if (getxattr(original, "system.posix_acl_access", NULL, 0) > 0)
		status.st_mode = for_any_group(status.st_mode);
	return (struct tc_permissions){ status.st_mode & ACCESSPERMS, true, true, status.st_uid,
					status.st_gid };
}

static mode_t usual_mode(void)
{
	const mode_t mask = umask(S_IRWXG | S_IRWXO);

	umask(mask);
	return DEFFILEMODE & ~mask;
}

void tc_permissions_derive(struct tc_permissions *permissions, const char *source)
{
	const struct tc_permissions its = tc_permissions_of(source);
	mode_t mode = (permissions->mode ? permissions->mode : usual_mode()) & its.mode;

	if (permissions->mode && (!permissions->has_group || permissions->group != its.group))
		mode = for_any_group(mode);
	permissions->mode = mode | PRIVATE;
	permissions->has_group = mode != for_any_group(mode);
	permissions->group = its.group;
}

static bool get_id(const char *variable, uint32_t *id)
{
	const char *text = secure_getenv(variable);
	uint64_t number;

	if (!text || !tc_parse_unsigned(text, 10, &number) || number >= UNCHANGED)
		return false;
	*id = (uint32_t)number;
	return true;
}

bool tc_sudo_user(uid_t *user, gid_t *group)
{
	return geteuid() == 0 && get_id("SUDO_GID", group) && get_id("SUDO_UID", user);
}

void tc_permissions_apply(const struct tc_permissions *permissions, int fd)
{
	mode_t mode = permissions->mode ? permissions->mode : PRIVATE;
	uid_t user = UNCHANGED;
	struct stat status;
	gid_t group;
	const bool by_sudo = tc_sudo_user(&user, &group);

	if (fstat(fd, &status))
		return;
	if (permissions->has_group && fchown(fd, UNCHANGED, permissions->group))
		mode = for_any_group(mode);
	/* A group that the folder has passed on is the administrator's choice. */
	if (by_sudo && !permissions->has_group && status.st_gid == getegid())
		(void)!fchown(fd, UNCHANGED, group);
	if (S_ISDIR(status.st_mode))
		mode |= (mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2;
	fchmod(fd, mode);
	(void)!fchown(fd, permissions->has_owner ? permissions->owner : user, UNCHANGED);
}
