/* What each kind of event means to the model. */
#pragma once

#include "event/format.h"

enum {
	TC_SUBJECT_TASKS = 1 << 0, /* births and deaths; always followed */
	TC_SUBJECT_SCHEDULER = 1 << 1,
	TC_SUBJECT_INTERRUPTS = 1 << 2,
	TC_SUBJECT_CALLS = 1 << 3,
	/* Chains of callers that follow from the function tracer's parent addresses. */
	TC_SUBJECT_INFERRED_CALLS = 1 << 4,
	TC_SUBJECT_SYSCALLS = 1 << 5,
	TC_SUBJECT_VCPUS = 1 << 6,
	TC_SUBJECT_STACKS = 1 << 7,
	TC_SUBJECT_PAIRS = 1 << 8,
	TC_SUBJECT_MEASURES = 1 << 9,
};

/* Each comment names the fields of that role's kind, in order. Those in brackets may be NULL. */
enum tc_role {
	TC_ROLE_NONE,
	TC_ROLE_SWITCH,	       /* next_pid, prev_state, [prev_prio], [next_prio] */
	TC_ROLE_WAKING,	       /* pid, [target_cpu], [success], [prio] */
	TC_ROLE_WAKEUP,	       /* the same */
	TC_ROLE_WAKEUP_NEW,    /* the same */
	TC_ROLE_MIGRATE,       /* pid, dest_cpu */
	TC_ROLE_PRIORITY,      /* pid: of the lock holder whose priority is raised or put back */
	TC_ROLE_BIRTH,	       /* the child's pid, [clone_flags] */
	TC_ROLE_EXEC,	       /* [old_pid] */
	TC_ROLE_EXIT,	       /* none */
	TC_ROLE_HANDLER_ENTRY, /* irq, name */
	TC_ROLE_HANDLER_EXIT,  /* irq */
	TC_ROLE_SOFT_ENTRY,    /* vec */
	TC_ROLE_SOFT_EXIT,     /* vec */
	TC_ROLE_VECTOR_ENTRY,  /* [vector] */
	TC_ROLE_VECTOR_EXIT,   /* [vector] */
	TC_ROLE_CALL,	       /* func, depth */
	TC_ROLE_RETURN,	       /* func, depth, [calltime], [rettime] */
	TC_ROLE_FUNCTION,      /* ip, parent_ip */
	TC_ROLE_SYSCALL_ENTRY, /* the number */
	TC_ROLE_SYSCALL_EXIT,  /* the number, ret */
	TC_ROLE_NAMED_SYSCALL_ENTRY, /* the same, of events such as sys_enter_read */
	TC_ROLE_NAMED_SYSCALL_EXIT,
	TC_ROLE_GUEST_ENTRY,   /* none */
	TC_ROLE_GUEST_EXIT,    /* none */
	TC_ROLE_MONITOR_ENTRY, /* none */
	TC_ROLE_HALT_END,      /* ns, waited */
	TC_ROLE_SAMPLE,	       /* period, event, symbol, ip */
	TC_ROLE_STACK,	       /* caller, [event_id] */
	TC_ROLE_NOTE,	       /* none. It is about its task, which need not be running. */
	TC_ROLE_MEASURE,       /* the duration, [what it is of] */
	TC_ROLES,
};

#define TC_KIND_FIELDS 4

struct tc_scene;

/* A number is the top of the little-endian word that ends with it. The zero value gives 0. */
struct tc_quick_field {
	uint32_t word, shift;
	uint64_t mask;
};

struct tc_kind {
	void (*track)(struct tc_scene *scene); /* NULL if its subject is not followed */
	enum tc_role role;
	bool has_pairs;
	bool tells_names;
	int32_t syscall_number; /* of a named call without that field: see tc_number_named_calls */
	const struct tc_format *format;
	const struct tc_field *fields[TC_KIND_FIELDS];
	/* In a record of this size, its fields can be read without a check. Else UINT32_MAX. */
	uint32_t quick_size;
	struct tc_quick_field quick[TC_KIND_FIELDS];
	/* Indexes in the machine's `pair_rules`. */
	TC_ARRAY(uint32_t) starts, ends;
};

/* An event that lacks a field that its role needs has no role. */
struct tc_kind tc_kind_of(const struct tc_format *format);
