/*
 * What an ELF file of any architecture says about itself, as plain data. To name a place in a
 * running program:
 *
 *     elf = tc_elf_open(path, err);
 *     tc_elf_read_symbols(elf, elf, err);        (and again with its debug file: see locate.h)
 *     tc_symtab_sort(&elf->symbols);
 *     if (tc_elf_offset_to_address(elf, file_offset, &address))
 *             symbol = tc_symtab_at(&elf->symbols, address);
 */
#pragma once

#include "debuginfo/symtab.h"

/* Lower-case hexadecimal; "" if there is none. */
struct tc_build_id {
	char text[2 * 64 + 1];
};

struct tc_address_range {
	uint64_t start, end;
};

struct tc_address_ranges {
	struct tc_address_range *items;
	size_t count, capacity;
};

struct tc_elf_segment {
	uint64_t address, offset, size;
};

struct tc_elf_section {
	const char *name;
	uint64_t address, size; /* those of a kernel module are laid out by us */
	bool has_contents;
	bool is_code;
	const uint8_t *bytes; /* NULL unless the file has them all */
};

/* A statically defined tracing (SDT) marker. */
struct tc_elf_marker {
	const char *provider, *name, *arguments;
	uint64_t address;
	uint64_t semaphore; /* 0 if it has none */
};

struct tc_elf {
	char *path;
	struct Elf *handle;
	uint16_t machine;
	uint8_t address_size;
	bool big_endian;
	bool relocatable;
	bool has_fixed_addresses; /* it is always loaded where it was linked */
	struct tc_build_id build_id;
	const char *debug_link;	 /* or NULL */
	const char *module_name; /* or NULL */
	TC_ARRAY(struct tc_elf_segment) segments;
	TC_ARRAY(struct tc_elf_section) sections; /* by their index in the file */
	TC_ARRAY(struct tc_elf_marker) markers;
	struct tc_symtab symbols;
};

struct tc_elf *tc_elf_open(const char *path, struct tc_error *err);
/* Takes NULL too. */
void tc_elf_close(struct tc_elf *elf);

/* Adds the functions and variables of SOURCE, which must stay open, to elf->symbols. */
int tc_elf_read_symbols(struct tc_elf *elf, const struct tc_elf *source, struct tc_error *err);

/* Lends the section, or gives NULL if it is absent or empty. */
const struct tc_elf_section *tc_elf_section(const struct tc_elf *elf, const char *name);
bool tc_elf_has_dwarf(const struct tc_elf *elf);
/* Lends the instructions at ADDRESS, or gives NULL. */
const uint8_t *tc_elf_code(const struct tc_elf *elf, uint64_t address, uint64_t size);

/* False if no loaded part of the file lies there. */
bool tc_elf_offset_to_address(const struct tc_elf *elf, uint64_t offset, uint64_t *address);
bool tc_elf_address_to_offset(const struct tc_elf *elf, uint64_t address, uint64_t *offset);

/* Finds the build id among raw notes, such as /sys/kernel/notes. */
void tc_build_id_from_notes(struct tc_build_id *id, const void *notes, size_t size,
			    bool big_endian);
