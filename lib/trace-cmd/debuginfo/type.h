/* A C type, whether DWARF or BTF describes it. */
#pragma once

#include "base/array.h"
#include "base/buf.h"

/* Types that nest or refer to each other deeper than this are taken for damage. */
#define TC_MAX_TYPE_DEPTH 64

struct tc_type_reader;

/* A handle, valid while its source is open. The zero value is void. */
struct tc_type {
	const struct tc_type_reader *reader;
	void *source;
	uintptr_t id;
	unsigned dimension; /* of an array of arrays: how many have been indexed */
};

enum tc_type_kind {
	TC_TYPE_OTHER, /* void, or a function */
	TC_TYPE_INTEGER,
	TC_TYPE_FLOAT,
	TC_TYPE_POINTER,
	TC_TYPE_ARRAY,
	TC_TYPE_RECORD,
};

/* With typedefs and qualifiers seen through. */
struct tc_type_info {
	enum tc_type_kind kind;
	uint64_t size; /* 0: unknown */
	bool is_signed;
	bool is_reference;     /* a C++ one: a pointer that is used without `->` */
	struct tc_type target; /* of a pointer or an array */
};

struct tc_member {
	const char *name;
	struct tc_type type;
	uint64_t bit_offset; /* in memory order */
	unsigned bit_size;   /* 0 unless it is a bit field */
};

struct tc_members {
	struct tc_member *items;
	size_t count, capacity;
};

struct tc_type_reader {
	struct tc_type_info (*describe)(struct tc_type type);
	/* Appends the direct members. An anonymous one or a base class has no name. */
	int (*members)(struct tc_type type, struct tc_members *members, struct tc_error *err);
	void (*name)(struct tc_type type, struct tc_buf *out);
};

struct tc_type_info tc_type_describe(struct tc_type type);
/* Appends every member that can be named: those of anonymous members and base classes too. */
int tc_type_members(struct tc_type type, struct tc_members *members, struct tc_error *err);
/* Appends a short name without qualifiers, such as "struct file*" or "char[]". */
void tc_type_name(struct tc_type type, struct tc_buf *out);
