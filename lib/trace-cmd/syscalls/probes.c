#include "syscalls/probes.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include "base/kallsyms.h"
#include "kernel/events.h"
#include "proc/proc.h"
#include "session/capture.h"
#include "syscalls/inputs.h"
#include "syscalls/prober.h"

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define LOW_BYTE "1"
#else
#define LOW_BYTE "0"
#endif

#define USERS_PROBES "probe:vfs_getname*"

/* A return probe is missed when more tasks than it has room for are inside its function. */
#define RETURN_ROOM TC_MIN(64 + 2 * get_nprocs_conf(), 4096)

/*
 * The result's first member is the copy. The original's address tells which argument that is: a
 * return probe sees it since Linux 6.9, and until then it was the result's second member.
 */
static bool add_path_function(struct tc_prober *prober, const char *function)
{
	const char *const result = tc_prober_result(prober);
	char name[32], on_return[16], member[32], arguments[96];
	const char *const addresses[] = { "$arg1", member };

	snprintf(name, sizeof(name), "path%zu", prober->path_functions++);
	snprintf(on_return, sizeof(on_return), "r%d", RETURN_ROOM);
	snprintf(member, sizeof(member), "+%d(%s)", tc_abi_is_32_bit(prober->abi) ? 4 : 8, result);
	for (size_t i = 0; i < TC_COUNT(addresses); i++) {
		snprintf(arguments, sizeof(arguments),
			 "result=%s address=%s path=+0(+0(%s)):string", result, addresses[i],
			 result);
		if (tc_prober_add(prober, on_return, name, function, arguments))
			return true;
	}
	return false;
}

static bool copies_paths(const char *function)
{
	return fnmatch("?(do_)getname?(_flags|_uflags)?(.*)", function, FNM_EXTMATCH) == 0 &&
	       !strstr(function, ".cold");
}

static bool add_paths(struct tc_prober *prober)
{
	TC_AUTO_BUF struct tc_buf symbols = { 0 };
	struct tc_kallsyms_walk walk;
	struct tc_kallsyms_line line;
	bool any = false;
	char function[128];

	/* Where one of these exists, every path goes through it, and no symbols need be read. */
	if (add_path_function(prober, "getname_flags.part.0") ||
	    add_path_function(prober, "do_getname"))
		return true;
	if (!tc_tracefs_has(tc_journal_tracefs(prober->journal), TC_TOP, "kprobe_events") ||
	    tc_proc_read(&symbols, &prober->failure, "kallsyms"))
		return false;
	for (walk = tc_kallsyms_walk(&symbols); tc_kallsyms_next(&walk, &line);) {
		if (!memmem(line.name, line.name_size, "getname", strlen("getname")))
			continue;
		snprintf(function, sizeof(function), "%.*s", (int)line.name_size, line.name);
		any |= copies_paths(function) && add_path_function(prober, function);
	}
	return any;
}

/*
 * io_uring closes a descriptor without a system call. To the view that is the same news as a new
 * descriptor, so it is one more probe point of that event. The function has had two names.
 */
static void add_silent_close(const struct tc_prober *prober)
{
	static const char *const points[] = { "file_close_fd_locked fd=$arg2:s32",
					      "__close_fd_get_file fd=$arg1:s32" };
	const struct tc_tracefs *fs = prober->base.session->fs;
	struct tc_error absent;
	char definition[128];

	for (size_t i = 0; i < TC_COUNT(points) && tc_tracefs_has(fs, TC_TOP, "events/io_uring");
	     i++) {
		snprintf(definition, sizeof(definition), "p:" TC_PROBE_GROUP "%d/new_fd %s",
			 getpid(), points[i]);
		if (!tc_tracefs_append(fs, TC_TOP, "kprobe_events", definition, &absent))
			return;
	}
}

/* Where the compiler has split the function, its callers go straight to the second part. */
static bool add_socket_address(struct tc_prober *prober)
{
	static const char arguments[] = "length=$arg2:s32 w0=+u0($arg1):x64 w1=+u8($arg1):x64 "
					"w2=+u16($arg1):x64 path=+u3($arg1):ustring "
					"check=+u" LOW_BYTE "($arg1):ustring";

	return tc_prober_add(prober, "p", "socket_address", "move_addr_to_kernel.part.0",
			     arguments) ||
	       tc_prober_add(prober, "p", "socket_address", "move_addr_to_kernel", arguments);
}

static void add_others(struct tc_prober *prober, const struct tc_log *log)
{
	bool complete = tc_prober_add(prober, "p", "new_fd", "fd_install", "fd=$arg1:s32");

	if (complete)
		add_silent_close(prober);
	if (tc_prober_needs(prober, TC_ARGUMENT_SOCKET_ADDRESS))
		complete &= add_socket_address(prober);
	if (tc_prober_needs(prober, TC_ARGUMENT_TEXT))
		complete &= tc_prober_add(prober, "p", "string", "strndup_user",
					  "address=$arg1 text=+u0($arg1):ustring");
	complete &= tc_prober_add_contents(prober);
	if (!complete)
		tc_warn(log, "some arguments are shown as addresses: %s", prober->failure.message);
	if (!tc_prober_add(prober, "p", "exit", "do_exit", "status=$arg1:u32"))
		tc_warn(log, "the ends of tasks are not shown: %s", prober->failure.message);
	tc_prober_add(prober, "p", "fault_signal", "force_sig_fault",
		      "signal=$arg1:s32 address=$arg3");
	/* A kernel that lacks this function runs no 32-bit programs. */
	if (prober->abi == TC_ABI_ARM64)
		tc_prober_add(prober, "p", "exec_32_bit", "aarch32_setup_additional_pages", "");
}

/* The manual of perf trace tells users to define one. */
static bool user_has_probe(const struct tc_tracefs *fs)
{
	TC_AUTO(tc_strings_free) struct tc_strings events = { 0 };
	struct tc_error absent;

	return tc_tracefs_has(fs, TC_TOP, "events/probe") &&
	       tc_events_match(fs, USERS_PROBES, &events, &absent) == 0;
}

/*
 * This comes before the instance is made, so the probes outlast it: when a probe is removed, the
 * kernel empties every buffer that used it, at two grace periods each time.
 */
static int prepare(struct tc_source *base, struct tc_error *err)
{
	struct tc_prober *prober = (struct tc_prober *)base;
	const struct tc_log *log = base->session->log;
	const bool has_users = user_has_probe(base->session->fs);

	prober->journal = tc_setup_journal(base->session->setup);
	if (has_users && !tc_plan_add_event(tc_plan_current(prober->plan), USERS_PROBES, err))
		return -1;
	if (add_paths(prober))
		add_others(prober, log);
	else if (!has_users)
		tc_warn(log,
			"paths are shown as addresses, since the kernel's getname cannot be probed "
			"(it needs CONFIG_KPROBE_EVENTS, and no lockdown): %s",
			prober->failure.message);
	return prober->failure.code == ENOMEM ? tc_fail_memory(err) : 0;
}

static int describe(struct tc_source *base, struct tc_error *err)
{
	struct tc_prober *prober = (struct tc_prober *)base;

	if (tc_sources_are_live(base->session))
		return 0;
	base->session->capture->destination->trimmer = &prober->trimmer.base;
	return tc_content_trimmer_init(&prober->trimmer, base->session->meta, err);
}

static void free_source(struct tc_source *base)
{
	tc_content_trimmer_free(&((struct tc_prober *)base)->trimmer);
	free(base);
}

struct tc_source *tc_probe_source_new(struct tc_plan *plan, enum tc_abi native,
				      const struct tc_call_selection *selection, size_t string_size,
				      struct tc_error *err)
{
	static const struct tc_source_ops ops = { .on[TC_SOURCE_PREPARE] = prepare,
						  .on[TC_SOURCE_DESCRIBE] = describe,
						  .free = free_source };
	struct tc_prober *prober = tc_allocate(sizeof(*prober), err);

	if (!prober)
		return NULL;
	*prober = (struct tc_prober){
		.base.ops = &ops,
		.selection = selection,
		.plan = plan,
		.abi = native,
		.string_size = string_size,
	};
	return &prober->base;
}
