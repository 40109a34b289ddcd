#include "probe_events/place.h"

#include <elf.h>
#include <inttypes.h>

#include "debuginfo/registers.h"
#include "probe_events/event.h"

/* What sets up the table of contents in a ppc64le function, if no symbol table tells. */
#define USUAL_LOCAL_ENTRY 8

/* Without CONFIG_KALLSYMS_ALL the kernel knows no symbol before _stext, where arm's _text lies. */
static const struct tc_symtab_entry *kernel_start(const struct tc_probe_target *target)
{
	const struct tc_symtab_entry *text = tc_symtab_named(target->symbols, "_text");
	const struct tc_symtab_entry *stext = tc_symtab_named(target->symbols, "_stext");

	return text && (!stext || text->address == stext->address) ? text : stext;
}

/* On ppc64le a call from within the same object skips a function's first instructions. */
static uint64_t past_global_entry(const struct tc_probe_target *target,
				  const struct tc_symtab_entry *symbol, uint64_t address)
{
	if (target->machine != EM_PPC64 || !symbol || symbol->address != address)
		return address;
	if (!target->code)
		return address + (target->big_endian ? 0 : USUAL_LOCAL_ENTRY);
	return address + symbol->local_entry;
}

static bool in_one_section(const struct tc_elf *elf, uint64_t low, uint64_t high)
{
	for (size_t i = 0; i < elf->sections.count; i++)
		if (elf->sections.items[i].address > low && elf->sections.items[i].address <= high)
			return false;
	return true;
}

/* A symbol that the kernel knows by its name alone, at a fixed distance before SYMBOL. Or NULL. */
static const struct tc_symtab_entry *find_anchor(const struct tc_probe_target *target,
						 const struct tc_symtab_entry *symbol)
{
	const struct tc_symtab_entry *best = NULL;

	/*
	 * A vmlinux does not show whether a module has a static function of the same name, nor
	 * whether the kernel kept the names of its variables.
	 */
	if (!tc_symtab_is_ambiguous(target->symbols, symbol) &&
	    ((symbol->global && symbol->function) || target->module || !target->code ||
	     !target->options->for_this_kernel))
		return symbol;
	if (target->addresses_hidden)
		return NULL;
	if (!target->module) {
		best = kernel_start(target);
		if (best && best->address <= symbol->address)
			return best;
		return symbol->global && !tc_symtab_is_ambiguous(target->symbols, symbol) ? symbol
											  : NULL;
	}
	for (size_t i = 0; target->code && i < target->symbols->entries.count; i++) {
		const struct tc_symtab_entry *other = &target->symbols->entries.items[i];

		if (other->address <= symbol->address &&
		    (!best || other->address > best->address) &&
		    in_one_section(target->code, other->address, symbol->address) &&
		    !tc_symtab_is_ambiguous(target->symbols, other))
			best = other;
	}
	return best;
}

static int program_place(const struct tc_probe_target *target, uint64_t address, struct tc_buf *out,
			 struct tc_error *err)
{
	uint64_t offset;

	if (!tc_elf_address_to_offset(target->code, address, &offset)) {
		tc_error_set(err, ENOEXEC, "%s holds no code for the address 0x%" PRIx64,
			     target->program, address);
		return tc_hint(err,
			       "Give -x the program itself; its debug file is found by build id.");
	}
	if (strpbrk(target->program, " \t\r\n#")) {
		tc_error_set(err, EINVAL,
			     "the kernel cannot take the path '%s', for its white space "
			     "or #",
			     target->program);
		return tc_hint(err, "Probe a hard link or a bind mount of it with a plain path.");
	}
	tc_buf_printf(out, "%s:0x%" PRIx64, target->program, offset);
	return 0;
}

int tc_probe_code_place(const struct tc_probe_target *target, uint64_t address, struct tc_buf *out,
			struct tc_error *err)
{
	const struct tc_symtab_entry *symbol = tc_symtab_at(target->symbols, address), *anchor;

	if (target->program)
		return program_place(target, past_global_entry(target, symbol, address), out, err);
	if (!symbol)
		return tc_fail(err, ENOENT, "%s has no symbol for the address 0x%" PRIx64,
			       tc_probe_target_name(target), address);
	if (!(anchor = find_anchor(target, symbol))) {
		tc_error_set(err, ENOTUNIQ, "several functions are called %s", symbol->name);
		return target->addresses_hidden ? tc_hint(err, "Only root can tell them apart.")
						: tc_probe_hint_debug_info(target, err);
	}
	/* Given a function's own name, the kernel finds the right entry itself. */
	if (anchor != symbol)
		address = past_global_entry(target, symbol, address);
	if (target->module)
		tc_buf_printf(out, "%s:", target->module);
	tc_buf_printf(out, "%s+%" PRIu64, anchor->name, address - anchor->address);
	return 0;
}

static bool is_per_cpu(const struct tc_probe_target *target, uint64_t address)
{
	const struct tc_elf_section *section = tc_elf_section(target->code, ".data..percpu");

	return section && address - section->address < section->size;
}

/*
 * The kernel's own way, @+OFFSET, reads the wrong address on some kernels, Debian's 6.1 for arm64
 * among them. In a return probe the program counter is the caller's.
 */
static bool add_relative(uint16_t machine, bool returns, uint64_t distance, struct tc_buf *out)
{
	const char *const counter = tc_program_counter(machine);

	if (!counter || returns || (int64_t)distance != (int32_t)distance)
		return false;
	tc_buf_printf(out, "%+" PRId64 "(%s)", (int64_t)distance, counter);
	return true;
}

int tc_probe_refuse_global(const char *name, bool returns, struct tc_error *err)
{
	tc_error_set(err, ENOTSUP,
		     "%s cannot read %s, since it cannot tell where the program was loaded",
		     returns ? "a return probe" : "a probe on this kind of machine", name);
	return tc_hint(err, "%s the program with -no-pie and name the variable.",
		       returns ? "Probe the function's last line, or link" : "Link");
}

int tc_probe_replace_file_offsets(const char *line, bool returns, struct tc_buf *out,
				  struct tc_error *err)
{
	struct tc_probe_place place;
	const char *at = tc_probe_place_parse(&place, line) ? place.arguments : "";

	for (char *end; (at = strstr(at, "@+")); at = line = end) {
		const uint64_t offset = strtoull(at + 2, &end, 0);

		tc_buf_add(out, line, (size_t)(at - line));
		if (end == at + 2)
			tc_buf_add_text(out, "@+");
		else if (!add_relative(tc_running_machine(sizeof(long)), returns,
				       offset - place.offset, out))
			return tc_probe_refuse_global("@+OFFSET", returns, err);
	}
	tc_buf_add_text(out, line);
	return tc_buf_check(out, err);
}

static bool program_data_place(const struct tc_probe_target *target, uint64_t code, bool returns,
			       uint64_t address, struct tc_buf *out)
{
	code = past_global_entry(target, tc_symtab_at(target->symbols, code), code);
	if (add_relative(target->machine, returns, address - code, out))
		return true;
	if (target->code->has_fixed_addresses)
		tc_buf_printf(out, "@0x%" PRIx64, address);
	return target->code->has_fixed_addresses;
}

bool tc_probe_data_place(const struct tc_probe_target *target, uint64_t code, bool returns,
			 uint64_t address, struct tc_buf *out)
{
	const struct tc_symtab_entry *symbol;

	if (target->program)
		return program_data_place(target, code, returns, address, out);
	symbol = is_per_cpu(target, address) ? NULL : tc_symtab_at(target->symbols, address);
	if (!symbol || !(symbol = find_anchor(target, symbol)))
		return false;
	tc_buf_printf(out, "@%s+%" PRIu64, symbol->name, address - symbol->address);
	return true;
}

struct tc_probe_obstacles tc_probe_find_obstacles(const struct tc_probe_target *target)
{
	static const char *const bounds[][2] = {
		{ "_sinittext", "__init_end" },
		{ "__noinstr_text_start", "__noinstr_text_end" },
		{ "__kprobes_text_start", "__kprobes_text_end" },
		{ "__entry_text_start", "__entry_text_end" },
		{ "__cpuidle_text_start", "__cpuidle_text_end" },
	};
	struct tc_probe_obstacles obstacles = { 0 };

	for (size_t i = 0; !target->program && !target->module && i < TC_COUNT(bounds); i++) {
		const struct tc_symtab_entry *start =
			tc_symtab_named(target->symbols, bounds[i][0]);
		const struct tc_symtab_entry *end = tc_symtab_named(target->symbols, bounds[i][1]);

		if (start && end)
			obstacles.ranges[i] =
				(struct tc_address_range){ start->address, end->address };
	}
	return obstacles;
}

const char *tc_probe_obstacle(const struct tc_probe_obstacles *obstacles, uint64_t address)
{
	for (size_t i = 0; i < TC_COUNT(obstacles->ranges); i++)
		if (address >= obstacles->ranges[i].start && address < obstacles->ranges[i].end)
			return i ? "that the kernel does not let probes interrupt"
				 : "that is freed after boot";
	return NULL;
}
