#include "synthetic/encoder.h"

void tc_format_plan_describe(const struct tc_format_plan *plan, struct tc_buf *out)
{
	uint32_t offset = TC_COMMON_SIZE;

	tc_buf_printf(out,
		      "name: %s\nID: %u\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		      plan->name, plan->id);
	for (size_t i = 0; i < plan->field_count; i++) {
		const struct tc_field_plan *field = &plan->fields[i];
		uint32_t size = field->size;

		offset = (offset + size - 1) / size * size;
		tc_buf_printf(out, "\tfield:%s %s", field->type, field->name);
		if (field->count == TC_TO_RECORD_END) {
			tc_buf_add_text(out, "[]");
			size = 0;
		} else if (field->count) {
			tc_buf_printf(out, "[%u]", field->count);
			size *= field->count;
		}
		tc_buf_printf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", offset, size,
			      field->is_signed);
		offset += size;
	}
	tc_buf_printf(out, "\nprint fmt: %s\n", plan->print_fmt);
}

/* tc_store, without its loop for the usual case. */
static inline void store(char *at, size_t size, bool big_endian, uint64_t value)
{
	const uint32_t half = (uint32_t)value;

	if (big_endian == TC_HOST_BIG_ENDIAN && size == sizeof(value))
		memcpy(at, &value, sizeof(value));
	else if (big_endian == TC_HOST_BIG_ENDIAN && size == sizeof(half))
		memcpy(at, &half, sizeof(half));
	else
		tc_store(at, size, big_endian, value);
}

bool tc_record_encode(const struct tc_format *format, struct tc_common_fields common,
		      const struct tc_field_value *values, size_t most, struct tc_buf *record)
{
	const struct tc_field *fields = format->fields.items + format->common_count;
	const size_t count = format->fields.count - format->common_count;
	const bool big_endian = format->big_endian;
	size_t end = format->fixed_size;
	bool is_whole = true;
	char *data;

	record->size = 0;
	/* Each string's NUL is stored even when there is no room for the string. */
	data = tc_buf_reserve(record, TC_MAX(most, end) + count);
	if (!data)
		return false;
	memset(data, 0, end);
	store(data, 2, big_endian, format->id);
	data[2] = (char)common.flags;
	data[3] = (char)common.preempt_count;
	store(data + 4, 4, big_endian, (uint32_t)common.pid);
	for (size_t i = 0; i < count; i++) {
		const struct tc_field *field = &fields[i];
		const bool in_place = field->kind == TC_FIELD_ARRAY && field->size;
		const size_t room = in_place ? field->size - field->is_string
					     : most - TC_MIN(most, end + count - i);
		const size_t size = TC_MIN(values[i].size, room);

		if (field->kind == TC_FIELD_NUMBER) {
			store(data + field->offset, field->size, big_endian, values[i].number);
			continue;
		}
		is_whole &= size == values[i].size;
		if (size)
			memcpy(data + (in_place ? field->offset : end), values[i].bytes, size);
		if (in_place)
			continue;
		if (field->kind == TC_FIELD_DATA_LOC)
			store(data + field->offset, 4, big_endian,
			      (size + field->is_string) << 16 | end);
		end += size;
		if (field->is_string)
			data[end++] = '\0';
	}
	record->size = end;
	return is_whole;
}
