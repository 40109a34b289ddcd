/* What each system call takes and does, and one call in flight. */
#pragma once

#include "event/syscall_names.h"
#include "syscalls/constants.h"
#include "syscalls/label.h"

#define TC_MAX_ARGUMENTS 6

#define TC_AT_FDCWD (-100)
#define TC_AT_EMPTY_PATH 0x1000

enum tc_argument_kind {
	TC_ARGUMENT_INT,
	TC_ARGUMENT_UINT,
	TC_ARGUMENT_LONG,
	TC_ARGUMENT_SIZE,
	TC_ARGUMENT_OFFSET,  /* 64 bits, which take two registers of a 32-bit task */
	TC_ARGUMENT_HEX,     /* 32 bits; left out if 0 */
	TC_ARGUMENT_POINTER, /* left out if 0 */
	TC_ARGUMENT_RAW,     /* of a call that is not described */
	TC_ARGUMENT_MODE,
	TC_ARGUMENT_PID,
	TC_ARGUMENT_FD,
	TC_ARGUMENT_DIR,  /* a descriptor, or the working folder */
	TC_ARGUMENT_PATH, /* a string that the kernel takes with getname() */
	TC_ARGUMENT_TEXT, /* any other string */
	TC_ARGUMENT_SOCKET_ADDRESS,
	TC_ARGUMENT_NEW_PAIR, /* receives two descriptors */
	TC_ARGUMENT_NAMED,
	TC_ARGUMENT_OPEN_FLAGS, /* whose values differ by architecture */
	TC_ARGUMENT_IOCTL,
	TC_ARGUMENT_DEPENDS, /* on the other arguments */
	/* Pointers to what content_probes.c fetches. The first three are fetched at the entry. */
	TC_ARGUMENT_ARGV,
	TC_ARGUMENT_TIME, /* a struct timespec */
	TC_ARGUMENT_POLLED,
	TC_ARGUMENT_DATA,   /* the next argument is its size, and the result how much was moved */
	TC_ARGUMENT_PIECES, /* struct iovec, or a struct msghdr that points to some */
	TC_ARGUMENT_NEW_TIME,
	TC_ARGUMENT_STAT,
	TC_ARGUMENT_WAIT_STATUS,
	TC_ARGUMENT_PEER, /* receives a socket address */
};

struct tc_call;

struct tc_argument {
	char prefix[24];     /* "NAME: " */
	uint8_t prefix_size; /* 0 ends the list */
	enum tc_argument_kind kind;
	const struct tc_constants *constants;
	/* What the argument is in this call, or NULL if it is unused. */
	const struct tc_argument *(*choose)(const struct tc_call *call);
};

enum tc_effect {
	TC_EFFECT_PLAIN,
	TC_EFFECT_GIVES_ADDRESS,
	TC_EFFECT_GIVES_PID,
	TC_EFFECT_GIVES_MODE,
	TC_EFFECT_OPENS,
	TC_EFFECT_MAKES, /* descriptors that have no path */
	TC_EFFECT_DUPLICATES,
	TC_EFFECT_CLOSES,
	TC_EFFECT_CLOSES_RANGE,
	TC_EFFECT_CONTROLS,
	TC_EFFECT_CONTROLS_DEVICE,
	TC_EFFECT_ADDRESSES,
	TC_EFFECT_CHANGES_FOLDER,
	TC_EFFECT_ENTERS_NAMESPACE,
	TC_EFFECT_UNSHARES,
	TC_EFFECT_FORKS,
	TC_EFFECT_EXECS,
	TC_EFFECT_EXITS,
	TC_EFFECT_RESUMES,		     /* returns to where a signal came, under no number */
	TC_EFFECT_LASTING = TC_EFFECT_OPENS, /* this and the later ones change what is tracked */
};

struct tc_signature {
	bool described;
	enum tc_effect effect;
	const char *makes; /* what kind of descriptor */
	bool until_exec;   /* which is closed on exec whatever the flags */
	struct tc_argument arguments[TC_MAX_ARGUMENTS + 1];
};

/* A call that is not described gets six raw arguments. */
const struct tc_signature *tc_signature_of(enum tc_abi abi, enum tc_call_id id);

struct tc_call {
	const struct tc_signature *signature;
	enum tc_call_id id;
	enum tc_abi abi;
	int64_t number;
	size_t count;
	uint64_t values[TC_MAX_ARGUMENTS]; /* by argument, not by register */
	/* What is known of each: its text, or the path that its descriptor had at the entry. */
	struct tc_label *labels[TC_MAX_ARGUMENTS];
	int new_fds[2];
	size_t new_fd_count;
	/* A bit for each argument: its probe has had its say; it has a label that no line showed.
	 */
	unsigned fetched, unshown;
	bool data_unread; /* the file took the data without looking at it */
};

/* Fills in the rest of a call whose ABI, id and number are set. */
void tc_call_start(struct tc_call *call, const uint64_t registers[TC_MAX_ARGUMENTS]);
void tc_call_release(struct tc_call *call);

/* What the argument is in this call, or NULL if it is unused. */
static inline const struct tc_argument *tc_call_argument(const struct tc_call *call, size_t index)
{
	const struct tc_argument *argument = &call->signature->arguments[index];

	return argument->choose ? argument->choose(call) : argument;
}

/* The constants of an argument of CALL, or NULL. */
const struct tc_constants *tc_argument_constants(const struct tc_call *call,
						 const struct tc_argument *argument);
/* The index of the first argument of this kind, or -1. */
int tc_call_find(const struct tc_call *call, enum tc_argument_kind kind);

/* Whether some use of the call has an argument of this kind. */
bool tc_signature_has(const struct tc_signature *signature, enum tc_argument_kind kind);

/* USUAL, or the set that ABI has in its place. */
const struct tc_constants *tc_constants_of_abi(enum tc_abi abi, const struct tc_constants *usual);
