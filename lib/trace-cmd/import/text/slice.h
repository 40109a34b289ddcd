/* The checked way through a line. Each tc_take_ function moves on only if it returns true. */
#pragma once

#include <string.h>

#include "symbols/stand_ins.h"

struct tc_slice {
	const char *at, *end;
};

static inline size_t tc_slice_size(struct tc_slice slice)
{
	return (size_t)(slice.end - slice.at);
}

static inline bool tc_slice_is(struct tc_slice slice, const char *text)
{
	return tc_slice_size(slice) == strlen(text) && memcmp(slice.at, text, strlen(text)) == 0;
}

/* The next character, or 0 at the end. */
static inline char tc_slice_first(struct tc_slice slice)
{
	return slice.at == slice.end ? (char)0 : *slice.at;
}

/* Where TEXT first occurs, or NULL. */
static inline const char *tc_slice_find(struct tc_slice slice, const char *text)
{
	return memmem(slice.at, tc_slice_size(slice), text, strlen(text));
}

/* The first SIZE characters, or all if there are fewer. */
static inline struct tc_slice tc_slice_head(struct tc_slice slice, size_t size)
{
	return size < tc_slice_size(slice) ? (struct tc_slice){ slice.at, slice.at + size } : slice;
}

static inline bool tc_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool tc_is_word_character(char c)
{
	return tc_is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static inline bool tc_take_bytes(struct tc_slice *slice, const char *bytes, size_t size)
{
	if (tc_slice_size(*slice) < size || memcmp(slice->at, bytes, size) != 0)
		return false;
	slice->at += size;
	return true;
}

static inline bool tc_take_text(struct tc_slice *slice, const char *text)
{
	return tc_take_bytes(slice, text, strlen(text));
}

/* The same at the slice's end. */
static inline bool tc_take_ending(struct tc_slice *slice, const char *text)
{
	const size_t size = strlen(text);

	if (tc_slice_size(*slice) < size || memcmp(slice->end - size, text, size) != 0)
		return false;
	slice->end -= size;
	return true;
}

/* Gives how many it passed. */
static inline size_t tc_skip_blanks(struct tc_slice *slice)
{
	const char *start = slice->at;

	while (slice->at != slice->end && (*slice->at == ' ' || *slice->at == '\t'))
		slice->at++;
	return (size_t)(slice->at - start);
}

static inline struct tc_slice tc_slice_trim(struct tc_slice slice)
{
	tc_skip_blanks(&slice);
	while (tc_take_ending(&slice, " ") || tc_take_ending(&slice, "\t"))
		;
	return slice;
}

/* Letters, digits and underscores; it may be empty. */
struct tc_slice tc_take_word(struct tc_slice *slice);

/* A number that does not fit in 64 bits is none. */
bool tc_take_decimal(struct tc_slice *slice, uint64_t *value);
/* The same with an optional minus sign. */
bool tc_take_signed(struct tc_slice *slice, uint64_t *value);
/* With or without 0x. */
bool tc_take_hex(struct tc_slice *slice, uint64_t *value);
/* Digits with an optional fraction, as a count of the PLACES-th decimal place. */
bool tc_take_fixed(struct tc_slice *slice, unsigned places, uint64_t *value, bool *has_point);

/* A place in the kernel, as its text gives one: by name, or else by address. */
struct tc_text_symbol {
	struct tc_named_place place;
	uint64_t address; /* counts if there is no name */
};

/* "vfs_read", "vfs_read+0x26/0x310 [module] <ffffffff8145ae99>", "0xffffffffc0a01000"... */
bool tc_take_symbol(struct tc_slice *slice, struct tc_text_symbol *symbol);

/* STAND_INS may be NULL while the text is only being studied. */
static inline uint64_t tc_text_address(const struct tc_text_symbol *symbol,
				       struct tc_stand_ins *stand_ins)
{
	return symbol->place.name_size && stand_ins ? tc_stand_in(stand_ins, &symbol->place)
						    : symbol->address;
}
