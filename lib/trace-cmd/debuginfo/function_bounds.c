#include "debuginfo/function_bounds.h"

#include <string.h>

#include "base/cursor.h"

/* After its head, the index has a sorted row for each function: its start, and where its FDE is. */
#define COUNT_AT 8
#define ROWS_AT 12
#define ROW_SIZE 8
/* In an FDE. */
#define START_AT 8
#define SIZE_AT 12

static uint64_t offset_at(const struct tc_elf *elf, const uint8_t *bytes)
{
	return (uint64_t)(int32_t)tc_load32(bytes, elf->big_endian);
}

bool tc_function_bounds(const struct tc_elf *elf, uint64_t address, uint64_t *start, uint64_t *size)
{
	/* Version 1, with every number in four bytes. All linkers write that. */
	static const uint8_t usual[] = { 1, 0x1b, 0x03, 0x3b };
	const struct tc_elf_section *index = tc_elf_section(elf, ".eh_frame_hdr");
	const struct tc_elf_section *frames = tc_elf_section(elf, ".eh_frame");
	const uint8_t *rows, *row;
	uint64_t low = 0, high, fde;

	if (!index || !index->bytes || !frames || !frames->bytes || index->size < ROWS_AT ||
	    memcmp(index->bytes, usual, sizeof(usual)) != 0)
		return false;
	rows = index->bytes + ROWS_AT;
	high = TC_MIN(tc_load32(index->bytes + COUNT_AT, elf->big_endian),
		      (index->size - ROWS_AT) / ROW_SIZE);
	while (low < high) {
		const uint64_t middle = low + (high - low) / 2;

		if (index->address + offset_at(elf, rows + middle * ROW_SIZE) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	row = rows + (low - 1) * ROW_SIZE;
	*start = index->address + offset_at(elf, row);
	fde = index->address + offset_at(elf, row + ROW_SIZE / 2) - frames->address;
	/* That the FDE gives the same start shows that its numbers have four bytes too. */
	if (fde > frames->size || frames->size - fde < SIZE_AT + sizeof(uint32_t) ||
	    frames->address + fde + START_AT + offset_at(elf, frames->bytes + fde + START_AT) !=
		    *start)
		return false;
	*size = tc_load32(frames->bytes + fde + SIZE_AT, elf->big_endian);
	return address - *start < *size;
}
