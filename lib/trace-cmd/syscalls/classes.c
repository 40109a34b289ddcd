#include "syscalls/classes.h"

#include <fnmatch.h>
#include <strings.h>

#include "syscalls/calls.h"

struct tc_call_class {
	const char *name;
	const char *calls; /* an extended glob */
	bool (*has)(const struct tc_signature *signature);
	bool needs_no_sign; /* strace's older spelling, where that is no call's name */
};

static bool takes_path(const struct tc_signature *signature)
{
	return tc_signature_has(signature, TC_ARGUMENT_PATH);
}

static bool uses_descriptor(const struct tc_signature *signature)
{
	return tc_signature_has(signature, TC_ARGUMENT_FD) ||
	       tc_signature_has(signature, TC_ARGUMENT_DIR) ||
	       signature->effect == TC_EFFECT_OPENS || signature->effect == TC_EFFECT_MAKES;
}

#define SOCKET_CALLS                                                                               \
	"accept?(4)|bind|connect|get@(peer|sock)name|[gs]etsockopt|listen|recv*|send?(to|msg|"     \
	"mmsg)|"                                                                                   \
	"shutdown|socket*"
#define NETWORK "@(" SOCKET_CALLS "|sendfile*|@(get|put)pmsg)"
#define STAT "?(old)stat?(64)"
#define LSTAT "?(old)lstat?(64)"
#define FSTAT "?(old|new)fstat?(at)?(64)|statx"

static const struct tc_call_class classes[] = {
	{ "%file", "@(getcwd|fsconfig|uselib)", takes_path, true },
	{ "%desc", "@(bpf|?(p)poll*|*select*|mmap*|mq_open|fsopen|memfd_secret|landlock_*)",
	  uses_descriptor, true },
	{ "%network", NETWORK, NULL, true },
	{ "%net", NETWORK },
	{ "%process",
	  "@(clone*|?(v)fork|execve*|exit*|?(t|tg)kill|pidfd_send_signal|rt_*sigqueueinfo|wait*)",
	  NULL, true },
	{ "%signal",
	  "@(*kill|io_uring_enter|pause|pidfd_send_signal|?(rt_)?(tg)sig*|s[gs]etmask)" },
	{ "%ipc", "@(ipc|msg*|sem*|shm*)" },
	{ "%memory",
	  "@(brk|break|[gs]et_mempolicy*|io_@(setup|destroy|uring_register)|madvise|map_shadow_"
	  "stack|mbind|"
	  "@(migrate|move)_pages|mincore|m?(un)lock*|m?(re|un)map|mmap2|?(pkey_)mprotect|mseal|"
	  "msync|"
	  "remap_file_pages|shm@(at|dt))",
	  NULL, true },
	{ "%creds", "@(cap[gs]et|[gs]et?(e|re|res|fs)[ug]id?(32)|[gs]etgroups*|prctl)" },
	{ "%clock", "@(adjtimex|clock_@(adjtime|getres|[gs]ettime)*|[gs]ettimeofday|?(s)time)" },
	{ "%stat", STAT },
	{ "%lstat", LSTAT },
	{ "%fstat", "@(" FSTAT ")" },
	{ "%%stat", "@(" STAT "|" LSTAT "|" FSTAT ")" },
	{ "%statfs", "statfs?(64)" },
	{ "%fstatfs", "fstatfs?(64)" },
	{ "%%statfs", "@(?(f)statfs?(64)|ustat)" },
	{ "%pure", "get@(?(e)[ug]id?(32)|pgrp|pid|ppid|tid)" },
};

const struct tc_call_class *tc_call_class_named(const char *name)
{
	for (const struct tc_call_class *class = classes; class < classes + TC_COUNT(classes);
	     class ++)
		if (strcasecmp(name, class->name + (class->needs_no_sign && *name != '%')) == 0)
			return class;
	return NULL;
}

bool tc_call_class_has(const struct tc_call_class *class, enum tc_call_id id)
{
	const char *name = tc_call_name(id);

	if (fnmatch(class->calls, name, FNM_EXTMATCH) == 0)
		return true;
	/* A socket is not counted as a descriptor, nor the name of a message queue as a path. */
	if (!class->has || fnmatch("@(" SOCKET_CALLS ")", name, FNM_EXTMATCH) == 0 ||
	    fnmatch("mq_@(open|unlink)", name, FNM_EXTMATCH) == 0)
		return false;
	return class->has(tc_signature_of(TC_ABI_X86_64, id));
}

int tc_fail_unknown_class(const char *name, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf known = { 0 };

	for (size_t i = 0; i < TC_COUNT(classes); i++)
		tc_buf_printf(&known, " %s", classes[i].name);
	tc_error_set(err, EINVAL, "there is no class of system calls '%s'", name);
	return tc_hint(err, "The classes are%s.", tc_buf_text(&known));
}
