/* The questions about an open ELF file that need no library. */
#include "debuginfo/elf.h"

#include <elf.h>
#include <stdio.h>

#include "base/cursor.h"

const struct tc_elf_section *tc_elf_section(const struct tc_elf *elf, const char *name)
{
	for (size_t i = 0; i < elf->sections.count; i++) {
		const struct tc_elf_section *section = &elf->sections.items[i];

		if (section->has_contents && strcmp(section->name, name) == 0)
			return section;
	}
	return NULL;
}

bool tc_elf_has_dwarf(const struct tc_elf *elf)
{
	return tc_elf_section(elf, ".debug_info") || tc_elf_section(elf, ".zdebug_info");
}

const uint8_t *tc_elf_code(const struct tc_elf *elf, uint64_t address, uint64_t size)
{
	for (size_t i = 0; i < elf->sections.count; i++) {
		const struct tc_elf_section *section = &elf->sections.items[i];
		const uint64_t offset = address - section->address;

		if (section->is_code && section->bytes && offset < section->size &&
		    size <= section->size - offset)
			return section->bytes + offset;
	}
	return NULL;
}

bool tc_elf_offset_to_address(const struct tc_elf *elf, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < elf->segments.count; i++) {
		const struct tc_elf_segment *segment = &elf->segments.items[i];

		*address = offset - segment->offset + segment->address;
		if (offset - segment->offset < segment->size)
			return true;
	}
	return false;
}

bool tc_elf_address_to_offset(const struct tc_elf *elf, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < elf->segments.count; i++) {
		const struct tc_elf_segment *segment = &elf->segments.items[i];

		*offset = address - segment->address + segment->offset;
		if (address - segment->address < segment->size)
			return true;
	}
	return false;
}

static const uint8_t *take_padded(struct tc_cursor *cursor, uint64_t size)
{
	return tc_cursor_bytes(cursor, (size + 3) & ~UINT64_C(3));
}

void tc_build_id_from_notes(struct tc_build_id *id, const void *notes, size_t size, bool big_endian)
{
	struct tc_cursor cursor = tc_cursor(notes, size, big_endian);

	while (tc_cursor_left(&cursor)) {
		const uint32_t owner_size = tc_cursor_u32(&cursor),
			       id_size = tc_cursor_u32(&cursor);
		const uint32_t type = tc_cursor_u32(&cursor);
		const uint8_t *owner = take_padded(&cursor, owner_size);
		const uint8_t *bytes = take_padded(&cursor, id_size);

		if (cursor.overrun || type != NT_GNU_BUILD_ID || owner_size != sizeof("GNU") ||
		    memcmp(owner, "GNU", owner_size) != 0 || id_size > sizeof(id->text) / 2)
			continue;
		for (size_t i = 0; i < id_size; i++)
			snprintf(&id->text[2 * i], 3, "%02x", bytes[i]);
		return;
	}
}
