/* One kind of event: its name, its fields, and checked access to them in a record. */
#pragma once

#include "base/array.h"
#include "base/buf.h"
#include "base/bytes.h"

enum tc_field_kind {
	TC_FIELD_NUMBER,   /* 1, 2, 4 or 8 bytes */
	TC_FIELD_ARRAY,	   /* in place, as are structures; size 0 runs to the record's end */
	TC_FIELD_DATA_LOC, /* a word that gives length and offset from the record's start */
	TC_FIELD_REL_LOC,  /* the same, from the word's end */
};

struct tc_field {
	char *name;
	char *type; /* as declared, without the name: "unsigned long", "char[16]" */
	uint32_t offset, size;
	uint32_t element_size; /* 1, 2, 4 or 8 */
	enum tc_field_kind kind;
	bool is_signed;
	bool is_string; /* an array of char */
	bool is_pointer;
	bool big_endian;
	uint8_t unused_bits; /* above the sign of a signed bit field */
};

struct tc_format {
	char *system, *name;
	uint16_t id;
	uint32_t index;			  /* its place in the catalog, for tables kept beside it */
	TC_ARRAY(struct tc_field) fields; /* the common_* ones first */
	size_t common_count;
	uint32_t fixed_size; /* a record of this size holds every field's own bytes */
	char *print_fmt;     /* what follows "print fmt: "; "" if absent */
	const char *text;    /* the whole format file, lent by the metadata */
	bool big_endian;
	uint8_t long_size; /* the kernel's */
};

/* Past so much text for one event nothing further is begun, whatever a file asks for. */
#define TC_MOST_TEXT (256 * TC_KIB)

struct tc_bytes {
	const uint8_t *data;
	uint32_t size;
};

/* Fills the zeroed FORMAT from TEXT, which must outlive it. Free it after a failure too. */
int tc_format_parse(struct tc_format *format, const char *system, const char *text, bool big_endian,
		    uint8_t long_size, struct tc_error *err);
void tc_format_free(struct tc_format *format);

/* Lends a field, or NULL. */
const struct tc_field *tc_format_field(const struct tc_format *format, const char *name);

/* Sign-extended if the field is signed; 0 if the record is too short or it is no number. */
static inline uint64_t tc_field_number(const struct tc_field *field, const uint8_t *data,
				       uint32_t size)
{
	uint64_t value;

	if (TC_UNLIKELY(field->kind != TC_FIELD_NUMBER || field->offset + field->size > size))
		return 0;
	value = tc_load(data + field->offset, field->size, field->big_endian);
	if (!field->is_signed)
		return value;
	return (uint64_t)(tc_sign_extend(value << field->unused_bits, field->size) >>
			  field->unused_bits);
}

/* The field's contents, wherever they lie, cut to what the record holds. */
static inline struct tc_bytes tc_field_bytes(const struct tc_field *field, const uint8_t *data,
					     uint32_t size)
{
	uint32_t offset = field->offset, length = field->size ? field->size : size;

	if (field->kind == TC_FIELD_DATA_LOC || field->kind == TC_FIELD_REL_LOC) {
		const uint32_t word =
			offset + 4 <= size ? tc_load32(data + offset, field->big_endian) : 0;

		offset = (word & 0xffff) + (field->kind == TC_FIELD_REL_LOC ? offset + 4 : 0);
		length = word >> 16;
	}
	offset = TC_MIN(offset, size);
	return (struct tc_bytes){ data + offset, TC_MIN(length, size - offset) };
}

/* The same, up to the first NUL. */
static inline struct tc_bytes tc_field_string(const struct tc_field *field, const uint8_t *data,
					      uint32_t size)
{
	struct tc_bytes bytes = tc_field_bytes(field, data, size);

	bytes.size = (uint32_t)strnlen((const char *)bytes.data, bytes.size);
	return bytes;
}

/* Every record starts with the same fields. DATA holds at least TC_COMMON_SIZE bytes. */
#define TC_COMMON_SIZE 8

static inline uint16_t tc_common_type(const uint8_t *data, bool big_endian)
{
	return tc_load16(data, big_endian);
}

#define TC_FLAG_HARD_INTERRUPT 0x08
#define TC_FLAG_SOFT_INTERRUPT 0x10
#define TC_FLAG_NMI 0x40

static inline uint8_t tc_common_flags(const uint8_t *data)
{
	return data[2];
}

static inline uint8_t tc_common_preempt_count(const uint8_t *data)
{
	return data[3];
}

static inline int32_t tc_common_pid(const uint8_t *data, bool big_endian)
{
	return (int32_t)tc_load32(data + 4, big_endian);
}
