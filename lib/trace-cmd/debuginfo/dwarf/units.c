/* Opening a file's DWARF, and finding its compilation units. */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "debuginfo/dwarf/internal.h"

#define RELEASE_STEP (4 * TC_MIB)

static int give_file(Dwfl_Module *module TC_UNUSED, void **context TC_UNUSED, const char *path,
		     Dwarf_Addr base TC_UNUSED, char **file_name, Elf **elf TC_UNUSED)
{
	*file_name = strdup(path);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static int give_no_other_file(Dwfl_Module *module TC_UNUSED, void **context TC_UNUSED,
			      const char *path TC_UNUSED, Dwarf_Addr base TC_UNUSED,
			      const char *file TC_UNUSED, const char *link TC_UNUSED,
			      GElf_Word crc TC_UNUSED, char **file_name TC_UNUSED)
{
	return -1;
}

static int give_section_address(Dwfl_Module *module TC_UNUSED, void **context,
				const char *path TC_UNUSED, Dwarf_Addr base TC_UNUSED,
				const char *name TC_UNUSED, GElf_Word index,
				const GElf_Shdr *header TC_UNUSED, Dwarf_Addr *address)
{
	const struct tc_elf *elf = ((const struct tc_dwarf *)*context)->debug;

	*address = index < elf->sections.count ? elf->sections.items[index].address : 0;
	return 0;
}

/* The DWARF of a kernel module is right only once its relocations are applied. */
static void open_relocated(struct tc_dwarf *dwarf)
{
	static const Dwfl_Callbacks callbacks = { give_file, give_no_other_file,
						  give_section_address };
	Dwfl_Module *module;
	Dwarf_Addr bias;
	void **context;

	dwarf->relocator = tc_dw.dwfl_begin(&callbacks);
	if (!dwarf->relocator || !(module = tc_dw.dwfl_report_module(
					   dwarf->relocator, dwarf->debug->path, 0, UINT32_MAX)))
		return;
	tc_dw.dwfl_report_end(dwarf->relocator, NULL, NULL);
	tc_dw.dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
	*context = dwarf;
	dwarf->handle = tc_dw.dwfl_module_getdwarf(module, &bias);
}

struct tc_dwarf *tc_dwarf_open(const struct tc_elf *debug, const struct tc_elf *code,
			       struct tc_error *err)
{
	struct tc_dwarf *dwarf = tc_load_libdw(err) ? NULL : tc_allocate(sizeof(*dwarf), err);

	if (!dwarf)
		return NULL;
	dwarf->debug = debug;
	dwarf->code = code;
	if (debug->relocatable)
		open_relocated(dwarf);
	else
		dwarf->handle = tc_dw.begin_elf(debug->handle, DWARF_C_READ, NULL);
	if (!dwarf->handle) {
		tc_error_set(err, EINVAL, "cannot read the DWARF of %s: %s", debug->path,
			     debug->relocatable ? tc_dw.dwfl_errmsg(-1) : tc_dw.errmsg(-1));
		tc_dwarf_close(dwarf);
		return NULL;
	}
	if (!code->relocatable)
		dwarf->unwind_table = tc_dw.getcfi_elf(code->handle);
	return dwarf;
}

void tc_dwarf_close(struct tc_dwarf *dwarf)
{
	tc_map_free(&dwarf->units, tc_unit_free);
	free(dwarf->index.items);
	tc_strings_free(&dwarf->absent_globals);
	tc_dw.cfi_end(dwarf->unwind_table);
	if (dwarf->relocator)
		tc_dw.dwfl_end(dwarf->relocator);
	else
		tc_dw.end(dwarf->handle);
	free(dwarf);
}

/* The section as libdw sees it, uncompressed and relocated, or NULL. */
const Elf_Data *tc_dwarf_section(const struct tc_dwarf *dwarf, const char *name)
{
	const struct tc_elf_section *section = tc_elf_section(dwarf->debug, name);
	const Elf_Data *data;

	if (!section)
		return NULL;
	data = tc_libelf.getdata(tc_libelf.getscn(tc_dw.getelf(dwarf->handle),
						  (size_t)(section - dwarf->debug->sections.items)),
				 NULL);
	return data && data->d_buf ? data : NULL;
}

/* A kernel's DWARF is hundreds of megabytes: pages that were only passed over need not stay. */
void tc_dwarf_release(const struct tc_dwarf *dwarf, const void *bytes, size_t size)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t file_size;
	char *file = tc_libelf.rawfile(dwarf->debug->handle, &file_size);
	const size_t offset = (uintptr_t)bytes - (uintptr_t)file;

	/* A file that could not be mapped lies in the heap, at no page's start. */
	if ((uintptr_t)file % page == 0 && offset < file_size && size <= file_size - offset)
		madvise(file + offset / page * page, size / page * page, MADV_DONTNEED);
}

static bool index_next_unit(struct tc_dwarf *dwarf)
{
	const struct tc_unit_entry *last =
		dwarf->index.count ? &dwarf->index.items[dwarf->index.count - 1] : NULL;
	struct tc_unit_entry *entry;
	const Elf_Data *info;
	Dwarf_Half version;
	uint8_t unit_type;
	Dwarf_Die die;
	Dwarf_CU *cu;

	/* DWARF 4 keeps its type units in a section of their own, which comes last. */
	if (tc_dw.get_units(dwarf->handle, last ? last->cu : NULL, &cu, &version, &unit_type, &die,
			    NULL) ||
	    !die.addr || (version < 5 && unit_type == DW_UT_type) ||
	    !(entry = TC_PUSH(&dwarf->index)))
		return false;
	*entry = (struct tc_unit_entry){ tc_dw.dieoffset(&die) - tc_dw.cuoffset(&die), cu };
	if (entry->offset > dwarf->released + RELEASE_STEP &&
	    (info = tc_dwarf_section(dwarf, ".debug_info"))) {
		tc_dwarf_release(dwarf, (const char *)info->d_buf + dwarf->released,
				 (size_t)(entry->offset - dwarf->released));
		dwarf->released = entry->offset;
	}
	return true;
}

/* Of a unit that was split into a .dwo file, this gives the part that is there. */
bool tc_dwarf_unit_die(struct tc_dwarf *dwarf, size_t index, Dwarf_Die *die)
{
	uint8_t unit_type;
	Dwarf_Die split;

	while (index >= dwarf->index.count)
		if (!index_next_unit(dwarf))
			return false;
	if (tc_dw.cu_info(dwarf->index.items[index].cu, NULL, &unit_type, die, &split, NULL, NULL,
			  NULL))
		return false;
	if (unit_type == DW_UT_skeleton && split.addr)
		*die = split;
	return true;
}

/* The unit with that byte of .debug_info. END becomes the offset of the next. */
bool tc_dwarf_unit_holding(struct tc_dwarf *dwarf, uint64_t offset, Dwarf_Die *die, uint64_t *end)
{
	size_t next;

	while ((!dwarf->index.count ||
		dwarf->index.items[dwarf->index.count - 1].offset <= offset) &&
	       index_next_unit(dwarf))
		;
	for (next = dwarf->index.count; next && dwarf->index.items[next - 1].offset > offset;
	     next--)
		;
	*end = next < dwarf->index.count ? dwarf->index.items[next].offset : UINT64_MAX;
	return next && tc_dwarf_unit_die(dwarf, next - 1, die);
}

/* libdw's own reader of this table touches every unit, and so most pages of a kernel's DWARF. */
static bool look_up_address(const struct tc_dwarf *dwarf, uint64_t address, uint64_t *unit_offset)
{
	const Elf_Data *data = tc_dwarf_section(dwarf, ".debug_aranges");
	const size_t word = dwarf->debug->address_size;
	struct tc_cursor all = tc_cursor(data ? data->d_buf : NULL, data ? data->d_size : 0,
					 dwarf->debug->big_endian);

	while (tc_cursor_left(&all)) {
		const uint32_t size = tc_cursor_u32(&all);
		const void *bytes = tc_cursor_bytes(&all, size);
		struct tc_cursor set = tc_cursor(bytes, bytes ? size : 0, all.big_endian);

		tc_cursor_u16(&set); /* the version */
		*unit_offset = tc_cursor_u32(&set);
		tc_cursor_bytes(&set, 6); /* two sizes, and padding */
		while (tc_cursor_left(&set)) {
			const uint64_t start = tc_cursor_integer(&set, word);

			if (address - start < tc_cursor_integer(&set, word) && start > 1)
				return true;
		}
	}
	return false;
}

/* clang writes no table of addresses, so failing that each unit is asked. */
bool tc_dwarf_unit_at(struct tc_dwarf *dwarf, uint64_t address, Dwarf_Die *die)
{
	uint64_t offset, end;

	if (look_up_address(dwarf, address, &offset))
		return tc_dwarf_unit_holding(dwarf, offset, die, &end);
	for (size_t i = 0; tc_dwarf_unit_die(dwarf, i, die); i++)
		if (tc_dw.haspc(die, address) > 0)
			return true;
	return false;
}
