#include "render/fields.h"

#include <ctype.h>

#include "render/number.h"
#include "render/program.h"

enum manner {
	AS_DECIMAL,
	AS_HEX,
	AS_BYTES,
	AS_TEXT_OR_BYTES,
	AS_SYMBOL,
	AS_SYMBOL_AND_OFFSET,
	AS_PROGRAM,
};

struct entry {
	const struct tc_field *field;
	enum manner manner;
	struct tc_program *program;
	size_t name_size;
};

struct tc_field_list {
	const struct tc_symbols *symbols;
	size_t count;
	struct entry entries[];
};

static enum manner default_manner(const struct tc_field *field)
{
	if (field->kind != TC_FIELD_NUMBER)
		return field->is_string || (field->element_size == 1 && strstr(field->type, "8"))
			       ? AS_TEXT_OR_BYTES
			       : AS_BYTES;
	/* Upstream takes any long of four bytes for an address, and scripts rely on its base. */
	if (strstr(field->type, "long") && (!field->is_signed || field->size == 4))
		return AS_HEX;
	return field->is_pointer ? AS_HEX : AS_DECIMAL;
}

/* Whether CONVERSION ends the format's string, and FIELD, used once, its arguments. */
static bool ends_format(const char *print_fmt, const char *conversion, const struct tc_field *field)
{
	TC_AUTO_BUF struct tc_buf ending = { 0 };
	const char *last = strrchr(print_fmt, '>');

	tc_buf_printf(&ending, "%s\",", conversion);
	return last && strcmp(last + 1, field->name) == 0 && strstr(print_fmt, last) == last &&
	       strstr(print_fmt, tc_buf_text(&ending));
}

/* False if later fields get no conversion: upstream's do not, and scripts rely on their base. */
static bool use_conversion(struct tc_field_list *list, struct entry *entry,
			   struct tc_catalog *catalog, const struct tc_format *format,
			   const struct tc_program *whole)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;
	const char *pointer;
	char conversion[TC_CONVERSION_SIZE];

	if (entry->field->kind != TC_FIELD_NUMBER ||
	    !tc_program_field_conversion(whole, entry->field, conversion))
		return true;
	pointer = strchr(conversion, 'p');
	if (pointer && pointer[1] && strchr("sSfF", pointer[1])) {
		entry->manner = islower(pointer[1]) ? AS_SYMBOL : AS_SYMBOL_AND_OFFSET;
		list->symbols = tc_catalog_symbols(catalog);
	} else {
		tc_buf_printf(&text, "\"%s\", REC->%s", conversion, entry->field->name);
		entry->program = tc_program_compile_styled(catalog, format, tc_buf_text(&text),
							   TC_STYLE_UPSTREAM, &ignored);
		if (entry->program)
			entry->manner = AS_PROGRAM;
	}
	return !ends_format(format->print_fmt, conversion, entry->field);
}

struct tc_field_list *tc_field_list_new(struct tc_catalog *catalog, const struct tc_format *format,
					const struct tc_program *program, struct tc_error *err)
{
	const size_t count = format->fields.count - format->common_count;
	struct tc_field_list *list = tc_allocate(sizeof(*list) + count * sizeof(struct entry), err);

	if (!list)
		return NULL;
	list->count = count;
	for (size_t i = 0; i < count; i++) {
		struct entry *entry = &list->entries[i];

		entry->field = &format->fields.items[format->common_count + i];
		entry->name_size = strlen(entry->field->name);
		entry->manner = default_manner(entry->field);
		if (program && !use_conversion(list, entry, catalog, format, program))
			program = NULL;
	}
	return list;
}

void tc_field_list_free(struct tc_field_list *list)
{
	for (size_t i = 0; list && i < list->count; i++)
		tc_program_free(list->entries[i].program);
	free(list);
}

static void print_bytes(struct tc_bytes bytes, struct tc_buf *out)
{
	char *at = tc_buf_reserve(out, 4 * (size_t)bytes.size + TC_NUMBER_ROOM);

	if (!at)
		return;
	at = stpcpy(at, "ARRAY[");
	for (uint32_t i = 0; i < bytes.size; i++)
		at = tc_put_hex_padded(i ? stpcpy(at, ", ") : at, bytes.data[i], 2);
	*at++ = ']';
	tc_buf_commit(out, at);
}

/* Chars are text unless they hold control characters; small integers, only if they are ASCII. */
static bool is_text(const struct tc_field *field, struct tc_bytes text)
{
	for (uint32_t i = 0; i < text.size; i++)
		if (text.data[i] < ' ' ? !isspace(text.data[i])
				       : text.data[i] > '~' && !field->is_string)
			return false;
	return field->is_string || text.size;
}

static void print_symbol(const struct tc_field_list *list, const struct entry *entry,
			 uint64_t address, uint64_t time, struct tc_buf *out)
{
	struct tc_symbol symbol;

	if (tc_symbols_find_at(list->symbols, address, time, &symbol)) {
		tc_buf_add(out, symbol.name, symbol.name_size);
		if (entry->manner == AS_SYMBOL_AND_OFFSET) {
			tc_buf_add_text(out, "+0x");
			tc_add_hex(out, address - symbol.address);
		}
	}
	tc_buf_add_text(out, " (0x");
	tc_add_hex(out, address);
	tc_buf_add_char(out, ')');
}

static void print_value(const struct tc_field_list *list, const struct entry *entry,
			const uint8_t *data, uint32_t size, uint64_t time, struct tc_buf *out)
{
	const struct tc_field *field = entry->field;
	const uint64_t number = tc_field_number(field, data, size);
	struct tc_bytes text;

	switch (entry->manner) {
	case AS_DECIMAL:
		if (field->is_signed)
			tc_add_signed(out, (int64_t)number);
		else
			tc_add_unsigned(out, number);
		break;
	case AS_HEX:
		tc_buf_add_text(out, "0x");
		tc_add_hex(out, number & UINT64_MAX >> (64 - 8 * field->size));
		break;
	case AS_TEXT_OR_BYTES:
		text = tc_field_string(field, data, size);
		if (is_text(field, text)) {
			tc_buf_add(out, text.data, text.size);
			break;
		}
		/* fall through */
	case AS_BYTES:
		print_bytes(tc_field_bytes(field, data, size), out);
		break;
	case AS_SYMBOL:
	case AS_SYMBOL_AND_OFFSET:
		print_symbol(list, entry, number, time, out);
		break;
	case AS_PROGRAM:
		tc_program_run_at(entry->program, data, size, time, out);
		break;
	}
}

void tc_field_list_print_at(const struct tc_field_list *list, const uint8_t *data, uint32_t size,
			    uint64_t time, struct tc_buf *out)
{
	const size_t most = out->size + TC_MOST_TEXT;

	for (size_t i = 0; i < list->count && out->size < most; i++) {
		const struct entry *entry = &list->entries[i];

		tc_buf_add_char(out, ' ');
		tc_buf_add(out, entry->field->name, entry->name_size);
		tc_buf_add_char(out, '=');
		print_value(list, entry, data, size, time, out);
	}
}
