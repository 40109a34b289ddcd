#include "import/builder.h"

#include <inttypes.h>
#include <stdio.h>

#include "container/layout.h"
#include "import/pages.h"

#define MOST_TASKS (1U << 22)

struct tc_import_format {
	struct tc_format format;
	char text[];
};

void tc_import_free(struct tc_import *import)
{
	for (size_t i = 0; i < import->formats.count; i++) {
		tc_format_free(&import->formats.items[i]->format);
		free(import->formats.items[i]);
	}
	free(import->formats.items);
	tc_import_pages_free(import->pages);
	tc_metadata_free(&import->meta);
	tc_stand_ins_free(&import->stand_ins);
	tc_strings_free(&import->buffers);
	tc_map_free(&import->names, free);
	tc_buf_free(&import->task_log);
	tc_buf_free(&import->record);
}

void tc_import_fail(struct tc_import *import, const struct tc_error *err)
{
	if (!import->failed)
		import->failure = *err;
	import->failed = true;
}

const struct tc_format *tc_import_define_text(struct tc_import *import, const char *system,
					      const char *text)
{
	const size_t size = strlen(text);
	struct tc_import_format *made = calloc(1, sizeof(*made) + size + 1);
	struct tc_import_format **slot = made && !import->failed ? TC_PUSH(&import->formats) : NULL;

	if (!slot) {
		free(made);
		tc_import_check_memory(import, false);
		return NULL;
	}
	*slot = made;
	memcpy(made->text, text, size + 1);
	import->failed =
		tc_format_parse(&made->format, system, made->text, import->meta.big_endian,
				import->long_size, &import->failure) ||
		tc_metadata_add_format(&import->meta, system, text, size, &import->failure);
	return import->failed ? NULL : &made->format;
}

const struct tc_format *tc_import_define(struct tc_import *import, const char *system,
					 const struct tc_format_plan *plan)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	tc_format_plan_describe(plan, &text);
	return tc_import_check_memory(import, !text.failed)
		       ? tc_import_define_text(import, system, tc_buf_text(&text))
		       : NULL;
}

uint32_t tc_import_buffer(struct tc_import *import, const char *name, size_t size)
{
	char text[TC_MAX_NAME];
	uint32_t index = 0;

	if (!size || import->failed)
		return 0;
	size = strnlen(name, TC_MIN(size, sizeof(text) - 1));
	*(char *)mempcpy(text, name, size) = '\0';
	while (index < import->buffers.count && strcmp(import->buffers.items[index], text) != 0)
		index++;
	if (index + 1 == TC_MAX_BUFFERS)
		import->failed = tc_fail(&import->failure, E2BIG, "it has more than %d instances",
					 TC_MAX_BUFFERS - 1);
	else if (size && index == import->buffers.count)
		import->failed = tc_strings_add(&import->buffers, text, &import->failure);
	return import->failed || !size ? 0 : index + 1;
}

static bool has_pages(struct tc_import *import)
{
	if (TC_UNLIKELY(!import->pages && !import->failed)) {
		const struct tc_page_layout layout = { TC_IMPORT_PAGE_SIZE, import->long_size,
						       import->meta.big_endian };

		import->pages = tc_import_pages_new(&layout, import->source_size, &import->failure);
		import->failed = !import->pages;
	}
	return !import->failed;
}

void tc_import_add_record(struct tc_import *import, struct tc_import_place place, const void *data,
			  size_t size)
{
	import->events++;
	if (has_pages(import))
		import->failed = tc_import_pages_add(import->pages, place, data, (uint32_t)size,
						     &import->failure);
}

void tc_import_add(struct tc_import *import, struct tc_import_place place,
		   const struct tc_format *format, struct tc_common_fields common,
		   const struct tc_field_value *values)
{
	struct tc_buf *record = &import->record;

	if (import->failed)
		return;
	import->cut_records +=
		!tc_record_encode(format, common, values, TC_IMPORT_LONGEST_RECORD, record);
	if (tc_import_check_memory(import, !record->failed))
		tc_import_add_record(import, place, record->data, record->size);
}

void tc_import_lose(struct tc_import *import, struct tc_import_place place, int64_t count)
{
	if (count && has_pages(import))
		import->failed =
			tc_import_pages_lose(import->pages, place, count, &import->failure);
}

void tc_import_name(struct tc_import *import, int32_t pid, const char *name, size_t size)
{
	char *kept;

	if (pid <= 0 || !size || import->failed)
		return;
	if (import->names.count > MOST_TASKS) {
		import->failed =
			tc_fail(&import->failure, E2BIG, "it has more than %u tasks", MOST_TASKS);
		return;
	}
	kept = tc_map_obtain(&import->names, (uint32_t)pid, TC_TASK_NAME_SIZE);
	if (tc_import_check_memory(import, kept)) {
		size = TC_MIN(size, TC_TASK_NAME_SIZE - 1);
		memmove(kept, name, size);
		kept[size] = '\0';
	}
}

const char *tc_import_name_of(const struct tc_import *import, int32_t pid)
{
	return tc_map_get(&import->names, (uint32_t)pid);
}

void tc_import_log_task(struct tc_import *import, const struct tc_task_record *record)
{
	if (!import->task_log.size)
		tc_buf_add_string(&import->task_log, import->clock);
	tc_task_record_encode(record, import->meta.big_endian, &import->task_log);
}

void tc_import_note(struct tc_import *import, const char *format, ...)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	tc_buf_vprintf(&text, format, arguments);
	va_end(arguments);
	if (tc_import_check_memory(import, !text.failed))
		import->failed = tc_metadata_add_text_option(&import->meta, TC_OPTION_IMPORT_NOTE,
							     tc_buf_text(&text), &import->failure);
}

static void describe_pages(struct tc_import *import)
{
	struct tc_buf *page = &import->meta.parts[TC_PART_HEADER_PAGE];
	struct tc_buf *event = &import->meta.parts[TC_PART_HEADER_EVENT];
	const unsigned header = 8U + import->long_size;

	page->size = event->size = 0;
	tc_buf_printf(page,
		      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		      "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
		      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		      "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
		      import->long_size, header, (unsigned)TC_IMPORT_PAGE_SIZE - header);
	tc_buf_printf(event,
		      "# compressed entry header\n\ttype_len    :    %d bits\n"
		      "\ttime_delta  :   %d bits\n\tarray       :   32 bits\n\n"
		      "\tpadding     : type == %d\n\ttime_extend : type == %d\n"
		      "\ttime_stamp : type == %d\n\tdata max type_len  == %d\n",
		      TC_RECORD_TYPE_BITS, TC_RECORD_DELTA_BITS, TC_RECORD_PADDING,
		      TC_RECORD_TIME_EXTEND, TC_RECORD_TIME_STAMP, TC_RECORD_LONGEST_SHORT);
	import->meta.page_size = TC_IMPORT_PAGE_SIZE;
	import->meta.long_size = import->long_size;
}

static void list_names(struct tc_import *import)
{
	struct tc_buf *list = &import->meta.parts[TC_PART_CMDLINES];

	list->size = 0;
	for (size_t i = 0; i < import->names.capacity; i++) {
		const struct tc_map_slot *slot = &import->names.slots[i];

		if (slot->value)
			tc_buf_printf(list, "%" PRIu64 " %.*s\n", slot->key,
				      (int)strcspn(slot->value, "\n"), (const char *)slot->value);
	}
}

static int add_option(struct tc_metadata *meta, uint16_t id, const struct tc_buf *payload,
		      struct tc_error *err)
{
	if (tc_buf_check(payload, err))
		return -1;
	return payload->size ? tc_metadata_add_option(meta, id, payload->data, payload->size, err)
			     : 0;
}

static int by_system(const void *left, const void *right)
{
	const struct tc_format_text *a = left, *b = right;
	const int order = strcmp(a->system, b->system);

	return order ? order : strcmp(tc_buf_text(&a->text), tc_buf_text(&b->text));
}

static int complete_metadata(struct tc_import *import, const struct tc_import_totals *totals,
			     struct tc_error *err)
{
	struct tc_metadata *meta = &import->meta;

	meta->cpus = TC_MAX(TC_MAX(meta->cpus, totals->cpus), 1);
	if (meta->formats.count)
		qsort(meta->formats.items, meta->formats.count, sizeof(*meta->formats.items),
		      by_system);
	describe_pages(import);
	list_names(import);
	for (size_t i = 0; i < TC_PART_COUNT; i++)
		if (tc_buf_check(&meta->parts[i], err))
			return -1;
	if (tc_stand_ins_write(&import->stand_ins, &meta->parts[TC_PART_KALLSYMS], err) ||
	    add_option(meta, TC_OPTION_TASK_LOG, &import->task_log, err))
		return -1;
	return add_option(meta, TC_OPTION_LOSSES, &totals->losses, err);
}

static int write_file(struct tc_import *import, int fd, struct tc_error *err)
{
	const size_t count = import->buffers.count + 1;
	TC_AUTO_FREE struct tc_buffer_info *buffers = tc_allocate(count * sizeof(*buffers), err);
	const struct tc_writer_plan plan = {
		.format = { 7, TC_COMPRESSION_NONE },
		.meta = &import->meta,
		.buffers = buffers,
		.buffer_count = count,
	};
	struct tc_writer *writer;
	int result;

	if (!buffers)
		return -1;
	for (size_t i = 0; i < count; i++)
		buffers[i] = (struct tc_buffer_info){ i ? import->buffers.items[i - 1] : "",
						      import->clock, TC_IMPORT_PAGE_SIZE,
						      import->meta.cpus };
	writer = tc_writer_start(fd, "a temporary file", &plan, err);
	result = !writer || tc_import_pages_write(import->pages, writer, err) ||
		 tc_writer_end(writer, NULL, err);
	tc_writer_free(writer);
	return result ? -1 : 0;
}

int tc_import_finish(struct tc_import *import, struct tc_scratch *out, struct tc_error *err)
{
	struct tc_import_totals totals = { 0 };
	int result;

	if (import->cut_records)
		tc_import_note(import, "%" PRIu64 " events were cut to %" PRIu64 " bytes",
			       import->cut_records, TC_IMPORT_LONGEST_RECORD);
	if (import->stand_ins.count == TC_MOST_STAND_INS)
		tc_import_note(import, "functions after the first %u have no names",
			       TC_MOST_STAND_INS);
	if (!has_pages(import)) {
		*err = import->failure;
		return -1;
	}
	result = tc_import_pages_end(import->pages, &import->buffers, &totals, err) ||
		 complete_metadata(import, &totals, err) ||
		 tc_scratch_reserve(out, totals.bytes, err) || write_file(import, out->fd, err);
	tc_buf_free(&totals.losses);
	return result ? -1 : 0;
}
