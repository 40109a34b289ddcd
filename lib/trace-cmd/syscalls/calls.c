#include "syscalls/calls.h"

#define ARGUMENT(name, ...)                                                                        \
	{                                                                                          \
#name ": ", sizeof(#name) + 1, __VA_ARGS__                                         \
	}
#define INT(name) ARGUMENT(name, TC_ARGUMENT_INT)
#define UINT(name) ARGUMENT(name, TC_ARGUMENT_UINT)
#define LONG(name) ARGUMENT(name, TC_ARGUMENT_LONG)
#define SIZE(name) ARGUMENT(name, TC_ARGUMENT_SIZE)
#define OFFSET(name) ARGUMENT(name, TC_ARGUMENT_OFFSET)
#define HEX(name) ARGUMENT(name, TC_ARGUMENT_HEX)
#define POINTER(name) ARGUMENT(name, TC_ARGUMENT_POINTER)
#define RAW(name) ARGUMENT(name, TC_ARGUMENT_RAW)
#define MODE(name) ARGUMENT(name, TC_ARGUMENT_MODE)
#define PID(name) ARGUMENT(name, TC_ARGUMENT_PID)
#define FD(name) ARGUMENT(name, TC_ARGUMENT_FD)
#define DIR(name) ARGUMENT(name, TC_ARGUMENT_DIR)
#define PATH(name) ARGUMENT(name, TC_ARGUMENT_PATH)
#define TEXT(name) ARGUMENT(name, TC_ARGUMENT_TEXT)
#define SOCKET_ADDRESS(name) ARGUMENT(name, TC_ARGUMENT_SOCKET_ADDRESS)
#define NEW_PAIR(name) ARGUMENT(name, TC_ARGUMENT_NEW_PAIR)
#define OPEN_FLAGS(name) ARGUMENT(name, TC_ARGUMENT_OPEN_FLAGS)
#define IOCTL(name) ARGUMENT(name, TC_ARGUMENT_IOCTL)
#define ARGV(name) ARGUMENT(name, TC_ARGUMENT_ARGV)
#define TIME(name) ARGUMENT(name, TC_ARGUMENT_TIME)
#define POLLED(name) ARGUMENT(name, TC_ARGUMENT_POLLED)
#define DATA(name) ARGUMENT(name, TC_ARGUMENT_DATA)
#define PIECES(name) ARGUMENT(name, TC_ARGUMENT_PIECES)
#define NEW_TIME(name) ARGUMENT(name, TC_ARGUMENT_NEW_TIME)
#define STAT(name) ARGUMENT(name, TC_ARGUMENT_STAT)
#define WAIT_STATUS(name) ARGUMENT(name, TC_ARGUMENT_WAIT_STATUS)
#define PEER(name) ARGUMENT(name, TC_ARGUMENT_PEER)
#define NAMED(name, set) ARGUMENT(name, TC_ARGUMENT_NAMED, &tc_##set##_constants)
#define DEPENDS(name, choose) ARGUMENT(name, TC_ARGUMENT_DEPENDS, NULL, choose)
#define CREATED_MODE(name) DEPENDS(name, created_mode)

#define PLAIN TC_EFFECT_PLAIN
#define GIVES_ADDRESS TC_EFFECT_GIVES_ADDRESS
#define GIVES_PID TC_EFFECT_GIVES_PID
#define GIVES_MODE TC_EFFECT_GIVES_MODE
#define OPENS TC_EFFECT_OPENS
#define MAKES(kind) TC_EFFECT_MAKES, .makes = #kind
#define MAKES_UNTIL_EXEC(kind) MAKES(kind), .until_exec = true
#define DUPLICATES TC_EFFECT_DUPLICATES
#define CLOSES TC_EFFECT_CLOSES
#define CLOSES_RANGE TC_EFFECT_CLOSES_RANGE
#define CONTROLS TC_EFFECT_CONTROLS
#define CONTROLS_DEVICE TC_EFFECT_CONTROLS_DEVICE
#define ADDRESSES TC_EFFECT_ADDRESSES
#define CHANGES_FOLDER TC_EFFECT_CHANGES_FOLDER
#define ENTERS_NAMESPACE TC_EFFECT_ENTERS_NAMESPACE
#define UNSHARES TC_EFFECT_UNSHARES
#define FORKS TC_EFFECT_FORKS
#define EXECS TC_EFFECT_EXECS
#define EXITS TC_EFFECT_EXITS
#define RESUMES TC_EFFECT_RESUMES

#define SIGNATURE(effect, ...)                                                                     \
	{                                                                                          \
		true, effect, .arguments = { __VA_ARGS__ }                                         \
	}
/* The address of a lasting description. */
#define AS(description)                                                                            \
	({                                                                                         \
		static const struct tc_argument chosen_ = description;                             \
		&chosen_;                                                                          \
	})

static bool is_among(const struct tc_constants *set, uint64_t value, const char *names)
{
	const char *name = tc_constant_name(set, (uint32_t)value);
	const size_t size = name ? strlen(name) : 0;

	for (const char *at = names; name && (at = strstr(at, name)); at += size)
		if ((at == names || at[-1] == ' ') && (at[size] == ' ' || !at[size]))
			return true;
	return false;
}

static const struct tc_argument *created_mode(const struct tc_call *call)
{
	const uint64_t creates = 0x40, temporary = 0x400000;
	const uint64_t flags = call->values[tc_call_find(call, TC_ARGUMENT_OPEN_FLAGS)];

	return flags & (creates | temporary) ? AS(MODE(mode)) : NULL;
}

static const struct tc_argument *mapped_descriptor(const struct tc_call *call)
{
	const uint64_t anonymous = 0x20;

	return call->values[3] & anonymous ? NULL : AS(FD(fd));
}

static const struct tc_argument *remap_target(const struct tc_call *call)
{
	const uint64_t fixed = 0x2;

	return call->values[3] & fixed ? AS(POINTER(new_addr)) : NULL;
}

static const struct tc_argument *fcntl_argument(const struct tc_call *call)
{
	const struct tc_constants *set = &tc_fcntl_constants;
	const uint64_t command = call->values[1];

	if (is_among(set, command, "GETFD GETFL GETOWN GETSIG GETLEASE GETPIPE_SZ GET_SEALS"))
		return NULL;
	if (is_among(set, command, "SETFD"))
		return AS(NAMED(arg, descriptor));
	if (is_among(set, command, "SETFL"))
		return AS(OPEN_FLAGS(arg));
	if (is_among(set, command, "DUPFD DUPFD_CLOEXEC SETOWN SETSIG SETLEASE SETPIPE_SZ"))
		return AS(INT(arg));
	return AS(POINTER(arg));
}

static bool futex_does(const struct tc_call *call, const char *operations)
{
	return is_among(&tc_futex_constants, call->values[1] & 0x7f, operations);
}

static const struct tc_argument *futex_value(const struct tc_call *call)
{
	return futex_does(call, "LOCK_PI LOCK_PI2 UNLOCK_PI TRYLOCK_PI") ? NULL : AS(UINT(val));
}

static const struct tc_argument *futex_timeout(const struct tc_call *call)
{
	if (futex_does(call, "WAIT WAIT_BITSET WAIT_REQUEUE_PI LOCK_PI LOCK_PI2"))
		return AS(TIME(utime));
	return futex_does(call, "REQUEUE CMP_REQUEUE CMP_REQUEUE_PI WAKE_OP") ? AS(UINT(val2))
									      : NULL;
}

static const struct tc_argument *futex_target(const struct tc_call *call)
{
	return futex_does(call, "REQUEUE CMP_REQUEUE CMP_REQUEUE_PI WAKE_OP WAIT_REQUEUE_PI")
		       ? AS(POINTER(uaddr2))
		       : NULL;
}

static const struct tc_argument *futex_third_value(const struct tc_call *call)
{
	if (futex_does(call, "WAIT_BITSET WAKE_BITSET"))
		return AS(NAMED(val3, futex_bitset));
	return futex_does(call, "CMP_REQUEUE CMP_REQUEUE_PI WAKE_OP") ? AS(UINT(val3)) : NULL;
}

static const struct tc_argument *socket_protocol(const struct tc_call *call)
{
	if (is_among(&tc_family_constants, call->values[0], "INET INET6"))
		return AS(NAMED(protocol, ip_protocol));
	if (is_among(&tc_family_constants, call->values[0], "NETLINK"))
		return AS(NAMED(protocol, netlink_protocol));
	return AS(INT(protocol));
}

static const struct tc_argument *socket_option(const struct tc_call *call)
{
	static const struct {
		const char *level;
		struct tc_argument option;
	} levels[] = {
		{ "SOCKET", NAMED(optname, socket_option) },
		{ "TCP", NAMED(optname, tcp_option) },
		{ "IP", NAMED(optname, ip_option) },
		{ "IPV6", NAMED(optname, ipv6_option) },
	};

	for (size_t i = 0; i < TC_COUNT(levels); i++)
		if (is_among(&tc_level_constants, call->values[1], levels[i].level))
			return &levels[i].option;
	return AS(INT(optname));
}

static const struct tc_signature signatures[TC_CALL_COUNT] = {
#define CALL(name, effect, ...) [TC_CALL_##name] = { true, effect, .arguments = { __VA_ARGS__ } },
#define LIKE(name, other)
#include "syscalls/calls.def"
#undef CALL
#undef LIKE
};

static const uint16_t models[TC_CALL_COUNT] = {
#define CALL(name, ...)
#define LIKE(name, other) [TC_CALL_##name] = TC_CALL_##other,
#include "syscalls/calls.def"
};

/* The few calls whose arguments are not the same in every ABI. */
static const struct tc_signature *own_signature(enum tc_abi abi, enum tc_call_id id)
{
	static const struct tc_signature tls_first =
		SIGNATURE(FORKS, NAMED(clone_flags, clone), POINTER(newsp), POINTER(parent_tidptr),
			  POINTER(tls), POINTER(child_tidptr));
	static const struct tc_signature stack_first =
		SIGNATURE(FORKS, POINTER(newsp), NAMED(clone_flags, clone), POINTER(parent_tidptr),
			  POINTER(child_tidptr), POINTER(tls));
	static const struct tc_signature packed_mmap = SIGNATURE(GIVES_ADDRESS, POINTER(arg));
	static const struct tc_signature packed_select = SIGNATURE(PLAIN, POINTER(arg));
	static const struct tc_signature wide_mask = SIGNATURE(
		PLAIN, FD(fanotify_fd), HEX(flags), OFFSET(mask), DIR(dfd), PATH(pathname));

	if (id == TC_CALL_clone && abi != TC_ABI_X86_64)
		return abi == TC_ABI_S390X ? &stack_first : &tls_first;
	if (id == TC_CALL_mmap && (abi == TC_ABI_I386 || abi == TC_ABI_S390X))
		return &packed_mmap;
	if (id == TC_CALL_select && abi == TC_ABI_I386)
		return &packed_select;
	return id == TC_CALL_fanotify_mark && tc_abi_is_32_bit(abi) ? &wide_mask : NULL;
}

const struct tc_signature *tc_signature_of(enum tc_abi abi, enum tc_call_id id)
{
	static const struct tc_signature raw = {
		.arguments = { RAW(arg0), RAW(arg1), RAW(arg2), RAW(arg3), RAW(arg4), RAW(arg5) },
	};
	const struct tc_signature *signature = own_signature(abi, id);

	if (!signature)
		signature = &signatures[models[id] ? models[id] : id];
	return signature->described ? signature : &raw;
}

static void join_halves(struct tc_call *call, const uint64_t registers[TC_MAX_ARGUMENTS])
{
	uint64_t halves[3 * TC_MAX_ARGUMENTS] = { 0 };

	for (size_t i = 0; i < TC_MAX_ARGUMENTS; i++)
		halves[i] = (uint32_t)registers[i];
	for (size_t i = 0, next = 0; i < call->count; i++) {
		const bool wide = call->signature->arguments[i].kind == TC_ARGUMENT_OFFSET;

		/* Arm starts a pair at an even register. */
		next += wide && call->abi == TC_ABI_ARM && next % 2;
		call->values[i] = halves[next++];
		if (wide)
			call->values[i] |= halves[next++] << 32;
	}
}

void tc_call_start(struct tc_call *call, const uint64_t registers[TC_MAX_ARGUMENTS])
{
	call->signature = tc_signature_of(call->abi, call->id);
	call->new_fd_count = 0;
	call->fetched = call->unshown = 0;
	call->data_unread = false;
	for (call->count = 0; call->signature->arguments[call->count].prefix_size;)
		call->count++;
	if (tc_abi_is_32_bit(call->abi))
		join_halves(call, registers);
	else
		memcpy(call->values, registers, sizeof(call->values));
}

void tc_call_release(struct tc_call *call)
{
	for (size_t i = 0; i < call->count; i++)
		tc_label_replace(&call->labels[i], NULL);
}

const struct tc_constants *tc_constants_of_abi(enum tc_abi abi, const struct tc_constants *usual)
{
	static const struct {
		enum tc_abi abi;
		const struct tc_constants *usual, *own;
	} exceptions[] = {
		{ TC_ABI_ARM, &tc_open_constants, &tc_open_arm_constants },
		{ TC_ABI_ARM64, &tc_open_constants, &tc_open_arm_constants },
		{ TC_ABI_PPC64, &tc_open_constants, &tc_open_ppc_constants },
		{ TC_ABI_PPC64, &tc_new_descriptor_constants, &tc_new_descriptor_ppc_constants },
		{ TC_ABI_PPC64, &tc_map_constants, &tc_map_ppc_constants },
		{ TC_ABI_PPC64, &tc_mlockall_constants, &tc_mlockall_ppc_constants },
		{ TC_ABI_PPC64, &tc_socket_option_constants, &tc_socket_option_ppc_constants },
		{ TC_ABI_PPC64, &tc_ioctl_constants, &tc_ioctl_ppc_constants },
	};

	for (size_t i = 0; i < TC_COUNT(exceptions); i++)
		if (exceptions[i].abi == abi && exceptions[i].usual == usual)
			return exceptions[i].own;
	return usual;
}

const struct tc_constants *tc_argument_constants(const struct tc_call *call,
						 const struct tc_argument *argument)
{
	return tc_constants_of_abi(call->abi, argument->kind == TC_ARGUMENT_OPEN_FLAGS
						      ? &tc_open_constants
						      : argument->constants);
}

bool tc_signature_has(const struct tc_signature *signature, enum tc_argument_kind kind)
{
	for (const struct tc_argument *argument = signature->arguments; argument->prefix_size;
	     argument++)
		if (argument->kind == kind ||
		    (kind == TC_ARGUMENT_TIME && argument->choose == futex_timeout))
			return true;
	return false;
}

int tc_call_find(const struct tc_call *call, enum tc_argument_kind kind)
{
	for (size_t i = 0; i < call->count; i++)
		if (call->signature->arguments[i].kind == kind)
			return (int)i;
	return -1;
}
