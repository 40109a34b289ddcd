/* What the handlers of every plugin do: read fields, and append labelled values. */
#pragma once

#include "render/number.h"
#include "render/plugin/plugin.h"

/* An absent field reads as 0. */
static inline uint64_t number(const struct tc_binding *binding, const struct tc_record *record,
			      size_t field)
{
	const struct tc_field *found = binding->fields[field];

	return found ? tc_field_number(found, record->data, record->size) : 0;
}

static inline struct tc_bytes bytes(const struct tc_binding *binding,
				    const struct tc_record *record, size_t field)
{
	const struct tc_field *found = binding->fields[field];

	return found ? tc_field_bytes(found, record->data, record->size)
		     : (struct tc_bytes){ record->data, 0 };
}

static inline bool has_option(const struct tc_binding *binding, unsigned int option)
{
	return binding->options >> option & 1;
}

static inline void add_unsigned(struct tc_buf *out, const char *label, uint64_t value)
{
	tc_buf_add_text(out, label);
	tc_add_unsigned(out, value);
}

static inline void add_signed(struct tc_buf *out, const char *label, uint64_t value)
{
	tc_buf_add_text(out, label);
	tc_add_signed(out, (int64_t)value);
}

static inline void add_hex(struct tc_buf *out, const char *label, uint64_t value)
{
	tc_buf_add_text(out, label);
	tc_add_hex(out, value);
}

static inline void add_hex_padded(struct tc_buf *out, const char *label, uint64_t value,
				  unsigned int digits)
{
	tc_buf_add_text(out, label);
	tc_add_hex_padded(out, value, digits);
}

/* Each byte follows a space. */
static inline void add_hex_bytes(struct tc_buf *out, struct tc_bytes data)
{
	for (uint32_t i = 0; i < data.size; i++)
		add_hex_padded(out, " ", data.data[i], 2);
}

static inline void add_string(struct tc_buf *out, const struct tc_binding *binding,
			      const struct tc_record *record, size_t field)
{
	const struct tc_bytes text = bytes(binding, record, field);

	tc_buf_add(out, text.data, strnlen((const char *)text.data, text.size));
}

/* Appends the name of the symbol that covers ADDRESS, and gives the offset in it; else false. */
static inline bool add_symbol(struct tc_buf *out, const struct tc_binding *binding,
			      const struct tc_record *record, uint64_t address, uint64_t *offset)
{
	struct tc_symbol symbol;

	if (!binding->host->find_symbol(binding, record, address, &symbol))
		return false;
	tc_buf_add(out, symbol.name, symbol.name_size);
	*offset = address - symbol.address;
	return true;
}
