/*
 * The probes that fetch buffers and structures. A probe cannot bring in an absent page, and a
 * number that it fails to fetch keeps what an earlier event left there. So each fetches from the
 * kernel's own copy, or what the kernel has just copied, or adds a string named `check`: a string
 * does tell whether it was read.
 */
#include <stdio.h>

#include "syscalls/inputs.h"
#include "syscalls/prober.h"

/* With the most room that the kernel gives, since tasks wait inside these functions. */
#define ON_RETURN "r4096"
#define NEW_ARGV_BYTES 768

/* What is needed to probe the calls themselves, which take a struct pt_regs. */
static const struct registers {
	enum tc_abi abi;
	const char *execve;
	int second_argument, number, result; /* offsets */
	const char *on_exit[2];		     /* one of them is called before each sys_exit */
} all_registers[] = {
	{ TC_ABI_X86_64,
	  "__x64_sys_execve",
	  104,
	  120,
	  80,
	  { "syscall_exit_work", "syscall_exit_to_user_mode_prepare" } },
	{ TC_ABI_ARM64, "__arm64_sys_execve", 8, 280, 0, { "syscall_trace_exit" } },
};

/* Functions whose second argument is that of the call, and has been copied when they return. */
static const struct mover {
	const char *event, *function;
	enum tc_argument_kind kind;
	enum tc_call_id calls[2];
	const char *pieces; /* where the first struct iovec is */
} movers[] = {
	{ "moved_read", "vfs_read", TC_ARGUMENT_DATA, { TC_CALL_read, TC_CALL_pread64 } },
	{ "moved_write", "vfs_write", TC_ARGUMENT_DATA, { TC_CALL_write, TC_CALL_pwrite64 } },
	{ "moved_recv", "__sys_recvfrom", TC_ARGUMENT_DATA, { TC_CALL_recvfrom, TC_CALL_recv } },
	{ "moved_send", "__sys_sendto", TC_ARGUMENT_DATA, { TC_CALL_sendto, TC_CALL_send } },
	{ "wait_status",
	  "kernel_wait4",
	  TC_ARGUMENT_WAIT_STATUS,
	  { TC_CALL_wait4, TC_CALL_waitpid } },
	{ "piece_readv", "do_readv", TC_ARGUMENT_PIECES, { TC_CALL_readv }, "$arg2" },
	{ "piece_writev", "do_writev", TC_ARGUMENT_PIECES, { TC_CALL_writev }, "$arg2" },
	{ "piece_recvmsg",
	  "__sys_recvmsg",
	  TC_ARGUMENT_PIECES,
	  { TC_CALL_recvmsg },
	  "+u16($arg2)" },
	{ "piece_sendmsg",
	  "__sys_sendmsg",
	  TC_ARGUMENT_PIECES,
	  { TC_CALL_sendmsg },
	  "+u16($arg2)" },
};

static bool is_selected(const struct tc_prober *prober, enum tc_call_id id)
{
	return id && tc_call_is_selected(prober->selection, id);
}

static const struct registers *registers_of(const struct tc_prober *prober)
{
	for (size_t i = 0; i < TC_COUNT(all_registers); i++)
		if (all_registers[i].abi == prober->abi)
			return &all_registers[i];
	return NULL;
}

static size_t size_of(const struct tc_prober *prober, enum tc_argument_kind kind)
{
	return kind == TC_ARGUMENT_WAIT_STATUS ? sizeof(int32_t) : prober->string_size;
}

/* Appends the field `size`, and that many bytes from `bytes` on. No array can be of user memory. */
static void add_bytes(struct tc_buf *out, const char *address, size_t size)
{
	tc_buf_printf(out, " size=\\%zu:u32", size);
	for (size_t at = 0; at < size;) {
		const bool is_word = size - at >= sizeof(uint64_t);

		tc_buf_printf(out, " %s%.0zu=+u%zu(%s)%s", at ? "b" : "bytes", at, at, address,
			      is_word ? "" : ":x8");
		at += is_word ? sizeof(uint64_t) : 1;
	}
}

static bool add_mover(struct tc_prober *prober, const struct mover *mover)
{
	TC_AUTO_BUF struct tc_buf fields = { 0 };
	char address[32] = "$arg2";

	tc_buf_printf(&fields, "address=$arg2 result=%s:s32", tc_prober_result(prober));
	if (mover->pieces) {
		tc_buf_printf(&fields, " length=+u8(%s):u64", mover->pieces);
		snprintf(address, sizeof(address), "+u0(%s)", mover->pieces);
	}
	add_bytes(&fields, address, size_of(prober, mover->kind));
	return tc_prober_add(prober, ON_RETURN, mover->event, mover->function,
			     tc_buf_text(&fields));
}

/* Has the latest event pass only for the selected calls that have an argument of this kind. */
static bool narrow_to_calls(struct tc_prober *prober, enum tc_argument_kind kind)
{
	const struct tc_instance_plan *instance = tc_plan_current(prober->plan);
	TC_AUTO_BUF struct tc_buf filter = { 0 };

	tc_buf_add_text(&filter, "result>0&&(");
	for (int number = 0; number < TC_SYSCALL_LIMIT; number++) {
		const enum tc_call_id id = tc_call_of_number(prober->abi, number);

		if (is_selected(prober, id) &&
		    tc_signature_has(tc_signature_of(prober->abi, id), kind))
			tc_buf_printf(&filter, "id==%d||", number);
	}
	tc_buf_printf(&filter, "id==%d)", INT32_MAX);
	return !tc_buf_check(&filter, &prober->failure) &&
	       !tc_strings_add(&instance->events.items[instance->events.count - 1].filters,
			       tc_buf_text(&filter), &prober->failure);
}

/*
 * Before Linux 6.9 a return probe does not see the function's arguments. The saved registers have
 * them at the end of every call, at the price of a fetch for the calls that have no buffer too.
 */
static bool add_mover_at_every_exit(struct tc_prober *prober, const char *event,
				    enum tc_argument_kind kind)
{
	const struct registers *registers = registers_of(prober);
	TC_AUTO_BUF struct tc_buf fields = { 0 };
	char address[32];

	if (!size_of(prober, kind) || !tc_prober_needs(prober, kind))
		return true;
	if (!registers)
		return false;
	snprintf(address, sizeof(address), "+%d($arg1)", registers->second_argument);
	tc_buf_printf(&fields, "id=+%d($arg1):s32 address=%s result=+%d($arg1):s32",
		      registers->number, address, registers->result);
	add_bytes(&fields, address, size_of(prober, kind));
	for (size_t i = 0; i < TC_COUNT(registers->on_exit) && registers->on_exit[i]; i++)
		if (tc_prober_add(prober, "p", event, registers->on_exit[i], tc_buf_text(&fields)))
			return narrow_to_calls(prober, kind);
	return false;
}

static bool add_movers(struct tc_prober *prober)
{
	bool complete = true, any = false;

	for (const struct mover *mover = movers; mover < movers + TC_COUNT(movers); mover++) {
		if (!size_of(prober, mover->kind) ||
		    !(is_selected(prober, mover->calls[0]) || is_selected(prober, mover->calls[1])))
			continue;
		if (add_mover(prober, mover))
			any = true;
		else if (any)
			complete = false;
		else
			return add_mover_at_every_exit(prober, "moved_data", TC_ARGUMENT_DATA) &&
			       add_mover_at_every_exit(prober, "wait_status",
						       TC_ARGUMENT_WAIT_STATUS);
	}
	return complete;
}

/* /dev/null and /dev/zero report a write without touching its bytes. */
static bool add_unread(struct tc_prober *prober)
{
	return !prober->string_size ||
	       !(is_selected(prober, TC_CALL_write) || is_selected(prober, TC_CALL_pwrite64)) ||
	       tc_prober_add(prober, "p", "unread", "write_null", "");
}

static bool add_argv(struct tc_prober *prober)
{
	const struct registers *registers = registers_of(prober);
	TC_AUTO_BUF struct tc_buf given = { 0 }, received = { 0 };
	char argv[32];

	if (!prober->string_size || !is_selected(prober, TC_CALL_execve) || !registers)
		return true;
	snprintf(argv, sizeof(argv), "+%d($arg1)", registers->second_argument);
	tc_buf_printf(&given, "address=%s limit=\\%zu:u32", argv, prober->string_size);
	/* Not an array of strings, whose print format no reader can parse. */
	for (size_t i = 0; i < TC_MOST_ARGV; i++)
		tc_buf_printf(&given, " text%zu=+u0(+u%zu(%s)):ustring", i, i * sizeof(uint64_t),
			      argv);
	add_bytes(&given, argv, (TC_MOST_ARGV + 1) * sizeof(uint64_t));
	/* The new program's stack has the arguments that lay in absent pages of the old one. */
	tc_buf_printf(&received, "count=+u0($arg3):u32 limit=\\%zu:u16", prober->string_size);
	add_bytes(&received, "+u8($arg3)", NEW_ARGV_BYTES);
	if (prober->abi == TC_ABI_X86_64)
		tc_prober_add(prober, "p", "new_argv", "start_thread", tc_buf_text(&received));
	return tc_prober_add(prober, "p", "argv", registers->execve, tc_buf_text(&given));
}

static bool add_poll(struct tc_prober *prober)
{
	TC_AUTO_BUF struct tc_buf asked = { 0 }, answered = { 0 };

	if (!tc_prober_needs(prober, TC_ARGUMENT_POLLED))
		return true;
	tc_buf_add_text(&asked,
			"address=$arg1 check=+u0($arg1):ustring count=$arg2:u32 pad=\\0:u32");
	add_bytes(&asked, "$arg1", TC_MOST_POLLED * TC_POLLFD_SIZE);
	tc_buf_printf(&answered, "address=$arg1 result=%s:s32 count=$arg2:u32",
		      tc_prober_result(prober));
	add_bytes(&answered, "$arg1", TC_MOST_POLLED * TC_POLLFD_SIZE);
	tc_prober_add(prober, ON_RETURN, "polled", "do_sys_poll", tc_buf_text(&answered));
	return tc_prober_add(prober, "p", "poll", "do_sys_poll", tc_buf_text(&asked));
}

static bool add_structures(struct tc_prober *prober)
{
	/* Of a struct kstat, whose start has been the same since Linux 4.11. */
	static const char stat[] = "address=$arg2 mode=+4($arg1):u16 length=+56($arg1):s64";
	static const struct {
		enum tc_argument_kind kind;
		const char *event, *function, *fields;
	} probes[] = {
		{ TC_ARGUMENT_STAT, "stat", "cp_new_stat", stat },
		{ TC_ARGUMENT_STAT, "statx", "cp_statx", stat },
		{ TC_ARGUMENT_TIME, "time", "get_timespec64",
		  "address=$arg2 seconds=+u0($arg2):s64 nanoseconds=+u8($arg2):s64 "
		  "check=+u0($arg2):ustring pad=\\0:u32" },
		{ TC_ARGUMENT_NEW_TIME, "new_time", "put_timespec64",
		  "address=$arg2 seconds=+0($arg1):s64 nanoseconds=+8($arg1):s64" },
		{ TC_ARGUMENT_PEER, "peer", "move_addr_to_user",
		  "address=$arg3 length=$arg2:s32 w0=+0($arg1):x64 w1=+8($arg1):x64 "
		  "w2=+16($arg1):x64 path=+3($arg1):string" },
	};
	bool complete = true;

	for (size_t i = 0; i < TC_COUNT(probes); i++)
		if (tc_prober_needs(prober, probes[i].kind))
			complete &= tc_prober_add(prober, "p", probes[i].event, probes[i].function,
						  probes[i].fields);
	return complete;
}

bool tc_prober_add_contents(struct tc_prober *prober)
{
	bool complete;

	/* The offsets are those of a 64-bit kernel. */
	if (tc_abi_is_32_bit(prober->abi))
		return true;
	complete = add_unread(prober) && add_movers(prober);
	complete &= add_argv(prober);
	complete &= add_poll(prober);
	return add_structures(prober) && complete;
}
