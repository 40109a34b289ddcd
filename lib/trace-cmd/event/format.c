#include "event/format.h"

#include <ctype.h>

#include "base/text.h"
#include "event/bit_fields.h"

/* Offsets and sizes stay far below the range of 32 bits, so that their sums cannot wrap. */
#define LARGEST_RECORD (16 * TC_MIB)
#define MOST_FIELDS 4096

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool is_number_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* Reads the "KEY:NUMBER" of a field's line. */
static bool read_attribute(const char *attributes, const char *key, uint32_t *value)
{
	const char *at = strstr(attributes, key);
	unsigned long number;
	char *end;

	if (!at)
		return false;
	at += strlen(key);
	number = strtoul(at, &end, 10);
	*value = (uint32_t)number;
	return end != at && number <= LARGEST_RECORD;
}

/* The type that the elements of "__data_loc const char[]" have: "char". Not NUL-terminated. */
static const char *element_type(const char *type, size_t *length)
{
	static const char *const qualifiers[] = { "__data_loc ", "__rel_loc ", "const ",
						  "volatile " };

	for (size_t i = 0; i < TC_COUNT(qualifiers); i++)
		if (tc_starts_with(type, qualifiers[i]))
			type = skip_blanks(type + strlen(qualifiers[i]));
	*length = strcspn(type, "[");
	while (*length && type[*length - 1] == ' ')
		--*length;
	return type;
}

/* For arrays whose length the format does not give. */
static uint32_t size_of_type(const char *type, size_t length, uint8_t long_size)
{
	/* The first ending that fits decides; 0 is the kernel's long. */
	static const struct {
		const char *ending;
		uint8_t size;
	} endings[] = {
		{ "long long", 8 }, { "long", 0 }, { "*", 0 },	  { "size_t", 0 },
		{ "cpumask_t", 0 }, { "64", 8 },   { "64_t", 8 }, { "addr_t", 8 },
		{ "32", 4 },	    { "32_t", 4 }, { "int", 4 },  { "unsigned", 4 },
		{ "pid_t", 4 },	    { "16", 2 },   { "16_t", 2 }, { "short", 2 },
	};

	for (size_t i = 0; i < TC_COUNT(endings); i++) {
		const size_t size = strlen(endings[i].ending);

		if (size <= length && memcmp(type + length - size, endings[i].ending, size) == 0)
			return endings[i].size ? endings[i].size : long_size;
	}
	return 1;
}

static void classify(struct tc_field *field, uint8_t long_size)
{
	const char *bracket = strchr(field->type, '[');
	const uint64_t count = bracket ? strtoull(bracket + 1, NULL, 0) : 0;
	size_t length;
	const char *element = element_type(field->type, &length);

	if (tc_starts_with(field->type, "__data_loc") && field->size >= 4)
		field->kind = TC_FIELD_DATA_LOC;
	else if (tc_starts_with(field->type, "__rel_loc") && field->size == 4)
		field->kind = TC_FIELD_REL_LOC;
	else if (bracket || !is_number_size(field->size))
		field->kind = TC_FIELD_ARRAY;

	if (field->kind == TC_FIELD_NUMBER)
		field->element_size = field->size;
	else if (field->kind == TC_FIELD_ARRAY && count && field->size % count == 0 &&
		 is_number_size(field->size / count))
		field->element_size = (uint32_t)(field->size / count);
	else
		field->element_size = size_of_type(element, length, long_size);

	field->is_pointer = memchr(element, '*', length) != NULL;
	field->is_string =
		field->kind != TC_FIELD_NUMBER && length == 4 && memcmp(element, "char", 4) == 0;
}

/* Splits "unsigned long args[6]" into the name "args" and the type "unsigned long[6]". */
static int parse_declaration(struct tc_field *field, const char *start, const char *end,
			     struct tc_error *err)
{
	const char *name, *name_end = end, *type_end;
	TC_AUTO_BUF struct tc_buf type = { 0 };

	for (int depth = 0; name_end > start && (depth || !is_name_character(name_end[-1]));) {
		name_end--;
		depth += (*name_end == ']') - (*name_end == '[');
	}
	for (name = name_end; name > start && is_name_character(name[-1]);)
		name--;
	for (type_end = name; type_end > start && type_end[-1] == ' ';)
		type_end--;
	if (name == name_end)
		return tc_fail(err, EINVAL, "a field has no name");
	tc_buf_add(&type, start, (size_t)(type_end - start));
	tc_buf_add(&type, name_end, (size_t)(end - name_end));
	field->type = tc_buf_take(&type);
	field->name = strndup(name, (size_t)(name_end - name));
	return field->type && field->name ? 0 : tc_fail_memory(err);
}

static int parse_field(struct tc_format *format, const char *line, struct tc_error *err)
{
	const char *attributes = strchr(line, ';');
	struct tc_field *field;
	uint32_t is_signed = 0;

	if (format->fields.count == MOST_FIELDS)
		return tc_fail(err, E2BIG, "it has more than %d fields", MOST_FIELDS);
	if (!attributes)
		return tc_fail(err, EINVAL, "a field's line has no ';'");
	field = TC_PUSH(&format->fields);
	if (!field)
		return tc_fail_memory(err);
	if (parse_declaration(field, skip_blanks(line), attributes, err))
		return -1;
	if (!read_attribute(attributes, "offset:", &field->offset) ||
	    !read_attribute(attributes, "size:", &field->size))
		return tc_fail(err, EINVAL, "field %s has no usable offset or size", field->name);
	field->is_signed = read_attribute(attributes, "signed:", &is_signed) && is_signed;
	field->big_endian = format->big_endian;
	classify(field, format->long_size);

	format->fixed_size = TC_MAX(format->fixed_size, field->offset + field->size);
	if (format->common_count + 1 == format->fields.count &&
	    tc_starts_with(field->name, "common_"))
		format->common_count++;
	return 0;
}

static int parse_line(struct tc_format *format, const char *line, bool *has_id,
		      struct tc_error *err)
{
	uint64_t id = 0;

	if (tc_starts_with(line, "field:"))
		return parse_field(format, line + strlen("field:"), err);
	if (tc_starts_with(line, "name:") && !format->name) {
		format->name = strdup(skip_blanks(line + strlen("name:")));
		return format->name ? 0 : tc_fail_memory(err);
	}
	if (tc_starts_with(line, "ID:")) {
		*has_id = tc_parse_unsigned(skip_blanks(line + strlen("ID:")), 10, &id) &&
			  id <= UINT16_MAX;
		format->id = (uint16_t)id;
	}
	return 0;
}

int tc_format_parse(struct tc_format *format, const char *system, const char *text, bool big_endian,
		    uint8_t long_size, struct tc_error *err)
{
	static const char print_key[] = "\nprint fmt:";
	const char *print = strstr(text, print_key);
	TC_AUTO_FREE char *lines = print ? strndup(text, (size_t)(print - text)) : strdup(text);
	bool has_id = false;
	char *rest = lines;

	format->text = text;
	format->big_endian = big_endian;
	format->long_size = long_size;
	format->system = strdup(system);
	format->print_fmt = strdup(print ? skip_blanks(print + strlen(print_key)) : "");
	if (!lines || !format->system || !format->print_fmt)
		return tc_fail_memory(err);
	for (size_t size = strlen(format->print_fmt);
	     size && strchr("\r\n", format->print_fmt[size - 1]);)
		format->print_fmt[--size] = '\0';

	for (const char *line; (line = strsep(&rest, "\r\n"));)
		if (parse_line(format, skip_blanks(line), &has_id, err))
			return -1;
	if (!format->name || !has_id)
		return tc_fail(err, EINVAL, "it has no usable name or ID");
	tc_format_fold_signs(format);
	return 0;
}

void tc_format_free(struct tc_format *format)
{
	for (size_t i = 0; i < format->fields.count; i++) {
		free(format->fields.items[i].name);
		free(format->fields.items[i].type);
	}
	free(format->fields.items);
	free(format->system);
	free(format->name);
	free(format->print_fmt);
	*format = (struct tc_format){ 0 };
}

const struct tc_field *tc_format_field(const struct tc_format *format, const char *name)
{
	for (size_t i = 0; i < format->fields.count; i++)
		if (strcmp(format->fields.items[i].name, name) == 0)
			return &format->fields.items[i];
	return NULL;
}
