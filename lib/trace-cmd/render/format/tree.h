/*
 * A compiled format. Every value is 64 bits wide, extended as its C type demands. A pointer to
 * bytes that we hold is a "view": a number that names a space, a place in it and an end, so that
 * C's arithmetic works on it and every access can still be checked.
 */
#pragma once

#include "render/format/conversion.h"

#define MOST_LOCALS 64

enum type_kind {
	TYPE_OPAQUE, /* void, or something whose layout no file gives */
	TYPE_INTEGER,
	TYPE_BOOL,
	TYPE_POINTER,
	TYPE_ARRAY,
};

struct type {
	enum type_kind kind;
	uint32_t size; /* 0 if not known */
	bool is_signed;
	bool is_view;
	const struct type *target; /* of a pointer or an array */
	const char *name;	   /* of an opaque type */
};

enum space {
	SPACE_RECORD = 0xa0,
	SPACE_CONSTANTS,
	SPACE_SCRATCH,
};

#define VIEW_BITS 28
#define VIEW_MASK ((UINT32_C(1) << VIEW_BITS) - 1)

static inline uint64_t make_view(enum space space, uint64_t offset, uint64_t size)
{
	return (uint64_t)space << 2 * VIEW_BITS | (offset + size) << VIEW_BITS | offset;
}

/*
 * Bits of the record, as ((eight bytes at WINDOW << LEFT) >> RIGHT) & MASK with a signed shift.
 * That one formula covers a field of any size and sign, with any casts, shifts and masks on it.
 */
struct extract {
	uint64_t mask;
	uint32_t window;
	uint8_t left, right;
};

static inline uint64_t extract_bits(const struct extract *bits, const uint8_t *data,
				    bool big_endian)
{
	const uint64_t word = tc_load64(data + bits->window, big_endian);

	return (uint64_t)((int64_t)(word << bits->left) >> bits->right) & bits->mask;
}

/* A string in the program's constants, which may be read up to COPY_SIZE bytes past its end. */
struct text {
	uint32_t offset, size;
};

#define COPY_SIZE 32

struct name {
	uint64_t value;
	struct text text;
};

/* For each hex digit of a value's low half, and each thing it can be: the items that may match. */
struct sieve {
	uint64_t items[8][16];
};

/* The table of __print_flags or __print_symbolic. */
struct names {
	struct name *items;
	uint32_t count;
	struct text separator;
	struct sieve *sieves; /* one for each 64 items */
};

enum operation {
	OP_CONSTANT,
	OP_STRING,
	OP_UNKNOWN,  /* what no file holds */
	OP_BITS,     /* a number in the record */
	OP_CONTENTS, /* a view of a field's bytes */
	OP_LENGTH,   /* their number */
	OP_LOAD,     /* the number that a view leads to */
	OP_LOCAL,
	OP_STORE,
	OP_ELEMENT, /* of a local array of constants */
	OP_CONVERT,
	OP_SWAP_BYTES,
	OP_STRLEN,
	OP_CHOICE,
	OP_SEQUENCE,
	OP_SCRATCH_END, /* trace_seq_buffer_ptr() */
	OP_PRINTF,	/* trace_seq_printf() */

	/* These take two operands of one type. */
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_EQUAL,
	OP_UNEQUAL,
	OP_LESS,
	OP_LESS_OR_EQUAL,

	/* These make text. */
	OP_FLAGS,
	OP_SYMBOLIC,
	OP_HEX,
	OP_HEX_STRING,
	OP_ARRAY,
	OP_BITMASK,
	OP_HEX_DUMP,
	OP_STACK,
	OP_BPRINT,
	OP_SCSI_COMMAND,
};

#define MOST_OPERANDS 7

struct node {
	enum operation op;
	struct type type;
	uint16_t height;
	/* Its value is always known in a whole record, and finding it writes no text. */
	bool is_simple;
	const char *missing;	      /* the first thing that it needs and no file holds */
	const struct tc_field *field; /* the field that it is, whole */
	struct node *operands[MOST_OPERANDS];
	union {
		uint64_t value;
		struct {
			struct text text; /* up to its first NUL */
			uint64_t view;
		};
		struct extract bits;
		uint32_t slot;
		struct names names;
		struct {
			uint64_t *items;
			uint32_t count;
		} elements;
		struct piece *pieces;
	};
};

struct field_list {
	const struct tc_field *field;
	struct field_list *next;
};

/* A stretch of a format string: literal text, then a conversion unless VALUE is NULL. */
struct piece {
	struct text literal;
	struct conversion how;
	struct node *width, *precision, *value;
	struct field_list *clues; /* the fields to show when the value cannot be known */
	struct piece *next;
};

struct block;
struct step;

struct tc_program {
	struct traced_kernel kernel;
	struct tc_buf constants;
	struct block *memory; /* holds every node, piece and table */
	struct piece *pieces;
	struct tc_strings gaps;
	uint32_t whole_size; /* a record of this size holds every OP_BITS */
	TC_ARRAY(struct step) steps;
	size_t room; /* for the text of all steps that have a bound */
};

static inline bool is_pointer(struct type type)
{
	return type.kind == TYPE_POINTER || type.kind == TYPE_ARRAY;
}

static inline bool makes_text(const struct node *node)
{
	return node->op >= OP_FLAGS;
}

/* VALUE as TYPE holds it. */
static inline uint64_t wrap(uint64_t value, const struct type *type)
{
	if (type->kind == TYPE_BOOL)
		return value != 0;
	if (type->is_view || type->size - 1 >= 7)
		return value;
	if (type->is_signed)
		return (uint64_t)tc_sign_extend(value, type->size);
	return value & UINT64_MAX >> (64 - 8 * type->size);
}
