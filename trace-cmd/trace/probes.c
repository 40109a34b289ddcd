#include "trace/probes.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include "analysis/syscalls/calls.h"
#include "analysis/syscalls/inputs.h"
#include "base/io.h"
#include "kernel/events.h"

#define USERS_PROBES "probe:vfs_getname*"

/* A return probe is missed when more tasks than it has room for are inside its function. */
#define RETURN_ROOM TC_MIN(64 + 2 * get_nprocs_conf(), 4096)

struct prober {
	struct tc_journal *journal;
	struct tc_plan *plan;
	enum tc_abi abi; /* the kernel's */
	size_t path_functions;
	struct tc_error failure;
};

static bool add(struct prober *prober, const char *kind, const char *name, const char *function,
		const char *arguments)
{
	struct tc_strings *texts = &prober->plan->texts;
	char event[96], definition[512], removal[128];

	snprintf(event, sizeof(event), TC_PROBE_GROUP "%d/%s", getpid(), name);
	snprintf(definition, sizeof(definition), "%s:%s %s %s", kind, event, function, arguments);
	snprintf(removal, sizeof(removal), "-:%s", event);
	if (tc_journal_append(prober->journal, TC_TOP, "kprobe_events", definition, removal,
			      &prober->failure) ||
	    tc_strings_add(texts, event, &prober->failure))
		return false;
	return tc_plan_add_event(tc_plan_current(prober->plan), texts->items[texts->count - 1],
				 &prober->failure);
}

/* For $retval the kernel loads and searches all its BTF, which takes longer than the probe. */
static const char *result_of(enum tc_abi abi)
{
	return abi == TC_ABI_X86_64 ? "%ax" : abi == TC_ABI_ARM64 ? "%x0" : "$retval";
}

/*
 * The result's first member is the copy. The original's address tells which argument that is: a
 * return probe sees it since Linux 6.9, and until then it was the result's second member.
 */
static bool add_path_function(struct prober *prober, const char *function)
{
	const char *const result = result_of(prober->abi);
	char name[32], on_return[16], member[32], arguments[96];
	const char *const addresses[] = { "$arg1", member };

	snprintf(name, sizeof(name), "path%zu", prober->path_functions++);
	snprintf(on_return, sizeof(on_return), "r%d", RETURN_ROOM);
	snprintf(member, sizeof(member), "+%d(%s)", tc_abi_is_32_bit(prober->abi) ? 4 : 8, result);
	for (size_t i = 0; i < TC_COUNT(addresses); i++) {
		snprintf(arguments, sizeof(arguments),
			 "result=%s address=%s path=+0(+0(%s)):string", result, addresses[i],
			 result);
		if (add(prober, on_return, name, function, arguments))
			return true;
	}
	return false;
}

static bool copies_paths(const char *function)
{
	return fnmatch("?(do_)getname?(_flags|_uflags)?(.*)", function, FNM_EXTMATCH) == 0 &&
	       !strstr(function, ".cold");
}

static bool add_paths(struct prober *prober)
{
	TC_AUTO_BUF struct tc_buf symbols = { 0 };
	bool any = false;
	char function[128];

	/* Where one of these exists, every path goes through it, and no symbols need be read. */
	if (add_path_function(prober, "getname_flags.part.0") ||
	    add_path_function(prober, "do_getname"))
		return true;
	if (!tc_tracefs_has(tc_journal_tracefs(prober->journal), TC_TOP, "kprobe_events") ||
	    tc_read_file(AT_FDCWD, "/proc/kallsyms", TC_GIB, &symbols, &prober->failure))
		return false;
	for (const char *at = tc_buf_text(&symbols); (at = strstr(at, "getname")); at++) {
		const char *start = memrchr(symbols.data, ' ', (size_t)(at - symbols.data));

		if (!start)
			continue;
		snprintf(function, sizeof(function), "%.*s", (int)strcspn(start + 1, "\t\n"),
			 start + 1);
		any |= copies_paths(function) && add_path_function(prober, function);
	}
	return any;
}

static bool is_needed(const struct tc_call_selection *selection, enum tc_abi abi,
		      enum tc_argument_kind kind)
{
	for (enum tc_call_id id = 0; id < TC_CALL_COUNT; id++)
		for (const struct tc_argument *argument = tc_signature_of(abi, id)->arguments;
		     argument->prefix_size && tc_call_is_selected(selection, id); argument++)
			if (argument->kind == kind)
				return true;
	return false;
}

static void add_others(struct prober *prober, const struct tc_call_selection *selection,
		       const struct tc_log *log)
{
	bool complete = add(prober, "p", "new_fd", "fd_install", "fd=$arg1:s32");

	if (is_needed(selection, prober->abi, TC_ARGUMENT_SOCKET_ADDRESS))
		complete &= add(prober, "p", "socket_address", "move_addr_to_kernel",
				"length=$arg2:s32 w0=+u0($arg1):x64 w1=+u8($arg1):x64 "
				"w2=+u16($arg1):x64 path=+u3($arg1):ustring");
	if (is_needed(selection, prober->abi, TC_ARGUMENT_TEXT))
		complete &= add(prober, "p", "string", "strndup_user",
				"address=$arg1 text=+u0($arg1):ustring");
	if (!complete)
		tc_warn(log, "some arguments are shown as addresses: %s", prober->failure.message);
	/* A kernel that lacks this function runs no 32-bit programs. */
	if (prober->abi == TC_ABI_ARM64)
		add(prober, "p", "exec_32_bit", "aarch32_setup_additional_pages", "");
}

/* As perf trace's manual advises. */
static bool user_has_probe(const struct tc_tracefs *fs)
{
	TC_AUTO(tc_strings_free) struct tc_strings events = { 0 };
	struct tc_error absent;

	return tc_tracefs_has(fs, TC_TOP, "events/probe") &&
	       tc_events_match(fs, USERS_PROBES, &events, &absent) == 0;
}

int probes_add(struct tc_journal *journal, struct trace_plan *plan,
	       const struct tc_call_selection *selection, const struct tc_log *log,
	       struct tc_error *err)
{
	struct prober prober = { journal, &plan->plan, plan->native };
	const bool has_users = user_has_probe(tc_journal_tracefs(journal));

	if (has_users && !tc_plan_add_event(tc_plan_current(&plan->plan), USERS_PROBES, err))
		return -1;
	if (add_paths(&prober))
		add_others(&prober, selection, log);
	else if (!has_users)
		tc_warn(log,
			"paths are shown as addresses, since the kernel's getname cannot be probed "
			"(it needs CONFIG_KPROBE_EVENTS, and no lockdown): %s",
			prober.failure.message);
	return prober.failure.code == ENOMEM ? tc_fail_memory(err) : 0;
}
