#include "synthetic/notes.h"

#include "event/format.h"
#include "ring/builder.h"

/* Far above the kernel's own ids, and still positive for readers that keep them in a short. */
#define FIRST_ID 0x7f00
/* What a page needs beside its one record: headers, a time stamp and a count of lost events. */
#define PAGE_OVERHEAD 64

enum type {
	SIGNED,
	HEX,
	FLAG,
	LETTER,
	TEXT
};

static const struct {
	const char *declaration, *conversion;
	uint32_t size;
} types[] = {
	[SIGNED] = { "int", "%d", 4 },
	[HEX] = { "unsigned long long", "0x%llx", 8 },
	[FLAG] = { "unsigned char", "%u", 1 },
	[LETTER] = { "char", "%c", 1 },
	[TEXT] = { "__data_loc char[]", "%s", 4 },
};

struct field {
	const char *name;
	enum type type;
};

static const struct {
	const char *name;
	struct field fields[12];
} kinds[TC_NOTE_KINDS] = {
	[TC_NOTE_SELECTION] = { "selection", { { "calls", TEXT }, { "cpus", TEXT } } },
	[TC_NOTE_SURVEY] = { "survey",
			     { { "done", FLAG }, { "inherit", FLAG }, { "resumed", FLAG } } },
	[TC_NOTE_TASK] = { "task",
			   { { "tgid", SIGNED },
			     { "comm", TEXT },
			     { "bits", FLAG },
			     { "role", FLAG },
			     { "files_of", SIGNED },
			     { "folder_of", SIGNED } } },
	[TC_NOTE_DESCRIPTOR] = { "descriptor",
				 { { "fd", SIGNED },
				   { "path", TEXT },
				   { "close_on_exec", FLAG } } },
	[TC_NOTE_MAPPING] = { "mapping",
			      { { "start", HEX },
				{ "size", HEX },
				{ "offset", HEX },
				{ "executable", FLAG },
				{ "path", TEXT } } },
	[TC_NOTE_FAULT] = { "fault",
			    { { "major", FLAG },
			      { "kernel", FLAG },
			      { "ip", HEX },
			      { "code", TEXT },
			      { "code_offset", HEX },
			      { "address", HEX },
			      { "kind", LETTER },
			      { "object", TEXT },
			      { "offset", HEX },
			      { "data", TEXT },
			      { "data_offset", HEX } } },
	[TC_NOTE_GAP] = { "gap", { { "lost", SIGNED } } },
	[TC_NOTE_LOOKUP] = { "lookup", { { "fd", SIGNED } } },
};

/* The page that one CPU's notes are going into. */
struct cpu_page {
	struct tc_page_builder builder;
	uint8_t *page;
	uint64_t time;
};

struct tc_notes {
	struct tc_page_layout layout;
	tc_notes_output *output;
	void *context;
	struct tc_buf record;
	bool failed;
	struct tc_error failure;
	uint32_t cpus;
	struct cpu_page pages[];
};

/* The offset of a field that follows END. */
static uint32_t place(uint32_t end, const struct field *field)
{
	const uint32_t size = types[field->type].size;

	return (end + size - 1) / size * size;
}

static void describe_kind(enum tc_note_kind kind, struct tc_buf *out)
{
	const struct field *fields = kinds[kind].fields;
	uint32_t end = TC_COMMON_SIZE;

	tc_buf_printf(out,
		      "name: %s\nID: %d\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		      kinds[kind].name, FIRST_ID + kind);
	for (const struct field *field = fields; field->name; field++) {
		tc_buf_printf(out, "\tfield:%s %s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
			      types[field->type].declaration, field->name, place(end, field),
			      types[field->type].size, field->type == SIGNED);
		end = place(end, field) + types[field->type].size;
	}
	tc_buf_add_text(out, "\nprint fmt: \"");
	for (const struct field *field = fields; field->name; field++)
		tc_buf_printf(out, "%s%s=%s", field == fields ? "" : " ", field->name,
			      types[field->type].conversion);
	tc_buf_add_char(out, '"');
	for (const struct field *field = fields; field->name; field++)
		tc_buf_printf(out, field->type == TEXT ? ", __get_str(%s)" : ", REC->%s",
			      field->name);
	tc_buf_add_char(out, '\n');
}

int tc_notes_describe(struct tc_metadata *meta, struct tc_error *err)
{
	if (tc_metadata_has_system(meta, TC_NOTES_SYSTEM))
		return 0;
	for (enum tc_note_kind kind = 0; kind < TC_NOTE_KINDS; kind++) {
		TC_AUTO_BUF struct tc_buf text = { 0 };

		describe_kind(kind, &text);
		if (tc_buf_check(&text, err) ||
		    tc_metadata_add_format(meta, TC_NOTES_SYSTEM, text.data, text.size, err))
			return -1;
	}
	return 0;
}

struct tc_notes *tc_notes_new(const struct tc_buffer_info *buffer, uint8_t kernel_long_size,
			      tc_notes_output *output, void *context, struct tc_error *err)
{
	struct tc_notes *notes =
		tc_allocate(sizeof(*notes) + buffer->cpus * sizeof(*notes->pages), err);

	if (!notes)
		return NULL;
	notes->layout =
		(struct tc_page_layout){ buffer->page_size, kernel_long_size, TC_HOST_BIG_ENDIAN };
	notes->output = output;
	notes->context = context;
	for (; notes->cpus < buffer->cpus; notes->cpus++) {
		struct cpu_page *current = &notes->pages[notes->cpus];

		current->page = tc_allocate(buffer->page_size, err);
		if (!current->page) {
			tc_notes_free(notes);
			return NULL;
		}
		tc_page_builder_start(&current->builder, &notes->layout, current->page, 0);
	}
	return notes;
}

void tc_notes_free(struct tc_notes *notes)
{
	if (!notes)
		return;
	for (uint32_t cpu = 0; cpu < notes->cpus; cpu++)
		free(notes->pages[cpu].page);
	tc_buf_free(&notes->record);
	free(notes);
}

static void turn_page(struct tc_notes *notes, uint32_t cpu, int64_t lost)
{
	struct cpu_page *current = &notes->pages[cpu];

	if (current->builder.events && !notes->failed) {
		tc_page_builder_end(&current->builder);
		notes->failed =
			notes->output(notes->context, cpu, current->page, &notes->failure) != 0;
	}
	tc_page_builder_start(&current->builder, &notes->layout, current->page, lost);
}

size_t tc_notes_largest_record(const struct tc_notes *notes)
{
	return TC_MIN(notes->layout.page_size, UINT16_MAX) - PAGE_OVERHEAD;
}

static void encode(struct tc_notes *notes, const struct tc_note *note)
{
	const size_t most = tc_notes_largest_record(notes);
	const struct field *fields = kinds[note->kind].fields;
	struct tc_buf *record = &notes->record;
	uint32_t end = TC_COMMON_SIZE;

	for (const struct field *field = fields; field->name; field++)
		end = place(end, field) + types[field->type].size;
	record->size = 0;
	tc_buf_add_integer(record, FIRST_ID + note->kind, 2, TC_HOST_BIG_ENDIAN);
	tc_buf_fill(record, 0, 2);
	tc_buf_add_integer(record, (uint32_t)note->tid, 4, TC_HOST_BIG_ENDIAN);
	tc_buf_fill(record, 0, end - TC_COMMON_SIZE);
	end = TC_COMMON_SIZE;
	for (size_t i = 0; fields[i].name && !record->failed; i++) {
		const uint32_t offset = place(end, &fields[i]), size = types[fields[i].type].size;
		uint64_t value = note->values[i].number;

		if (fields[i].type == TEXT) {
			const char *text = note->values[i].text ? note->values[i].text : "";
			const size_t length = strnlen(text, most - TC_MIN(most, record->size));

			value = (length + 1) << 16 | record->size;
			tc_buf_add(record, text, length);
			tc_buf_add_char(record, '\0');
		}
		tc_store(record->data + offset, size, TC_HOST_BIG_ENDIAN, value);
		end = offset + size;
	}
}

void tc_notes_add(struct tc_notes *notes, const struct tc_note *note)
{
	encode(notes, note);
	tc_notes_add_record(notes, note->cpu, note->time, &notes->record);
}

void tc_notes_add_record(struct tc_notes *notes, uint32_t given_cpu, uint64_t time,
			 const struct tc_buf *record)
{
	const uint32_t cpu = TC_MIN(given_cpu, notes->cpus - 1);
	struct cpu_page *current = &notes->pages[cpu];

	notes->record.failed |= record->failed;
	current->time = TC_MAX(current->time, time);
	if (record->failed || tc_page_builder_add(&current->builder, current->time, record->data,
						  (uint32_t)record->size))
		return;
	turn_page(notes, cpu, 0);
	tc_page_builder_add(&current->builder, current->time, record->data, (uint32_t)record->size);
}

void tc_notes_lose(struct tc_notes *notes, uint32_t cpu, uint64_t time, int64_t count)
{
	/* A mark is only read on a page that has an event. */
	const struct tc_note gap = { TC_NOTE_GAP, cpu, time, 0, { { (uint64_t)count } } };

	turn_page(notes, TC_MIN(cpu, notes->cpus - 1), count);
	tc_notes_add(notes, &gap);
}

int tc_notes_flush(struct tc_notes *notes, struct tc_error *err)
{
	for (uint32_t cpu = 0; cpu < notes->cpus; cpu++)
		if (notes->pages[cpu].builder.events)
			turn_page(notes, cpu, 0);
	if (!notes->failed)
		return tc_buf_check(&notes->record, err);
	*err = notes->failure;
	return -1;
}
