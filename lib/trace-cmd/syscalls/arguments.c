#include "syscalls/arguments.h"

#include <arpa/inet.h>

#include "render/number.h"

static void add_address(struct tc_buf *out, uint64_t value)
{
	tc_buf_add(out, "0x", 2);
	tc_add_hex(out, value);
}

/* Many descriptors and results have one digit. */
static inline void add_number(struct tc_buf *out, int64_t value)
{
	if (value >= 0 && value <= 9)
		tc_buf_add_char(out, (char)('0' + value));
	else
		tc_add_signed(out, value);
}

static inline void add_label(struct tc_buf *out, char before, const struct tc_label *label,
			     char after)
{
	tc_buf_add_char(out, before);
	tc_add_label(out, label);
	tc_buf_add_char(out, after);
}

static void add_mode(struct tc_buf *out, uint64_t mode)
{
	tc_buf_printf(out, "0%03o", (unsigned)(uint16_t)mode);
}

static void add_pid(struct tc_buf *out, int32_t pid, const struct tc_threads *threads)
{
	const struct tc_thread *thread = pid > 0 ? tc_threads_find(threads, pid) : NULL;

	tc_add_signed(out, pid);
	if (thread && thread->comm) {
		tc_buf_add_text(out, " (");
		tc_add_escaped(out, thread->comm->name, thread->comm->name_size);
		tc_buf_add_char(out, ')');
	}
}

/* PowerPC has three bits of direction, of which the lowest stands for none, and 13 of size. */
static void add_ioctl(struct tc_buf *out, enum tc_abi abi, uint32_t request)
{
	static const char *const directions[] = { "NONE", "WRITE", "READ", "READ|WRITE" };
	const char *name = tc_constant_name(tc_constants_of_abi(abi, &tc_ioctl_constants), request);
	const bool ppc = abi == TC_ABI_PPC64;
	const uint32_t direction = ppc ? request >> 31 | (request >> 29 & 2) : request >> 30;

	if (name)
		tc_buf_add_text(out, name);
	else if (request <= UINT16_MAX)
		add_address(out, request);
	else
		tc_buf_printf(out, "_IOC(%s, 0x%x, 0x%x, %u)", directions[direction],
			      (request >> 8) & 0xff, request & 0xff,
			      (request >> 16) & (ppc ? 0x1fff : 0x3fff));
}

/* False if the argument says nothing, and is to be left out. */
static bool add_value(struct tc_buf *out, const struct tc_call *call, size_t index,
		      const struct tc_argument *argument, const struct tc_threads *threads)
{
	const struct tc_label *label = call->labels[index];
	const uint64_t value = call->values[index];

	switch (argument->kind) {
	case TC_ARGUMENT_DIR:
	case TC_ARGUMENT_FD:
		if (argument->kind == TC_ARGUMENT_DIR && (int32_t)value == TC_AT_FDCWD) {
			tc_buf_add_text(out, "CWD");
			return true;
		}
		add_number(out, (int32_t)value);
		if (label)
			add_label(out, '<', label, '>');
		return true;
	case TC_ARGUMENT_INT:
		tc_add_signed(out, (int32_t)value);
		return true;
	case TC_ARGUMENT_UINT:
		tc_add_unsigned(out, (uint32_t)value);
		return true;
	case TC_ARGUMENT_LONG:
		tc_add_signed(out, tc_sign_extend(value, tc_abi_is_32_bit(call->abi) ? 4 : 8));
		return true;
	case TC_ARGUMENT_OFFSET:
		tc_add_signed(out, (int64_t)value);
		return true;
	case TC_ARGUMENT_SIZE:
		tc_add_unsigned(out, value);
		return true;
	case TC_ARGUMENT_HEX:
		add_address(out, (uint32_t)value);
		return (uint32_t)value != 0;
	case TC_ARGUMENT_MODE:
		add_mode(out, value);
		return true;
	case TC_ARGUMENT_PID:
		add_pid(out, (int32_t)value, threads);
		return true;
	case TC_ARGUMENT_NAMED:
	case TC_ARGUMENT_OPEN_FLAGS:
		return tc_add_constant(out, tc_argument_constants(call, argument), (uint32_t)value);
	case TC_ARGUMENT_IOCTL:
		add_ioctl(out, call->abi, (uint32_t)value);
		return true;
	case TC_ARGUMENT_NEW_PAIR:
		if (call->new_fd_count != 2)
			break;
		tc_buf_printf(out, "[%d, %d]", call->new_fds[0], call->new_fds[1]);
		return true;
	case TC_ARGUMENT_PATH:
	case TC_ARGUMENT_TEXT:
		if (!label)
			break;
		add_label(out, '"', label, '"');
		return true;
	case TC_ARGUMENT_SOCKET_ADDRESS:
	case TC_ARGUMENT_PEER:
		if (!label)
			break;
		add_label(out, '{', label, '}');
		return true;
	default:
		if (!label)
			break;
		tc_add_label(out, label);
		return true;
	}
	add_address(out, value);
	return value || argument->kind == TC_ARGUMENT_RAW;
}

void tc_add_call_name(struct tc_buf *out, const struct tc_call *call)
{
	tc_buf_add_text(out, call->id ? tc_call_name(call->id) : "syscall_");
	if (!call->id)
		tc_add_signed(out, call->number);
}

static inline void add_prefix(struct tc_buf *out, const struct tc_argument *argument, bool follows)
{
	char *at = tc_buf_reserve(out, 2 + sizeof(argument->prefix));

	if (!at)
		return;
	at[0] = ',';
	at[1] = ' ';
	at += follows ? 2 : 0;
	memcpy(at, argument->prefix, sizeof(argument->prefix));
	tc_buf_commit(out, at + argument->prefix_size);
}

static inline void add_call(struct tc_buf *out, const struct tc_call *call, unsigned arguments,
			    const struct tc_threads *threads)
{
	bool any = false;

	tc_add_call_name(out, call);
	tc_buf_add_char(out, '(');
	for (size_t i = 0; i < call->count; i++) {
		const struct tc_argument *argument = tc_call_argument(call, i);
		const size_t start = out->size;

		if (!argument || !(arguments >> i & 1))
			continue;
		add_prefix(out, argument, any);
		if (add_value(out, call, i, argument, threads))
			any = true;
		else
			out->size = start;
	}
	tc_buf_add_char(out, ')');
}

void tc_add_call(struct tc_buf *out, const struct tc_call *call, const struct tc_threads *threads)
{
	add_call(out, call, UINT8_MAX, threads);
}

void tc_add_rest_of_call(struct tc_buf *out, const struct tc_call *call,
			 const struct tc_threads *threads)
{
	add_call(out, call, call->unshown, threads);
}

void tc_add_result(struct tc_buf *out, const struct tc_call *call, int64_t result,
		   const struct tc_threads *threads)
{
	const enum tc_effect effect = call->signature->effect;

	if (tc_error_of_result(result)) {
		tc_buf_add_text(out, "-1 ");
		tc_add_errno(out, tc_error_of_result(result), true);
	} else if (effect == TC_EFFECT_GIVES_ADDRESS) {
		add_address(out, tc_abi_is_32_bit(call->abi) ? (uint32_t)result : (uint64_t)result);
	} else if (effect == TC_EFFECT_GIVES_PID || effect == TC_EFFECT_FORKS) {
		add_pid(out, (int32_t)result, threads);
	} else if (effect == TC_EFFECT_GIVES_MODE) {
		add_mode(out, (uint64_t)result);
	} else {
		add_number(out, result);
	}
}

struct tc_label *tc_socket_address_label(const uint8_t bytes[TC_SOCKET_ADDRESS_BYTES], int size,
					 struct tc_bytes path, bool big_endian)
{
	const uint16_t family = tc_load16(bytes, big_endian), port = tc_load16(bytes + 2, true);
	const size_t name_size = size > 2 ? (size_t)size - 2 : 0;
	TC_AUTO_BUF struct tc_buf text = { 0 };
	char host[INET6_ADDRSTRLEN];

	if (size < 2)
		return NULL;
	if (family == AF_INET && size >= 8) {
		tc_buf_printf(&text, "%s:%u", inet_ntop(AF_INET, bytes + 4, host, sizeof(host)),
			      port);
	} else if (family == AF_INET6 && size >= TC_SOCKET_ADDRESS_BYTES) {
		tc_buf_printf(&text, "[%s]:%u", inet_ntop(AF_INET6, bytes + 8, host, sizeof(host)),
			      port);
	} else if (family == AF_LOCAL && name_size) {
		/* PATH starts at the name's second byte, since an abstract name's first is NUL. */
		tc_add_escaped(&text, bytes[2] ? (const char *)bytes + 2 : "@", 1);
		tc_add_escaped(&text, (const char *)path.data, TC_MIN(path.size, name_size - 1));
	} else {
		tc_add_constant(&text, &tc_family_constants, family);
	}
	return tc_label_of_escaped(&text);
}
