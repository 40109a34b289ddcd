/*
 * Who may read a file that we make. A trace holds kernel addresses, paths and other users' strings,
 * so the zero value is private: mode 0600, owned by whoever ran sudo, or else by our own user.
 */
#pragma once

#include <sys/types.h>

#include "base/common.h"

struct tc_permissions {
	mode_t mode; /* 0 is 0600. The umask does not apply */
	bool has_owner, has_group;
	uid_t owner;
	gid_t group; /* if the file cannot have it, no group gets more rights than others do */
};

/*
 * For a file made from the file SOURCE: as open as the umask allows, but no more than SOURCE is.
 * Start from the zero value, and call this for each source.
 */
void tc_permissions_derive(struct tc_permissions *permissions, const char *source);

/* For a file that takes the place of ORIGINAL: its owner, group and mode. */
struct tc_permissions tc_permissions_of(const char *original);

/*
 * Applies them to a file or folder that was made private. It stays so on a file system that refuses
 * owners or modes.
 */
void tc_permissions_apply(const struct tc_permissions *permissions, int fd);

/* Whether we are root by way of sudo, and if so, who ran it. */
bool tc_sudo_user(uid_t *user, gid_t *group);
