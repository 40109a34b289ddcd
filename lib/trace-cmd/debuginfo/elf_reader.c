/* Fills a struct tc_elf through libelf. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/text.h"
#include "debuginfo/elf.h"
#include "debuginfo/libraries.h"

#if TC_HAVE_LIBDW

#define NT_STAPSDT 3
#define HIDDEN_VERSION 0x8000
/* A module's sections start here, so that none has the address of discarded code. */
#define MODULE_BASE 0x10000

static int add_marker(struct tc_elf *elf, struct tc_cursor *note, struct tc_error *err)
{
	const struct tc_elf_section *base = tc_elf_section(elf, ".stapsdt.base");
	struct tc_elf_marker marker = { .address = tc_cursor_integer(note, elf->address_size) };
	const uint64_t linked_base = tc_cursor_integer(note, elf->address_size);
	/* Prelinking moves the code but not the notes. */
	const uint64_t moved = base ? base->address - linked_base : 0;
	struct tc_elf_marker *added;

	marker.address += moved;
	marker.semaphore = tc_cursor_integer(note, elf->address_size);
	marker.semaphore += marker.semaphore ? moved : 0;
	marker.provider = tc_cursor_string(note);
	marker.name = tc_cursor_string(note);
	marker.arguments = tc_cursor_string(note);
	if (note->overrun)
		return 0;
	if (!(added = TC_PUSH(&elf->markers)))
		return tc_fail_memory(err);
	*added = marker;
	return 0;
}

static int read_notes(struct tc_elf *elf, Elf_Data *data, struct tc_error *err)
{
	const char *bytes = data->d_buf;
	size_t at = 0, owner, body;
	GElf_Nhdr note;

	/* libelf has put the headers, but not the bodies, in our byte order. */
	if (!elf->build_id.text[0])
		tc_build_id_from_notes(&elf->build_id, bytes, data->d_size, TC_HOST_BIG_ENDIAN);
	while ((at = tc_libelf.getnote(data, at, &note, &owner, &body))) {
		struct tc_cursor cursor = tc_cursor(bytes + body, note.n_descsz, elf->big_endian);

		if (note.n_type == NT_STAPSDT && note.n_namesz == sizeof("stapsdt") &&
		    memcmp(bytes + owner, "stapsdt", note.n_namesz) == 0 &&
		    add_marker(elf, &cursor, err))
			return -1;
	}
	return 0;
}

/* The rest of the first string in DATA that starts with PREFIX, or NULL. */
static const char *find_string(const Elf_Data *data, const char *prefix)
{
	struct tc_cursor cursor = tc_cursor(data->d_buf, data->d_size, false);

	while (tc_cursor_left(&cursor)) {
		const char *text = tc_cursor_string(&cursor);

		if (text[0] && tc_starts_with(text, prefix))
			return text + strlen(prefix);
	}
	return NULL;
}

static Elf_Data *section_data(const struct tc_elf *elf, size_t index, GElf_Shdr *header)
{
	Elf_Scn *section = tc_libelf.getscn(elf->handle, index);
	Elf_Data *data =
		tc_libelf.getshdr(section, header) ? tc_libelf.getdata(section, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

static uint32_t section_type(const struct tc_elf *elf, size_t index)
{
	GElf_Shdr header;

	return tc_libelf.getshdr(tc_libelf.getscn(elf->handle, index), &header) ? header.sh_type
										: SHT_NULL;
}

static int read_section_contents(struct tc_elf *elf, size_t index, struct tc_error *err)
{
	const char *name = elf->sections.items[index].name;
	GElf_Shdr header;
	Elf_Data *data;

	if (section_type(elf, index) == SHT_NOTE && (data = section_data(elf, index, &header)))
		return read_notes(elf, data, err);
	if (strcmp(name, ".gnu_debuglink") == 0 && (data = section_data(elf, index, &header)))
		elf->debug_link = find_string(data, "");
	if (strcmp(name, ".modinfo") == 0 && (data = section_data(elf, index, &header)))
		elf->module_name = find_string(data, "name=");
	return 0;
}

static int read_sections(struct tc_elf *elf, struct tc_error *err)
{
	uint64_t next_address = MODULE_BASE;
	size_t names = 0, size = 0;
	const uint8_t *file = (const uint8_t *)tc_libelf.rawfile(elf->handle, &size);
	GElf_Shdr header;

	tc_libelf.getshdrstrndx(elf->handle, &names);
	while (tc_libelf.getshdr(tc_libelf.getscn(elf->handle, elf->sections.count), &header)) {
		struct tc_elf_section *section = TC_PUSH(&elf->sections);
		const char *name = tc_libelf.strptr(elf->handle, names, header.sh_name);

		if (!section)
			return tc_fail_memory(err);
		*section =
			(struct tc_elf_section){ name ? name : "", header.sh_addr, header.sh_size,
						 header.sh_size && header.sh_type != SHT_NOBITS,
						 header.sh_flags & SHF_EXECINSTR };
		if (section->has_contents && header.sh_offset < size &&
		    header.sh_size <= size - header.sh_offset)
			section->bytes = file + header.sh_offset;
		if (elf->relocatable && header.sh_flags & SHF_ALLOC && !header.sh_addr) {
			section->address = next_address;
			next_address = (next_address + header.sh_size + 0x100) & ~UINT64_C(0xff);
		}
	}
	for (size_t i = 0; i < elf->sections.count; i++)
		if (read_section_contents(elf, i, err))
			return -1;
	return 0;
}

static int read_segments(struct tc_elf *elf, struct tc_error *err)
{
	GElf_Phdr header;

	for (int i = 0; tc_libelf.getphdr(elf->handle, i, &header); i++) {
		struct tc_elf_segment *segment;

		if (header.p_type != PT_LOAD)
			continue;
		if (!(segment = TC_PUSH(&elf->segments)))
			return tc_fail_memory(err);
		*segment =
			(struct tc_elf_segment){ header.p_vaddr, header.p_offset, header.p_filesz };
	}
	return 0;
}

static int read_file(struct tc_elf *elf, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = open(elf->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	GElf_Ehdr header;

	if (fd < 0 || fstat(fd, &status))
		return tc_fail_errno(err, "cannot open %s", elf->path);
	tc_libelf.version(EV_CURRENT);
	if (S_ISREG(status.st_mode))
		elf->handle = tc_libelf.begin(fd, ELF_C_READ_MMAP, NULL);
	/* Once the whole file is mapped or read, libelf has no more use for the descriptor. */
	if (!tc_libelf.getehdr(elf->handle, &header) || !tc_libelf.rawfile(elf->handle, NULL))
		return tc_fail(err, ENOEXEC, "%s is not an ELF file", elf->path);
	if (header.e_shoff >= (uint64_t)status.st_size)
		return tc_fail(err, ENOEXEC, "%s is cut short: its section table is missing",
			       elf->path);
	elf->machine = header.e_machine;
	elf->address_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	elf->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	elf->relocatable = header.e_type == ET_REL;
	elf->has_fixed_addresses = header.e_type == ET_EXEC;
	return read_segments(elf, err) || read_sections(elf, err) ? -1 : 0;
}

struct tc_elf *tc_elf_open(const char *path, struct tc_error *err)
{
	struct tc_elf *elf = tc_load_libelf(err) ? NULL : tc_allocate(sizeof(*elf), err);

	if (!elf)
		return NULL;
	elf->path = strdup(path);
	if (elf->path ? read_file(elf, err) : tc_fail_memory(err)) {
		tc_elf_close(elf);
		return NULL;
	}
	return elf;
}

void tc_elf_close(struct tc_elf *elf)
{
	if (!elf)
		return;
	tc_symtab_free(&elf->symbols);
	tc_libelf.end(elf->handle);
	free(elf->segments.items);
	free(elf->sections.items);
	free(elf->markers.items);
	free(elf->path);
	free(elf);
}

/* What tells the versions of dynamic symbols. */
struct versions {
	Elf_Data *numbers, *definitions;
	GElf_Shdr definitions_header;
};

/* The version of a symbol that is kept only for old programs, or NULL. */
static const char *old_version(const struct tc_elf *elf, const struct versions *versions, int index)
{
	GElf_Versym number;
	GElf_Verdef definition;
	GElf_Verdaux name;

	if (!tc_libelf.getversym(versions->numbers, index, &number) || !(number & HIDDEN_VERSION))
		return NULL;
	for (uint64_t at = 0;
	     at < INT32_MAX && tc_libelf.getverdef(versions->definitions, (int)at, &definition);
	     at += definition.vd_next ? definition.vd_next : INT32_MAX)
		if (definition.vd_ndx == (number & ~HIDDEN_VERSION) &&
		    tc_libelf.getverdaux(versions->definitions, (int)(at + definition.vd_aux),
					 &name))
			return tc_libelf.strptr(elf->handle, versions->definitions_header.sh_link,
						name.vda_name);
	return NULL;
}

static int add_symbol(struct tc_symtab *table, const struct tc_elf *source, const GElf_Sym *raw,
		      const char *name, const char *version, struct tc_error *err)
{
	const int type = GELF_ST_TYPE(raw->st_info);
	struct tc_symtab_entry *symbol = TC_PUSH(&table->entries);
	char **versioned;

	if (!symbol)
		return tc_fail_memory(err);
	*symbol = (struct tc_symtab_entry){
		.address = raw->st_value,
		.size = raw->st_size,
		.name = name,
		.function = type == STT_FUNC || type == STT_GNU_IFUNC,
		.global = GELF_ST_BIND(raw->st_info) != STB_LOCAL,
		.weak = GELF_ST_BIND(raw->st_info) == STB_WEAK,
		.indirect = type == STT_GNU_IFUNC,
	};
	if (source->relocatable)
		symbol->address += source->sections.items[raw->st_shndx].address;
	if (source->machine == EM_ARM && symbol->function)
		symbol->address &= ~UINT64_C(1); /* the Thumb bit */
	if (source->machine == EM_PPC64 && symbol->function)
		symbol->local_entry = (uint8_t)PPC64_LOCAL_ENTRY_OFFSET(raw->st_other);
	if (!version)
		return 0;
	if (!(versioned = TC_PUSH(&table->texts)) ||
	    asprintf(versioned, "%s@%s", name, version) < 0)
		return tc_fail_memory(err);
	symbol->name = *versioned;
	return 0;
}

static bool names_a_place(const struct tc_elf *elf, const GElf_Sym *symbol)
{
	const int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < elf->sections.count &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT ||
		(type == STT_NOTYPE && GELF_ST_BIND(symbol->st_info) != STB_LOCAL));
}

static int read_symbol_section(struct tc_symtab *table, const struct tc_elf *source, size_t index,
			       const struct versions *versions, struct tc_error *err)
{
	GElf_Shdr header;
	Elf_Data *data = section_data(source, index, &header);
	GElf_Sym raw;

	for (int i = 0; data && tc_libelf.getsym(data, i, &raw); i++) {
		const char *name = tc_libelf.strptr(source->handle, header.sh_link, raw.st_name);

		if (name && name[0] && names_a_place(source, &raw) &&
		    add_symbol(table, source, &raw, name,
			       versions ? old_version(source, versions, i) : NULL, err))
			return -1;
	}
	return 0;
}

int tc_elf_read_symbols(struct tc_elf *elf, const struct tc_elf *source, struct tc_error *err)
{
	struct versions versions = { 0 };
	size_t full = 0, dynamic = 0;
	GElf_Shdr header;

	for (size_t i = 0; i < source->sections.count; i++) {
		const uint32_t type = section_type(source, i);

		if (type == SHT_SYMTAB)
			full = i;
		else if (type == SHT_DYNSYM)
			dynamic = i;
		else if (type == SHT_GNU_versym)
			versions.numbers = section_data(source, i, &header);
		else if (type == SHT_GNU_verdef)
			versions.definitions =
				section_data(source, i, &versions.definitions_header);
	}
	elf->symbols.sorted = false;
	if (full && read_symbol_section(&elf->symbols, source, full, NULL, err))
		return -1;
	return dynamic ? read_symbol_section(&elf->symbols, source, dynamic, &versions, err) : 0;
}

#else

struct tc_elf *tc_elf_open(const char *path TC_UNUSED, struct tc_error *err)
{
	tc_load_libelf(err);
	return NULL;
}

void tc_elf_close(struct tc_elf *elf TC_UNUSED)
{
}

int tc_elf_read_symbols(struct tc_elf *elf TC_UNUSED, const struct tc_elf *source TC_UNUSED,
			struct tc_error *err)
{
	return tc_load_libelf(err);
}

#endif
