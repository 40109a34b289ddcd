#include "base/errno_names.h"

#include <string.h>

#define FIRST_INTERNAL 512

static const struct internal_code {
	const char *name, *meaning;
} internal[] = {
	{ "ERESTARTSYS", "To be restarted if SA_RESTART is set" },
	{ "ERESTARTNOINTR", "To be restarted" },
	{ "ERESTARTNOHAND", "To be restarted if no handler runs" },
	{ "ENOIOCTLCMD", "No such ioctl" },
	{ "ERESTART_RESTARTBLOCK", "To be resumed by restart_syscall" },
	{ "EPROBE_DEFER" },
	{ "EOPENSTALE" },
	{ "ENOPARAM" },
	{ NULL },
	{ "EBADHANDLE" },
	{ "ENOTSYNC" },
	{ "EBADCOOKIE" },
	{ "ENOTSUPP", "Not supported" },
	{ "ETOOSMALL" },
	{ "ESERVERFAULT" },
	{ "EBADTYPE" },
	{ "EJUKEBOX" },
	{ "EIOCBQUEUED" },
	{ "ERECALLCONFLICT" },
};

static const struct internal_code *find_internal(int code)
{
	const size_t index = (size_t)code - FIRST_INTERNAL;

	return index < TC_COUNT(internal) ? &internal[index] : NULL;
}

const char *tc_code_name(int code)
{
	const struct internal_code *own = find_internal(code);

	return own ? own->name : strerrorname_np(code);
}

const char *tc_code_meaning(int code)
{
	const struct internal_code *own = find_internal(code);

	return own ? own->meaning : strerrordesc_np(code);
}
