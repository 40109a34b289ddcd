#include "support/trace_kinds.h"

#include <stdio.h>

#include "base/bytes.h"
#include "base/text.h"

#define COMMON_FIELDS                                                                              \
	"unsigned short common_type; unsigned char common_flags; "                                 \
	"unsigned char common_preempt_count; int common_pid"
#define DYNAMIC "__data_loc "

void trace_abort(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	abort();
}

static uint32_t size_of(const char *type, uint8_t long_size)
{
	if (strchr(type, '*'))
		return long_size;
	if (strstr(type, "long long") || strstr(type, "64"))
		return 8;
	if (strstr(type, "long") || strstr(type, "size_t"))
		return long_size;
	if (strstr(type, "short") || strstr(type, "16"))
		return 2;
	return strstr(type, "char") || strstr(type, "8") || strstr(type, "bool") ? 1 : 4;
}

static void add_field(struct trace_kind *kind, const char *declaration, uint8_t long_size,
		      struct tc_buf *text)
{
	struct kind_field *field = TC_PUSH(&kind->fields);
	const char *name = strrchr(declaration, ' '), *bracket;
	char type[128];
	uint32_t alignment;

	if (!field || !name)
		trace_abort("'%s' is not a declaration", declaration);
	name += strspn(name, " *");
	bracket = strchrnul(name, '[');
	snprintf(type, sizeof(type), "%.*s", (int)(name - declaration), declaration);
	snprintf(field->name, sizeof(field->name), "%.*s", (int)(bracket - name), name);
	field->is_dynamic = tc_starts_with(type, DYNAMIC);
	field->is_array = *bracket || field->is_dynamic;
	field->is_text = field->is_array && strstr(type, "char") && !strstr(type, "unsigned");
	field->item_size = size_of(type, long_size);
	field->size = field->item_size * (*bracket ? (uint32_t)strtoul(bracket + 1, NULL, 10) : 1);
	alignment = field->item_size;
	if (field->is_dynamic)
		alignment = field->size = 4;
	field->offset = (kind->size + alignment - 1) / alignment * alignment;
	kind->size = field->offset + field->size;
	tc_buf_printf(text, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n", declaration,
		      field->offset, field->size,
		      type[0] != 'u' && !strchr(type, '*') && !strstr(type, "char"));
}

static void add_fields(struct trace_kind *kind, const char *fields, uint8_t long_size,
		       struct tc_buf *text)
{
	TC_AUTO_FREE char *copy = strdup(fields);
	char *rest = copy;

	for (const char *field; (field = strtok_r(rest, ";", &rest));)
		add_field(kind, field + strspn(field, " "), long_size, text);
	tc_buf_add_char(text, '\n');
}

void kind_define(struct trace_kind *kind, struct tc_metadata *meta, const char *system,
		 const char *name, const char *fields, const char *print)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error err;

	snprintf(kind->name, sizeof(kind->name), "%s", name);
	kind->id = (uint16_t)(meta->formats.count + 1);
	tc_buf_printf(&text, "name: %s\nID: %u\nformat:\n", name, kind->id);
	add_fields(kind, COMMON_FIELDS, meta->long_size, &text);
	add_fields(kind, fields, meta->long_size, &text);
	tc_buf_printf(&text, "print fmt: %s\n", print);
	if (tc_metadata_add_format(meta, system, text.data, text.size, &err))
		trace_abort("%s", err.message);
}

static void encode_value(const struct kind_field *field, bool big_endian, const char *value,
			 struct tc_buf *bytes)
{
	if (field->is_text) {
		tc_buf_add_string(bytes, value);
		return;
	}
	for (char *end = NULL; !end || *end; value = end + 1) {
		tc_buf_add_integer(bytes, strtoull(value, &end, 0), field->item_size, big_endian);
		if (end == value || (*end && *end != ','))
			trace_abort("%s takes numbers, not '%s'", field->name, value);
	}
}

static void set_field(const struct kind_field *field, bool big_endian, const char *value,
		      struct tc_buf *record)
{
	TC_AUTO_BUF struct tc_buf bytes = { 0 };
	size_t at = field->offset;

	encode_value(field, big_endian, value, &bytes);
	if (field->is_dynamic) {
		at = record->size;
		tc_store(record->data + field->offset, 4, big_endian, bytes.size << 16 | at);
	} else if (field->size) {
		bytes.size = TC_MIN(bytes.size, field->size);
	}
	if (at + bytes.size > record->size)
		tc_buf_fill(record, 0, at + bytes.size - record->size);
	memcpy(record->data + at, bytes.data, bytes.size);
}

void kind_encode(const struct trace_kind *kind, bool big_endian, int pid, const char *const *values,
		 struct tc_buf *record)
{
	record->size = 0;
	tc_buf_fill(record, 0, kind->size);
	tc_store(record->data, 2, big_endian, kind->id);
	tc_store(record->data + 4, 4, big_endian, (uint32_t)pid);
	for (; *values; values++) {
		const size_t length = strcspn(*values, "=");
		const struct kind_field *field = kind->fields.items,
					*end = field + kind->fields.count;

		while (field < end && (strlen(field->name) != length ||
				       strncmp(field->name, *values, length) != 0))
			field++;
		if (field == end || !(*values)[length])
			trace_abort("'%s' sets no field of %s", *values, kind->name);
		set_field(field, big_endian, *values + length + 1, record);
	}
}
