#include "import/perf/names.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/hash.h"
#include "base/text.h"
#include "debuginfo/libraries.h"
#include "debuginfo/locate.h"

#define BUILD_ID_BYTES 20
#define MISC_MMAP_BUILD_ID (1U << 14)
#define MISC_BUILD_ID_SIZE (1U << 15)
#define KERNEL_PATH "[kernel.kallsyms]"
#define MOST_OPEN 2048
#define MOST_MAPPINGS (1U << 24)
#define MOST_MAPPINGS_OF_A_PROCESS (1U << 18)
#define MISSING_LISTED 3

struct program {
	struct tc_build_id build_id;
	uint64_t inode;
	bool has_code, tried;
	struct tc_elf *elf, *debug;
	struct tc_map places; /* by offset */
};

struct process {
	struct tc_space space;
	long threads;
};

struct known_place {
	struct tc_perf_place place;
	char *demangled;
};

static struct tc_build_id build_id_of(const uint8_t *bytes, size_t size)
{
	struct tc_build_id id = { "" };

	for (size_t i = 0; bytes && i < TC_MIN(size, BUILD_ID_BYTES); i++)
		snprintf(id.text + 2 * i, 3, "%02x", bytes[i]);
	return id;
}

bool tc_perf_mapping_parse(const struct tc_perf_record *record, struct tc_perf_mapping *mapping)
{
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct tc_cursor body = record->body;

	*mapping = (struct tc_perf_mapping){ .executable =
						     !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
					     .of_kernel = mode == PERF_RECORD_MISC_KERNEL };
	mapping->pid = (int32_t)tc_cursor_u32(&body);
	mapping->tid = (int32_t)tc_cursor_u32(&body);
	mapping->start = tc_cursor_u64(&body);
	mapping->size = tc_cursor_u64(&body);
	mapping->offset = tc_cursor_u64(&body);
	if (record->type == PERF_RECORD_MMAP2 && record->misc & MISC_MMAP_BUILD_ID) {
		const uint8_t size = tc_cursor_u8(&body);

		tc_cursor_bytes(&body, 3);
		mapping->build_id = build_id_of(tc_cursor_bytes(&body, BUILD_ID_BYTES), size);
	} else if (record->type == PERF_RECORD_MMAP2) {
		tc_cursor_u64(&body);
		mapping->inode = tc_cursor_u64(&body);
		tc_cursor_u64(&body);
	}
	if (record->type == PERF_RECORD_MMAP2)
		tc_cursor_u64(&body);
	mapping->path = tc_cursor_string(&body);
	mapping->size = TC_MIN(mapping->size, UINT64_MAX - mapping->start);
	return !body.overrun && mode != PERF_RECORD_MISC_GUEST_KERNEL &&
	       mode != PERF_RECORD_MISC_GUEST_USER;
}

/* An entry of the table of build ids. Lends its path. */
static const char *parse_entry(const struct tc_perf_record *record, struct tc_build_id *id)
{
	struct tc_cursor body = record->body;
	const uint8_t *bytes;

	tc_cursor_u32(&body);
	bytes = tc_cursor_bytes(&body, BUILD_ID_BYTES + 4);
	*id = build_id_of(bytes, bytes && record->misc & MISC_BUILD_ID_SIZE ? bytes[BUILD_ID_BYTES]
									    : BUILD_ID_BYTES);
	return tc_cursor_string(&body);
}

void tc_perf_names_start(struct tc_perf_names *names, struct tc_import *import,
			 const struct tc_perf_file *file)
{
	names->import = import;
	names->file = file;
	for (size_t i = 0; i < file->build_ids.count; i++) {
		struct tc_perf_record *record = &file->build_ids.items[i];
		const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
		struct tc_build_id id;
		const char *path = parse_entry(record, &id);

		if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER)
			tc_import_check_memory(import,
					       tc_map_put(&names->build_ids,
							  tc_hash(0, path, strlen(path)), record));
	}
}

struct tc_build_id tc_perf_build_id(const struct tc_perf_names *names, const char *path)
{
	const struct tc_perf_record *record =
		tc_map_get(&names->build_ids, tc_hash(0, path, strlen(path)));
	struct tc_build_id id;

	return record && strcmp(parse_entry(record, &id), path) == 0 ? id
								     : (struct tc_build_id){ "" };
}

static void free_place(void *known)
{
	free(((struct known_place *)known)->demangled);
	free(known);
}

static void free_program(void *item)
{
	struct program *program = item;

	tc_map_free(&program->places, free_place);
	tc_elf_close(program->elf);
	tc_elf_close(program->debug);
	free(program);
}

static void free_process(void *process)
{
	if (process)
		tc_space_free(&((struct process *)process)->space);
	free(process);
}

void tc_perf_names_free(struct tc_perf_names *names)
{
	tc_map_free(&names->build_ids, NULL);
	tc_map_free(&names->programs, free_program);
	tc_map_free(&names->processes, free_process);
	tc_map_free(&names->kernel_places, free);
	tc_space_free(&names->kernel_space);
	tc_objects_free(&names->objects);
	tc_strings_free(&names->missing);
	tc_symbols_free(names->kernel_symbols);
	tc_buf_free(&names->kallsyms);
}

static struct process *process_of(struct tc_perf_names *names, int32_t pid)
{
	struct process *process = tc_map_obtain(&names->processes, (uint32_t)pid, sizeof(*process));

	return tc_import_check_memory(names->import, process) ? process : NULL;
}

static bool count_mappings(struct tc_perf_names *names, const struct tc_space *space, size_t before)
{
	struct tc_error err;

	names->mapping_count += space->mappings.count - before;
	if (names->mapping_count <= MOST_MAPPINGS &&
	    space->mappings.count <= MOST_MAPPINGS_OF_A_PROCESS)
		return true;
	tc_error_set(&err, E2BIG, "it has more than %u mappings at once, or %u in one process",
		     MOST_MAPPINGS, MOST_MAPPINGS_OF_A_PROCESS);
	tc_import_fail(names->import, &err);
	return false;
}

void tc_perf_names_map(struct tc_perf_names *names, const struct tc_perf_mapping *given)
{
	const struct tc_build_id *id = &given->build_id;
	const bool is_file = *given->path == '/' && !tc_starts_with(given->path, TC_ANONYMOUS);
	const struct tc_mapping mapping = {
		.start = given->start,
		.end = given->start + given->size,
		/* Memory without a file has no offsets, and goes by its addresses. */
		.offset = is_file || strcmp(given->path, "[vdso]") == 0 ? given->offset
									: given->start,
		.executable = given->executable,
		.object = tc_objects_obtain(&names->objects, given->path,
					    tc_hash(given->inode, id->text, strlen(id->text))),
	};
	struct process *process = given->of_kernel ? NULL : process_of(names, given->pid);
	struct tc_space *space = process ? &process->space : &names->kernel_space;
	struct program *program =
		mapping.object ? tc_map_obtain(&names->programs, (uintptr_t)mapping.object,
					       sizeof(*program))
			       : NULL;
	const size_t before = space->mappings.count;

	if (given->of_kernel && tc_starts_with(given->path, KERNEL_PATH)) {
		names->kernel = *given;
		if (!*id->text)
			names->kernel.build_id = tc_perf_build_id(names, KERNEL_PATH);
	}
	if (!tc_import_check_memory(names->import,
				    program && (!given->size || tc_space_map(space, &mapping))))
		return;
	count_mappings(names, space, before);
	program->build_id = *id->text ? *id : tc_perf_build_id(names, given->path);
	program->inode = given->inode;
	program->has_code |= given->executable;
}

void tc_perf_names_fork(struct tc_perf_names *names, int32_t pid, int32_t parent_pid)
{
	struct process *process = process_of(names, pid);
	const struct process *parent = tc_map_get(&names->processes, (uint32_t)parent_pid);

	if (!process)
		return;
	if (pid == parent_pid) {
		process->threads++;
		return;
	}
	names->mapping_count -= process->space.mappings.count;
	tc_space_free(&process->space);
	*process = (struct process){ 0 };
	if (parent && parent_pid >= 0 &&
	    tc_import_check_memory(names->import, tc_space_copy(&process->space, &parent->space)))
		count_mappings(names, &process->space, 0);
}

/* `threads` counts those beside the first. */
void tc_perf_names_exit(struct tc_perf_names *names, int32_t pid)
{
	struct process *process = tc_map_get(&names->processes, (uint32_t)pid);

	if (process && --process->threads < 0) {
		names->mapping_count -= process->space.mappings.count;
		free_process(tc_map_remove(&names->processes, (uint32_t)pid));
	}
}

bool tc_perf_cached_file(const struct tc_build_id *id, const char *file, struct tc_buf *path)
{
	const char *home = secure_getenv("HOME");

	path->size = 0;
	if (!home || !*id->text)
		return false;
	tc_buf_printf(path, "%s/.debug/.build-id/%.2s/%s/%s", home, id->text, id->text + 2, file);
	return !path->failed;
}

bool tc_perf_is_of_this_machine(const struct tc_perf_file *file)
{
	struct utsname machine;

	return uname(&machine) == 0 &&
	       strcmp(machine.nodename, tc_perf_text(file, TC_PERF_HOSTNAME)) == 0 &&
	       strcmp(machine.release, tc_perf_text(file, TC_PERF_RELEASE)) == 0;
}

/* An old perf pads a short build id with zeros. */
static bool is_same_build(const char *recorded, const char *found)
{
	const size_t size = strlen(found);

	return size && strncmp(recorded, found, size) == 0 &&
	       !recorded[size + strspn(recorded + size, "0")];
}

/* Without a build id, it must be this machine's same inode, unchanged since the recording. */
static struct tc_elf *open_if_same(const struct tc_perf_names *names, const struct program *program,
				   const char *path)
{
	const char *id = program->build_id.text;
	struct tc_error ignored;
	struct stat status;
	struct tc_elf *elf;

	/* The kernel's own files claim no size, and some of them lose what is read. */
	if (*path != '/' || stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return NULL;
	if (!*id && (status.st_ino != program->inode || status.st_ctime > names->file->written ||
		     !tc_perf_is_of_this_machine(names->file)))
		return NULL;
	elf = tc_elf_open(path, &ignored);
	if (!elf || !*id || is_same_build(id, elf->build_id.text))
		return elf;
	tc_elf_close(elf);
	return NULL;
}

static void open_program(struct tc_perf_names *names, struct program *program, const char *path)
{
	const struct tc_debug_search search = { .local_only = true };
	TC_AUTO_BUF struct tc_buf cached = { 0 };
	struct tc_error err;

	program->tried = true;
	if (names->open_count < MOST_OPEN && !(program->elf = open_if_same(names, program, path)) &&
	    tc_perf_cached_file(&program->build_id, *path == '/' ? "elf" : "vdso", &cached))
		program->elf = open_if_same(names, program, tc_buf_text(&cached));
	if (!program->elf) {
		if (*path == '/' && !tc_starts_with(path, TC_ANONYMOUS) &&
		    tc_strings_add(&names->missing, path, &err))
			tc_import_fail(names->import, &err);
		return;
	}
	names->open_count++;
	tc_elf_read_symbols(program->elf, program->elf, &err);
	if (!tc_elf_section(program->elf, ".symtab")) {
		program->debug = tc_find_debug_file(program->elf, &search);
		if (!program->debug && tc_perf_cached_file(&program->build_id, "debug", &cached))
			program->debug = open_if_same(names, program, tc_buf_text(&cached));
		if (program->debug)
			tc_elf_read_symbols(program->elf, program->debug, &err);
	}
	tc_symtab_sort(&program->elf->symbols);
}

static void name_place(struct tc_perf_names *names, const struct program *program,
		       struct known_place *known)
{
	struct tc_perf_place *place = &known->place;
	const char *slash = strrchr(place->object, '/'),
		   *object = slash ? slash + 1 : place->object;
	const struct tc_symtab_entry *symbol = NULL;
	struct tc_named_place frame;
	char unnamed[320];
	uint64_t address;

	if (program->elf && tc_elf_offset_to_address(program->elf, place->offset, &address))
		symbol = tc_symtab_at(&program->elf->symbols, address);
	if (symbol) {
		known->demangled = tc_demangle(symbol->name);
		place->symbol = known->demangled ? known->demangled : symbol->name;
		place->offset = address - symbol->address;
		frame = (struct tc_named_place){ place->symbol,		object,
						 strlen(place->symbol), strlen(object),
						 place->offset,		symbol->size };
	} else {
		snprintf(unnamed, sizeof(unnamed), "%.255s+0x%" PRIx64, object, place->offset);
		frame = (struct tc_named_place){ unnamed, .name_size = strlen(unnamed) };
	}
	if (place->executable)
		place->frame = tc_stand_in(&names->import->stand_ins, &frame);
}

/* A walk without frame pointers finds any number, which must not get a kernel function's name. */
static uint64_t unmapped_frame(struct tc_perf_names *names, uint64_t address)
{
	struct tc_symbol symbol;
	char text[24];

	if (!tc_is_stand_in(address) && !tc_symbols_find(names->kernel_symbols, address, &symbol))
		return address;
	snprintf(text, sizeof(text), "0x%" PRIx64, address);
	return tc_stand_in(&names->import->stand_ins,
			   &(struct tc_named_place){ text, .name_size = strlen(text) });
}

struct tc_perf_place tc_perf_user_place(struct tc_perf_names *names, int32_t pid, uint64_t address)
{
	const struct process *process = tc_map_get(&names->processes, (uint32_t)pid);
	const struct tc_mapping *mapping = process ? tc_space_find(&process->space, address) : NULL;
	struct program *program =
		mapping ? tc_map_get(&names->programs, (uintptr_t)mapping->object) : NULL;
	struct tc_perf_place place = { "", "", address, address, address };
	struct known_place *known;

	if (!program) {
		place.frame = unmapped_frame(names, address);
		return place;
	}
	place.object = mapping->object->path;
	place.offset = place.object_offset = tc_mapping_offset(mapping, address);
	place.executable = mapping->executable;
	if (!program->has_code)
		return place;
	if (!program->tried)
		open_program(names, program, place.object);
	known = tc_map_obtain(&program->places, place.offset << 1 | place.executable,
			      sizeof(*known));
	if (!tc_import_check_memory(names->import, known))
		return place;
	if (!known->place.symbol) {
		known->place = place;
		known->place.frame = 0;
		name_place(names, program, known);
	}
	place = known->place;
	place.frame = place.frame ? place.frame : address;
	return place;
}

void tc_perf_names_end(struct tc_perf_names *names)
{
	struct tc_buf *kallsyms = &names->import->meta.parts[TC_PART_KALLSYMS];
	struct tc_strings *missing = &names->missing;
	TC_AUTO_BUF struct tc_buf list = { 0 };

	tc_strings_sort_unique(missing);
	for (size_t i = 0; i < TC_MIN(missing->count, MISSING_LISTED); i++)
		tc_buf_printf(&list, "%s%.200s", i ? ", " : "", missing->items[i]);
	if (missing->count > MISSING_LISTED)
		tc_buf_printf(&list, " and %zu more", missing->count - MISSING_LISTED);
	if (missing->count)
		tc_import_note(
			names->import,
			"addresses have no names in %s: no file here was known to be the one "
			"recorded ('perf archive' brings them along)",
			tc_buf_text(&list));
	if (names->met_kernel && !names->kernel_symbols)
		tc_import_note(names->import,
			       "the kernel's addresses have no names: --kallsyms takes "
			       "a copy of the traced machine's /proc/kallsyms");
	kallsyms->size = 0;
	if (names->kernel_symbols) {
		tc_buf_add(kallsyms, names->kallsyms.data, names->kallsyms.size);
		tc_buf_add_char(kallsyms, '\n');
	}
}
